//! Decides what to compile, by following undefined symbols until no file supplies any more.

use ipu_asm::{Diagnostic, LinkOptions, Object, lacking_symbols};
use ipu_isa::abi::entry_symbol;

use super::compile::{Compiled, Root, Uses};
use super::survey::Role;
use super::{Error, ErrorKind, Unit, Wanted};

impl Unit {
    /// Compiles what is wanted, and all of the file that it uses.
    pub fn compile(&self, wanted: &[Wanted]) -> Result<Compiled, Error> {
        let roots = wanted.iter().map(|wanted| match wanted {
            Wanted::Vertex(name) => match self.vertex(name)? {
                vertex if vertex.is_external => {
                    let message = format!(
                        "`{}` has no code in C++: assembly must define `{}`",
                        vertex.name, vertex.entry.symbol
                    );
                    Err(vertex.error(message, &self.sources))
                }
                vertex => Ok(Root::Entry(vertex.entry)),
            },
            Wanted::Symbol(name) | Wanted::SupervisorSymbol(name) => {
                let missing = || {
                    ErrorKind::NotFound
                        .saying(format!("{} does not define `{name}`", self.sources.name()))
                };
                let root = self.export(name)?.ok_or_else(missing)?;
                Ok(in_context(
                    root,
                    matches!(wanted, Wanted::SupervisorSymbol(_)),
                ))
            }
        });
        self.compile_alone(roots.collect::<Result<_, Error>>()?)
    }

    /// Compiles every vertex that is not external, and every function and variable that the file
    /// exports. Of a template's instances, only what those use is compiled.
    pub fn compile_all(&self) -> Result<Compiled, Error> {
        let survey = self.survey()?;
        let entries = survey.vertices.iter().map(|it| &it.entry.symbol);
        let is_compute = |name: &&String| {
            survey
                .vertices
                .iter()
                .any(|it| it.compute.as_ref() == Some(name))
        };
        let symbols = survey.symbols.keys().filter(|name| !is_compute(name));
        let roots = entries
            .chain(symbols)
            .filter_map(|symbol| self.export(symbol).transpose());
        self.compile_alone(roots.collect::<Result<_, Error>>()?)
    }

    fn compile_alone(&self, roots: Vec<Root>) -> Result<Compiled, Error> {
        let mut part = Part::new(self);
        for root in roots {
            part.add(root);
        }
        follow(
            &[],
            std::slice::from_mut(&mut part),
            &LinkOptions::new(),
            &[],
        )?;
        part.compiled.map_or_else(|| self.compile_roots(&[]), Ok)
    }
}

/// Compiles what a link lacks: whatever is `wanted`, or is used by that, and no object defines.
/// If nothing is `wanted`, all that `objects` use counts.
///
/// The first unit that can supply a symbol does, and what none can is left for the linker to
/// report. Gives one result for each unit that supplies anything, in order; link their objects
/// along with `objects`. If nothing is lacking, clang is not needed.
pub fn complete_link(
    objects: &[Object],
    units: &[&Unit],
    wanted: &[Wanted],
) -> Result<Vec<Compiled>, Error> {
    let mut parts = Vec::from_iter(units.iter().map(|unit| Part::new(unit)));
    let (mut options, mut for_supervisor) = (LinkOptions::new(), Vec::new());
    for wanted in wanted {
        options.entries.push(match wanted {
            Wanted::Vertex(name) => request_vertex(name, objects, &mut parts)?,
            Wanted::Symbol(name) => name.clone(),
            Wanted::SupervisorSymbol(name) => {
                for_supervisor.push(name.clone());
                name.clone()
            }
        });
    }
    follow(objects, &mut parts, &options, &for_supervisor)?;
    Ok(parts.into_iter().filter_map(|part| part.compiled).collect())
}

/// What one file gives to a link.
struct Part<'a> {
    unit: &'a Unit,
    roots: Vec<Root>,
    /// The code of just those roots, once it is made.
    compiled: Option<Compiled>,
}

impl<'a> Part<'a> {
    fn new(unit: &'a Unit) -> Self {
        Self {
            unit,
            roots: Vec::new(),
            compiled: None,
        }
    }

    /// Gives whether the root is new.
    fn add(&mut self, root: Root) -> bool {
        let is_new = !self.roots.contains(&root);
        if is_new {
            self.roots
                .retain(|known| in_context(known.clone(), true) != root);
            self.roots.push(root);
            self.compiled = None;
        }
        is_new
    }

    /// A worker can run the supervisor's code, but it passes floats in other registers.
    fn check_contexts(&self, uses: &Uses) -> Result<(), Error> {
        for root in &self.roots {
            if let Root::Symbol(name, Role::Supervisor) = root
                && uses.by_worker.contains(name)
                && self
                    .unit
                    .survey()?
                    .symbols
                    .get(name)
                    .is_some_and(|it| it.passes_floats)
            {
                let file = self.unit.sources.name();
                let error = Diagnostic::error(format!(
                    "`{name}` of {file} passes floats, so other files cannot call it from both the supervisor and workers"
                ));
                return Err(ErrorKind::Invalid.with(error.help("define it `inline` in a header")));
            }
        }
        Ok(())
    }
}

/// Gives the class's entry symbol. An instance is known by its name, which the symbol does not tell.
fn request_vertex(name: &str, objects: &[Object], parts: &mut [Part]) -> Result<String, Error> {
    let is_defined = |symbol: &str| {
        objects
            .iter()
            .flat_map(Object::exports)
            .any(|it| it == symbol)
    };
    if is_defined(name) {
        return Ok(name.into());
    }
    for part in parts
        .iter_mut()
        .filter(|_| !is_defined(&entry_symbol(name)))
    {
        match part.unit.vertex(name) {
            Err(error) if error.kind == ErrorKind::NotFound => {}
            found => {
                let vertex = found?;
                let symbol = vertex.entry.symbol.clone();
                if !vertex.is_external && !is_defined(&symbol) && !part.unit.defines(&symbol)? {
                    part.add(Root::Entry(vertex.entry));
                }
                return Ok(symbol);
            }
        }
    }
    Ok(entry_symbol(name))
}

fn follow(
    objects: &[Object],
    parts: &mut [Part],
    options: &LinkOptions,
    for_supervisor: &[String],
) -> Result<(), Error> {
    let (mut uses, mut has_grown) = (Uses::default(), !parts.is_empty());
    uses.by_supervisor.extend_from_slice(for_supervisor);
    while std::mem::take(&mut has_grown) {
        let mut all = objects.to_vec();
        for part in parts.iter_mut().filter(|part| !part.roots.is_empty()) {
            let compiled = match &part.compiled {
                Some(compiled) => compiled,
                None => part.compiled.insert(part.unit.compile_roots(&part.roots)?),
            };
            all.push(compiled.object.clone());
            uses.by_worker.extend_from_slice(&compiled.uses.by_worker);
            uses.by_supervisor
                .extend_from_slice(&compiled.uses.by_supervisor);
        }
        // What the supervisor calls may so far have been compiled only for its own file's workers.
        let compiled = all[objects.len()..]
            .iter()
            .flat_map(Object::exports)
            .map(String::from);
        let shared = compiled.filter(|symbol| uses.by_supervisor.contains(symbol));
        for symbol in lacking_symbols(&all, options).into_iter().chain(shared) {
            if let Some((part, root)) = supplier(parts, &symbol)? {
                let is_supervisors = uses.by_supervisor.contains(&symbol);
                has_grown |= parts[part].add(in_context(root, is_supervisors));
            }
        }
    }
    parts.iter().try_for_each(|part| part.check_contexts(&uses))
}

/// The part that exports a symbol, or else one in use whose asm strings may name it as a local.
fn supplier(parts: &[Part], symbol: &str) -> Result<Option<(usize, Root)>, Error> {
    let mut local = None;
    for (index, part) in parts.iter().enumerate() {
        if let Some(root) = part.unit.export(symbol)? {
            return Ok(Some((index, root)));
        }
        let own = part
            .unit
            .survey()?
            .symbols
            .get(symbol)
            .filter(|_| !part.roots.is_empty());
        local = local.or(own.map(|it| (index, Root::Symbol(symbol.into(), it.role))));
    }
    Ok(local)
}

fn in_context(root: Root, is_supervisors: bool) -> Root {
    match root {
        Root::Symbol(name, Role::Plain) if is_supervisors => Root::Symbol(name, Role::Supervisor),
        root => root,
    }
}
