//! A launched case.

use std::sync::Arc;

use ipu_asm::{Diagnostic, DiskFiles, Severity};
use ipu_devtools::debug::inspect::View;
use ipu_devtools::debug::{Checks, Session};
use ipu_devtools::{Case, Error, Overrides, Program};
use ipu_emulator::Context;
use ipu_isa::abi::VertexKind;
use ipu_isa::{Cycles, Target};
use serde_json::{Value, json};

use super::handles::Handles;
use super::ids::{self, FrameId};
use super::request::Launch;
use super::sources::{Dialect, Sources, path_from_client};
use crate::debug::settings::Settings;

#[derive(Debug)]
pub(super) struct Debuggee {
    pub(super) case: Case,
    pub(super) program: Program,
    pub(super) session: Session,
    pub(super) sources: Sources,
    pub(super) handles: Handles,
    /// Those of the console.
    pub(super) settings: Settings,
    /// Without this, nothing stops the run.
    pub(super) is_debugged: bool,
    pub(super) stops_on_entry: bool,
    /// Whether the user has seen the run's end or fault, so that going on ends the session.
    pub(super) is_spent: bool,
}

impl Debuggee {
    pub(super) fn load(
        launch: &Launch,
        target: Option<Target>,
        dialect: Dialect,
    ) -> Result<Self, Vec<Diagnostic>> {
        let diagnostics = |error| match error {
            Error::Case(diagnostic) => vec![*diagnostic],
            Error::Code(diagnostics) => diagnostics,
        };
        let case = read_case(launch, target).map_err(diagnostics)?;
        let (checks, program) = match launch.check.unwrap_or(true) {
            true => (Checks::On, Program::build_to_check(&case, &DiskFiles)),
            false => (Checks::Off, Program::build(&case, &DiskFiles)),
        };
        let program = program.map_err(diagnostics)?;
        let session = Session::load(&case, &program, Arc::new(DiskFiles), checks);
        let mut session = session.map_err(diagnostics)?;
        if let Some(id) = launch.tile {
            (session.switch_tile(id)).map_err(|it| vec![Diagnostic::error(it.to_string())])?;
        }
        Ok(Self {
            session,
            sources: Sources::new(&program.image, dialect),
            case,
            program,
            handles: Handles::default(),
            settings: Settings::default(),
            is_debugged: !launch.no_debug,
            stops_on_entry: launch.stop_on_entry && !launch.no_debug,
            is_spent: false,
        })
    }

    /// The contexts that the launch can start.
    pub(super) fn threads(&self) -> Value {
        let contexts: &[_] = match self.program.widest_kind() {
            VertexKind::Worker => &[self.case.first_worker(), Context::SUPERVISOR],
            _ => &Context::ALL,
        };
        let tile = self
            .session
            .chip_outcome()
            .map(|_| self.session.info().tile);
        let tile = tile.map_or(String::new(), |id| format!("tile {id}, "));
        let thread = |&it| json!({ "id": ids::thread(it), "name": format!("{tile}{it}") });
        json!({ "threads": contexts.iter().map(thread).collect::<Value>() })
    }

    /// The tile as a frame sees it, or else the innermost frame of a context.
    pub(super) fn view(&self, frame: impl Into<FrameId>) -> View<'_> {
        let FrameId { context, index } = frame.into();
        let view = View::new(self.session.info(), self.session.tile(), context);
        (self.session.frames(context).nth(index)).map_or(view, |it| view.in_frame(it.scope))
    }

    /// The frame with an id or, without one, the selected frame.
    pub(super) fn frame(&self, id: Option<i64>) -> Result<FrameId, String> {
        let Some(id) = id else {
            let (context, index) = (self.session.selected(), self.session.selected_index());
            return Ok(FrameId { context, index });
        };
        let frame = FrameId::from_number(id)?;
        let known = self.session.frames(frame.context).nth(frame.index);
        (known.map(|_| frame)).ok_or_else(|| format!("there is no frame {id}"))
    }
}

fn read_case(launch: &Launch, target: Option<Target>) -> Result<Case, Error> {
    let directory = launch.cwd.as_deref().map(path_from_client);
    let directory = directory.unwrap_or_default();
    let path = directory.join(path_from_client(&launch.program));
    if path
        .extension()
        .is_none_or(|it| !it.eq_ignore_ascii_case("toml"))
    {
        let message = format!(
            "`program` must be a case file (.toml), not {}",
            path.display()
        );
        let help = "`ipu init` writes one for a source file";
        return Err(Diagnostic::error(message).help(help).into());
    }
    let mut overrides = Overrides::default();
    overrides.target = setting("target", launch.target.as_deref())?.or(target);
    overrides.point = setting("point", launch.point.as_deref())?.unwrap_or_default();
    overrides.includes = launch
        .includes
        .iter()
        .map(|it| directory.join(it))
        .collect();
    overrides.defines.clone_from(&launch.defines);
    let mut case = Case::read_with(&path, &DiskFiles, &overrides)?;
    case.max_cycles = (launch.max_cycles).map_or(case.max_cycles, |it| Cycles(it.get()));
    Ok(case)
}

fn setting<T>(name: &str, text: Option<&str>) -> Result<Option<T>, Error>
where
    T: std::str::FromStr<Err: std::fmt::Display>,
{
    let value = text.map(str::parse).transpose();
    value.map_err(|error| Diagnostic::error(format!("wrong `{name}`: {error}")).into())
}

/// One line on why a launch failed.
pub(super) fn first_error(diagnostics: &[Diagnostic]) -> String {
    let error = diagnostics.iter().find(|it| it.severity == Severity::Error);
    match error.map(|error| (&error.at, &error.message)) {
        Some((Some(at), message)) => format!("{}:{}: {message}", at.file, at.line),
        Some((None, message)) => message.clone(),
        None => "the case cannot be built".to_owned(),
    }
}
