//! Turns register code into cells.
//!
//! An instruction's result register is `a`, or for a store its value; the object or first operand is `b`. One that
//! names a constant-pool entry starts out with the slow handler. When there is a compiler, cells that keep the
//! method's profile are woven in.

use cortado_regcode::{
    Call, Callee, Condition, Insn, InsnIndex, Kind, Linker, Operand, Reg, RegisterCode, Specialize, SwitchTable,
};

use super::calls::{self, INLINE_ARGS};
use super::cell::{CallTail, Cell, HEADER_SIZE, Handler, Pc};
use super::fusion::{ALONE, Pairs, Part};
use super::handlers::{self as run, DenseSwitch};
use super::slow::slow;
use crate::class::MethodCode;
use crate::profile::{Count, Profile, Record};
use crate::vm;

/// `$handler`, specialised for a `Storage` and for any further constants.
macro_rules! for_storage {
    ($handler:ident, $storage:expr $(, $rest:tt)*) => {{
        use $crate::interp::handlers::$handler as it;
        const BY_STORAGE: [$crate::interp::cell::Handler; $crate::Storage::ALL.len()] = [
            it::<0 $(, $rest)*>, it::<1 $(, $rest)*>, it::<2 $(, $rest)*>, it::<3 $(, $rest)*>, it::<4 $(, $rest)*>,
            it::<5 $(, $rest)*>, it::<6 $(, $rest)*>, it::<7 $(, $rest)*>, it::<8 $(, $rest)*>,
        ];
        BY_STORAGE[$storage as usize]
    }};
}
pub(super) use for_storage;

pub struct ThreadedCode {
    cells: Box<[Cell]>,
    /// The first cell of each instruction, and then the number of cells.
    starts: Box<[u32]>,
    /// The instruction of each cell.
    positions: Box<[InsnIndex]>,
    /// The method's registers, a scratch register, and the header of a callee.
    pub frame_size: u16,
    pairs: Option<Pairs>,
    #[expect(clippy::vec_box, reason = "cells hold the tables' addresses")]
    _switches: Vec<Box<DenseSwitch>>,
}

impl ThreadedCode {
    #[inline]
    pub fn of(code: &MethodCode) -> &Self {
        code.threaded.get_or_init(|| Encoder::encode(code, vm().compiler.map(|_| code.profile())))
    }

    pub(super) fn entry(&self) -> Pc {
        Pc(self.cells.as_ptr())
    }

    pub(super) fn start_of(&self, at: InsnIndex) -> Pc {
        Pc(&self.cells[self.starts[at.index()] as usize])
    }

    pub(super) fn last_of(&self, at: InsnIndex) -> Pc {
        Pc(&self.cells[self.starts[at.index() + 1] as usize - 1])
    }

    /// Whether the instruction still takes the slow path every time, as it does until it is quickened.
    pub fn is_slow(&self, at: InsnIndex) -> bool {
        let cells = self.starts[at.index()] as usize..self.starts[at.index() + 1] as usize;
        self.cells[cells].iter().any(|cell| cell.has_handler(slow))
    }

    pub(super) fn position_of(&self, pc: Pc) -> InsnIndex {
        self.positions[self.index_of(pc)]
    }

    /// Fuses a cell that has just been quickened with its neighbours.
    pub(super) fn fuse(&self, pc: Pc, part: Part) {
        self.pairs.as_ref().inspect(|pairs| pairs.learn(&self.cells, self.index_of(pc), part));
    }

    fn index_of(&self, pc: Pc) -> usize {
        (pc.0 as usize - self.cells.as_ptr() as usize) / size_of::<Cell>()
    }
}

struct Unary;

impl Specialize for Unary {
    type Output = Handler;

    fn with<const OP: usize>(self) -> Handler {
        run::unary::<OP>
    }
}

struct Binary {
    immediate: bool,
}

impl Specialize for Binary {
    type Output = Handler;

    fn with<const OP: usize>(self) -> Handler {
        if self.immediate { run::binary::<OP, true, ALONE> } else { run::binary::<OP, false, ALONE> }
    }
}

struct Branch<const PROFILED: bool> {
    kind: Kind,
    immediate: bool,
}

impl<const PROFILED: bool> Specialize for Branch<PROFILED> {
    type Output = Handler;

    fn with<const CONDITION: usize>(self) -> Handler {
        macro_rules! handler {
            ($kind:ident, $immediate:literal) => {
                run::branch::<{ Kind::$kind as usize }, CONDITION, $immediate, PROFILED>
            };
        }
        match (self.kind, self.immediate) {
            (Kind::Int, false) => handler!(Int, false),
            (Kind::Int, true) => handler!(Int, true),
            (Kind::Long | Kind::Ref, false) => handler!(Long, false),
            (Kind::Long | Kind::Ref, true) => handler!(Long, true),
            (Kind::Float, _) => handler!(Float, false),
            (Kind::Double, _) => handler!(Double, false),
        }
    }
}

struct Encoder<'a> {
    code: &'a RegisterCode,
    profile: Option<&'a Profile>,
    cells: Vec<Cell>,
    starts: Vec<u32>,
    /// The cells whose `c` is to be the distance to an instruction.
    jumps: Vec<(usize, InsnIndex)>,
    /// The cells that may be fused.
    parts: Vec<(usize, Part)>,
    #[expect(clippy::vec_box, reason = "cells hold the tables' addresses")]
    switches: Vec<Box<DenseSwitch>>,
    scratch: u16,
    frame_size: u16,
}

fn distance(from: usize, to: usize) -> u32 {
    (to.wrapping_sub(from).wrapping_mul(size_of::<Cell>())) as u32
}

impl<'a> Encoder<'a> {
    fn encode(method: &'a MethodCode, profile: Option<&'a Profile>) -> ThreadedCode {
        let code = &method.register;
        let mut encoder = Self {
            code,
            profile,
            cells: Vec::with_capacity(2 * code.insns.len()),
            starts: Vec::with_capacity(code.insns.len() + 1),
            jumps: Vec::new(),
            parts: Vec::new(),
            switches: Vec::new(),
            scratch: code.registers,
            frame_size: code.registers + 1 + HEADER_SIZE,
        };
        if let Some(profile) = profile {
            encoder.emit(calls::count_invocation, 0, 0, profile.invocations_address());
        }
        let mut positions = Vec::with_capacity(encoder.cells.capacity());
        for at in (0..code.insns.len() as u32).map(InsnIndex) {
            encoder.starts.push(encoder.cells.len() as u32);
            if method.fences_on_return && matches!(code[at], Insn::Return { .. }) {
                encoder.emit(run::freeze, 0, 0, 0);
            }
            encoder.instruction(at);
            positions.resize(encoder.cells.len(), at);
        }
        encoder.starts.push(encoder.cells.len() as u32);
        for (cell, target) in encoder.jumps {
            encoder.cells[cell].set_c(distance(cell, encoder.starts[target.index()] as usize));
        }
        let Self { cells, starts, frame_size, switches, parts, .. } = encoder;
        let pairs = profile.is_none().then(|| Pairs::new(cells.len()));
        pairs.iter().for_each(|pairs| parts.iter().for_each(|&(index, part)| pairs.learn(&cells, index, part)));
        ThreadedCode {
            cells: cells.into(),
            starts: starts.into(),
            positions: positions.into(),
            frame_size,
            pairs,
            _switches: switches,
        }
    }

    fn emit(&mut self, handler: Handler, a: u16, b: u16, c: u32) {
        self.cells.push(Cell::new(handler, a, b, c));
    }

    /// Says what the next cell does.
    fn part(&mut self, part: Part) -> &mut Self {
        if self.profile.is_none() {
            self.parts.push((self.cells.len(), part));
        }
        self
    }

    fn emit_jump(&mut self, handler: Handler, a: u16, b: u16, target: InsnIndex) {
        self.jumps.push((self.cells.len(), target));
        self.emit(handler, a, b, 0);
    }

    fn constant(&mut self, dst: u16, bits: u64) {
        match u32::try_from(bits) {
            Ok(bits) => self.part(Part::Constant).emit(run::constant::<ALONE>, dst, 0, bits),
            Err(_) => self.cells.extend([Cell::new(run::wide_constant, dst, 0, 0), Cell::data(bits)]),
        }
    }

    fn record_type(&mut self, at: InsnIndex, object: Reg) {
        if let Some(profile) = self.profile.filter(|profile| matches!(profile.record(self.code, at), Record::Types(_)))
        {
            self.emit(run::record_type, object.0, 0, profile.address(at));
        }
    }

    fn instruction(&mut self, at: InsnIndex) {
        match self.code[at] {
            Insn::Const { dst, bits, .. } => self.constant(dst.0, bits),
            Insn::Move { dst, src, .. } => self.part(Part::Copy).emit(run::copy::<ALONE>, dst.0, src.0, 0),
            Insn::Unary { op, dst, src } => self.emit(op.specialize(Unary), dst.0, src.0, 0),
            Insn::Binary { op, dst, lhs, rhs } => {
                if let (Some(profile), Operand::Reg(divisor)) = (self.profile.filter(|_| op.divides_integers()), rhs) {
                    self.emit(run::record_divisor, divisor.0, (op.result() == Kind::Long).into(), profile.address(at));
                }
                let (immediate, rhs) = match rhs {
                    Operand::Reg(reg) => (false, reg.0.into()),
                    Operand::Imm(value) => (true, value as u32),
                };
                self.part(Part::Binary { op, immediate }).emit(op.specialize(Binary { immediate }), dst.0, lhs.0, rhs);
            }
            Insn::Branch { kind, condition, lhs, rhs, target } => self.branch(at, kind, condition, lhs, rhs, target),
            Insn::Jump { target } => self.jump(target),
            Insn::Switch { key, ref table } => self.switch(at, key, table),
            Insn::LoopHeader => {
                if let Some(profile) = self.profile {
                    self.emit(run::count_iteration, 0, 0, profile.address(at));
                }
            }
            Insn::Return { value } => {
                let value = value.map_or(self.scratch, |value| value.reg.0);
                self.part(Part::Return).emit(run::return_value, value, 0, 0)
            }
            Insn::ArrayLength { dst, array } => {
                self.part(Part::Length).emit(run::array_length::<ALONE>, dst.0, array.0, 0)
            }
            Insn::ArrayLoad { storage, dst, array, index } => self.part(Part::Load(storage)).emit(
                for_storage!(array_load, storage, ALONE),
                dst.0,
                array.0,
                index.0.into(),
            ),
            Insn::ArrayStore { storage, array, index, value } => {
                self.record_type(at, array);
                self.part(Part::Store(storage)).emit(
                    for_storage!(array_store, storage),
                    value.0,
                    array.0,
                    index.0.into(),
                );
            }
            Insn::MonitorEnter { object } => self.emit(run::monitor_enter, 0, object.0, 0),
            Insn::MonitorExit { object } => self.emit(run::monitor_exit, 0, object.0, 0),
            Insn::Invoke(ref call) => self.call(at, call),
            Insn::CheckCast { object: dst @ object, .. } | Insn::InstanceOf { dst, object, .. } => {
                self.record_type(at, object);
                self.emit(slow, dst.0, object.0, 0);
            }
            Insn::GetField { dst: a, object: b, .. }
            | Insn::PutField { value: a, object: b, .. }
            | Insn::NewArray { dst: a, length: b, .. } => {
                self.emit(slow, a.0, b.0, 0);
            }
            Insn::LoadConstant { dst: a, .. }
            | Insn::LoadOwnClass { dst: a }
            | Insn::GetStatic { dst: a, .. }
            | Insn::PutStatic { value: a, .. }
            | Insn::New { dst: a, .. }
            | Insn::NewMultiArray { dst: a, .. }
            | Insn::Throw { exception: a } => self.emit(slow, a.0, 0, 0),
        }
    }

    fn branch(&mut self, at: InsnIndex, kind: Kind, condition: Condition, lhs: Reg, rhs: Operand, target: InsnIndex) {
        let (immediate, rhs) = match rhs {
            Operand::Reg(reg) => (false, reg.0),
            Operand::Imm(value) if i16::try_from(value).is_ok() => (true, value as u16),
            Operand::Imm(value) => {
                self.constant(self.scratch, i64::from(value) as u64);
                (false, self.scratch)
            }
        };
        self.part(Part::Branch { kind, condition, immediate });
        match self.profile {
            None => self.emit_jump(condition.specialize(Branch::<false> { kind, immediate }), lhs.0, rhs, target),
            Some(profile) => {
                self.emit_jump(condition.specialize(Branch::<true> { kind, immediate }), lhs.0, rhs, target);
                self.cells.push(Cell::data(profile.address(at).into()));
            }
        }
    }

    /// A jump to a loop's test takes a copy of the test instead, which saves a dispatch on every trip.
    fn jump(&mut self, mut target: InsnIndex) {
        if self.profile.is_none()
            && self.code[target] == Insn::LoopHeader
            && let Insn::Branch { kind, condition, lhs, rhs, target: exit } = self.code[target.next()]
        {
            self.branch(target.next(), kind, condition.negated(kind), lhs, rhs, target.next().next());
            target = exit;
        }
        self.emit_jump(run::jump, 0, 0, target);
    }

    /// Each case, and the default, leads to a stub after the switch that counts it if need be and then jumps.
    fn switch(&mut self, at: InsnIndex, key: Reg, table: &SwitchTable) {
        let (cases, stub_size) = (&table.cases, 1 + usize::from(self.profile.is_some()));
        let span = cases.first().zip(cases.last()).map_or(0, |(first, last)| i64::from(last.0) - i64::from(first.0) + 1)
            as usize;
        let is_dense = span <= 4 * cases.len();
        let stubs = if is_dense { 2 } else { 2 + cases.len() };
        let stub = |index: usize| distance(0, stubs + index * stub_size);
        if is_dense {
            let (first_key, default) = (cases.first().map_or(0, |case| case.0), stub(cases.len()));
            let mut distances = vec![default; span];
            cases
                .iter()
                .enumerate()
                .for_each(|(index, case)| distances[case.0.abs_diff(first_key) as usize] = stub(index));
            let table =
                self.switches.push_mut(Box::new(DenseSwitch { first_key, distances: distances.into(), default }));
            self.cells.extend([Cell::new(run::dense_switch, key.0, 0, 0), Cell::data(&raw const **table as u64)]);
        } else {
            self.emit(run::sparse_switch, key.0, 0, cases.len() as u32);
            let keys = cases.iter().map(|case| case.0).chain([0]).enumerate();
            self.cells.extend(keys.map(|(index, key)| Cell::data((key as u64) << 32 | u64::from(stub(index)))));
        }
        for (index, target) in cases.iter().map(|case| case.1).chain([table.default]).enumerate() {
            if let Some(profile) = self.profile {
                self.emit(run::count, 0, 0, profile.address(at) + (index * size_of::<Count>()) as u32);
            }
            self.emit_jump(run::jump, 0, 0, target);
        }
    }

    fn call(&mut self, at: InsnIndex, call: &Call) {
        let count = call.args.len() as u16;
        if let Callee::Linker(linker) = call.callee {
            let carrier = if linker == Linker::InvokeBasic { 0 } else { count - 1 };
            self.emit(calls::linker_handler(count), carrier, count, linker as u32);
        } else {
            call.args.first().inspect(|receiver| self.record_type(at, receiver.reg));
            self.emit(slow, 0, count, 0);
        }
        self.cells.push(Cell::tail(CallTail {
            result: call.result.map_or(self.scratch, |result| result.reg.0),
            frame_size: self.frame_size,
            extra: Default::default(),
            args: match call.args.len() {
                ..=INLINE_ARGS => call.args.iter().rfold(0, |packed, arg| packed << u16::BITS | u64::from(arg.reg.0)),
                _ => call.args.as_ptr() as u64,
            },
        }));
    }
}
