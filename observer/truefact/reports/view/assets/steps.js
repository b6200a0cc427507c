// The log's steps as the page needs them: named, linked to each other, grouped by test, and in the order they began.

const WORDS = {
  landed: "Landed",
  "did-not-land": "Did not land",
  inconclusive: "Inconclusive",
  gap: "Not observed",
  superseded: "Superseded",
  background: "Background call",
  "background-failed": "Background call failed",
};
const VERDICTS = ["landed", "did-not-land", "inconclusive"];
const verdictOf = (holder) =>
  ["landed", "did-not-land"].includes(holder.verdict) ? holder.verdict : "inconclusive";
const isProblem = (step) =>
  ["did-not-land", "inconclusive", "gap", "background-failed"].includes(step.tone) && !step.correctedBy;
const testOf = ({ record }) => text(record.test);
const byTest = (steps) => [...Map.groupBy(steps, (step) => `${step.run} ${testOf(step)}`).values()];
const isNotJudged = ({ record }) => record.kind === "gap" && record.reason === "write-not-judged";

function toneOf(record) {
  if (record.kind === "background") return record.verdict === "did-not-land" ? "background-failed" : "background";
  return record.kind === "write" ? verdictOf(record) : record.kind === "gap" ? "gap" : "other";
}

const hasLastWord = ({ record }) => ["write", "background"].includes(record.kind);

async function readLog() {
  const source = byId("log");
  if (source.type === "application/json") return JSON.parse(source.textContent);
  const characters = atob(source.textContent);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function prepareSteps(log) {
  const byStepId = new Map();
  let time = NaN;
  for (const step of log.steps) {
    const { record } = step;
    const stated = instant(record.timestamp);
    step.time = time = Number.isFinite(stated) ? stated : time;
    step.evidence = object(record.evidence);
    step.tone = toneOf(record);
    if (hasLastWord(step)) linkToEarlier(step, byStepId);
    if (record.kind === "claim") log.runs[step.run].claim = record.agent_claim;
    byStepId.set(step.id, step);
  }
  // Of the records that count one background call's repeats, only the last says anything.
  const isRecounted = ({ record, supersededBy }) =>
    record.kind === "background" &&
    (record.count === 0 ||
      (supersededBy?.record.kind === "background" && supersededBy.record.verdict === record.verdict));
  for (const step of log.steps.filter(isRecounted)) byStepId.delete(step.id);
  log.steps = log.steps.filter((step) => byStepId.has(step.id));
  for (const step of log.steps.filter(hasLastWord))
    step.supersedes = step.supersedes.filter((other) => byStepId.has(other.id));
  // A record is written when its verdict is decided, which for a slow write is long after it began.
  log.steps.sort((one, other) => one.run - other.run || one.time - other.time || one.id - other.id);
  log.steps = byTest(log.steps).flat();
  return byStepId;
}

function linkToEarlier(step, byStepId) {
  const earlier = (places) =>
    array(places)
      .map((id) => byStepId.get(id))
      .filter((other) => other?.run === step.run && hasLastWord(other));
  step.supersedes = earlier(step.supersedes);
  for (const other of step.supersedes)
    Object.assign(other, { tone: "superseded", supersededBy: step, correctedBy: null });
  if (step.record.kind === "background")
    for (const failure of step.supersedes.flatMap((other) => other.corrects)) failure.correctedBy = null;
  step.corrects =
    step.tone === "landed" ? earlier(step.corrects).filter((other) => other.tone === "did-not-land") : [];
  for (const other of step.corrects) other.correctedBy = step;
}

function nameOf({ record, evidence }) {
  if (record.kind === "gap" && !object(evidence.network).url)
    return WORDS.gap + (record.target ? `: ${text(record.target)}` : "");
  if (record.kind === "claim") return "The agent’s last word";
  const { method, url, operation, page } = object(evidence.network);
  if (!url || evidence.transactions || evidence.page) return text(record.action) || text(record.kind);
  const [, host, path] = /^(?:[\w+.-]+:\/\/([^/?#]*))?(.*)/s.exec(text(url));
  const elsewhere = page && host && !`${text(page)}/`.includes(`://${host}/`);
  return [text(method), (elsewhere ? host : "") + (path || "/"), text(operation)].filter(Boolean).join(" ");
}

function whyOf({ record }) {
  if (record.kind === "claim") return `untrusted: ${claimWords(record.agent_claim).toLowerCase()}`;
  return text(record.why) || text(record.reason);
}

function claimWords(claim) {
  const { success } = object(claim);
  return success === true ? "It claimed success" : success === false ? "It reported failure" : "It said";
}

function labelOf(step) {
  const { kind, verdict } = step.record;
  if (isNotJudged(step)) return "Not judged";
  if (step.tone !== "other") return WORDS[step.tone];
  return [text(kind), text(verdict)].filter(Boolean).join(" · ");
}

function tagsOf(step) {
  const network = object(step.evidence.network);
  const attempts = Number.isInteger(network.attemptCount)
    ? network.attemptCount
    : array(network.attempts).length;
  return [
    step.correctedBy && el("span.tag.landed", "corrected"),
    step.record.possibleDuplicate === true && el("span.tag.inconclusive", "duplicate?"),
    attempts > 1 && el("span.tag.other", `${attempts} attempts`),
    isNotJudged(step) && el("span.tag.gap", "not judged"),
    step.record.kind === "background" && el("span.tag.other", text(step.record.routine).slice(0, 12)),
    step.record.count > 1 && el("span.tag.other", `× ${number(step.record.count)}`),
    step.tone === "other" && el("span.tag.other", text(step.record.kind).slice(0, 12)),
  ];
}

/** Whether each word is in some value of the record. Key names and hashes would match everything. */
function matchesSearch(step, words) {
  step.searchText ??=
    `${nameOf(step)}\n${labelOf(step)}\n${valuesOf({ ...step.record, hash: "", seq: "" })}`.toLowerCase();
  return words.every((word) => step.searchText.includes(word));
}

function valuesOf(value) {
  if (value === null || typeof value === "boolean") return "";
  return typeof value === "object" ? Object.values(value).map(valuesOf).join("\n") : value;
}
