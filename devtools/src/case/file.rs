//! A case file as a whole: one case, or one for each point of its sweep.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ipu_asm::{Diagnostic, Files};
use ipu_data::Array;
use ipu_isa::Target;
use toml_edit::{Document, Item, Table};

use super::arrangement::{self, Arrangement};
use super::contents::DataFiles;
use super::counts::Counts;
use super::declaration::Declarations;
use super::document::Text;
use super::sweep::{self, Axis, PLACEMENT, TARGET};
use super::{Case, Located, Overrides, Point, parse, substitute, tiles};
use crate::error::{Error, Result, cannot_read, choices};

/// A case file that has been parsed, and whose `${...}` are still open.
#[derive(Debug)]
pub(crate) struct CaseFile {
    path: PathBuf,
    text: Text,
    /// The document, without its table of counts.
    template: Item,
    axes: Vec<Axis>,
    /// The parameters that were given values which the file does not list.
    unlisted: Vec<String>,
    declarations: Arc<Declarations>,
    /// The bytes that were read.
    pub(crate) bytes: Vec<u8>,
    /// Never empty.
    pub(crate) points: Vec<Point>,
    pub(crate) counts: Option<Counts>,
}

impl CaseFile {
    pub(crate) fn open(path: &Path, files: &dyn Files, overrides: &Overrides) -> Result<Self> {
        let bytes = read(path, files)?;
        let (text, template) = document(path, &bytes)?;
        let mut file = Self::new(path, text, template, Arc::default())?;
        file.bytes = bytes;
        file.expand_placements(files, None, overrides)?;
        file.points = sweep::points(&file.axes)?;
        file.check_parameters(files, overrides)?;
        Ok(file)
    }

    /// The sources of a case file's first point, with their includes, defines and target. Nothing
    /// else is read, so the rest of the file may be wrong.
    pub(crate) fn code(path: &Path, files: &dyn Files) -> Result<Case> {
        let (text, mut item) = document(path, &read(path, files)?)?;
        let entries = text.root(&item).entries()?;
        let axes = entries.iter().find(|it| it.key == "sweep").map(sweep::read);
        let point = sweep::first_point(&axes.transpose()?.unwrap_or_default());
        if let Some(table) = item.as_table_mut() {
            table.retain(|key, _| parse::CODE_KEYS.contains(&key));
        }
        substitute::item(&mut item, &point, &text)?;
        let mut case = parse::code(&text.root(&item), &data_files(path, files, None))?;
        case.target = target_at(&point).or(case.target);
        Ok(case)
    }

    /// A case that has no text, with the declarations that others have read.
    pub(crate) fn of_call(table: Table, declarations: Arc<Declarations>) -> Result<Self> {
        Self::new(Path::new(""), Text::default(), table.into(), declarations)
    }

    fn new(
        path: &Path,
        text: Text,
        template: Item,
        declarations: Arc<Declarations>,
    ) -> Result<Self> {
        let table = text.root(&template).table(parse::KEYS)?;
        let axes = table.read("sweep", sweep::read)?.unwrap_or_default();
        if axes.iter().any(|axis| axis.name.value == TARGET) {
            table.forbid(&[TARGET], "beside a sweep of targets")?;
        }
        let expect = table.read("expect", |node| node.entries())?;
        let mut expect = expect.iter().flatten();
        let counts = expect.find(|node| node.key == "cycles" && node.is_table());
        let counts = counts.map(Counts::read).transpose()?;
        let mut file = Self {
            path: path.into(),
            points: Vec::new(),
            text,
            template,
            axes,
            unlisted: Vec::new(),
            declarations,
            bytes: Vec::new(),
            counts,
        };
        if let (Some(_), Some(expect)) = (&file.counts, file.template.get_mut("expect")) {
            expect.as_table_like_mut().map(|it| it.remove("cycles"));
        }
        Ok(file)
    }

    /// As [`Self::open`], with the values of `overrides.point` that the sweep lacks in place of its own.
    pub(crate) fn open_at(path: &Path, files: &dyn Files, overrides: &Overrides) -> Result<Self> {
        let mut file = Self::open(path, files, overrides)?;
        for axis in &mut file.axes {
            let wanted = overrides.point.get(&axis.name.value);
            if let Some(value) = wanted.filter(|value| !axis.lists(value)) {
                axis.set(value)?;
                file.unlisted.push(axis.name.value.clone());
            }
        }
        if file.unlisted.iter().any(|name| name == PLACEMENT) {
            file.expand_placements(files, None, overrides)?;
        }
        if !file.unlisted.is_empty() {
            file.points = sweep::points(&file.axes)?;
            file.counts = None;
        }
        Ok(file)
    }

    /// Refuses a parameter that changes nothing, since its points would only repeat each other.
    fn check_parameters(&self, files: &dyn Files, overrides: &Overrides) -> Result<()> {
        let mut used = HashSet::from([TARGET, PLACEMENT].map(str::to_owned));
        let tables = self.template.as_table().into_iter().flatten();
        for (_, item) in tables.filter(|&(key, _)| key != "sweep") {
            substitute::words(item, &mut used);
        }
        let mut names = self.axes.iter().map(|axis| &axis.name);
        let Some(idle) = names.find(|name| !used.contains(&name.value)) else {
            return Ok(());
        };
        // If it is the use that is misspelt, that is the better message.
        self.case(&self.points[0], files, overrides)?;
        let name = &idle.value;
        let error = idle.error(format!("nothing uses the parameter `{name}`"));
        let help = format!(
            "write `${{{name}}}` where its value belongs, or remove it; only `{TARGET}` and `{PLACEMENT}` act by themselves"
        );
        Err(error.help(help).into())
    }

    /// Some placements are named after fields, and only a case knows which those are.
    fn expand_placements(
        &mut self,
        files: &dyn Files,
        arrays: Option<&[Array]>,
        overrides: &Overrides,
    ) -> Result<()> {
        let Some(index) = (self.axes.iter()).position(|axis| axis.name.value == PLACEMENT) else {
            return Ok(());
        };
        let first = sweep::first_point(&self.axes);
        let case = self.case_with(&first, files, arrays, overrides)?;
        let words = self.axes[index].values.iter();
        let names = words.map(|word| arrangement::expand(word, &case.fields));
        let names = names.collect::<Result<Vec<_>>>()?.concat();
        self.axes[index].values = names.into_iter().map(Located::from).collect();
        Ok(())
    }

    /// The points that `overrides` ask for. Its target picks from a sweep of targets.
    ///
    /// The error says which value the sweep lacks.
    pub(crate) fn select(&self, overrides: &Overrides) -> Result<Vec<&Point>> {
        let mut wanted = overrides.point.0.clone();
        wanted.retain(|(name, _)| !self.unlisted.contains(name));
        if let (Some(target), Some(_)) = (overrides.target, self.points[0].get(TARGET)) {
            wanted.push((TARGET.to_owned(), target.name().to_owned()));
        }
        let wanted = Point(wanted);
        let points: Vec<_> = self.points.iter().filter(|p| p.has(&wanted)).collect();
        if !points.is_empty() {
            return Ok(points);
        }
        let cures = wanted.0.iter().filter_map(|(name, value)| {
            let Some(axis) = self.axes.iter().find(|axis| axis.name.value == *name) else {
                return Some(choices(name, "parameters", &self.points[0].names()));
            };
            let values: Vec<_> = axis.values.iter().map(|value| &*value.value).collect();
            (!values.contains(&&**value)).then(|| choices(value, "values", &values))
        });
        let mut error = Diagnostic::error(format!("{} has no point {wanted}", self.path.display()));
        error.help = cures.into_iter().next();
        Err(error.into())
    }

    pub(crate) fn case(
        &self,
        point: &Point,
        files: &dyn Files,
        overrides: &Overrides,
    ) -> Result<Case> {
        self.case_with(point, files, None, overrides)
    }

    /// The case of a call.
    pub(crate) fn only_case(mut self, files: &dyn Files, arrays: &[Array]) -> Result<Case> {
        let (arrays, overrides) = (Some(arrays), Overrides::default());
        self.expand_placements(files, arrays, &overrides)?;
        match &sweep::points(&self.axes)?[..] {
            [point] => self.case_with(point, files, arrays, &overrides),
            [first, ..] => Err(Diagnostic::error(format!(
                "a call is one run; choose one point, such as {first}"
            ))
            .into()),
            [] => unreachable!("a sweep has a point"),
        }
    }

    /// What a call says apart from the data of its fields.
    pub(crate) fn outline(&self, files: &dyn Files) -> Result<parse::Outline> {
        parse::outline(
            &self.text.root(&self.template),
            &data_files(&self.path, files, None),
            &self.declarations,
        )
    }

    fn case_with(
        &self,
        point: &Point,
        files: &dyn Files,
        arrays: Option<&[Array]>,
        overrides: &Overrides,
    ) -> Result<Case> {
        let mut overrides = overrides.clone();
        overrides.target = target_at(point).or(overrides.target);
        let mut item = self.template.clone();
        item.as_table_mut().map(|table| table.remove("sweep"));
        let read = |item: &Item| {
            let (root, files) = (self.text.root(item), data_files(&self.path, files, arrays));
            parse::read(&root, files, &overrides, &self.declarations)
        };
        let case = match item.get(tiles::TILES) {
            Some(_) => tiles::read(item, point, &self.text, read),
            None => substitute::item(&mut item, point, &self.text).and_then(|()| read(&item)),
        };
        let mut case = case.map_err(|error| match error {
            Error::Case(error) if !point.is_empty() => {
                error.note(format!("at the point {point}"), None).into()
            }
            error => error,
        })?;
        case.point = point.clone();
        case.arrangement = (point.get(PLACEMENT).map(Arrangement::named)).unwrap_or_default();
        if let Some(counts) = &self.counts {
            case.expect.cycles = counts.get(point);
        }
        // A pinned count speaks only of the points that it was blessed at.
        if !self.unlisted.is_empty() && !self.computes_cycles() {
            case.expect.cycles = None;
        }
        Ok(case)
    }

    /// Whether `expect.cycles` is a `${...}`.
    pub(crate) fn computes_cycles(&self) -> bool {
        let cycles = self.template.get("expect").and_then(|it| it.get("cycles"));
        cycles.is_some_and(Item::is_str)
    }
}

fn target_at(point: &Point) -> Option<Target> {
    point.get(TARGET)?.parse().ok()
}

fn data_files<'a>(
    case: &'a Path,
    files: &'a dyn Files,
    arrays: Option<&'a [Array]>,
) -> DataFiles<'a> {
    DataFiles {
        directory: case.parent().unwrap_or(Path::new("")),
        files,
        arrays,
    }
}

fn read(path: &Path, files: &dyn Files) -> Result<Vec<u8>> {
    let bytes = files.read(path);
    bytes.map_err(|error| Diagnostic::error(cannot_read(path, error)).into())
}

fn document(path: &Path, bytes: &[u8]) -> Result<(Text, Item)> {
    if bytes.contains(&0) {
        let error = Diagnostic::error(cannot_read(path, "it is not UTF-8 text"));
        return Err(error.help("a case file is TOML; save it as UTF-8").into());
    }
    let source = &*ipu_asm::decode(bytes);
    let text = Text::new(path.display().to_string(), source);
    let document = Document::parse(source).map_err(|error| {
        let at = text.excerpt(error.span().unwrap_or_default());
        Diagnostic::error(format!("invalid TOML: {}", error.message().trim_end())).at(at)
    })?;
    Ok((text, document.as_item().clone()))
}
