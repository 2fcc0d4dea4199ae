//! The data that the host gives to a package.

use std::ops::Range;

use super::binding::Binding;
use super::{InputError, Package};

/// A name under which data can be given: the whole input of a call, or one binding of that.
#[derive(Clone, Debug)]
struct Port<'a> {
    name: &'a str,
    call: usize,
    bytes: Range<usize>,
    /// Whether smaller ports make it up.
    is_divided: bool,
    is_given: bool,
}

impl Port<'_> {
    fn overlaps(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.bytes, &other.bytes);
        self.call == other.call && own.start < theirs.end && theirs.start < own.end
    }

    fn describe(&self) -> String {
        format!("`{}` ({} bytes)", self.name, self.bytes.len())
    }
}

/// The input of each call of a package. What is not given is zero.
#[derive(Clone, Debug)]
pub struct Feed<'a> {
    pub(super) package: &'a Package,
    pub(super) calls: Vec<Vec<u8>>,
    ports: Vec<Port<'a>>,
}

impl<'a> Feed<'a> {
    /// All zeros.
    pub fn new(package: &'a Package) -> Self {
        let calls = &package.host.calls;
        let mut ports = Vec::new();
        for (call, it) in calls.iter().enumerate() {
            let is_last = call + 1 == calls.len();
            let bindings = [&package.weights, &package.inputs][usize::from(is_last)];
            ports.extend(ports_of(call, &it.name, it.input.len, bindings));
        }
        ports.retain(|it| !it.bytes.is_empty());
        Self {
            package,
            calls: calls.iter().map(|it| vec![0; it.input.len]).collect(),
            ports,
        }
    }

    /// Gives the bytes of a binding or of a whole call. With no name, it is the last call.
    pub fn give(&mut self, name: Option<&str>, bytes: &[u8]) -> Result<(), InputError> {
        let last = self.package.host.calls.last();
        let name = name.unwrap_or(last.map_or("run", |it| &it.name));
        let Some(index) = self.ports.iter().position(|it| it.name == name) else {
            let (name, known) = (name.to_owned(), listed(self.ports.iter()));
            let known = known.unwrap_or_else(|| "no data".to_owned());
            return Err(InputError::Unknown { name, known });
        };
        let (port, name) = (&self.ports[index], name.to_owned());
        if self.is_touched(port) {
            return Err(InputError::Twice(name));
        }
        let (expected, found) = (port.bytes.len(), bytes.len());
        if expected != found {
            return Err(InputError::Size {
                name,
                expected,
                found,
            });
        }
        self.calls[port.call][port.bytes.clone()].copy_from_slice(bytes);
        self.ports[index].is_given = true;
        Ok(())
    }

    /// The names and sizes of the inputs that have not been given, if there are any.
    pub fn missing(&self) -> Option<String> {
        let given = Vec::from_iter(self.ports.iter().filter(|it| it.is_given));
        let lacks = |port: &&Port| !port.is_divided && !given.iter().any(|it| it.overlaps(port));
        listed(self.ports.iter().filter(lacks))
    }

    fn is_touched(&self, port: &Port) -> bool {
        (self.ports.iter()).any(|it| it.is_given && it.overlaps(port))
    }
}

/// A call's port, and those of `bindings` if they, one after another, are its input.
fn ports_of<'a>(call: usize, name: &'a str, len: usize, bindings: &'a [Binding]) -> Vec<Port<'a>> {
    let port = |name, bytes, is_divided| Port {
        name,
        call,
        bytes,
        is_divided,
        is_given: false,
    };
    let is_divided = bindings.iter().map(|it| it.len).sum::<usize>() == len;
    let mut ports = vec![port(name, 0..len, is_divided)];
    let mut start = 0;
    for binding in bindings.iter().filter(|_| is_divided) {
        ports.push(port(&binding.name, start..start + binding.len, false));
        start += binding.len;
    }
    ports
}

fn listed<'a>(ports: impl Iterator<Item = &'a Port<'a>>) -> Option<String> {
    let ports = Vec::from_iter(ports.map(Port::describe));
    (!ports.is_empty()).then(|| ports.join(", "))
}
