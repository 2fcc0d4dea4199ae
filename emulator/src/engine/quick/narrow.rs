//! Rounding to f16, to nearest or stochastically.

use super::Quick;
use crate::float::half;
use crate::random::Generator;
use crate::state::{Row, lanes_of};
use crate::vector::{Lanes, Wide};
use ipu_isa::FpControl;

/// The members' draws for one instruction, which has yet to be committed.
#[derive(Default)]
pub(super) struct Drawn {
    /// For each f16 of the result.
    noise: [Row; 4],
    pub(super) generators: [Generator; 8],
}

impl Drawn {
    #[inline(always)]
    fn new(mut generators: [Generator; 8], members: u8) -> Self {
        let mut noise = [Row::default(); 4];
        for lane in lanes_of(members) {
            let draw = generators[lane].draw();
            for (half, noise) in noise.iter_mut().enumerate() {
                noise[lane] = draw.half_noise(half);
            }
        }
        Self { noise, generators }
    }
}

impl<W: Wide> Quick<'_, W> {
    /// Rounds two f32 to a word of the result.
    #[inline(always)]
    pub(super) fn narrow(&mut self, values: [W; 2], word: usize) -> Option<W> {
        let rounded = match self.shared.stochastic {
            false => W::narrow(values),
            true => self.with_noise(values, word)?,
        };
        Some(self.watch.halves(rounded))
    }

    /// Fails unless all members round stochastically.
    #[inline(always)]
    fn with_noise(&mut self, values: [W; 2], word: usize) -> Option<W> {
        let (group, floating) = (self.group, &self.core.floating);
        let modes = group.get(&floating.control).mask(FpControl::ESR.bits());
        (!group.any(modes.is_zero())).then_some(())?;
        let (drawn, values) = (
            &mut self.shared.drawn,
            [values[0].to_row(), values[1].to_row()],
        );
        let is_new = !std::mem::replace(&mut self.has_drawn, true);
        let rounded = W::out_of_line(
            #[inline(always)]
            move || {
                if is_new {
                    *drawn = Drawn::new(floating.generators, group.members);
                }
                let mut halves = [W::splat(0); 2];
                for (half, rounded) in halves.iter_mut().enumerate() {
                    let noise = W::from_row(&drawn.noise[(2 * word + half) & 3]);
                    *rounded = W::from_row(&values[half]).zip(noise, half::round_with_noise);
                }
                halves[0].or(halves[1].left(16)).to_row()
            },
        );
        Some(W::from_row(&rounded))
    }
}
