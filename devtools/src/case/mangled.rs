//! The parameters that a mangled name gives its function.

use ipu_asm::Diagnostic;
use ipu_isa::abi::{FieldType, VertexKind};

use super::declaration::Declared;
use super::{Declaration, Returns};
use crate::symbols;

/// `None` if `symbol` is not the mangled name of a function. The parameters are `arg0` and so on.
pub(super) fn declaration(symbol: &str) -> Result<Option<Declaration>, String> {
    let Some(signature) = symbols::signature(symbol) else {
        return Ok(None);
    };
    let Some((head, list)) = split(&signature) else {
        return Ok(None);
    };
    let types = items(list);
    if types.contains(&"...") {
        return Err(format!(
            "`{signature}` cannot be called: it takes a variable number of arguments"
        ));
    }
    let name = symbols::readable(symbol);
    let parameters = types.iter().enumerate();
    Ok(Some(Declaration {
        // Only the name of a template's instance holds its result.
        result: match head.strip_suffix(&name).map(str::trim) {
            None | Some("") => Returns::Unknown,
            Some("void") => Returns::Nothing,
            Some(text) => Returns::of(declared("result", text)),
        },
        members: Vec::from_iter(parameters.map(|(n, text)| declared(&format!("arg{n}"), text))),
        name,
        kind: Ok(VertexKind::Worker),
        constraints: Vec::new(),
        is_compiled: false,
    }))
}

/// What precedes the parameters, and their list.
fn split(signature: &str) -> Option<(&str, &str)> {
    let (text, qualifiers) = signature.rsplit_once(')')?;
    // A static variable is named after the function that holds it.
    (!qualifiers.contains("::")).then_some(())?;
    let mut depth = 1;
    let start = text.rfind(|c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    })?;
    Some((&text[..start], &text[start + 1..]))
}

fn items(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let items = list.split(|c| {
        depth += i32::from("(<[".contains(c)) - i32::from(")>]".contains(c));
        c == ',' && depth == 0
    });
    items.map(str::trim).filter(|it| !it.is_empty()).collect()
}

fn declared(name: &str, text: &str) -> Declared {
    let text = with_short_vectors(text);
    let ty = parse(&text).ok_or_else(|| {
        let problem = format!("the mangled name does not say what `{text}` holds");
        Box::new(
            Diagnostic::error(problem).help("add the C++ that defines the function to `sources`"),
        )
    });
    Declared {
        name: name.to_owned(),
        ty,
        spelling: text,
        at: None,
        offset: None,
        record: None,
        passing: None,
    }
}

/// Writes `half __vector(4)` as `half4`.
fn with_short_vectors(text: &str) -> String {
    let vector = text.split_once(" __vector(");
    match vector.and_then(|(lane, rest)| Some((lane, rest.split_once(')')?))) {
        Some((lane, (lanes, rest))) => {
            let lane = lane
                .replace("unsigned ", "u")
                .replace("long long", "longlong");
            format!("{lane}{lanes}{rest}")
        }
        None => text.to_owned(),
    }
}

/// A pointer to what has no values to give points to bytes, and one to pointers to their addresses.
fn parse(text: &str) -> Option<FieldType> {
    let words = text.split(' ').filter(|&word| word != "restrict");
    let text = Vec::from_iter(words).join(" ");
    // A class from a namespace may share its last name with one of ours.
    let is_plain = !text.contains(['<', '(']) && !text.replace("poplar::", "").contains("::");
    let target = text.strip_suffix("&&").or(text.strip_suffix(['*', '&']));
    let fallback = match target {
        Some(target) if target.trim_end_matches(" const").ends_with('*') => "unsigned*",
        Some(target) if target.ends_with(" const") => "const unsigned char*",
        Some(_) => "unsigned char*",
        None if text.contains("(*)") || text.contains("(&)") => "unsigned char*",
        None => "",
    };
    let own = text.parse().ok().filter(|_| is_plain);
    own.or_else(|| fallback.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::save::spelling::parameter_type;

    fn read(symbol: &str) -> String {
        let function = declaration(symbol).unwrap().unwrap();
        let spell = |it: &Declared| it.ty.as_ref().map_or("?".into(), parameter_type);
        let result = match &function.result {
            Returns::Unknown => "?".into(),
            Returns::Nothing => "void".into(),
            Returns::Value(result) => spell(result),
        };
        let parameters = Vec::from_iter(function.members.iter().map(spell));
        format!("{result} {}({})", function.name, parameters.join(", "))
    }

    #[test]
    fn types_are_read_from_mangled_names() {
        for (symbol, expected) in [
            ("_Z1fv", "? f()"),
            (
                "_Z1fbahdy",
                "? f(bool, char, unsigned char, double, unsigned long long)",
            ),
            (
                "_ZN1a1b1fEPKDhS2_Dh",
                "? a::b::f(const half*, const half*, half)",
            ),
            ("_Z1fDv4_DhPS_PKDv2_j", "? f(half4, half4*, const uint2*)"),
            ("_Z1fRiRKfOs", "? f(int*, const float*, short*)"),
            (
                "_Z1fPPfPKvPFviiE",
                "? f(unsigned*, const unsigned char*, unsigned char*)",
            ),
            ("_Z1f4PairIifEi", "? f(?, int)"),
            ("_Z3maxIDhET_S0_S0_", "half max<half>(half, half)"),
            ("_Z4fillIiLi4EEvPT_", "void fill<int, 4>(int*)"),
        ] {
            assert_eq!(read(symbol), expected);
        }
    }

    #[test]
    fn other_symbols_declare_no_function() {
        for symbol in ["dot", "_Z", "_Z9f", "_ZN1a5tableE", "_ZZ1fiE5count"] {
            assert!(declaration(symbol).unwrap().is_none(), "{symbol}");
        }
        assert!(declaration("_Z3logPKcz").is_err());
    }
}
