//! Machine code that has not been placed yet, with what the lowering said of each part of it.
//!
//! The lowering speaks through Cranelift's source locations: each is the number of a [`Mark`].

#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only polishing reads all of it"))]

use std::ops::Range;

use cortado_ssa::{Block, Site, Value};
use cranelift_codegen::ir::{Function, SourceLoc};
use cranelift_codegen::{CompiledCode, FinalizedMachCallSite, FinalizedMachExceptionHandler, FinalizedMachReloc};

/// A part of the graph.
#[derive(Clone, Copy)]
pub enum Part {
    Node(Value),
    End(Block),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// A branch on `null` that has never been taken.
    NullCheck,
    /// The store of the new top of the thread's buffer.
    Allocation,
    /// A call that takes and changes no register. It has no site if the frame is dead by then.
    Stub(Option<Site>),
    /// A call of a Java method, which has so many arguments that are not of floating point.
    Method {
        site: Site,
        integers: usize,
    },
    /// A call in which the stack is never walked.
    Leaf {
        integers: usize,
    },
}

#[derive(Clone, Copy)]
pub struct Mark {
    pub part: Part,
    pub role: Role,
    /// How often the instructions run for each entry to the unit, or 0 if they belong out of line.
    pub frequency: f32,
}

#[derive(Default)]
pub struct Marks(Vec<Mark>);

impl Marks {
    /// Set in the locations of cold blocks.
    const COLD: u32 = 1 << 30;

    pub fn add(&mut self, mark: Mark) -> SourceLoc {
        self.0.push(mark);
        SourceLoc::new(self.0.len() as u32 - 1)
    }

    /// Tells the slow paths of a part from the rest of it.
    pub fn flag_cold_blocks(function: &mut Function) {
        let cold = function.layout.blocks().filter(|&block| function.layout.is_cold(block));
        for inst in cold.flat_map(|block| function.layout.block_insts(block)).collect::<Vec<_>>() {
            function.set_srcloc(inst, SourceLoc::new(function.srcloc(inst).bits() | Self::COLD));
        }
    }

    fn at(&self, location: SourceLoc) -> Option<Mark> {
        let mark = *self.0.get((location.bits() & !Self::COLD) as usize)?;
        Some(if location.bits() & Self::COLD == 0 { mark } else { Mark { frequency: 0.0, ..mark } })
    }
}

/// Instructions that follow one another. A jump table counts as a part of its jump, which ends its span.
pub struct Span {
    pub range: Range<u32>,
    pub mark: Option<Mark>,
}

#[derive(Clone)]
pub struct Call {
    pub return_offset: u32,
    pub role: Role,
    /// Where an exception from the call goes.
    pub landing_pad: Option<u32>,
    /// The offsets from the stack pointer of the words that hold references.
    pub roots: Box<[u32]>,
}

#[derive(Default)]
pub struct MachineCode {
    /// Instructions up to the end of the last span, and then constants.
    pub bytes: Vec<u8>,
    /// This and the other lists are sorted by offset. A few moves between blocks are in no span.
    pub spans: Vec<Span>,
    pub calls: Vec<Call>,
    /// The accesses that stand in for a null check, each with where to go on if it faults.
    pub null_checks: Vec<(u32, u32)>,
    pub relocations: Vec<FinalizedMachReloc>,
    /// The instructions as text, if that was asked for.
    pub listing: Option<String>,
}

impl MachineCode {
    pub fn new(compiled: &CompiledCode, marks: &Marks) -> Self {
        let buffer = &compiled.buffer;
        let spans =
            buffer.get_srclocs_sorted().iter().map(|it| Span { range: it.start..it.end, mark: marks.at(it.loc) });
        let mut code = Self {
            bytes: buffer.data().to_vec(),
            spans: spans.collect(),
            relocations: buffer.relocs().to_vec(),
            listing: compiled.vcode.clone(),
            ..Self::default()
        };
        let maps = buffer.user_stack_maps();
        let describe = |call: FinalizedMachCallSite| {
            let map = maps.binary_search_by_key(&call.ret_addr, |map| map.0).ok().map(|index| &maps[index].2);
            Call {
                return_offset: call.ret_addr,
                role: code
                    .span_at(call.ret_addr - 1)
                    .and_then(|at| code.spans[at].mark)
                    .map_or(Role::Plain, |it| it.role),
                landing_pad: call.exception_handlers.iter().find_map(|handler| match *handler {
                    FinalizedMachExceptionHandler::Default(pad) => Some(pad),
                    _ => None,
                }),
                roots: map.into_iter().flat_map(|map| map.entries()).map(|(_, offset)| offset).collect(),
            }
        };
        code.calls = buffer.call_sites().map(describe).collect();
        code
    }

    /// The position in `spans` of the one that covers an offset.
    pub fn span_at(&self, offset: u32) -> Option<usize> {
        let index = self.spans.partition_point(|span| span.range.end <= offset);
        self.spans.get(index)?.range.contains(&offset).then_some(index)
    }
}
