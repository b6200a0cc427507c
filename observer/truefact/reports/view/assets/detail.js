// Everything about one step.

const stepLink = (step) => Object.assign(el("a", `step ${step.seq}`), { href: `#step-${step.id}` });

function showDetail(step, log) {
  const detail = byId("detail");
  detail.scrollTop = 0;
  if (!step) {
    const onlyRun =
      !log.steps.length && log.runs.length > 0 && section("This run", runFacts(log.runs.at(-1), log, log.logs.at(-1)));
    return fill(detail, onlyRun || el("p.empty", "No step is selected."));
  }
  const { record } = step;
  const run = log.runs[step.run];
  const warnings = notices(step).flat().filter(Boolean);
  const claim = record.agent_claim ?? (isProblem(step) ? run.claim : null);
  fill(
    detail,
    el(
      "div",
      el(
        `div.topline.${step.tone}`,
        icon(step.tone),
        el("span.toned", labelOf(step)),
        stepLink(step),
        el("span.soft", exactClock(step.time)),
      ),
      el("h2", nameOf(step)),
      record.kind !== "claim" &&
        el(
          "p.why",
          sentence(whyOf(step)),
          " ",
          record.reason && el("span.tag.other", text(record.reason).slice(0, 40)),
        ),
    ),
    facts([
      ["Test", mono(record.test)],
      ["Step", mono(record.step)],
      ["Lasted", duration(instant(record.until) - step.time)],
      ["Target", mono(record.target)],
    ]),
    warnings.length > 0 && el("div.notices", warnings),
    evidenceSections(step, log.images),
    step.explanation !== undefined && explanationSections(log.explanations[step.explanation]),
    claim != null && claimBox(claim, claim === run.claim ? run.verdict : record.verdict, claim === run.claim),
    folded(log.runs.length > 1 ? `Run ${step.run + 1} of ${log.runs.length}` : "This run", () =>
      runFacts(run, log, log.logs[step.log]),
    ),
    folded(`Record at line ${step.line} of ${log.logs[step.log].name}`, () => jsonBlock(record)),
  );
}

function notices(step) {
  const { record } = step;
  const notice = (tone, ...words) => el(`p.notice.${tone}`, words);
  return [
    step.unverified && notice("did-not-land", el("b", "Unverified. "), sentence(step.unverified)),
    step.supersededBy &&
      notice(
        "other",
        `This said ${text(record.verdict)}, and no longer counts. The last word is `,
        stepLink(step.supersededBy),
        ".",
      ),
    step.correctedBy && notice("landed", "Corrected by ", stepLink(step.correctedBy), ", which landed."),
    record.kind === "background" &&
      notice(
        "other",
        `The page sent this by itself (${text(record.routine)})`,
        record.count > 1 ? `, ${number(record.count)} times until ${clock(instant(record.until))}` : "",
        ". It does not count towards the run’s verdict.",
      ),
    isNotJudged(step) && notice("inconclusive", "It failed out of scope, so the run cannot be landed."),
    hasLastWord(step) &&
      [
        step.supersedes.map((other) =>
          notice("other", "Replaces ", stepLink(other), `, which said ${text(other.record.verdict)}.`),
        ),
        step.corrects.map((other) => notice("landed", "Corrects the failure at ", stepLink(other), ".")),
      ].flat(),
    record.possibleDuplicate === true &&
      notice(
        "inconclusive",
        el("b", "Possible duplicate. "),
        "The same write was sent before, and may have applied twice.",
      ),
    record.retryable === true && notice("other", "Safe to repeat: it cannot apply twice."),
    record.userAction === false &&
      record.kind !== "background" &&
      notice("other", "No user action was seen before it."),
    step.tone === "other" &&
      record.verdict &&
      notice("other", "Only writes count towards the run’s verdict."),
  ];
}

function claimBox(claim, verdict, ofRun) {
  const { success, message } = isObject(claim) ? claim : { message: claim };
  const contradicted = success === true && verdict === "did-not-land";
  return el(
    "section.untrusted",
    el("h3", `The agent’s claim${ofRun ? " for the run" : ""} · untrusted`),
    el("p", el("b", claimWords(claim)), message ? [": ", el("q", text(message))] : "."),
    el(
      "p.soft",
      contradicted && el("span.toned.did-not-land", "The evidence says otherwise. "),
      "The claim played no part in the verdict.",
    ),
  );
}

function runFacts(run, log, file) {
  const [started, ended] = [instant(run.started), instant(run.ended)];
  return facts([
    ["Verdict", WORDS[run.verdict] + (run.totals.open ? " (no seal)" : "")],
    ["Writes", VERDICTS.map((verdict) => `${verdict}: ${run.totals[verdict]}`).join(", ")],
    ["Background calls", pairsText(run.background, ": ").join(", ")],
    ["Excluded", pairsText(run.excluded, ": ").join(", ")],
    ["Out of scope", pairsText(run.outOfScope, ": ").join(", ")],
    ["Actor", pairsText(run.actor, "=").join(", ")],
    ["Started", day(started) && `${day(started)} ${clock(started)} UTC`],
    ["Length", duration(ended - started)],
    ["Source", run.source],
    ["Browser", run.browser],
    ["Settings", isEmpty(run.settings) ? null : mono(run.settings)],
    ["Run id", mono(run.run)],
    ["Head of the log", mono(file.head)],
    ["Page made by", `TrueFact ${log.version}`],
  ]);
}
