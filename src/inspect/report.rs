//! The report on a class. Whatever depends on a program having run is an `Option`, which JSON leaves out otherwise.

use cortado_runtime::link::State;
use cortado_runtime::{ClassRef, Local, Thread, vm};
use serde::Serialize;

use super::layout::{InterfaceTable, Layout, Slot};
use super::methods::{MethodReport, Observer};
use super::pool::PoolEntry;

/// Several loaders may each have defined a class of one name.
#[derive(Serialize)]
pub struct Report {
    pub classes: Vec<ClassReport>,
}

#[derive(Serialize)]
pub struct ClassReport {
    pub name: String,
    pub kind: &'static str,
    pub version: String,
    pub superclass: Option<String>,
    pub interfaces: Vec<String>,
    pub module: String,
    pub defining_loader: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initiating_loaders: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'static str>,
    /// Why the class cannot be linked. Its methods then have no register code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link_error: Option<String>,
    pub constant_pool: Vec<PoolEntry>,
    #[serde(flatten)]
    pub layout: Layout,
    pub vtable: Vec<Slot>,
    pub interface_tables: Vec<InterfaceTable>,
    pub methods: Vec<MethodReport>,
}

impl Report {
    /// `observer` is present if a program has run, and `were_loaded` says whether it had loaded the classes.
    pub fn new(thread: &Thread, classes: &[ClassRef], observer: Option<&Observer>, were_loaded: bool) -> Self {
        let mut reports: Vec<_> = classes.iter().map(|&class| ClassReport::new(thread, class, observer)).collect();
        for report in reports.iter_mut().filter(|_| observer.is_some() && !were_loaded) {
            (report.state, report.initiating_loaders) = (Some("not loaded"), Some(Vec::new()));
        }
        // Only verified code can be translated. Linking comes last, since it changes the state of the supertypes too.
        for (report, &class) in reports.iter_mut().zip(classes) {
            match thread.link(class) {
                Ok(()) => report.methods.iter_mut().for_each(MethodReport::add_register_code),
                Err(thrown) => report.link_error = Some(describe_throwable(thread, thread.catch(thrown))),
            }
        }
        Self { classes: reports }
    }
}

impl ClassReport {
    fn new(thread: &Thread, class: ClassRef, observer: Option<&Observer>) -> Self {
        let initiating = vm().loaders.all().into_iter().filter(|loader| loader.find_loaded(&class.name) == Some(class));
        Self {
            name: class.to_string(),
            kind: if class.is_interface() { "interface" } else { "class" },
            version: class.defined().file.version.to_string(),
            superclass: class.superclass.map(|superclass| superclass.to_string()),
            interfaces: class.interfaces.iter().map(ToString::to_string).collect(),
            module: class.module.to_string(),
            defining_loader: class.loader.to_string(),
            initiating_loaders: observer.map(|_| initiating.map(|loader| loader.to_string()).collect()),
            state: observer.map(|_| match class.state() {
                State::Loaded => "loaded",
                State::Linked => "linked",
                State::Initializing => "initializing",
                State::Erroneous => "erroneous",
                State::Initialized => "initialized",
            }),
            link_error: None,
            constant_pool: PoolEntry::all_of(class, observer.map(|_| thread)),
            layout: Layout::of(class),
            vtable: Slot::vtable_of(class),
            interface_tables: InterfaceTable::all_of(class),
            methods: class.methods.iter().map(|method| MethodReport::new(thread, method.as_meta(), observer)).collect(),
        }
    }
}

/// An exception's class and message, read without running Java code.
pub fn describe_throwable(thread: &Thread, throwable: Local) -> String {
    match vm().known().throwable_message.of(throwable).get(thread).reference() {
        Some(message) => format!("{}: {}", throwable.class(), message.text()),
        None => throwable.class().to_string(),
    }
}
