//! How much memory this process can have.

use std::fs::read_to_string;
use std::path::Path;
use std::sync::LazyLock;

/// The machine's memory, or its control group's limit if that is lower. Only Linux says.
pub fn available() -> Option<u64> {
    static AVAILABLE: LazyLock<Option<u64>> = LazyLock::new(|| under(Path::new("/")));
    *AVAILABLE
}

fn under(root: &Path) -> Option<u64> {
    let read = |path: &Path| read_to_string(root.join(path)).unwrap_or_default();
    let machine = read("proc/meminfo".as_ref()).lines().find_map(|line| {
        let kibibytes = line.strip_prefix("MemTotal:")?.trim().strip_suffix(" kB")?;
        Some(kibibytes.parse::<u64>().ok()? << 10)
    });
    let mut limits = Vec::from_iter(machine);
    for line in read("proc/self/cgroup".as_ref()).lines() {
        let (tree, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        // A job scheduler puts its limit on a group above the process's own.
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            limits.extend(read(&Path::new(tree).join(group).join(file)).trim().parse::<u64>());
        }
    }
    limits.into_iter().min()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_lowest_limit_above_the_process_counts() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
            super::under(root.path())
        };
        assert_eq!(write("proc/self/cgroup", "4:memory:/old\n0::/job/step\n"), None);
        assert_eq!(write("proc/meminfo", "MemTotal:    8000 kB\n"), Some(8_192_000));
        assert_eq!(write("sys/fs/cgroup/job/step/memory.max", "max\n"), Some(8_192_000));
        assert_eq!(write("sys/fs/cgroup/job/memory.max", "5000\n"), Some(5000));
        assert_eq!(write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "70\n"), Some(70));
    }
}
