//! The section that records inline `asm` statements: strings of tab-separated fields.

use ipu_isa::{Mode, RegisterGroup};

use super::ElfError;
use crate::object::{InlineOperand, InlineStatement, OperandLocation};
use crate::object::{Section, SectionKind};

pub(super) const SECTION: &str = ".ipu.inline";

pub(super) fn encode(statements: &[InlineStatement]) -> Option<Section> {
    let mut section = Section::new(SECTION, SectionKind::Metadata);
    let mut record = |fields: &[&str]| {
        let fields: Vec<_> = fields
            .iter()
            .map(|field| field.replace(['\t', '\0'], " "))
            .collect();
        section.bytes.extend(fields.join("\t").bytes().chain([0]));
    };
    for it in statements {
        let (number, line) = (it.number.to_string(), it.line.to_string());
        record(&[
            "statement",
            &number,
            &it.symbol,
            &line,
            &it.mode.to_string(),
        ]);
        for it in &it.operands {
            let place = it.location.to_string();
            record(&["operand", &it.name, &it.constraint, &place, &it.expression]);
        }
        for clobber in &it.clobbers {
            record(&["clobber", &clobber.to_string()]);
        }
    }
    (!statements.is_empty()).then_some(section)
}

pub(super) fn decode(bytes: &[u8]) -> Result<Vec<InlineStatement>, ElfError> {
    let mut statements = Vec::new();
    let text = String::from_utf8_lossy(bytes);
    for (index, record) in text.split_terminator('\0').enumerate() {
        let damaged = || ElfError::Damaged(format!("record {index} of {SECTION} makes no sense"));
        add_record(&mut statements, record).ok_or_else(damaged)?;
    }
    Ok(statements)
}

fn add_record(statements: &mut Vec<InlineStatement>, record: &str) -> Option<()> {
    let register = |name: &str| RegisterGroup::from_name(name.strip_prefix('$')?);
    match record.split('\t').collect::<Vec<_>>()[..] {
        ["statement", number, symbol, line, mode] => statements.push(InlineStatement {
            number: number.parse().ok()?,
            symbol: symbol.to_owned(),
            line: line.parse().ok()?,
            mode: [Mode::Worker, Mode::Supervisor]
                .into_iter()
                .find(|known| known.to_string() == mode)?,
            operands: Vec::new(),
            clobbers: Vec::new(),
        }),
        ["operand", name, constraint, location, expression] => {
            let constant = || location.parse().ok().map(OperandLocation::Constant);
            statements.last_mut()?.operands.push(InlineOperand {
                name: name.to_owned(),
                constraint: constraint.to_owned(),
                expression: expression.to_owned(),
                location: register(location)
                    .map(OperandLocation::Register)
                    .or_else(constant)?,
            });
        }
        ["clobber", name] => statements.last_mut()?.clobbers.push(register(name)?),
        _ => return None,
    }
    Some(())
}
