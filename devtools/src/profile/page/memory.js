// The memory of a graph: that of each tile, and what is live over time.

const MEMORY_NAMES = ["code", "exchange code", "stacks", "vertex state and tables", "tensors and temporaries"];
const MEMORY_COLORS = [GREEN, ORANGE, GREYS[0], YELLOW, BLUE];

function inUnits(bytes) {
  const [size, unit] = [[2 ** 20, "MiB"], [2 ** 10, "KiB"]].find(([size]) => bytes >= size) ?? [1, "bytes"];
  return `${Number((bytes / size).toPrecision(3))} ${unit}`;
}

function memoryPerTile(chip) {
  const shown = shownTiles(chip);
  if (!chip.tiles[shown[0]][3]) return [];
  const memories = shown.map(tile => chip.tiles[tile][3]);
  const stacks = memories.map(memory => memory[1]);
  const used = stacks.map(sum);
  const [most, capacity] = [Math.max(...used), memories[0][0]];
  const note = `The fullest is tile ${shown[used.indexOf(most)]}, with ${grouped(most)} of ${grouped(capacity)} bytes (${percent(most, capacity)}).`;
  const describe = place => [
    `tile ${shown[place]}: ${grouped(used[place])} bytes`,
    ...stacks[place].map((bytes, part) => `  ${MEMORY_NAMES[part]} ${grouped(bytes)}`),
    ...memories[place][2].map(([name, bytes]) => `    ${name} ${grouped(bytes)}`),
  ];
  return [
    element("h2", "Memory per tile"),
    stackedChart({ stacks, colors: MEMORY_COLORS, top: inUnits(most), note, describe, unit: "tile", numberAt: place => shown[place] }),
    legend(MEMORY_NAMES, MEMORY_COLORS),
  ];
}

/** The holders with their colours, those that live longest first. One that is in both charts keeps its colour. */
function coloredHolders(chip, live) {
  const named = chart => chart.holders.slice(0, NAME_COLORS.length).map(([name]) => name);
  const [first, own] = [named(chip.live[0]), named(live)];
  const free = NAME_COLORS.filter((_, index) => !own.includes(first[index]));
  const holders = live.holders.map(([name, bytes], index) => {
    return [name, bytes, index < own.length ? NAME_COLORS[first.indexOf(name)] ?? free.shift() : GREYS[0]];
  });
  const life = ([, bytes, color]) => (color === GREYS[0] ? 0 : bytes.filter(Boolean).length);
  return holders.sort((a, b) => life(b) - life(a));
}

function liveMemory(chip, live) {
  const [{ tile, peak }, holders] = [live, coloredHolders(chip, live)];
  if (!peak) return [];
  const colors = holders.map(([, , color]) => color);
  const stacks = holders[0][1].map((_, bin) => holders.map(([, bytes]) => bytes[bin]));
  const describe = at => {
    const stack = stacks[Math.floor(at / chip.width)];
    const parts = holders.map(([name], index) => stack[index] && `  ${name} ${grouped(stack[index])}`);
    return [`Near cycle ${grouped(at)}: ${grouped(sum(stack))} bytes`, ...parts.toReversed()];
  };
  const bins = chip.width > 1 ? ` Each bin of ${grouped(chip.width)} cycles shows its fullest moment.` : "";
  const note = `At most ${grouped(peak)} bytes are live.${bins}`;
  return [
    element("h2", tile == null ? "Live memory of all tiles" : `Live memory of tile ${tile}, the fullest`),
    stackedChart({ stacks, colors, top: inUnits(peak), note, describe, unit: "cycle", width: chip.width, length: profile.cycles }),
    legend(holders.map(([name, bytes]) => `${name} ${inUnits(Math.max(...bytes))}`), colors),
  ];
}
