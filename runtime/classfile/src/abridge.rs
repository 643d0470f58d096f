//! Class files without their bytecode, which is half of their size and of no use to whoever has translated it.
//!
//! In an abridged class, each `Code` attribute holds only its own offset in the original bytes. That is too short for
//! a body, so [`ClassFile::code`] finds none. Everything else reads as before.

use crate::class::Position;
use crate::reader::{Reader, Truncated};
use crate::{ClassFile, Code, Member};

impl ClassFile {
    pub fn abridged(&self) -> Self {
        let mut class = self.clone();
        let first_table = self.methods.first().map_or(self.attributes, |method| method.attributes);
        let mut body = self.body[..first_table.0 as usize].to_vec();
        for table in class.methods.iter_mut().map(|method| &mut method.attributes).chain([&mut class.attributes]) {
            let reader = self.reader_at(std::mem::replace(table, Position(body.len() as u32)));
            self.abridge_attributes(reader, &mut body).expect("parsing has been through each table");
        }
        class.body = body.into();
        class.find_bootstrap_methods();
        class
    }

    fn abridge_attributes(&self, mut table: Reader<'_>, out: &mut Vec<u8>) -> Result<(), Truncated> {
        let count = table.u16()?;
        out.extend(count.to_be_bytes());
        for _ in 0..count {
            let (name, data) = (table.index()?, table.block()?);
            let offset = (self.offset_of(data) as u32).to_be_bytes();
            let kept = if self.pool.utf8(name) == Some("Code") { &offset[..] } else { data };
            out.extend(name.0.to_be_bytes());
            out.extend((kept.len() as u32).to_be_bytes());
            out.extend_from_slice(kept);
        }
        Ok(())
    }

    /// The code of a method of an [abridged](Self::abridged) class, out of the bytes that the class was parsed from.
    pub fn code_in<'a>(&'a self, method: &Member, original: impl FnOnce() -> &'a [u8]) -> Option<Code<'a>> {
        let offset = Reader(self.member_attributes(method).get("Code")?).u32().ok()?;
        Code::read(&mut Reader(original().get(offset as usize..)?), &self.pool).ok()
    }
}
