//! The flag operand of the AMP and SLIC instructions.
//!
//! The manual names its fields but shows their positions only in pictures that are not public, so
//! the layout here is an assumption. Source that uses the `TAMP_*` and `TSLIC_*` names is unaffected.

/// The last operand of an AMP or SLIC instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AmpFlags(pub u8);

impl AmpFlags {
    /// The value of `TAMP_*_E<engines>_P<phase>`, for 1 to 4 engines.
    pub const fn amp(engines: u8, phase: u8) -> Self {
        Self((engines.wrapping_sub(1) & 3) << 4 | phase & 7)
    }

    /// The value of `TSLIC_*_1x<engines>_W<weights>_P<phase>`. The f16 forms have phase 0.
    pub const fn slic(engines: u8, weights: u8, phase: u8) -> Self {
        Self::amp(engines, (phase & 1) << 2 | weights & 3)
    }

    /// How many engines of each set are on: 1 to 4.
    pub const fn engines(self) -> usize {
        (self.0 >> 4 & 3) as usize + 1
    }

    /// Which of a unit's four weight words is used, by SLIC and by f16 and FP8 AMP (as its phase).
    pub const fn weight_word(self) -> usize {
        (self.0 & 3) as usize
    }

    /// The phase of f32 AMP: 0 to 7.
    pub const fn amp_phase(self) -> usize {
        (self.0 & 7) as usize
    }

    /// The phase of f32 SLIC: 0 or 1.
    pub const fn slic_phase(self) -> usize {
        (self.0 >> 2 & 1) as usize
    }
}
