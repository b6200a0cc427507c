// What is shown and what is selected, and the controls that change them.

const FILTERS = [
  { label: "All", keeps: (step) => !["superseded", "background"].includes(step.tone) },
  ...["did-not-land", "inconclusive", "landed"].map((tone) => ({ label: WORDS[tone], tone })),
  { label: "Gaps", tone: "gap" },
  {
    label: "Duplicates",
    keeps: (step) => step.record.possibleDuplicate === true && step.tone !== "superseded",
  },
  { label: "Background", keeps: (step) => step.tone.startsWith("background") },
  { label: "Superseded", tone: "superseded" },
].map((filter) => ({ keeps: (step) => step.tone === filter.tone, ...filter }));

function start(log) {
  const byStepId = prepareSteps(log);
  const [search, runChoice] = ["search", "run"].map(byId);
  const list = createList(pick);
  const timeline = createTimeline(log.steps, reveal);
  const chips = new Map();
  let [filter, shown, selected] = [FILTERS[0], [], null];

  function select(step) {
    selected = step ?? null;
    list.select(selected);
    timeline.mark(selected);
    showDetail(selected, log);
  }

  function pick(step) {
    if (!step) return;
    select(step);
    try {
      history.replaceState(null, "", `#step-${step.id}`);
    } catch {
      // A sandboxed preview has no address to keep up to date.
    }
  }

  function applyFilters() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const inRun = (step) => !runChoice.value || step.run === Number(runChoice.value);
    const found = log.steps.filter((step) => inRun(step) && (!words.length || matchesSearch(step, words)));
    shown = found.filter(filter.keeps);
    for (const [{ label, tone, keeps }, chip] of chips) {
      fill(chip, tone && icon(tone), label, " ", el("span.soft", number(found.filter(keeps).length)));
      chip.ariaPressed = label === filter.label;
    }
    fill(byId("shown"), `${counted(shown.length, "step")} shown`);
    list.show(shown);
    timeline.highlight(shown);
  }

  function refilter() {
    applyFilters();
    select(shown.includes(selected) ? selected : mostTelling(shown));
  }

  /** Selects a step, and drops whichever filters hide it. */
  function reveal(step) {
    if (!shown.includes(step)) {
      filter = FILTERS.find((option) => option.keeps(step));
      search.value = runChoice.value = "";
      applyFilters();
    }
    pick(step);
  }

  function followLink() {
    const step = byStepId.get(Number(/^#step-(\d+)$/.exec(location.hash)?.[1]));
    if (step) reveal(step);
    else select(mostTelling(shown));
  }

  function stepFor(key) {
    const index = shown.indexOf(selected);
    const fromHere = () => [...shown.slice(index + 1), ...shown.slice(0, index)];
    const moves = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, Home: -Infinity, End: Infinity };
    const by = { ...moves, PageDown: list.pageLength(), PageUp: -list.pageLength() }[key];
    if (by) return shown[Math.max(0, Math.min(shown.length - 1, index + by))];
    if (key === "n") return fromHere().find(isProblem);
    if (key === "p") return fromHere().findLast(isProblem);
  }

  document.onkeydown = (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target === runChoice) return;
    if (target === search && key === "Enter") return byId("list").focus();
    if (target === search && key !== "ArrowDown" && key !== "ArrowUp") return;
    const step = stepFor(key);
    if (step || key === "/") event.preventDefault();
    if (key === "/") search.select();
    pick(step);
  };
  for (const option of FILTERS.filter((option) => option === FILTERS[0] || log.steps.some(option.keeps))) {
    const choose = () => {
      filter = filter === option ? FILTERS[0] : option;
      refilter();
    };
    chips.set(option, button("", choose));
  }
  fill(byId("filters"), [...chips.values()]);
  offerRuns(runChoice, log.runs);
  search.oninput = runChoice.onchange = refilter;
  window.onhashchange = followLink;
  showSummary(log);
  applyFilters();
  followLink();
}

function mostTelling(steps) {
  const failures = steps.filter((step) => step.tone === "did-not-land");
  return failures.find(isProblem) ?? failures[0] ?? steps.find(isNotJudged) ?? steps.find(isProblem) ?? steps[0];
}

function offerRuns(choice, runs) {
  const label = (run, index) =>
    `Run ${index + 1} · ${clock(instant(run.started)) || "no time"} · ${run.verdict}`;
  fill(
    choice,
    new Option(`All ${number(runs.length)} runs`, ""),
    runs.map((run, index) => new Option(label(run, index), index)),
  );
  choice.hidden = runs.length < 2;
}

readLog().then(start, (error) =>
  fill(byId("verdict"), `This page is damaged, or the browser is too old: ${error}`),
);
