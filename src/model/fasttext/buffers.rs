//! One thread's buffers. They go back to their model when a job ends, so that the next shard, or the
//! next call from Python, starts with its tokens cached.

use std::sync::{Arc, Mutex};

use super::hidden::Hidden;
use crate::model::engine::Scratch;

/// Buffers that a token of this size has stretched are not kept.
const HUGE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Buffers {
    pub hidden: Hidden,
    pub products: Vec<f32>,
    pub tree: Vec<f32>,
}

/// A model's idle buffers. Nobody waits for its lock, which a forked process may never get.
#[derive(Clone, Default)]
pub struct Pool(Arc<Mutex<Vec<Buffers>>>);

#[derive(Default)]
struct Loan(Option<(Pool, Buffers)>);

impl Pool {
    /// The buffers that `scratch` has from this pool.
    pub fn lend<'s>(&self, scratch: &'s mut Scratch) -> &'s mut Buffers {
        let Loan(loan) = scratch.get();
        loan.take_if(|(pool, _)| !Arc::ptr_eq(&pool.0, &self.0));
        let idle = || self.0.try_lock().ok()?.pop();
        &mut loan.get_or_insert_with(|| (self.clone(), idle().unwrap_or_default())).1
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some((pool, buffers)) = self.0.take()
            && buffers.hidden.tokens.capacity() < HUGE_BYTES
            && let Ok(mut idle) = pool.0.try_lock()
        {
            idle.push(buffers);
        }
    }
}
