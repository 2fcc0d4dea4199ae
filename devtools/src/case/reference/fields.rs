//! Giving the data of a case to the fields or parameters of its reference, by name.

use ipu_isa::abi::{Access, FieldType, Scalar, Shape};

use super::ReferenceProgram;
use crate::case::declaration::Declared;
use crate::case::{
    Case, DEFAULT_MAX_CYCLES, Declaration, Entry, Field, Located, Origin, Returns, field, function,
    metadata, record,
};
use crate::data::{Data, Grouping, Literal};
use crate::error::{Error, Result, choices};

/// `x_size` is the number of elements of `x`, which a pointer does not carry.
const SIZE: &str = "_size";

/// A case under test, as its reference sees it.
pub(super) struct Subject<'a> {
    pub(super) case: &'a Case,
    /// The names of its outputs, with a field of structs given member by member.
    pub(super) outputs: &'a [String],
    /// The name of the reference.
    pub(super) name: &'a Located<String>,
}

impl Subject<'_> {
    /// The case that runs `reference` on the same inputs.
    pub(super) fn case_of(&self, reference: &ReferenceProgram) -> Result<Case> {
        let (own, mut case) = (self.case, reference.case.clone());
        (case.fp, case.seed, case.stack) = (own.fp, own.seed, own.stack);
        case.fp8.clone_from(&own.fp8);
        case.state = Vec::from_iter(own.state.iter().filter(|it| it.is_input()).cloned());
        case.launch.tile = own.launch.tile;
        case.launch.generators = own.launch.generators;
        case.scratch.clone_from(&own.scratch);
        case.intended_races.clone_from(&own.intended_races);
        // A tight limit is meant for the code under test, which is usually the faster.
        case.max_cycles = own.max_cycles.max(DEFAULT_MAX_CYCLES);
        case.overlap = own.overlap;
        case.interrupt.clone_from(&own.interrupt);
        case.fields = match &reference.declaration {
            Some(declaration) => self.declared(declaration)?,
            None => own.fields.clone(),
        };
        let keeps_addresses = self.shares_memory();
        for field in &mut case.fields {
            if !keeps_addresses {
                (field.address, field.table_address) = (None, None);
                field.row_addresses.clear();
            }
            if self.starts_unset(field) {
                field.ty.access = Access::Output;
            }
        }
        if (reference.declaration.as_ref()).is_some_and(|it| it.is_compiled) {
            metadata::add(&mut case, reference.program.image.target());
        }
        Ok(case)
    }

    /// Whether the reference may do without this field or output.
    pub(super) fn is_optional(&self, field: &Field) -> bool {
        let name = &field.name.value;
        let is_expected = |name: &String| self.case.expects(name);
        let mut members = field.columns.iter().map(|it| &it.field.name.value);
        self.case.is_scratch(name)
            || self.case.is_temporary(field)
            || matches!(field.origin, Origin::Packed(_))
            || name.ends_with(metadata::SUFFIX)
            || is_expected(name)
            || (!field.columns.is_empty() && members.all(is_expected))
    }

    /// Fields that overlap are a part of the input, so only then do the addresses matter.
    fn shares_memory(&self) -> bool {
        let pins = self.case.fields.iter().filter_map(|it| it.address.as_ref());
        let mut pins = Vec::from_iter(pins.map(|it| it.value));
        pins.sort_unstable();
        self.case.overlap || pins.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Whether the reference must write all of `field`. A pointer's type does not say so.
    fn starts_unset(&self, field: &Field) -> bool {
        let is_vertex = matches!(self.case.entry.value, Entry::Vertex { .. });
        let own = self.field(&field.name.value);
        field.origin == Origin::Blank
            && field.ty.access.is_writable()
            && own.is_some_and(|own| !is_vertex || own.ty.access == Access::Output)
    }

    fn field(&self, name: &str) -> Option<&Field> {
        self.case.fields.iter().find(|it| it.name.value == name)
    }

    fn is_output(&self, field: &Field) -> bool {
        let first = field.columns.first().map_or(field, |it| &it.field);
        self.outputs.contains(&first.name.value)
    }

    fn differs(&self, how: &str, cure: impl Into<String>) -> Error {
        let message = format!("the reference `{}` {how}", self.name.value);
        self.name.error(message).help(cure).into()
    }

    fn declared(&self, declaration: &Declaration) -> Result<Vec<Field>> {
        let members = declaration.members.iter().map(|it| self.member(it));
        let mut fields = members.collect::<Result<Vec<_>>>()?;
        if let Returns::Value(declared) = &declaration.result {
            let ty = declared.ty.clone().map_err(Error::Case)?;
            let result = function::result(&self.name.with(ty), Some(declared), &fields)?;
            let own = self
                .field(&result.name.value)
                .filter(|it| self.is_output(it));
            let Some(own) = own else {
                let how = "returns a value, and the case has no output `result`";
                return Err(self.differs(how, "make it `void`, and give outputs through pointers"));
            };
            let data = regrouped(&own.data, &ty).filter(|_| has_same_members(own, declared, &ty));
            let data = data.ok_or_else(|| self.other_type(own, &ty))?;
            fields.push(Field { data, ..result });
        }
        let columns = record::columns(&fields);
        let has = |own: &Field| {
            (fields.iter().chain(columns.iter())).any(|it| it.name.value == own.name.value)
        };
        let is_taken = |own: &Field| {
            has(own) || !own.columns.is_empty() && own.columns.iter().all(|it| has(&it.field))
        };
        let mut own = self.case.fields.iter();
        match own.find(|it| !is_taken(it) && !self.is_optional(it)) {
            Some(lacking) => Err(self.differs(
                &format!("lacks `{}`", lacking.name.value),
                "a reference has all the fields of the case, except those in `scratch` and outputs that have expected values",
            )),
            None => Ok(fields),
        }
    }

    /// What the case has for `declared`. A struct is one parameter of a function, but each of its
    /// members is a field of a vertex.
    fn input(&self, declared: &Declared, ty: FieldType) -> Option<Field> {
        let (name, fields) = (&declared.name, &self.case.fields);
        let gathered = || {
            let members = declared.record.as_ref()?;
            record::gathered(self.name.with(name.clone()), ty, members, fields)
        };
        (self.field(name).cloned())
            .or_else(|| record::member(name, fields))
            .or_else(gathered)
    }

    fn member(&self, declared: &Declared) -> Result<Field> {
        let mut ty = declared.ty.clone().map_err(Error::Case)?;
        let own = self.input(declared, ty);
        let Some(own) = own
            .as_ref()
            .filter(|it| !matches!(it.origin, Origin::Packed(_)))
        else {
            return self.size(declared, ty);
        };
        if let (Scalar::F8(_), given @ Scalar::F8(_)) = (ty.element.scalar, own.data.scalar()) {
            ty.element.scalar = given;
        }
        let is_value = matches!(ty.shape, Shape::Value(_));
        let fits =
            has_same_members(own, declared, &ty) && !(is_value && own.origin == Origin::Returned);
        let data = regrouped(&own.data, &ty).filter(|_| fits);
        let mut field = own.clone();
        field.data = data.ok_or_else(|| self.other_type(own, &ty))?;
        if ty.access.is_writable() && !self.is_output(own) {
            ty.access = Access::Input;
        }
        (field.ty, field.offset) = (ty, declared.offset);
        field.passing.clone_from(&declared.passing);
        if field.origin == Origin::Returned {
            field.origin = Origin::Blank;
        }
        if is_value {
            field.address = None;
        }
        if !matches!(field.data.grouping(), Grouping::Rows(_)) {
            field.table_address = None;
            field.row_addresses.clear();
        }
        Ok(field)
    }

    /// The value of a parameter `x_size`. Any other name that the case lacks is an error.
    fn size(&self, declared: &Declared, ty: FieldType) -> Result<Field> {
        let (name, scalar) = (&declared.name, ty.element.scalar);
        let is_count = ty.shape == Shape::Value(1) && ty.element.lanes == 1 && !scalar.is_float();
        let of = name.strip_suffix(SIZE).and_then(|it| self.field(it));
        let Some(of) = of.filter(|_| is_count) else {
            let names = Vec::from_iter(self.case.fields.iter().map(|it| &*it.name.value));
            let cure = choices(name, "fields", &names);
            let cure = format!("{cure}; an integer `NAME{SIZE}` gets the length of a field");
            return Err(self.differs(&format!("has `{name}`, which the case lacks"), cure));
        };
        let count = of.data.values().len() / of.ty.element.lanes as usize;
        let value = Literal::Integer(count as i128).to_value(scalar);
        let value = value.map_err(|error| {
            self.differs(
                &format!("cannot take `{name}`: {error}"),
                "make it `unsigned`",
            )
        })?;
        Ok(Field {
            data: Data::collect(scalar, Grouping::Single, [value]),
            origin: Origin::Given,
            offset: declared.offset,
            ..field::returned(self.name.with(name.clone()), ty)
        })
    }

    fn other_type(&self, own: &Field, ty: &FieldType) -> Error {
        let [theirs, ours] = [ty, &own.ty].map(crate::save::spelling::field_type);
        let name = &own.name.value;
        if own.is_by_worker() && self.case.statements.on_all_workers {
            return self.differs(
                &format!("has `{name}` as `{theirs}`, which cannot hold one `{ours}` for each of six workers"),
                "the reference runs once, so take the six values through a pointer",
            );
        }
        if !own.columns.is_empty() {
            let members = Vec::from_iter(own.columns.iter().map(|it| &*it.field.name.value));
            return self.differs(
                &format!("has `{name}` in a type that cannot hold the case's structs"),
                format!(
                    "it needs as many structs, with these members in the same types and order: {}",
                    members.join(", ")
                ),
            );
        }
        self.differs(
            &format!("has `{name}` as `{theirs}`, which cannot hold the case's `{ours}`"),
            "layouts may differ, but the numbers must be of one type, and as many",
        )
    }
}

/// The same values as a field of type `ty` holds them, if it can.
fn regrouped(data: &Data, ty: &FieldType) -> Option<Data> {
    let (count, lanes) = (data.values().len(), ty.element.lanes as usize);
    let grouping = match (ty.shape, data.grouping()) {
        (Shape::Value(1) | Shape::Scalar, _) if count == 1 && lanes == 1 => Grouping::Single,
        (Shape::Value(length), _) if count == length as usize * lanes => Grouping::Flat,
        (Shape::Scalar, _) if count == lanes => Grouping::Flat,
        (Shape::Vector(_), _) if count.is_multiple_of(lanes) => Grouping::Flat,
        (Shape::Nested { .. } | Shape::List { .. }, Grouping::Rows(rows))
            if rows.iter().all(|it| it.is_multiple_of(lanes)) =>
        {
            data.grouping().clone()
        }
        _ => return None,
    };
    (data.scalar() == ty.element.scalar)
        .then(|| Data::new(data.scalar(), grouping, data.bytes().to_vec()))
}

/// Whether both hold numbers, or both hold structs of the same members.
fn has_same_members(own: &Field, declared: &Declared, ty: &FieldType) -> bool {
    let Some(record) = &declared.record else {
        return own.columns.is_empty();
    };
    let theirs = record.members.iter();
    let theirs = theirs.map(|it| {
        (
            format!("{}.{}", declared.name, it.name),
            it.ty.element.scalar,
        )
    });
    let ours = own.columns.iter().map(|it| &it.field);
    own.ty.element == ty.element
        && theirs.eq(ours.map(|it| (it.name.value.clone(), it.data.scalar())))
}
