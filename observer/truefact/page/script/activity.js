// What changes in the document and when, and which input events arrive. The page can see none of this.

const REPORTED = ["pointerdown", "click", "keydown", "input", "change", "submit", "invalid", "drop"];
const WATCHED = {
  subtree: true, childList: true, characterData: true,
  attributeFilter: ["class", "style", "hidden", "open", "disabled", "aria-label", "aria-busy", "aria-checked",
    "aria-pressed", "aria-selected", "aria-expanded", "aria-disabled", "aria-invalid", "alt", "value"],
};
const SAME_BEAT_MS = 50, WAKE_MS = 1500, KEPT_BEATS = 8;

const since = Date.now();
const step = { began: Infinity, selector: "" };
const handling = new Set();
// A region is a parent's children of one kind. Each changed node is stamped with its region.
const regions = new WeakMap(), contentStamps = new WeakMap(), styleStamps = new WeakMap();
let lastInput = 0;

function stamp(stamps, node, parent, kind, now) {
  if (!parent) return;
  const kinds = regions.get(parent) ?? regions.set(parent, new Map()).get(parent);
  if (kinds.size > 50) kinds.clear();
  const region = kinds.get(kind) ?? kinds.set(kind, { beats: [], direct: 0 }).get(kind);
  const direct = handling.size > 0, previous = region.beats.at(-1)?.at ?? 0;
  if (direct) region.direct = now;
  else if (now - previous >= SAME_BEAT_MS) {
    // The first change after an input may be the answer to it.
    region.beats.push({ at: now, idle: previous > lastInput || now - lastInput > WAKE_MS });
    if (region.beats.length > KEPT_BEATS) region.beats.shift();
  }
  stamps.set(node, { region, at: now, direct });
}

function onMutations(records) {
  if (records.some((record) => record.target === document)) listen(window); // document.open() drops listeners.
  if (document.readyState === "loading" && step.began === Infinity) return;
  const now = Date.now();
  for (const { type, target, addedNodes, removedNodes, attributeName } of records) {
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

function touchOf(found) {
  if (!found) return undefined;
  const { beats, direct } = found.region;
  const idle = beats.filter((beat) => beat.idle && beat.at < step.began);
  const gap = idle.length > 1 ? (idle.at(-1).at - idle[0].at) / (idle.length - 1) : Infinity;
  const stillGoing = idle.length && found.at - beats.findLast((beat) => beat.at < found.at - SAME_BEAT_MS)?.at < 2.5 * gap + 200;
  return {
    at: found.at / 1000,
    direct: found.direct,
    everDirect: direct >= step.began,
    beats: beats.filter((beat) => beat.at >= step.began).length,
    idleBeats: stillGoing ? idle.length : 0,
  };
}

function touchAround(element) {
  const around = [...lineage(element)];
  const nearest = (stamps) => around.map((node) => stampInStep(stamps, node)).find(Boolean);
  return touchOf(nearest(contentStamps) ?? nearest(styleStamps));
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
  if (event.type !== "pointerdown" || closest(element, CONTROLS)) return undefined;
  const under = document.elementsFromPoint(event.clientX, event.clientY)
    .find((each) => !holds(each, element) && each.matches(CONTROLS));
  return under && layerOver(element, under) ? describe(under) : undefined;
}

function inputOf(event, element) {
  const control = event.submitter ?? closest(element, CONTROLS) ?? element;
  const key = event.key === "Enter" ? "Enter" : undefined; // Any other may be part of a password.
  const pressesSubmit = event.type === "click" && /^(submit|image)$/.test(control.type);
  return {
    type: event.type,
    label: describe(control),
    href: control.tagName === "A" ? control.href : undefined,
    key,
    onTarget: !!step.selector && isOnTarget(element),
    disabled: isDisabled(control),
    submits: event.type === "submit" || (!!control.form && (pressesSubmit || (!!key && control.tagName === "INPUT"))),
    opens: control.matches("[aria-haspopup],[aria-controls],[aria-expanded],[popovertarget],[commandfor]"),
    covers: controlUnder(event, element),
    message: event.type === "invalid" ? element.validationMessage : undefined,
    field: isField(element) ? fieldOf(element) : undefined,
  };
}

const heard = new WeakSet();

function onInput(event) {
  const element = event.composedPath()[0];
  // An event from a closed root comes again, with its true target, to the listener inside.
  if (heard.has(event) || !(element instanceof Element)) return;
  if (closedRoots.has(element) && event.currentTarget === window && event.composed && event.type !== "pointerdown") return;
  heard.add(event);
  onMutations(observer.takeRecords());
  const input = REPORTED.includes(event.type) && inputOf(event, element), top = event.currentTarget;
  const began = (lastInput = Date.now());
  const end = (last) => {
    if ((last && last !== event) || !handling.has(event)) return;
    onMutations(observer.takeRecords());
    handling.delete(event);
    top.removeEventListener(event.type, end);
    if (input) globalThis.truefactInput?.(JSON.stringify({ ...input, began: began / 1000, ended: Date.now() / 1000 }));
  };
  handling.add(event);
  // A real event's microtasks have run when it has bubbled. A scripted one's wait for the script to end.
  if (event.isTrusted) top.addEventListener(event.type, end);
  if (globalThis.scheduler) scheduler.postTask(() => end(), { priority: "user-blocking" });
  else setTimeout(end);
}

function listen(root) {
  for (const type of [...REPORTED, "mousedown", "mouseup", "keyup"]) {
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
