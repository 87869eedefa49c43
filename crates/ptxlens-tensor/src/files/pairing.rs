//! Which tensor of one file is compared with which of the other.

use std::collections::BTreeMap;

use super::tensor_file::TensorFile;
use super::{FileError, FileOptions, Hint};
use crate::Error;
use crate::tensor::source::Header;
use crate::text::{Plain, Tuple};

const SHOWN_NAMES: usize = 8;

pub(super) struct Pair {
    /// `None` for two lone arrays.
    pub(super) name: Option<String>,
    /// The entry in the actual file, then in the expected one.
    pub(super) entries: [Option<usize>; 2],
}

/// The pairs to compare, in order of name: all of them, or the one that `hints` names.
pub(super) fn pair(
    actual: &TensorFile,
    expected: &TensorFile,
    hints: &FileOptions,
) -> Result<Vec<Pair>, Error> {
    let mut named: BTreeMap<&str, [Option<usize>; 2]> = BTreeMap::new();
    let mut lone = [None; 2];
    for (side, file) in [actual, expected].into_iter().enumerate() {
        for (index, entry) in file.entries.iter().enumerate() {
            let Some(name) = &entry.name else {
                lone[side] = Some(index);
                continue;
            };
            if named.entry(name).or_default()[side].replace(index).is_some() {
                let problem = format!("two tensors are named {name:?}");
                return Err(FileError::Malformed(problem).at(&file.path));
            }
        }
    }

    if let Some(wanted) = hints.tensor.as_deref() {
        if !named.contains_key(wanted) {
            let problem = format!("no tensor is named {wanted:?}: {}", available(&named));
            return Err(Error::Selection(problem));
        }
        named.retain(|name, _| *name == wanted);
    }
    match (lone, named.len()) {
        ([Some(_), Some(_)], _) => Ok(vec![Pair { name: None, entries: lone }]),
        (_, 0) => {
            let empty = if actual.entries.is_empty() { actual } else { expected };
            let path = empty.path.to_string_lossy();
            Err(Error::Selection(format!("nothing to compare: {} holds no tensor", Plain(&path))))
        }
        ([None, None], _) | (_, 1) => {
            let pair = |(name, [left, right]): (&str, [Option<usize>; 2])| Pair {
                name: Some(name.to_owned()),
                entries: [left.or(lone[0]), right.or(lone[1])],
            };
            Ok(named.into_iter().map(pair).collect())
        }
        _ => Err(Error::Selection(format!(
            "pick the tensor to compare with the lone array, as with {}: {}",
            hints.name(Hint::Tensor),
            available(&named)
        ))),
    }
}

/// The entry of a file's only tensor, or of the one that `hints` names.
pub(super) fn choose(file: &TensorFile, hints: &FileOptions) -> Result<usize, Error> {
    let named: BTreeMap<_, _> = file
        .entries
        .iter()
        .enumerate()
        .filter_map(|(index, entry)| Some((entry.name.as_deref()?, index)))
        .collect();
    let path = file.path.to_string_lossy();
    let problem = match (hints.tensor.as_deref(), file.entries.len()) {
        (None, 1) => return Ok(0),
        (Some(wanted), _) if let Some(&index) = named.get(wanted) => return Ok(index),
        (_, 0) => "holds no tensor".to_owned(),
        (Some(_), _) if named.is_empty() => "holds one array, which has no name".to_owned(),
        (Some(wanted), _) => format!("has no tensor named {wanted:?}: {}", available(&named)),
        (None, _) => format!(
            "has several tensors, so pick one, as with {}: {}",
            hints.name(Hint::Tensor),
            available(&named)
        ),
    };
    Err(Error::Selection(format!("{} {problem}", Plain(&path))))
}

fn available<T>(named: &BTreeMap<&str, T>) -> String {
    let shown: Vec<String> =
        named.keys().take(SHOWN_NAMES).map(|name| format!("{name:?}")).collect();
    match (shown.join(", "), named.len() - shown.len()) {
        _ if named.is_empty() => "neither file has named tensors".to_owned(),
        (names, 0) => format!("there are {names}"),
        (names, more) => format!("there are {names} and {more} more"),
    }
}

/// A type or shape that describes no tensor would be ignored, though the user thinks it converts.
pub(super) fn check_hints_apply(files: [&TensorFile; 2], hints: &FileOptions) -> Result<(), Error> {
    let entries = || files.iter().flat_map(|file| &file.entries);
    // An unreadable tensor has its own error, which says more.
    let any = |test: &dyn Fn(&Header) -> bool| {
        entries().any(|entry| entry.array.as_ref().map_or(true, |array| test(&array.header)))
    };
    let unused = match (hints.dtype, &hints.shape) {
        (Some(dtype), _) if !any(&|header| header.dtype == dtype) => format!("type {dtype}"),
        (_, Some(shape)) if !any(&|header| header.shape == *shape) => {
            format!("shape {}", Tuple(shape))
        }
        _ => return Ok(()),
    };
    Err(Error::Selection(format!(
        "{unused} applies to neither file: both state their own, and nothing is converted"
    )))
}
