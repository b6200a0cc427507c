// The list of steps. Only the rows in sight exist, so its length costs nothing.

const ROW_HEIGHT = 52;
const SPARE_ROWS = 12;

function createList(onPick) {
  const [list, rows] = ["list", "rows"].map(byId);
  let [steps, selected] = [[], null];

  function row(step, index) {
    const { status, durationMs } = object(step.evidence.network);
    const figures = [text(status).slice(0, 8), duration(durationMs)].filter(Boolean).join(" · ");
    const node = el(
      `div.row.${step.tone}`,
      icon(step.tone),
      el(
        "div.words",
        el("div", el("span.name.clip", nameOf(step).slice(0, 300)), tagsOf(step)),
        el("div", el("span.soft.clip", whyOf(step).slice(0, 300))),
      ),
      el("div.figures", el("div", clock(step.time)), el("div", figures || "\u00a0")),
    );
    node.style.top = `${index * ROW_HEIGHT}px`;
    return Object.assign(node, {
      id: `row-${step.seq}`,
      role: "option",
      ariaLabel: `${labelOf(step)}: ${nameOf(step)}`,
      ariaSelected: step === selected,
      ariaPosInSet: index + 1,
      ariaSetSize: steps.length,
      onclick() {
        onPick(step);
        // On a phone the step is below the list, and may be out of sight.
        if (byId("detail").getBoundingClientRect().top > innerHeight * 0.7)
          list.scrollIntoView({ behavior: "smooth" });
      },
    });
  }

  function draw() {
    const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const inSight = steps.slice(first, first + pageLength() + 2 * SPARE_ROWS);
    fill(
      rows,
      inSight.map((step, offset) => row(step, first + offset)),
    );
    if (!steps.length) rows.append(el("p.empty", "No steps to show."));
  }

  const pageLength = () => Math.max(1, Math.floor(list.clientHeight / ROW_HEIGHT));
  list.onscroll = draw;
  new ResizeObserver(draw).observe(list);
  return {
    pageLength,
    show(some) {
      steps = some;
      rows.style.height = steps.length ? `${steps.length * ROW_HEIGHT}px` : "";
    },
    select(step) {
      selected = step;
      const top = steps.indexOf(step) * ROW_HEIGHT;
      const beyond =
        Math.min(0, top - list.scrollTop) ||
        Math.max(0, top + ROW_HEIGHT - list.scrollTop - list.clientHeight);
      // A step away, the list just follows. After a jump, what came before and after is shown too.
      if (Math.abs(beyond) > ROW_HEIGHT) list.scrollTop = top - Math.floor(pageLength() / 2) * ROW_HEIGHT;
      else list.scrollTop += beyond;
      list.setAttribute("aria-activedescendant", step ? `row-${step.seq}` : "");
      draw();
    },
  };
}
