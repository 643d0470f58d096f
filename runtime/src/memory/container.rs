//! How much memory the process may use: the machine's, unless a control group of either version allows less.

use std::path::{Path, PathBuf};

pub fn available() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = |file| std::fs::read_to_string(file).ok()?.trim().parse().ok();
    limit_files(&groups).filter_map(limit).fold(physical, usize::min)
}

/// The files that may hold a limit: those of the process's group, and of every group above it. Inside a container, only
/// the last may exist.
fn limit_files(groups: &str) -> impl Iterator<Item = PathBuf> {
    let hierarchies = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        match controllers {
            "" => Some(("/sys/fs/cgroup", group, "memory.max")),
            _ if controllers.split(',').any(|name| name == "memory") => {
                Some(("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"))
            }
            _ => None,
        }
    });
    hierarchies.flat_map(|(root, group, file)| {
        Path::new(group).ancestors().map(move |group| Path::new(root).join(group).join(file))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_sought_in_every_enclosing_group() {
        let files: Vec<_> = limit_files("5:cpu,cpuacct:/other\n4:memory:/docker\n0::/a.slice/b.service\n").collect();
        let expected = [
            "/sys/fs/cgroup/memory/docker/memory.limit_in_bytes",
            "/sys/fs/cgroup/memory/memory.limit_in_bytes",
            "/sys/fs/cgroup/a.slice/b.service/memory.max",
            "/sys/fs/cgroup/a.slice/memory.max",
            "/sys/fs/cgroup/memory.max",
        ];
        assert_eq!(files, expected.map(PathBuf::from));
    }
}
