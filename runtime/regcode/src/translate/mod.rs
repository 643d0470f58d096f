//! Translates bytecode to register code.
//!
//! Blocks are translated as they are found to be reachable ([`blocks`]), each by running its instructions ([`ops`]) on
//! a symbolic operand stack ([`frame`]). They are then put back in bytecode order ([`layout`]). Subroutines are cloned
//! for each chain of calls ([`subroutines`]).
//!
//! The input need not be verified: whatever would make the translation meaningless is an error. The kinds of local
//! variables are not tracked, though, so only verified code is safe to run.

mod blocks;
mod frame;
mod layout;
mod ops;
mod subroutines;

use cortado_classfile::bytecode::{DecodeError, Instruction};
use cortado_classfile::{AccessFlags, ClassFile, Code, ConstantPool, Member, descriptor};

use crate::{Insn, Kind, PoolIndex, Reg, RegisterCode, Storage};
use blocks::Blocks;
use frame::Frame;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Lets `Math.sin` and its like become operations whose last bit may differ from `StrictMath`'s.
    pub approximate_math: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TranslateError {
    #[error("The method has no code")]
    NoCode,
    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error("The operand stack does not hold what an instruction needs")]
    Stack,
    #[error("Local variable {0} is out of range")]
    Local(u16),
    #[error("Constant pool entry {0} does not suit the instruction that names it")]
    Constant(PoolIndex),
    #[error("The keys of a switch are not in order")]
    UnsortedSwitch,
    #[error("A ret instruction has no return address")]
    ReturnAddress,
    #[error("The method needs too many registers, or its subroutines and handlers too many copies")]
    TooLarge,
}

type Result<T> = std::result::Result<T, TranslateError>;

/// Bounds the instructions, subroutines' clones included, and the work of matching them with handlers.
struct Budget(usize);

impl Budget {
    #[inline]
    fn spend(&mut self, amount: usize) -> Result<()> {
        self.0 = self.0.checked_sub(amount).ok_or(TranslateError::TooLarge)?;
        Ok(())
    }
}

struct Translator<'a> {
    pool: &'a ConstantPool,
    bytecode: &'a [u8],
    options: Options,
    result: Option<Storage>,
    /// The object that a `synchronized` method has locked.
    lock: Option<Reg>,
    /// The positions of the instructions that release `lock`, which no handler may cover.
    unlocks: Vec<usize>,
    frame: Frame,
    blocks: Blocks<'a>,
}

impl RegisterCode {
    /// The most instructions, and the most handlers, that a method may have once its subroutines are cloned. No method
    /// of 64 KB comes near it without cloning.
    pub const MAX_SIZE: usize = 1 << 20;

    pub fn translate(class: &ClassFile, method: &Member, options: Options) -> Result<Self> {
        Self::translate_code(class, method, class.code(method), options)
    }

    /// As [`translate`](Self::translate), for a class that does not hold the method's code itself.
    pub fn translate_code(class: &ClassFile, method: &Member, code: Option<Code>, options: Options) -> Result<Self> {
        let code = code.ok_or(TranslateError::NoCode)?;
        let signature = class.member_descriptor(method);
        let access = class.method_access(method);
        let is_static = access.contains(AccessFlags::STATIC);
        let receiver = (!is_static).then_some(Kind::Ref);
        let parameters: Box<[Kind]> = receiver.into_iter().chain(descriptor::parameter_kinds(signature)).collect();
        let mut translator = Translator {
            pool: &class.pool,
            bytecode: code.bytecode,
            options,
            result: Storage::from_descriptor(descriptor::result(signature)),
            lock: None,
            unlocks: Vec::new(),
            frame: Frame::new(&code, &parameters)?,
            blocks: Blocks::new(code)?,
        };
        if access.contains(AccessFlags::SYNCHRONIZED) {
            translator.enter_monitor(is_static)?;
        }
        translator.translate_blocks()?;
        translator.lay_out(parameters)
    }
}

impl Translator<'_> {
    /// Locks a copy of the receiver, since the bytecode is free to overwrite local variable 0.
    fn enter_monitor(&mut self, is_static: bool) -> Result<()> {
        let dst = self.frame.new_register()?;
        let copy = Insn::Move { kind: Kind::Ref, dst, src: Reg(0) };
        self.frame.emit(if is_static { Insn::LoadOwnClass { dst } } else { copy });
        self.frame.emit(Insn::MonitorEnter { object: dst });
        self.lock = Some(dst);
        Ok(())
    }

    fn translate_blocks(&mut self) -> Result<()> {
        self.blocks.reach(0, &self.frame)?;
        while let Some(start) = self.blocks.begin_next(&mut self.frame)? {
            let mut next = Some(start);
            while let Some(offset) = next {
                self.frame.offset = offset;
                next = self.translate_instruction(&Instruction::decode(self.bytecode, offset)?)?;
                if let Some(leader) = next.filter(|&next| self.blocks.is_leader(next)) {
                    self.jump(leader)?;
                    break;
                }
            }
            self.blocks.end_current(&self.frame)?;
        }
        Ok(())
    }
}
