//! The bundled workloads, which are embedded so that an installed executable has them.
//!
//! A workload is a class whose `long run(int size)` returns a checksum, and whose `main` prints that checksum for the
//! size in its first argument. A suite's `workloads.tsv` lists each with two sizes and their checksums.

use std::path::Path;

use cortado_harness::{HarnessError, Javac};
use include_dir::{Dir, File, include_dir};

use crate::{Call, Entry, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Suite {
    /// Twenty compute-heavy programs.
    Workloads,
    /// Ten more, as a check that a gain is general.
    Further,
    /// One small program for each feature of the language and its library.
    Features,
}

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
#[error("no workload or group is called {name}. The workloads are {}", suite.names().join(", "))]
pub struct UnknownWorkload {
    name: String,
    suite: Suite,
}

impl Suite {
    fn folder(self) -> &'static Dir<'static> {
        static WORKLOADS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../benches/workloads");
        static FURTHER: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../benches/further/workloads");
        static FEATURES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../benches/features/workloads");
        match self {
            Self::Workloads => &WORKLOADS,
            Self::Further => &FURTHER,
            Self::Features => &FEATURES,
        }
    }

    pub fn workloads(self) -> Vec<Workload> {
        let manifest = self.folder().get_file("workloads.tsv").and_then(File::contents_utf8);
        let workloads = manifest.and_then(|text| text.lines().skip(1).map(Workload::parse).collect());
        workloads.expect("the embedded manifest is well formed")
    }

    fn names(self) -> Vec<&'static str> {
        self.workloads().iter().map(|workload| workload.name).collect()
    }

    /// The workloads that have one of `names` as their name or group, in any case. No names select them all.
    pub fn select(self, names: &[String]) -> Result<Vec<Workload>, UnknownWorkload> {
        let mut workloads = self.workloads();
        if let Some(unknown) = names.iter().find(|name| !workloads.iter().any(|workload| workload.answers_to(name))) {
            return Err(UnknownWorkload { name: unknown.clone(), suite: self });
        }
        workloads.retain(|workload| names.is_empty() || names.iter().any(|name| workload.answers_to(name)));
        Ok(workloads)
    }

    /// Compiles every workload into the folder `classes`.
    pub fn compile(self, javac: &Javac, classes: &Path) -> Result<(), HarnessError> {
        let extracted = tempfile::tempdir()?;
        self.folder().extract(extracted.path())?;
        javac.compile(&extracted.path().join("src"), None, classes.as_os_str(), classes)
    }
}

impl Workload {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_lists_every_source_but_the_harness() {
        for suite in [Suite::Workloads, Suite::Further, Suite::Features] {
            let mut listed: Vec<String> = suite.names().iter().map(|name| format!("src/{name}.java")).collect();
            let files = suite.folder().get_dir("src").unwrap().files().map(|file| file.path().display().to_string());
            let mut files: Vec<String> = files.filter(|file| file != "src/Harness.java").collect();
            listed.sort();
            files.sort();
            assert_eq!(listed, files);
        }
    }

    #[test]
    fn workloads_are_selected_by_name_or_group() {
        let suite = Suite::Workloads;
        let selected = suite.select(&["fib".into(), "control".into()]).unwrap();
        assert_eq!(selected.iter().map(|it| it.name).collect::<Vec<_>>(), ["Fib", "Backtrack", "ParallelSum"]);
        assert_eq!(suite.select(&[]).unwrap(), suite.workloads());
        assert!(suite.select(&["Fob".into()]).unwrap_err().to_string().contains("NBody, SpectralNorm"));
    }
}
