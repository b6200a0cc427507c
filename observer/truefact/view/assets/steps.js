// The log's steps as the page needs them: named, linked to each other, and in the order they began.

const WORDS = {
  landed: "Landed",
  "did-not-land": "Did not land",
  inconclusive: "Inconclusive",
  gap: "Not observed",
  superseded: "Superseded",
};
const verdictOf = (holder) =>
  ["landed", "did-not-land"].includes(holder.verdict) ? holder.verdict : "inconclusive";
const isProblem = (step) => ["did-not-land", "inconclusive", "gap"].includes(step.tone) && !step.correctedBy;

async function readLog() {
  const source = byId("log");
  if (source.type === "application/json") return JSON.parse(source.textContent);
  const characters = atob(source.textContent);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function prepareSteps(log) {
  const bySeq = new Map();
  let time = NaN;
  for (const step of log.steps) {
    const { record } = step;
    const stated = instant(record.timestamp);
    step.time = time = Number.isFinite(stated) ? stated : time;
    step.evidence = object(record.evidence);
    step.tone = record.kind === "write" ? verdictOf(record) : record.kind === "gap" ? "gap" : "other";
    if (record.kind === "write") linkToEarlier(step, bySeq);
    if (record.kind === "claim") log.runs[step.run].claim = record.agent_claim;
    bySeq.set(step.seq, step);
  }
  // A record is written when its verdict is decided, which for a slow write is long after it began.
  log.steps.sort((one, other) => one.run - other.run || one.time - other.time || one.seq - other.seq);
  return bySeq;
}

function linkToEarlier(step, bySeq) {
  const earlier = (places) =>
    array(places)
      .map((seq) => bySeq.get(seq))
      .filter((other) => other?.run === step.run && other.record.kind === "write");
  step.supersedes = earlier(step.supersedes);
  for (const other of step.supersedes)
    Object.assign(other, { tone: "superseded", supersededBy: step, correctedBy: null });
  step.corrects =
    step.tone === "landed" ? earlier(step.corrects).filter((other) => other.tone === "did-not-land") : [];
  for (const other of step.corrects) other.correctedBy = step;
}

function nameOf({ record, evidence }) {
  if (record.kind === "gap") return WORDS.gap + (record.target ? `: ${text(record.target)}` : "");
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
