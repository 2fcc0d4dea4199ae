//! Lists of C++ variables and of their members, and descriptions of their types.

use std::collections::HashSet;

use super::ty::Kind;
use crate::debug::inspect::error::Result;
use crate::debug::inspect::item::Item;
use crate::debug::inspect::variable::Children;
use crate::debug::inspect::{Expr, Format, Variable, View};

impl View<'_> {
    /// The type of an expression, or the type that the text names. With `is_full`, a class or an
    /// enum comes with its members, on several lines.
    pub fn describe_type(self, text: &str, is_full: bool) -> Result<String> {
        let image = self.image();
        match text.parse::<Expr>().and_then(|expr| self.item(&expr.root)) {
            Ok(Item::Object(object)) if is_full => Ok(object.ty.definition(image)),
            Ok(item) => Ok(self.type_name(&item)),
            Err(error) => match self.type_named(text.trim()).ok_or(error)? {
                ty if is_full => Ok(ty.definition(image)),
                ty => Ok(ty.name(image)),
            },
        }
    }

    /// For completion, the members of the C++ variables in scope and their own: `p->at`, `p->at.x`.
    pub fn member_paths(self) -> Vec<String> {
        let members = |path: &String| {
            let item = path.parse::<Expr>().and_then(|expr| self.item(&expr.root));
            let (Ok(Children::Named(names)), Ok(Item::Object(object))) =
                (item.as_ref().map(|item| self.children_of(item)), &item)
            else {
                return Vec::new();
            };
            let is_pointer = matches!(self.kind(object), Kind::Pointer(_));
            let step = if is_pointer { "->" } else { "." };
            Vec::from_iter(names.iter().map(|name| format!("{path}{step}{name}")))
        };
        let mut paths = Vec::from_iter(self.source_names().iter().flat_map(members));
        paths.extend(Vec::from_iter(paths.iter().flat_map(members)));
        paths
    }

    /// The arguments or the other variables of the frame in scope, without those that are hidden.
    pub(in crate::debug::inspect) fn locals(
        self,
        are_arguments: bool,
        format: Format,
    ) -> Vec<Variable> {
        let mut seen = HashSet::new();
        let variables = self.frame_variables().into_iter();
        let visible = variables.filter(|(it, _)| seen.insert(it.name.clone()));
        let wanted = visible.filter(|(it, _)| it.is_argument == are_arguments);
        wanted
            .map(|(it, _)| self.named_entry(&it.name, &it.name, format))
            .collect()
    }

    /// The globals that the user's code defines.
    pub(in crate::debug::inspect) fn globals(self, format: Format) -> Vec<Variable> {
        let names = self.image().source_globals().iter().map(|it| &it.name);
        let is_ours = |name: &str| {
            ["__", "std::", "poplar::"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        let names = names.filter(|name| !name.is_empty() && !is_ours(name));
        names
            .map(|name| self.named_entry(name, &format!("::{name}"), format))
            .collect()
    }

    fn named_entry(self, name: &str, written: &str, format: Format) -> Variable {
        let expr = Expr::name(written);
        Variable {
            name: name.to_owned(),
            ..self.entry(&expr, self.item(&expr.root), format)
        }
    }
}
