// The sources, with cycles beside each line.

/** The lines that stay in view on each side of one that ran. */
const NEAR = 3;

const files = profile.files.map(file => {
  file.lines = file.lines.map(([number, text, own, called, early, code, expansions]) => {
    return { file, number, text, own, called, early, code: code ?? [], expansions: expansions ?? [] };
  });
  file.cycles = sum(file.lines.map(line => cyclesOf(line.own)));
  return file;
});
const allLines = files.flatMap(file => file.lines);
const hex = number => `0x${number.toString(16)}`;
const instructions = allLines.flatMap(line => {
  line.code = line.code.map(([pc, text, tally, call, owner, isRuntime, target]) => {
    return { line, pc, address: hex(pc), text, tally, call, owner, isRuntime, target };
  });
  return line.code;
});
const hottest = allLines.filter(line => line.own).sort((a, b) => cyclesOf(b.own) - cyclesOf(a.own));
const allCycles = cyclesOf(profile.total);
const placeOf = line => `${line.file.path}:${line.number}`;
const shortPlace = line => placeOf(line).split(/[/\\]/).at(-1);
/** How many expansions of a hot line are shown under it. */
const EXPANSIONS = 3;

const FIGURES = ["cycles", "share", ["", "meter"], "issues", "empty main", "empty aux", ["waits", "why"]];

function waits(tally, early) {
  const wait = (use, index) => {
    const isWait = use.stall || index === LATENCY;
    const name = index === HAZARD && early ? `${early} not ready` : use.name;
    return isWait && tally[index] ? [`${name} ${grouped(tally[index])}`] : [];
  };
  return profile.uses.flatMap(wait).join(", ");
}

/** The cells under FIGURES. Those of a macro call are in brackets, as they count its lines again. */
function figures(tally, early, isCall) {
  if (!tally) return FIGURES.map(() => element("td"));
  const cell = text => element(isCall ? "td.called" : "td", text && isCall ? `(${text})` : text);
  const count = number => cell(number ? grouped(number) : "");
  const meter = isCall ? null : bar(tally.slice(0, USES), USE_COLORS, cyclesOf(hottest[0].own));
  return [
    count(cyclesOf(tally)),
    cell(percent(cyclesOf(tally), allCycles)),
    element("td.meter", meter),
    ...[issuesOf(tally), tally[EMPTY_MAIN], tally[EMPTY_AUX]].map(count),
    element("td.why", isCall ? "" : waits(tally, early)),
  ];
}

function lineRow(line) {
  const tally = line.own ?? line.called;
  const cells = [element("td.number", `${line.number}`), element("td.code", line.text)];
  line.row = element(tally ? "tr" : "tr.cold", ...figures(tally, line.early, !line.own), ...cells);
  if (!line.own) return line.row;
  const detail = ({ address, text, tally, call }) => {
    const code = element("td.code", `${address}  ${text}`, call && element("span.call", `  in ${call}`));
    return element("tr.detail", ...figures(tally), element("td"), code);
  };
  return unfolding(line.row, () => line.code.map(detail))[0];
}

/** One row that stands for lines that did not run, until it is clicked. */
function foldRow(lines) {
  const row = element("tr.fold", spanning(FIGURES.length + 2, `⋯ show ${lines.length} lines that did not run`));
  return onActivate(row, () => row.replaceWith(...lines.map(lineRow)));
}

function listing(file) {
  const rows = [];
  let cold = [];
  const flush = () => {
    rows.push(...(cold.length > NEAR ? [foldRow(cold)] : cold.map(lineRow)));
    cold = [];
  };
  file.lines.forEach((line, index) => {
    const around = file.lines.slice(Math.max(index - NEAR, 0), index + NEAR + 1);
    if (!around.some(near => near.own || near.called)) return cold.push(line);
    flush();
    rows.push(lineRow(line));
  });
  flush();
  return table([...FIGURES, "line", ["", "code"]], rows);
}

function fileSection(file, index) {
  const missing = file.hasText ? "" : " · its text is not at hand, so the lines show disassembly";
  file.drawer = drawer(file.path, file.cycles, missing, () => listing(file));
  if (index < (profile.chip ? 1 : 4)) file.drawer.show();
  return file.drawer;
}

function goToLine(line) {
  line.file.drawer.show();
  document.querySelector(".found")?.classList.remove("found");
  line.row.classList.add("found");
  line.row.scrollIntoView({ block: "center" });
}

/** A macro's line has its costliest expansions under it. */
function hotLines() {
  if (hottest.length <= 50 && !hottest.slice(0, 10).some(line => line.expansions.length)) return [];
  const row = (name, tally, place, text, remark) => element(name, ...figures(tally).slice(0, 4),
    element("td.number", place), element("td.code.wraps.ink", text), remark);
  const rows = line => {
    const count = line.expansions.length > EXPANSIONS && `${EXPANSIONS} of its ${line.expansions.length} expansions`;
    const remark = count ? element("td.text.call", count) : element("td.text.why.wraps", waits(line.own, line.early));
    const expansion = ([text, call, tally]) => row("tr.detail", tally, "", text, element("td.text.call.wraps", call && `in ${call}`));
    const own = onActivate(row("tr", line.own, shortPlace(line), line.text, remark), () => goToLine(line));
    return [own, ...line.expansions.slice(0, EXPANSIONS).map(expansion)];
  };
  const headings = [...FIGURES.slice(0, 4), "line", ["code", "text"], ["", "text"]];
  return [element("h2", "Hottest lines"), table(headings, hottest.slice(0, 10).flatMap(rows))];
}

function sourceSection() {
  const note = "Click a line for its instructions. A macro's lines hold the cycles of all its expansions; " +
    "its calls repeat them in brackets. Lines far from any that ran are left out.";
  return [
    element("h2", "Source"),
    ...files.toSorted((a, b) => b.cycles - a.cycles).map(fileSection),
    element("p.note", note),
  ];
}
