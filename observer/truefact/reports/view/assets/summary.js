// The top of the page: what the log is, its verdict, and the state of its chain.

function showSummary(log) {
  showAbout(log);
  showVerdict(log);
  showChain(log.chain, log.logs);
}

const pairsText = (pairs, between) =>
  Object.entries(object(pairs)).map(([key, value]) => key + between + text(value));

function showAbout({ name, runs, steps }) {
  const times = Float64Array.from(steps, (step) => step.time).filter(Number.isFinite).sort();
  const [started, ended] = [times[0], times.at(-1)];
  const parts = [
    day(started) && `${day(started)} ${clock(started)} UTC`,
    ended > started && duration(ended - started),
    runs.length === 1 ? pairsText(runs[0].actor, "=").join(", ") : counted(runs.length, "run"),
    steps.some(testOf) && counted(new Set(steps.map(testOf).filter(Boolean)).size, "test"),
    runs.length === 1 && text(runs[0].browser),
  ];
  fill(
    byId("about"),
    el("b", name),
    parts.filter(Boolean).map((part) => ` · ${part}`.slice(0, 200)),
  );
}

function showVerdict({ runs, totals, verdict, chain, steps }) {
  const sum = (take) => runs.reduce((total, run) => total + take(run), 0);
  const [landed, failed, unsure] = VERDICTS.map((key) => totals[key] ?? 0);
  const notJudged = steps.filter(isNotJudged);
  const [corrected, gaps] = [totals.corrected, totals.gaps - notJudged.length];
  const failedCalls = sum((run) => run.background["did-not-land"] ?? 0);
  const writes = landed + failed + unsure;
  const idle = sum((run) => !VERDICTS.some((key) => run.totals[key]));
  const hosts = [...new Set(runs.flatMap((run) => Object.keys(run.outOfScope)))];
  const counts = [
    `${number(landed)} of ${counted(writes, "write")} landed`,
    failed && `${number(failed)} did not` + (corrected ? ` (${number(corrected)} corrected later)` : ""),
    unsure && `${number(unsure)} inconclusive`,
  ];
  const findings = [
    writes ? counts.filter(Boolean).join(", ") : "no writes were seen, which is not a success",
    landed && `read back: ${number(totals.readBack)} of ${counted(landed, "landed write")}`,
    notJudged.length > 0 &&
      `${counted(notJudged.length, "write")} failed out of scope, unjudged: ${nameOf(notJudged[0]).slice(0, 120)}${notJudged.length > 1 ? " and more" : ""}`,
    failedCalls && `${counted(failedCalls, "background call")} failed`,
    gaps && `${counted(gaps, "gap")} in observation`,
    writes && idle && `${counted(idle, "run")} saw no writes`,
    totals.lostFailure && "a seal counts a failed write whose record is missing",
    hosts.length > 0 &&
      `out of scope, and not judged: writes to ${hosts.slice(0, 3).join(", ").slice(0, 200)}${hosts.length > 3 ? " and more" : ""}`,
    chain.unsealed && "the log may have been cut short",
  ];
  const tone = chain.problem ? "inconclusive" : verdict;
  const heading = chain.problem ? "Cannot be trusted" : WORDS[verdict];
  const said = (chain.problem ? "As it now reads: " : "") + findings.filter(Boolean).map(sentence).join(" ");
  fill(byId("verdict"), icon(tone), el("div", el("h1", heading), el("p", said)));
  byId("verdict").className = tone;
}

function showChain({ problem, unsealed, sealed, signing, records, remarks }, logs) {
  const tone = problem ? "did-not-land" : unsealed || !records ? "inconclusive" : "landed";
  const state = ["Chain intact", sealed && "sealed", unsealed && "not sealed", signing]
    .filter(Boolean)
    .join(" · ");
  const { head } = logs[0];
  const ending = Object.assign(el("code", `${text(head).slice(0, 24)}…`), { title: text(head) });
  const lines = problem
    ? [el("p", sentence(problem))]
    : [
        records > 0 && el("p", `${counted(records, "record")}${logs.length > 1 ? ` in ${logs.length} logs` : ""}, checked when this page was made.`),
        records > 0 && logs.length === 1 && el("p", "Head ", ending),
        el("p", [unsealed, ...remarks].filter(Boolean).map(sentence).join(" ")),
      ];
  const heading = problem ? "Chain broken" : records ? state : "The log is empty";
  fill(byId("chain"), icon(tone), el("div", el("h2", heading), lines)).className = tone;
}
