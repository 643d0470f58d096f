//! What a child Cortado tells of its own run. It passes through a file, between two runs of one executable.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Engine;

/// The first words of the command lines `WORD FILE <a plain run>`. Neither can be the name of a Java class.
pub const RECORD_EVENTS: &str = "record-events";
pub const RECORD_SAMPLES: &str = "record-samples";

/// Moments are nanoseconds on the clock of `System.nanoTime`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Recording {
    pub compilations: Vec<Compilation>,
    pub deoptimizations: Vec<Deoptimization>,
    pub collections: usize,
    pub collecting_seconds: f64,
    /// Methods, obstacles and stacks refer to each other by their positions in these lists.
    pub methods: Vec<Method>,
    pub obstacles: Vec<Obstacle>,
    pub stacks: Vec<Stack>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Compilation {
    pub at: u64,
    pub method: usize,
    pub tier: Tier,
    pub seconds: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Deoptimization {
    pub at: u64,
    /// The method whose code was given up.
    pub method: usize,
    pub obstacle: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Method {
    /// With its class, as a stack trace has it.
    pub name: String,
    pub descriptor: String,
    /// The source file, below the root of its package.
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    Native,
    Interpreter,
    Baseline,
    Optimized,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub method: usize,
    pub line: Option<u16>,
    pub tier: Tier,
}

/// Something that kept the code at a line from being faster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Obstacle {
    pub at: Frame,
    pub kind: ObstacleKind,
    /// In plain words.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ObstacleKind {
    NotInlined,
    Megamorphic,
    UnknownTarget,
    CheckInLoop,
    Allocation,
    Lock,
    Deoptimization,
}

/// The samples that found one thing going on.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stack {
    pub samples: u64,
    pub activity: Activity,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Activity {
    /// Innermost first, and never empty.
    pub frames: Vec<Frame>,
    /// Whether the collector was running, for an allocation by the innermost frame.
    pub is_collecting: bool,
    /// The obstacle but for which the work would not have been done.
    pub obstacle: Option<usize>,
}

impl Tier {
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Interpreter => "interpreter",
            Self::Baseline => "baseline",
            Self::Optimized => "optimized",
        }
    }
}

impl Recording {
    /// `cortado`, made to leave a recording in `file` when it exits. `word` says of what.
    pub fn engine(cortado: &Engine, word: &str, file: &Path) -> Engine {
        cortado.preceded_by([OsStr::new(word), file.as_ref()])
    }

    /// `None` if the child did not live to write it.
    pub fn read(file: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(file).ok()?).ok()
    }

    pub fn write(&self, file: &Path) -> std::io::Result<()> {
        fs::write(file, serde_json::to_vec(self)?)
    }

    pub fn compiling_seconds(&self) -> f64 {
        self.compilations.iter().fold(0.0, |sum, compilation| sum + compilation.seconds)
    }
}
