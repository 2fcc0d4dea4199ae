//! What a vertex file gets from Graphcore's compiler and from the SDK's headers, which are not public.
//! Assembly reads these constants as header text, and inline asm looks them up by name.

use ipu_isa::{AmpFlags, BANK_BYTES, Csr, FpControl, Mode, Target, WORKERS};

/// The name and value of an integer macro.
type Constant = (String, u32);

/// What messages call the place of the predefined macros and of our headers.
pub(crate) const BUILT_IN: &str = "<built-in>";

const ADDRESS_BITS: u32 = 21;

/// Nothing here sizes a stack from these declarations, so the macros drop their arguments.
const STACK_SIZES: &str = "\
#define FUNCTION_IS_WORKER \"ax\"
.macro DEF_STACK_USAGE bytes_and_function:vararg
.endm
.macro DEF_STACK_SIZE_OWN bytes_and_function:vararg
.endm
";

/// The text of our stand-in for the SDK header of this name.
pub(crate) fn header(name: &str, target: Target) -> Option<String> {
    let (guard, body) = match name {
        "arch/gc_tile_defines.h" | "poplar/TileConstants.hpp" => ("TILE", defines(tile(target))),
        "poplar/AvailableVTypes.h" => ("VECTOR_TYPES", defines(vector_types(target))),
        "poplar/StackSizeDefs.hpp" => ("STACK_SIZES", STACK_SIZES.to_owned()),
        _ => return None,
    };
    let guard = format!("__IPU_BUILT_IN_{guard}__");
    Some(format!("#ifndef {guard}\n#define {guard}\n{body}#endif\n"))
}

/// The `#define` lines that every assembly file starts with.
pub(crate) fn predefined(target: Target) -> String {
    defines(compiler(target)) + include_str!("sdk/clang.h")
}

/// Every integer macro of Graphcore's compiler and of the SDK's headers, with its value.
pub fn constants(target: Target) -> impl Iterator<Item = (String, u32)> {
    compiler(target)
        .chain(tile(target))
        .chain(vector_types(target))
}

fn defines(constants: impl Iterator<Item = Constant>) -> String {
    let line = |(name, value)| format!("#define {name} {value}\n");
    constants.map(line).collect()
}

fn named<const N: usize>(rows: [(&'static str, u32); N]) -> impl Iterator<Item = Constant> {
    rows.into_iter().map(|(name, value)| (name.into(), value))
}

fn compiler(target: Target) -> impl Iterator<Item = Constant> {
    let digits = target.name().chars().filter_map(|c| c.to_digit(10));
    let version = digits.fold(0, |number, digit| 10 * number + digit);
    named([
        ("__IPU__", 1),
        ("__POPC__", 1),
        ("__IPU_ARCH_VERSION__", version),
        (
            "__IPU_REPEAT_COUNT_SIZE__",
            target.max_repeat().count_ones(),
        ),
    ])
}

/// The compact vector layouts of a target. A layout that it lacks is left undefined.
fn vector_types(target: Target) -> impl Iterator<Item = Constant> {
    let every_target = named([
        ("VECTOR_AVAIL_SHORT_SPAN", 1),
        ("VECTOR_AVAIL_SCALED_PTR128", 1),
    ]);
    // Their pointers and offsets are too narrow for the memory of a Mk2 tile.
    let mk1_only = named([
        ("VECTOR_AVAIL_SCALED_PTR32", 1),
        ("VECTOR_AVAIL_SCALED_PTR64", 1),
        ("VECTORLIST_AVAIL_DELTAN", 1),
    ]);
    every_target.chain(mk1_only.filter(move |_| target == Target::Ipu1))
}

fn tile(target: Target) -> impl Iterator<Item = Constant> {
    let plain = named([
        ("CTXT_WORKERS", WORKERS as u32),
        ("TMEM_REGION0_BASE_ADDR", target.memory().start.0),
        ("TMEM_ELEMSIZE", BANK_BYTES),
        ("TMEM_BYTE_MAX_ADDRESS_WIDTH", ADDRESS_BITS),
        ("TMEM_FULL_ADDRESS_MASK", (1 << ADDRESS_BITS) - 1),
        ("NUM_STRIDE_BITS", 10),
        ("TEXCH_SYNCZONE_LOCAL", ipu_isa::exchange::zone::LOCAL),
        ("TEXCH_SYNCZONE_INTERNAL", ipu_isa::exchange::zone::INTERNAL),
        ("CSR_UPPER_MASK", 0xff),
        ("TSTACC_P0", 0),
        ("TSTACC_P1", 1),
        ("TISTACC_P0", 0),
        ("TISTACC_P1", 1),
    ]);
    plain.chain(csrs(target)).chain(amp_flags())
}

/// `CSR_W_FP_CTL__INDEX`, `CSR_W_FP_CTL__ESR__SHIFT`, `CSR_W_FP_CTL__ESR__MASK` and the like.
fn csrs(target: Target) -> Vec<Constant> {
    let mut constants = Vec::new();
    for (letter, mode) in [('W', Mode::Worker), ('S', Mode::Supervisor)] {
        let present = |csr: &&Csr| csr.exists_in(mode) && csr.first_target() <= target;
        for &csr in Csr::ALL.iter().filter(present) {
            let stem = format!("CSR_{letter}_{}", csr.name());
            constants.push((format!("{stem}__INDEX"), csr.index().into()));
            for (field, bits) in fields(csr, target) {
                let shift = bits.trailing_zeros();
                constants.push((format!("{stem}__{field}__SHIFT"), shift));
                constants.push((format!("{stem}__{field}__MASK"), bits >> shift));
            }
        }
    }
    constants
}

/// The name of each field of a CSR, with its bits in place.
fn fields(csr: Csr, target: Target) -> Vec<(&'static str, u32)> {
    let each = |flags: FpControl| flags.iter_names().map(|(name, bit)| (name, bit.bits()));
    let sticky = FpControl::INV | FpControl::DIV0 | FpControl::OFLO;
    match csr {
        Csr::Wsr => vec![("CTXTID_M1", 0b111)],
        Csr::RepeatCount => vec![("VALUE", target.max_repeat())],
        Csr::FpCtl | Csr::FpIctl => each(FpControl::all()).collect(),
        Csr::FpSts => each(sticky).collect(),
        Csr::FpClr => each(sticky).chain([("ZAACC", 1 << 3)]).collect(),
        _ => Vec::new(),
    }
}

/// The last operands of the AMP and SLIC instructions.
fn amp_flags() -> Vec<Constant> {
    let mut constants = Vec::new();
    let mut add = |name, flags: AmpFlags| constants.push((name, flags.0.into()));
    for engines in 1..=4 {
        for (format, phases) in [("F8V8", 4), ("F16V4", 4), ("F32", 8)] {
            for phase in 0..phases {
                let name = format!("TAMP_{format}_E{engines}_P{phase}");
                add(name, AmpFlags::amp(engines, phase));
            }
        }
        for weights in 0..4 {
            let name = format!("TSLIC_F16V4_1x{engines}_W{weights}");
            add(name, AmpFlags::slic(engines, weights, 0));
            for phase in 0..2 {
                let name = format!("TSLIC_F32_1x{engines}_W{weights}_P{phase}");
                add(name, AmpFlags::slic(engines, weights, phase));
            }
        }
    }
    constants
}
