// The list of steps, under the names of their tests. Only the rows in sight exist, so its length costs nothing.

const ROW_HEIGHT = 52;
const SPARE_ROWS = 12;

function createList(onPick) {
  const [list, rows] = ["list", "rows"].map(byId);
  let [items, selected] = [[], null];

  function heading({ members }) {
    const name = testOf(members[0]) || "Outside any test";
    const failed = members.filter((step) => step.tone === "did-not-land" && isProblem(step)).length;
    const node = el("div.row.test", el("b.clip", name.slice(0, 300)), failed > 0 && el("span.tag.did-not-land", `${failed} did not land`));
    return Object.assign(node, { title: name, role: "presentation", onclick: () => onPick(mostTelling(members)) });
  }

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
    return Object.assign(node, {
      id: `row-${step.id}`,
      role: "option",
      ariaLabel: `${labelOf(step)}: ${nameOf(step)}`,
      ariaSelected: step === selected,
      ariaPosInSet: index + 1,
      ariaSetSize: items.length,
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
    const inSight = items.slice(first, first + pageLength() + 2 * SPARE_ROWS);
    const nodes = inSight.map((item, offset) => (item.members ? heading(item) : row(item, first + offset)));
    nodes.forEach((node, offset) => (node.style.top = `${(first + offset) * ROW_HEIGHT}px`));
    fill(rows, items.length ? nodes : el("p.empty", "No steps to show."));
  }

  const pageLength = () => Math.max(1, Math.floor(list.clientHeight / ROW_HEIGHT));
  list.onscroll = draw;
  new ResizeObserver(draw).observe(list);
  return {
    pageLength,
    show(steps) {
      items = steps.some(testOf) ? byTest(steps).flatMap((members) => [{ members }, ...members]) : steps;
      rows.style.height = items.length ? `${items.length * ROW_HEIGHT}px` : "";
    },
    select(step) {
      selected = step;
      const top = items.indexOf(step) * ROW_HEIGHT;
      const beyond =
        Math.min(0, top - list.scrollTop) ||
        Math.max(0, top + ROW_HEIGHT - list.scrollTop - list.clientHeight);
      // A step away, the list just follows. After a jump, what came before and after is shown too.
      if (Math.abs(beyond) > ROW_HEIGHT) list.scrollTop = top - Math.floor(pageLength() / 2) * ROW_HEIGHT;
      else list.scrollTop += beyond;
      list.setAttribute("aria-activedescendant", step ? `row-${step.id}` : "");
      draw();
    },
  };
}
