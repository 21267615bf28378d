//! Reads an object as ranges, of which enough are in flight to hide a server's latency.
//!
//! A range that breaks goes on from where it was. Every answer must be of the version that the
//! first was, so the bytes of two are never joined.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::retry::{Attempt, Backoff, Failure, patiently, retried};
use super::runtime::{Task, shared, wait};
use crate::storage::{Contents, Object, Pieces, location};

const RANGE_BYTES: u64 = 4 << 20;
/// The first request also finds the size and the version. Of Parquet, only its magic number is wanted.
const FIRST_BYTES: u64 = 1 << 20;
const FIRST_PARQUET_BYTES: u64 = 4 << 10;
/// One reader's share of the ranges in flight. At 100 ms for each, they are 640 MB/s.
const MOST_RANGES_AHEAD: usize = 16;
/// What is held of a server that sends only whole files, in the pieces that the network delivers.
const PIECES_AHEAD: usize = 64;

pub struct Response {
    /// Of the whole object.
    pub len: Option<u64>,
    pub version: Option<String>,
    /// Whether the body is the range that was asked for, and not the whole object.
    pub is_range: bool,
    pub body: BoxStream<'static, Attempt<Bytes>>,
}

impl Response {
    /// For a range that lies past the object's end.
    pub fn empty(len: u64, version: Option<String>) -> Self {
        Self {
            len: Some(len),
            version,
            is_range: true,
            body: futures_util::stream::empty().boxed(),
        }
    }
}

/// Where an object is.
pub trait Origin: Send + Sync + 'static {
    /// Makes one request, for as much of `range` as there is.
    fn get(&self, range: Range<u64>) -> BoxFuture<'_, Attempt<Response>>;
}

/// One version of an object.
struct Pinned {
    origin: Box<dyn Origin>,
    len: Option<u64>,
    version: Option<String>,
}

/// How far the reading of a range has come.
struct Cursor {
    /// What is left. It ends at `u64::MAX` if the object's size is not known.
    range: Range<u64>,
    /// An answer under way, and where in the object its next byte is.
    body: Option<(BoxStream<'static, Attempt<Bytes>>, u64)>,
    backoff: Backoff,
}

impl Pinned {
    async fn try_next(&self, cursor: &mut Cursor) -> Attempt<Option<Bytes>> {
        while !cursor.range.is_empty() {
            let Some((body, at)) = &mut cursor.body else {
                let response = patiently(self.origin.get(cursor.range.clone())).await?;
                if (response.len, &response.version) != (self.len, &self.version) {
                    return Err(Failure::changed());
                }
                let start = if response.is_range { cursor.range.start } else { 0 };
                cursor.body = Some((response.body, start));
                continue;
            };
            let Some(mut piece) = patiently(body.try_next()).await? else {
                let ended_early = Failure::transient("the server's answer was cut short");
                return if self.len.is_some() { Err(ended_early) } else { Ok(None) };
            };
            let seen = cursor.range.start.saturating_sub(*at).min(piece.len() as u64);
            *at += piece.len() as u64;
            piece.advance(seen as usize);
            piece
                .truncate((cursor.range.end - cursor.range.start).min(piece.len() as u64) as usize);
            if !piece.is_empty() {
                cursor.range.start += piece.len() as u64;
                cursor.backoff = Backoff::default();
                return Ok(Some(piece));
            }
        }
        // Seeing the body's end lets its connection be used again.
        if let Some((mut body, _)) = cursor.body.take() {
            let _ = patiently(body.try_next()).await;
        }
        Ok(None)
    }

    async fn next(&self, cursor: &mut Cursor) -> Attempt<Option<Bytes>> {
        loop {
            match self.try_next(cursor).await {
                // Without a version, nothing would show that the rest is of the same file.
                Err(failure)
                    if self.version.is_none()
                        && cursor.body.is_some()
                        && cursor.range.start > 0 =>
                {
                    return Err(failure);
                }
                Err(failure) if failure.kind == io::ErrorKind::NotFound => {
                    return Err(Failure::changed());
                }
                Err(failure) => {
                    cursor.body = None;
                    cursor.backoff.after(failure).await?;
                }
                piece => return piece,
            }
        }
    }

    async fn collect(&self, mut cursor: Cursor) -> io::Result<Bytes> {
        let mut bytes = Vec::with_capacity((cursor.range.end - cursor.range.start) as usize);
        while let Some(piece) = self.next(&mut cursor).await? {
            bytes.extend_from_slice(&piece);
        }
        Ok(bytes.into())
    }
}

/// An object whose server gives any range of it.
struct Ranged {
    object: Arc<Pinned>,
    len: u64,
    head: Bytes,
}

/// The pieces of a range, in order.
struct Reader {
    object: Arc<Pinned>,
    /// What has not been requested.
    rest: Range<u64>,
    /// The first needs no permit, so that no reader waits for another.
    requested: VecDeque<(Task<Bytes>, Option<OwnedSemaphorePermit>)>,
}

impl Reader {
    fn request_ahead(&mut self) -> io::Result<()> {
        while !self.rest.is_empty() && self.requested.len() < MOST_RANGES_AHEAD {
            let permit = shared()?.ranges.clone().try_acquire_owned().ok();
            if permit.is_none() && !self.requested.is_empty() {
                break;
            }
            let range = self.rest.start..self.rest.end.min(self.rest.start + RANGE_BYTES);
            self.rest.start = range.end;
            let (object, cursor) =
                (self.object.clone(), Cursor { range, body: None, backoff: Backoff::default() });
            let task = Task::start(async move { object.collect(cursor).await })?;
            self.requested.push_back((task, permit));
        }
        Ok(())
    }

    fn next(&mut self) -> io::Result<Option<Bytes>> {
        self.request_ahead()?;
        let Some((task, permit)) = self.requested.pop_front() else { return Ok(None) };
        let piece = task.wait()?;
        drop(permit);
        self.request_ahead().map(|()| Some(piece))
    }
}

impl Object for Ranged {
    fn len(&self) -> u64 {
        self.len
    }

    fn pieces(&self, range: Range<u64>) -> Pieces {
        let within_head = |at: u64| at.min(self.head.len() as u64);
        let known =
            self.head.slice(within_head(range.start) as usize..within_head(range.end) as usize);
        let rest = range.start + known.len() as u64..range.end;
        let mut reader = Reader { object: self.object.clone(), rest, requested: VecDeque::new() };
        // A reader that starts at the head may only want to see what kind of file this is.
        if range.start > 0 {
            // A failure to start comes again when the first piece is asked for.
            let _ = reader.request_ahead();
        }
        let mut reader = Some(reader);
        let fetched = std::iter::from_fn(move || {
            let piece = reader.as_mut()?.next();
            reader.take_if(|_| piece.is_err());
            piece.transpose()
        });
        Box::new((!known.is_empty()).then_some(Ok(known)).into_iter().chain(fetched))
    }
}

/// The pieces of an object whose server sends only all of it.
fn sequential(object: Pinned, mut cursor: Cursor) -> io::Result<Pieces> {
    let (sender, mut pieces) = mpsc::channel(PIECES_AHEAD);
    let mut task = Some(Task::start(async move {
        while let Some(piece) = object.next(&mut cursor).await?
            && sender.send(piece).await.is_ok()
        {}
        Ok(())
    })?);
    Ok(Box::new(std::iter::from_fn(move || match pieces.blocking_recv() {
        Some(piece) => Some(Ok(piece)),
        None => task.take()?.wait().err().map(Err),
    })))
}

pub fn open(origin: impl Origin, path: &Path) -> io::Result<Contents> {
    let is_parquet = location::name(path).to_lowercase().contains(".parquet");
    let first = if is_parquet { FIRST_PARQUET_BYTES } else { FIRST_BYTES };
    wait(async move {
        let Response { len, version, is_range, body } =
            retried(|| patiently(origin.get(0..first))).await?;
        let object = Pinned { origin: Box::new(origin), len, version };
        let cursor =
            |end| Cursor { range: 0..end, body: Some((body, 0)), backoff: Backoff::default() };
        let Some(len) = len.filter(|_| is_range) else {
            return sequential(object, cursor(len.unwrap_or(u64::MAX))).map(Contents::Pieces);
        };
        let head = object.collect(cursor(len.min(first))).await?;
        Ok(Contents::Remote(Arc::new(Ranged { object: object.into(), len, head })))
    })
}
