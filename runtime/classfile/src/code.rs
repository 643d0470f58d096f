//! A method's body: the `Code` attribute and the tables inside it (JVMS 4.7.3, 4.7.12, 4.7.13).

use crate::reader::{Reader, Table, Truncated};
use crate::{Attributes, ConstantPool, PoolIndex};

#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    pub attributes: Attributes<'a>,
    handlers: Table<'a, 4>,
    pool: &'a ConstantPool,
}

/// One row of the exception table, in bytecode offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExceptionHandler {
    pub start: u16,
    /// Exclusive.
    pub end: u16,
    pub target: u16,
    /// `None` catches everything.
    pub catches: Option<PoolIndex>,
}

/// What the source code calls a local variable over a range of bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable<'a> {
    pub start: u16,
    pub length: u16,
    pub name: &'a str,
    pub descriptor: &'a str,
    pub slot: u16,
}

impl<'a> Code<'a> {
    pub(crate) fn read(reader: &mut Reader<'a>, pool: &'a ConstantPool) -> Result<Self, Truncated> {
        Ok(Self {
            max_stack: reader.u16()?,
            max_locals: reader.u16()?,
            bytecode: reader.block()?,
            handlers: reader.table()?,
            attributes: Attributes::read(reader, pool)?,
            pool,
        })
    }

    pub fn exception_table(&self) -> impl ExactSizeIterator<Item = ExceptionHandler> + Clone + use<'a> {
        let handler = |[start, end, target, catches]: [u16; 4]| ExceptionHandler {
            start,
            end,
            target,
            catches: PoolIndex::optional(catches),
        };
        self.handlers.iter().map(handler)
    }

    /// The source line of the instruction at an offset.
    pub fn line_number(&self, offset: u16) -> Option<u16> {
        // Of several rows with one start, the reference takes the first for that very offset and the last after it.
        let rows = || self.rows::<2>("LineNumberTable");
        let exact = rows().find(|&[start, _]| start == offset);
        let nearest = || rows().filter(|&[start, _]| start < offset).max_by_key(|&[start, _]| start);
        exact.or_else(nearest).map(|[_, line]| line)
    }

    pub fn local_variables(&self) -> impl Iterator<Item = LocalVariable<'a>> + use<'a> {
        let pool = self.pool;
        self.rows("LocalVariableTable").filter_map(move |[start, length, name, descriptor, slot]| {
            let (name, descriptor) = (pool.utf8(PoolIndex(name))?, pool.utf8(PoolIndex(descriptor))?);
            Some(LocalVariable { start, length, name, descriptor, slot })
        })
    }

    /// The rows of every attribute with this name.
    #[inline]
    pub(crate) fn rows<const N: usize>(&self, name: &'static str) -> impl Iterator<Item = [u16; N]> + use<'a, N> {
        let named = self.attributes.iter().filter(move |attribute| attribute.name == Some(name));
        named.flat_map(|attribute| Reader(attribute.data).table().unwrap_or_default().iter())
    }
}
