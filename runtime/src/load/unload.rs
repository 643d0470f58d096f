//! Unloading (JLS 12.7), which every full collection does.
//!
//! A class that can be unloaded has a *keeper*: its loader's object or, if it is hidden and its loader does not hold
//! it, its own `Class` object. Its instances, its frames and the classes that name it all keep the keeper alive. The
//! root cells that it owns are not roots, but count as references from the keeper. When the keeper dies, so does the
//! class.
//!
//! Profiles, module graphs and loader constraints name classes weakly, and are purged. So does compiled code that no
//! frame is running, which is thrown away once any object that it names has died.

use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::class::{Class, Method};
use crate::events::Event;
use crate::link::Entry;
use crate::memory::{self, METADATA, STRONG_ROOTS};
use crate::object::raw::Slot;
use crate::object::{ObjRef, root_cells};
use crate::{ClassRef, Exception, Global, Local, Result, Thread, vm};

/// About how much memory a class takes up beyond its file, and for each byte of that.
const BASE_FOOTPRINT: usize = 4 << 10;
const FOOTPRINT_FACTOR: usize = 2;
/// What classes that may be garbage can take up before they bring on a full collection.
const MIN_ALLOWANCE: usize = 48 << 20;

#[derive(Default)]
pub struct UnloadingTotals {
    /// The estimated bytes of the classes with keepers that have been defined since the last full collection.
    recent: AtomicUsize,
    /// The same of those that it left, at the least.
    surviving: AtomicUsize,
    unloaded: AtomicUsize,
}

impl UnloadingTotals {
    pub fn unloaded_classes(&self) -> usize {
        self.unloaded.load(Ordering::Relaxed)
    }
}

impl Class {
    #[inline]
    fn keeper_object(&self) -> Option<ObjRef> {
        self.hub().keeper()
    }

    /// The object to hold so that the class stays loaded, unless it always does.
    #[inline]
    pub fn keeper(&self, thread: &Thread) -> Option<Local> {
        self.keeper_object().map(|keeper| thread.root(keeper))
    }

    /// Keeps the class loaded until the result is dropped. The calling thread must be running.
    pub fn pin(&self) -> Option<Global> {
        let keeper = self.keeper_object()?;
        Some(Global::empty()).inspect(|cell| cell.slot().set(Some(keeper)))
    }

    /// For a class whose static fields are about to be reached by address alone.
    pub fn never_unload(&self) {
        self.pinned.get_or_init(|| self.pin());
    }

    fn for_each_method(&self, visit: impl FnMut(&Method)) {
        self.methods.iter().chain(self.linkers.lock().iter().map(|linker| &**linker)).for_each(visit);
    }

    fn for_each_cell(&self, visit: &mut impl FnMut(&Global)) {
        visit(&self.mirror);
        self.existing_array_class().inspect(|array| array.for_each_cell(visit));
        let Some(definition) = self.definition() else { return };
        definition.reference_statics.iter().chain(self.initialization_failure.get()).for_each(&mut *visit);
        let call_sites = self.methods.iter().filter_map(Method::code).flat_map(|code| &code.call_sites);
        definition
            .pool
            .entries()
            .chain(call_sites.filter_map(|site| site.get()))
            .flat_map(Entry::cells)
            .for_each(visit);
    }
}

impl Thread {
    /// Comes before a program's class is defined. Classes take up little of the heap, so its filling would be too late
    /// a reason to look for dead ones.
    pub(super) fn make_room_for_class(&self, file_size: usize, has_keeper: bool) -> Result<()> {
        let is_full = || memory::metadata_size() > METADATA.len() - METADATA.len() / 8;
        let (totals, footprint) = (&vm().loaders.totals, BASE_FOOTPRINT + FOOTPRINT_FACTOR * file_size);
        let allowance = || (2 * totals.surviving.load(Ordering::Relaxed)).max(vm().heap.used() / 4).max(MIN_ALLOWANCE);
        let is_due = || totals.recent.fetch_add(footprint, Ordering::Relaxed) > allowance();
        if vm().config.unload_classes && ((has_keeper && is_due()) || is_full()) {
            totals.recent.store(0, Ordering::Relaxed);
            self.collect_fully();
        }
        if is_full() { Err(self.throw(Exception::OutOfMemory, "Metaspace")) } else { Ok(()) }
    }
}

/// What the strong root cells mean to one full collection. The world is stopped for as long as this exists.
pub(crate) struct Ownership {
    /// For each strong cell, whether it is held by a class or by code that may be dead.
    is_owned: Vec<bool>,
    /// What each keeper's classes refer to, by the keeper's address.
    kept: FxHashMap<usize, Vec<ObjRef>>,
    /// The keepers of the classes that are in use for other reasons.
    keepers: Vec<ObjRef>,
    /// Where the compiled frames of all threads are.
    return_addresses: Vec<usize>,
}

impl Ownership {
    pub fn survey(threads: &[&Thread]) -> Self {
        let mut ownership = Self {
            is_owned: vec![false; root_cells(false).len() / size_of::<u32>()],
            kept: FxHashMap::default(),
            keepers: Vec::new(),
            return_addresses: threads.iter().flat_map(|thread| thread.return_addresses()).collect(),
        };
        if !vm().config.unload_classes {
            return ownership;
        }
        ownership.survey_classes(threads);
        if let Some(compiler) = vm().compiler {
            compiler.idle_code_cells(&ownership.return_addresses, &mut |cell| ownership.is_owned[index(cell)] = true);
        }
        ownership
    }

    fn survey_classes(&mut self, threads: &[&Thread]) {
        for loader in vm().loaders.all() {
            let own = loader.keeper();
            let foreign = loader.foreign_classes().into_iter().filter_map(|class| class.keeper_object());
            match own {
                Some(keeper) => {
                    self.kept.entry(keeper.address()).or_default().extend(foreign);
                    loader.for_each_cell(&mut |cell| self.adopt(keeper, cell));
                }
                None => self.keepers.extend(foreign),
            }
            for class in loader.defined_classes() {
                let Some(keeper) = class.keeper_object() else { continue };
                class.for_each_cell(&mut |cell| self.adopt(keeper, cell));
                let host = class.defined().nest_host.get().and_then(|host| host.keeper_object());
                self.kept.entry(keeper.address()).or_default().extend(host.into_iter().chain(own));
            }
        }
        if !self.kept.is_empty() {
            let frames = threads.iter().flat_map(|thread| thread.java_frames());
            self.keepers.extend(frames.filter_map(|frame| frame.method.class.keeper_object()));
        }
    }

    fn adopt(&mut self, keeper: ObjRef, cell: &Global) {
        self.is_owned[index(cell)] = true;
        self.kept.entry(keeper.address()).or_default().extend(cell.slot().get());
    }

    fn cells(&self, owned: bool) -> impl Iterator<Item = Slot> {
        let addresses = (STRONG_ROOTS.start..).step_by(size_of::<u32>()).zip(&self.is_owned);
        // SAFETY: the addresses are those of cells.
        addresses.filter(move |&(_, &is_owned)| is_owned == owned).map(|(address, _)| unsafe { Slot::at(address) })
    }

    pub fn roots(&self) -> impl Iterator<Item = ObjRef> {
        self.cells(false).filter_map(Slot::get).chain(self.keepers.iter().copied())
    }

    /// What an object keeps alive by being a keeper.
    pub fn kept_by(&self, object: ObjRef) -> &[ObjRef] {
        self.kept.get(&object.address()).map_or(&[], Vec::as_slice)
    }

    /// Frees the classes and the code that marking has found dead, and with them every cell that holds a dead object.
    pub fn unload(&self, is_live: impl Fn(ObjRef) -> bool) {
        if !vm().config.unload_classes {
            return;
        }
        let is_dead = |object: Option<ObjRef>| object.is_some_and(|object| !is_live(object));
        let is_unloaded = |class: ClassRef| is_dead(class.keeper_object());
        if let Some(compiler) = vm().compiler {
            compiler.sweep(&self.return_addresses, &|cell| is_dead(cell.slot().get()), &is_unloaded);
        }
        let (loaders, totals) = (vm().loaders.all(), &vm().loaders.totals);
        let classes = loaders.iter().flat_map(|loader| loader.defined_classes());
        let (dead, live): (Vec<_>, Vec<_>) = classes.partition(|&class| is_unloaded(class));
        let surviving = live.iter().filter(|class| class.keeper_object().is_some()).count();
        totals.surviving.store(surviving * 2 * BASE_FOOTPRINT, Ordering::Relaxed);
        totals.recent.store(0, Ordering::Relaxed);
        totals.unloaded.fetch_add(dead.len(), Ordering::Relaxed);
        dead.iter().for_each(|&class| vm().events.emit(Event::Unloaded { class }));
        if !dead.is_empty() {
            for class in live {
                class.for_each_method(|method| _ = method.code().inspect(|code| code.forget_classes(is_unloaded)));
            }
        }

        let (dead_loaders, live_loaders): (FxHashSet<_>, FxHashSet<_>) =
            loaders.into_iter().partition(|loader| is_dead(loader.keeper()));
        if !dead.is_empty() {
            live_loaders.iter().for_each(|loader| loader.remove_classes(is_unloaded));
        }
        if !dead_loaders.is_empty() {
            let modules = dead_loaders.iter().flat_map(|loader| loader.modules.all()).collect();
            let remaining = live_loaders.iter().flat_map(|loader| loader.modules.all());
            remaining.chain([vm().loaders.base_module()]).for_each(|module| module.forget(&modules));
            vm().loaders.remove(&dead_loaders);
        }
        debug_assert!(self.cells(true).all(|cell| !is_dead(cell.get())));
    }
}

fn index(cell: &Global) -> usize {
    (cell.address() as usize - STRONG_ROOTS.start) / size_of::<u32>()
}
