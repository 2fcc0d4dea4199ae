// A graph: its tiles over time, its phases and compute sets, and the memory of each tile.

const COST_NAMES = ["compute", "exchange", "sync"];
const COST_RGB = [[43, 108, 176], [240, 140, 0], [242, 205, 90]];
const WAITING_RGB = [241, 243, 246];
const rgb = color => `rgb(${color})`;
const COST_COLORS = COST_RGB.map(rgb);
const MEMORY_NAMES = ["code", "exchange code", "stacks", "vertex state and tables", "tensors and temporaries"];
const MEMORY_COLORS = ["#5f3dc4", "#f08c00", "#7b8594", "#12a594", "#2b6cb0"];
const SHADES = 25;
/** The heights of a strip of names, of the strip of the whole chip, and the top of the tiles. */
const [STRIP, WHOLE, TOP] = [18, 34, 72];

const nameColor = index => `hsl(${(index * 137.5 + 165) % 360} 42% 44%)`;

/** The bins, each with its span, label, cost and the shade of every tile. */
function readColumns(chip) {
  return chip.columns.map(([text, exchange, sync, label], index) => {
    const shades = new Uint8Array(chip.tiles.length);
    let tile = 0;
    for (const [, letter, count] of text.matchAll(/([a-z])(\d*)/g)) {
      shades.fill(letter.charCodeAt(0) - 97, tile, (tile += Number(count || 1)));
    }
    const [start, end] = [index * chip.width, Math.min((index + 1) * chip.width, profile.cycles)];
    return { start, end, label, shades, cost: [end - start - exchange - sync, exchange, sync] };
  });
}

/** The numbers of the tiles in use. The others would only make the pictures small. */
function shownTiles(chip) {
  const used = chip.tiles.flatMap(([, , , memory], tile) => (memory ? [tile] : []));
  return used.length ? used : [0];
}

function readStages(chip) {
  let end = 0;
  return chip.stages.map(([label, cost, spans]) => ({ label, cost, spans, start: end, end: (end += sum(cost)) }));
}

function eachSpan(stage, visit) {
  for (let index = 0; index < stage.spans.length; index += 4) {
    const [tile, tiles, lead, cycles] = stage.spans.slice(index, index + 4);
    visit(tile, tiles, stage.start - lead, stage.start - lead + cycles);
  }
}

/** A pixel for each bin and tile, the darker the longer the tile computed there. */
function paintColumns(columns, shown) {
  const canvas = Object.assign(element("canvas"), { width: columns.length, height: shown.length });
  const image = new ImageData(columns.length, shown.length);
  const mix = share => WAITING_RGB.map((waiting, channel) => waiting + share * (COST_RGB[0][channel] - waiting));
  const palette = Array.from({ length: SHADES + 1 }, (_, shade) => [...mix(shade / SHADES), 255]);
  columns.forEach(({ shades }, x) => {
    shown.forEach((tile, y) => image.data.set(palette[shades[tile]], 4 * (y * columns.length + x)));
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function drawStrips(pen, view, chip, pieces) {
  [chip.phases, chip.steps].forEach((parts, strip) => {
    for (let first = 0, next = 0; first < pieces.length; first = next) {
      const index = pieces[first].label[strip];
      while (next < pieces.length && pieces[next].label[strip] === index) next++;
      if (index == null) continue;
      block(pen, view, pieces[first].start, pieces[next - 1].end, strip * STRIP, STRIP - 2, nameColor(index), parts[index].name);
    }
  });
  for (const { start, end, cost } of pieces.filter(piece => piece.end > piece.start)) {
    let y = 2 * STRIP + WHOLE;
    cost.forEach((cycles, part) => {
      const height = (WHOLE * cycles) / (end - start);
      block(pen, view, start, end + view.span / view.width / 2, (y -= height), height, COST_COLORS[part]);
    });
  }
}

function tilePicture(chip) {
  const [columns, stages, shown] = [readColumns(chip), readStages(chip), shownTiles(chip)];
  const [tiles, rowOf] = [shown.length, new Map(shown.map((tile, row) => [tile, row]))];
  const binned = paintColumns(columns, shown);
  const height = Math.min(tiles * 16, 368);
  const inView = view => piece => piece.end >= view.start && piece.start <= view.start + view.span;
  const hasStages = view => view.start + view.span <= stages.at(-1).end + 1e-6 && stages.filter(inView(view)).length < view.width / 2;
  const hasSpans = view => hasStages(view) && view.start + view.span <= (chip.spansCut ?? Infinity);

  function drawSpans(pen, view) {
    block(pen, view, 0, profile.cycles, TOP, height, rgb(WAITING_RGB));
    for (const stage of stages) {
      const [, exchange, sync] = stage.cost;
      block(pen, view, stage.start, stage.start + sync, TOP, height, COST_COLORS[2]);
      block(pen, view, stage.start + sync, stage.start + sync + exchange, TOP, height, COST_COLORS[1]);
      eachSpan(stage, (tile, count, start, end) => {
        block(pen, view, start, end, TOP + (rowOf.get(tile) * height) / tiles, Math.max((count * height) / tiles, 1), COST_COLORS[0]);
      });
    }
  }

  function draw(pen, view) {
    drawStrips(pen, view, chip, (hasStages(view) ? stages : columns).filter(inView(view)));
    if (hasSpans(view)) {
      drawSpans(pen, view);
      return "Exact cycles. Drag to move; Ctrl + wheel zooms.";
    }
    pen.imageSmoothingEnabled = tiles > height && view.span / chip.width > view.width / 3;
    pen.imageSmoothingQuality = "high";
    pen.drawImage(binned, view.x(0), TOP, view.x(columns.length * chip.width) - view.x(0), height);
    const exact = chip.spansCut == null ? "" : ` in the first ${grouped(chip.spansCut)} cycles; later ones are kept only in bins`;
    const named = chip.supersteps > stages.length ? ` Supersteps after the first ${grouped(stages.length)} are not kept singly.` : "";
    return `Bins of ${grouped(chip.width)} cycles; a tile is shaded by its share of compute. Zoom in for each tile's exact times${exact}.${named}`;
  }

  function describe(at, y, view) {
    const piece = (hasStages(view) ? stages : columns).find(piece => piece.end > at);
    if (!piece) return null;
    const [phase, step] = piece.label;
    const lines = [
      `${piece.shades ? "Bin" : "Superstep"} of cycles ${grouped(piece.start)} to ${grouped(piece.end)}`,
      `${piece.shades ? "mostly " : ""}${chip.steps[step].name}${phase == null ? "" : `, in ${chip.phases[phase].name}`}`,
      piece.cost.flatMap((cycles, part) => (cycles ? `${COST_NAMES[part]} ${grouped(cycles)}` : [])).join(", "),
    ];
    if (y < TOP) return lines;
    const tile = shown[Math.floor(((y - TOP) * tiles) / height)];
    const shade = columns[Math.floor(at / chip.width)].shades[tile];
    let doing = shade ? `computes for up to ${(100 * shade) / SHADES}% of this bin` : "does not compute here";
    if (hasSpans(view)) {
      doing = "does not compute here";
      stages.forEach(stage => eachSpan(stage, (first, count, start, end) => {
        if (tile < first || tile >= first + count || at < start || at >= end) return;
        doing = `runs ${chip.steps[stage.label[1]].name} for ${grouped(end - start)} cycles`;
      }));
    }
    return [...lines, `tile ${tile} ${doing}`];
  }

  const marks = new Set([0, 1, 2, 3].map(quarter => Math.floor((quarter * tiles) / 4)));
  const rows = [["phase", 8], ["compute set", STRIP + 8], ["chip", 2 * STRIP + WHOLE / 2]];
  marks.forEach(row => rows.push([`tile ${shown[row]}`, TOP + (row * height) / tiles + 8]));
  return [
    tiles < chip.tiles.length && element("p.note", `The pictures show the ${grouped(tiles)} of ${grouped(chip.tiles.length)} tiles that are in use.`),
    timeline({ length: profile.cycles, height: TOP + height, unit: "cycle", rows, draw, describe }),
    legend([...COST_NAMES, "waiting for other tiles"], [...COST_COLORS, rgb(WAITING_RGB)]),
  ];
}

/** The costliest parts, and the rest on a click. */
function partTable(title, parts) {
  if (!parts.length) return [];
  const sorted = parts.map((part, index) => ({ ...part, index })).sort((a, b) => sum(b.cost) - sum(a.cost));
  const row = ({ name, index, cost, supersteps, busy, bytes }) => element("tr",
    element("td", grouped(sum(cost))),
    element("td", percent(sum(cost), profile.cycles)),
    element("td.meter", bar(cost, COST_COLORS, sum(sorted[0].cost))),
    ...[...cost, supersteps, bytes].map(number => element("td", grouped(number))),
    element("td", (busy / Math.max(sum(cost), 1)).toFixed(1)),
    element("td.text", element("span.legend", element("span", swatch("i", nameColor(index)), name))));
  const [rows, rest] = [sorted.slice(0, 12).map(row), sorted.slice(12)];
  if (rest.length) {
    const more = element("tr.fold", Object.assign(element("td", `⋯ show ${rest.length} more`), { colSpan: 10 }));
    rows.push(onActivate(more, () => more.replaceWith(...rest.map(row))));
  }
  const headings = ["cycles", "share", ["", "meter"], ...COST_NAMES, "supersteps", "bytes received", "mean tiles busy", ["name", "text"]];
  return [element("h2", title), table(headings, rows)];
}

function memoryChart(chip) {
  const [height, shown] = [110, shownTiles(chip)];
  const used = chip.tiles.map(([, , , memory]) => (memory ? sum(memory[1]) : 0));
  const most = Math.max(...used);
  if (!most) return [];
  const capacity = chip.tiles[used.indexOf(most)][3][0];

  function draw(pen, view) {
    shown.forEach((tile, place) => {
      let y = height;
      chip.tiles[tile][3][1].forEach((bytes, part) => {
        const rise = (height * bytes) / most;
        column(pen, view, place, place + Math.max(1, view.span / view.width), (y -= rise), rise, MEMORY_COLORS[part]);
      });
    });
    return `The fullest is tile ${used.indexOf(most)}, with ${grouped(most)} of ${grouped(capacity)} bytes (${percent(most, capacity)}).`;
  }

  function describe(place) {
    const tile = shown[place];
    const [busy, sent, received, memory] = chip.tiles[tile];
    return [
      `tile ${tile}: ${grouped(used[tile])} bytes`,
      ...memory[1].map((bytes, part) => `  ${MEMORY_NAMES[part]} ${grouped(bytes)}`),
      ...memory[2].map(([name, bytes]) => `    ${name} ${grouped(bytes)}`),
      `It computes for ${grouped(busy)} cycles, sends ${grouped(sent)} bytes and receives ${grouped(received)}`,
    ];
  }

  const rows = [[`${grouped(Math.round(most / 1024))} KiB`, 7], ["0", height - 6]];
  return [
    element("h2", "Memory per tile"),
    timeline({ length: shown.length, height, unit: "tile", numberAt: place => shown[place], rows, draw, describe }),
    legend(MEMORY_NAMES, MEMORY_COLORS),
  ];
}

function chipSection(chip) {
  return [
    breakdown(COST_NAMES, chip.cost, COST_COLORS),
    ...(profile.cycles ? [element("h2", "Tiles over time"), ...tilePicture(chip)] : []),
    ...memoryChart(chip),
    ...partTable("Phases", chip.phases),
    ...partTable("Compute sets", chip.steps),
    element("p.note", "Compute is executed. The cycles of exchange and sync come from a model, and hold for all tiles alike."),
    element("h2", "Compute on all tiles, added up"),
  ];
}
