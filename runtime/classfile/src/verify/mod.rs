//! The bytecode verifier (JVMS 4.10).
//!
//! [`checking`] follows a method's `StackMapTable`; [`inference`] works the types out for class files that are too old
//! to have one. Both get the effect of an instruction from [`effects`]. Types are compared by name wherever that
//! settles the matter, so that no class is loaded which the reference JDK would leave alone.
//!
//! Time and memory are linear in the size of the class: frames share their unchanged parts, and a [`Budget`] rejects
//! a class that was built to defeat the sharing.

mod checking;
mod effects;
mod frame;
mod inference;
mod locals;
mod members;
mod operands;
mod stack_map;
mod subtyping;
mod table;
mod types;

use std::fmt;

use crate::{AccessFlags, ClassFile, Code, FormatError, Member, Version};
use frame::Frame;
use table::{Signature, Types};
use types::Type;

/// What the verifier needs to know about other classes.
pub trait Hierarchy {
    /// A loaded class or interface, never an array. Two are equal if they are the same run-time class.
    type Class: Clone + PartialEq;
    type Error;

    /// The class that is being verified, whose superclasses are loaded.
    fn current(&self) -> Self::Class;

    /// Whether the current class is hidden. Then only its `this_class` entry stands for it, and the same name anywhere
    /// else is that of another class.
    fn is_hidden(&self) -> bool {
        false
    }

    /// Loads a class through the current class's loader, without linking it. Never asked twice for one name, nor for
    /// the current class's own unless that is hidden.
    fn load(&mut self, name: &str) -> Result<Self::Class, Self::Error>;

    fn superclass(&self, class: &Self::Class) -> Option<Self::Class>;

    fn class_file<'a>(&'a self, class: &'a Self::Class) -> &'a ClassFile;

    /// Whether a class is in the current class's run-time package (JVMS 5.3).
    fn is_in_current_package(&self, class: &Self::Class) -> bool;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerifyFailure<E> {
    #[error("{0}")]
    Invalid(VerifyError),
    /// A `ClassFormatError` in a table that only makes sense beside the instructions.
    #[error("{0}")]
    Malformed(FormatError),
    /// A class that the verifier needed could not be loaded.
    #[error("{0}")]
    Hierarchy(E),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct VerifyError {
    /// Such as `java/lang/String.charAt(I)C`.
    pub method: String,
    pub offset: u16,
    pub reason: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (in {} at offset {})", self.reason, self.method, self.offset)
    }
}

/// Verifies every method of a class that has passed [`ClassFile::check_format`].
pub fn verify<H: Hierarchy>(class: &ClassFile, hierarchy: &mut H) -> Result<(), VerifyFailure<H::Error>> {
    let mut types = Types::new(class, hierarchy);
    let major = class.version.major;
    let first = if major >= Version::JAVA_6 { Algorithm::Checking } else { Algorithm::Inference };
    let verdict = match verify_methods(class, &mut types, first) {
        // Only version 50 may fall back on inference (JVMS 4.10).
        Err((Fault::Invalid(_) | Fault::Misplaced(_), ..)) if major == Version::JAVA_6 => {
            verify_methods(class, &mut types, Algorithm::Inference)
        }
        verdict => verdict,
    };
    verdict.map_err(|(fault, method, offset)| {
        let method = format!("{}.{}{}", class.name(), class.member_name(method), class.member_descriptor(method));
        match fault {
            Fault::Invalid(reason) => VerifyFailure::Invalid(VerifyError { method, offset, reason }),
            Fault::Misplaced(reason) | Fault::Malformed(reason) => {
                VerifyFailure::Malformed(FormatError::malformed(format!("{reason} in {method}")))
            }
            Fault::Hierarchy(error) => VerifyFailure::Hierarchy(error),
        }
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Algorithm {
    Checking,
    Inference,
}

/// A [`VerifyFailure`] that does not know yet where it happened.
enum Fault<E> {
    Invalid(String),
    /// A table does not fit the code, as happens when a tool rewrites one and not the other.
    Misplaced(String),
    /// A `StackMapTable` cannot be decoded.
    Malformed(String),
    Hierarchy(E),
}

type Verified<H, T = ()> = Result<T, Box<Fault<<H as Hierarchy>::Error>>>;

#[cold]
fn invalid<E>(reason: impl fmt::Display) -> Box<Fault<E>> {
    Box::new(Fault::Invalid(reason.to_string()))
}

#[cold]
fn misplaced<E>(reason: impl fmt::Display) -> Box<Fault<E>> {
    Box::new(Fault::Misplaced(reason.to_string()))
}

#[cold]
fn malformed<E>(reason: impl fmt::Display) -> Box<Fault<E>> {
    Box::new(Fault::Malformed(reason.to_string()))
}

/// Rejects the method with the given reason unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::verify::invalid(format_args!($($reason)+)));
        }
    };
}
use ensure;

/// The work that is left for comparing and copying frames, in slots.
struct Budget(usize);

impl Budget {
    fn for_class(class: &ClassFile) -> Self {
        Self((1 << 27) + 256 * class.size())
    }

    fn spend<E>(&mut self, slots: usize) -> Result<(), Box<Fault<E>>> {
        self.0 = self.0.checked_sub(slots).ok_or_else(|| invalid("The method is too complex to verify"))?;
        Ok(())
    }
}

/// The verification of one method.
struct Verifier<'v, 'a, H: Hierarchy> {
    class: &'a ClassFile,
    code: Code<'a>,
    types: &'v mut Types<'a, H>,
    budget: &'v mut Budget,
    algorithm: Algorithm,
    is_constructor: bool,
    /// `None` for `void`.
    result: Option<Type>,
    /// The instruction that is being verified, and the types before it.
    offset: u16,
    frame: Frame,
}

const USUAL_STACK: u16 = 16;

/// A fault comes with its method and offset.
fn verify_methods<'a, H: Hierarchy>(
    class: &'a ClassFile,
    types: &mut Types<'a, H>,
    algorithm: Algorithm,
) -> Result<(), (Fault<H::Error>, &'a Member, u16)> {
    let budget = &mut Budget::for_class(class);
    for method in &class.methods {
        let Some(code) = class.code(method) else { continue };
        let (name, signature) = (class.member_name(method), types.signature(method.descriptor));
        let (is_constructor, result, mut frame) = (name == "<init>", signature.result, Frame::new(&code));
        frame.stack.reserve(code.max_stack.min(USUAL_STACK).into());
        let mut verifier = Verifier { class, code, types, budget, algorithm, is_constructor, result, offset: 0, frame };
        verifier.run(method, signature).map_err(|fault| (*fault, method, verifier.offset))?;
    }
    Ok(())
}

impl<H: Hierarchy> Verifier<'_, '_, H> {
    fn run(&mut self, method: &Member, signature: Signature) -> Verified<H> {
        let unborn = self.is_constructor && self.class.super_class.is_some();
        let receiver = if unborn { Type::UNINITIALIZED_THIS } else { self.types.current };
        let is_static = self.class.method_access(method).contains(AccessFlags::STATIC);
        let mut slots = usize::from(!is_static);
        if !is_static {
            self.store(0, receiver)?;
        }
        for position in signature.parameters() {
            let parameter = self.types.parameter(position);
            self.store(slots, parameter)?;
            slots += parameter.slots();
        }
        self.frame.this_is_uninitialized = unborn;
        match self.algorithm {
            Algorithm::Checking => self.check_types(slots),
            Algorithm::Inference => self.infer_types(),
        }
    }
}
