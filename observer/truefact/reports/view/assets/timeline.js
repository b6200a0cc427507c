// The strip: the steps in order, with a lane for each verdict, so that a lone failure shows among thousands.

const LANES = { "did-not-land": [8, "--bad"], inconclusive: [24, "--unsure"], landed: [40, "--good"] };
const LANE_HEIGHT = 12;
const STRIP = { top: 6, bottom: 54, right: 16 };
const LABEL_EVERY = 130;

function createTimeline(steps, onPick) {
  const [strip, marker, tip] = ["timeline", "marker", "tip"].map(byId);
  const canvas = strip.querySelector("canvas");
  const drawn = steps.filter((step) => step.tone === "gap" || step.tone in LANES);
  let [left, width, wanted, selected] = [0, 0, new Set(steps), null];
  const xAt = (index) => left + ((index + 0.5) / drawn.length) * (width - left - STRIP.right);

  function colour(variable) {
    canvas.style.color = `var(${variable})`;
    return getComputedStyle(canvas).color;
  }

  function draw() {
    width = canvas.clientWidth;
    left = width > 600 ? 104 : STRIP.right;
    canvas.width = width * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    for (const [tone, [top, variable]] of Object.entries(LANES)) {
      pen.fillStyle = colour("--sunken");
      pen.fillRect(left - 6, top, width - left - STRIP.right + 12, LANE_HEIGHT);
      pen.fillStyle = colour("--soft");
      if (left > STRIP.right) pen.fillText(WORDS[tone], 16, top + 10);
      drawMarks(pen, tone, variable, top, LANE_HEIGHT);
    }
    drawMarks(pen, "gap", "--unseen", STRIP.top, STRIP.bottom - STRIP.top);
    pen.fillStyle = colour("--soft");
    if (left > STRIP.right) pen.fillText("UTC", 16, 69);
    let free = 0;
    drawn.forEach((step, index) => {
      if (xAt(index) < free || xAt(index) > width - 30) return;
      pen.fillText(clock(step.time), Math.max(xAt(index) - 24, left - 6), 69);
      free = xAt(index) + LABEL_EVERY;
    });
    mark(selected);
  }

  function drawMarks(pen, tone, variable, top, height) {
    const thickness = drawn.length > 150 ? 2 : 6;
    pen.fillStyle = colour(variable);
    drawn.forEach((step, index) => {
      if (step.tone !== tone) return;
      pen.globalAlpha = wanted.has(step) ? 1 : 0.2;
      pen.fillRect(xAt(index) - thickness / 2, top, thickness, height);
    });
    pen.globalAlpha = 1;
  }

  function nearest({ offsetX, offsetY }) {
    const down = ({ tone }) => Math.abs(tone in LANES ? LANES[tone][0] + LANE_HEIGHT / 2 - offsetY : LANE_HEIGHT / 2);
    const distances = drawn.map((step, index) => Math.abs(xAt(index) - offsetX) + down(step));
    return drawn[distances.reduce((best, each, index) => (each < distances[best] ? index : best), 0)];
  }

  function mark(step) {
    selected = step;
    marker.hidden = !drawn.includes(step);
    marker.style.left = `${xAt(drawn.indexOf(step))}px`;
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
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  return {
    mark,
    highlight(some) {
      wanted = new Set(some);
      draw();
    },
  };
}
