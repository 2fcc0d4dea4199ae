// The sections of a graph, and the tables of its phases and compute sets.

function partTable(title, parts) {
  if (!parts.length) return [];
  const colors = partColors(parts);
  const sorted = parts.map((part, index) => ({ ...part, color: colors[index] })).sort((a, b) => sum(b.cost) - sum(a.cost));
  const row = ({ name, color, cost, supersteps, busy, exchanging, bytes }) => [element("tr",
    element("td", grouped(sum(cost))),
    element("td", percent(sum(cost), profile.cycles)),
    element("td.meter", bar(cost, COST_COLORS, sum(sorted[0].cost))),
    ...[...cost, supersteps, bytes, busy, exchanging].map(number => element("td", grouped(number))),
    element("td.text", legend([name], [color])))];
  const headings = ["cycles", "share", ["", "meter"], ...COST_NAMES, "supersteps", "bytes received", "own compute", "own rows", ["name", "text"]];
  return [element("h2", title), table(headings, firstRows(sorted, 12, row, headings.length))];
}

function chipSection(chip) {
  return [
    breakdown(COST_NAMES, chip.cost, COST_COLORS),
    ...(profile.cycles ? [element("h2", "Tiles over time"), ...tilePicture(chip), ...timePerTile(chip)] : []),
    ...partTable("Phases", chip.phases),
    ...partTable("Compute sets", chip.steps),
    element("p.note", "Compute, exchange and sync are what each part adds to the run, so they follow the slowest tile. Own compute and own rows are the cycles of all tiles, added up."),
    ...chip.live.flatMap(live => liveMemory(chip, live)),
    ...memoryPerTile(chip),
    element("h2", "Compute on all tiles, added up"),
  ];
}
