//! The text of a saved case, and its data files.

use std::ops::Range;

use ipu_emulator::{Context, TIMING_VERSION, Tile};
use ipu_host::{PlacedField, PlacedVertex, TileStage};
use ipu_isa::abi::{DEFAULT_OVER_READ, QuarterFormat, Scalar, Shape, Storage, entry_symbol};
use ipu_isa::{Address, Csr, FpControl, WORKERS};

use super::bundle::{CODE, SOURCES};
use super::spelling::{self, key, list, quarter_format, quoted};
use super::{Ending, Site};
use crate::case::{DEFAULT_MAX_CYCLES, MODES};
use crate::data::{Data, Grouping, npy};
use crate::load::GENERATOR;

/// More values than this go to a file.
const MOST_IN_TEXT: usize = 16;

/// A vertex, and its tile at its first issue and after its last.
pub(super) struct Record<'a> {
    pub(super) stage: &'a TileStage<'a>,
    pub(super) vertex: &'a PlacedVertex<'a>,
    pub(super) before: &'a Tile,
    pub(super) after: &'a Tile,
    pub(super) ending: Ending,
}

/// A case, and the files that it names within `directory`.
pub(super) struct Text<'a> {
    directory: &'a str,
    pub(super) lines: Vec<String>,
    pub(super) files: Vec<(String, Vec<u8>)>,
}

fn hex(address: Address) -> String {
    format!("{:#x}", address.0)
}

fn bytes(tile: &Tile, ranges: &[Range<Address>]) -> Vec<u8> {
    let read = |range: &Range<Address>| {
        let bytes = tile.read(range.start, (range.end.0 - range.start.0) as usize);
        bytes.unwrap_or_default()
    };
    ranges.iter().flat_map(read).copied().collect()
}

/// Whether any two rows or fields share a byte.
fn overlap(vertex: &PlacedVertex) -> bool {
    let ranges = vertex.fields.iter().flat_map(|field| &field.ranges);
    let mut ranges = Vec::from_iter(ranges.filter(|range| !range.is_empty()));
    ranges.sort_by_key(|range| range.start);
    ranges.windows(2).any(|pair| pair[1].start < pair[0].end)
}

fn generators(tile: &Tile) -> [[u32; 4]; WORKERS] {
    Context::WORKERS.map(|worker| GENERATOR.map(|csr| tile.csr(worker, csr).unwrap_or(0)))
}

impl<'a> Text<'a> {
    pub(super) fn new(record: &Record, site: &Site, directory: &'a str) -> Self {
        let mut text = Self {
            directory,
            lines: Vec::new(),
            files: Vec::new(),
        };
        for comment in [
            format!("Saved from a graph: {site}."),
            format!("There {}.", record.ending),
        ] {
            let comment = comment.replace(char::is_control, " ");
            text.lines.push(format!("# {comment}"));
        }
        text.head(record);
        text.modes(record.before);
        text.launch(record);
        text.fields(record);
        text.expect(record);
        text
    }

    fn set(&mut self, key: &str, value: impl std::fmt::Display) {
        self.lines.push(format!("{key} = {value}"));
    }

    fn set_list(&mut self, key: &str, items: impl Iterator<Item = String>) {
        let items = Vec::from_iter(items.map(|item| quoted(&item)));
        if !items.is_empty() {
            self.set(key, list(items));
        }
    }

    fn path(&self, name: &str) -> String {
        quoted(&format!("{}/{name}", self.directory))
    }

    fn head(&mut self, record: &Record) {
        let (vertex, stack) = (record.vertex, record.stage.stack(Context::SUPERVISOR));
        self.set("sources", list([self.path(CODE)]));
        self.set("includes", list([self.path(SOURCES)]));
        let class = vertex.class;
        let is_usual = entry_symbol(&class.name) == class.entry;
        let name = if is_usual { &class.name } else { &class.entry };
        self.set("vertex", quoted(name));
        self.set("kind", quoted(class.kind.name()));
        self.set("stack", stack.end.0 - stack.start.0);
        if overlap(vertex) {
            self.set("overlap", true);
        }
        let side = |side @ (Storage::Data(index) | Storage::Table(index))| {
            let field = &vertex.fields[index];
            let is_rows = side == Storage::Data(index) && field.table.is_some();
            format!("elem({}{})", if is_rows { "**" } else { "*" }, field.name)
        };
        let constraints = vertex.class.constraints.iter();
        self.set_list(
            "constraints",
            constraints.map(|it| it.map(side).join(" != ")),
        );
        let is_scratch = |field: &&PlacedField| field.is_scratch && field.ty.access.is_writable();
        let scratch = vertex.fields.iter().filter(is_scratch);
        self.set_list("scratch", scratch.map(|field| field.name.clone()));
        match record.ending {
            Ending::CycleLimit(cycles) => self.set("max_cycles", cycles.0),
            Ending::Finished(cycles) if cycles > DEFAULT_MAX_CYCLES => {
                self.set("max_cycles", 2 * cycles.0);
            }
            _ => {}
        }
    }

    fn modes(&mut self, tile: &Tile) {
        let csr = |csr| tile.csr(Context::SUPERVISOR, csr).unwrap_or(0);
        let on = FpControl::from_bits_truncate(csr(Csr::FpIctl));
        let modes = MODES.iter().filter(|mode| on.contains(mode.1));
        self.set_list("fp", modes.map(|mode| mode.0.to_owned()));
        let (formats, scale) = (csr(Csr::FpInfmt), csr(Csr::FpIscl));
        if (formats, scale) != (0, 0) {
            let name = |bit: u32| match formats >> bit & 1 {
                0 => quarter_format(QuarterFormat::F152),
                _ => quarter_format(QuarterFormat::F143),
            };
            // The scale is a signed number of six bits.
            let (format, weights, scale) = (name(1), name(0), (scale << 26).cast_signed() >> 26);
            let table = format!("{{ format = {format}, weights = {weights}, scale = {scale} }}");
            self.set("fp8", table);
        }
    }

    fn launch(&mut self, record: &Record) {
        self.lines.push("\n[launch]".into());
        self.set("tile", record.stage.id().0);
        self.set("position", record.before.now().0 % WORKERS as u64);
        self.set("state", hex(record.vertex.state.start));
        self.set("stacks", hex(record.stage.stack(Context::WORKERS[0]).start));
        let states = generators(record.before);
        if states != generators(record.after) {
            let row = |words: [u32; 4]| list(words.map(|word| format!("{word:#010x}")));
            let rows = states.map(|words| format!("    {},\n", row(words)));
            self.set("generators", format!("[\n{}]", rows.concat()));
        }
    }

    /// The values of a field, or the name of the file that now holds them.
    fn data(&mut self, index: usize, field: &PlacedField, suffix: &str, bytes: Vec<u8>) -> String {
        let (scalar, shape) = (field.ty.element.scalar, field.ty.shape);
        let data = Data::new(scalar, Grouping::Flat, bytes);
        let count = data.values().len();
        let file = (count > MOST_IN_TEXT).then(|| npy::write(scalar, &[count], data.bytes()));
        if let Some(file) = file.flatten() {
            let name = (field.name).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let name = format!("{index}-{name}{suffix}.npy");
            self.files.push((name.clone(), file));
            return self.path(&name);
        }
        let mut values = data.values().map(spelling::value);
        match shape {
            Shape::Value(1) | Shape::Scalar if count == 1 => values.next().unwrap_or_default(),
            // An empty array would be read as no rows.
            _ if count == 0 && field.table.is_some() => "0".into(),
            _ => list(values),
        }
    }

    fn fields(&mut self, record: &Record) {
        let (vertex, target) = (record.vertex, record.before.target());
        let layout = vertex.class.layout(target);
        self.lines.push("\n[fields]".into());
        // A case lays its fields out in order, each at its natural alignment.
        let mut fields = Vec::from_iter(vertex.fields.iter().zip(layout.offsets()).enumerate());
        fields.sort_by_key(|&(_, (_, offset))| offset);
        let mut end = 0_u32;
        for (index, (field, &offset)) in fields {
            let (ty, slot) = (&field.ty, vertex.state.start + offset);
            if end.next_multiple_of(ty.align(target)) < offset {
                let gap = format!("{{ type = \"unsigned char[{}]\", data = 0 }}", offset - end);
                self.set(&format!("gap_at_{end}"), gap);
            }
            end = offset + ty.size(target);
            let own = [slot..slot + ty.size(target)];
            let is_value = matches!(ty.shape, Shape::Value(_));
            let held = bytes(record.before, if is_value { &own } else { &field.ranges });
            let mut keys = vec![
                format!("type = {}", quoted(&spelling::field_type(ty))),
                format!("data = {}", self.data(index, field, "", held)),
            ];
            if let Scalar::F8(format) = ty.element.scalar {
                keys.push(format!("format = {}", quarter_format(format)));
            }
            if !is_value {
                keys.extend(placement(field));
            }
            self.set(&key(&field.name), format!("{{ {} }}", keys.join(", ")));
        }
    }

    fn expect(&mut self, record: &Record) {
        let Ending::Finished(cycles) = record.ending else {
            return;
        };
        self.lines.push("\n[expect]".into());
        self.set("cycles", cycles.0);
        self.set("timing_model", TIMING_VERSION);
        for (index, field) in record.vertex.fields.iter().enumerate() {
            if field.ty.access.is_writable() && !field.is_scratch {
                let data = self.data(
                    index,
                    field,
                    ".expected",
                    bytes(record.after, &field.ranges),
                );
                self.set(&format!("fields.{}", key(&field.name)), data);
            }
        }
    }
}

/// The keys that put a field's data where the graph had it.
fn placement(field: &PlacedField) -> Vec<String> {
    let (ranges, mut keys) = (&field.ranges, Vec::new());
    let align = field.ty.data_align().max(4);
    let follows = |pair: &[Range<Address>]| {
        let start = ranges[0].start;
        pair[0].end >= start
            && pair[1].start == start + (pair[0].end.0 - start.0).next_multiple_of(align)
    };
    match ranges.first() {
        Some(first) if ranges.windows(2).all(follows) => {
            keys.push(format!("address = {}", hex(first.start)));
        }
        Some(_) => {
            let starts = ranges.iter().map(|range| hex(range.start));
            keys.push(format!("address = {}", list(starts)));
        }
        None => {}
    }
    if let Some(table) = &field.table {
        let len = |range: &Range<Address>| (range.end.0 - range.start.0) / field.ty.element.size();
        let lengths = ranges.iter().map(|range| len(range).to_string());
        keys.push(format!("len = {}", list(lengths)));
        keys.push(format!("table = {}", hex(table.start)));
    }
    if field.over_read != DEFAULT_OVER_READ {
        keys.push(format!("padding = {}", field.over_read));
    }
    keys
}
