// Finding what a selector names, and whether a user could reach it.

const shadowRoots = new Set();

function queryAll(css) {
  for (const root of shadowRoots) if (!root.host.isConnected) shadowRoots.delete(root);
  return [document, ...shadowRoots].flatMap((root) => [...root.querySelectorAll(css)]);
}

// Quoted text must be all that the element says; bare text may be a part of it, in any case.
function says(text, wanted, quotedIsExact) {
  const quoted = /^(["'])(.*)\1$/s.exec(wanted), phrase = folded(quoted ? quoted[2] : wanted);
  return quoted && quotedIsExact ? folded(text) === phrase : folded(text).toLowerCase().includes(phrase.toLowerCase());
}

function fieldRole(element) {
  if (element.tagName === "SELECT") return "combobox";
  return { checkbox: "checkbox", radio: "radio", number: "spinbutton", search: "searchbox" }[element.type] ?? "textbox";
}

// Throws on a selector that it does not understand.
function findAll(selector) {
  const [, engine = "", rest] = /^(?:(css|xpath|text|id|role|data-testid)=)?(.*)$/s.exec(selector.trim());
  if (rest.includes(">>") || (engine === "text" && rest.startsWith("/"))) throw new SyntaxError(selector);
  if (engine === "xpath" || (!engine && /^\(*\.{0,2}\//.test(rest))) {
    const found = document.evaluate(rest, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    const nodes = Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index));
    return nodes.map((node) => (node.nodeType === Node.ELEMENT_NODE ? node : node.parentElement)).filter(Boolean);
  }
  if (engine === "id" || engine === "data-testid") return queryAll(`[${engine}="${CSS.escape(rest)}"]`);
  if (engine === "text") {
    const textOf = (each) => (each.tagName === "INPUT" && PRESSED_INPUTS.has(each.type) ? each.value : each.textContent);
    const saying = new Set(queryAll(":not(html,head,head *,script,style)").filter((each) => says(textOf(each), rest, true)));
    return [...saying].filter((each) => ![...each.children].some((child) => saying.has(child)));
  }
  if (engine === "role") {
    const [, role, name] = /^(\w+)(?:\[name=(["'].*["'])i?\])?$/s.exec(rest);
    return queryAll("*").filter((each) => (roleOf(each) || (isField(each) && fieldRole(each))) === role &&
      (!name || says(nameOf(each), name, false)));
  }
  const [, css, text] = /^(.*?)(?::has-text\((["'].*["'])\))?$/s.exec(rest);
  return queryAll(css || "*").filter((each) => !text || says(each.textContent, text, false));
}

function isVisible(element) {
  const style = getComputedStyle(element);
  if (style.display === "contents") return [...element.children].some(isVisible);
  return element.checkVisibility({ visibilityProperty: true, checkVisibilityCSS: true });
}

function findOne(selector) {
  const found = findAll(selector);
  return found.find(isVisible) ?? found[0];
}

function hitAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let inner; hit && (inner = rootOf(hit)?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
  return hit;
}

function middleOf(element) {
  const box = [...element.getClientRects()].find((each) => each.width && each.height) ?? element.getBoundingClientRect();
  return [box.left + box.width / 2, box.top + box.height / 2];
}

// The outermost floating layer that holds `hit` and not `element`.
function layerOver(hit, element) {
  return [...lineage(hit)].findLast((each) => !holds(each, element) && /fixed|absolute|sticky/.test(getComputedStyle(each).position));
}

// It never scrolls, so a target out of view is covered only by what covers the whole view.
function coverOf(element) {
  const modal = queryAll(":modal").at(-1);
  if (modal && !holds(modal, element)) return modal;
  const inView = hitAt(...middleOf(element)), hit = inView ?? hitAt(innerWidth / 2, innerHeight / 2);
  if (!hit || holds(element, hit) || holds(hit, element) || closest(hit, "label")?.control === element) return null;
  const layer = layerOver(hit, element);
  return inView || (layer && fillsView(layer)) ? layer : null;
}

function fillsView(element) {
  const box = element.getBoundingClientRect();
  return box.width * box.height >= 0.9 * innerWidth * innerHeight;
}

function fieldBehind(element) {
  if (isField(element)) return element;
  return closest(element, "label")?.control ?? rootOf(element)?.querySelector("input,select,textarea");
}

function targetOf(selector) {
  let element;
  try {
    element = findOne(selector);
  } catch {
    return { understood: false };
  }
  if (!element) return {};
  const visible = isVisible(element), cover = visible && coverOf(element), field = fieldBehind(element);
  const inert = closest(element, "[inert]") || getComputedStyle(element).pointerEvents === "none";
  return {
    found: true,
    visible,
    disabled: isDisabled(element) || (!cover && !!inert),
    cover: cover ? describe(cover) : "",
    field: field && isField(field) ? fieldOf(field) : null,
  };
}
