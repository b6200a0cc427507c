// Nobody announces a press, so the frame is read as it begins, before any of the page's handlers run.

// The page waits while it is read, so reading has an allowance, counted in elements.
const LARGEST = 15000, ALLOWANCE = 60000, REFILL_PER_MS = 10, LEAST_COST = 200, SUBMIT_FOLLOWS_MS = 1500;
const BUTTONS = "button,[role=button],[role=menuitem],input:is([type=submit],[type=button],[type=image]),a[href='#'],a:not([href])";
const FIELDS = "textarea,[contenteditable],input:not([type=checkbox],[type=radio],[type=range],[type=file])";
const TOGGLES = "[type=checkbox],[role=checkbox],[role=switch],label:has([type=checkbox])";
const SEARCHES = "search,[role=search],[type=search],[role=searchbox],form:not([method=post i]):has([type=search]):not(:has([type=password],textarea))";

let allowance = ALLOWANCE, refilled = Date.now(), current = null, readTimer = 0;

function sense(press) {
  const now = Date.now(), size = document.getElementsByTagName("*").length, cost = Math.max(size, LEAST_COST);
  allowance = Math.min(ALLOWANCE, allowance + (now - refilled) * REFILL_PER_MS);
  refilled = now;
  const isRead = size <= LARGEST && cost <= allowance;
  if (isRead) allowance -= cost;
  clearTimeout(readTimer);
  report(`{"press":${JSON.stringify(press)},"reading":${isRead ? read({ selectors: [], begin: !!press, closes: true })[0] : null}}`);
}

// An agent aims at the very middle of its target, so a pointer there shows what was meant.
function coveredSubmit({ type, clientX, clientY }) {
  const isAimedAt = (button) => Math.hypot(middleOf(button)[0] - clientX, middleOf(button)[1] - clientY) <= 2;
  return type === "pointerdown" ? document.elementsFromPoint(clientX, clientY).filter(isSubmit).find(isAimedAt) : undefined;
}

function controlOf(event, element) {
  if (event.type === "beforeinput") return "field";
  if (closest(element, SEARCHES)) return "link";
  if (event.type === "submit" || isSubmit(element)) return "submit";
  if (element.matches(BUTTONS)) return element.matches("[aria-haspopup],[aria-expanded],[popovertarget],[commandfor]") ? "link" : "button";
  if (element.matches("a")) return "link";
  if (event.type === "keydown") return "button";
  return element.closest(TOGGLES) ? "toggle" : element.matches(FIELDS) ? "field" : "other";
}

function begin(event) {
  const path = event.composedPath().filter((each) => each instanceof Element);
  if (!path.length) return;
  const element = path.find((each) => each.matches(`${BUTTONS},${FIELDS},a`)) ?? coveredSubmit(event) ?? path[0];
  const form = event.type === "submit" ? path[0] : element.form;
  // A form keeps its name when its page is loaded again.
  const name = form ? [location.pathname, attribute(form, "action"), queryAll("form").indexOf(form)] : [documentId, idOf(element)];
  current = { at: Date.now(), event, control: controlOf(event, element) };
  sense({ began: current.at / 1000, control: current.control, form: name.join(" "), isTop: window === top });
}

Object.assign(sensors, {
  pointerdown: (event) => event.isPrimary && event.button === 0 && begin(event),
  keydown(event) {
    const pressesWithSpace = event.key === " " && event.composedPath()[0].matches?.(BUTTONS);
    if ((keyOf(event) || pressesWithSpace) && !event.repeat && !event.isComposing) begin(event);
  },
  click(event) {
    const continues = current && (current.event.eventPhase !== Event.NONE || current.event.timeStamp === event.timeStamp);
    if (event.isTrusted || continues) current &&= { ...current, at: Date.now(), event };
    else begin(event);
  },
  submit(event) {
    if (!current || current.control === "field" || Date.now() - current.at > SUBMIT_FOLLOWS_MS) begin(event);
    readTimer = setTimeout(sense, 0, null); // An agent may leave the page sooner than it can be asked.
  },
  beforeinput(event) {
    if (current?.control !== "field" && !/^insert(LineBreak|Paragraph)$/.test(event.inputType)) begin(event);
  },
});
