// Nobody announces a press, so the frame is read as it begins, before any of the page's handlers run.

// The page waits while it is read, so reading has an allowance, counted in elements.
const LARGEST = 15000, ALLOWANCE = 60000, REFILL_PER_MS = 10, LEAST_COST = 200;
const OPEN_MS = 25000, TYPING_PAUSE_MS = 3000, SUBMIT_FOLLOWS_MS = 1500;
const BUTTONS = "button,[role=button],[role=menuitem],input:is([type=submit],[type=button],[type=image])";
const FIELDS = "textarea,[contenteditable],input:not([type=checkbox],[type=radio],[type=range],[type=file])";
const TOGGLES = "[type=checkbox],[role=checkbox],[role=switch],label:has([type=checkbox])";
const OPENERS = "[aria-haspopup],[aria-expanded],[popovertarget],[commandfor]";

let allowance = ALLOWANCE, refilled = Date.now(), current = null, readTimer = 0, lastId = 0;
const ids = new WeakMap();

// In a new document, the bindings arrive a little after the script does.
function keepUntilBound(name) {
  if (globalThis[name]) return;
  const kept = [];
  const deliver = (tries) => {
    if (globalThis[name] !== keep) kept.splice(0).forEach((message) => globalThis[name](message));
    else if (tries) setTimeout(deliver, 10, tries - 1);
    else kept.length = 0;
  };
  const keep = (globalThis[name] = (message) => kept.length < 50 && kept.push(message) === 1 && deliver(500));
}

function read(begin) {
  const now = Date.now(), size = document.getElementsByTagName("*").length, cost = Math.max(size, LEAST_COST);
  allowance = Math.min(ALLOWANCE, allowance + (now - refilled) * REFILL_PER_MS);
  refilled = now;
  if (size > LARGEST || cost > allowance) return "null";
  allowance -= cost;
  return truefact.read({ selectors: [], begin })[0];
}

const isSubmit = (element) => !!element.form && /^(submit|image)$/.test(element.type);

// An agent aims at the very middle of its target, so a pointer there shows what was meant.
function coveredSubmit({ type, clientX, clientY }) {
  if (type !== "pointerdown") return undefined;
  return document.elementsFromPoint(clientX, clientY).filter(isSubmit).find((button) => {
    const box = button.getBoundingClientRect();
    return Math.hypot(box.x + box.width / 2 - clientX, box.y + box.height / 2 - clientY) <= 2;
  });
}

function controlOf(event, element) {
  if (event.type === "keydown" && (event.ctrlKey || event.metaKey)) return "button";
  if (event.type === "submit" || isSubmit(element)) return "submit";
  if (element.matches(BUTTONS)) return element.matches(OPENERS) ? "opener" : "button";
  if (element.matches("a")) return "link";
  if (event.key !== "Enter" && element.closest(TOGGLES)) return "toggle";
  return event.key === "Enter" ? "button" : element.matches(FIELDS) ? "field" : "other";
}

// A form keeps its name when its page is loaded again. Its own fields can shadow its properties.
function formKey(form, element) {
  const attribute = (name) => Element.prototype.getAttribute.call(form, name);
  if (form) return [location.pathname, attribute("action"), [...document.querySelectorAll("form")].indexOf(form)].join(" ");
  if (!ids.has(element)) ids.set(element, `${performance.timeOrigin} ${++lastId}`);
  return ids.get(element);
}

function searches(form, element) {
  const scope = form ?? element;
  return !!Element.prototype.closest.call(scope, "search,[role=search],[type=search],[role=searchbox]") ||
    (!!form && form.matches(":not([method=post i]):has([type=search]):not(:has([type=password],textarea))"));
}

function begin(event, isPress) {
  const path = event.composedPath().filter((each) => each instanceof Element);
  if (!path.length) return;
  const element = path.find((each) => each.matches(`${BUTTONS},${FIELDS},a`)) ?? coveredSubmit(event) ?? path[0];
  const form = event.type === "submit" ? path[0] : element.form;
  const began = Date.now(), closes = current?.isPress && began - current.at < OPEN_MS;
  const start = JSON.stringify({
    began: began / 1000,
    control: isPress ? controlOf(event, element) : element.matches(FIELDS) ? "field" : "other",
    form: formKey(form, element),
    searches: searches(form, element),
    isTop: window === top,
  });
  clearTimeout(readTimer);
  const closing = closes && isPress ? read(false) : "null", reading = read(isPress);
  current = { isPress, at: began, event, target: path[0] };
  truefactSensed(`{"start":${start.slice(0, -1)},"closing":${closing},"reading":${reading}}}`);
}

// An agent may leave the page sooner than it can be asked what a submit led to.
function readSoon() {
  clearTimeout(readTimer);
  readTimer = setTimeout(() => truefactSensed(`{"afterSubmit":${read(false)}}`));
}

const continues = (event) => current?.isPress &&
  (current.event.eventPhase !== Event.NONE || current.event.timeStamp === event.timeStamp);

const HANDLERS = {
  pointerdown: (event) => event.isPrimary && event.button === 0 && begin(event, true),
  keydown(event) {
    const pressesWithSpace = event.key === " " && event.composedPath()[0].matches?.(BUTTONS);
    const saves = event.key === "s" && (event.ctrlKey || event.metaKey);
    if ((event.key === "Enter" || pressesWithSpace || saves) && !event.repeat && !event.isComposing) begin(event, true);
  },
  click(event) {
    if (event.isTrusted || continues(event)) current &&= { ...current, at: Date.now(), event };
    else begin(event, true);
  },
  submit(event) {
    if (!current?.isPress || Date.now() - current.at > SUBMIT_FOLLOWS_MS) begin(event, true);
    readSoon();
  },
  beforeinput: onEdit,
  input: onEdit,
};

function onEdit(event) {
  const target = event.composedPath()[0];
  const isPartOfPress = /^insert(LineBreak|Paragraph)$/.test(event.inputType) || /^(checkbox|radio)$/.test(target.type);
  if (!event.isTrusted || isPartOfPress) return;
  const goesOn = current && !current.isPress && current.target === target && Date.now() - current.at < TYPING_PAUSE_MS;
  if (goesOn) current.at = Date.now();
  else begin(event, false);
}

function listen() {
  for (const [type, handler] of Object.entries(HANDLERS)) addEventListener(type, handler, { capture: true, passive: true });
}

keepUntilBound("truefactSensed");
keepUntilBound("truefactInput");
listen();
new MutationObserver(listen).observe(document, { childList: true }); // document.open() drops listeners.
