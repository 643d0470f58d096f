//! The message of a `NullPointerException`: what could not be done, and what was null (JEP 358).

use cortado_classfile::bytecode::{Dispatch, Instruction, Op};
use cortado_classfile::{Code, ConstantPool, Kind, PoolIndex, Storage, descriptor};
use cortado_runtime::{AccessFlags, Local, MethodRef};

use super::operands::{self, State};
use crate::builtin::backtrace::{self, Site};
use crate::builtin::natives;
use crate::library;

/// How many steps of an access path are spelled out.
const MAX_DETAIL: u8 = 5;

struct Explainer<'a> {
    method: MethodRef,
    code: Code<'a>,
    pool: &'a ConstantPool,
    states: Vec<Option<State>>,
}

fn explain(Site { method, offset }: Site) -> Option<String> {
    let file = &method.class.get().defined().file;
    let code = method.get().bytecode().filter(|_| !method.access.contains(AccessFlags::NATIVE))?;
    let explainer = Explainer { method, code, pool: &file.pool, states: operands::analyze(&code, &file.pool)? };
    let op = explainer.op_at(offset)?;
    let action = explainer.action(op)?;
    // Whatever the instruction, the reference is the deepest of its operands.
    let depth = operands::slots_moved(op, &file.pool)?.0 - 1;
    let Some(cause) = explainer.expression(offset, depth, MAX_DETAIL) else { return Some(format!("Cannot {action}")) };
    let is_call = matches!(explainer.op_at(explainer.state(offset)?.source(depth)?)?, Op::Invoke(..));
    Some(format!("Cannot {action} because {}\"{cause}\" is null", if is_call { "the return value of " } else { "" }))
}

fn element_name(element: Storage) -> &'static str {
    match element {
        Storage::Byte => "byte/boolean",
        Storage::Ref => "object",
        other => other.name(),
    }
}

fn class_name(internal: &str) -> String {
    match internal {
        "java/lang/Object" | "java/lang/String" => internal.replace("java/lang/", ""),
        _ => descriptor::dotted(internal),
    }
}

/// As on the reference, any name that starts like `Object`'s or `String`'s loses its package.
fn parameter_name(descriptor: &str) -> String {
    let name = descriptor::java_type(descriptor);
    let short = name.strip_prefix("java.lang.").filter(|rest| rest.starts_with("Object") || rest.starts_with("String"));
    short.unwrap_or(&name).into()
}

impl Explainer<'_> {
    fn op_at(&self, offset: u16) -> Option<Op<'_>> {
        Instruction::decode(self.code.bytecode, offset).ok().map(|instruction| instruction.op)
    }

    fn state(&self, offset: u16) -> Option<&State> {
        self.states.get(usize::from(offset))?.as_ref()
    }

    /// `None` if the instruction cannot have thrown the exception, which the program must then have made itself.
    fn action(&self, op: Op) -> Option<String> {
        Some(match op {
            Op::ArrayLoad(element) => format!("load from {} array", element_name(element)),
            Op::ArrayStore(element) => format!("store to {} array", element_name(element)),
            Op::ArrayLength => "read the array length".into(),
            Op::Throw => "throw exception".into(),
            Op::MonitorEnter => "enter synchronized block".into(),
            Op::MonitorExit => "exit synchronized block".into(),
            Op::GetField(field) => format!("read field \"{}\"", self.pool.member(field)?.name),
            Op::PutField(field) => format!("assign field \"{}\"", self.pool.member(field)?.name),
            Op::Invoke(dispatch, method) if dispatch.has_receiver() && self.pool.member(method)?.name != "<init>" => {
                format!("invoke \"{}\"", self.method_name(method)?)
            }
            _ => return None,
        })
    }

    fn method_name(&self, index: PoolIndex) -> Option<String> {
        let method = self.pool.member(index)?;
        let parameters: Vec<_> = descriptor::parameters(method.descriptor).map(parameter_name).collect();
        Some(format!("{}.{}({})", class_name(method.class_name), method.name, parameters.join(", ")))
    }

    /// Source code for the operand `depth` slots down the stack of the instruction at `user`.
    fn expression(&self, user: u16, depth: usize, detail: u8) -> Option<String> {
        let (state, detail) = (self.state(user)?, detail.checked_sub(1)?);
        let source = state.source(depth)?;
        Some(match self.op_at(source)? {
            Op::Load(Kind::Int | Kind::Ref, local) => self.local_name(source, local, state),
            Op::Const(Kind::Ref, _) => "null".into(),
            Op::Const(Kind::Int, value) => value.to_string(),
            Op::ArrayLoad(Storage::Int | Storage::Ref) => {
                let part = |depth, detail| self.expression(source, depth, detail).unwrap_or_else(|| "...".into());
                format!("{}[{}]", part(1, detail), part(0, detail + 1))
            }
            Op::GetStatic(field) => {
                self.pool.member(field).map(|field| format!("{}.{}", class_name(field.class_name), field.name))?
            }
            Op::GetField(field) => {
                let holder = self.expression(source, 0, detail).map_or_else(String::new, |holder| holder + ".");
                holder + self.pool.member(field)?.name
            }
            Op::Invoke(dispatch, method) if dispatch != Dispatch::Dynamic => self.method_name(method)?,
            _ => return None,
        })
    }

    fn local_name(&self, offset: u16, local: u16, state: &State) -> String {
        let mut declared = self.code.local_variables().filter(|variable| variable.slot == local);
        if let Some(variable) = declared.find(|it| offset.checked_sub(it.start).is_some_and(|run| run <= it.length)) {
            return variable.name.into();
        }
        let parameters = self.method.signature().parameters.iter().zip(usize::from(self.method.is_static())..);
        let mut numbers = parameters.flat_map(|(storage, number)| std::iter::repeat_n(number, storage.kind().slots()));
        match numbers.nth(local.into()).filter(|_| !state.is_written(local)) {
            Some(0) => "this".into(),
            Some(number) => format!("<parameter{number}>"),
            None => format!("<local{local}>"),
        }
    }
}

natives! {
    "java/lang/NullPointerException" {
        fn getExtendedNPEMessage(thread, this: Local) -> Result<Option<String>> {
            Ok(backtrace::origin(thread, this).filter(|_| !library().settings.tuning.omits_null_details).and_then(explain))
        }
    }
}
