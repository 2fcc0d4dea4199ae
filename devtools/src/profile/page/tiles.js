// What the tiles of a graph did over time.

const COST_NAMES = ["compute", "exchange", "sync"];
const COST_COLORS = [BLUE, ORANGE, PINK];
/** What a tile does by itself, and the rest of its time. */
const OWN_NAMES = ["compute", "its own exchange row", "waiting and control"];
const OWN_COLORS = [BLUE, ORANGE, GROUND];
const OWN_VERBS = ["compute", "exchange"];
/** The heights of a strip of names, of the strip of the whole chip, and the top of the tiles. */
const [STRIP, WHOLE, TOP] = [18, 34, 72];

/** The costliest parts get the colours that are easiest to tell apart, and the others two greys. */
function partColors(parts) {
  const ranked = parts.toSorted((a, b) => sum(b.cost) - sum(a.cost)).slice(0, NAME_COLORS.length);
  return parts.map((part, index) => NAME_COLORS[ranked.indexOf(part)] ?? GREYS[index % 2]);
}

/** The bins, each with its span, label, cost, and the shades of compute and exchange of every row. */
function readColumns(chip) {
  return chip.columns.map(([shades, exchange, sync, label], index) => {
    const [start, end] = [index * chip.width, Math.min((index + 1) * chip.width, profile.cycles)];
    const shares = row => shades.map(letters => ((letters.charCodeAt(row) || 97) - 97) / chip.shades);
    return { start, end, label, shares, cost: [end - start - exchange - sync, exchange, sync] };
  });
}

/** The numbers of the tiles in use. The others would only make the pictures small. */
function shownTiles(chip) {
  const used = chip.tiles.flatMap(([, , , memory], tile) => (memory ? [tile] : []));
  return used.length ? used : [0];
}

/** `from` is the first cycle in which a tile works for the superstep, which can be before its start. */
function readStages(chip) {
  const leads = chip.patterns.map(([, , offsets]) => Math.min(0, ...offsets));
  let end = 0;
  return chip.stages.map(([label, cost, activity, pattern]) => {
    const from = Math.min(end, end + cost[2] + (leads[pattern] ?? 0));
    return { label, cost, activity, from, spans: chip.patterns[pattern] ?? [[]], start: end, end: (end += sum(cost)) };
  });
}

function eachSpan(stage, visit) {
  const [skips, counts, offsets, cycles] = stage.spans;
  let tile = 0;
  skips.forEach((skip, index) => {
    const start = stage.start + stage.cost[2] + offsets[index];
    visit((tile += skip), counts[index], start, start + cycles[index]);
    tile += counts[index];
  });
}

/** A pixel for each bin and row, in the colour of what its tiles did most, and the stronger the less they waited. */
function paintColumns(columns, rows) {
  const canvas = Object.assign(element("canvas"), { width: columns.length, height: rows });
  const image = new ImageData(columns.length, rows);
  const [blue, orange] = OWN_COLORS.map(channels);
  columns.forEach(({ shares }, x) => {
    for (let y = 0; y < rows; y++) {
      const [compute, exchange] = shares(y);
      image.data.set([...(compute >= exchange ? blue : orange), 255 * (compute + exchange)], 4 * (y * columns.length + x));
    }
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function drawStrips(pen, view, chip, pieces) {
  [chip.phases, chip.steps].forEach((parts, strip) => {
    const colors = partColors(parts);
    for (let first = 0, next = 0; first < pieces.length; first = next) {
      const index = pieces[first].label[strip];
      while (next < pieces.length && pieces[next].label[strip] === index) next++;
      if (index == null) continue;
      block(pen, view, pieces[first].start, pieces[next - 1].end, strip * STRIP, STRIP - 2, colors[index], parts[index].name);
    }
  });
  for (const { start, end, cost } of pieces.filter(piece => piece.end > piece.start)) {
    let y = 2 * STRIP + WHOLE;
    cost.forEach((cycles, part) => {
      const height = (WHOLE * cycles) / (end - start);
      column(pen, view, start, end, (y -= height), height, COST_COLORS[part]);
    });
  }
}

function tilePicture(chip) {
  const [columns, stages, shown] = [readColumns(chip), readStages(chip), shownTiles(chip)];
  const [tiles, rowOf] = [shown.length, new Map(shown.map((tile, row) => [tile, row]))];
  const bands = Math.ceil(tiles / chip.band);
  const binned = paintColumns(columns, bands);
  const height = Math.min(tiles * 16, chip.band > 1 ? bands : 368);
  const inView = view => piece => piece.end >= view.start && (piece.from ?? piece.start) <= view.start + view.span;
  const hasStages = view => view.start + view.span <= stages.at(-1).end + 1e-6 && stages.filter(inView(view)).length < view.width / 4;
  const hasSpans = view => hasStages(view) && view.start + view.span <= (chip.spansCut ?? Infinity);

  function drawSpans(pen, view) {
    stages.filter(inView(view)).forEach(stage => eachSpan(stage, (tile, count, start, end) => {
      block(pen, view, start, end, TOP + (rowOf.get(tile) * height) / tiles, Math.max((count * height) / tiles, 1), OWN_COLORS[stage.activity]);
    }));
  }

  function draw(pen, view) {
    drawStrips(pen, view, chip, (hasStages(view) ? stages : columns).filter(inView(view)));
    block(pen, view, 0, profile.cycles, TOP, height, GROUND);
    if (hasSpans(view)) {
      drawSpans(pen, view);
      return "Exact cycles. Drag to move; Ctrl + wheel zooms.";
    }
    pen.imageSmoothingEnabled = false;
    pen.drawImage(binned, view.x(0), TOP, view.x(columns.length * chip.width) - view.x(0), height);
    const exact = chip.spansCut == null ? "" : ` in the first ${grouped(chip.spansCut)} cycles; later ones are kept only in bins`;
    const named = chip.supersteps > stages.length ? ` Supersteps after the first ${grouped(stages.length)} are not kept singly.` : "";
    const band = chip.band > 1 ? ` and ${chip.band} tiles` : "";
    return `Bins of ${grouped(chip.width)} cycles${band}, coloured by what they did most, and paler for waiting. Zoom in for each tile's exact times${exact}.${named}`;
  }

  function exactly(at, place) {
    const tile = shown[place];
    let doing = "waits here";
    stages.filter(inView({ start: at, span: 0 })).forEach(stage => eachSpan(stage, (first, count, start, end) => {
      if (tile < first || tile >= first + count || at < start || at >= end) return;
      doing = `runs ${stage.activity ? "its exchange row" : chip.steps[stage.label[1]].name} for ${grouped(end - start)} cycles`;
    }));
    return `tile ${tile} ${doing}`;
  }

  function roughly(at, place) {
    const row = Math.floor(place / chip.band);
    const band = shown.slice(row * chip.band, (row + 1) * chip.band);
    const shares = columns[Math.floor(at / chip.width)].shares(row);
    const doing = shares.flatMap((share, index) => (share ? `${OWN_VERBS[index]} up to ${Math.ceil(100 * share)}%` : []));
    return `${band.length > 1 ? `tiles ${band[0]} to ${band.at(-1)}` : `tile ${band[0]}`}: ${doing.join(", ") || "waiting"}`;
  }

  function describe(at, y, view) {
    const piece = (hasStages(view) ? stages : columns).find(piece => piece.end > at);
    if (!piece) return null;
    const [phase, step] = piece.label;
    const lines = [
      `${piece.shares ? "Bin" : "Superstep"} of cycles ${grouped(piece.start)} to ${grouped(piece.end)}`,
      `${piece.shares ? "mostly " : ""}${chip.steps[step].name}${phase == null ? "" : `, in ${chip.phases[phase].name}`}`,
      piece.cost.flatMap((cycles, part) => (cycles ? `${COST_NAMES[part]} ${grouped(cycles)}` : [])).join(", "),
    ];
    if (y < TOP) return lines;
    return [...lines, (hasSpans(view) ? exactly : roughly)(at, Math.floor(((y - TOP) * tiles) / height))];
  }

  const marks = new Set([0, 1, 2, 3].map(quarter => Math.floor((quarter * tiles) / 4)));
  const rows = [["phase", 8], ["compute set", STRIP + 8], ["chip", 2 * STRIP + WHOLE / 2]];
  marks.forEach(row => rows.push([`tile ${shown[row]}`, TOP + (row * height) / tiles + 8]));
  const phases = partColors(chip.phases);
  return [
    tiles < chip.tiles.length && element("p.note", `The pictures show the ${grouped(tiles)} of ${grouped(chip.tiles.length)} tiles that are in use.`),
    timeline({ length: profile.cycles, height: TOP + height, unit: "cycle", rows, draw, describe }),
    legend(OWN_NAMES, OWN_COLORS, "A tile:"),
    chip.phases.length > 0 && legend(chip.phases.map((phase, index) => (GREYS.includes(phases[index]) ? null : phase.name)), phases, "Phases:"),
  ];
}

function timePerTile(chip) {
  const shown = shownTiles(chip);
  const stacks = shown.map(tile => {
    const [busy, , , , exchanging] = chip.tiles[tile];
    return [busy, exchanging, profile.cycles - busy - exchanging];
  });
  const describe = place => {
    const [, sent, received] = chip.tiles[shown[place]];
    const parts = stacks[place].map((cycles, part) => `  ${OWN_NAMES[part]} ${grouped(cycles)} (${percent(cycles, profile.cycles)})`);
    return [`tile ${shown[place]}`, ...parts, `It sends ${grouped(sent)} bytes and receives ${grouped(received)}`];
  };
  const most = part => {
    const cycles = Math.max(...stacks.map(stack => stack[part]));
    return `${shown[stacks.findIndex(stack => stack[part] === cycles)]} has the most ${OWN_VERBS[part]}, with ${grouped(cycles)} cycles`;
  };
  const note = `Tile ${most(0)}, and tile ${most(1)}.`;
  const total = OWN_NAMES.map((name, part) => `${name} ${percent(sum(stacks.map(stack => stack[part])), profile.cycles * shown.length)}`);
  return [
    element("h2", "Time per tile"),
    stackedChart({ stacks, colors: OWN_COLORS, top: grouped(profile.cycles), note, describe, unit: "tile", numberAt: place => shown[place] }),
    legend(total, OWN_COLORS),
  ];
}
