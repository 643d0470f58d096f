//! What each instruction reads and writes, and where control goes after it.

use crate::{Insn, InsnIndex, Kind, Operand, Reg, TypedReg};

impl Insn {
    /// The register that the instruction writes if it completes normally.
    #[inline]
    pub fn def(&self) -> Option<TypedReg> {
        use Insn::*;
        let (reg, kind) = match *self {
            Const { kind, dst, .. } | Move { kind, dst, .. } | LoadConstant { kind, dst, .. } => (dst, kind),
            Unary { op, dst, .. } => (dst, op.result()),
            Binary { op, dst, .. } => (dst, op.result()),
            GetField { storage, dst, .. } | GetStatic { storage, dst, .. } | ArrayLoad { storage, dst, .. } => {
                (dst, storage.kind())
            }
            ArrayLength { dst, .. } | InstanceOf { dst, .. } => (dst, Kind::Int),
            LoadOwnClass { dst } | New { dst, .. } | NewArray { dst, .. } | NewMultiArray { dst, .. } => {
                (dst, Kind::Ref)
            }
            Invoke(ref call) => return call.result,
            Branch { .. } | Jump { .. } | Switch { .. } | LoopHeader | Return { .. } | Throw { .. } => return None,
            PutField { .. } | PutStatic { .. } | ArrayStore { .. } => return None,
            CheckCast { .. } | MonitorEnter { .. } | MonitorExit { .. } => return None,
        };
        Some(TypedReg { reg, kind })
    }

    #[inline]
    pub(crate) fn destination_mut(&mut self) -> Option<&mut Reg> {
        use Insn::*;
        match self {
            Const { dst, .. } | Move { dst, .. } | Unary { dst, .. } | Binary { dst, .. } => Some(dst),
            LoadConstant { dst, .. } | LoadOwnClass { dst } | GetField { dst, .. } | GetStatic { dst, .. } => Some(dst),
            ArrayLength { dst, .. } | ArrayLoad { dst, .. } | InstanceOf { dst, .. } => Some(dst),
            New { dst, .. } | NewArray { dst, .. } | NewMultiArray { dst, .. } => Some(dst),
            Invoke(call) => call.result.as_mut().map(|result| &mut result.reg),
            _ => None,
        }
    }

    /// Visits the registers that the instruction reads, in the order of its operands.
    #[inline]
    pub fn for_each_use(&self, mut visit: impl FnMut(TypedReg)) {
        use Insn::*;
        let mut read = |reg, kind| visit(TypedReg { reg, kind });
        let mut read_pair = |lhs, rhs, [left, right]: [Kind; 2]| {
            read(lhs, left);
            if let Operand::Reg(rhs) = rhs {
                read(rhs, right);
            }
        };
        match *self {
            Const { .. } | LoadConstant { .. } | LoadOwnClass { .. } | GetStatic { .. } | New { .. } => {}
            Jump { .. } | LoopHeader => {}
            Move { kind, src, .. } => read(src, kind),
            Unary { op, src, .. } => read(src, op.operands()[0]),
            Binary { op, lhs, rhs, .. } => read_pair(lhs, rhs, op.operands()),
            Branch { kind, lhs, rhs, .. } => read_pair(lhs, rhs, [kind; 2]),
            Switch { key: number, .. } | NewArray { length: number, .. } => read(number, Kind::Int),
            Return { value } => value.into_iter().for_each(visit),
            Throw { exception: object } | ArrayLength { array: object, .. } => read(object, Kind::Ref),
            GetField { object, .. } | CheckCast { object, .. } | InstanceOf { object, .. } => read(object, Kind::Ref),
            MonitorEnter { object } | MonitorExit { object } => read(object, Kind::Ref),
            PutField { storage, object, value, .. } => {
                read_pair(object, Operand::Reg(value), [Kind::Ref, storage.kind()])
            }
            PutStatic { storage, value, .. } => read(value, storage.kind()),
            ArrayLoad { array, index, .. } => read_pair(array, Operand::Reg(index), [Kind::Ref, Kind::Int]),
            ArrayStore { storage, array, index, value } => {
                read_pair(array, Operand::Reg(index), [Kind::Ref, Kind::Int]);
                read(value, storage.kind());
            }
            NewMultiArray { ref lengths, .. } => lengths.iter().for_each(|&length| read(length, Kind::Int)),
            Invoke(ref call) => call.args.iter().copied().for_each(visit),
        }
    }

    /// Visits the positions that the instruction names; a switch's default comes last, and a position may repeat.
    #[inline]
    pub fn for_each_target(&self, mut visit: impl FnMut(InsnIndex)) {
        match self {
            Self::Branch { target, .. } | Self::Jump { target } => visit(*target),
            Self::Switch { table, .. } => table.cases.iter().map(|case| case.1).chain([table.default]).for_each(visit),
            _ => {}
        }
    }

    #[inline]
    pub(crate) fn map_targets(&mut self, map: impl Fn(InsnIndex) -> InsnIndex) {
        match self {
            Self::Branch { target, .. } | Self::Jump { target } => *target = map(*target),
            Self::Switch { table, .. } => {
                table.cases.iter_mut().for_each(|(_, target)| *target = map(*target));
                table.default = map(table.default);
            }
            _ => {}
        }
    }

    /// Whether the next instruction can run right after this one.
    #[inline]
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Jump { .. } | Self::Switch { .. } | Self::Return { .. } | Self::Throw { .. })
    }

    /// Whether a handler can run right after this instruction. Errors of linking and allocation count.
    #[inline]
    pub fn can_throw(&self) -> bool {
        use Insn::*;
        match self {
            Const { .. } | Move { .. } | Unary { .. } | LoadOwnClass { .. } => false,
            Branch { .. } | Jump { .. } | Switch { .. } | LoopHeader | Return { .. } => false,
            Binary { op, rhs, .. } => op.divides_integers() && matches!(rhs, Operand::Reg(_)),
            _ => true,
        }
    }
}
