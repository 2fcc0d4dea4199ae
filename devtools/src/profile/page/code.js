// Work against the peak, the totals of functions and loops, and the instructions in their own order.

const FLOP_TYPES = ["f32", "f16", "FP8"];
/** So many loops are listed at first, and the hottest innermost one is open, unless it is long. */
const LOOPS = 6;
const SHORT_LOOP = 24;

const functions = profile.functions.map(it => ({ ...it, holder: it.inlinedIn ?? it.name }));
const loops = profile.loops.map(it => ({ ...it, heading: instructions[it.heading] }));
const rate = (count, cycles) => (count / Math.max(cycles, 1)).toFixed(2);
const inLoop = loop => it => it.pc >= loop.first && it.pc <= loop.last && functions[it.owner].isWorker === functions[loop.heading.owner].isWorker;

/** In order of address. An instruction of the runtime, which each calling line lists, comes once. */
const program = [];
for (const it of instructions.toSorted((a, b) => a.pc - b.pc || a.owner - b.owner)) {
  const last = program.at(-1);
  if (last?.pc === it.pc && last.owner === it.owner) last.tally = last.tally.map((count, index) => count + it.tally[index]);
  else if (it.tally) program.push({ ...it });
}

function gauge(share) {
  const made = bar([share], [BLUE], 1);
  made.classList.add("gauge");
  return made;
}

function workSection() {
  const { flops, bytes, shares } = profile.work;
  const row = (name, count, peak) => element("tr",
    element("td.label", name),
    ...[grouped(count), rate(count, allCycles), `${peak}`, percent(count, peak * allCycles)].map(text => element("td", text)),
    element("td.meter.long", gauge(count / peak / allCycles)));
  const types = flops.flatMap((count, type) => (count ? [row(`${FLOP_TYPES[type]} FLOPs`, count, profile.peakFlops[type])] : []));
  const moves = ["bytes loaded", "bytes stored"].map((name, way) => row(name, bytes[way], profile.peakBytes[way]));
  const whole = profile.chip && percent(shares[0] * allCycles, profile.cycles * profile.chip.tiles.length);
  const note = "These are the FLOPs that were executed, with any on padding, so there can be more than a report's useful FLOPs. Only the AMP units reach the peak.";
  return [
    element("h2", "Work against the tile's peak"),
    table([["", "label"], "executed", "a cycle", "peak", "share", ["", "text"]], [...types, ...moves]),
    element("p.note", note, whole && ` The shares are of the cycles in which tiles compute. Over all tiles and the whole run, the FLOPs are ${whole} of the peak.`),
  ];
}

const TOTALS = ["cycles", "share", ["", "meter"], "FLOPs a cycle", "loaded a cycle", "stored a cycle"];

/** The cells under TOTALS. Each rate has its share of the peak beside it. */
function totals({ tally, work }, most) {
  const cycles = cyclesOf(tally);
  const cell = (count, index) => element("td", ...(count ? [rate(count, cycles), element("span.share", percent(work.shares[index], 1))] : []));
  return [
    element("td", grouped(cycles)),
    element("td", percent(cycles, allCycles)),
    element("td.meter", bar(tally.slice(0, USES), USE_COLORS, cyclesOf(most.tally))),
    ...[sum(work.flops), ...work.bytes].map(cell),
  ];
}

const nameOf = it => `${it.name}${it.inlinedIn ? `, inlined in ${it.inlinedIn}` : ""}${it.isWorker ? "" : " (supervisor)"}`;

/** Instructions in order, beside the source line of each run of them. `marked` loops get a heading and a rule. */
function sideBySide(list, marked) {
  const most = list.reduce((most, it) => Math.max(most, cyclesOf(it.tally)), 1);
  let [open, source] = [[], []];
  const rows = list.flatMap((it, index) => {
    const around = marked.filter(loop => inLoop(loop)(it));
    const opened = around.filter(loop => !open.includes(loop));
    open = around;
    const code = element("td.code.fits.looped", it.text, it.target == null ? null : element("span.number", `  → ${hex(it.target)}`));
    code.style.setProperty("--depth", around.length);
    const row = element("tr",
      element("td", grouped(cyclesOf(it.tally))),
      element("td.meter", bar(it.tally.slice(0, USES), USE_COLORS, most)),
      element("td", grouped(issuesOf(it.tally))),
      element("td.code.number.fits", it.address),
      code);
    const before = list[index - 1];
    if (opened.length || before?.line !== it.line || before.call !== it.call) {
      const text = it.line.file.hasText ? it.line.text : "";
      source = [element("td.number", shortPlace(it.line)), element(it.isRuntime ? "td.code.wraps.number" : "td.code.wraps", text)];
      if (it.call) source[1].title = `in ${it.call}`;
      row.append(...source);
      row.classList.add("run");
    } else source.forEach(cell => cell.rowSpan++);
    const heading = loop => element("tr.loop", spanning(4), spanning(3, `Loop: ${passesOf(loop)}`));
    return [...opened.map(heading), onActivate(row, () => goToLine(it.line))];
  });
  return table(["cycles", ["", "meter"], "issues", "address", ["instruction", "label"], "line", ["source", "text"]], rows);
}

const passesOf = loop => `${grouped(loop.passes)} ${loop.passes === 1 ? "pass" : "passes"} of ${loop.cost}`;

function loopSection() {
  if (!loops.length) return [];
  const bodyOf = loop => program.filter(inLoop(loop));
  const isInnermost = loop => !loops.some(other => other !== loop && other.first >= loop.first && other.last <= loop.last);
  const opened = loops.slice(0, LOOPS).find(loop => isInnermost(loop) && bodyOf(loop).length <= SHORT_LOOP);
  const row = loop => {
    const { line, owner, call } = loop.heading;
    const made = element("tr.ruled", ...totals(loop, loops[0]),
      element("td", grouped(loop.passes)),
      element("td", loop.cost),
      element("td.text.wraps", loop.static?.[0] ?? ""),
      element("td.label", shortPlace(line), listings.size > 1 ? element("div.note.name", functions[owner].name) : null));
    const details = () => {
      const notes = [loop.static && `The longest pass: ${loop.static[1]}.`, call && `It starts in ${call}.`].filter(Boolean);
      return [element("tr.detail", spanning(TOTALS.length + 4, element("p.note.wraps", notes.join(" ")), sideBySide(bodyOf(loop), [])))];
    };
    return unfolding(made, details, loop === opened);
  };
  const headings = [...TOTALS, "passes", "a pass", ["static cost", "text"], ["loop", "label"]];
  return [
    element("h2", "Loops"),
    table(headings, firstRows(loops, LOOPS, row, headings.length)),
    element("p.note", "Click a loop for its instructions. Its cycles include its inner loops, but not what it calls. Beside each rate is its share of the peak."),
  ];
}

/** The code of each function that is not inlined, by its name. */
const listings = new Map([...new Set(functions.map(it => it.holder))].map(name => {
  const own = program.filter(it => functions[it.owner].holder === name);
  const cycles = sum(own.map(it => cyclesOf(it.tally)));
  const content = () => sideBySide(own, loops.filter(loop => functions[loop.heading.owner].holder === name));
  return [name, Object.assign(drawer(name, cycles, "", content), { cycles })];
}));

function functionSection() {
  if (functions.length < 2) return [];
  const row = it => [onActivate(element("tr", ...totals(it, functions[0]), element("td.text.wraps", nameOf(it))), () => {
    listings.get(it.holder).show();
    listings.get(it.holder).scrollIntoView();
  })];
  return [element("h2", "Functions"), table([...TOTALS, ["function", "text"]], firstRows(functions, 8, row, TOTALS.length + 1))];
}

function assemblySection() {
  const drawers = [...listings.values()].sort((a, b) => b.cycles - a.cycles);
  if (profile.compiler) drawers[0].show();
  return [
    element("h2", profile.compiler ? "Assembly beside its C++" : "Instructions by address"),
    ...drawers,
    element("p.note", "Only the instructions that ran are listed. A bundle stands beside the line of its main half, and the runtime beside a line that calls it."),
  ];
}
