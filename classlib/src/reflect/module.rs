//! The natives through which the library reports the module graph.

use std::sync::OnceLock;

use cortado_runtime::load::{ModuleDetails, ModuleRef, Target};
use cortado_runtime::{Exception, FieldRef, LoaderRef, Local, Result, Storage, Thread, vm};

use super::internal_name;
use crate::builtin::natives;
use crate::fields::{NamedFields, field};

fn name_and_loader(thread: &Thread, module: Local) -> (Option<String>, LoaderRef) {
    let read = |name| module.field(name).get(thread).reference();
    (read("name").map(Local::text), vm().loaders.of(thread, read("loader")))
}

fn module_of(thread: &Thread, object: Local) -> Result<ModuleRef> {
    static FIELD: OnceLock<FieldRef> = OnceLock::new();
    let address = FIELD.get_or_init(|| field(object.class(), "vmmodule")).of(object).get(thread).int();
    // SAFETY: only `defineModule0` writes the field.
    if let Some(module) = unsafe { ModuleRef::from_address(address as u32) } {
        return Ok(module);
    }
    match name_and_loader(thread, object) {
        (None, loader) => Ok(loader.unnamed_module()),
        (Some(name), _) => Err(thread.throw(Exception::IllegalArgument, format_args!("module {name} is not defined"))),
    }
}

fn export(thread: &Thread, from: Local, package: Local, to: Target) -> Result<()> {
    module_of(thread, from).map(|module| module.add_exports(&internal_name(package), to))
}

/// Gives their module to the `Class` objects that were made before `java.base` was defined.
fn complete_early_mirrors(thread: &Thread, base: Local) {
    let primitives = Storage::ALL.map(|storage| vm().known().primitive((storage != Storage::Ref).then_some(storage)));
    for innermost in vm().loaders.boot().defined_classes().into_iter().chain(primitives) {
        for class in std::iter::successors(Some(innermost), |class| class.existing_array_class()) {
            class.existing_mirror(thread).inspect(|mirror| mirror.field("module").set(base));
        }
    }
}

natives! {
    "java/lang/Module" {
        fn defineModule0(
            thread, object: Local, is_open: bool, version: Option<String>, location: Option<String>,
            packages: Option<Local>
        ) -> Result<()> {
            let (name, loader) = name_and_loader(thread, object);
            let name = name.ok_or_else(|| thread.throw(Exception::IllegalArgument, "Module name cannot be null"))?;
            let packages = packages.into_iter().flat_map(|packages| packages.references(thread)).flatten();
            let packages = packages.map(|package| internal_name(package).into()).collect();
            let details = ModuleDetails { is_open, version, location };
            let module = loader.define_module(object, &name, details, packages).map_err(|fault| thread.raise(fault))?;
            object.field("vmmodule").set(module.address() as i32);
            if module == vm().loaders.base_module() {
                complete_early_mirrors(thread, object);
            }
            Ok(())
        }

        fn addReads0(thread, from: Local, to: Option<Local>) -> Result<()> {
            let target = to.map_or(Ok(Target::AllUnnamed), |to| module_of(thread, to).map(Target::Module))?;
            module_of(thread, from).map(|module| module.add_reads(target))
        }

        fn addExports0(thread, from: Local, package: Local, to: Local) -> Result<()> {
            export(thread, from, package, Target::Module(module_of(thread, to)?))
        }

        fn addExportsToAll0(thread, from: Local, package: Local) -> Result<()> {
            export(thread, from, package, Target::All)
        }

        fn addExportsToAllUnnamed0(thread, from: Local, package: Local) -> Result<()> {
            export(thread, from, package, Target::AllUnnamed)
        }
    }

    "jdk/internal/loader/BootLoader" {
        fn setBootLoaderUnnamedModule0(_thread, object: Local) -> Result<()> {
            vm().loaders.boot().unnamed_module().set_object(object);
            Ok(())
        }
    }
}
