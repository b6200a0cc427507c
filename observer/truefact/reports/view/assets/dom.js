// Elements and wording. Text from the log enters the page through `el` alone, as text nodes.

const byId = (id) => document.getElementById(id);
const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const object = (value) => (isObject(value) ? value : {});
const array = (value) => (Array.isArray(value) ? value : []);
const text = (value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value));

// Control codes and direction overrides could make one URL pass for another.
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;
const visible = (words) =>
  words.replace(UNSEEN, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** `spec` is "tag.class.class". Children may be nested in arrays; null, false and "" are left out. */
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) node.append(child);
    else if (child || child === 0) node.append(visible(text(child)));
  }
  return node;
}

const button = (label, onclick, properties) =>
  Object.assign(el("button", label), { type: "button", onclick }, properties);

const STROKES = {
  landed: "M5.2 9.3l2.6 2.6 5-5.4",
  "did-not-land": "M6 6l6 6M12 6l-6 6",
  inconclusive: "M6.7 6.9a2.3 2.3 0 1 1 3.4 2c-.8.5-1.1.8-1.1 1.3M9 13.4v.1",
  gap: "M9 4.8v4.8M9 13v.1",
  superseded: "M5 9h8M10 6l3 3-3 3",
  "background-failed": "M6 6l6 6M12 6l-6 6",
  background: "M9 8.9v.2",
  other: "M9 8.9v.2",
};

/** `tone` is one of ours, never the log's. */
function icon(tone) {
  const shape = `<circle cx="9" cy="9" r="9"/><path d="${STROKES[tone]}"/>`;
  const innerHTML = `<svg viewBox="0 0 18 18" class="icon ${tone}" aria-hidden="true">${shape}</svg>`;
  return Object.assign(el("span"), { innerHTML }).firstChild;
}

const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const sentence = (words) =>
  words && words[0].toUpperCase() + words.slice(1) + (/[.!?]$/.test(words) ? "" : ".");
const instant = (stamp) => (typeof stamp === "string" ? Date.parse(stamp) : NaN);

// Always UTC, so that the people who pass the page around all read the same times.
const isoPart = (from, to) => (time) =>
  Number.isFinite(time) ? new Date(time).toISOString().slice(from, to) : "";
const day = isoPart(0, 10);
const clock = isoPart(11, 19);
const exactClock = isoPart(11, 23);

function duration(millis) {
  if (!Number.isFinite(millis)) return "";
  if (millis < 999.5) return `${Math.round(millis)} ms`;
  if (millis < 90e3) return `${(millis / 1e3).toFixed(1)} s`;
  if (millis < 90 * 60e3) return `${Math.round(millis / 60e3)} min`;
  return millis < 48 * 36e5 ? `${(millis / 36e5).toFixed(1)} h` : `${Math.round(millis / 864e5)} days`;
}

/** Pairs of name and value; a pair with no value is left out. */
function facts(pairs) {
  const given = pairs.filter(([, value]) => value != null && value !== "");
  const shown = (value) => (value instanceof Node ? value : text(value));
  const rows = given.map(([name, value]) => [el("dt", name), el("dd", shown(value))]);
  return rows.length > 0 && el("dl", rows);
}

function section(title, ...children) {
  const body = children.flat(Infinity).filter(Boolean);
  return body.length > 0 && el("section", el("h3", title), body);
}

const jsonBlock = (value) => el("pre", JSON.stringify(value, null, 2));

/** Its content is built when it is first opened. */
function folded(title, build) {
  const node = el("details", el("summary", title));
  node.addEventListener("toggle", () => node.append(build() || ""), { once: true });
  return node;
}
