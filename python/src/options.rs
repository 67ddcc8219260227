//! Reads the keyword arguments of a call. Each error names its argument.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use glam::DVec3;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use qlpipe_api::did_you_mean;

/// The most numbers that an argument has: those of a matrix.
const MAX_NUMBERS: usize = 16;

pub type Value<'py> = Bound<'py, PyAny>;

pub struct Options<'py> {
    given: BTreeMap<String, Value<'py>>,
    /// The names that have been asked for.
    known: RefCell<Vec<&'static str>>,
}

impl<'py> Options<'py> {
    pub fn new(given: BTreeMap<String, Value<'py>>) -> Self {
        Self { given, known: RefCell::default() }
    }

    /// `None` stands for an argument that is not given.
    fn get(&self, name: &str) -> Option<&Value<'py>> {
        self.given.get(name).filter(|value| !value.is_none())
    }

    pub fn read<T>(&self, name: &'static str, read: impl FnOnce(&Value<'py>) -> PyResult<T>) -> PyResult<Option<T>> {
        self.known.borrow_mut().push(name);
        let Some(value) = self.get(name) else { return Ok(None) };
        let py = value.py();
        read(value).map(Some).map_err(|error| match format!("{name}: {}", error.value(py)) {
            message if error.is_instance_of::<PyTypeError>(py) => PyTypeError::new_err(message),
            message if error.is_instance_of::<PyValueError>(py) => PyValueError::new_err(message),
            _ => error,
        })
    }

    pub fn flag(&self, name: &'static str) -> PyResult<bool> {
        Ok(self.read(name, |value| value.extract())?.unwrap_or(false))
    }

    /// Fails if `name` is given together with one of `others`. A flag that is off is not given.
    pub fn exclude(&self, name: &str, others: &[&str]) -> PyResult<()> {
        let is_given = |name: &str| self.get(name).is_some_and(|value| !matches!(value.extract(), Ok(false)));
        match is_given(name).then(|| others.iter().find(|other| is_given(other))).flatten() {
            Some(other) => Err(invalid(format_args!("`{name}` cannot be used with `{other}`"))),
            None => Ok(()),
        }
    }

    /// Fails if an argument has not been asked for.
    pub fn finish(self) -> PyResult<()> {
        let known = self.known.into_inner();
        match self.given.keys().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(PyTypeError::new_err(format!("unknown option `{name}`{}", did_you_mean(name, known)))),
            None => Ok(()),
        }
    }
}

pub fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

pub fn number(value: &Value<'_>) -> PyResult<f64> {
    let number: f64 = value.extract()?;
    if number.is_finite() { Ok(number) } else { Err(invalid(format_args!("{number} is not a finite number"))) }
}

pub fn whole(value: &Value<'_>, range: RangeInclusive<u32>) -> PyResult<u32> {
    let number = value.py().import("operator")?.call_method1("index", (value,))?;
    let wanted = || invalid(format_args!("{number} is not from {} to {}", range.start(), range.end()));
    number.extract().ok().filter(|number| range.contains(number)).ok_or_else(wanted)
}

/// The numbers of a vector, or of a matrix row by row, from any sequence or array.
pub fn numbers(value: &Value<'_>) -> PyResult<Vec<f64>> {
    fn gather(value: &Value<'_>, axes_left: u32, numbers: &mut Vec<f64>) -> PyResult<()> {
        let is_text = value.is_instance_of::<PyString>() || value.is_instance_of::<PyBytes>();
        match value.try_iter().ok().filter(|_| axes_left > 0 && !is_text) {
            Some(mut items) => items.try_for_each(|item| gather(&item?, axes_left - 1, numbers)),
            None if numbers.len() == MAX_NUMBERS => Err(invalid("it has too many numbers")),
            None => number(value).map(|number| numbers.push(number)),
        }
    }
    let mut numbers = Vec::new();
    gather(value, 2, &mut numbers).map(|()| numbers)
}

pub fn point(value: &Value<'_>) -> PyResult<DVec3> {
    let wrong = |numbers: Vec<f64>| invalid(format_args!("it takes 3 numbers, not {}", numbers.len()));
    <[f64; 3]>::try_from(numbers(value)?).map(DVec3::from).map_err(wrong)
}

/// A name, or a position in a file's list.
pub fn name_or_number(value: &Value<'_>) -> PyResult<String> {
    value.extract().or_else(|_| Ok(whole(value, 0..=u32::MAX)?.to_string()))
}
