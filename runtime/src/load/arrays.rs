//! The classes that the VM makes without a class file: arrays (JVMS 5.3.3) and primitive types.

use cortado_classfile::descriptor;

use crate::class::{Class, Form};
use crate::link::vtable;
use crate::memory::MetaBox;
use crate::{AccessFlags, ClassRef, Exception, LoaderRef, Result, Storage, Thread, vm};

const MAX_DIMENSIONS: usize = 255;

fn with_hub(class: Class) -> MetaBox<Class> {
    let class = MetaBox::new(class);
    vtable::build_hub(&class).expect("a class with no methods overrides nothing");
    class
}

impl Class {
    pub(crate) fn primitive(storage: Option<Storage>) -> MetaBox<Self> {
        let name = storage.map_or("void", |storage| storage.name()).into();
        let access = AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT;
        with_hub(Self::memberless(name, vm().loaders.boot(), access, None, [].into(), Form::Primitive(storage)))
    }

    /// The class of arrays of this type.
    #[inline]
    pub fn array_class(&self, thread: &Thread) -> Result<ClassRef> {
        if let Some(array) = self.existing_array_class() {
            return Ok(array);
        }
        if self.storage().is_none() || self.name.bytes().take_while(|&byte| byte == b'[').count() == MAX_DIMENSIONS {
            return Err(thread.raise(Exception::IllegalArgument));
        }
        Ok(self.array_class_unchecked())
    }

    #[inline]
    pub fn existing_array_class(&self) -> Option<ClassRef> {
        self.array_class.get().map(MetaBox::as_meta)
    }

    pub(crate) fn array_class_unchecked(&self) -> ClassRef {
        let make = || {
            let known = vm().known();
            with_hub(Self::memberless(
                format!("[{}", self.descriptor()).into(),
                self.loader,
                (self.access & AccessFlags::PUBLIC) | AccessFlags::FINAL | AccessFlags::ABSTRACT,
                Some(known.object),
                [known.cloneable, known.serializable].into(),
                Form::Array { element: self.as_meta() },
            ))
        };
        self.array_class.get_or_init(make).as_meta()
    }
}

impl Thread {
    /// Loads the class of arrays whose elements have the descriptor `element`, which may be malformed.
    pub(super) fn try_load_array(&self, loader: LoaderRef, element: &str) -> Result<Option<ClassRef>> {
        let innermost = element.trim_start_matches('[');
        let dimensions = 1 + element.len() - innermost.len();
        let class = match Storage::from_descriptor(innermost) {
            _ if dimensions > MAX_DIMENSIONS => None,
            Some(Storage::Ref) if innermost.ends_with(';') => match descriptor::class_name(innermost) {
                Some(name) if !name.starts_with('[') => self.try_load_class(loader, name)?,
                _ => None,
            },
            Some(storage) if storage != Storage::Ref && innermost.len() == 1 => {
                Some(vm().known().primitive(Some(storage)))
            }
            _ => None,
        };
        Ok(class.map(|class| (0..dimensions).fold(class, |class, _| class.array_class_unchecked())))
    }
}
