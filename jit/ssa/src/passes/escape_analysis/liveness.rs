//! Which references of the old graph are still to be used. An object that none of them leads to takes no part in a
//! merge, so it neither escapes there nor keeps another from merging.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::{Block, Graph, Kind, Op, Value};

pub struct Liveness {
    homes: SecondaryMap<Value, Option<Block>>,
    users: SecondaryMap<Value, SmallVec<[Block; 2]>>,
    /// The blocks at whose start a value is live. Few values are ever asked about, so this is filled on demand.
    live_in: FxHashMap<Value, EntitySet<Block>>,
}

impl Liveness {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut liveness = Self { homes: SecondaryMap::new(), users: SecondaryMap::new(), live_in: Default::default() };
        for &block in &cfg.order {
            let data = &graph[block];
            data.params.iter().chain(&data.nodes).for_each(|&value| liveness.homes[value] = Some(block));
            let mut used: Vec<Value> =
                data.nodes.iter().flat_map(|&node| &graph[node].args).chain(&data.end.args).copied().collect();
            while let Some(value) = used.pop() {
                if graph[value].kind == Some(Kind::Ref) && liveness.users[value].last() != Some(&block) {
                    liveness.users[value].push(block);
                    if let Op::Virtual(_) = graph[value].op {
                        used.extend(&graph[value].args);
                    }
                }
            }
        }
        liveness
    }

    pub fn is_live_in(&mut self, cfg: &Cfg, value: Value, block: Block) -> bool {
        let search = || {
            let (mut live, mut work) = (EntitySet::new(), self.users[value].to_vec());
            while let Some(block) = work.pop() {
                if Some(block) != self.homes[value] && live.insert(block) {
                    work.extend(&cfg.predecessors[block]);
                }
            }
            live
        };
        self.live_in.entry(value).or_insert_with(search).contains(block)
    }
}
