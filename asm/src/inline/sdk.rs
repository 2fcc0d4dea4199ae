//! The constants that a vertex file gets from its compiler and from the SDK's headers.

use ipu_isa::{AmpFlags, BANK_BYTES, Csr, FpControl, Mode, Target, WORKERS};

/// The value of the integer macro `name`.
pub(super) fn constant(name: &str, target: Target) -> Option<i64> {
    let value = match name {
        "__IPU__" | "__POPC__" => 1,
        "__IPU_ARCH_VERSION__" => target.name().strip_prefix("ipu")?.parse().ok()?,
        "__IPU_REPEAT_COUNT_SIZE__" => target.max_repeat().count_ones(),
        "CTXT_WORKERS" => WORKERS as u32,
        "TMEM_REGION0_BASE_ADDR" => target.memory().start.0,
        "TMEM_ELEMSIZE" => BANK_BYTES,
        "TEXCH_SYNCZONE_LOCAL" => 2,
        "CSR_UPPER_MASK" => 0xff,
        "TSTACC_P0" | "TISTACC_P0" => 0,
        "TSTACC_P1" | "TISTACC_P1" => 1,
        _ => match name.split_once('_')? {
            ("CSR", rest) => csr(rest, target)?,
            _ => amp_flags(name)?.0.into(),
        },
    };
    Some(value.into())
}

/// Reads `W_FP_CTL__INDEX`, or the `__MASK` or `__SHIFT` of a field such as `W_FP_CTL__ESR`.
fn csr(name: &str, target: Target) -> Option<u32> {
    let (mode, rest) = match name.split_once('_')? {
        ("W", rest) => (Mode::Worker, rest),
        ("S", rest) => (Mode::Supervisor, rest),
        _ => return None,
    };
    let (register, property) = rest.split_once("__")?;
    let csr = Csr::from_name(register)
        .filter(|csr| csr.exists_in(mode) && csr.first_target() <= target)?;
    if property == "INDEX" {
        return Some(csr.index().into());
    }
    let (field, property) = property.split_once("__")?;
    let bits = match (register, field) {
        ("WSR", "CTXTID_M1") => 0b111,
        ("FP_CLR", "ZAACC") => 1 << 3,
        ("REPEAT_COUNT", "VALUE") => target.max_repeat(),
        ("FP_CTL" | "FP_ICTL", _) | ("FP_STS" | "FP_CLR", "INV" | "DIV0" | "OFLO") => {
            FpControl::from_name(field)?.bits()
        }
        _ => return None,
    };
    match property {
        "MASK" => Some(bits >> bits.trailing_zeros()),
        "SHIFT" => Some(bits.trailing_zeros()),
        _ => None,
    }
}

/// Reads a name such as `TAMP_F32_E4_P0` or `TSLIC_F16V4_1x4_W1`.
fn amp_flags(name: &str) -> Option<AmpFlags> {
    let number = |part: &str, prefix: &str, range: std::ops::RangeInclusive<u8>| {
        part.strip_prefix(prefix)?
            .parse()
            .ok()
            .filter(|number| range.contains(number))
    };
    Some(match name.split('_').collect::<Vec<_>>()[..] {
        ["TAMP", format @ ("F16V4" | "F32"), engines, phase] => {
            let last = if format == "F32" { 7 } else { 3 };
            AmpFlags::amp(number(engines, "E", 1..=4)?, number(phase, "P", 0..=last)?)
        }
        ["TSLIC", "F16V4", engines, weights] => AmpFlags::slic(
            number(engines, "1x", 1..=4)?,
            number(weights, "W", 0..=3)?,
            0,
        ),
        _ => return None,
    })
}
