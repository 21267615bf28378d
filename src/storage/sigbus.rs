//! Survives the loss of a mapped file's pages, as when another program truncates it.
//!
//! The kernel answers a read of such a page with SIGBUS. The handler puts zeros in place of the map
//! and notes the fault, for `watch` to report. Any other SIGBUS goes to the handler that was there.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};

use super::watch::FileId;

/// One map. Slots are reused and never freed, so the handler can walk them without a lock.
#[derive(Default)]
struct Slot {
    is_taken: AtomicBool,
    start: AtomicUsize,
    len: AtomicUsize,
    file: AtomicU64,
    /// The number of its fault among all, or zero.
    fault: AtomicU64,
    next: OnceLock<&'static Slot>,
}

static FIRST: OnceLock<&'static Slot> = OnceLock::new();
static FAULTS: AtomicU64 = AtomicU64::new(0);

fn slots() -> impl Iterator<Item = &'static Slot> {
    std::iter::successors(FIRST.get().copied(), |slot| slot.next.get().copied())
}

/// How many maps have lost pages so far.
pub fn faults() -> u64 {
    FAULTS.load(SeqCst)
}

/// Whether a map of this file has lost pages since `faults` gave `since`.
pub fn has_faulted(file: FileId, since: u64) -> bool {
    faults() > since
        && slots().any(|slot| slot.fault.load(SeqCst) > since && slot.file.load(SeqCst) == file.0)
}

/// Keeps a map under the handler's care until it is dropped.
pub struct Protection(&'static Slot);

impl Protection {
    pub fn new(map: &[u8], file: FileId) -> Self {
        #[cfg(unix)]
        handler::install();
        let mut link = &FIRST;
        loop {
            let slot = *link.get_or_init(|| Box::leak(Box::default()));
            if !slot.is_taken.swap(true, SeqCst) {
                slot.file.store(file.0, SeqCst);
                slot.start.store(map.as_ptr() as usize, SeqCst);
                slot.len.store(map.len(), SeqCst);
                return Self(slot);
            }
            link = &slot.next;
        }
    }
}

impl Drop for Protection {
    fn drop(&mut self) {
        self.0.len.store(0, SeqCst);
        self.0.start.store(0, SeqCst);
        // A slot with a fault stays taken, as the record of it.
        self.0.is_taken.store(self.0.fault.load(SeqCst) > 0, SeqCst);
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod handler {
    use libc::{SIGBUS, c_int, c_void, sigaction, siginfo_t};

    use super::*;

    static PREVIOUS: OnceLock<sigaction> = OnceLock::new();

    pub fn install() {
        // SAFETY: all zeros is a valid `sigaction`, and `handle` has the type that SA_SIGINFO needs.
        PREVIOUS.get_or_init(|| unsafe {
            let (mut ours, mut previous): (sigaction, sigaction) = std::mem::zeroed();
            ours.sa_sigaction = handle as *const () as usize;
            ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            sigaction(SIGBUS, &ours, &mut previous);
            previous
        });
    }

    /// Puts zeros in place of the map that holds `address`, if one of ours does.
    fn blank(address: usize) -> Option<()> {
        let (slot, start, len) = slots().find_map(|slot| {
            // The start is read twice, in case another thread is giving the slot to a new map.
            let (start, len) = (slot.start.load(SeqCst), slot.len.load(SeqCst));
            let holds = start > 0 && (start..start + len).contains(&address);
            (holds && slot.start.load(SeqCst) == start).then_some((slot, start, len))
        })?;
        slot.fault.store(FAULTS.fetch_add(1, SeqCst) + 1, SeqCst);
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the range is a live read-only map, which the thread that faulted is borrowing.
        let zeros = unsafe { libc::mmap(start as *mut c_void, len, libc::PROT_READ, flags, -1, 0) };
        (zeros != libc::MAP_FAILED).then_some(())
    }

    extern "C" fn handle(_: c_int, info: *mut siginfo_t, _: *mut c_void) {
        // SAFETY: the kernel passes a valid `info`, and a signal handler may make these calls.
        unsafe {
            if blank((*info).si_addr() as usize).is_none() {
                sigaction(
                    SIGBUS,
                    PREVIOUS.get().unwrap_or(&std::mem::zeroed()),
                    std::ptr::null_mut(),
                );
                // A fault comes again by itself, and a signal that a process sent does not.
                if (*info).si_code <= 0 {
                    libc::raise(SIGBUS);
                }
            }
        }
    }
}
