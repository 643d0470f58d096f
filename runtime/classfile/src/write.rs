//! Writes the small classes that a VM generates for itself.
//!
//! Nothing is checked and no `StackMapTable` is written, so the result must be defined as trusted.

use crate::bytecode::opcode_named;
use crate::{AccessFlags, Kind, Version, descriptor, text};

/// Holds the arguments of any call, with an object and its copy below them.
const MAX_STACK: u16 = 260;

/// A counted list of encoded items, as class files have everywhere.
#[derive(Default)]
struct Table {
    count: u16,
    bytes: Vec<u8>,
}

impl Table {
    fn push(&mut self, words: &[u16], rest: &[u8]) {
        self.count += 1;
        put(&mut self.bytes, words);
        self.bytes.extend_from_slice(rest);
    }

    fn write(&self, out: &mut Vec<u8>) {
        put(out, &[self.count]);
        out.extend_from_slice(&self.bytes);
    }
}

fn put(out: &mut Vec<u8>, words: &[u16]) {
    out.extend(words.iter().flat_map(|word| word.to_be_bytes()));
}

/// A constant pool. Only the class's own entry is shared, because a hidden class can be named through no other.
struct Pool {
    entries: Table,
    own_name: String,
}

impl Pool {
    const OWN_CLASS: u16 = 2;

    fn new(own_name: &str) -> Self {
        let mut pool = Self { entries: Table { count: 1, bytes: Vec::new() }, own_name: own_name.into() };
        pool.naming(7, own_name);
        pool
    }

    fn add(&mut self, tag: u8, words: &[u16], rest: &[u8]) -> u16 {
        self.entries.bytes.push(tag);
        self.entries.push(words, rest);
        self.entries.count - 1
    }

    fn utf8(&mut self, text: &str) -> u16 {
        let bytes = text::to_modified_utf8(text);
        self.add(1, &[bytes.len() as u16], &bytes)
    }

    fn naming(&mut self, tag: u8, text: &str) -> u16 {
        let text = self.utf8(text);
        self.add(tag, &[text], &[])
    }

    fn class(&mut self, name: &str) -> u16 {
        if name == self.own_name { Self::OWN_CLASS } else { self.naming(7, name) }
    }

    fn member(&mut self, tag: u8, class: &str, name: &str, descriptor: &str) -> u16 {
        let name_and_type = [self.utf8(name), self.utf8(descriptor)];
        let parts = [self.class(class), self.add(12, &name_and_type, &[])];
        self.add(tag, &parts, &[])
    }
}

/// A subclass of `Object` under construction.
pub struct ClassWriter {
    pool: Pool,
    access: AccessFlags,
    interfaces: Table,
    fields: Table,
    methods: Table,
}

impl ClassWriter {
    pub fn new(access: AccessFlags, name: &str) -> Self {
        let (interfaces, fields, methods) = Default::default();
        Self { pool: Pool::new(name), access, interfaces, fields, methods }
    }

    pub fn name(&self) -> &str {
        &self.pool.own_name
    }

    pub fn implement(&mut self, interface: &str) {
        self.interfaces.push(&[self.pool.class(interface)], &[]);
    }

    pub fn field(&mut self, access: AccessFlags, name: &str, descriptor: &str) {
        self.fields.push(&[access.bits(), self.pool.utf8(name), self.pool.utf8(descriptor), 0], &[]);
    }

    /// Adds a method whose code `body` writes, and passes on what that returns.
    pub fn method<T>(
        &mut self,
        access: AccessFlags,
        name: &str,
        descriptor: &str,
        body: impl FnOnce(&mut CodeWriter) -> T,
    ) -> T {
        let mut code = CodeWriter { pool: &mut self.pool, bytes: Vec::new(), locals: 0, parameters: Vec::new() };
        let receiver = (!access.contains(AccessFlags::STATIC)).then_some(Kind::Ref);
        let kinds = receiver.into_iter().chain(descriptor::parameter_kinds(descriptor));
        code.parameters = kinds.map(|kind| code.variable(kind)).collect();
        let outcome = body(&mut code);

        let CodeWriter { bytes, locals, .. } = code;
        let mut attribute = (bytes.len() as u32 + 12).to_be_bytes().to_vec();
        put(&mut attribute, &[MAX_STACK, locals, 0, bytes.len() as u16]);
        attribute.extend(bytes);
        // No handlers, and no attributes of its own.
        put(&mut attribute, &[0, 0]);
        let [name, descriptor, code] = [name, descriptor, "Code"].map(|text| self.pool.utf8(text));
        self.methods.push(&[access.bits(), name, descriptor, 1, code], &attribute);
        outcome
    }

    pub fn finish(mut self) -> Vec<u8> {
        let (mut out, superclass) = (Vec::new(), self.pool.class("java/lang/Object"));
        put(&mut out, &[0xCAFE, 0xBABE, 0, Version::JAVA_1 + 16]);
        self.pool.entries.write(&mut out);
        put(&mut out, &[self.access.bits(), Pool::OWN_CLASS, superclass]);
        [self.interfaces, self.fields, self.methods, Table::default()].iter().for_each(|table| table.write(&mut out));
        out
    }
}

/// A local variable.
#[derive(Clone, Copy)]
pub struct Variable {
    kind: Kind,
    slot: u16,
}

/// A branch whose target is yet to come.
#[must_use]
pub struct Forward(usize);

/// A method's bytecode under construction. Instructions go by their mnemonics.
pub struct CodeWriter<'a> {
    pool: &'a mut Pool,
    bytes: Vec<u8>,
    locals: u16,
    parameters: Vec<Variable>,
}

impl CodeWriter<'_> {
    fn emit(&mut self, opcode: u8, operands: &[u16]) -> &mut Self {
        self.bytes.push(opcode);
        put(&mut self.bytes, operands);
        self
    }

    pub fn op(&mut self, mnemonic: &str) -> &mut Self {
        self.emit(opcode_named(mnemonic), &[])
    }

    /// The receiver, if there is one, is parameter 0.
    pub fn parameter(&self, index: usize) -> Variable {
        self.parameters[index]
    }

    pub fn variable(&mut self, kind: Kind) -> Variable {
        self.locals += kind.slots() as u16;
        Variable { kind, slot: self.locals - kind.slots() as u16 }
    }

    /// The opcodes of a family follow its `int` member in the order of [`Kind`].
    pub fn load(&mut self, Variable { kind, slot }: Variable) -> &mut Self {
        self.op("wide").emit(opcode_named("iload") + kind as u8, &[slot])
    }

    pub fn load_parameter(&mut self, index: usize) -> &mut Self {
        self.load(self.parameter(index))
    }

    /// Moves the value on the stack to a new variable.
    pub fn keep(&mut self, kind: Kind) -> Variable {
        let variable = self.variable(kind);
        self.op("wide").emit(opcode_named("istore") + kind as u8, &[variable.slot]);
        variable
    }

    pub fn finish(&mut self, result: Option<Kind>) {
        self.emit(result.map_or(opcode_named("return"), |kind| opcode_named("ireturn") + kind as u8), &[]);
    }

    pub fn short(&mut self, value: i16) -> &mut Self {
        self.emit(opcode_named("sipush"), &[value as u16])
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        let constant = self.pool.naming(8, text);
        self.emit(opcode_named("ldc_w"), &[constant])
    }

    /// An instruction whose operand is a class.
    pub fn class(&mut self, mnemonic: &str, name: &str) -> &mut Self {
        let class = self.pool.class(name);
        self.emit(opcode_named(mnemonic), &[class])
    }

    pub fn field(&mut self, mnemonic: &str, class: &str, name: &str, descriptor: &str) -> &mut Self {
        let field = self.pool.member(9, class, name, descriptor);
        self.emit(opcode_named(mnemonic), &[field])
    }

    /// A call of a method that is named through a class.
    pub fn invoke(&mut self, mnemonic: &str, class: &str, name: &str, descriptor: &str) -> &mut Self {
        let method = self.pool.member(10, class, name, descriptor);
        self.emit(opcode_named(mnemonic), &[method])
    }

    /// A call of a method that is named through an interface.
    pub fn invoke_through(&mut self, mnemonic: &str, interface: &str, name: &str, descriptor: &str) -> &mut Self {
        let method = self.pool.member(11, interface, name, descriptor);
        let slots = 1 + descriptor::parameter_kinds(descriptor).map(Kind::slots).sum::<usize>() as u16;
        self.emit(opcode_named(mnemonic), &[method, slots << 8][..1 + usize::from(mnemonic == "invokeinterface")])
    }

    pub fn branch(&mut self, mnemonic: &str) -> Forward {
        let at = self.bytes.len();
        self.emit(opcode_named(mnemonic), &[0]);
        Forward(at)
    }

    /// Makes a branch go to the next instruction.
    pub fn land(&mut self, Forward(at): Forward) -> &mut Self {
        let distance = (self.bytes.len() - at) as u16;
        self.bytes[at + 1..at + 3].copy_from_slice(&distance.to_be_bytes());
        self
    }
}
