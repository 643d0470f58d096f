//! The cold blocks that leave for the interpreter.
//!
//! A state's values must be in the frame by then. One that has a home is there already. The others are stored by
//! blocks that form a tree, with the values that the most states have nearest to its root, so that a value is stored by
//! far fewer instructions than there are states.

use std::cmp::Reverse;
use std::sync::Arc;

use cortado_ssa::{Args, Layout, Op, Reason, Site, Value};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::frame::Word;
use super::{Lowering, type_of};
use crate::queries::method_of_id;
use crate::support::{ExitFrame, ExitPoint, ExitState, Source, VirtualObject, routines};

#[derive(Default)]
pub struct Exits {
    by_state: FxHashMap<(Layout, Args), usize>,
    /// One block for each distinct state.
    states: Vec<(ir::Block, Description)>,
    /// The places that lead to one, by the number that they leave in the thread.
    points: Vec<(usize, Reason, Site)>,
}

/// Describes a state, numbering the values that are read from the frame and the objects that have to be made.
#[derive(Default)]
struct Description {
    state: ExitState,
    stored: Vec<Value>,
    sources: FxHashMap<Value, Source>,
}

/// The storing of one value, which goes on with that of its parent.
struct Step {
    value: Value,
    word: Word,
    parent: Option<usize>,
    /// If more than one way leads to it, or a state starts here.
    block: Option<ir::Block>,
    has_child: bool,
}

impl Lowering<'_> {
    pub(super) fn deoptimize(&mut self, layout: Layout, reason: Reason, state: &[Value]) {
        self.jump_to_exit(layout, reason, state);
        let rest = self.cold_block();
        self.f.switch_to_block(rest);
    }

    pub(super) fn jump_to_exit(&mut self, layout: Layout, reason: Reason, values: &[Value]) {
        let index = *self.exits.by_state.entry((layout, values.into())).or_insert(self.exits.states.len());
        if index == self.exits.states.len() {
            let state = (self.cold_block(), self.describe(layout, values));
            self.exits.states.push(state);
        }
        let number = self.f.ins().iconst(I32, self.exits.points.len() as i64);
        self.exits.points.push((index, reason, self.graph[self.node].site));
        self.pass_operand(1, number);
        self.jump(self.exits.states[index].0, &[]);
    }

    fn describe(&self, layout: Layout, values: &[Value]) -> Description {
        let (layout, mut description) = (&self.graph.layouts[layout], Description::default());
        let sources: Vec<Source> = values.iter().map(|&value| self.source_of(value, &mut description)).collect();
        let mut sources = sources.into_iter();
        let sites: Vec<_> = self.graph.call_chain(layout.site).collect();
        for (site, registers) in sites.iter().rev().zip(&layout.frames) {
            let registers = registers.iter().copied().zip(&mut sources).collect();
            description.state.frames.push(ExitFrame { method: method_of_id(site.method), at: site.at, registers });
        }
        description.state.exception = sources.next();
        description
    }

    fn source_of(&self, value: Value, description: &mut Description) -> Source {
        if let Some(&source) = description.sources.get(&value) {
            return source;
        }
        let node = &self.graph[value];
        let source = match node.op {
            Op::Const(bits) => Source::Constant(self.graph.kind(value), bits),
            Op::Object(object) => Source::Cell(self.queries.cell_of(object)),
            Op::Virtual(shape) => {
                let contents = node.args.iter().map(|&arg| self.source_of(arg, description)).collect();
                let shape = self.graph.shapes[shape].clone();
                let cache = shape.boxing.map(|boxing| Source::Cell(self.queries.cell_of(boxing.cache)));
                description.state.objects.push(VirtualObject { shape, contents, cache });
                Source::Virtual(description.state.objects.len() as u32 - 1)
            }
            _ => {
                description.stored.push(value);
                Source::Stored(description.stored.len() as u32 - 1)
            }
        };
        description.sources.insert(value, source);
        source
    }

    /// Fills in the shared blocks, once every guard is known.
    pub(super) fn finish_exits(&mut self) -> Vec<ExitPoint> {
        let Exits { mut states, points, .. } = std::mem::take(&mut self.exits);
        if states.is_empty() {
            return Vec::new();
        }
        let leave = self.cold_block();
        let steps = self.plan_steps(&mut states, leave);
        for (first, block) in steps.iter().filter_map(|step| Some((step, step.block?))) {
            self.f.switch_to_block(block);
            let mut step = first;
            let next = loop {
                let lowered = self.get(step.value);
                self.store_word(step.word, lowered);
                match step.parent.map(|parent| &steps[parent]) {
                    Some(parent @ Step { block: None, .. }) => step = parent,
                    parent => break parent.and_then(|parent| parent.block).unwrap_or(leave),
                }
            };
            self.jump(next, &[]);
        }
        self.f.switch_to_block(leave);
        let words = self.first_word_address();
        self.call_stub(true, None, &routines::deoptimize, &[words]);
        let result = self.graph.result.map(|kind| self.routine_result(type_of(kind)));
        self.f.ins().return_(result.as_slice());

        let states: Vec<_> = states.into_iter().map(|(_, description)| Arc::new(description.state)).collect();
        let point = |(state, reason, site): (usize, Reason, Site)| {
            let site = self.graph.sites[site];
            ExitPoint { state: Arc::clone(&states[state]), reason, culprit: (method_of_id(site.method), site.at) }
        };
        points.into_iter().map(point).collect()
    }

    /// Gives each value of each state its word, and leads the state's block to its first step.
    fn plan_steps(&mut self, states: &mut [(ir::Block, Description)], leave: ir::Block) -> Vec<Step> {
        let mut popularity = SecondaryMap::<Value, u32>::new();
        states.iter().flat_map(|(_, description)| &description.stored).for_each(|&value| popularity[value] += 1);
        let (mut steps, mut known, mut by_depth) = (Vec::<Step>::new(), FxHashMap::default(), Vec::new());
        for (block, Description { state, stored, .. }) in states {
            let mut homeless: Vec<Value> =
                stored.iter().copied().filter(|&it| self.homes.slots[it].is_none()).collect();
            homeless.sort_unstable_by_key(|&value| (Reverse(popularity[value]), value));
            let mut last: Option<usize> = None;
            for (depth, &value) in homeless.iter().enumerate() {
                if depth == by_depth.len() {
                    by_depth.push(self.new_word());
                }
                last = Some(*known.entry((last, value)).or_insert_with(|| {
                    if let Some(parent) = last.map(|parent| &mut steps[parent])
                        && std::mem::replace(&mut parent.has_child, true)
                    {
                        parent.block.get_or_insert_with(|| self.cold_block());
                    }
                    steps.push(Step { value, word: by_depth[depth], parent: last, block: None, has_child: false });
                    steps.len() - 1
                }));
            }
            let first = last.map_or(leave, |last| *steps[last].block.get_or_insert(*block));
            if first != *block {
                self.f.switch_to_block(*block);
                self.jump(first, &[]);
            }
            let word = |value: Value| {
                self.homes.slots[value].or_else(|| Some(by_depth[homeless.iter().position(|&it| it == value)?]))
            };
            let places = stored.iter().filter_map(|&value| Some((self.graph.kind(value), word(value)?.0)));
            state.stored = places.collect();
        }
        steps
    }
}
