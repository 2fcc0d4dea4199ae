// The profile, and small makers of elements. Its strings only ever become text nodes.

const profile = JSON.parse(document.getElementById("profile").textContent);

// A tally is the cycles of each use, and then the empty halves.
const USES = profile.uses.length;
const [WORKER_ISSUE, LATENCY, IDLE, SUPERVISOR_ISSUE, HAZARD] = [0, 1, 2, 3, 4];
const [EMPTY_MAIN, EMPTY_AUX] = [USES, USES + 1];
const USE_COLORS = ["#2b6cb0", "#12a594", "#d5dae2", "#5f3dc4", "#d6336c", "#f08c00", "#a0522d", "#74b816", "#f2c230", "#7b8594"];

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

function legend(names, colors) {
  const entry = (name, index) => name && element("span", swatch("i", colors[index]), name);
  return element("div.legend", ...names.map(entry));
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
