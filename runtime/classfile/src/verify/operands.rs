//! The static constraints (JVMS 4.9.1): where instructions start, and what their operands may name.

use super::table::Signature;
use super::types::Type;
use super::{Algorithm, Hierarchy, Verified, Verifier, ensure, invalid, misplaced};
use crate::bytecode::{Dispatch, Instruction, Op};
use crate::pool::Entry;
use crate::{Constant, ExceptionHandler, MemberRef, PoolIndex, Version};

/// The offsets at which instructions start, and the code's length.
pub(super) struct Boundaries(Vec<bool>);

impl Boundaries {
    pub fn contains(&self, offset: impl Into<usize>) -> bool {
        self.0.get(offset.into()) == Some(&true)
    }
}

/// A row of the exception table, with the type that it catches.
#[derive(Clone, Copy)]
pub(super) struct Catch {
    pub row: ExceptionHandler,
    pub caught: Type,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Field,
    Method,
    InterfaceMethod,
    CallSite,
}

/// A pool entry that names a member, with its types. A call site has no class of its own, and is given the current one.
#[derive(Clone, Copy)]
pub(super) struct MemberOperand {
    pub index: PoolIndex,
    sort: Sort,
    /// Whether its name is one in angle brackets, and whether that is `<init>`.
    is_internal: bool,
    pub is_constructor: bool,
    pub holder: Type,
    pub signature: Signature,
    /// Whether it needs the check for protected access, once that has been looked up.
    pub is_protected_elsewhere: Option<bool>,
}

impl<'a, H: Hierarchy> Verifier<'_, 'a, H> {
    pub(super) fn find_boundaries(&mut self) -> Verified<H, Boundaries> {
        let (bytecode, mut offset) = (self.code.bytecode, 0);
        let mut starts = vec![false; bytecode.len() + 1];
        while usize::from(offset) < bytecode.len() {
            (self.offset, starts[usize::from(offset)]) = (offset, true);
            offset = Instruction::skip(bytecode, offset).map_err(invalid)?;
        }
        (self.offset, starts[bytecode.len()]) = (0, true);
        Ok(Boundaries(starts))
    }

    /// Makes the instruction at `offset` the one that is being verified.
    #[inline(always)]
    pub(super) fn move_to(&mut self, offset: u16) -> Verified<H, Instruction<'a>> {
        self.offset = offset;
        Instruction::decode(self.code.bytecode, offset).map_err(invalid)
    }

    pub(super) fn exception_table(&mut self, boundaries: &Boundaries) -> Verified<H, Vec<Catch>> {
        let rows = self.code.exception_table();
        let check = |row: ExceptionHandler| {
            if ![row.start, row.end, row.target].into_iter().all(|offset| boundaries.contains(offset)) {
                return Err(misplaced("Exception table entry points into an instruction"));
            }
            if row.target == 0 && self.algorithm == Algorithm::Inference {
                return Err(misplaced("Exception handler at the start of the code"));
            }
            self.offset = row.target;
            let caught = row.catches.map_or(Ok(Type::THROWABLE), |class| self.class_operand(class))?;
            if !self.is_assignable(caught, Type::THROWABLE)? {
                return Err(self.mismatch("in exception table", "java.lang.Throwable", caught));
            }
            Ok(Catch { row, caught })
        };
        rows.map(check).collect()
    }

    /// Checks an instruction that may never run. Running one checks the same and more.
    pub(super) fn check_operands(&mut self, op: Op<'_>) -> Verified<H> {
        match op {
            Op::Load(kind, slot) | Op::Store(kind, slot) => self.check_slots(slot.into(), kind.slots()),
            Op::Increment(slot, _) | Op::Ret(slot) => self.check_slots(slot.into(), 1),
            Op::Ldc(constant) => self.constant_operand(constant, 1).map(drop),
            Op::Ldc2(constant) => self.constant_operand(constant, 2).map(drop),
            Op::GetStatic(field) | Op::PutStatic(field) | Op::GetField(field) | Op::PutField(field) => {
                self.field_operand(field).map(drop)
            }
            Op::Invoke(dispatch, method) => self.method_operand(dispatch, method).map(drop),
            Op::New(class) => self.instance_operand(class).map(drop),
            Op::NewReferenceArray(element) => self.element_operand(element).map(drop),
            Op::NewMultiArray(class, lengths) => self.array_operand(class, lengths).map(drop),
            Op::CheckCast(class) | Op::InstanceOf(class) => self.class_operand(class).map(drop),
            Op::Switch(switch) => {
                ensure!(switch.is_sorted(), "The keys of a lookupswitch are not in order");
                ensure!(
                    switch.zero_padding || self.class.version.major >= Version::JAVA_7,
                    "Nonzero padding in a switch"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn class_operand(&mut self, index: PoolIndex) -> Verified<H, Type> {
        if index == self.class.this_class {
            return Ok(self.types.current);
        }
        self.types.class(index).ok_or_else(|| invalid(format_args!("Constant {index} is not a class")))
    }

    pub(super) fn instance_operand(&mut self, index: PoolIndex) -> Verified<H, Type> {
        let class = self.class_operand(index)?;
        ensure!(class.dimensions() == 0, "Illegal use of new for {}", self.types.describe(class));
        Ok(class)
    }

    /// The type of an array of the given class.
    pub(super) fn element_operand(&mut self, index: PoolIndex) -> Verified<H, Type> {
        self.class_operand(index)?.array().ok_or_else(|| invalid("Array with too many dimensions"))
    }

    pub(super) fn array_operand(&mut self, index: PoolIndex, lengths: u8) -> Verified<H, Type> {
        let array = self.class_operand(index)?;
        ensure!((1..=array.dimensions()).contains(&lengths), "{lengths} lengths for {}", self.types.describe(array));
        Ok(array)
    }

    pub(super) fn constant_operand(&mut self, index: PoolIndex, slots: usize) -> Verified<H, Type> {
        let pool = &self.class.pool;
        let loaded = match pool.get(index) {
            Some(Constant::String(_)) => Some(self.types.named("java/lang/String")),
            Some(Constant::Class(_)) => {
                (self.class.version.major >= Version::JAVA_5).then(|| self.types.named("java/lang/Class"))
            }
            Some(Constant::MethodType(_)) => Some(self.types.named("java/lang/invoke/MethodType")),
            Some(Constant::MethodHandle { .. }) => Some(self.types.named("java/lang/invoke/MethodHandle")),
            Some(Constant::Dynamic(_)) => {
                let texts = pool.name_and_type_index(index).and_then(|site| pool.name_and_type_texts(site));
                texts.and_then(|(_, descriptor)| self.types.signature(descriptor).result)
            }
            other => other.and_then(Constant::loaded_kind).map(Type::of),
        };
        let loaded = loaded.filter(|loaded| loaded.slots() == slots);
        loaded.ok_or_else(|| invalid(format_args!("Constant {index} cannot be loaded by this instruction")))
    }

    #[inline(always)]
    fn member_operand(&mut self, index: PoolIndex) -> Option<MemberOperand> {
        self.types.members.get(index.index())?.or_else(|| self.read_member(index))
    }

    #[inline(never)]
    fn read_member(&mut self, index: PoolIndex) -> Option<MemberOperand> {
        let pool = &self.class.pool;
        let (sort, class, member) = match pool.entry(index) {
            Entry::Field(class, member) => (Sort::Field, class, member),
            Entry::Method(class, member) => (Sort::Method, class, member),
            Entry::InterfaceMethod(class, member) => (Sort::InterfaceMethod, class, member),
            Entry::InvokeDynamic(_, site) => (Sort::CallSite, self.class.this_class, site),
            _ => return None,
        };
        let (name, descriptor) = pool.name_and_type_texts(member)?;
        let name = pool.text(name);
        let member = MemberOperand {
            index,
            sort,
            is_internal: name.starts_with('<'),
            is_constructor: name == "<init>",
            holder: self.class_operand(class).ok()?,
            signature: self.types.signature(descriptor),
            is_protected_elsewhere: None,
        };
        Some(*self.types.members[index.index()].insert(member))
    }

    pub(super) fn names(&self, member: &MemberOperand) -> MemberRef<'a> {
        let (class, pool) = (self.class, &self.class.pool);
        pool.member(member.index).unwrap_or_else(|| {
            let texts = pool.name_and_type_index(member.index).and_then(|site| pool.name_and_type(site));
            let (name, descriptor) = texts.unwrap_or_default();
            MemberRef { class: class.this_class, class_name: class.name(), name, descriptor }
        })
    }

    #[inline]
    pub(super) fn field_operand(&mut self, index: PoolIndex) -> Verified<H, MemberOperand> {
        let field = self.member_operand(index).filter(|member| member.sort == Sort::Field);
        field.ok_or_else(|| invalid(format_args!("Constant {index} is not a field")))
    }

    #[inline]
    pub(super) fn method_operand(&mut self, dispatch: Dispatch, index: PoolIndex) -> Verified<H, MemberOperand> {
        use Dispatch::*;
        let method = self.member_operand(index).filter(|member| match (dispatch, member.sort) {
            (Virtual | Special | Static, Sort::Method) => true,
            (Special | Static, Sort::InterfaceMethod) => self.class.version.major >= Version::JAVA_8,
            (Interface(_), Sort::InterfaceMethod) | (Dynamic, Sort::CallSite) => true,
            _ => false,
        });
        let method =
            method.ok_or_else(|| invalid(format_args!("Constant {index} cannot be called by this instruction")))?;
        if let Interface(count) = dispatch {
            let slots = 1 + method.signature.parameters().map(|at| self.types.parameter(at).slots()).sum::<usize>();
            ensure!(slots == count.into(), "invokeinterface counts {count} slots of arguments, not {slots}");
        }
        if method.is_internal {
            let legal = dispatch == Special && method.is_constructor;
            ensure!(legal, "Illegal call to internal method {}", self.names(&method).name);
        } else if dispatch == Special {
            let (legal, class_name) = (self.is_special_target(&method)?, self.names(&method).class_name);
            ensure!(legal, "invokespecial of {class_name}, which is no superclass or direct superinterface");
        }
        Ok(method)
    }

    fn is_special_target(&mut self, method: &MemberOperand) -> Verified<H, bool> {
        let (name, target) = (self.names(method).class_name, method.holder);
        if target == self.types.current || Some(name) == self.class.super_name() {
            return Ok(true);
        }
        if self.algorithm == Algorithm::Inference {
            return Ok(self.ancestor(name).is_some());
        }
        self.budget.spend(self.class.interfaces().len())?;
        Ok(self.class.interface_names().any(|direct| direct == name)
            || self.is_assignable(self.types.current, target)? && method.sort == Sort::Method)
    }
}
