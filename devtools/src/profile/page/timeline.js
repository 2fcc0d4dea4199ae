// A canvas with an axis that can be zoomed and dragged.

const GUTTER = 84;
const AXIS = 20;

/**
 * `chart` has a `length`, a `height`, and optionally `numberAt(at)` for the marks of its axis.
 * Its `draw(pen, view)` returns a note, `describe(at, y, view)` the lines of a tip, and
 * `pick(at, y, view)` takes a click.
 */
function timeline(chart) {
  const canvas = element("canvas");
  const note = element("span.note");
  const length = Math.max(chart.length, 1);
  const view = { start: 0, span: length, width: 1 };
  view.x = at => GUTTER + ((at - view.start) * view.width) / view.span;
  view.at = x => view.start + ((x - GUTTER) * view.span) / view.width;
  canvas.style.height = `${chart.height + AXIS}px`;

  function draw() {
    view.width = Math.max(canvas.clientWidth - GUTTER, 1);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = (chart.height + AXIS) * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    note.textContent = chart.draw(pen, view);
    pen.clearRect(0, 0, GUTTER, chart.height);
    pen.fillStyle = getComputedStyle(canvas).color;
    chart.rows.forEach(([name, y]) => pen.fillText(name, 0, y));
    drawAxis(pen, view, chart);
  }

  let pending = 0;
  function show(start, span) {
    view.span = span;
    view.start = Math.min(Math.max(start, 0), length - span);
    cancelAnimationFrame(pending);
    pending = requestAnimationFrame(draw);
  }

  function zoom(factor, centre = view.start + view.span / 2) {
    const span = Math.min(Math.max(view.span * factor, 12), length);
    show(centre - ((centre - view.start) * span) / view.span, span);
  }

  followPointer(canvas, chart, view, show, zoom);
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  const button = (text, onclick) => Object.assign(element("button", text), { onclick });
  const buttons = [
    button("Zoom in", () => zoom(1 / 3)),
    button("Zoom out", () => zoom(3)),
    button("Start", () => show(0, view.span)),
    button("End", () => show(length, view.span)),
    button("All", () => show(0, length)),
  ];
  return element("div", canvas, element("div.controls", note, ...buttons));
}

/**
 * A timeline of `stacks` of values, each `width` long on the axis. `top` names the highest, and the
 * other keys are those of a timeline. Where stacks share a pixel, the one with most in it is drawn.
 */
function stackedChart({ stacks, colors, top, note, width = 1, ...chart }) {
  const [height, most] = [96, Math.max(...stacks.map(sum), 1)];
  const weights = stacks.map(stack => sum(stack.filter((_, part) => colors[part] !== GROUND)));
  function draw(pen, view) {
    const together = Math.ceil(view.span / width / view.width);
    for (let first = 0; first < stacks.length; first += together) {
      const near = weights.slice(first, first + together);
      let y = height;
      stacks[first + near.indexOf(Math.max(...near))].forEach((value, part) => {
        const rise = (height * value) / most;
        column(pen, view, first * width, (first + together) * width, (y -= rise), rise, colors[part]);
      });
    }
    return note;
  }
  return timeline({ length: stacks.length, height, rows: [[top, 7], ["0", height - 6]], draw, ...chart });
}

function followPointer(canvas, chart, view, show, zoom) {
  let drag = null;
  const ask = (question, event) => {
    const at = Math.floor(view.at(event.offsetX));
    const inside = event.offsetX >= GUTTER && event.offsetY < chart.height && at < chart.length;
    return inside ? question?.(at, event.offsetY, view) : null;
  };
  canvas.onpointerdown = event => {
    canvas.setPointerCapture(event.pointerId);
    drag = { x: event.offsetX, start: view.start, moved: false };
  };
  canvas.onpointermove = event => {
    if (drag) drag.moved ||= Math.abs(event.offsetX - drag.x) > 3;
    if (drag?.moved) show(drag.start - ((event.offsetX - drag.x) * view.span) / view.width, view.span);
    showTip(event, drag?.moved ? null : ask(chart.describe, event));
  };
  canvas.onpointerup = event => {
    if (drag && !drag.moved) ask(chart.pick, event);
    drag = null;
  };
  canvas.onpointercancel = () => (drag = null);
  canvas.onpointerleave = event => showTip(event, null);
  canvas.ondblclick = event => zoom(1 / 3, view.at(event.offsetX));
  canvas.onwheel = event => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(Math.max(-1, Math.min(1, event.deltaY / 150))), view.at(event.offsetX));
  };
}

function drawAxis(pen, view, chart) {
  const least = Math.max((view.span * 90) / view.width, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(step => step >= least);
  pen.fillText(chart.unit, 0, chart.height + 11);
  for (let at = Math.ceil(view.start / step) * step; at < view.start + view.span; at += step) {
    const [x, text] = [view.x(at), grouped(chart.numberAt?.(at) ?? at)];
    pen.fillRect(x, chart.height, 1, 6);
    if (x + 3 + pen.measureText(text).width < GUTTER + view.width) pen.fillText(text, x + 3, chart.height + 11);
  }
}

/** Fills the part of a row from `start` to `end`, and writes `text` on it if it fits. */
function block(pen, view, start, end, y, height, color, text) {
  const left = Math.max(view.x(start), GUTTER);
  const width = Math.min(view.x(end), GUTTER + view.width) - left;
  if (width <= 0) return;
  pen.fillStyle = color;
  pen.fillRect(left, y, text != null && width > 5 ? width - 1 : width, height);
  if (text && width > 12 && pen.measureText(text).width + 5 < width) {
    pen.fillStyle = inkOn(color);
    pen.fillText(text, left + 2, y + height / 2 + 1);
  }
}

/** Fills whole pixels from `start` to `end`, so that neighbours neither overlap nor leave a seam. */
function column(pen, view, start, end, y, height, color) {
  const pixel = at => Math.round(Math.min(Math.max(view.x(at), GUTTER), GUTTER + view.width) * devicePixelRatio) / devicePixelRatio;
  pen.fillStyle = color;
  pen.fillRect(pixel(start), y, pixel(end) - pixel(start), height);
}
