// The heading, and the order of the sections.

function chipTime() {
  const seconds = profile.cycles / profile.clock;
  const [scale, unit] = [[1, "s"], [1e3, "ms"], [1e6, "µs"]].find(([scale]) => seconds * scale >= 1) ?? [1e9, "ns"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

function facts() {
  const { chip, total } = profile;
  const list = [
    [grouped(profile.cycles), "cycles"],
    [chipTime(), `on ${profile.target} at ${profile.clock / 1e9} GHz`],
    [grouped(issuesOf(total)), "issues"],
  ];
  if (chip) {
    const busy = percent(allCycles, profile.cycles * chip.tiles.length);
    list.push([grouped(chip.supersteps), "supersteps"], [busy, `busy, over ${grouped(chip.tiles.length)} tiles`]);
  }
  if (total?.[WORKER_ISSUE]) {
    list.push([percent(total[EMPTY_MAIN], total[WORKER_ISSUE]), "empty main halves"]);
    list.push([percent(total[EMPTY_AUX], total[WORKER_ISSUE]), "empty aux halves"]);
  }
  const stalls = sum(profile.uses.map((use, index) => (use.stall && total ? total[index] : 0)));
  if (stalls) list.push([percent(stalls, allCycles), "supervisor stalls"]);
  return element("div.facts", ...list.map(([figure, name]) => element("div", element("b", figure), name)));
}

function codeSections() {
  if (!profile.total) return [element("p", "No instruction completed.")];
  const uses = breakdown(profile.uses.map(use => use.name), profile.total.slice(0, USES), USE_COLORS);
  return [uses, ...[barrelSection, workSection, functionSection, loopSection, hotLines, sourceSection, assemblySection].flatMap(section => section())];
}

document.title = `${profile.title} · ipu profile`;
document.querySelector("main").append(...[
  element("h1", profile.title),
  profile.compiler && element("p", `Compiled by ${profile.compiler}. These are the cycles of its code, not of popc's.`),
  profile.halt && element("p.halt", `The run stopped early: ${profile.halt}`),
  facts(),
  ...(profile.chip ? chipSection(profile.chip) : []),
  ...codeSections(),
].filter(Boolean));
