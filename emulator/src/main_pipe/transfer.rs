//! The loads and stores: how each forms its addresses and moves its pointers (manual 3.7.5).

use super::access::Data;
use super::{Flow, MainPipe};
use crate::Cause;
use crate::packed::{pack, unpack};
use crate::vector::{Lanes, Vector};
use ipu_isa::MainOp;

/// One of the three signed 10-bit strides of a register, counted from 1.
#[inline(always)]
pub(crate) fn stride_field<V: Vector>(strides: V, field: u32) -> V {
    strides.left(32 - 10 * field).right_signed(22)
}

impl<L: Lanes> MainPipe<'_, L> {
    #[inline(always)]
    pub(crate) fn transfer(&mut self, op: MainOp) -> Result<Flow, Cause> {
        use MainOp::*;
        match op {
            Ldz8 => self.load_indexed(Data::Z8),
            Lds8 => self.load_indexed(Data::S8),
            Ldb8 => self.load_indexed(Data::B8),
            Ldz16 => self.load_indexed(Data::Z16),
            Lds16 => self.load_indexed(Data::S16),
            Ldb16 => self.load_indexed(Data::B16),
            Ld32 => self.load_indexed(Data::Word),
            Ld64 => self.load_indexed(Data::Pair),
            Ld128 => self.load_indexed(Data::Quad),
            Ldz8Step => self.load_step(Data::Z8),
            Lds8Step => self.load_step(Data::S8),
            Ldb8Step => self.load_step(Data::B8),
            Ldz16Step => self.load_step(Data::Z16),
            Lds16Step => self.load_step(Data::S16),
            Ldb16Step => self.load_step(Data::B16),
            Ld32Step => self.load_step(Data::Word),
            Ld64Step => self.load_step(Data::Pair),
            Ld128Step => self.load_step(Data::Quad),
            St32 => self.store_indexed(Data::Word),
            St64 => self.store_indexed(Data::Pair),
            St32Step => self.store_step(Data::Word),
            St64Step => self.store_step(Data::Pair),
            Stm32 => self.stm32(),
            Stm32Step => self.stm32step(),

            Tapack => self.tapack(),
            Ld2x64Pace => self.load_two_paced(Data::Pair),
            Ld64a32Pace => self.load_two_paced(Data::Word),
            Ld64b16Pace => self.load_two_paced(Data::B16),
            Ldst64Pace => self.ldst64pace(),
            Ld2xst64Pace => self.ld2xst64pace(),
            St64Pace => self.st64pace(),
            Ldd16a32 => self.load_by_delta(Data::Word, Data::Z16),
            Ldd16a64 => self.load_by_delta(Data::Pair, Data::Z16),
            Ldd16b16 => self.load_by_delta(Data::B16, Data::Z16),
            Ldd16v2a32 => self.load_by_delta(Data::Word, Data::Word),
            Ld64a32 => self.ld64a32(),
            Ldb16b16 => self.ldb16b16(),
            _ => unreachable!("no load or store"),
        }
    }

    #[inline(always)]
    fn indexed(&self, data: Data) -> L::V {
        self.register(1)
            .plus(self.register(2))
            .plus(self.value(3).left(data.shift()))
    }

    /// The address of a `step` form, and its delta afterwards.
    #[inline(always)]
    fn stepped(&self, data: Data) -> (L::V, L::V) {
        let delta = self.register(2);
        (
            self.register(1).plus(delta),
            delta.plus(self.value(3).left(data.shift())),
        )
    }

    #[inline(always)]
    fn load_one(&mut self, address: L::V, data: Data) -> Result<Flow, Cause> {
        self.check([(address, data)])?;
        self.load(self.main().write[0], address, data);
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn store_one(&mut self, address: L::V, data: Data) -> Result<Flow, Cause> {
        self.check([(address, data)])?;
        self.store(address, data, self.pair(0));
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn load_indexed(&mut self, data: Data) -> Result<Flow, Cause> {
        self.load_one(self.indexed(data), data)
    }

    #[inline(always)]
    fn store_indexed(&mut self, data: Data) -> Result<Flow, Cause> {
        self.store_one(self.indexed(data), data)
    }

    #[inline(always)]
    fn load_step(&mut self, data: Data) -> Result<Flow, Cause> {
        let (address, delta) = self.stepped(data);
        self.load_one(address, data)?;
        self.write(2, delta);
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn store_step(&mut self, data: Data) -> Result<Flow, Cause> {
        let (address, delta) = self.stepped(data);
        self.store_one(address, data)?;
        self.write(2, delta);
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn stm32(&mut self) -> Result<Flow, Cause> {
        self.store_one(self.register(1).plus(self.register(2).left(2)), Data::Word)
    }

    #[inline(always)]
    fn stm32step(&mut self) -> Result<Flow, Cause> {
        let address = self.register(1);
        self.store_one(address, Data::Word)?;
        self.write(1, address.plus(self.register(2).left(2)));
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn pack(&mut self, operand: usize, addresses: [L::V; 3]) -> Result<Flow, Cause> {
        let (slot, [low, high]) = (self.main().write[operand], pack(addresses));
        self.set(slot, low);
        self.set(slot.plus(1), high);
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn tapack(&mut self) -> Result<Flow, Cause> {
        self.pack(0, [self.register(1), self.register(2), self.register(3)])
    }

    /// An address moved on as the `access`th selector says: by 1, or by a field of `strides`.
    #[inline(always)]
    fn paced(&self, address: L::V, data: Data, strides: L::V, access: u32) -> L::V {
        match self.main().imm >> (2 * access) & 3 {
            0 => address.offset(data.size()),
            field => address.plus(stride_field(strides, field).left(data.shift())),
        }
    }

    #[inline(always)]
    fn load_two_paced(&mut self, second: Data) -> Result<Flow, Cause> {
        let ([p0, p1, p2], strides) = (unpack(self.pair(2)), self.register(3));
        self.check([(p0, Data::Pair), (p1, second)])?;
        self.load(self.main().write[0], p0, Data::Pair);
        self.load(self.main().write[1], p1, second);
        self.pack(
            2,
            [
                self.paced(p0, Data::Pair, strides, 0),
                self.paced(p1, second, strides, 1),
                p2,
            ],
        )
    }

    #[inline(always)]
    fn st64pace(&mut self) -> Result<Flow, Cause> {
        let [p0, p1, p2] = unpack(self.pair(1));
        self.store_one(p2, Data::Pair)?;
        self.pack(1, [p0, p1, self.paced(p2, Data::Pair, self.register(2), 0)])
    }

    #[inline(always)]
    fn ldst64pace(&mut self) -> Result<Flow, Cause> {
        let ([p0, p1, p2], strides, stored) =
            (unpack(self.pair(2)), self.register(3), self.pair(1));
        self.check([(p0, Data::Pair), (p2, Data::Pair)])?;
        if self.lanes.crosses(p0, p2) {
            return Ok(Flow::HandedBack);
        }
        self.load(self.main().write[0], p0, Data::Pair);
        self.store(p2, Data::Pair, stored);
        self.pack(
            2,
            [
                self.paced(p0, Data::Pair, strides, 0),
                p1,
                self.paced(p2, Data::Pair, strides, 1),
            ],
        )
    }

    #[inline(always)]
    fn ld2xst64pace(&mut self) -> Result<Flow, Cause> {
        let ([p0, p1, p2], strides, stored) =
            (unpack(self.pair(2)), self.register(3), self.pair(1));
        self.check([
            (p0, Data::Pair),
            (p1, Data::InterleavedPair),
            (p2, Data::Pair),
        ])?;
        if self.lanes.crosses(p0, p2) || self.lanes.crosses(p1, p2) {
            return Ok(Flow::HandedBack);
        }
        let quad = self.main().write[0];
        self.load(quad, p0, Data::Pair);
        self.load(quad.plus(2), p1, Data::Pair);
        self.store(p2, Data::Pair, stored);
        let moved = [
            self.paced(p0, Data::Pair, strides, 0),
            self.paced(p1, Data::Pair, strides, 1),
            self.paced(p2, Data::Pair, strides, 2),
        ];
        self.pack(2, moved)
    }

    /// The `ldd16` forms: data at the old delta, and the next delta (or two) from a list.
    #[inline(always)]
    fn load_by_delta(&mut self, data: Data, deltas: Data) -> Result<Flow, Cause> {
        let (list, delta) = (self.register(1), self.register(3));
        let delta = if deltas == Data::Word {
            delta.right(16)
        } else {
            delta.mask(0xffff)
        };
        let address = self.register(2).plus(delta);
        self.check([(address, data), (list, deltas)])?;
        self.load(self.main().write[0], address, data);
        self.write(1, list.offset(deltas.size()));
        self.load(self.main().write[3], list, deltas);
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn ld64a32(&mut self) -> Result<Flow, Cause> {
        let (dense, sparse) = (
            self.register(1),
            self.register(2).plus(self.register(3).mask(0xffff)),
        );
        self.check([(sparse, Data::Word), (dense, Data::Pair)])?;
        let quad = self.main().write[0];
        self.load(quad.plus(1), sparse, Data::Word);
        self.load(quad.plus(2), dense, Data::Pair);
        self.write(1, dense.offset(8));
        Ok(Flow::Next)
    }

    /// Each half of the delta wraps on its own (manual 3.7.5.2.1).
    #[inline(always)]
    fn ldb16b16(&mut self) -> Result<Flow, Cause> {
        let (base, deltas, minis) = (self.register(1), self.register(2), self.register(3));
        let (high, low) = (deltas.right(16), deltas.mask(0xffff));
        self.check([(base.plus(high), Data::B16), (base.plus(low), Data::B16)])?;
        let pair = self.main().write[0];
        self.load(pair, base.plus(high), Data::B16);
        self.load(pair.plus(1), base.plus(low), Data::B16);
        self.write(3, minis.right(4));
        let low = low.plus(minis.mask(15).offset(1).left(1));
        self.write(2, high.offset(2).left(16).or(low.mask(0xffff)));
        Ok(Flow::Next)
    }
}
