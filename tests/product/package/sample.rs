//! A package of two tiles. Tile 0 takes a bias and two numbers from the host, adds the bias to each,
//! and sends the sums to tile 2, which returns them.

use ipu_asm::LinkOptions;
use ipu_isa::Target;

use super::wire::{Item, Reach, Record, bytes, record, text};
use crate::workspace::object;

pub const CODE: u32 = 0x4c000;
const BIAS: u32 = 0x50000;
const FIRST: u32 = 0x50020;
const SECOND: u32 = 0x50040;
const SUMS: u32 = 0x58000;
const HEADERS: u32 = 0x60000;

/// All data passes through this offset of the second page, which starts 4096 bytes into the buffer.
const OFFSET: u32 = 64;
const PAGE: u32 = 7;

const ADDER: &str = "
    .macro read header
    sync 7
    send 1, 0x18000 + 2 * \\header, 3
    setzi $m0, 1
    put $INCOMING_DCOUNT, $m0
    sync 0
    sync 7
    .endm
    setzi $m0, 0x600
    put $INCOMING_MUX, $m0
    /* boot */
    sync 7
    read 0
    read 1
    read 2
    setzi $m0, 0x640
    put $INCOMING_MUX, $m0
    setzi $m1, 0x50000
    ld32 $m2, $m1, $mzero, 0
    ld32 $m3, $m1, $mzero, 8
    ld32 $m4, $m1, $mzero, 16
    add $m3, $m3, $m2
    add $m4, $m4, $m2
    st32 $m3, $m1, $mzero, 0
    st32 $m4, $m1, $mzero, 1
    /* work */
    sync 3
    delay 27
row: send 1, 0x14000, 1
    sync 7
    sync 7
    /* end */
    br $mzero";

const RETURNER: &str = "
    sans 6
    sync 1
    sync 3
row: delayxpic 0, 0, 0
    delayxpic 1, 0, 0x640
    delaypic 49, 0, 0x16000
    delay 1
    setzi $m0, 0x600
    put $INCOMING_MUX, $m0
    sync 7
    send 1, 0x18000, 3
    send 1, 0x16000, 3
    sync 7
    /* end */
    br $mzero";

pub struct Sample {
    schema: u32,
    sources: [String; 2],
}

/// A Zstandard frame of one block that is stored as it is.
fn frame(data: &[u8]) -> Vec<u8> {
    let block = ((data.len() as u32) << 3 | 1).to_le_bytes();
    [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0], &block[..3], data].concat()
}

/// Each shard is a tile, an address, an offset and a size.
pub fn binding(name: &str, shards: &[[u32; 4]]) -> Record {
    let shard = |&[tile, address, offset, size]: &[u32; 4]| {
        record(&[tile, address, offset, 0, size, 0], [])
    };
    let shards = Item::List(shards.iter().map(shard).collect());
    record(&[], [text(name), text("u32"), Item::Null, shards])
}

impl Sample {
    pub fn new(schema: u32) -> Self {
        let sources = [ADDER, RETURNER].map(str::to_owned);
        Self { schema, sources }
    }

    /// The same, with a change to the code of its tiles.
    pub fn with(self, old: &str, new: &str) -> Self {
        assert!(self.sources.iter().any(|it| it.contains(old)), "{old}");
        let sources = self.sources.map(|it| it.replace(old, new));
        Self { sources, ..self }
    }

    /// Each slice is an offset in the call's data and a size, and is a batch of its own.
    fn call(&self, name: &str, inputs: &[[u32; 2]], outputs: &[[u32; 2]]) -> Record {
        let slice = |&[at, size]: &[u32; 2]| record(&[PAGE, 0, OFFSET, 0, at, 0, size, 0], []);
        let slices = |list: &[[u32; 2]]| Item::List(list.iter().map(slice).collect());
        let mut call = record(&[0; 3], [text(name), slices(inputs), slices(outputs)]);
        if self.schema > 2 {
            let ends = |count| Item::Numbers((1..=count as u32).collect());
            call.items.extend([ends(inputs.len()), ends(outputs.len())]);
        }
        call
    }

    fn segment(&self, address: u32, data: Vec<u8>, blobs: &mut Vec<Record>) -> Record {
        let size = data.len() as u32;
        if self.schema > 2 {
            return record(&[address, size, 0], [Item::Bytes(data)]);
        }
        // Every other blob is compressed, and each has four bytes before the segment's.
        let (index, data) = (blobs.len() as u32, [&[0xff; 4], &data[..]].concat());
        let stored = Item::Bytes(if index % 2 == 1 { frame(&data) } else { data });
        blobs.push(record(&[size + 4, 0, index % 2], [Item::Null, stored]));
        record(&[address, size, index, size, 4, 0, 0], [])
    }

    pub fn root(&self) -> Record {
        let host = ((4096 + OFFSET) / 4) << 4;
        let read = |address: u32| [6 << 29 | ((address - CODE) / 32), host | 1];
        let headers = [
            [BIAS, FIRST, SECOND].map(read).concat(),
            vec![4 << 29 | 2 << 15, host | 2],
        ];
        let [mut blobs, mut tiles, mut symbols, mut regions] = [(); 4].map(|()| Vec::new());
        for ((tile, source), headers) in [0, 2].into_iter().zip(&self.sources).zip(headers) {
            let source = format!(".supervisor\n.globl row\nstart:{source}");
            let objects = [object("tile.S", &source, Target::Ipu21)];
            let image = ipu_asm::link(&objects, &LinkOptions::new().entry("start")).unwrap();
            let (code, row) = (&image.segments()[0], image.symbol("row").unwrap().address.0);
            assert_eq!(code.address.0, CODE);
            let segments = [(CODE, code.bytes.clone()), (HEADERS, bytes(&headers))];
            let segments = segments.map(|(address, data)| self.segment(address, data, &mut blobs));
            tiles.push(record(&[tile, CODE, 0, 0], [Item::List(segments.to_vec())]));
            // The map names tile 0's code as it does linked code, and tile 2's row as generated code.
            if tile == 0 {
                symbols.push(record(&[CODE], [text("start")]));
                symbols.push(record(&[row - 4], [text("send_sums")]));
            } else {
                regions.push(record(&[tile, row - 4, 20], [text("exchange row")]));
            }
        }
        regions.push(record(&[u32::MAX, CODE, 0x1000], [text("linked code")]));

        let pages = [[3, 0, 100, 0], [PAGE, 0, 128, 0]].map(|it| record(&it, []));
        let calls = vec![
            self.call("initialize", &[[0, 4]], &[]),
            self.call("run", &[[0, 4], [4, 4]], &[[0, 8]]),
        ];
        let exchange = [Item::List(pages.to_vec()), Item::Null, Item::List(calls)];
        let mut items = vec![text("test"), text("ipu21")];
        items.extend((self.schema == 2).then_some(Item::List(blobs)));
        items.extend([
            Item::List(tiles),
            Item::List(vec![
                binding("a", &[[0, FIRST, 0, 4]]),
                binding("b", &[[0, SECOND, 0, 4]]),
            ]),
            Item::List(vec![binding(
                "sums",
                &[[2, SUMS + 4, 4, 4], [2, SUMS, 0, 4]],
            )]),
            Item::List(vec![binding("bias", &[[0, BIAS, 0, 4]])]),
            Item::Record(record(&[0, 3, 0, 0], exchange)),
        ]);
        if self.schema > 3 {
            items.resize(10, Item::Null);
            items.extend([Item::List(symbols), Item::List(regions)]);
        }
        let numbers = vec![self.schema, CODE, Target::Ipu21.memory_bytes()];
        Record { numbers, items }
    }

    pub fn file(&self) -> Vec<u8> {
        self.root().message(Reach::Near)
    }
}
