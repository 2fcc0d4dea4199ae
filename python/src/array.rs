//! NumPy's arrays and Python's values, in and out. The caller's arrays are only ever copied.

use ipu_data::{Array, npy};
use ipu_devtools::call::Given;
use ipu_isa::abi::{QuarterFormat, Scalar};
use numpy::{PyArray1, PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyRange, PyString, PyTuple,
};

use crate::error::input;

/// More values than a chip has bytes, and than a tile has.
const MOST_ON_CHIP: usize = 1 << 30;
const MOST_ON_TILE: usize = 1 << 21;
const MOST_NESTING: usize = 16;

/// The type that a NumPy dtype, `f143` or `f152` stands for.
pub fn scalar(dtype: &Bound<PyAny>) -> PyResult<Scalar> {
    match dtype.extract::<String>().as_deref() {
        Ok("f143") => Ok(Scalar::F8(QuarterFormat::F143)),
        Ok("f152") => Ok(Scalar::F8(QuarterFormat::F152)),
        _ if dtype.is_none() => Err(input("`dtype` takes a type, not None")),
        _ => stored(&PyArrayDescr::new(dtype.py(), dtype)?).map_err(input),
    }
}

fn stored(dtype: &Bound<PyArrayDescr>) -> Result<Scalar, String> {
    npy::stored_type(dtype.kind().into(), dtype.itemsize())
        .map_err(|_| format!("the chip has no type like {dtype}"))
}

/// A copy of an array, or of anything that NumPy takes for one. Messages call it `name`.
pub fn read(name: &str, value: &Bound<PyAny>) -> PyResult<Array> {
    copy(name, &as_array(name, value)?, MOST_ON_CHIP)
}

fn as_array<'py>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyUntypedArray>> {
    if let Ok(array) = value.cast_exact::<PyUntypedArray>() {
        return Ok(array.clone());
    }
    let arguments = value.py().import("ipu._arguments")?;
    Ok(arguments
        .call_method1("as_array", (name, value))?
        .cast_into()?)
}

fn copy(name: &str, array: &Bound<PyUntypedArray>, most: usize) -> PyResult<Array> {
    let scalar = stored(&array.dtype()).map_err(|problem| input(format!("{name}: {problem}")))?;
    if array.len() > most {
        return Err(input(format!(
            "{name}: its {} values cannot fit",
            array.len()
        )));
    }
    let options = PyDict::new(array.py());
    options.set_item("copy", false)?;
    let little_endian = array.call_method("astype", (npy::type_name(scalar),), Some(&options))?;
    let bytes = little_endian
        .call_method0("tobytes")?
        .cast_into::<PyBytes>()?;
    Array::new(scalar, array.shape().into(), bytes.as_bytes().into())
        .ok_or_else(|| input(format!("{name}: it has changed while it was read")))
}

pub fn write(py: Python<'_>, array: Array) -> PyResult<Bound<'_, PyAny>> {
    let array = array.for_numpy();
    let (dtype, shape) = (npy::type_name(array.scalar()), array.shape().to_vec());
    let bytes = PyArray1::from_vec(py, array.into_bytes());
    bytes
        .call_method1("view", (dtype,))?
        .call_method1("reshape", (shape,))
}

/// The keys and values of a call.
pub fn entries(table: &Bound<PyAny>) -> PyResult<Vec<(String, Given)>> {
    Reader {
        keys: Vec::new(),
        depth: 0,
        room: 2 * MOST_ON_TILE,
    }
    .entries(table)
}

struct Reader {
    /// Those that lead to the value that is being read.
    keys: Vec<String>,
    depth: usize,
    /// How many more values may come.
    room: usize,
}

impl Reader {
    fn name(&self) -> String {
        self.keys.join(".")
    }

    fn entries(&mut self, table: &Bound<PyAny>) -> PyResult<Vec<(String, Given)>> {
        let items = table.cast::<PyMapping>()?.items()?;
        let entry = |item: Bound<PyAny>| {
            let (key, value): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
            self.entry(key.to_string(), &value)
        };
        items.iter().map(entry).collect()
    }

    fn entry(&mut self, key: String, value: &Bound<PyAny>) -> PyResult<(String, Given)> {
        self.keys.push(key);
        let given = self.nested(value)?;
        Ok((self.keys.pop().unwrap_or_default(), given))
    }

    fn nested(&mut self, value: &Bound<PyAny>) -> PyResult<Given> {
        if self.depth == MOST_NESTING || self.room == 0 {
            return Err(input(format!(
                "{}: it is too deep or too large for a tile",
                self.name()
            )));
        }
        (self.depth, self.room) = (self.depth + 1, self.room - 1);
        let given = self.value(value)?;
        self.depth -= 1;
        Ok(given)
    }

    fn list(&mut self, items: &Bound<PyAny>) -> PyResult<Given> {
        let items = items.try_iter()?.map(|item| self.nested(&item?));
        Ok(Given::List(items.collect::<PyResult<_>>()?))
    }

    fn value(&mut self, value: &Bound<PyAny>) -> PyResult<Given> {
        if let Ok(array) = value.cast_exact::<PyUntypedArray>() {
            self.array(array)
        } else if value.is_instance_of::<PyBool>() {
            value.extract().map(Given::Flag)
        } else if value.is_instance_of::<PyInt>() {
            let float = |_| value.extract().map(Given::Float);
            let number = value.extract().map(Given::Integer).or_else(float);
            number.map_err(|_| {
                input(format!(
                    "{}: this number is too large for any type",
                    self.name()
                ))
            })
        } else if value.is_instance_of::<PyFloat>() {
            value.extract().map(Given::Float)
        } else if value.is_instance_of::<PyString>() {
            value.extract().map(Given::Text)
        } else if value.is_instance_of::<PyList>()
            || value.is_instance_of::<PyTuple>()
            || value.is_instance_of::<PyRange>()
        {
            self.list(value)
        } else if value.cast::<PyMapping>().is_ok() {
            self.entries(value).map(Given::Table)
        } else if value.hasattr("__array__")? {
            self.array(&as_array(&self.name(), value)?)
        } else if value.hasattr("__fspath__")? {
            value.call_method0("__fspath__")?.extract().map(Given::Text)
        } else {
            let kind = value.get_type().name()?;
            Err(input(format!(
                "{}: a {kind} is neither a number, nor an array, nor a list",
                self.name()
            )))
        }
    }

    /// An array of records is given member by member, and one of objects as a list.
    fn array(&mut self, array: &Bound<PyUntypedArray>) -> PyResult<Given> {
        if let Some(names) = array.dtype().names() {
            let members = names
                .into_iter()
                .map(|name| self.entry(name.clone(), &array.get_item(name)?));
            return members.collect::<PyResult<_>>().map(Given::Table);
        }
        if array.dtype().kind() == b'O' && array.ndim() > 0 {
            return self.list(array);
        }
        let array = copy(&self.name(), array, self.room.min(MOST_ON_TILE))?;
        self.room -= array.values().len();
        Ok(Given::Array(array))
    }
}
