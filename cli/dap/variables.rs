//! Scopes, variables and expressions.

use ipu_devtools::debug::inspect::{Assignment, ExprError, Format, Group};
use serde_json::{Value, json};

use super::client::Reply;
use super::debuggee::Debuggee;
use super::handles::{Handle, Parent};
use super::ids::FrameId;
use super::request::{ValueFormat, VariableFilter, Variables};

const GROUPS: [(&str, Group); 8] = [
    ("Locals", Group::Locals),
    ("Arguments", Group::Arguments),
    ("Fields", Group::Fields),
    ("Globals", Group::Globals),
    ("Registers", Group::Registers),
    ("CSRs", Group::Csrs),
    ("Accumulators", Group::Accumulators),
    ("Weights", Group::Weights),
];

pub(super) fn format(format: Option<ValueFormat>) -> Format {
    match format {
        Some(ValueFormat { hex: true }) => Format::Hex,
        _ => Format::Natural,
    }
}

fn message(error: ExprError) -> String {
    error.to_string()
}

impl Debuggee {
    pub(super) fn scopes(&mut self, frame: FrameId) -> Value {
        let view = self.view(frame);
        let groups = GROUPS.into_iter();
        let groups = groups.filter(|&(_, it)| !view.variables(it, Format::Natural).is_empty());
        let mut parents: Vec<_> = groups.map(|(name, it)| (name, Parent::Group(it))).collect();
        parents.push(("Barrel", Parent::Barrel));
        let scopes = parents.into_iter().map(|(name, parent)| {
            let hint = match parent {
                Parent::Group(Group::Locals) => Some("locals"),
                Parent::Group(Group::Arguments | Group::Fields) => Some("arguments"),
                Parent::Group(Group::Registers) => Some("registers"),
                _ => None,
            };
            json!({
                "name": name,
                "presentationHint": hint,
                "variablesReference": self.handles.reference(frame, parent),
                "expensive": false,
            })
        });
        json!({ "scopes": scopes.collect::<Value>() })
    }

    pub(super) fn variables(&mut self, request: &Variables) -> Reply {
        let reference = request.variables_reference;
        let Handle { frame, parent, .. } = self.handles.get(reference)?;
        let (frame, format) = (*frame, format(request.format));
        let unwanted = match parent {
            Parent::Value(_, true) => VariableFilter::Named,
            _ => VariableFilter::Indexed,
        };
        let (start, count) = match request.count {
            0 => (request.start, usize::MAX),
            count => (request.start, count),
        };
        let view = self.view(frame);
        let variables = match parent {
            _ if request.filter == Some(unwanted) => Vec::new(),
            Parent::Barrel => {
                let page: Value = self.barrel().into_iter().skip(start).take(count).collect();
                return Ok(json!({ "variables": page }));
            }
            Parent::Group(group) => {
                let all = view.variables(*group, format);
                all.into_iter().skip(start).take(count).collect()
            }
            Parent::Value(text, _) => (text.parse())
                .and_then(|expr| view.children(&expr, start..start.saturating_add(count), format))
                .map_err(message)?,
        };
        let variables = variables.into_iter().map(|variable| {
            let name = match &variable.aliases[..] {
                [] => variable.name.clone(),
                aliases => format!("{} ({})", aliases.join(", "), variable.name),
            };
            let mut body = self.handles.describe(frame, &variable, "value");
            body["name"] = json!(name);
            body["evaluateName"] = json!(variable.expr.to_string());
            let shown = &mut self.handles.handles[reference - 1].children;
            shown.insert(name, variable.expr);
            body
        });
        Ok(json!({ "variables": variables.collect::<Value>() }))
    }

    fn barrel(&self) -> Vec<Value> {
        let slots = self.view(self.session.selected()).barrel().into_iter();
        let slots = slots.map(|slot| {
            let holder = slot.holder.map_or("empty".to_owned(), |state| {
                let code = state.code.map(|code| format!(": {}", code.text));
                format!(
                    "{}, {}{}",
                    state.context,
                    state.doing,
                    code.unwrap_or_default()
                )
            });
            let turn = if slot.is_next { " (next)" } else { "" };
            (format!("slot {}", slot.position), holder + turn)
        });
        let cycle = ("cycle".to_owned(), self.session.cycle().0.to_string());
        let rows = std::iter::once(cycle).chain(slots).map(|(name, value)| {
            let hint = json!({ "attributes": ["readOnly"] });
            json!({ "name": name, "value": value, "variablesReference": 0, "presentationHint": hint })
        });
        rows.collect()
    }

    pub(super) fn evaluate(&mut self, frame: FrameId, text: &str, format: Format) -> Reply {
        let variable = (text.parse()).and_then(|expr| self.view(frame).evaluate(&expr, format));
        Ok((self.handles).describe(frame, &variable.map_err(message)?, "result"))
    }

    /// Changes the tile, and gives the target's new value.
    pub(super) fn assign(
        &mut self,
        frame: FrameId,
        target: &str,
        value: &str,
        format: Format,
    ) -> Reply {
        let assignment = Assignment {
            target: target.parse().map_err(message)?,
            value: value.parse().map_err(message)?,
        };
        for edit in self.view(frame).edits(&assignment).map_err(message)? {
            self.session.edit(edit).map_err(|error| error.to_string())?;
        }
        let variable = self.view(frame).evaluate(&assignment.target, format);
        Ok((self.handles).describe(frame, &variable.map_err(message)?, "value"))
    }
}
