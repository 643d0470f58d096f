//! Register code as text, for people and for snapshot tests.

use std::fmt::{self, Display, Formatter};

use crate::{Callee, Element, Insn, InsnIndex, Kind, Operand, Reg, RegisterCode, TypedReg};

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

impl Display for TypedReg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.reg, self.kind.storage().descriptor())
    }
}

impl Display for InsnIndex {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.0)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reg(reg) => reg.fmt(f),
            Self::Imm(value) => value.fmt(f),
        }
    }
}

impl Display for Callee {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Static(method) => write!(f, "static {method}"),
            Self::Special(method) => write!(f, "special {method}"),
            Self::Virtual(method) => write!(f, "virtual {method}"),
            Self::Interface(method) => write!(f, "interface {method}"),
            Self::Dynamic { constant, site } => write!(f, "dynamic {constant} site {site}"),
            Self::Linker(linker) => write!(f, "{linker:?}"),
        }
    }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Insn {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        use Insn::*;
        if let Some(result) = self.def() {
            write!(f, "{result} = ")?;
        }
        match self {
            Const { kind: Kind::Int, bits, .. } => write!(f, "{}", *bits as i32),
            Const { kind: Kind::Long, bits, .. } => write!(f, "{}", *bits as i64),
            Const { kind: Kind::Float, bits, .. } => write!(f, "{:?}", f32::from_bits(*bits as u32)),
            Const { kind: Kind::Double, bits, .. } => write!(f, "{:?}", f64::from_bits(*bits)),
            Const { kind: Kind::Ref, .. } => write!(f, "null"),
            Move { src, .. } => write!(f, "{src}"),
            Unary { op, src, .. } => write!(f, "{op:?} {src}"),
            Binary { op, lhs, rhs, .. } => write!(f, "{op:?} {lhs}, {rhs}"),
            Branch { kind, condition, lhs, rhs, target } => {
                write!(f, "if {} {condition:?} {rhs} goto {target}", TypedReg { reg: *lhs, kind: *kind })
            }
            Jump { target } => write!(f, "goto {target}"),
            Switch { key, table } => {
                let cases = list(table.cases.iter().map(|(key, target)| format!("{key}: {target}")));
                write!(f, "switch {key} [{cases}] else {}", table.default)
            }
            LoopHeader => write!(f, "loop"),
            Return { value: Some(value) } => write!(f, "return {value}"),
            Return { value: None } => write!(f, "return"),
            Throw { exception } => write!(f, "throw {exception}"),
            LoadConstant { constant, .. } => write!(f, "constant {constant}"),
            LoadOwnClass { .. } => write!(f, "own class"),
            GetField { storage, object, field, .. } => write!(f, "{} {object}.{field}", storage.name()),
            PutField { storage, object, value, field } => write!(f, "{} {object}.{field} = {value}", storage.name()),
            GetStatic { storage, field, .. } => write!(f, "static {} {field}", storage.name()),
            PutStatic { storage, value, field } => write!(f, "static {} {field} = {value}", storage.name()),
            ArrayLength { array, .. } => write!(f, "length {array}"),
            ArrayLoad { storage, array, index, .. } => write!(f, "{} {array}[{index}]", storage.name()),
            ArrayStore { storage, array, index, value } => write!(f, "{} {array}[{index}] = {value}", storage.name()),
            New { class, .. } => write!(f, "new {class}"),
            NewArray { length, element: Element::Primitive(storage), .. } => {
                write!(f, "new {}[{length}]", storage.name())
            }
            NewArray { length, element: Element::Class(class), .. } => write!(f, "new {class}[{length}]"),
            NewMultiArray { class, lengths, .. } => write!(f, "new {class} of lengths {}", list(lengths)),
            CheckCast { object, class } => write!(f, "cast {object} to {class}"),
            InstanceOf { object, class, .. } => write!(f, "{object} instanceof {class}"),
            MonitorEnter { object } => write!(f, "lock {object}"),
            MonitorExit { object } => write!(f, "unlock {object}"),
            Invoke(call) => write!(f, "call {} ({})", call.callee, list(&call.args)),
        }
    }
}

/// A heading, then a line for each instruction with its bytecode offset in brackets, then the handlers.
impl Display for RegisterCode {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (parameters, result) = (list(self.parameter_registers()), self.result.map_or("void", Kind::name));
        writeln!(f, "({parameters}) -> {result}, registers: {}", self.registers)?;
        for (at, (insn, offset)) in self.insns.iter().zip(&self.bytecode_offsets).enumerate() {
            writeln!(f, "{:<5}{:<7}{insn}", format!("@{at}"), format!("[{offset}]"))?;
        }
        for handler in &self.handlers {
            let class = handler.catches.map_or("any".into(), |class| class.to_string());
            let (start, end) = (handler.start, handler.end);
            writeln!(f, "in {start}..{end} catch {class} as {} goto {}", handler.exception, handler.target)?;
        }
        Ok(())
    }
}
