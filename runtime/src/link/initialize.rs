//! Linking a class and initialising it (JVMS 5.5).

use super::State;
use crate::class::{Class, MemberKey};
use crate::events::Event;
use crate::{AccessFlags, ClassRef, Exception, Fault, Global, MethodRef, Result, Thread, Thrown, vm};

impl Class {
    #[inline]
    pub fn state(&self) -> State {
        self.initialization.state()
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state() == State::Initialized
    }

    /// Whether `user` may use this class's static members with no check, now and later. A static method of the class
    /// itself may: whichever thread is running it passed the check on the way in.
    pub fn is_initialized_for(&self, user: MethodRef) -> bool {
        self.is_initialized() || (user.is_static() && user.class == self.as_meta())
    }
}

impl Thread {
    /// Links a class and its supertypes (JVMS 5.4).
    pub fn link(&self, class: ClassRef) -> Result<()> {
        if class.state() != State::Loaded {
            return Ok(());
        }
        self.check_native_stack()?;
        class.superclass.iter().chain(&class.interfaces).try_for_each(|&supertype| self.link(supertype))?;
        if !class.defined().trusted {
            self.scope(|| self.verify(class)).inspect_err(|_| vm().events.emit(Event::LinkFailed { class }))?;
        }
        if class.initialization.finish_linking() {
            vm().events.emit(Event::Linked { class });
        }
        Ok(())
    }

    /// Returns once the class is initialised, or is being initialised by this thread.
    #[inline]
    pub fn initialize(&self, class: ClassRef) -> Result<()> {
        if class.is_initialized() { Ok(()) } else { self.scope(|| self.initialize_slowly(class)) }
    }

    fn initialize_slowly(&self, class: ClassRef) -> Result<()> {
        self.link(class)?;
        self.check_native_stack()?;
        let (initialization, id) = (&class.initialization, self.id());
        match self.blocking(|| initialization.claim(id)) {
            State::Linked => {}
            State::Erroneous => {
                let cause = class.initialization_failure.get().and_then(|failure| failure.get(self));
                let message = format!("Could not initialize class {class}");
                return Err(self.raise_caused(Fault::new(Exception::NoClassDefFound, message), cause));
            }
            _ => return Ok(()),
        }
        let outcome = self.run_initializer(class).map_err(|thrown| self.record_failure(class, thrown));
        initialization.finish(if outcome.is_ok() { State::Initialized } else { State::Erroneous });
        vm().events.emit(if outcome.is_ok() {
            Event::Initialized { class }
        } else {
            Event::InitializationFailed { class }
        });
        outcome
    }

    fn run_initializer(&self, class: ClassRef) -> Result<()> {
        let file = &class.get().defined().file;
        for field in class.fields.iter().filter(|field| field.is_static()) {
            if let Some(constant) = field.member().and_then(|member| file.constant_value(member)) {
                self.scope(|| self.load_constant(class, constant).map(|value| field.static_place().set(value)))?;
            }
        }
        if !class.is_interface() {
            class.superclass.map_or(Ok(()), |superclass| self.initialize(superclass))?;
            self.initialize_interfaces_of(class)?;
        }
        match class.own_method(MemberKey::new("<clinit>", "()V")) {
            Some(initializer) => self.call(initializer, &[]).map(drop),
            None => Ok(()),
        }
    }

    /// Initialises the superinterfaces that declare default methods, each after its own.
    fn initialize_interfaces_of(&self, class: ClassRef) -> Result<()> {
        let has_default = |interface: &ClassRef| {
            interface
                .methods
                .iter()
                .any(|method| !method.access.intersects(AccessFlags::ABSTRACT | AccessFlags::STATIC))
        };
        for &interface in &class.interfaces {
            if interface.all_interfaces.iter().any(|above| !above.is_initialized() && has_default(above)) {
                self.initialize_interfaces_of(interface)?;
            }
            if !interface.is_initialized() && has_default(&interface) {
                self.initialize(interface)?;
            }
        }
        Ok(())
    }

    /// Keeps a summary of what `<clinit>` threw for later users of the class, and throws what this one is to see.
    #[cold]
    fn record_failure(&self, class: ClassRef, thrown: Thrown) -> Thrown {
        let exception = self.catch(thrown);
        let message = vm().known().throwable_message.of(exception).get(self).reference();
        let message = message.map_or_else(String::new, |message| format!(": {}", message.text()));
        let summary = format!("Exception {}{message} [in thread \"{}\"]", exception.class(), self.name());
        match self.new_exception(&Fault::new(Exception::ExceptionInInitializer, summary)) {
            Ok(summary) => drop(class.initialization_failure.set(Global::new(summary))),
            Err(thrown) => drop(self.catch(thrown)),
        }
        let wrapped = match self.catch_only(self.throw_object(exception), Exception::Error) {
            Ok(error) => Ok(error),
            Err(thrown) => {
                let cause = self.catch(thrown).into();
                let wrapper = self.boot_class(Exception::ExceptionInInitializer.class_name());
                wrapper.and_then(|wrapper| self.construct(wrapper, "(Ljava/lang/Throwable;)V", &[cause]))
            }
        };
        wrapped.map_or_else(|thrown| thrown, |error| self.throw_object(error))
    }
}
