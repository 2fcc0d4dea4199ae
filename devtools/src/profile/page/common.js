// The profile, and small makers of elements. Its strings only ever become text nodes.

const packed = Uint8Array.from(atob(document.getElementById("profile").textContent), byte => byte.charCodeAt(0));
const profile = await new Response(new Response(packed).body.pipeThrough(new DecompressionStream("deflate"))).json();

// A tally is the cycles of each use, and then the empty halves.
const USES = profile.uses.length;
const [WORKER_ISSUE, LATENCY, IDLE, SUPERVISOR_ISSUE, HAZARD] = [0, 1, 2, 3, 4];
const [EMPTY_MAIN, EMPTY_AUX] = [USES, USES + 1];

// The first seven are Okabe and Ito's colours, which colour-blind readers can tell apart. All of
// them show on a light page and on a dark one, as does the translucent ground.
const [BLUE, SKY, ORANGE, GREEN, RED, PINK, YELLOW] = ["#0072b2", "#56b4e9", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#f0e442"];
const [VIOLET, LIME, BROWN] = ["#9933ff", "#99dd77", "#775533"];
const GREYS = ["#b4b8bf", "#5d626b"];
const GROUND = "#8890a030";
const USE_COLORS = [BLUE, ORANGE, GROUND, GREEN, RED, PINK, BROWN, YELLOW, VIOLET, LIME];
/** For phases, compute sets and variables. Blue and orange come last, as they also mean compute and exchange. */
const NAME_COLORS = [GREEN, VIOLET, YELLOW, SKY, RED, BLUE, ORANGE];
const channels = color => [1, 3, 5].map(at => parseInt(color.slice(at, at + 2), 16));
const inkOn = color => (sum(channels(color).map((value, index) => value * [0.3, 0.6, 0.1][index])) > 135 ? "#000" : "#fff");

const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const cyclesOf = tally => (tally ? sum(tally.slice(0, USES)) : 0);
const issuesOf = tally => (tally ? tally[WORKER_ISSUE] + tally[SUPERVISOR_ISSUE] : 0);
const numberFormat = new Intl.NumberFormat("en-US");
const grouped = number => numberFormat.format(number);
const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

/** `name` is a tag, with its classes after dots. */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter(child => child != null));
  return made;
}

function onActivate(target, action) {
  target.classList.add("link");
  target.tabIndex = 0;
  target.onclick = () => getSelection().isCollapsed && action();
  target.onkeydown = event => event.key === "Enter" && action();
  return target;
}

/** A heading is its text, or its text and class. */
function table(headings, rows) {
  const heading = entry => (Array.isArray(entry) ? element(`th.${entry[1]}`, entry[0]) : element("th", entry));
  const body = element("tbody");
  rows.forEach(row => body.append(row));
  return element("div.scroll", element("table", element("thead", element("tr", ...headings.map(heading))), body));
}

function spanning(colSpan, ...children) {
  return Object.assign(element("td.text", ...children), { colSpan });
}

/** The rows of the first items, and one that gives those of the rest on a click. */
function firstRows(items, count, rowsOf, columns) {
  if (items.length <= count + 1) return items.flatMap(rowsOf);
  const more = element("tr.fold", spanning(columns, `⋯ show ${items.length - count} more`));
  onActivate(more, () => {
    items.forEach((item, index) => index >= count && more.before(...rowsOf(item, index)));
    more.remove();
  });
  return [...items.slice(0, count).flatMap(rowsOf), more];
}

/** A row that shows and hides more rows on a click. Returns those that are in view at first. */
function unfolding(row, details, isOpen) {
  let shown = isOpen ? details() : [];
  onActivate(row, () => {
    shown.forEach(detail => detail.remove());
    shown = shown.length ? [] : details();
    shown.toReversed().forEach(detail => row.after(detail));
  });
  return [row, ...shown];
}

/** A heading with cycles, whose content is made when it is first shown. */
function drawer(name, cycles, remark, content) {
  const share = ` · ${grouped(cycles)} cycles, ${percent(cycles, cyclesOf(profile.total))}${remark}`;
  const made = element("details", element("summary", element("b", name), share));
  made.show = () => {
    if (made.children.length === 1) made.append(content());
    made.open = true;
  };
  made.ontoggle = () => made.open && made.show();
  return made;
}

function swatch(tag, color) {
  const made = element(tag);
  made.style.background = color;
  return made;
}

/** Values side by side, in a bar that `whole` would fill. */
function bar(values, colors, whole) {
  const made = element("div.bar");
  values.forEach((value, index) => {
    if (value) made.appendChild(swatch("span", colors[index])).style.width = `${(100 * value) / whole}%`;
  });
  return made;
}

function legend(names, colors, title) {
  const entry = (name, index) => name && element("span", swatch("i", colors[index]), name);
  return element("div.legend", title && element("span.note", title), ...names.map(entry));
}

/** A full bar, with the figures of its parts under it. */
function breakdown(names, values, colors) {
  const whole = sum(values);
  const wide = bar(values, colors, whole);
  wide.classList.add("wide");
  const label = (value, index) => (value ? `${names[index]} ${grouped(value)} (${percent(value, whole)})` : null);
  return element("div", wide, legend(values.map(label), colors));
}

/** Shows the lines beside the pointer, or hides the tip if there are none. */
function showTip(event, lines) {
  const tip = document.getElementById("tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.textContent = lines.filter(Boolean).join("\n");
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  const fits = event.clientY + 18 + tip.offsetHeight < innerHeight;
  tip.style.top = `${fits ? event.clientY + 18 : event.clientY - tip.offsetHeight - 8}px`;
}
