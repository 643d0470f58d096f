//! Bodies that come from no bytecode: the method-handle linkers, and library methods that are a single operation.

use cortado_classfile::descriptor;

use crate::{BinaryOp, Call, Callee, Insn, Kind, Linker, Operand, Options, Reg, RegisterCode, UnaryOp};

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Unary(UnaryOp),
    Binary(BinaryOp),
}

impl Operation {
    /// The operation that stands in for calls of a static method.
    pub fn of_method(class_name: &str, name: &str, descriptor: &str, options: Options) -> Option<Self> {
        let class = class_name.strip_prefix("java/lang/")?;
        let number = |letter: u8| match letter {
            b'I' => Some(Kind::Int),
            b'J' => Some(Kind::Long),
            b'F' => Some(Kind::Float),
            b'D' => Some(Kind::Double),
            _ => None,
        };
        let (operation, result_matches, approximate) = match *descriptor.as_bytes() {
            [b'(', operand, b')', result] => {
                let op = UnaryOp::of_method(class, name, [number(operand)?])?;
                (Self::Unary(op), op.result() == number(result)?, op.is_approximate())
            }
            [b'(', left, right, b')', result] => {
                let op = BinaryOp::of_method(class, name, [number(left)?, number(right)?])?;
                (Self::Binary(op), op.result() == number(result)?, op.is_approximate())
            }
            _ => return None,
        };
        (result_matches && (options.approximate_math || !approximate)).then_some(operation)
    }
}

impl RegisterCode {
    /// The body that replaces a static method whose calls become one operation, so that it gives the same results
    /// however it is reached.
    pub fn of_operation(class_name: &str, name: &str, descriptor: &str, options: Options) -> Option<Self> {
        let (first, second) = (Reg(0), Operand::Reg(Reg(1)));
        Some(match Operation::of_method(class_name, name, descriptor, options)? {
            Operation::Unary(op) => Self::returning(Insn::Unary { op, dst: first, src: first }),
            Operation::Binary(op) => Self::returning(Insn::Binary { op, dst: first, lhs: first, rhs: second }),
        })
    }

    /// The body of a linker for calls with the given descriptor, which leaves out the receiver of `invokeBasic`.
    pub fn linker(linker: Linker, descriptor: &str) -> Self {
        let receiver = (linker == Linker::InvokeBasic).then_some(Kind::Ref);
        let kinds = receiver.into_iter().chain(descriptor::parameter_kinds(descriptor));
        let args = kinds.zip(0..Self::MAX_REGISTERS).map(|(kind, index)| Reg(index).holding(kind)).collect();
        let result = Kind::from_descriptor(descriptor::result(descriptor)).map(|kind| Reg(0).holding(kind));
        Self::returning(Insn::Invoke(Box::new(Call { callee: Callee::Linker(linker), args, result })))
    }

    /// A method whose parameters are the instruction's operands, and whose result is the instruction's.
    fn returning(insn: Insn) -> Self {
        let mut parameters = Vec::new();
        insn.for_each_use(|operand| parameters.push(operand.kind));
        let value = insn.def();
        Self {
            insns: [insn, Insn::Return { value }].into(),
            bytecode_offsets: [0, 0].into(),
            handlers: Box::default(),
            registers: parameters.len().max(1) as u16,
            parameters: parameters.into(),
            result: value.map(|value| value.kind),
            dynamic_sites: 0,
        }
    }
}
