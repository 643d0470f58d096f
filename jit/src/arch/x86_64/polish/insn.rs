//! An instruction, and what it does to the general registers, the flags and memory. Vector registers are not followed,
//! so an instruction that writes one is never removed or passed over.

use std::cell::RefCell;
use std::ops::{BitOr, BitOrAssign, Sub};

use iced_x86::{
    Code, Instruction, InstructionInfoFactory, InstructionInfoOptions, MemoryOperand, Mnemonic, OpAccess, OpKind,
    Register,
};

use super::Label;
use crate::machine_code::{MachineCode, Role};

/// A set of general registers, and perhaps the flags.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Registers(u32);

const ARGUMENTS: [Register; 6] =
    [Register::RDI, Register::RSI, Register::RDX, Register::RCX, Register::R8, Register::R9];
const OTHER_CALLER_SAVED: [Register; 3] = [Register::RAX, Register::R10, Register::R11];
/// What the caller of the unit gets back.
const RETURNED: [Register; 5] = [Register::RAX, Register::RBX, Register::R12, Register::R13, Register::R14];

impl Registers {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);
    pub const FLAGS: Self = Self(1 << 16);

    /// The whole of a general register, and otherwise nothing.
    pub fn of(register: Register) -> Self {
        Self(if register.is_gpr() { 1 << register.full_register().number() } else { 0 })
    }

    pub fn all_of(registers: &[Register]) -> Self {
        registers.iter().fold(Self::NONE, |all, &register| all | Self::of(register))
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn has(self, register: Register) -> bool {
        self.meets(Self::of(register))
    }

    pub fn common(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Registers {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Registers {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for Registers {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Effects {
    pub reads: Registers,
    /// What may have another value afterwards, and of that, what is certain to be overwritten whole.
    pub changes: Registers,
    pub kills: Registers,
    /// A bit for each operand that is only read, and could be any other register of 32 or 64 bits.
    pub free_operands: u8,
    /// Whether the first operand is left with 0 in its upper half.
    pub zero_extends: bool,
    /// Whether the memory operand is accessed, and whether it is written.
    pub accesses: bool,
    pub stores: bool,
    /// Whether there is no effect beyond `changes`.
    pub is_plain: bool,
}

#[derive(Clone, Copy)]
pub struct Insn {
    x86: Instruction,
    pub effects: Effects,
    /// Where a branch goes, an exception from a call, or an access through `null`.
    pub target: Option<Label>,
    /// Positions among the spans and the calls of the code that was decoded.
    pub span: Option<u32>,
    pub call: Option<u32>,
    /// For a call, its arguments' registers and those that it does not preserve.
    convention: (Registers, Registers),
}

impl std::ops::Deref for Insn {
    type Target = Instruction;
    fn deref(&self) -> &Instruction {
        &self.x86
    }
}

impl Insn {
    pub fn new(x86: Instruction) -> Self {
        Self { x86, effects: effects_of(&x86), target: None, span: None, call: None, convention: Default::default() }
    }

    pub fn calling(x86: Instruction, index: usize, role: Role) -> Self {
        let caller_saved = Registers::all_of(&ARGUMENTS) | Registers::all_of(&OTHER_CALLER_SAVED);
        let convention = match role {
            Role::Stub(_) => Default::default(),
            Role::Method { integers, .. } | Role::Leaf { integers } => {
                (Registers::all_of(&ARGUMENTS[..integers.min(ARGUMENTS.len())]), caller_saved)
            }
            _ => (Registers::all_of(&ARGUMENTS), caller_saved),
        };
        Self { call: Some(index as u32), convention, ..Self::new(x86) }.with(x86)
    }

    pub fn leading_to(self, target: Option<Label>) -> Self {
        Self { target, ..self }
    }

    pub fn within(self, span: Option<usize>) -> Self {
        Self { span: span.map(|span| span as u32), ..self }
    }

    /// Another instruction in this one's place.
    pub fn with(self, x86: Instruction) -> Self {
        let (mut effects, (arguments, clobbered)) = (effects_of(&x86), self.convention);
        if self.call.is_some() {
            effects.reads |= arguments;
            effects.changes |= clobbered | Registers::FLAGS;
            effects.kills |= clobbered | Registers::FLAGS;
        }
        Self { x86, effects, ..self }
    }

    pub fn edited(self, edit: impl FnOnce(&mut Instruction)) -> Self {
        let mut x86 = self.x86;
        edit(&mut x86);
        self.with(x86)
    }

    /// What the lowering said of the instruction, given the code that it was decoded from.
    pub fn role(&self, code: &MachineCode) -> Option<Role> {
        Some(code.spans[self.span? as usize].mark?.role)
    }

    pub fn passes(&self, register: Register) -> bool {
        self.convention.0.has(register)
    }

    /// The operand, if it is a general register of 32 or 64 bits.
    pub fn register(&self, operand: u32) -> Option<Register> {
        let is_register = operand < self.op_count() && self.op_kind(operand) == OpKind::Register;
        Some(self.op_register(operand)).filter(|it| is_register && (it.is_gpr32() || it.is_gpr64()))
    }

    /// The target and the source of a move between such registers.
    pub fn as_move(&self) -> Option<(Register, Register)> {
        (self.mnemonic() == Mnemonic::Mov).then(|| self.register(0).zip(self.register(1)))?
    }

    /// The target of a move from memory to such a register.
    pub fn as_load(&self) -> Option<Register> {
        (self.mnemonic() == Mnemonic::Mov && self.op1_kind() == OpKind::Memory).then(|| self.register(0))?
    }

    /// The target and the source of `lea target, [source * 8]`, which is how a reference is decompressed.
    pub fn as_scaling(&self) -> Option<(Register, Register)> {
        let is_scaling = self.code() == Code::Lea_r64_m
            && self.memory_base() == Register::None
            && (self.memory_index_scale(), self.memory_displacement64()) == (8, 0);
        is_scaling.then(|| (self.op0_register(), self.memory_index()))
    }

    /// The last operand, if it is a constant that 32 bits hold with their sign.
    pub fn constant(&self) -> Option<i32> {
        let bits = self.try_immediate(self.op_count().checked_sub(1)?).ok()?;
        if self.op0_register().is_gpr32() { Some(bits as i32) } else { (bits as i64).try_into().ok() }
    }

    /// The register and the displacement, if they are all of the address that the instruction accesses.
    pub fn simple_address(&self) -> Option<(Register, i64)> {
        let is_simple = self.effects.accesses && self.memory_index() == Register::None;
        is_simple.then(|| (self.memory_base(), self.memory_displacement64() as i64))
    }

    pub fn address(&self) -> MemoryOperand {
        address(self.memory_base(), self.memory_index(), self.memory_index_scale(), self.memory_displacement64() as i64)
    }

    /// The register of `test register, register`.
    pub fn as_zero_test(&self) -> Option<Register> {
        self.register(0).filter(|&it| self.mnemonic() == Mnemonic::Test && self.register(1) == Some(it))
    }
}

/// An address, with the shortest displacement that it can have.
pub fn address(base: Register, index: Register, scale: u32, displacement: i64) -> MemoryOperand {
    let size = match (base, displacement) {
        (Register::None | Register::RIP, _) => 8,
        (_, 0) => 0,
        _ => 1,
    };
    MemoryOperand::new(base, index, scale, displacement, size, false, Register::None)
}

pub fn set_address(x86: &mut Instruction, address: MemoryOperand) {
    x86.set_memory_base(address.base);
    x86.set_memory_index(address.index);
    x86.set_memory_index_scale(address.scale);
    x86.set_memory_displacement64(address.displacement as u64);
    x86.set_memory_displ_size(address.displ_size);
}

/// The part of `register` that is as wide as `like`, which has 32 or 64 bits.
pub fn sized(register: Register, like: Register) -> Register {
    if like.is_gpr32() { register.full_register32() } else { register.full_register() }
}

pub fn valid(built: Result<Instruction, iced_x86::IcedError>) -> Instruction {
    built.expect("the operands suit the instruction")
}

pub fn move_to(target: Register, source: Register) -> Instruction {
    let code = if target.is_gpr32() { Code::Mov_r32_rm32 } else { Code::Mov_r64_rm64 };
    valid(Instruction::with2(code, target, sized(source, target)))
}

fn effects_of(x86: &Instruction) -> Effects {
    use Mnemonic::*;
    thread_local!(static FACTORY: RefCell<InstructionInfoFactory> = RefCell::new(InstructionInfoFactory::new()));

    let mut effects = Effects {
        is_plain: matches!(x86.mnemonic(), Mov | Movzx | Movsx | Movsxd | Lea | Cmp | Test | Neg | Imul)
            || matches!(x86.mnemonic(), Add | Sub | And | Or | Xor | Shl | Shr | Sar | Rorx),
        ..Effects::default()
    };
    FACTORY.with_borrow_mut(|factory| {
        let info = factory.info_options(x86, InstructionInfoOptions::NO_MEMORY_USAGE);
        for used in info.used_registers() {
            let register = Registers::of(used.register());
            match used.access() {
                OpAccess::Read | OpAccess::CondRead => effects.reads |= register,
                OpAccess::Write if used.register().size() >= size_of::<u32>() => effects.kills |= register,
                _ => (effects.reads, effects.changes) = (effects.reads | register, effects.changes | register),
            }
        }
        for operand in 0..x86.op_count() {
            let (register, access) = (x86.op_register(operand), info.op_access(operand));
            match (x86.op_kind(operand), access) {
                (OpKind::Memory, OpAccess::NoMemAccess) => {}
                (OpKind::Memory, OpAccess::Read | OpAccess::CondRead) => effects.accesses = true,
                (OpKind::Memory, _) => (effects.accesses, effects.stores, effects.is_plain) = (true, true, false),
                (OpKind::Register, OpAccess::Read) if register.is_gpr32() || register.is_gpr64() => {
                    effects.free_operands |= 1 << operand;
                }
                (OpKind::Register, OpAccess::Write | OpAccess::ReadWrite) if operand == 0 => {
                    effects.zero_extends = register.is_gpr32() || (register.is_gpr64() && x86.mnemonic() == Movzx);
                }
                _ => {}
            }
        }
    });
    match x86.code() {
        Code::Cmp_EAX_imm32 | Code::Cmp_RAX_imm32 | Code::Test_EAX_imm32 | Code::Test_RAX_imm32 => {
            effects.free_operands = 0;
        }
        Code::Retnq => effects.reads |= Registers::all_of(&RETURNED),
        _ => {}
    }
    // Cranelift reads flags only from the last instruction that sets any.
    effects.reads |= if x86.rflags_read() == 0 { Registers::NONE } else { Registers::FLAGS };
    effects.kills |= if x86.rflags_modified() == 0 { Registers::NONE } else { Registers::FLAGS };
    effects.changes |= effects.kills;
    effects
}
