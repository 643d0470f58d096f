//! Java exceptions in Rust code. The exception waits in its thread while [`Thrown`] travels up through `?`.

use std::fmt::Display;

use crate::object::ObjRef;
use crate::{ClassRef, Local, Thread, Value, fatal, vm};

/// Says that the current thread has a pending exception.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Thrown(());

pub type Result<T, E = Thrown> = std::result::Result<T, E>;

macro_rules! exceptions {
    ($($variant:ident = $class:literal,)*) => {
        /// The classes of exception that the VM throws.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Exception {
            $($variant,)*
            /// Any other class of the boot loader, by internal name.
            Named(&'static str),
        }

        impl Exception {
            pub fn class_name(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("java/lang/", $class),)*
                    Self::Named(name) => name,
                }
            }
        }
    };
}

exceptions! {
    AbstractMethod = "AbstractMethodError",
    Arithmetic = "ArithmeticException",
    ArrayIndexOutOfBounds = "ArrayIndexOutOfBoundsException",
    ArrayStore = "ArrayStoreException",
    ClassCast = "ClassCastException",
    ClassCircularity = "ClassCircularityError",
    ClassFormat = "ClassFormatError",
    ClassNotFound = "ClassNotFoundException",
    ConflictingDefaults = "IncompatibleClassChangeError",
    CloneNotSupported = "CloneNotSupportedException",
    Error = "Error",
    ExceptionInInitializer = "ExceptionInInitializerError",
    IllegalAccess = "IllegalAccessError",
    IllegalArgument = "IllegalArgumentException",
    IllegalMonitorState = "IllegalMonitorStateException",
    IllegalState = "IllegalStateException",
    IncompatibleClassChange = "IncompatibleClassChangeError",
    InstantiationError = "InstantiationError",
    InstantiationException = "InstantiationException",
    Internal = "InternalError",
    Interrupted = "InterruptedException",
    Linkage = "LinkageError",
    NegativeArraySize = "NegativeArraySizeException",
    NoClassDefFound = "NoClassDefFoundError",
    NoSuchField = "NoSuchFieldError",
    NoSuchMethod = "NoSuchMethodError",
    NullPointer = "NullPointerException",
    OutOfMemory = "OutOfMemoryError",
    Security = "SecurityException",
    StackOverflow = "StackOverflowError",
    UnsatisfiedLink = "UnsatisfiedLinkError",
    UnsupportedClassVersion = "UnsupportedClassVersionError",
    UnsupportedOperation = "UnsupportedOperationException",
    Verify = "VerifyError",
}

/// An exception that has been decided on but not yet made, so that code with no thread at hand can report it.
#[derive(Clone, Debug)]
pub struct Fault {
    pub exception: Exception,
    pub message: Option<String>,
}

impl Fault {
    pub fn new(exception: Exception, message: impl Display) -> Self {
        Self { exception, message: Some(message.to_string()) }
    }

    pub fn division_by_zero() -> Self {
        Self::new(Exception::Arithmetic, "/ by zero")
    }

    pub fn class_cast(from: ClassRef, to: ClassRef) -> Self {
        let origins = from.describe_origins(to);
        Self::new(Exception::ClassCast, format_args!("class {from} cannot be cast to class {to} ({origins})"))
    }
}

impl From<Exception> for Fault {
    fn from(exception: Exception) -> Self {
        Self { exception, message: None }
    }
}

/// How deeply making one exception may need to make another before the VM gives up.
const MAX_NESTED_FAULTS: u8 = 16;

impl Thread {
    pub fn throw(&self, exception: Exception, message: impl Display) -> Thrown {
        self.raise(Fault::new(exception, message))
    }

    #[cold]
    pub fn raise(&self, fault: impl Into<Fault>) -> Thrown {
        let fault = self.fit_to_call(fault.into());
        self.scope(|| self.new_exception(&fault).map_or_else(|thrown| thrown, |made| self.throw_object(made)))
    }

    /// Throws a new exception with the given cause.
    pub fn raise_caused(&self, fault: Fault, cause: Option<Local>) -> Thrown {
        let made = self.new_exception(&fault).inspect(|&made| {
            if cause.is_some() {
                vm().known().throwable_cause.of(made).set(cause);
            }
        });
        made.map_or_else(|thrown| thrown, |made| self.throw_object(made))
    }

    pub fn new_exception(&self, fault: &Fault) -> Result<Local> {
        let depth = self.nested_faults.get();
        if depth == MAX_NESTED_FAULTS || vm().known.get().is_none() {
            let message = fault.message.as_deref().unwrap_or_default();
            fatal(format_args!("the class library cannot make a {}: {message}", fault.exception.class_name()));
        }
        self.pending.set(None);
        self.nested_faults.set(depth + 1);
        let made = self.boot_class(fault.exception.class_name()).and_then(|class| match &fault.message {
            Some(message) => self.construct(class, "(Ljava/lang/String;)V", &[Value::from(self.new_string(message)?)]),
            None => self.construct(class, "()V", &[]),
        });
        self.nested_faults.set(depth);
        made
    }

    pub fn throw_object(&self, exception: Local) -> Thrown {
        self.throw_raw(exception.get())
    }

    #[inline]
    pub fn throw_raw(&self, exception: ObjRef) -> Thrown {
        self.pending.set(Some(exception));
        Thrown(())
    }

    /// The object, or a `NullPointerException`.
    #[inline]
    pub fn non_null<T>(&self, object: Option<T>) -> Result<T> {
        object.ok_or_else(|| self.raise(Exception::NullPointer))
    }

    /// Fails if an exception is pending.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.pending.get().map_or(Ok(()), |_| Err(Thrown(())))
    }

    /// Catches the pending exception.
    pub fn catch(&self, _: Thrown) -> Local {
        self.root(self.pending.take().expect("an exception is pending"))
    }

    /// Catches the pending exception if it is an instance of `class`, and lets it go on otherwise.
    pub fn catch_only(&self, thrown: Thrown, class: Exception) -> Result<Local> {
        let exception = self.catch(thrown);
        // An instance of a class that was never loaded cannot exist.
        match vm().loaders.boot().find_loaded(class.class_name()) {
            Some(class) if exception.is_instance_of(class) => Ok(exception),
            _ => Err(self.throw_object(exception)),
        }
    }
}
