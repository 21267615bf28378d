//! Watches how much memory the process holds.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Resident bytes that are not pages of mapped files, where the system tells.
fn resident() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(kilobytes.trim().trim_end_matches(" kB").parse::<u64>().ok()? * 1024)
}

/// Runs `work`, and returns the most memory that was seen meanwhile.
pub fn peak_during<T>(work: impl FnOnce() -> T) -> (T, Option<u64>) {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let mut peak = resident();
            while !done.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(2));
                peak = peak.max(resident());
            }
            peak
        });
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        done.store(true, Ordering::Relaxed);
        (
            result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            watcher.join().unwrap_or(None),
        )
    })
}
