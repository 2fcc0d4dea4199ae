//! What can follow a dot: other readings of the same bits, the fields of a CSR, and `size`.

use ipu_isa::abi::Scalar;
use ipu_isa::{Address, Csr, FpControl, RegisterFile};

use super::View;
use super::error::{Result, unknown, unsuitable};
use super::item::{Home, Item, Stored, Type, value_of};

const READINGS: [(&str, Scalar); 6] = [
    ("i", Scalar::I32),
    ("u", Scalar::U32),
    ("f", Scalar::F32),
    ("h", Scalar::F16),
    ("s", Scalar::U16),
    ("b", Scalar::U8),
];

/// The name, lowest bit and width of a field of a CSR.
type CsrField = (&'static str, u32, u32);

pub(super) fn csr_type(csr: Csr) -> Type {
    use Csr::*;
    match csr {
        Pc | VertexBase | WorkerBase | RepeatFirst | RepeatEnd | Cccsload | Worker0Base
        | Worker1Base | Worker2Base | Worker3Base | Worker4Base | Worker5Base => {
            Type::Pointer(None)
        }
        Tas => Type::Words(RegisterFile::Aux, 1),
        _ => Type::Scalar(Scalar::U32),
    }
}

fn csr_fields(csr: Csr) -> Vec<CsrField> {
    let flags = |flags: FpControl| {
        let named = flags.iter_names();
        named
            .map(|(name, flag)| (name, flag.bits().trailing_zeros(), 1))
            .collect()
    };
    match csr {
        Csr::FpCtl | Csr::FpIctl => flags(FpControl::all()),
        Csr::FpSts => flags(FpControl::INV | FpControl::DIV0 | FpControl::OFLO),
        Csr::Wsr => vec![("CTXTID_M1", 0, 3), ("ETYPE", 4, 4), ("ERPT", 9, 1)],
        Csr::Ssr => vec![("LC", 0, 1), ("RAERR", 3, 1), ("ETYPE", 4, 4)],
        Csr::FpNfmt | Csr::FpInfmt => vec![("CWEI_FMT", 0, 1), ("ARF_FMT", 1, 1)],
        Csr::CtxtSts => {
            let contexts = ["SU", "W0", "W1", "W2", "W3", "W4", "W5"].into_iter();
            contexts
                .zip(0..)
                .map(|(name, at)| (name, 2 * at, 2))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The fields, if this is the whole of a CSR.
fn fields_of(stored: Stored) -> Vec<CsrField> {
    match (stored.home, stored.ty) {
        (Home::Csr(_, csr), Type::Scalar(Scalar::U32)) => csr_fields(csr),
        _ => Vec::new(),
    }
}

/// The fields of a CSR that are not zero: `INV NANOO`, `LC ETYPE=8`.
pub(super) fn decoded(stored: Stored, bits: u32) -> Option<String> {
    let shown = fields_of(stored)
        .into_iter()
        .filter_map(
            |(name, shift, width)| match bits >> shift & ((1 << width) - 1) {
                0 => None,
                _ if width == 1 => Some(name.to_owned()),
                value => Some(format!("{name}={value}")),
            },
        );
    Some(shown.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

/// The members that a view lists below an item.
pub(super) fn listed_members(item: &Item) -> Vec<&'static str> {
    let &Item::Stored(stored) = item else {
        return Vec::new();
    };
    match stored.ty {
        Type::Words(RegisterFile::Main, 2) => vec!["i", "u", "s", "packed"],
        Type::Words(..) => vec!["i", "u", "f", "h"],
        _ => fields_of(stored).iter().map(|field| field.0).collect(),
    }
}

/// The three addresses of 21 bits that `tapack` puts in a pair of registers.
pub(super) fn unpack(pair: &[u8]) -> [Address; 3] {
    let bits = value_of(Scalar::U64, pair).bits();
    let (low, high) = (bits as u32, (bits >> 32) as u32);
    [low, high, low >> 21 | high >> 21 << 11].map(|word| Address(word & 0x1f_ffff))
}

impl<'a> View<'a> {
    pub(super) fn member(self, base: &Item<'a>, name: &str) -> Result<Item<'a>> {
        let stored = match (base, base.len()) {
            (_, Some(count)) if name == "size" => return Ok(Item::integer(count as u64)),
            (Item::Object(object), _) => return self.member_of(object, name),
            (Item::Stored(stored), _) => *stored,
            (Item::Number(number), _) => Stored::of_number(*number),
            _ => return Err(unknown("member", name, &["size"])),
        };
        let (size, fields) = (stored.ty.size(), fields_of(stored));
        if let Some(&(_, shift, width)) = fields.iter().find(|it| it.0.eq_ignore_ascii_case(name)) {
            return Ok(stored.with_type(Type::Bits { shift, width }).into());
        }
        if name == "packed" {
            if size != 8 {
                return unsuitable("`.packed` needs 8 bytes, such as `$m2:3`");
            }
            let pointers =
                unpack(&stored.bytes(self.tile)?).map(|it| Stored::pointer(it, None).into());
            return Ok(Item::List(pointers.into()));
        }
        let Some(&(_, scalar)) = READINGS.iter().find(|reading| reading.0 == name) else {
            let mut known: Vec<_> = fields.iter().map(|field| field.0).collect();
            known.extend(READINGS.map(|reading| reading.0));
            known.extend(["size", "packed"]);
            return Err(unknown("member", name, &known));
        };
        let stored = match stored.ty {
            Type::Bits { .. } => Stored::of_value(stored.value(self.tile)?),
            _ => stored,
        };
        let ty = match (size / scalar.size(), size % scalar.size()) {
            (1, 0) => Type::Scalar(scalar),
            (count, 0) => Type::Array(scalar.into(), count),
            _ => return unsuitable(format!("{size} bytes cannot be read as `{scalar}`")),
        };
        Ok(stored.with_type(ty).into())
    }
}
