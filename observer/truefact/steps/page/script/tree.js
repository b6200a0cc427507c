// The visible document as lines of roles and text. Chrome's own tree costs ten times as much to fetch,
// slows the page once it is switched on, and cannot say when a node changed.

const MAX_ELEMENTS = 60000, MAX_DEPTH = 400;
const SKIPPED = new Set(["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE", "HEAD", "svg", "OPTION", "DATALIST"]);
const NAMED = new Set(["button", "link", "heading", "tab", "menuitem", "option", "checkbox", "radio", "switch"]);
const SHOWN_EMPTY = new Set(["dialog", "alertdialog", "progressbar"]);
const CHALLENGE = /captcha|turnstile|cf-chl|challenge|geetest|altcha/i;

const examinedHosts = new WeakSet();
let baseline = [], suspectedHosts = [];

function childrenOf(element) {
  if (element.tagName === "SLOT" && element.assignedNodes().length) return element.assignedNodes();
  if (element.tagName === "DETAILS" && !element.open) return element.querySelectorAll(":scope > summary");
  const root = rootOf(element);
  if (root) follow(root);
  return (root ?? element).childNodes;
}

function isShown(element, style) {
  if (style.opacity === "0" && !element.getAnimations().length) return false;
  if (style.overflowY !== "visible" && !element.clientHeight && element !== document.body &&
    element !== document.documentElement && !/inline$|contents/.test(style.display)) return false;
  if (style.position !== "fixed") return true;
  const box = element.getBoundingClientRect(); // A toast that waits off stage.
  return !box.height || (box.bottom > 0 && box.right > 0 && box.top < innerHeight && box.left < innerWidth);
}

// Many dialogs have no role.
function looksModal(element, style) {
  if (/(^|[\s_-])(modal|dialog)($|\s)/i.test(attribute(element, "class"))) return true;
  return style.position === "fixed" && style.pointerEvents !== "none" && fillsView(element);
}

// Only DevTools can see a closed shadow root, so the elements that may have one are handed to it.
function suspectHost(element) {
  const mayHost = element.localName.includes("-") || (element.tagName === "DIV" && !element.firstChild && element.clientHeight);
  if (mayHost && !rootOf(element) && !examinedHosts.has(element) && suspectedHosts.length < 40) suspectedHosts.push(element);
}

function readTree() {
  const lines = [], fields = [], embeds = [], owners = [];
  let elements = 0, truncated = false, run = null;

  function add(context, text, mutation = context.content ?? context.style) {
    const { element, role, within, tone } = context;
    const own = getComputedStyle(element);
    owners.push(element);
    lines.push({
      role, text, within, id: idOf(element), state: context.state || undefined, mutation: mutationOf(mutation),
      element: mutation && selectorOf(element), ignored: isIgnored(element),
      tone: tone || (NAMED.has(role) && role !== "heading" ? "" : colourTone(own.color, 50) || colourTone(own.backgroundColor, 15)) || undefined,
    });
  }

  function endRun() {
    const text = run && folded(run.text);
    if (text) add(run.context, text, run.mutation);
    run = null;
  }

  function addText(text, context) {
    if (!run && !text.trim()) return;
    run ??= { text: "", context };
    run.text += text;
    const mutation = context.content ?? context.style;
    if (mutation && !(run.mutation?.direct || run.mutation?.at > mutation.at)) run.mutation = mutation;
  }

  function visit(element, outer, depth) {
    if (SKIPPED.has(element.tagName)) return;
    if (++elements > MAX_ELEMENTS || depth > MAX_DEPTH) return void (truncated = true);
    const style = getComputedStyle(element), display = style.display;
    if (display === "none") return;
    const visible = style.visibility === "visible";
    if (isField(element)) return void (visible && fields.push(fieldOf(element)));
    const ownRole = roleOf(element) || (depth > 1 && !outer.within?.includes("dialog") && looksModal(element, style) ? "dialog" : "");
    if (ownRole === "tooltip" || !isShown(element, style)) return;
    const marker = `${attribute(element, "class")} ${attribute(element, "id")}`;
    if (visible && (element.tagName === "IFRAME" || CHALLENGE.test(marker)) && element.offsetHeight > 20) {
      const inView = element.getBoundingClientRect().bottom + scrollY > 0;
      if (inView) embeds.push(`${marker} ${attribute(element, "title")} ${attribute(element, "src")}`.slice(0, 500));
    }
    suspectHost(element);
    const isRoot = depth < 2 || ownRole === "form" || ownRole === "main";
    const ownTone = element.getAttribute("aria-busy") === "true" ? "busy" : isRoot ? "" : classTone(element);
    const context = {
      element,
      role: ownRole && !/^(paragraph|none|presentation|form|main)$/.test(ownRole) ? ownRole : outer.role,
      within: ownRole ? [...(outer.within ?? []), ownRole] : outer.within,
      tone: ownTone || outer.tone,
      state: ownRole ? stateOf(element) : outer.state,
      content: stampInStep(contentStamps, element) ?? outer.content,
      style: stampInStep(styleStamps, element) ?? outer.style,
    };
    const breaks = ownRole || ownTone || element.tagName === "BR" || !/^(inline|contents)$/.test(display);
    if (breaks) endRun();
    const count = lines.length;
    if (visible && SHOWN_EMPTY.has(ownRole)) add(context, labelOf(element));
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.ELEMENT_NODE) visit(child, context, depth + 1);
      else if (child.nodeType === Node.TEXT_NODE && visible) addText(child.data, context);
    }
    if (breaks) endRun();
    if (!visible || lines.length > count) return;
    if (NAMED.has(ownRole) || (ownRole === "img" && attribute(element, "alt"))) add(context, nameOf(element));
    else if (ownTone === "busy" && element.offsetHeight) add({ ...context, role: "progressbar" }, "");
  }

  suspectedHosts = [];
  if (document.documentElement) visit(document.documentElement, { role: "text" }, 0);
  endRun();
  return { lines, fields, embeds, owners, truncated };
}

function storageSize() {
  try {
    return [localStorage, sessionStorage].flatMap(Object.entries).flat().reduce((sum, text) => sum + text.length, 0);
  } catch {
    return 0; // A sandboxed or data: document has no storage.
  }
}

const documentId = `${performance.timeOrigin}/${Math.random()}`;

// With `begin`, a step begins. With `closes` too, this is also the last reading of the step before.
function read({ selectors, begin, closes, ignored = step.ignored }) {
  step.ignored = ignored;
  listen(window);
  onMutations(observer.takeRecords());
  if (begin && !closes) Object.assign(step, { began: Infinity, passed: [] });
  const { owners, ...tree } = readTree(), gone = {};
  const identity = (line) => `${line.id} ${line.state} ${line.text}`, present = new Set(tree.lines.map(identity));
  for (const [element, line] of baseline) if (!present.has(identity(line))) gone[line.id] = mutationAround(element);
  const frame = {
    ...tree, gone,
    passed: step.passed,
    secrets: [...secretValues.values()].slice(-50),
    url: location.href,
    time: Date.now() / 1000,
    document: documentId,
    since: since / 1000,
    status: performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0,
    loading: document.readyState === "loading",
    storage: storageSize(),
    targets: Object.fromEntries(selectors.filter(Boolean).map((selector) => [selector, targetOf(selector)])),
  };
  if (begin) {
    Object.assign(step, { began: Date.now(), selector: selectors[0] ?? "", passed: [] });
    baseline = owners.map((element, index) => [element, tree.lines[index]]);
  }
  return [JSON.stringify(frame), suspectedHosts.length];
}

function takeHosts() {
  for (const host of suspectedHosts) examinedHosts.add(host);
  return suspectedHosts;
}
