//! A miscompilation on request, on which to try the tools that look for one.

use std::str::FromStr;

use cortado_ssa::{BinaryOp, Graph, Op};

use crate::build::Plan;

/// Makes one pass turn each exclusive or into an inclusive one, in the units whose name contains some text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlantedFault {
    pub(crate) pass: String,
    unit: String,
}

impl FromStr for PlantedFault {
    type Err = ();

    /// Reads `PASS:TEXT`.
    fn from_str(text: &str) -> Result<Self, ()> {
        let (pass, unit) = text.split_once(':').filter(|(_, unit)| !unit.is_empty()).ok_or(())?;
        Ok(Self { pass: pass.into(), unit: unit.into() })
    }
}

impl PlantedFault {
    pub(crate) fn follow(&self, pass: &str, plan: Plan, graph: &mut Graph) {
        if pass != self.pass || !plan.unit().to_string().contains(&self.unit) {
            return;
        }
        for node in graph.nodes.values_mut() {
            node.op = match node.op {
                Op::Binary(BinaryOp::IXor) => Op::Binary(BinaryOp::IOr),
                Op::Binary(BinaryOp::LXor) => Op::Binary(BinaryOp::LOr),
                op => op,
            };
        }
    }
}
