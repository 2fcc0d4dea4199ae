// The sources, with cycles beside each line.

/** The lines that stay in view on each side of one that ran. */
const NEAR = 3;

const files = profile.files.map(file => {
  file.lines = file.lines.map(([number, text, own, called, early, code]) => {
    return { file, number, text, own, called, early, code: code ?? [] };
  });
  file.cycles = sum(file.lines.map(line => cyclesOf(line.own)));
  return file;
});
const allLines = files.flatMap(file => file.lines);
const instructions = allLines.flatMap(line => line.code.map(([address, text, tally]) => ({ line, address, text, tally })));
const hottest = allLines.filter(line => line.own).sort((a, b) => cyclesOf(b.own) - cyclesOf(a.own));
const allCycles = cyclesOf(profile.total);
const placeOf = line => `${line.file.path}:${line.number}`;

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
  let details = [];
  const detail = ([address, text, tally, caller]) => {
    const code = element("td.code", `${address}  ${text}${caller ? `    from ${caller}` : ""}`);
    return element("tr.detail", ...figures(tally), element("td"), code);
  };
  return onActivate(line.row, () => {
    details.forEach(row => row.remove());
    details = details.length ? [] : line.code.map(detail);
    details.toReversed().forEach(row => line.row.after(row));
  });
}

/** One row that stands for lines that did not run, until it is clicked. */
function foldRow(lines) {
  const cell = element("td", `⋯ show ${lines.length} lines that did not run`);
  cell.colSpan = FIGURES.length + 2;
  const row = element("tr.fold", cell);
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

/** A file's table is made when it is first opened. */
function fileSection(file, index) {
  const missing = file.hasText ? "" : " · its text is not at hand, so the lines show disassembly";
  const share = ` · ${grouped(file.cycles)} cycles, ${percent(file.cycles, allCycles)}${missing}`;
  const section = element("details", element("summary", element("b", file.path), share));
  file.open = () => {
    if (section.children.length === 1) section.append(listing(file));
    section.open = true;
  };
  section.ontoggle = () => section.open && file.open();
  if (index < (profile.chip ? 1 : 4)) file.open();
  return section;
}

function goToLine(line) {
  line.file.open();
  document.querySelector(".found")?.classList.remove("found");
  line.row.classList.add("found");
  line.row.scrollIntoView({ block: "center" });
}

function hotLines() {
  const row = line => {
    const cells = [element("td.number", placeOf(line)), element("td.code.wraps", line.text)];
    return onActivate(element("tr", ...figures(line.own, line.early), ...cells), () => goToLine(line));
  };
  return [element("h2", "Hottest lines"), table([...FIGURES, "line", ["", "code"]], hottest.slice(0, 10).map(row))];
}

function sourceSection() {
  const note = "Click a line for its instructions. A macro's lines hold the cycles of all its expansions; " +
    "its calls repeat them in brackets. Lines far from any that ran are left out.";
  return [
    ...(hottest.length > 50 ? hotLines() : []),
    element("h2", "Source"),
    ...files.toSorted((a, b) => b.cycles - a.cycles).map(fileSection),
    element("p.note", note),
  ];
}
