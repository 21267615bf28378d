//! Keyword arguments, read by the command line's own definitions: `min_count=2` is `--min-count 2`.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, Args, Command};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyTuple};
use sbfc::RunOptions;
use sbfc::cli::args::RunArgs;

use crate::errors::Error;

pub type Keywords<'py> = Bound<'py, PyDict>;

/// These are about what the command prints.
const TERMINAL_ONLY: [&str; 2] = ["quiet", "stats"];

fn keyword(option: &Arg) -> Option<String> {
    let long = option.get_long().map(|long| long.replace('-', "_"));
    let name = long.or_else(|| option.get_short().map(String::from));
    name.filter(|name| !TERMINAL_ONLY.contains(&name.as_str()))
}

fn add_words(option: &Arg, value: &Bound<'_, PyAny>, words: &mut Vec<OsString>) -> PyResult<()> {
    let short = || format!("-{}", option.get_short().unwrap_or_default());
    let flag = option.get_long().map_or_else(short, |long| format!("--{long}"));
    let takes_yes_or_no = option.get_action().takes_values()
        && option.get_value_parser().type_id() == TypeId::of::<bool>();
    if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        return value.try_iter()?.try_for_each(|item| add_words(option, &item?, words));
    }
    if value.is_none() {
        return Ok(());
    }
    if !option.get_action().takes_values() || value.is_instance_of::<PyBool>() && !takes_yes_or_no {
        words.extend(value.extract::<bool>()?.then(|| flag.into()));
    } else {
        let text = value.extract::<PathBuf>().or_else(|_| value.str()?.extract())?;
        words.push(OsString::from_iter([flag.as_ref(), "=".as_ref(), text.as_os_str()]));
    }
    Ok(())
}

pub fn parse<T: Args>(keywords: Option<&Keywords>) -> PyResult<T> {
    let command =
        T::augment_args(Command::new("sbfc").no_binary_name(true).disable_help_flag(true));
    let mut words = Vec::new();
    for (name, value) in keywords.into_iter().flatten() {
        let name: String = name.extract()?;
        let found = command.get_arguments().find(|option| keyword(option).as_ref() == Some(&name));
        let Some(option) = found else {
            let known: Vec<_> = command.get_arguments().filter_map(keyword).collect();
            // Polars looks for Python's own wording, to tell which keywords a function takes.
            return Err(PyTypeError::new_err(format!(
                "got an unexpected keyword argument '{name}'. The options are {}",
                known.join(", ")
            )));
        };
        add_words(option, &value, &mut words)?;
    }
    command.try_get_matches_from(words).and_then(|found| T::from_arg_matches(&found)).map_err(
        |error| {
            let message = error.to_string();
            let cause = message.split("\n\n").next().unwrap_or_default();
            Error::new_err(cause.trim_start_matches("error: ").trim_end().to_owned())
        },
    )
}

/// The options of a call that takes only those for running and reading.
pub fn run_options(keywords: Option<&Keywords>) -> PyResult<RunOptions> {
    match keywords {
        Some(given) if !given.is_empty() => Ok(parse::<RunArgs>(keywords)?.options()),
        _ => Ok(RunOptions::default()),
    }
}

/// An option's keyword, its default as the command spells it, and its help.
type Described = (String, Option<String>, String);

fn describe<T: Args>(command: &str) -> Vec<Described> {
    let mut all = sbfc::cli::unused::hide_in(T::augment_args(Command::new("sbfc")), command);
    all = all.disable_help_flag(true);
    all.build();
    let describe = |option: &Arg| {
        let default = option.get_default_values().first().map(|it| it.to_string_lossy().into());
        Some((
            keyword(option)?,
            default,
            option.get_help().map_or(String::new(), ToString::to_string),
        ))
    };
    all.get_arguments().filter(|option| !option.is_hide_set()).filter_map(describe).collect()
}

/// The keyword options that the call named after a command has a use for.
#[pyfunction]
pub fn keywords(command: &str) -> Vec<Described> {
    match command {
        "train" => describe::<crate::training::TrainKeywords>(command),
        "count" => describe::<crate::training::CountKeywords>(command),
        "tag" => describe::<crate::tagging::TagKeywords>(command),
        _ => describe::<RunArgs>(command),
    }
}
