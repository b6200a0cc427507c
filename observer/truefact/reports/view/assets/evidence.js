// One section for each kind of evidence. A field that has no drawing of its own is still shown, as text.

const fieldName = (key) => sentence(key.replace(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase()).slice(0, -1);
const isEmpty = (value) => value == null || (typeof value === "object" && Object.keys(value).length === 0);
const mono = (value) => (value == null ? null : el("span.mono", text(value)));
const literal = (value) =>
  value === undefined ? el("span.soft", "absent") : el("code", JSON.stringify(value));
const otherFacts = (rest) =>
  Object.entries(rest)
    .filter(([, value]) => !isEmpty(value))
    .map(([key, value]) => [fieldName(key), value]);

function evidenceSections(step, images) {
  const { network, transactions, page, record, contract, claim, whose, outcome: decided, ...unknown } = step.evidence;
  const requests = array(transactions).length ? transactions : isObject(network) ? [network] : [];
  const outcome = array(transactions).length ? verdictOf : () => verdictOf(step.record);
  return [
    section(
      requests.length > 1 ? counted(requests.length, "request") : "Request",
      requests.map(object).map((request) => requestBlock(request, outcome(request), step)),
    ),
    section("Read-back", readBackBlock(object(record))),
    section("Contract", facts(otherFacts(object(contract)))),
    section("Claim checked against the page", facts(otherFacts(object(claim)))),
    section("Page", pageBlock(object(page), images)),
    otherFacts(unknown).length > 0 && folded("Other evidence", () => jsonBlock(unknown)),
  ];
}

/** The wording comes from Python, so that `truefact explain` says the same. */
function explanationSections({ answers, note, changes }) {
  const piece = ({ sentence, label, decided, where }) =>
    el(
      decided ? "li.decided" : "li",
      sentence,
      " ",
      label && el("span.tag.other", label),
      where && el("div.soft", where),
    );
  const answer = ({ row, sides }) => [
    el("p", row),
    facts(Object.entries(sides).map(([side, found]) => [side, el("ul.found", found.map(piece))])),
  ];
  const change = ({ when, toml }) => el("div.change", el("p", when), toml && el("pre", toml));
  return [
    answers.map((each) => section(each.question, answer(each))),
    note && el("p.soft", note),
    changes.length > 0 &&
      folded("To change it in truefact.toml (keys above any table)", () => el("div", changes.map(change))),
  ];
}

function requestBlock(request, tone, step) {
  const { method, url, status, durationMs, attempts, verdict, reason, why, page, tab, ...said } = request;
  const { message, requestIds, ...rest } = said;
  const tries = array(attempts).length ? attempts.map(object) : [{ status, durationMs, reason }];
  return el(
    "div.request",
    el("div.line", verdict && icon(tone), el("span.mono", el("b", text(method)), method && " ", text(url))),
    why && !whyOf(step).startsWith(text(why)) && el("p", sentence(text(why))),
    !isNotJudged(step) && el("div.attempts", attemptRows(tries, tone)),
    facts([
      ["Server said", message],
      ...Object.entries(object(requestIds)).map(([header, id]) => [header, mono(id)]),
      ...otherFacts(rest),
      ["From page", step.evidence.page ? null : mono(page)],
    ]),
  );
}

function attemptRows(attempts, lastTone) {
  return attempts.map(({ startedAt, status, error, reason, redirects, durationMs, method, url }, index) => {
    const earlierTone = /^[45]/.test(text(status)) || error ? "did-not-land" : "other";
    const hops = array(redirects).map(object);
    return el(
      `div.attempt.${index === attempts.length - 1 ? lastTone : earlierTone}`,
      Object.assign(el("span.soft", `Attempt ${index + 1}`), { title: exactClock(instant(startedAt)) }),
      el("span.toned", text(status) || "–"),
      el("span", text(error) || text(reason)),
      el("span.took", duration(durationMs)),
      url && el("span.hop.mono", `as ${text(method)} ${text(url)}`),
      hops.map((hop) => el("span.hop.mono", `↳ ${text(hop.status)} ${text(hop.url)}`)),
    );
  });
}

function pageBlock(page, images) {
  const { urlBefore, urlAfter, treeAdded, treeRemoved, formsBefore, formsAfter, ...others } = page;
  const { expectations, screenshot, ...rest } = others;
  const changes = [
    ...array(treeRemoved).map((line) => el("li.removed", text(line))),
    ...array(treeAdded).map((line) => el("li.added", text(line))),
  ];
  const [before, after] = [formsBefore, formsAfter].map((form) => new Map(Object.entries(object(form))));
  const fields = [...new Set([...before.keys(), ...after.keys()])]
    .map((name) => [name, before.get(name), after.get(name)])
    .filter(([, was, is]) => JSON.stringify(was) !== JSON.stringify(is));
  const earlier = text(urlBefore) === text(urlAfter) ? null : mono(urlBefore);
  return [
    array(expectations).map(object).map(expectationLine),
    changes.length > 0 && el("ul.diff.mono", changes),
    comparison(["Form field", "Before", "After"], fields),
    facts([["URL before", earlier], ["URL", mono(urlAfter)], ...otherFacts(rest).filter(([, value]) => value !== 0)]),
    isObject(screenshot) && screenshotFigure(screenshot, images),
  ];
}

function expectationLine({ kind, met, detail }) {
  const tone = met === true ? "landed" : met === false ? "did-not-land" : "inconclusive";
  const outcome = met === true ? "Met" : met === false ? "Not met" : "Not checked";
  return el(
    "div.line",
    icon(tone),
    el("span", el("b", `${outcome}: `), text(kind), detail && ` · ${text(detail)}`),
  );
}

function screenshotFigure({ path, sha256 }, images) {
  if (!Object.hasOwn(images, text(sha256))) {
    return el(
      "p.soft",
      `The screenshot ${text(path)} is not in this page: missing, changed since, or too large.`,
    );
  }
  const image = Object.assign(el("img"), { src: images[sha256], alt: "The page after this step" });
  image.onclick = () => image.classList.toggle("whole");
  return el("figure", image, el("figcaption", "Screenshot, matching the hash in the log"));
}

function readBackBlock({ changed, mismatches, before, after, expect, ...rest }) {
  const rows = (items, one, other) =>
    array(items)
      .map(object)
      .map((item) => [text(item.path) || "(whole value)", item[one], item[other]]);
  const values = { before, after, expect };
  return [
    comparison(["Does not match", "Expected", "Found"], rows(mismatches, "expected", "actual"), [
      "added",
      "removed",
    ]),
    comparison(["Changed", "Before", "After"], rows(changed, "before", "after")),
    Array.isArray(changed) &&
      !changed.length &&
      before !== undefined &&
      after !== undefined &&
      el("p.soft", "Nothing changed between the two reads."),
    facts(otherFacts(rest).filter(([, value]) => value !== false)),
    Object.values(values).some((value) => value !== undefined) &&
      folded("Whole values", () => jsonBlock(values)),
  ];
}

function comparison(headings, rows, tones = []) {
  const cell = (value, index) => el(tones[index] ? `td.${tones[index]}` : "td", literal(value));
  const body = rows.map(([name, ...values]) => el("tr", el("td", mono(name)), values.map(cell)));
  const head = el("tr", headings.map((heading) => el("th", heading)));
  return rows.length > 0 && el("table", head, body);
}
