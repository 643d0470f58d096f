//! Methods, and the two cells through which every call reaches one.

use std::borrow::Cow;
use std::fmt;
use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, AtomicUsize, Ordering};

use cortado_classfile::{Code, Member, descriptor};
use cortado_regcode::{InsnIndex, Linker, Liveness, Options, RegisterCode};
use once_cell::race::OnceBox;

use super::{Field, MethodSummary, VtableSlot};
use crate::arch::IS_WEAKLY_ORDERED;
use crate::assumption::Standing;
use crate::host::NativeBody;
use crate::interp::{self, Cell, ThreadedCode};
use crate::link::{Entry, RaceCell};
use crate::memory::{Meta, MetaSlice};
use crate::profile::Profile;
use crate::{AccessFlags, ClassRef, Exception, Fault, Storage, arch, vm};

pub type MethodRef = Meta<Method>;

pub struct Method {
    /// Where compiled callers go: the method's best code, or the adapter to the interpreter.
    compiled_entry: AtomicUsize,
    /// Where interpreted callers go: the method's first cell, or one that translates it or leaves the interpreter.
    interpreter_entry: AtomicPtr<Cell>,
    pub class: ClassRef,
    pub access: AccessFlags,
    /// The position in `class.methods`, of the method itself or of the one that a linker specialises.
    index: u16,
    is_overridable_kind: bool,
    /// Once they have been read, with `KNOWN` among them.
    hints: AtomicU8,
    pub(crate) unoverridden: Standing,
    /// The slot in the vtable or, for an interface's method, among that interface's own.
    slot: AtomicU32,
    signature: OnceBox<Signature>,
    code: OnceBox<MethodCode>,
    extras: OnceBox<Extras>,
}

/// What only the few methods without bytecode have.
#[derive(Default)]
struct Extras {
    native: OnceLock<NativeBody>,
    jni_function: AtomicUsize,
    specialization: Option<Specialization>,
}

/// One of `MethodHandle`'s linkers, for one descriptor.
struct Specialization {
    linker: Linker,
    descriptor: Box<str>,
}

const NO_SLOT: u32 = u32::MAX;

fn interpreter_adapter() -> usize {
    vm().compiler.map_or(0, |compiler| compiler.interpreter_adapter())
}

pub struct Signature {
    /// The receiver comes first.
    pub parameters: Box<[Storage]>,
    pub result: Option<Storage>,
    /// Whether compiled code gets every argument in a general register, which is quick to arrange.
    pub is_plain: bool,
    /// If a JNI function would get every argument in a register, a bit for each of compiled code's general argument
    /// registers that holds a reference.
    pub(crate) jni_references: Option<u8>,
}

/// What a method gains when it is first called.
pub struct MethodCode {
    pub register: Cow<'static, RegisterCode>,
    /// The state of each `invokedynamic` instruction.
    pub(crate) call_sites: Box<[RaceCell<Entry>]>,
    liveness: OnceBox<Liveness>,
    profile: OnceLock<Profile>,
    /// Whether this constructor's stores must be kept before its caller's, for the sake of final fields (JLS 17.5).
    pub fences_on_return: bool,
    pub(crate) threaded: OnceLock<ThreadedCode>,
}

bitflags::bitflags! {
    /// The annotations by which the JDK speaks to its VM. They count only in the JDK's own classes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Hints: u8 {
        const FORCE_INLINE = 1;
        const DONT_INLINE = 2;
        /// Left out of stack traces.
        const HIDDEN = 4;
        const CALLER_SENSITIVE = 8;
        /// Part of a method handle's machinery.
        const LAMBDA_FORM = 16;
        /// The library reads the second parameter from its frames, which only the interpreter's allow. So it is compiled
        /// only where it is inlined and that is null. No annotation says this.
        const OBSERVED = 32;
        /// Only passes on a reflective or method-handle call, and so is nobody's caller. No annotation says this.
        const GO_BETWEEN = 64;
        const KNOWN = 128;
    }
}

impl MethodCode {
    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Box::new(Liveness::compute(&self.register)))
    }

    pub fn profile(&self) -> &Profile {
        self.profile.get_or_init(|| Profile::new(&self.register))
    }

    pub(crate) fn forget_classes(&self, is_unloaded: impl Fn(ClassRef) -> bool) {
        self.profile.get().inspect(|profile| profile.forget_classes(&self.register, is_unloaded));
    }

    /// Whether the interpreter has quickened an instruction that names a constant-pool entry.
    pub fn is_quickened(&self, at: InsnIndex) -> bool {
        self.threaded.get().is_some_and(|threaded| !threaded.is_slow(at))
    }

    pub fn bytecode_offset(&self, at: InsnIndex) -> u16 {
        self.register.bytecode_offsets[at.index()]
    }
}

impl Method {
    pub const COMPILED_ENTRY: usize = offset_of!(Self, compiled_entry);

    /// The methods of a class that is being defined.
    pub(crate) fn all_of(class: ClassRef, summaries: &[MethodSummary]) -> MetaSlice<Self> {
        let adapter = interpreter_adapter();
        MetaSlice::from_fn(summaries.len(), |index| Self::new(class, index as u16, summaries[index], adapter))
    }

    #[inline]
    fn new(class: ClassRef, index: u16, summary: MethodSummary, adapter: usize) -> Self {
        Self {
            compiled_entry: AtomicUsize::new(adapter),
            interpreter_entry: AtomicPtr::new(interp::first_call_entry()),
            class,
            access: summary.access,
            index,
            is_overridable_kind: summary.is_overridable_kind,
            hints: AtomicU8::new(0),
            unoverridden: Standing::new(true),
            slot: AtomicU32::new(NO_SLOT),
            signature: OnceBox::new(),
            code: OnceBox::new(),
            extras: OnceBox::new(),
        }
    }

    pub(crate) fn linker(template: MethodRef, linker: Linker, descriptor: &str) -> Self {
        let summary = template.class.members.methods[usize::from(template.index)];
        let specialization = Some(Specialization { linker, descriptor: descriptor.into() });
        Self {
            access: template.access - AccessFlags::NATIVE - AccessFlags::VARARGS,
            extras: OnceBox::with_value(Box::new(Extras { specialization, ..Extras::default() })),
            ..Self::new(template.class, template.index, summary, interpreter_adapter())
        }
    }

    #[inline]
    fn specialization(&self) -> Option<&Specialization> {
        self.extras.get()?.specialization.as_ref()
    }

    #[inline]
    pub fn as_meta(&self) -> MethodRef {
        Meta::of(self)
    }

    /// The position in the class file's table of methods.
    pub fn index(&self) -> u16 {
        self.index
    }

    pub fn member(&self) -> &Member {
        &self.class.get().defined().file.methods[usize::from(self.index())]
    }

    #[inline]
    pub fn name(&self) -> &str {
        let file = &*self.class.get().defined().file;
        file.member_name(&file.methods[usize::from(self.index)])
    }

    pub fn descriptor(&self) -> &str {
        let file = &*self.class.get().defined().file;
        match self.specialization() {
            Some(specialization) => &specialization.descriptor,
            None => file.member_descriptor(&file.methods[usize::from(self.index)]),
        }
    }

    /// The method's `Code` attribute.
    pub fn bytecode(&self) -> Option<Code<'_>> {
        self.class.get().defined().bytecode(self.member())
    }

    #[inline]
    pub fn is_static(&self) -> bool {
        self.access.contains(AccessFlags::STATIC)
    }

    /// Whether the method takes part in overriding and selection (JVMS 5.4.5).
    pub fn is_overridable_kind(&self) -> bool {
        self.is_overridable_kind
    }

    /// JVMS 2.9.3.
    pub fn is_signature_polymorphic(&self) -> bool {
        self.access.contains(AccessFlags::NATIVE | AccessFlags::VARARGS)
            && matches!(&*self.class.name, "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle")
            && self.descriptor().starts_with("([Ljava/lang/Object;)")
    }

    pub(crate) fn slot(&self) -> Option<VtableSlot> {
        Some(self.slot.load(Ordering::Relaxed)).filter(|&slot| slot != NO_SLOT).map(VtableSlot)
    }

    /// Called before the class is published.
    pub(crate) fn set_slot(&self, slot: VtableSlot) {
        self.slot.store(slot.0, Ordering::Relaxed);
    }

    #[inline]
    pub fn signature(&self) -> &Signature {
        self.signature.get_or_init(|| {
            let receiver = (!self.is_static()).then_some(Storage::Ref);
            let declared = descriptor::parameters(self.descriptor()).filter_map(Storage::from_descriptor);
            let parameters: Box<[Storage]> = receiver.into_iter().chain(declared).collect();
            Box::new(Signature {
                is_plain: arch::is_plain_call(&parameters),
                jni_references: arch::references_in_registers(&parameters, self.is_static().into()),
                parameters,
                result: Storage::from_descriptor(descriptor::result(self.descriptor())),
            })
        })
    }

    #[inline]
    pub fn hints(&self) -> Hints {
        let known = Hints::from_bits_retain(self.hints.load(Ordering::Relaxed));
        if known.is_empty() { self.learn_hints() } else { known }
    }

    #[cold]
    fn learn_hints(&self) -> Hints {
        let mut hints = self.declared_hints() | vm().library.implied_hints(self.as_meta()) | Hints::KNOWN;
        if hints.contains(Hints::LAMBDA_FORM) {
            hints |= Hints::GO_BETWEEN;
        }
        self.hints.store(hints.bits(), Ordering::Relaxed);
        hints
    }

    fn declared_hints(&self) -> Hints {
        if self.specialization().is_some() {
            return Hints::FORCE_INLINE | Hints::HIDDEN | Hints::LAMBDA_FORM;
        }
        let hidden = if self.class.is_hidden() { Hints::HIDDEN } else { Hints::empty() };
        if !self.class.loader.is_privileged() {
            return hidden;
        }
        let hint = |annotation| match annotation {
            "Ljdk/internal/vm/annotation/ForceInline;" => Hints::FORCE_INLINE,
            "Ljdk/internal/vm/annotation/DontInline;" => Hints::DONT_INLINE,
            "Ljdk/internal/vm/annotation/Hidden;" => Hints::HIDDEN,
            "Ljdk/internal/reflect/CallerSensitive;" => Hints::CALLER_SENSITIVE,
            "Ljava/lang/invoke/LambdaForm$Compiled;" => Hints::LAMBDA_FORM,
            _ => Hints::empty(),
        };
        hidden | self.class.defined().file.annotation_types(self.member()).map(hint).collect()
    }

    /// The method's code, if it has been translated.
    #[inline]
    pub fn code(&self) -> Option<&MethodCode> {
        self.code.get()
    }

    /// The method's code, translated now if need be, or `None` if it is native or abstract. Reaches no safepoint.
    pub fn translate(&self) -> Result<Option<&MethodCode>, Fault> {
        if let Some(code) = self.code() {
            return Ok(Some(code));
        }
        let Some(register) = self.register_code()? else { return Ok(None) };
        Ok(Some(self.code.get_or_init(|| {
            Box::new(MethodCode {
                call_sites: (0..register.dynamic_sites).map(|_| RaceCell::default()).collect(),
                register,
                fences_on_return: IS_WEAKLY_ORDERED && self.sets_final_fields(),
                liveness: OnceBox::new(),
                profile: OnceLock::new(),
                threaded: OnceLock::new(),
            })
        })))
    }

    fn sets_final_fields(&self) -> bool {
        let is_final = |field: &Field| !field.is_static() && field.access.contains(AccessFlags::FINAL);
        self.name() == "<init>" && self.class.fields.iter().any(is_final)
    }

    fn register_code(&self) -> Result<Option<Cow<'static, RegisterCode>>, Fault> {
        if let Some(Specialization { linker, descriptor }) = self.specialization() {
            return Ok(Some(Cow::Owned(RegisterCode::linker(*linker, descriptor))));
        }
        let options = Options { approximate_math: vm().config.approximate_math };
        let operation = RegisterCode::of_operation(&self.class.name, self.name(), self.descriptor(), options);
        let has_no_body = self.access.intersects(AccessFlags::NATIVE | AccessFlags::ABSTRACT);
        if operation.is_some() || has_no_body || vm().library.replaces(self.as_meta()) {
            return Ok(operation.map(Cow::Owned));
        }
        let class = self.class.defined();
        if let Some(translated) = class.prepared.as_ref().and_then(|prepared| prepared.code.translated(self.index)) {
            return Ok(Some(Cow::Borrowed(translated)));
        }
        let translated = RegisterCode::translate_code(&class.file, self.member(), self.bytecode(), options);
        translated
            .map(|code| Some(Cow::Owned(code)))
            .map_err(|error| Fault::new(Exception::Verify, format_args!("{self}: {error}")))
    }

    /// The body of a native method that has been called.
    #[inline]
    pub(crate) fn native_body(&self) -> Option<NativeBody> {
        self.extras.get()?.native.get().copied()
    }

    /// Gives the body that stands, which may be another thread's.
    pub(crate) fn offer_native_body(&self, body: NativeBody) -> NativeBody {
        *self.extras.get_or_init(Box::default).native.get_or_init(|| body)
    }

    /// The address of the JNI function, or 0, which the class library keeps here.
    #[inline]
    pub fn jni_function(&self) -> &AtomicUsize {
        &self.extras.get_or_init(Box::default).jni_function
    }

    /// The JNI function, if calling it is all that there is to calling the method.
    #[inline]
    pub fn direct_jni_function(&self) -> Option<usize> {
        let is_direct =
            matches!(self.native_body(), Some(NativeBody::Jni(_))) && !self.access.contains(AccessFlags::SYNCHRONIZED);
        is_direct.then(|| self.jni_function().load(Ordering::Acquire)).filter(|&function| function != 0)
    }

    pub fn line_number(&self, bytecode_offset: u16) -> Option<u16> {
        self.bytecode()?.line_number(bytecode_offset)
    }

    #[inline]
    pub fn compiled_entry(&self) -> usize {
        self.compiled_entry.load(Ordering::Acquire)
    }

    #[inline(always)]
    pub(crate) fn interpreter_entry(&self) -> *const Cell {
        self.interpreter_entry.load(Ordering::Acquire)
    }

    /// Gives interpreted callers a shorter way in, unless compiled code has been installed meanwhile.
    pub(crate) fn finish_first_call(&self, entry: *const Cell) {
        let first = interp::first_call_entry();
        let _ = self.interpreter_entry.compare_exchange(first, entry.cast_mut(), Ordering::Release, Ordering::Relaxed);
    }

    #[inline]
    pub fn is_compiled(&self) -> bool {
        self.interpreter_entry() == interp::compiled_entry()
    }

    /// Sends every later call to `entry`, or back to the interpreter.
    ///
    /// # Safety
    /// `entry` must be code for this method, by the convention of compiled calls, and outlive its callers.
    pub unsafe fn install(&self, entry: Option<usize>) {
        let adapter = vm().compiler.expect("only a compiler installs code").interpreter_adapter();
        self.compiled_entry.store(entry.unwrap_or(adapter), Ordering::Release);
        let cell = if entry.is_some() { interp::compiled_entry() } else { interp::first_call_entry() };
        self.interpreter_entry.store(cell, Ordering::Release);
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}{}", self.class, self.name(), self.descriptor())
    }
}
