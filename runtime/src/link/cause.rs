//! Which instruction a load, link, resolution or initialisation is done for. Only logs ask.

use cortado_classfile::bytecode::Instruction;

use crate::Thread;
use crate::events::Location;

impl Thread {
    /// The instruction that the VM is working for on this thread, or `None` if no Java code is running.
    ///
    /// That is the innermost one, except where a Java loader comes back to define or find a class that the VM asked it
    /// for: then it is the instruction that made the VM ask.
    pub fn cause(&self) -> Option<Location> {
        let mut frames = self.java_frames().peekable();
        let innermost = frames.peek()?;
        if innermost.position.is_none()
            && &*innermost.method.class.name == "java/lang/ClassLoader"
            && let Some(requester) = self.loading_for.get()
        {
            return Some(requester);
        }
        frames.find_map(|frame| Some(Location { method: frame.method, offset: frame.bytecode_offset()? }))
    }
}

impl Location {
    /// `None` in a method whose body the VM supplies.
    pub fn instruction(&self) -> Option<Instruction<'_>> {
        Instruction::decode(self.method.bytecode()?.bytecode, self.offset).ok()
    }
}
