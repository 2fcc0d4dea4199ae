//! Reading vertex classes out of C++: their kind, fields and constraints.

mod expression;
mod function;
mod library;
mod members;
mod names;
mod outline;
mod template;
mod value;
mod variable;

use std::path::Path;

use ipu_isa::abi::{ClassField, FieldType, VertexClass, VertexKind};

use crate::cpp::{CppError, Token, Unit, spell, tokenize};
use crate::diagnostic::{Diagnostic, Excerpt};
use crate::files::Files;
use crate::options::Options;
use crate::preprocess::preprocess_cpp;
use members::Members;
use names::{Reader, Scope};
use outline::{Body, Outline};
use value::Value;
pub use variable::Variable;

/// A C++ file with its headers, preprocessed for one target.
///
/// ```
/// use ipu_asm::{CppFile, MemoryFiles, Options};
/// use ipu_isa::Target;
///
/// let source = "template <class T, int N = 2> struct Fill : MultiVertex { T values[N]; };";
/// let files = MemoryFiles::new().with("fill.cpp", source);
/// let file = CppFile::read("fill.cpp", &files, &Options::new(Target::Ipu2)).unwrap();
/// let class = file.class("Fill<half>").unwrap();
/// assert_eq!(class.name, "Fill<half, 2>");
/// assert_eq!(class.fields[0].ty, Ok("half[2]".parse().unwrap()));
/// ```
#[derive(Debug)]
pub struct CppFile {
    unit: Unit,
    options: Options,
}

/// What C++ declares of a [`VertexClass`]. Parts may be unreadable, for the user to supply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClassDeclaration {
    /// Its qualified name with every template argument, from which the entry symbol is made.
    pub name: String,
    /// How it is launched, or why its base class does not tell.
    pub kind: Result<VertexKind, Box<Diagnostic>>,
    /// Its data members in order, those of its base classes first.
    pub fields: Vec<FieldDeclaration>,
    /// The text and place of each `[[poplar::constraint]]`.
    pub constraints: Vec<(String, Option<Excerpt>)>,
}

/// A data member of a [`ClassDeclaration`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FieldDeclaration {
    /// Its name.
    pub name: String,
    /// Its type, or why that cannot be read.
    pub ty: Result<FieldType, Box<Diagnostic>>,
    /// Its type as text, with aliases and constants resolved as far as they can be.
    pub spelling: String,
    /// Where it is declared.
    pub at: Option<Excerpt>,
}

impl ClassDeclaration {
    /// The class.
    ///
    /// # Errors
    ///
    /// At the first part that cannot be read.
    pub fn resolve(self) -> Result<VertexClass, Box<Diagnostic>> {
        let mut class = VertexClass::new(&self.name, self.kind?);
        for field in self.fields {
            class = class.with_fields([ClassField::new(&field.name, field.ty?)]);
        }
        for (text, at) in self.constraints {
            class.constrain(&text).map_err(|error| Diagnostic {
                at,
                ..Diagnostic::error(error.to_string())
            })?;
        }
        Ok(class)
    }
}

impl CppFile {
    /// Reads the file and the headers that can be found. The others are passed over.
    ///
    /// # Errors
    ///
    /// If a file cannot be read or preprocessed.
    pub fn read(
        path: impl AsRef<Path>,
        files: &dyn Files,
        options: &Options,
    ) -> Result<Self, Box<Diagnostic>> {
        let path = path.as_ref();
        let bytes = files.read(path).map_err(|error| {
            Diagnostic::error(format!("cannot read {}: {error}", path.display()))
        })?;
        // The SDK's own types are built in, and a header of the standard library has no suffix.
        let is_wanted = |name: &str| name.contains('.') && !name.starts_with("poplar/");
        let mut unit = preprocess_cpp(path, bytes, files, options, is_wanted)?;
        unit.tokens = split_angles(unit.tokens);
        Ok(Self {
            unit,
            options: options.clone(),
        })
    }

    /// The vertex classes that are no templates, and the explicit instantiations of the others.
    pub fn vertices(&self) -> Vec<String> {
        let outline = Outline::new(&self.unit.tokens);
        let plain = outline
            .entities
            .iter()
            .filter_map(|entity| match &entity.body {
                Body::Class(class) if entity.parameters.is_empty() => Some((
                    &entity.namespace,
                    entity.written,
                    class.bases.iter().any(names_vertex),
                )),
                _ => None,
            });
        let instances = outline
            .instances
            .iter()
            .map(|(namespace, tokens)| (namespace, *tokens, true));
        let reader = Reader::new(&outline, self.options.target);
        let mut names: Vec<_> = plain
            .chain(instances)
            .filter_map(|(namespace, tokens, is_likely)| {
                reader.refuel();
                let class = reader.evaluate(tokens.first()?, tokens, &Scope::global(namespace));
                let members = Members::of(&reader, &class, tokens.first()?);
                // A likely one that cannot be read is listed, so that asking for it tells why.
                let is_vertex = members.map_or(is_likely, |members| members.kind.is_some());
                is_vertex.then(|| match class {
                    Value::Unknown(_) => [namespace.as_str(), &spell(tokens)].concat(),
                    class => class.to_string(),
                })
            })
            .collect();
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        names
    }

    /// The templates of vertex classes, each with the names of its parameters: `Fill<T, N>`.
    pub fn templates(&self) -> Vec<String> {
        let outline = Outline::new(&self.unit.tokens);
        let templates = outline.entities.iter().filter(|entity| {
            let is_vertex =
                matches!(&entity.body, Body::Class(class) if class.bases.iter().any(names_vertex));
            is_vertex && !entity.parameters.is_empty()
        });
        let spelled = templates.map(|entity| match entity.written {
            [name] => {
                let parameters = entity.parameters.iter();
                let names = parameters.map(|it| it.name.map_or("_", |name| &name.text));
                format!("{}<{}>", name.text, Vec::from_iter(names).join(", "))
            }
            specialisation => spell(specialisation),
        });
        spelled.collect()
    }

    /// The class of this name, such as `popops::Fill<half>`. Namespaces may be left out.
    ///
    /// # Errors
    ///
    /// If there is no such class, or the list of its data members cannot be made.
    pub fn class(&self, name: &str) -> Result<ClassDeclaration, Box<Diagnostic>> {
        let explain = |error: &CppError| Box::new(self.unit.error(error));
        let tokens = split_angles(tokenize(name));
        let first = tokens
            .first()
            .ok_or_else(|| Diagnostic::error("the class name is empty"))?;
        let outline = Outline::new(&self.unit.tokens);
        let reader = Reader::new(&outline, self.options.target);
        let class = reader.evaluate(first, &tokens, &Scope::global(""));
        let members = Members::of(&reader, &class, first).map_err(|error| explain(&error))?;
        let fields = members.fields.iter().map(|(name, ty)| FieldDeclaration {
            name: name.text.to_string(),
            ty: ty.field_type(name).map_err(|error| explain(&error)),
            spelling: ty.to_string(),
            at: self.unit.excerpt(name),
        });
        let constraints = members.constraints.iter();
        let no_base = || {
            Err(CppError::new(
                first,
                format!("`{class}` is not derived from a vertex class"),
            )
            .into())
        };
        Ok(ClassDeclaration {
            name: class.to_string(),
            kind: members
                .kind
                .clone()
                .unwrap_or_else(no_base)
                .map_err(|error| explain(&error)),
            fields: fields.collect(),
            constraints: constraints
                .map(|(text, at)| (text.clone(), self.unit.excerpt(at)))
                .collect(),
        })
    }

    /// What the declaration of the variable `name` shows, as seen from this line of the file.
    pub fn variable(&self, name: &str, line: u32) -> Option<Variable> {
        variable::find(&self.unit.tokens, name, line)
    }
}

fn names_vertex(base: &&[Token]) -> bool {
    base.iter().any(|token| token.text.contains("Vertex"))
}

/// Makes two tokens of each `>>`, which may close two templates.
fn split_angles(tokens: impl IntoIterator<Item = Token>) -> Vec<Token> {
    let mut split = Vec::new();
    for token in tokens {
        if token.is(">>") {
            let first = token.replaced(token.kind, ">");
            let second = Token {
                after_space: false,
                ..first.clone()
            };
            split.extend([first, second]);
        } else {
            split.push(token);
        }
    }
    split
}
