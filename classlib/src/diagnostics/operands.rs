//! Finds which instruction produced each operand, by following a method's control flow.

use cortado_classfile::bytecode::{Instruction, Op};
use cortado_classfile::{Code, Constant, ConstantPool, Kind, PoolIndex, descriptor};

/// What is known just before an instruction.
#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    /// For each slot of the operand stack, the offset of its producer, unless that depends on the path taken.
    stack: Vec<Option<u16>>,
    /// A bit for each of the first locals that has been stored to.
    written: u64,
}

impl State {
    /// The producer of the slot `depth` below the top.
    pub fn source(&self, depth: usize) -> Option<u16> {
        *self.stack.iter().rev().nth(depth)?
    }

    pub fn is_written(&self, local: u16) -> bool {
        self.written.checked_shr(local.into()).is_none_or(|bits| bits & 1 != 0)
    }

    fn merged(mut self, other: &Self) -> Self {
        self.stack.iter_mut().zip(&other.stack).for_each(|(own, other)| *own = own.filter(|_| own == other));
        self.written |= other.written;
        self
    }

    fn after(mut self, instruction: Instruction, pool: &ConstantPool) -> Option<Self> {
        let top = self.stack.len();
        match instruction.op {
            Op::Dup { slots, under } => {
                let (copied, below) = (top.checked_sub(slots.into())?, top.checked_sub((slots + under).into())?);
                let copies = self.stack[copied..].to_vec();
                self.stack.splice(below..below, copies);
            }
            Op::Swap => self.stack[top.checked_sub(2)?..].reverse(),
            op => {
                let (taken, given) = slots_moved(op, pool)?;
                self.stack.truncate(top.checked_sub(taken)?);
                self.stack.extend(std::iter::repeat_n(Some(instruction.offset), given));
            }
        }
        if let Op::Store(kind, local) = instruction.op {
            self.written |= ((1 << kind.slots()) - 1_u64).checked_shl(local.into()).unwrap_or(0);
        }
        Some(self)
    }
}

/// How many slots an instruction takes from the stack, and how many it leaves. A cast leaves its operand alone.
pub(super) fn slots_moved(op: Op, pool: &ConstantPool) -> Option<(usize, usize)> {
    let size = |descriptor| Kind::from_descriptor(descriptor).map_or(0, Kind::slots);
    let typed = |index: PoolIndex| match pool.get(index)? {
        Constant::InvokeDynamic(site) => Some(site.descriptor),
        _ => pool.member(index).map(|member| member.descriptor),
    };
    Some(match op {
        Op::Nop | Op::Increment(..) | Op::Goto(_) | Op::Ret(_) | Op::CheckCast(_) | Op::Return(_) => (0, 0),
        Op::Dup { slots, .. } => (0, slots.into()),
        Op::Swap => (2, 2),
        Op::Const(kind, _) | Op::Load(kind, _) => (0, kind.slots()),
        Op::Ldc(_) | Op::New(_) | Op::Jsr(_) => (0, 1),
        Op::Ldc2(_) => (0, 2),
        Op::Store(kind, _) => (kind.slots(), 0),
        Op::ArrayLoad(element) => (2, element.kind().slots()),
        Op::ArrayStore(element) => (2 + element.kind().slots(), 0),
        Op::Pop(slots) => (slots.into(), 0),
        Op::Arithmetic(kind, operator) => (kind.slots() + operator.right_kind(kind).slots(), kind.slots()),
        Op::Negate(kind) => (kind.slots(), kind.slots()),
        Op::Convert(from, to) => (from.slots(), to.kind().slots()),
        Op::Compare(kind, _) => (2 * kind.slots(), 1),
        Op::If(..) => (2, 0),
        Op::IfZero(..) | Op::Switch(_) | Op::Throw | Op::MonitorEnter | Op::MonitorExit => (1, 0),
        Op::GetStatic(field) => (0, size(typed(field)?)),
        Op::PutStatic(field) => (size(typed(field)?), 0),
        Op::GetField(field) => (1, size(typed(field)?)),
        Op::PutField(field) => (1 + size(typed(field)?), 0),
        Op::Invoke(dispatch, method) => {
            let arguments: usize = descriptor::parameter_kinds(typed(method)?).map(Kind::slots).sum();
            (usize::from(dispatch.has_receiver()) + arguments, size(descriptor::result(typed(method)?)))
        }
        Op::NewPrimitiveArray(_) | Op::NewReferenceArray(_) | Op::ArrayLength | Op::InstanceOf(_) => (1, 1),
        Op::NewMultiArray(_, dimensions) => (dimensions.into(), 1),
    })
}

/// The state before each reachable instruction, by offset, or `None` if the code is malformed.
pub(super) fn analyze(code: &Code, pool: &ConstantPool) -> Option<Vec<Option<State>>> {
    let mut states = vec![None; code.bytecode.len()];
    let caught = |target| (target, State { stack: vec![None], written: 0 });
    let mut work: Vec<_> = code.exception_table().map(|handler| caught(handler.target)).collect();
    work.push((0, State::default()));
    while let Some((offset, arriving)) = work.pop() {
        let known: &mut Option<State> = states.get_mut(usize::from(offset))?;
        let state = known.clone().map_or(arriving.clone(), |known| known.merged(&arriving));
        if known.replace(state.clone()).as_ref() == Some(&state) {
            continue;
        }
        let instruction = Instruction::decode(code.bytecode, offset).ok()?;
        if let Op::Jsr(_) = instruction.op {
            work.push((instruction.next, state.clone()));
        }
        let after = state.after(instruction, pool)?;
        instruction.op.for_each_target(|target| work.push((target, after.clone())));
        work.extend(instruction.op.falls_through().then_some((instruction.next, after)));
    }
    Some(states)
}
