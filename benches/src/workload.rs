//! The bundled workloads, which are embedded so that an installed executable has them.
//!
//! A workload is a class whose `long run(int size)` returns a checksum, and whose `main` prints that checksum for the
//! size in its first argument. `workloads.tsv` lists each with two sizes and their checksums.

use std::path::Path;

use cortado_harness::{HarnessError, Javac};
use include_dir::{Dir, include_dir};

use crate::{Call, Entry, Target};

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/workloads/src");
const MANIFEST: &str = include_str!("../workloads/workloads.tsv");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workload {
    /// The name of its class.
    pub name: &'static str,
    /// What it mostly exercises, such as `numeric` or `objects`.
    pub group: &'static str,
    /// An input that suits an interpreter.
    pub small: Input,
    /// An input that suits compiled code.
    pub large: Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    pub size: u32,
    pub checksum: i64,
}

#[derive(Debug, thiserror::Error)]
#[error("no workload or group is called {0}. The workloads are {names}", names = names().join(", "))]
pub struct UnknownWorkload(String);

fn names() -> Vec<&'static str> {
    Workload::all().iter().map(|workload| workload.name).collect()
}

impl Workload {
    pub fn all() -> Vec<Workload> {
        MANIFEST.lines().skip(1).map(|row| Self::parse(row).expect("the embedded manifest is well formed")).collect()
    }

    /// The workloads that have one of `names` as their name or group, in any case. No names select them all.
    pub fn select(names: &[String]) -> Result<Vec<Workload>, UnknownWorkload> {
        let mut workloads = Self::all();
        if let Some(unknown) = names.iter().find(|name| !workloads.iter().any(|workload| workload.answers_to(name))) {
            return Err(UnknownWorkload(unknown.clone()));
        }
        workloads.retain(|workload| names.is_empty() || names.iter().any(|name| workload.answers_to(name)));
        Ok(workloads)
    }

    /// The small input, which every engine can repeat, with the class files in `classes`.
    pub fn target(&self, classes: &Path) -> Target {
        let class = Some(self.name.into());
        Target {
            name: self.name.into(),
            arguments: vec![self.small.size.to_string().into()],
            entry: Entry::Repeated(Call {
                vm_options: Vec::new(),
                class_path: classes.into(),
                class,
                method: "run".into(),
            }),
            expected_output: Some(format!("{}\n", self.small.checksum)),
        }
    }

    fn answers_to(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name) || self.group.eq_ignore_ascii_case(name)
    }

    fn parse(row: &'static str) -> Option<Workload> {
        let [name, group, small, large, small_sum, large_sum] = row.split('\t').collect::<Vec<_>>().try_into().ok()?;
        let input = |size: &str, sum: &str| Some(Input { size: size.parse().ok()?, checksum: sum.parse().ok()? });
        Some(Workload { name, group, small: input(small, small_sum)?, large: input(large, large_sum)? })
    }
}

/// Compiles every workload, and the `Harness` class that times them, into the folder `classes`.
pub fn compile_workloads(javac: &Javac, classes: &Path) -> Result<(), HarnessError> {
    let sources = tempfile::tempdir()?;
    SOURCES.extract(sources.path())?;
    javac.compile(sources.path(), None, classes.as_os_str(), classes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manifest_lists_every_source_but_the_harness() {
        let mut listed: Vec<String> = names().iter().chain(&["Harness"]).map(|name| format!("{name}.java")).collect();
        let mut files: Vec<String> = SOURCES.files().map(|file| file.path().display().to_string()).collect();
        listed.sort();
        files.sort();
        assert_eq!(listed, files);
    }

    #[test]
    fn workloads_are_selected_by_name_or_group() {
        let selected = Workload::select(&["fib".into(), "control".into()]).unwrap();
        assert_eq!(selected.iter().map(|it| it.name).collect::<Vec<_>>(), ["Fib", "Backtrack", "ParallelSum"]);
        assert_eq!(Workload::select(&[]).unwrap(), Workload::all());
        assert!(Workload::select(&["Fob".into()]).unwrap_err().to_string().contains("NBody, SpectralNorm"));
    }
}
