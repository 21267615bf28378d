//! What can go wrong. Each message names the file, the cause and, where there is one, the remedy.

use std::io;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed operation.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Reading or writing failed.
    #[error("{name}: {cause}")]
    Io {
        /// The file or stream.
        name: String,
        /// What the system or the decompressor said.
        cause: io::Error,
    },
    /// One record is bad.
    #[error("{name}:{line}: {fault}{}", fault.advice())]
    Record {
        /// The file or stream.
        name: String,
        /// The line on which the record starts, from 1.
        line: u64,
        /// What is wrong with it.
        fault: Fault,
    },
    /// A whole file cannot be used.
    #[error("{name}: {problem}")]
    File {
        /// The file or stream.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The records cannot do what was asked of them.
    #[error("{0}")]
    Data(String),
    /// An option has a value that is out of range or does not go with the others.
    #[error("{0}")]
    Options(String),
    /// The run's [`Interrupt`](crate::Interrupt) was raised.
    #[error("the run was interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn io(name: impl ToString) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { name: name.to_string(), cause }
    }

    pub(crate) fn file(name: impl ToString, problem: impl ToString) -> Self {
        Self::File { name: name.to_string(), problem: problem.to_string() }
    }

    /// The message, without the advice to skip a bad record.
    pub fn brief(&self) -> String {
        match self {
            Self::Record { name, line, fault } => format!("{name}:{line}: {fault}"),
            other => other.to_string(),
        }
    }

    /// Whether the program reading the output went away, which is no failure for a filter.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// What is wrong with a record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// Its bytes are not text.
    #[error("the text is not valid UTF-8, or not in the given --encoding")]
    NotUtf8,
    /// It is past [`MAX_RECORD_BYTES`](crate::MAX_RECORD_BYTES).
    #[error("the record is longer than the limit of {} MiB", crate::MAX_RECORD_BYTES >> 20)]
    TooLong,
    /// It has text and no label, where labels are needed. Holds how a label is given.
    #[error("the record has no label ({0})")]
    NoLabel(String),
    /// It breaks the rules of its format.
    #[error("{0}")]
    Malformed(String),
    /// The file can be read in two ways, and the record shows that. Holds how to say which.
    #[error("{0}")]
    Ambiguous(String),
    /// Many of the file's records are bad, so it is probably not being read as it was written.
    /// Holds what is wrong with the first.
    #[error("{0}")]
    Widespread(Box<Fault>),
}

impl Fault {
    /// What to do about it. Skipping is advised only where that would lose a few records.
    fn advice(&self) -> &'static str {
        match self {
            Self::Ambiguous(_) => "",
            Self::NoLabel(_) => {
                ". If such records are examples of none of the labels, add --negatives. If their labels are \
                 unknown, leave them out with --on-error skip"
            }
            Self::Widespread(first) => match **first {
                Self::NoLabel(_) => {
                    ". If such records are examples of none of the labels, add --negatives. If they are \
                     labelled by their folder, name it in --label-folders"
                }
                Self::NotUtf8 => {
                    ". If the file is text, name its encoding, as in --encoding latin1"
                }
                Self::Ambiguous(_) | Self::TooLong => "",
                _ => {
                    ". Correct it, or check that --format, --delimiter and the fields suit the file"
                }
            },
            Self::NotUtf8 => {
                ". Name the file's encoding, as in --encoding latin1. If that is right and the record is \
                 damaged, pass over bad records with --on-error skip"
            }
            _ => ". Correct it, or pass over bad records with --on-error skip",
        }
    }
}

/// The start of a piece of input, for a message.
pub(crate) fn excerpt(text: &str) -> String {
    format!("{:?}", text.chars().take(40).collect::<String>())
}
