//! From a resolved method to the way that a call instruction reaches its target (JVMS 6.5, `invoke…`).

use std::sync::atomic::Ordering;

use cortado_regcode::{Callee, Insn, Linker};

use super::{Entry, ResolvedMethod, lookup, vtable};
use crate::class::{HubRef, ItableSlot, VtableSlot};
use crate::object::ObjRef;
use crate::stack::JavaFrame;
use crate::{AccessFlags, ClassRef, Exception, Fault, FieldRef, MethodRef, Result, Thread, vm};

/// How a call finds its target. `method` is always the resolved method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Direct { method: MethodRef },
    Virtual { method: MethodRef, slot: VtableSlot },
    Interface { method: MethodRef, interface: ClassRef, slot: ItableSlot },
}

#[derive(Clone, Copy, Debug)]
pub struct LinkedCall {
    pub dispatch: Dispatch,
    /// Whether the first argument is a receiver, which must not be null.
    pub has_receiver: bool,
    /// An interface that the receiver must implement, where dispatch does not see to that.
    pub receiver_interface: Option<ClassRef>,
    /// Whether that interface is the caller, which uses `invokespecial`.
    is_special: bool,
    /// The address of the root cell of a last argument that the target takes beyond the instruction's.
    pub appendix: Option<u32>,
    /// A class that must be initialised first.
    pub initializes: Option<ClassRef>,
}

impl Dispatch {
    /// A call that selects by the receiver, which is known to be of the method's class.
    pub fn virtually(method: MethodRef) -> Self {
        Self::through(method.class, method)
    }

    /// A call that selects by the receiver, and names the method through the class or interface `referenced`.
    pub fn through(referenced: ClassRef, method: MethodRef) -> Self {
        match method.slot() {
            None => Self::Direct { method },
            Some(_) if method.class.is_interface() => {
                let interface = if referenced.is_interface() { referenced } else { method.class };
                let slot = vtable::itable_slot(interface, method).expect("the method has a slot");
                Self::Interface { method, interface, slot }
            }
            Some(_) if (method.access | referenced.access).contains(AccessFlags::FINAL) => Self::Direct { method },
            Some(slot) => Self::Virtual { method, slot },
        }
    }

    pub fn method(self) -> MethodRef {
        let (Self::Direct { method } | Self::Virtual { method, .. } | Self::Interface { method, .. }) = self;
        method
    }

    /// The method that runs for a receiver of this hub (JVMS 5.4.6).
    #[inline]
    pub fn select(self, receiver: HubRef) -> Result<MethodRef, Fault> {
        match self {
            Self::Direct { method } => Ok(method),
            Self::Virtual { slot, .. } => Ok(receiver.vtable()[slot.0 as usize]),
            Self::Interface { method, interface, slot } => {
                // SAFETY: `through` took the slot from this interface.
                let cell = unsafe { receiver.itable_cell(interface, slot) };
                let cell = cell.ok_or_else(|| Fault::does_not_implement(receiver.class, interface))?;
                // SAFETY: only this function writes the cell.
                if let Some(selected) = unsafe { MethodRef::from_address(cell.load(Ordering::Relaxed)) } {
                    return Ok(selected);
                }
                let selected = receiver.class.implementation_of(method)?;
                cell.store(selected.address(), Ordering::Relaxed);
                Ok(selected)
            }
        }
    }
}

impl crate::class::Class {
    /// The method that this class selects for a method of one of its interfaces.
    #[cold]
    pub fn implementation_of(&self, method: MethodRef) -> Result<MethodRef, Fault> {
        let selected = lookup::select(self.as_meta(), method, |candidate| candidate.is_overridable_kind())?;
        match selected.access.contains(AccessFlags::PUBLIC) {
            true => Ok(selected),
            false => Err(Fault::new(Exception::IllegalAccess, format!("'{}'", selected.spelled()))),
        }
    }
}

impl crate::class::MethodCode {
    /// The state of an `invokedynamic` instruction, unless it is still unresolved.
    pub fn call_site(&self, site: u16) -> Option<&Entry> {
        self.call_sites[usize::from(site)].get()
    }
}

impl Fault {
    fn foreign_receiver(class: ClassRef, caller: ClassRef) -> Self {
        let message = format!("Receiver class {class} must be the current class or a subtype of interface {caller}");
        Self::new(Exception::IllegalAccess, message)
    }

    fn does_not_implement(class: ClassRef, interface: ClassRef) -> Self {
        let message = format!("Class {class} does not implement the requested interface {interface}");
        Self::new(Exception::IncompatibleClassChange, message)
    }
}

impl crate::class::Method {
    /// Fails unless the method is static exactly if its caller expects it to be.
    pub fn check_staticness(&self, wants_static: bool) -> Result<(), Fault> {
        if self.is_static() == wants_static {
            return Ok(());
        }
        let wanted = if wants_static { "Expected static" } else { "Expecting non-static" };
        Err(Fault::new(Exception::IncompatibleClassChange, format!("{wanted} method '{}'", self.spelled())))
    }
}

impl LinkedCall {
    fn new(caller: ClassRef, callee: Callee, resolved: &ResolvedMethod) -> Result<Self, Fault> {
        let &ResolvedMethod { referenced, method, .. } = resolved;
        let plain = Self {
            dispatch: Dispatch::Direct { method },
            has_receiver: !matches!(callee, Callee::Static(_) | Callee::Dynamic { .. }),
            receiver_interface: None,
            is_special: matches!(callee, Callee::Special(_)),
            appendix: None,
            initializes: None,
        };
        if let Some(appendix) = &resolved.appendix {
            return Ok(Self { appendix: Some(appendix.address()), ..plain });
        }
        method.check_staticness(!plain.has_receiver)?;
        Ok(match callee {
            Callee::Special(_) if method.name() == "<init>" => plain,
            Callee::Special(_) => {
                let to_superclass =
                    !referenced.is_interface() && referenced != caller && caller.is_subtype_of(referenced);
                let start = caller.superclass.filter(|_| to_superclass && !caller.is_reflection_accessor());
                let method = lookup::select(start.unwrap_or(referenced), method, |candidate| !candidate.is_static())?;
                Self {
                    dispatch: Dispatch::Direct { method },
                    receiver_interface: caller.is_interface().then_some(caller),
                    ..plain
                }
            }
            Callee::Virtual(_) => Self { dispatch: Dispatch::through(referenced, method), ..plain },
            Callee::Interface(_) => {
                let dispatch = Dispatch::through(referenced, method);
                let unchecked = !matches!(dispatch, Dispatch::Interface { .. });
                Self { dispatch, receiver_interface: unchecked.then_some(referenced), ..plain }
            }
            _ => Self { initializes: Some(method.class), ..plain },
        })
    }

    /// The call as it would link now, if that needs no resolution and throws nothing.
    pub fn peek(caller: MethodRef, callee: Callee) -> Option<Self> {
        let entry = match callee {
            Callee::Static(index) | Callee::Special(index) | Callee::Virtual(index) | Callee::Interface(index) => {
                caller.class.get().defined().pool.get(index)?
            }
            Callee::Dynamic { site, .. } => caller.get().code()?.call_site(site)?,
            Callee::Linker(_) => return None,
        };
        match entry {
            Entry::Method(resolved) => Self::new(caller.class, callee, resolved).ok(),
            _ => None,
        }
    }

    /// Whether `caller` may from now on make this call without looking at the state of any class.
    pub fn is_settled_for(&self, caller: MethodRef) -> bool {
        self.initializes.is_none_or(|class| class.is_initialized_for(caller))
    }

    /// The target for a given first argument, with the instruction's run-time exceptions.
    #[inline]
    pub fn select(&self, first_argument: impl FnOnce() -> Option<ObjRef>) -> Result<MethodRef, Fault> {
        if !self.has_receiver {
            return Ok(self.dispatch.method());
        }
        let receiver = first_argument().ok_or(Exception::NullPointer)?.hub();
        match self.receiver_interface {
            Some(interface) if !receiver.is_subtype_of(interface) => Err(match self.is_special {
                true => Fault::foreign_receiver(receiver.class, interface),
                false => Fault::does_not_implement(receiver.class, interface),
            }),
            _ => self.dispatch.select(receiver),
        }
    }

    /// The fields that lead from what a linker is given to the address of the method that it names.
    #[inline]
    pub fn fields_to_method(linker: Linker) -> impl Iterator<Item = FieldRef> {
        let fields = vm().known().handle_fields();
        [fields.form, fields.entry, fields.target].into_iter().skip(if linker == Linker::InvokeBasic { 0 } else { 2 })
    }

    /// The call that a method-handle linker makes. `carrier` is the method handle or the `MemberName`.
    ///
    /// # Safety
    /// `carrier` must be of the class that `linker` takes, and resolved.
    #[inline]
    pub unsafe fn of_linker(linker: Linker, carrier: ObjRef) -> Self {
        // SAFETY: the caller's promise; the JDK prepares a handle's form before it hands the handle out.
        let method = unsafe {
            let follow = |bits, field: FieldRef| field.read(ObjRef::from_bits(bits).expect("the form is prepared"));
            let address = Self::fields_to_method(linker).fold(ObjRef::to_bits(Some(carrier)), follow);
            MethodRef::from_address(address as u32).expect("the member is resolved")
        };
        Self {
            dispatch: match linker {
                Linker::ToVirtual | Linker::ToInterface => Dispatch::virtually(method),
                _ => Dispatch::Direct { method },
            },
            has_receiver: !matches!(linker, Linker::InvokeBasic | Linker::ToStatic),
            receiver_interface: None,
            is_special: false,
            appendix: None,
            initializes: None,
        }
    }
}

impl Thread {
    /// Settles the class of a conflict between default methods. That depends on the instruction that met it, which
    /// selection does not know: `invokevirtual` and reflection go through the same interface tables.
    pub(crate) fn fit_to_call(&self, fault: Fault) -> Fault {
        let is_interface_call = |frame: JavaFrame| {
            let insn = frame.method.code().zip(frame.position).map(|(code, at)| &code.register[at]);
            matches!(insn, Some(Insn::Invoke(call))
                if matches!(call.callee, Callee::Interface(_) | Callee::Linker(Linker::ToInterface)))
        };
        let is_abstract = matches!(fault.exception, Exception::ConflictingDefaults)
            && vm().library.conflicting_defaults_are_abstract()
            && self.java_frames().next().is_some_and(is_interface_call);
        if is_abstract { Fault { exception: Exception::AbstractMethod, ..fault } } else { fault }
    }

    /// Resolves and links a call instruction of `caller`, and initialises the class that it needs.
    pub fn link_call(&self, caller: MethodRef, callee: Callee) -> Result<LinkedCall> {
        let class = caller.class;
        let resolved = match callee {
            Callee::Static(index) | Callee::Special(index) | Callee::Virtual(index) | Callee::Interface(index) => {
                self.resolve_method(class, index)?
            }
            Callee::Dynamic { constant, site } => {
                let cell = &caller.get().code().expect("the caller is running").call_sites[usize::from(site)];
                let bootstrap = || vm().library.link_call_site(self, class, constant);
                match self
                    .settle(class, constant, cell, || Ok(Entry::Method(ResolvedMethod::adapted(class, bootstrap()?))))?
                {
                    Entry::Method(resolved) => resolved,
                    _ => unreachable!("a call site resolves to a method"),
                }
            }
            Callee::Linker(_) => unreachable!("a linker takes its target from an argument"),
        };
        let call = LinkedCall::new(class, callee, resolved).map_err(|fault| self.raise(fault))?;
        call.initializes.map_or(Ok(()), |class| self.initialize(class))?;
        Ok(call)
    }
}
