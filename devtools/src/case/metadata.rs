//! The byte that tells compiled code the format and scale of a `quarter` field.

use ipu_isa::Target;
use ipu_isa::abi::{Access, FieldType, Scalar, Shape};

use super::{Case, Field, Origin, field};
use crate::data::{Data, Grouping};

/// What follows the name of a field in that of its metadata.
pub(super) const SUFFIX: &str = ".metadata";

/// Adds a field `x.metadata` for each field `x` of quarters that the compiler laid out. The pointer
/// to it follows that to the data.
pub(super) fn add(case: &mut Case, target: Target) {
    let scale = case.fp8.as_ref().map_or(0, |fp8| fp8.value.scale);
    let metadata = |field: &Field| {
        let (Scalar::F8(format), Some(offset)) = (field.ty.element.scalar, field.offset) else {
            return None;
        };
        let mut ty: FieldType = "Input<unsigned char>".parse().ok()?;
        if field.ty.access.is_writable() {
            ty.access = Access::InOut;
        }
        let byte = (format as u8) << 7 | (scale.cast_unsigned() & 0x3f);
        let name = field.name.with(format!("{}{SUFFIX}", field.name.value));
        (!matches!(field.ty.shape, Shape::Value(_))).then(|| Field {
            data: Data::new(Scalar::U8, Grouping::Single, vec![byte]),
            origin: Origin::Given,
            offset: Some((offset + field.ty.size(target)).next_multiple_of(4)),
            ..field::returned(name, ty)
        })
    };
    let added = Vec::from_iter(case.fields.iter().filter_map(metadata));
    // A vertex may set the metadata of its outputs, but no case has to expect that.
    let writable = added.iter().filter(|it| it.ty.access.is_writable());
    (case.scratch).extend(writable.map(|it| it.name.value.clone()));
    case.fields.extend(added);
}
