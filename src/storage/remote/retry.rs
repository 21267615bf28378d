//! Which failures are worth another try, and what to say of the others.
//!
//! Messages are built from a status and an error code, never from a library's text or a server's,
//! which can quote keys and signed URLs.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// With the pauses doubling from the first to the longest, this is about half a minute of tries.
const TRIES: u32 = 12;
const FIRST_PAUSE: Duration = Duration::from_millis(if cfg!(test) { 1 } else { 50 });
const LONGEST_PAUSE: Duration = Duration::from_millis(if cfg!(test) { 2 } else { 8000 });
/// Where no server has ever answered, the address is more likely wrong than the network down.
const TRIES_AT_FIRST: u32 = 4;
/// How long a server may say nothing.
const PATIENCE: Duration = Duration::from_secs(30);

static HAS_ANSWERED: AtomicBool = AtomicBool::new(false);

#[derive(Debug)]
pub struct Failure {
    pub kind: ErrorKind,
    pub message: String,
    pub status: Option<u16>,
    pub is_transient: bool,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
}

pub type Attempt<T> = Result<T, Failure>;

impl Failure {
    pub fn lasting(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, is_transient: false, retry_after: None }
    }

    pub fn transient(message: impl Into<String>) -> Self {
        Self { is_transient: true, ..Self::lasting(ErrorKind::Other, message) }
    }

    pub fn changed() -> Self {
        let message = "the object changed while it was being read. Run again";
        Self::lasting(ErrorKind::Other, message)
    }

    /// A connection that could not be made, or that broke.
    pub fn of_network(error: &(dyn Error + 'static), is_connect: bool) -> Self {
        let cause = scrubbed(causes(error).last().unwrap_or(error));
        if is_connect {
            let message = format!("cannot reach the server ({cause})");
            return Self { kind: ErrorKind::NotConnected, ..Self::transient(message) };
        }
        Self::transient(format!("the connection broke ({cause})"))
    }

    /// An answer other than success. `keys` says how to give this server's keys.
    pub fn of_status(status: u16, code: Option<&str>, keys: &str) -> Self {
        let code =
            code.filter(|it| it.len() < 64 && it.bytes().all(|it| it.is_ascii_alphanumeric()));
        let answer = code.map_or(status.to_string(), |code| format!("{status} {code}"));
        let (kind, cause, remedy) = match (status, code.unwrap_or_default()) {
            (_, "NoSuchBucket" | "ContainerNotFound") => (ErrorKind::Other, "no such bucket", ""),
            (_, "GatedRepo") => (
                ErrorKind::PermissionDenied,
                "the repository is gated",
                "Accept its terms on its page on the hub, and set HF_TOKEN",
            ),
            (_, "RepoNotFound") => {
                (ErrorKind::Other, "no such repository, unless it is private", keys)
            }
            (_, "RevisionNotFound") => (ErrorKind::Other, "no such revision", ""),
            (_, "AuthorizationHeaderMalformed" | "PermanentRedirect") => {
                (ErrorKind::Other, "the bucket is in another region", "Set AWS_REGION")
            }
            (404 | 410, _) => (ErrorKind::NotFound, "no such file", ""),
            (401 | 403, _) | (_, "ExpiredToken" | "InvalidToken") => {
                (ErrorKind::PermissionDenied, "access is denied", keys)
            }
            (429 | 503, _) => (ErrorKind::Other, "the server is too busy", ""),
            _ => (ErrorKind::Other, "the server refused the request", ""),
        };
        let stop = if remedy.is_empty() { "" } else { ". " };
        Self {
            status: Some(status),
            // S3 can report a failure in the body of a 200.
            is_transient: matches!(status, 200 | 408 | 429 | 500 | 502..)
                || code == Some("RequestTimeout"),
            ..Self::lasting(kind, format!("{cause} ({answer}){stop}{remedy}"))
        }
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure.kind, failure.message)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::lasting(error.kind(), error.to_string())
    }
}

/// An error, and then what caused it.
pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// A library's message, for when nothing better is known, without URLs or the environment's secrets.
pub fn scrubbed(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        if value.len() > 3 && ["KEY", "SECRET", "TOKEN"].iter().any(|word| name.contains(word)) {
            text = text.replace(&*value, &format!("${name}"));
        }
    }
    text.split(' ').filter(|word| !word.contains("://")).collect::<Vec<_>>().join(" ")
}

/// Gives up on a step that the server does not answer.
pub async fn patiently<T>(step: impl Future<Output = Attempt<T>>) -> Attempt<T> {
    let outcome = tokio::time::timeout(PATIENCE, step).await;
    outcome.unwrap_or_else(|_| Err(Failure::transient("the server does not answer")))
}

/// The failures of one request so far.
#[derive(Default)]
pub struct Backoff(u32);

impl Backoff {
    /// Waits for the next try, or gives the error if there is to be none.
    pub async fn after(&mut self, failure: Failure) -> Attempt<()> {
        self.0 += 1;
        let is_unreached =
            failure.kind == ErrorKind::NotConnected && !HAS_ANSWERED.load(Ordering::Relaxed);
        if !failure.is_transient {
            return Err(failure);
        } else if self.0 >= if is_unreached { TRIES_AT_FIRST } else { TRIES } {
            let message = format!("after {} tries, {}", self.0, failure.message);
            return Err(Failure { message, ..failure });
        }
        // The jitter keeps the tasks of a job array from coming back together.
        let jitter = 0.5 + f64::from(RandomState::new().hash_one(()) as u8) / 512.0;
        let pause = (FIRST_PAUSE * (1 << (self.0 - 1))).min(LONGEST_PAUSE).mul_f64(jitter);
        let asked = failure.retry_after.unwrap_or_default().min(2 * PATIENCE);
        tokio::time::sleep(pause.max(asked)).await;
        Ok(())
    }
}

/// Makes a request until it succeeds, fails for good, or has had all of its tries.
pub async fn retried<T, F: Future<Output = Attempt<T>>>(
    mut request: impl FnMut() -> F,
) -> Attempt<T> {
    let mut backoff = Backoff::default();
    loop {
        match request().await {
            Ok(value) => {
                HAS_ANSWERED.store(true, Ordering::Relaxed);
                return Ok(value);
            }
            Err(failure) => backoff.after(failure).await?,
        }
    }
}
