//! Writes an object in parts. It becomes visible when it is committed, and whole.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};

use bytes::Bytes;
use object_store::multipart::PartId;
use object_store::{MultipartId, ObjectStoreExt, PutPayload};
use tokio::sync::OwnedSemaphorePermit;

use super::bucket::Place;
use super::retry::{Attempt, retried};
use super::runtime::{Task, shared, wait};
use crate::storage::Pending;

/// A smaller object takes one request. Beyond this an upload is begun, ahead of its first part.
const SMALL_BYTES: usize = 2 << 20;

/// Stores allow 10,000 parts, and some want them equal. So they are for the first 40 GB, and then
/// grow, which reaches 2 TB.
fn part_bytes(index: usize) -> usize {
    8 << 20 << (index.saturating_sub(4300) / 700).min(8)
}

enum Begun {
    No,
    Asked(Task<MultipartId>),
    Yes(MultipartId),
}

pub struct Upload {
    place: Place,
    begun: Begun,
    buffer: Vec<u8>,
    len: u64,
    stored: Vec<PartId>,
    sent: VecDeque<Task<PartId>>,
    /// For the buffer of a small file that waits for its commit.
    room: Option<OwnedSemaphorePermit>,
}

impl Place {
    /// Retries a request that may take long.
    async fn send<T, F: Future<Output = object_store::Result<T>>>(
        &self,
        request: impl Fn() -> F,
    ) -> Attempt<T> {
        retried(|| async { request().await.map_err(|error| self.failure(error)) }).await
    }

    async fn complete(self, id: MultipartId, parts: Vec<PartId>, len: u64) -> io::Result<()> {
        let tries = std::sync::atomic::AtomicU32::new(0);
        let request = || {
            tries.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            self.client.complete_multipart(&self.key, &id, parts.clone())
        };
        match self.send(request).await {
            // If the answer to an earlier try was lost, the upload is gone because it succeeded.
            Err(failure)
                if failure.kind == ErrorKind::NotFound
                    && tries.into_inner() > 1
                    && self.head().await.is_ok_and(|object| object.size == len) =>
            {
                Ok(())
            }
            outcome => Ok(outcome.map(drop)?),
        }
    }
}

impl Upload {
    pub fn new(place: Place) -> Self {
        let (buffer, stored, sent) = Default::default();
        Self { place, begun: Begun::No, buffer, len: 0, stored, sent, room: None }
    }

    /// Begins an upload and abandons it, which shows whether one is allowed.
    pub fn try_out(mut self) -> io::Result<()> {
        self.id().map(drop)
    }

    fn begin(&mut self) -> io::Result<()> {
        if let Begun::No = self.begun {
            let place = self.place.clone();
            self.begun = Begun::Asked(Task::start(async move {
                Ok(place.ask(|| place.client.create_multipart(&place.key)).await?)
            })?);
        }
        Ok(())
    }

    fn id(&mut self) -> io::Result<MultipartId> {
        self.begin()?;
        let id = match std::mem::replace(&mut self.begun, Begun::No) {
            Begun::Asked(task) => task.wait()?,
            Begun::Yes(id) => id,
            Begun::No => unreachable!("it has just been begun"),
        };
        self.begun = Begun::Yes(id.clone());
        Ok(id)
    }

    fn send_part(&mut self) -> io::Result<()> {
        while let Some(task) = self.sent.pop_front_if(|task| task.is_finished()) {
            self.stored.push(task.wait()?);
        }
        let (place, id, index) =
            (self.place.clone(), self.id()?, self.stored.len() + self.sent.len());
        let (part, parts) = (PutPayload::from(std::mem::take(&mut self.buffer)), &shared()?.parts);
        let permit = match parts.clone().try_acquire_owned() {
            Ok(permit) => permit,
            Err(_) => {
                wait(async { parts.clone().acquire_owned().await.map_err(io::Error::other) })?
            }
        };
        self.sent.push_back(Task::start(async move {
            let _in_flight = permit;
            Ok(place.send(|| place.client.put_part(&place.key, &id, index, part.clone())).await?)
        })?);
        Ok(())
    }
}

impl Pending for Upload {
    fn write(&mut self, bytes: Bytes) -> io::Result<()> {
        self.len += bytes.len() as u64;
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let size = part_bytes(self.stored.len() + self.sent.len());
            if self.len > SMALL_BYTES as u64 {
                self.begin()?;
                self.buffer.reserve_exact(size - self.buffer.len());
            }
            let (piece, more) = rest.split_at(rest.len().min(size - self.buffer.len()));
            self.buffer.extend_from_slice(piece);
            rest = more;
            if self.buffer.len() == size {
                self.send_part()?;
            }
        }
        Ok(())
    }

    fn complete(&mut self) -> io::Result<()> {
        let is_small = matches!(self.begun, Begun::No);
        if is_small || self.buffer.is_empty() { Ok(()) } else { self.send_part() }
    }

    fn sync(&mut self) -> io::Result<()> {
        while let Some(task) = self.sent.pop_front() {
            self.stored.push(task.wait()?);
        }
        Ok(())
    }

    fn close(&mut self) -> io::Result<()> {
        self.buffer.shrink_to_fit();
        let kib = self.buffer.len().div_ceil(1 << 10) as u32;
        self.room = shared()?.waiting_kib.clone().try_acquire_many_owned(kib).ok();
        if self.room.is_none() {
            self.send_part()?;
        }
        self.sync()
    }

    fn commit(mut self: Box<Self>) -> io::Result<()> {
        self.sync()?;
        let place = self.place.clone();
        if let Begun::No = self.begun {
            let bytes = PutPayload::from(std::mem::take(&mut self.buffer));
            return wait(async move {
                Ok(place.send(|| place.client.put(&place.key, bytes.clone())).await.map(drop)?)
            });
        }
        wait(place.complete(self.id()?, std::mem::take(&mut self.stored), self.len))?;
        self.begun = Begun::No;
        Ok(())
    }
}

impl Drop for Upload {
    /// The parts of an upload that is neither completed nor aborted are stored, and billed, unseen.
    fn drop(&mut self) {
        // A part that arrives after the abort can bring the upload back.
        self.sent.drain(..).for_each(|part| drop(part.wait()));
        if !matches!(self.begun, Begun::No)
            && let Ok(id) = self.id()
        {
            let place = self.place.clone();
            let _ = wait(async move {
                Ok(place.ask(|| place.client.abort_multipart(&place.key, &id)).await?)
            });
        }
    }
}
