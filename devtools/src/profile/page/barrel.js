// The timeline of the barrel: a row for each context.

const ROW = 17;
const SUPERVISOR = 6;
const CONTEXTS = [0, 1, 2, 3, 4, 5].map(worker => `worker ${worker}`).concat("supervisor");
const HALF_EMPTY = SKY;
const ANY_STALL = GREYS[0];

function barrelSection() {
  const { cycles, exact, width, bins } = profile.barrel;
  const exactCycles = exact.length / 3;
  const turn = at => ({ instruction: instructions[exact[3 * at]], use: exact[3 * at + 1], context: exact[3 * at + 2] });
  const isExact = view => view.span < 6 * view.width;
  /** The cycles before this one are drawn singly. */
  const exactEnd = view => (isExact(view) ? exactCycles : 0);

  function drawTurn(pen, view, at) {
    const { instruction, use, context } = turn(at);
    if (context < 0) return;
    const isHalfEmpty = use === WORKER_ISSUE && instruction.tally[EMPTY_MAIN] + instruction.tally[EMPTY_AUX];
    const text = use === WORKER_ISSUE || use === SUPERVISOR_ISSUE ? `${instruction.line.number}` : "";
    const end = at + (context === SUPERVISOR ? 1 : 6);
    block(pen, view, at, end, context * ROW, ROW - 2, isHalfEmpty ? HALF_EMPTY : USE_COLORS[use], text);
  }

  function drawBin(pen, view, bin, index) {
    const [start, end] = [index * width, Math.min((index + 1) * width, cycles)];
    const from = Math.max(start, exactEnd(view));
    if (from >= end) return;
    bin.forEach(([issues, waits], context) => {
      const turns = context === SUPERVISOR ? end - start : Math.ceil((end - start) / 6);
      const [low, high] = [issues, waits].map(count => ((ROW - 2) * count) / turns);
      const colors = context === SUPERVISOR ? [USE_COLORS[SUPERVISOR_ISSUE], ANY_STALL] : [USE_COLORS[WORKER_ISSUE], USE_COLORS[LATENCY]];
      const bottom = (context + 1) * ROW - 2;
      column(pen, view, from, end, bottom - low, low, colors[0]);
      column(pen, view, from, end, bottom - low - high, high, colors[1]);
    });
  }

  function draw(pen, view) {
    const [singly, last] = [exactEnd(view), view.start + view.span];
    CONTEXTS.forEach((_, row) => block(pen, view, 0, cycles, row * ROW, ROW - 2, GROUND));
    for (let at = Math.max(Math.floor(view.start) - 5, 0); at < Math.min(last, singly); at++) drawTurn(pen, view, at);
    bins.forEach((bin, index) => drawBin(pen, view, bin, index));
    if (last <= singly + 1e-6) return "Each block is one slot, with its line's number. Click it to see the line. Drag to move; Ctrl + wheel zooms.";
    const kept = cycles > exactCycles ? `Only the first ${grouped(exactCycles)} cycles are kept singly.` : "Zoom in for single issues.";
    return `Bins of ${grouped(width)} cycles, filled by the share of issues and waits. ${kept}`;
  }

  /** The cycle whose block lies under the pointer. */
  function find(at, y) {
    const context = Math.floor(y / ROW);
    const earliest = Math.max(context === SUPERVISOR ? at : at - 5, 0);
    for (let cycle = at; cycle >= earliest; cycle--) if (turn(cycle).context === context) return cycle;
    return null;
  }

  function describe(at, y, view) {
    const context = Math.floor(y / ROW);
    if (at >= exactEnd(view)) {
      const index = Math.floor(at / width);
      const [issues, waits] = bins[index][context].map(grouped);
      return [`${CONTEXTS[context]}, in the bin from cycle ${grouped(index * width)}`, `${issues} issues, ${waits} cycles of waiting`];
    }
    const cycle = find(at, y);
    if (cycle == null) return null;
    const { instruction: { line, address, text }, use } = turn(cycle);
    return [`${CONTEXTS[context]}, cycle ${grouped(cycle)}: ${profile.uses[use].name}`, `${placeOf(line)}  ${line.text.trim()}`, `${address}  ${text}`];
  }

  function pick(at, y, view) {
    const cycle = at < exactEnd(view) ? find(at, y) : null;
    if (cycle != null) goToLine(turn(cycle).instruction.line);
  }

  const rows = CONTEXTS.map((name, row) => [name, row * ROW + ROW / 2]);
  const seen = new Set(exact.filter((_, index) => index % 3 === 1));
  const binsHave = contexts => bins.some(bin => contexts.some(context => bin[context][1]));
  if (binsHave([0, 1, 2, 3, 4, 5])) seen.add(LATENCY);
  const anyStall = binsHave([SUPERVISOR]) ? "any stall, in a bin" : null;
  const names = profile.uses.map((use, index) => (seen.has(index) && index !== IDLE ? use.name : null));
  return [
    element("h2", "Barrel"),
    profile.chip && element("p.note", profile.chip.barrelOf),
    timeline({ length: cycles, height: CONTEXTS.length * ROW, unit: "cycle", rows, draw, describe, pick }),
    legend(["worker issue with an empty half", ...names, anyStall], [HALF_EMPTY, ...USE_COLORS, ANY_STALL]),
  ];
}
