// What one element is: its role, name, state and tone. The files here share one scope, in an isolated world.

const ROLES = {
  A: "link", BUTTON: "button", SUMMARY: "button", DIALOG: "dialog", FORM: "form", LI: "listitem", TR: "row",
  TD: "cell", TH: "columnheader", TABLE: "table", UL: "list", OL: "list", NAV: "navigation", MAIN: "main",
  HEADER: "banner", FOOTER: "contentinfo", ASIDE: "complementary", ARTICLE: "article", OUTPUT: "status",
  PROGRESS: "progressbar", IMG: "img", P: "paragraph", H1: "heading", H2: "heading", H3: "heading",
  H4: "heading", H5: "heading", H6: "heading",
};
const PRESSED_INPUTS = new Set(["submit", "button", "reset", "image"]);
const NATIVE_CONTROLS = "a[href],button,input,select,textarea,summary,label,iframe,[contenteditable]," +
  "[role=button],[role=link],[role=checkbox],[role=switch],[role=radio],[role=tab],[role=menuitem],[role=option]";
const CONTROLS = `${NATIVE_CONTROLS},[onclick]`;
const SECRET_AUTOCOMPLETE = /password|cc-number|cc-csc|one-time-code/;
const MAX_TEXT = 2000;

const ids = new WeakMap();
const closedRoots = new WeakMap();
const everSecret = new WeakSet(); // "Show password" turns the field into text.
const secretValues = new Map(); // The latest of each such field, by its id.
let lastId = 0;

const idOf = (node) => ids.get(node) ?? (ids.set(node, ++lastId), lastId);
const rootOf = (element) => element.shadowRoot ?? closedRoots.get(element);
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
const folded = (text) => (text ?? "").replace(/\s+/g, " ").trim();
// A form's fields can shadow its methods.
const attribute = (element, name) => Element.prototype.getAttribute.call(element, name) ?? "";

function* lineage(node) {
  for (; node; node = parentOf(node)) yield node;
}

function closest(node, selector) {
  for (const each of lineage(node)) if (each.matches?.(selector)) return each;
  return null;
}

function holds(outer, inner) {
  for (const each of lineage(inner)) if (each === outer) return true;
  return false;
}

function roleOf(element) {
  const given = element.getAttribute("role");
  if (given) return given.trim().split(" ")[0];
  const live = element.getAttribute("aria-live");
  if (live && live !== "off") return live === "assertive" ? "alert" : "status";
  if (element.getAttribute("aria-modal") === "true") return "dialog";
  if (element.tagName === "INPUT") return PRESSED_INPUTS.has(element.type) ? "button" : "";
  return element.tagName === "A" && !element.hasAttribute("href") ? "" : (ROLES[element.tagName] ?? "");
}

function labelOf(element) {
  const labelledBy = attribute(element, "aria-labelledby").split(" ")
    .map((id) => id && element.getRootNode().getElementById?.(id)?.textContent).join(" ");
  return folded(labelledBy) || folded(attribute(element, "aria-label"));
}

function nameOf(element) {
  const own = isField(element) ? element.labels?.[0]?.innerText || attribute(element, "placeholder")
    : element.tagName === "INPUT" ? element.value : element.innerText;
  const name = labelOf(element) || folded(own) || attribute(element, "alt") || attribute(element, "title");
  return name.slice(0, 80);
}

function describe(element) {
  const kind = isField(element) ? "field" : roleOf(element) || element.localName;
  const name = nameOf(element) || attribute(element, "name");
  const id = attribute(element, "id"), style = element.classList[0];
  return name ? `${kind} "${name}"` : kind + (id ? `#${id}` : style ? `.${style}` : "");
}

// Such as `div.toast.error`. A name with a digit may be some record's, and is left out.
const selectorOf = (element) =>
  [element.localName, ...[...element.classList].filter((name) => /^[a-z_-]{1,40}$/i.test(name)).slice(0, 3)].join(".");

function stateOf(element) {
  const states = element.disabled === true ? ["disabled"] : [];
  for (const name of element.getAttributeNames()) {
    if (!/^aria-(checked|pressed|selected|expanded|disabled|current)$/.test(name)) continue;
    const value = element.getAttribute(name);
    if (value !== "false") states.push(name.slice(5) + (value === "mixed" ? " in part" : ""));
  }
  if (element.tagName === "SUMMARY" && element.parentElement?.open) states.push("expanded");
  return [...new Set(states)].join(", ");
}

const isDisabled = (element) => element.matches(":disabled") || !!closest(element, "[aria-disabled=true]");

function isField(element) {
  const tag = element.tagName;
  if (tag === "INPUT") return element.type !== "hidden" && !PRESSED_INPUTS.has(element.type);
  return tag === "SELECT" || tag === "TEXTAREA" ||
    (element.hasAttribute("contenteditable") && element.isContentEditable);
}

function valueOf(element) {
  if (element.type === "checkbox" || element.type === "radio") return element.checked ? "checked" : "unchecked";
  if (element.type === "file") return [...element.files].map((file) => file.name).join(", ");
  if (element.tagName === "SELECT") return [...element.selectedOptions].map((each) => each.value).join(", ");
  return element.value ?? element.innerText.trim();
}

function fieldOf(element, text = valueOf(element)) {
  const autocomplete = attribute(element, "autocomplete").toLowerCase();
  if (element.type === "password" || SECRET_AUTOCOMPLETE.test(autocomplete)) everSecret.add(element);
  const secret = everSecret.has(element), value = text.slice(0, MAX_TEXT);
  if (secret && value) secretValues.set(idOf(element), value);
  const names = [attribute(element, "name"), attribute(element, "id")].filter(Boolean), label = nameOf(element);
  const type = element.tagName === "SELECT" ? "select" : (element.type ?? "textarea");
  const form = element.form ?? closest(element, "form,[role=form]");
  return {
    key: (names[0] || label || type) + (type === "radio" ? `=${element.value}` : ""),
    id: idOf(element), type, label, names, secret, autocomplete,
    value: secret ? "*".repeat([...value].length) : value,
    shown: [...(element.selectedOptions ?? [])].flatMap((option) => [folded(option.label), option.value]),
    invalid: element.getAttribute("aria-invalid") === "true" ||
      [element, element.parentElement].some((each) => each && classTone(each) === "error"),
    form: form ? idOf(form) : 0,
    modal: !!closest(element, "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]"),
    focused: element.getRootNode().activeElement === element,
  };
}

const CLASS_TONES = [
  // TONE_WORDS is the rules' own list.
  ...Object.entries(TONE_WORDS).map(([tone, words]) => [tone, RegExp(` (${words.join("|")})(list|note)? `)]),
  ["busy", / (spinner|spin|loader|busy|skeleton|saving|submitting) /],
];
const classTones = new Map();

function classTone(element) {
  const id = attribute(element, "id");
  // An id names a place, which holds whatever is put there; but only errors are put in a place for errors.
  const names = attribute(element, "class") + (/(^|[-_])err(ors?)?($|[-_])|[a-z]Error/.test(id) ? " error" : "");
  if (!names) return "";
  if (!classTones.has(names)) {
    if (classTones.size > 5000) classTones.clear();
    // A class with a colon or bracket applies only in some state; ng-invalid is there before anyone types.
    const plain = names.split(/\s+/).filter((name) => !/[:[]|^(ng|no|btn|button)-/.test(name)).join(" ");
    const words = ` ${plain.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().replace(/[^a-z]+/g, " ")} `;
    classTones.set(names, CLASS_TONES.find(([, pattern]) => pattern.test(words))?.[0] ?? "");
  }
  return classTones.get(names);
}

function colourTone(colour, leastChroma) {
  const [a, b, c, alpha = 1] = colour.match(/-?[\d.]+/g)?.map(Number) ?? [];
  if (!(alpha > 0.05)) return "";
  if (colour.startsWith("oklch")) {
    return b * 700 < leastChroma ? "" : c > 10 && c < 35 ? "red" : c > 135 && c < 170 ? "green" : "";
  }
  if (!colour.startsWith("rgb")) return "";
  if (a - Math.max(b, c) >= leastChroma && Math.abs(b - c) < (a - Math.min(b, c)) * 0.35) return "red";
  return b - a >= leastChroma && b - c >= leastChroma / 2 ? "green" : "";
}
