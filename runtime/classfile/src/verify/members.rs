//! The instructions that use fields and methods, with the rules for constructors (JVMS 4.10.1.9) and for protected
//! members (JVMS 4.10.1.8).

use super::operands::MemberOperand;
use super::types::Type;
use super::{Algorithm, Hierarchy, Verified, Verifier, ensure, invalid};
use crate::bytecode::{Dispatch, Instruction, Op};
use crate::{AccessFlags, ClassFile, Member, MemberRef, PoolIndex};

/// The member of a class that a reference matches by name and descriptor.
fn declared<'c>(class: &'c ClassFile, wanted: MemberRef<'_>) -> Option<&'c Member> {
    let members = if wanted.descriptor.starts_with('(') { &class.methods } else { &class.fields };
    members
        .iter()
        .find(|member| class.member_name(member) == wanted.name && class.member_descriptor(member) == wanted.descriptor)
}

impl<H: Hierarchy> Verifier<'_, '_, H> {
    pub(super) fn get_field(&mut self, index: PoolIndex, has_receiver: bool) -> Verified<H, Type> {
        let field = self.field_operand(index)?;
        if has_receiver {
            let receiver = self.pop_any()?;
            self.check_field_receiver(&field, receiver)?;
        }
        Ok(field.signature.result.unwrap_or(Type::TOP))
    }

    pub(super) fn put_field(&mut self, index: PoolIndex, has_receiver: bool) -> Verified<H> {
        let field = self.field_operand(index)?;
        self.pop(field.signature.result.unwrap_or(Type::TOP))?;
        if !has_receiver {
            return Ok(());
        }
        let receiver = self.pop_any()?;
        // A constructor may set its class's own fields before it calls another constructor.
        if receiver == Type::UNINITIALIZED_THIS && field.holder == self.types.current {
            self.budget.spend(self.class.fields.len())?;
            if declared(self.class, self.names(&field)).is_some() {
                return Ok(());
            }
        }
        self.check_field_receiver(&field, receiver)
    }

    fn check_field_receiver(&mut self, field: &MemberOperand, receiver: Type) -> Verified<H> {
        let holder = field.holder;
        ensure!(holder.dimensions() == 0 || self.algorithm == Algorithm::Inference, "An array has no fields");
        self.expect_operand(receiver, holder)?;
        self.check_protected(field, receiver)
    }

    pub(super) fn invoke(&mut self, dispatch: Dispatch, index: PoolIndex) -> Verified<H, Option<Type>> {
        let method = self.method_operand(dispatch, index)?;
        let signature = method.signature;
        for position in signature.parameters().rev() {
            self.pop(self.types.parameter(position))?;
        }
        if dispatch.has_receiver() {
            let (holder, receiver) = (method.holder, self.pop_any()?);
            match dispatch {
                Dispatch::Special if method.is_constructor => self.construct(&method, receiver)?,
                Dispatch::Special => self.expect_operand(receiver, self.types.current)?,
                _ => self.expect_operand(receiver, holder)?,
            }
            // Arrays make `Object.clone` public.
            let clones_array =
                holder == Type::OBJECT && receiver.dimensions() > 0 && self.names(&method).name == "clone";
            if dispatch == Dispatch::Virtual && !clones_array {
                self.check_protected(&method, receiver)?;
            }
        }
        Ok(signature.result)
    }

    fn construct(&mut self, constructor: &MemberOperand, receiver: Type) -> Verified<H> {
        let holder = constructor.holder;
        let made = match receiver {
            Type::UNINITIALIZED_THIS => {
                let name = self.names(constructor).class_name;
                let legal = holder == self.types.current || Some(name) == self.class.super_name();
                ensure!(legal, "Constructor calls one of {name}, which is not its class or superclass");
                self.frame.this_is_uninitialized = false;
                self.types.current
            }
            _ if let Some(offset) = receiver.made_at() => {
                let Ok(Instruction { op: Op::New(class), .. }) = Instruction::decode(self.code.bytecode, offset) else {
                    return Err(invalid(format_args!("Expecting a new instruction at offset {offset}")));
                };
                let made = self.class_operand(class)?;
                if made != holder {
                    return Err(self.mismatch("for constructor", &self.types.describe(holder), made));
                }
                self.check_protected(constructor, made)?;
                made
            }
            _ => return Err(self.bad_operand("an uninitialized object", receiver)),
        };
        self.frame.changed = true;
        self.replace_uninitialized(|held| held == receiver, made)
    }

    /// The superclass of the current class that has this name.
    pub(super) fn ancestor(&self, name: &str) -> Option<&H::Class> {
        self.types.ancestors.iter().find(|class| self.types.hierarchy.class_file(class).name() == name)
    }

    /// A protected member that is inherited from another package may be used only on instances of the current class.
    #[inline]
    fn check_protected(&mut self, member: &MemberOperand, receiver: Type) -> Verified<H> {
        let is_free = member.is_protected_elsewhere == Some(false) || receiver == self.types.current;
        if is_free || !self.is_protected_elsewhere(member)? {
            Ok(())
        } else {
            self.check_protected_receiver(member, receiver)
        }
    }

    fn check_protected_receiver(&mut self, member: &MemberOperand, receiver: Type) -> Verified<H> {
        let current = self.types.current;
        // An interface accepts any class, but not so as to reach the protected methods of a plain `Object`.
        let plain_object = receiver == Type::OBJECT && self.algorithm == Algorithm::Checking;
        if plain_object || !self.is_assignable(receiver, current)? {
            let place = format!("for access to protected member {}", self.names(member).name);
            return Err(self.mismatch(&place, &self.types.describe(current), receiver));
        }
        Ok(())
    }

    fn is_protected_elsewhere(&mut self, member: &MemberOperand) -> Verified<H, bool> {
        if let Some(known) = member.is_protected_elsewhere {
            return Ok(known);
        }
        let (names, mut answer) = (self.names(member), false);
        if let Some(ancestor) = self.ancestor(names.class_name) {
            let (hierarchy, mut cost) = (&*self.types.hierarchy, 0);
            for class in self.types.lineage(ancestor.clone()) {
                let file = hierarchy.class_file(&class);
                cost += file.fields.len() + file.methods.len();
                if let Some(found) = declared(file, names) {
                    answer = found.access.contains(AccessFlags::PROTECTED) && !hierarchy.is_in_current_package(&class);
                    break;
                }
            }
            self.budget.spend(cost / 4)?;
        }
        self.types.members[member.index.index()].insert(*member).is_protected_elsewhere = Some(answer);
        Ok(answer)
    }
}
