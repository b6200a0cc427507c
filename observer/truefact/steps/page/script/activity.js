// What changes in the document and when, and which input events arrive. The page can see none of this.

const REPORTED = ["pointerdown", "click", "keydown", "input", "change", "submit", "invalid", "drop"];
const WATCHED = {
  subtree: true, childList: true, characterData: true,
  attributeFilter: ["class", "style", "hidden", "open", "disabled", "aria-label", "aria-busy", "aria-checked",
    "aria-pressed", "aria-selected", "aria-expanded", "aria-disabled", "aria-invalid", "alt", "value"],
};
const SAME_CHANGE_MS = 50, WAKE_MS = 1500, KEPT_CHANGES = 8, KEPT_PASSED = 40;

const since = Date.now();
const step = { began: Infinity, selector: "", ignored: "", passed: [] };
const isIgnored = (element) => (step.ignored && !!closest(element, `:is(${step.ignored})`)) || undefined;
const handling = new Map(); // From each event that is being handled to its report.
// A region is a parent's children of one kind. Each changed node is stamped with its region.
const regions = new WeakMap(), contentStamps = new WeakMap(), styleStamps = new WeakMap();
let lastInput = 0;

function stamp(stamps, node, parent, kind, now) {
  if (!parent) return;
  const kinds = regions.get(parent) ?? regions.set(parent, new Map()).get(parent);
  if (kinds.size > 50) kinds.clear();
  const region = kinds.get(kind) ?? kinds.set(kind, { changes: [], direct: 0 }).get(kind);
  const direct = handling.size > 0, previous = region.changes.at(-1)?.at ?? 0;
  if (direct) region.direct = now;
  else if (now - previous >= SAME_CHANGE_MS) {
    // The first change after an input may be the answer to it.
    region.changes.push({ at: now, idle: previous > lastInput || now - lastInput > WAKE_MS });
    if (region.changes.length > KEPT_CHANGES) region.changes.shift();
  }
  stamps.set(node, { region, at: now, direct });
}

// A message that came and went within the step, as a toast does.
function notePassing(node, parent) {
  const element = node.nodeType === Node.TEXT_NODE ? parent : node, came = stampInStep(contentStamps, element);
  if (!came || !(element instanceof Element) || SKIPPED.has(element.tagName) || element.hidden) return;
  const text = element.childElementCount < 20 && folded(node.textContent);
  if (!text || text.length > 300 || parent.checkVisibility?.() === false || closest(parent, "[contenteditable],textarea")) return;
  const around = [element, ...lineage(parent), ...element.querySelectorAll(":scope > [role]")].filter((each) => each instanceof Element);
  const within = around.map(roleOf).filter(Boolean);
  if (isIgnored(element) || isIgnored(parent)) return;
  step.passed.push({ role: roleOf(element) || "text", text, within, tone: classTone(element), element: selectorOf(element), mutation: mutationOf(came) });
  if (step.passed.length > KEPT_PASSED) step.passed.splice(KEPT_PASSED / 2, 1);
}

function onMutations(records) {
  if (records.some((record) => record.target === document)) listen(window); // document.open() drops listeners.
  if (document.readyState === "loading" && step.began === Infinity) return;
  const now = Date.now();
  for (const { type, target, addedNodes, removedNodes, attributeName } of records) {
    for (const { control, input } of handling.values()) if (input && !input.mutated) input.mutated = !holds(control, target);
    if (removedNodes.length === 1) notePassing(removedNodes[0], target);
    if (type === "attributes") stamp(styleStamps, target, target.parentNode, `${target.tagName}@${attributeName}`, now);
    else if (type === "characterData") stamp(contentStamps, target.parentNode ?? target, target.parentNode, "#text", now);
    else for (const nodes of [addedNodes, removedNodes]) for (const node of nodes) {
      if (node.nodeType === Node.TEXT_NODE) stamp(contentStamps, target, target, "#text", now);
      else stamp(contentStamps, node, target, `${node.nodeName}.${node.classList?.[0]}`, now);
    }
  }
}

const observer = new MutationObserver(onMutations);

function stampInStep(stamps, node) {
  const found = stamps.get(node);
  return found?.at >= step.began ? found : undefined;
}

// Changes that come close together, as when a page first draws itself, count as one.
function bursts(changes) {
  const gaps = changes.map((change, index) => (index ? change.at - changes[index - 1].at : Infinity));
  const longest = Math.max(0, ...gaps.slice(1));
  return changes.filter((_, index) => gaps[index] >= longest / 4);
}

function mutationOf(found) {
  if (!found) return undefined;
  const { changes, direct } = found.region;
  const idle = bursts(changes.filter((change) => change.idle && change.at < step.began));
  const gap = idle.length > 1 ? (idle.at(-1).at - idle[0].at) / (idle.length - 1) : Infinity;
  const longestPause = 2.5 * gap + 200;
  const stillGoing = idle.length && found.at - changes.findLast((change) => change.at < found.at - SAME_CHANGE_MS)?.at < longestPause;
  return {
    at: found.at / 1000,
    direct: found.direct,
    everDirect: direct >= step.began,
    count: changes.filter((change) => change.at >= step.began).length,
    idleCount: stillGoing ? idle.length : 0,
    hasStopped: Date.now() - found.at > longestPause,
  };
}

function mutationAround(element) {
  const around = [...lineage(element)];
  const nearest = (stamps) => around.map((node) => stampInStep(stamps, node)).find(Boolean);
  return mutationOf(nearest(contentStamps) ?? nearest(styleStamps));
}

function isOnTarget(element) {
  try {
    return findAll(step.selector).some((each) => holds(each, element) || closest(element, CONTROLS)?.contains(each) ||
      closest(element, "label")?.control === each || fieldBehind(each) === element);
  } catch {
    return false;
  }
}

function controlUnder(event, element) {
  if (event.type !== "pointerdown" || closest(element, NATIVE_CONTROLS)) return undefined;
  const isAt = (box) => event.clientX >= box.left && event.clientX <= box.right && event.clientY >= box.top && event.clientY <= box.bottom;
  if (element.matches(":modal") && !isAt(element.getBoundingClientRect())) { // Its backdrop. No hit test sees through that.
    const behind = queryAll(CONTROLS).find((each) => !holds(element, each) && isAt(each.getBoundingClientRect()));
    return behind && describe(behind);
  }
  const under = document.elementsFromPoint(event.clientX, event.clientY)
    .find((each) => !holds(each, element) && each.matches(CONTROLS));
  return under && layerOver(element, under) ? describe(under) : undefined;
}

// What a field was given, when its maxlength keeps it from taking all of it.
const overflows = new WeakMap();

function noteOverflow(event, field) {
  const { value, selectionStart, selectionEnd, maxLength } = field;
  const given = event.data && selectionStart != null && value.slice(0, selectionStart) + event.data + value.slice(selectionEnd);
  overflows.set(field, given && maxLength >= 0 && given.length > maxLength ? given : undefined);
  return !!overflows.get(field);
}

// Any other key may be part of a password.
const keyOf = ({ key, ctrlKey, metaKey }) => (key === "Enter" ? key : key === "s" && (ctrlKey || metaKey) ? "Ctrl+S" : undefined);
const isSubmit = (element) => !!element.form && /^(submit|image)$/.test(element.type);

function inputOf(event, element, control) {
  const type = event.type === "beforeinput" ? "input" : event.type, key = keyOf(event);
  return {
    type,
    document: documentId,
    label: describe(control),
    href: control.tagName === "A" ? control.href : undefined,
    key,
    onTarget: !!step.selector && isOnTarget(element),
    disabled: isDisabled(control),
    submits: type === "submit" || (type === "click" && isSubmit(control)) || (key === "Enter" && control.tagName === "INPUT" && !!control.form),
    opens: control.matches("[aria-haspopup],[aria-controls],[aria-expanded],[popovertarget],[commandfor]"),
    forwards: control.tagName === "LABEL" && !!control.control,
    covers: controlUnder(event, element),
    message: event.type === "invalid" ? element.validationMessage : undefined,
    field: isField(element) ? fieldOf(element, type === "input" ? overflows.get(element) : undefined) : undefined,
  };
}

const heard = new WeakSet(), sensors = {}; // By event type, what presses.js does first.

// In a new document, the binding arrives a little after the script does.
const unsent = [];
function report(message, tries = 500) {
  if (message && unsent.length < 50) unsent.push(message);
  if (globalThis.truefactReport) unsent.splice(0).forEach((each) => truefactReport(each));
  else if (tries) setTimeout(report, 10, null, tries - 1);
}

function onInput(event) {
  const element = event.composedPath()[0];
  // An event from a closed root comes again, with its true target, to the listener inside.
  if (heard.has(event) || !(element instanceof Element)) return;
  if (closedRoots.has(element) && event.currentTarget === window && event.composed && event.type !== "pointerdown") return;
  heard.add(event);
  sensors[event.type]?.(event);
  onMutations(observer.takeRecords());
  const control = event.submitter ?? closest(element, CONTROLS) ?? element;
  const isReported = event.type === "beforeinput" ? noteOverflow(event, element) : REPORTED.includes(event.type);
  const input = isReported && inputOf(event, element, control), top = event.currentTarget;
  const began = (lastInput = Date.now());
  const end = (last) => {
    if ((last && last !== event) || !handling.has(event)) return;
    onMutations(observer.takeRecords());
    handling.delete(event);
    top.removeEventListener(event.type, end);
    if (input) report(JSON.stringify({ input: { ...input, began: began / 1000, ended: Date.now() / 1000 } }));
  };
  handling.set(event, { control, input });
  // A real event's microtasks have run when it has bubbled. A scripted one's wait for the script to end.
  if (event.isTrusted) top.addEventListener(event.type, end);
  if (globalThis.scheduler) scheduler.postTask(() => end(), { priority: "user-blocking" });
  else setTimeout(end);
}

function listen(root) {
  for (const type of [...REPORTED, "beforeinput", "mousedown", "mouseup", "keyup"]) {
    root.addEventListener(type, onInput, { capture: true, passive: true });
  }
}

function follow(root) {
  if (shadowRoots.has(root)) return;
  shadowRoots.add(root);
  observer.observe(root, WATCHED);
  listen(root);
}

observer.observe(document, WATCHED);
listen(window);
