// The strip: one lane for each verdict, so that a lone failure shows among thousands of landed writes.

const LANES = { "did-not-land": [8, "--bad"], inconclusive: [24, "--unsure"], landed: [40, "--good"] };
const LANE_HEIGHT = 12;
const STRIP = { top: 6, bottom: 54, right: 16 };

/** Places each moment between 0 and 1. Long waits are shortened, or a night between two runs would be all there is. */
function timeScale(times) {
  const moments = [...new Set(times.filter(Number.isFinite))].sort((one, other) => one - other);
  const waits = moments.slice(1).map((time, index) => time - moments[index]);
  const usual = Float64Array.from(waits).sort()[Math.max(0, waits.length - 1) >> 1] ?? 0;
  const longest = Math.max(60e3, 20 * usual);
  const spans = waits.map((wait) => (wait > longest ? longest / 3 : wait));
  const whole = spans.reduce((total, span) => total + span, 0);
  const places = new Map([[moments[0], whole ? 0 : 0.5]]);
  const cuts = [];
  let reached = 0;
  spans.forEach((span, index) => {
    if (span < waits[index]) cuts.push((reached + span / 2) / whole);
    places.set(moments[index + 1], (reached += span) / whole);
  });
  return { moments, cuts, placeOf: (time) => places.get(time) ?? 0 };
}

function createTimeline(steps, onPick) {
  const [strip, marker, tip] = ["timeline", "marker", "tip"].map(byId);
  const canvas = strip.querySelector("canvas");
  const drawn = steps.filter((step) => step.tone === "gap" || step.tone in LANES);
  const endOf = (step) => Math.max(step.time, instant(step.record.until) || step.time);
  const scale = timeScale(
    steps.flatMap((step) => (step.tone === "gap" ? [step.time, endOf(step)] : step.time)),
  );
  let [left, width, wanted, selected] = [0, 0, new Set(steps), null];
  const xAt = (place) => left + place * (width - left - STRIP.right);
  const xOf = (time) => xAt(scale.placeOf(time));
  for (const step of drawn) step.place = scale.placeOf(step.time);

  function colour(variable) {
    canvas.style.color = `var(${variable})`;
    return getComputedStyle(canvas).color;
  }

  function draw() {
    width = canvas.clientWidth;
    left = width > 600 ? 104 : STRIP.right;
    Object.assign(canvas, {
      width: width * devicePixelRatio,
      height: canvas.clientHeight * devicePixelRatio,
    });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    drawFrame(pen);
    drawMarks(
      pen,
      drawn.filter((step) => !wanted.has(step)),
      0.2,
    );
    drawMarks(
      pen,
      drawn.filter((step) => wanted.has(step)),
      1,
    );
    mark(selected);
  }

  function drawFrame(pen) {
    for (const [tone, [top]] of Object.entries(LANES)) {
      pen.fillStyle = colour("--sunken");
      pen.fillRect(left - 6, top, width - left - STRIP.right + 12, LANE_HEIGHT);
      pen.fillStyle = colour("--soft");
      if (left > STRIP.right) pen.fillText(WORDS[tone], 16, top + 10);
    }
    pen.fillStyle = colour("--panel");
    for (const cut of scale.cuts) pen.fillRect(xAt(cut) - 3, STRIP.top, 6, STRIP.bottom - STRIP.top);
    pen.fillStyle = colour("--soft");
    if (left > STRIP.right) pen.fillText("UTC", 16, 69);
    const severalDays = day(scale.moments[0]) !== day(scale.moments.at(-1));
    const timeOfDay = scale.moments.at(-1) - scale.moments[0] < 5e3 ? exactClock : clock;
    const label = (time) => (severalDays ? `${day(time).slice(5)} ${clock(time)}` : timeOfDay(time));
    const room = pen.measureText(label(scale.moments[0])).width;
    let [free, before] = [0, ""];
    for (const time of scale.moments) {
      const start = Math.min(Math.max(xOf(time) - room / 2, left - 6), width - room - 10);
      if (start < free || label(time) === before) continue;
      pen.fillRect(xOf(time) - 0.5, STRIP.bottom, 1, 4);
      pen.fillText((before = label(time)), start, 69);
      free = start + room + 48;
    }
  }

  function drawMarks(pen, some, alpha) {
    pen.fillStyle = colour("--unseen");
    for (const step of some.filter(({ tone }) => tone === "gap")) {
      const [start, span] = [xOf(step.time) - 1, xOf(endOf(step)) - xOf(step.time) + 2];
      pen.globalAlpha = alpha * 0.22;
      pen.fillRect(start, STRIP.top, span, STRIP.bottom - STRIP.top);
      pen.globalAlpha = alpha;
      for (const edge of [start, start + span - 2])
        pen.fillRect(edge, STRIP.top, 2, STRIP.bottom - STRIP.top);
    }
    pen.globalAlpha = alpha;
    // When steps share columns, a mark's height is its lane's share, or a few failures would look like all.
    const crowded = drawn.length > 300;
    const thickness = crowded ? 3 : 6;
    const totals = columnsOf(drawn, crowded ? thickness : 1);
    for (const [tone, [top, variable]] of Object.entries(LANES)) {
      pen.fillStyle = colour(variable);
      pen.beginPath();
      for (const [x, count] of columnsOf(
        some.filter((step) => step.tone === tone),
        crowded ? thickness : 1,
      )) {
        const height = crowded ? 3 + ((LANE_HEIGHT - 3) * count) / totals.get(x) : LANE_HEIGHT;
        pen.roundRect(x - thickness / 2, top + LANE_HEIGHT - height, thickness, height, crowded ? 0 : 2);
      }
      pen.fill();
    }
  }

  function columnsOf(some, spacing) {
    const counts = new Map();
    for (const step of some) {
      const x = Math.round(xAt(step.place) / spacing) * spacing;
      counts.set(x, (counts.get(x) ?? 0) + 1);
    }
    return counts;
  }

  function nearest({ offsetX, offsetY }) {
    let [best, least] = [null, Infinity];
    for (const step of drawn) {
      const start = xAt(step.place);
      const across = Math.max(start - offsetX, offsetX - (step.tone === "gap" ? xOf(endOf(step)) : start), 0);
      const down =
        step.tone === "gap" ? LANE_HEIGHT / 2 : Math.abs(LANES[step.tone][0] + LANE_HEIGHT / 2 - offsetY);
      if (across + down < least) [best, least] = [step, across + down];
    }
    return best;
  }

  function mark(step) {
    selected = step;
    marker.hidden = !step;
    if (step) marker.style.left = `${xOf(step.time)}px`;
  }

  canvas.onclick = (event) => drawn.length > 0 && onPick(nearest(event));
  canvas.onpointerleave = () => (tip.hidden = true);
  canvas.onpointermove = (event) => {
    const step = nearest(event);
    tip.hidden = !step;
    if (!step) return;
    fill(tip, `${clock(step.time)} · ${step.tone === "gap" ? "" : `${labelOf(step)} · `}${nameOf(step)}`);
    tip.style.left = `${Math.max(0, Math.min(event.offsetX - tip.offsetWidth / 2, width - tip.offsetWidth))}px`;
  };
  new ResizeObserver(draw).observe(canvas);
  return {
    draw,
    mark,
    highlight(some) {
      wanted = new Set(some);
      draw();
    },
  };
}
