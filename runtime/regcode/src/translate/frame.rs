//! The symbolic frame: which register or constant stands for each local variable and each operand.
//!
//! Pushing a local or a constant, and shuffling the stack, emit nothing: an operand just names where its value is. So
//! before a register is written, every operand that still names it is moved elsewhere. Between blocks, the operand at
//! depth *n* is in stack register *n*. Registers are numbered as they are first needed, after the parameters.

use cortado_classfile::Code;
use smallvec::{SmallVec, smallvec};

use super::{Result, TranslateError};
use crate::{Insn, Kind, Operand, Reg, RegisterCode, Storage, TypedReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Reg(Reg),
    Const(u64),
    /// Known at translation, since a subroutine is cloned for each call. It never occupies a register.
    ReturnAddress(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value {
    /// The narrowest type that is known to hold the value.
    pub storage: Storage,
    pub source: Source,
}

impl Value {
    pub fn kind(self) -> Kind {
        self.storage.kind()
    }

    /// The value as an [`Operand::Imm`], if it can be one.
    pub fn immediate(self) -> Option<i32> {
        match (self.source, self.kind()) {
            (Source::Const(bits), Kind::Int | Kind::Ref) => Some(bits as i32),
            (Source::Const(bits), Kind::Long) => i32::try_from(bits as i64).ok(),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
struct Register {
    /// How many operands name the register.
    operands: u32,
    is_local: bool,
}

pub(super) struct Frame {
    pub insns: Vec<Insn>,
    pub offsets: Vec<u16>,
    /// The offset of the bytecode that is being translated.
    pub offset: u16,
    /// Where the current block starts in `insns`.
    block_start: usize,
    stack: SmallVec<[Value; 16]>,
    locals: SmallVec<[Option<Reg>; 32]>,
    stack_registers: SmallVec<[Option<Reg>; 16]>,
    registers: SmallVec<[Register; 32]>,
}

impl Frame {
    #[inline]
    pub fn new(code: &Code<'_>, parameters: &[Kind]) -> Result<Self> {
        let capacity = code.bytecode.len().min(u16::MAX.into()) / 2 + 2;
        let mut frame = Self {
            insns: Vec::with_capacity(capacity),
            offsets: Vec::with_capacity(capacity),
            offset: 0,
            block_start: 0,
            stack: SmallVec::new(),
            locals: smallvec![None; code.max_locals.into()],
            stack_registers: SmallVec::new(),
            registers: SmallVec::new(),
        };
        let mut slot = 0u16;
        for kind in parameters {
            frame.local(slot)?;
            slot = slot.saturating_add(kind.slots() as u16);
        }
        Ok(frame)
    }

    #[inline]
    pub fn emit(&mut self, insn: Insn) {
        self.insns.push(insn);
        self.offsets.push(self.offset);
    }

    /// Emits an instruction and pushes its result.
    #[inline]
    pub fn produce(&mut self, storage: Storage, insn: impl FnOnce(Reg) -> Insn) -> Result<()> {
        let dst = self.free_register(self.stack.len())?;
        self.emit(insn(dst));
        self.push(storage, Source::Reg(dst));
        Ok(())
    }

    pub fn register_count(&self) -> u16 {
        self.registers.len() as u16
    }

    pub fn new_register(&mut self) -> Result<Reg> {
        let reg = Reg(self.register_count());
        if reg.0 == RegisterCode::MAX_REGISTERS {
            return Err(TranslateError::TooLarge);
        }
        self.registers.push(Register { operands: 0, is_local: false });
        Ok(reg)
    }

    #[inline]
    pub fn local(&mut self, slot: u16) -> Result<Reg> {
        if let Some(reg) = *self.locals.get(usize::from(slot)).ok_or(TranslateError::Local(slot))? {
            return Ok(reg);
        }
        let reg = self.new_register()?;
        self.registers[reg.index()].is_local = true;
        self.locals[usize::from(slot)] = Some(reg);
        Ok(reg)
    }

    #[inline]
    pub fn stack_register(&mut self, depth: usize) -> Result<Reg> {
        if let Some(&Some(reg)) = self.stack_registers.get(depth) {
            return Ok(reg);
        }
        let reg = self.new_register()?;
        self.stack_registers.resize(self.stack_registers.len().max(depth + 1), None);
        self.stack_registers[depth] = Some(reg);
        Ok(reg)
    }

    /// A stack register that no operand names, if possible the one for `depth`.
    #[inline]
    fn free_register(&mut self, mut depth: usize) -> Result<Reg> {
        loop {
            let reg = self.stack_register(depth)?;
            if self.registers[reg.index()].operands == 0 {
                return Ok(reg);
            }
            depth += 1;
        }
    }

    pub fn stack(&self) -> &[Value] {
        &self.stack
    }

    /// Starts a block with operands that are where [`spill`](Self::spill) leaves them.
    pub fn begin_block(&mut self, operands: &[Value]) {
        self.truncate(0);
        operands.iter().for_each(|value| self.push(value.storage, value.source));
        self.block_start = self.insns.len();
    }

    #[inline]
    pub fn push(&mut self, storage: Storage, source: Source) {
        self.count(source, 1);
        self.stack.push(Value { storage, source });
    }

    #[inline]
    fn count(&mut self, source: Source, change: i32) {
        if let Source::Reg(reg) = source {
            let operands = &mut self.registers[reg.index()].operands;
            *operands = operands.wrapping_add_signed(change);
        }
    }

    #[inline]
    fn relocate(&mut self, depth: usize, to: Reg) {
        let from = std::mem::replace(&mut self.stack[depth].source, Source::Reg(to));
        self.count(from, -1);
        self.count(Source::Reg(to), 1);
    }

    #[inline]
    pub fn truncate(&mut self, depth: usize) {
        while self.stack.len() > depth
            && let Some(value) = self.stack.pop()
        {
            self.count(value.source, -1);
        }
    }

    /// The depth of the lowest of the top `count` operands.
    #[inline]
    pub fn below(&self, count: usize) -> Result<usize> {
        self.stack.len().checked_sub(count).ok_or(TranslateError::Stack)
    }

    /// The depth at which the operands start that fill `slots` slots below `depth`.
    pub fn below_slots(&self, mut depth: usize, mut slots: usize) -> Result<usize> {
        while slots > 0 {
            depth = depth.checked_sub(1).ok_or(TranslateError::Stack)?;
            slots = slots.checked_sub(self.stack[depth].kind().slots()).ok_or(TranslateError::Stack)?;
        }
        Ok(depth)
    }

    /// The register that holds an operand. A constant is loaded into one.
    #[inline]
    pub fn register(&mut self, depth: usize, kind: Kind) -> Result<Reg> {
        match self.stack[depth] {
            value if value.kind() != kind => Err(TranslateError::Stack),
            Value { source: Source::Reg(reg), .. } => Ok(reg),
            value => {
                let reg = self.free_register(depth)?;
                self.copy(value, reg)?;
                self.relocate(depth, reg);
                Ok(reg)
            }
        }
    }

    /// Pops operands of the given kinds, the deepest first, each in a register.
    #[inline]
    pub fn pop<const N: usize>(&mut self, kinds: [Kind; N]) -> Result<[Reg; N]> {
        let base = self.below(N)?;
        let mut registers = [Reg(0); N];
        for (index, kind) in kinds.into_iter().enumerate() {
            registers[index] = self.register(base + index, kind)?;
        }
        self.truncate(base);
        Ok(registers)
    }

    pub fn pop_list(&mut self, kinds: &[Kind]) -> Result<Box<[TypedReg]>> {
        let base = self.below(kinds.len())?;
        let mut registers = Vec::with_capacity(kinds.len());
        for (depth, &kind) in (base..).zip(kinds) {
            registers.push(self.register(depth, kind)?.holding(kind));
        }
        self.truncate(base);
        Ok(registers.into())
    }

    /// Pops two operands, the right one as an immediate if it can be one that `allowed` accepts.
    #[inline]
    pub fn pop_pair(&mut self, [left, right]: [Kind; 2], allowed: impl Fn(i32) -> bool) -> Result<(Reg, Operand)> {
        let base = self.below(2)?;
        let lhs = self.register(base, left)?;
        let value = self.stack[base + 1];
        let rhs = match value.immediate() {
            Some(immediate) if value.kind() == right && allowed(immediate) => Operand::Imm(immediate),
            _ => Operand::Reg(self.register(base + 1, right)?),
        };
        self.truncate(base);
        Ok((lhs, rhs))
    }

    /// Exchanges the top two operands if that puts an immediate on the right, and tells whether it did.
    pub fn prefer_immediate_right(&mut self) -> bool {
        let [.., left, right] = &mut self.stack[..] else { return false };
        let exchange = left.immediate().is_some() && right.immediate().is_none();
        if exchange {
            std::mem::swap(left, right);
        }
        exchange
    }

    pub fn duplicate(&mut self, slots: usize, under: usize) -> Result<()> {
        let top = self.stack.len();
        let first = self.below_slots(top, slots)?;
        let destination = self.below_slots(first, under)?;
        for depth in first..top {
            self.push(self.stack[depth].storage, self.stack[depth].source);
        }
        self.stack[destination..].rotate_right(top - first);
        Ok(())
    }

    pub fn swap(&mut self) -> Result<()> {
        let lower = self.below_slots(self.below_slots(self.stack.len(), 1)?, 1)?;
        self.stack.swap(lower, lower + 1);
        Ok(())
    }

    /// Pops an operand into a local variable.
    #[inline]
    pub fn store(&mut self, kind: Kind, slot: u16) -> Result<()> {
        let (local, top) = (self.local(slot)?, self.below(1)?);
        if self.stack[top].kind() != kind {
            return Err(TranslateError::Stack);
        }
        if self.stack[top].source != Source::Reg(local) {
            self.evict(local)?;
            if !self.redirect_last_result(top, local) {
                self.copy(self.stack[top], local)?;
            }
        }
        self.truncate(top);
        Ok(())
    }

    /// If the last instruction computed the operand at `depth`, makes it write to `local` instead.
    #[inline]
    fn redirect_last_result(&mut self, depth: usize, local: Reg) -> bool {
        let Source::Reg(temporary) = self.stack[depth].source else { return false };
        match self.insns[self.block_start..].last_mut().and_then(Insn::destination_mut) {
            Some(dst) if *dst == temporary && !self.registers[temporary.index()].is_local => *dst = local,
            _ => return false,
        }
        self.rename(temporary, local);
        true
    }

    /// Readies a register for being written, by moving its value elsewhere if an operand still names it.
    #[inline]
    pub fn evict(&mut self, reg: Reg) -> Result<()> {
        if self.registers[reg.index()].operands > 0
            && let Some(depth) = self.stack.iter().rposition(|value| value.source == Source::Reg(reg))
        {
            let refuge = self.free_register(depth)?;
            self.copy(self.stack[depth], refuge)?;
            self.rename(reg, refuge);
        }
        Ok(())
    }

    fn rename(&mut self, from: Reg, to: Reg) {
        let mut depth = self.stack.len();
        while self.registers[from.index()].operands > 0 {
            depth -= 1;
            if self.stack[depth].source == Source::Reg(from) {
                self.relocate(depth, to);
            }
        }
    }

    /// Puts all but the top `spared` operands into their own stack registers, where other blocks expect them.
    #[inline]
    pub fn spill(&mut self, spared: usize) -> Result<()> {
        for depth in 0..self.below(spared)? {
            if matches!(self.stack[depth].source, Source::ReturnAddress(_)) {
                continue;
            }
            let home = self.stack_register(depth)?;
            if self.stack[depth].source != Source::Reg(home) {
                self.evict(home)?;
                self.copy(self.stack[depth], home)?;
                self.relocate(depth, home);
            }
        }
        Ok(())
    }

    #[inline]
    fn copy(&mut self, value: Value, dst: Reg) -> Result<()> {
        let kind = value.kind();
        self.emit(match value.source {
            Source::Reg(src) => Insn::Move { kind, dst, src },
            Source::Const(bits) => Insn::Const { kind, dst, bits },
            Source::ReturnAddress(_) => return Err(TranslateError::Stack),
        });
        Ok(())
    }
}
