//! The execution modes in which Cortado is compared.

use std::str::FromStr;

use cortado_harness::Engine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Mixed,
    Int,
    Comp,
    Batch,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Mixed, Self::Int, Self::Comp, Self::Batch];

    /// The mode's name, which is also its option without the `-X`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mixed => "mixed",
            Self::Int => "int",
            Self::Comp => "comp",
            Self::Batch => "batch",
        }
    }

    /// `vm` in this mode, named after it.
    pub fn engine(self, vm: &Engine) -> Engine {
        vm.with([format!("-X{}", self.name())]).named(self.name())
    }
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let mode = Self::ALL.into_iter().find(|mode| mode.name() == name);
        mode.ok_or_else(|| format!("the modes are {}", Self::ALL.map(Self::name).join(", ")))
    }
}
