//! Assembles the classes that `javac` will not write.
//!
//! Statements are separated by `|` or a line break. Each is an instruction, a `label:`, or a directive:
//! `.catch START END HANDLER [CLASS]`, or `.frame LOCALS... / STACK...` with types spelled `I`, `J`, `F`, `D`, `top`,
//! `null`, `this`, `new@LABEL` or as a class name.

use std::collections::HashMap;

use cortado_classfile::bytecode::opcode_named;
use cortado_classfile::{AccessFlags, ClassFile, descriptor};

pub struct Assembler {
    major: u16,
    pool: Vec<Vec<u8>>,
    classes: [u16; 2],
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
    pub max_stack: u16,
    pub max_locals: u16,
}

fn words(words: impl IntoIterator<Item = u16>) -> Vec<u8> {
    words.into_iter().flat_map(u16::to_be_bytes).collect()
}

fn table(rows: &[Vec<u8>]) -> Vec<u8> {
    [words([rows.len() as u16]), rows.concat()].concat()
}

impl Assembler {
    pub fn new(major: u16, name: &str, superclass: &str) -> Self {
        let (pool, fields, methods) = Default::default();
        let mut assembler = Self { major, pool, classes: [0; 2], fields, methods, max_stack: 32, max_locals: 16 };
        assembler.classes = [assembler.class(name), assembler.class(superclass)];
        assembler
    }

    pub fn field(mut self, access: AccessFlags, name: &str, descriptor: &str) -> Self {
        let field = words([access.bits(), self.utf8(name), self.utf8(descriptor), 0]);
        self.fields.push(field);
        self
    }

    pub fn method(mut self, access: AccessFlags, name: &str, descriptor: &str, source: &str) -> Self {
        // The first pass finds the labels.
        let mut labels = HashMap::new();
        self.code(source, &mut labels);
        let code = self.code(source, &mut labels);
        let header = words([access.bits(), self.utf8(name), self.utf8(descriptor)]);
        let attributes = table(&[self.attribute("Code", &code)]);
        self.methods.push([header, attributes].concat());
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let header = words([0xCAFE, 0xBABE, 0, self.major, self.pool.len() as u16 + 1]);
        let class = words([(AccessFlags::PUBLIC | AccessFlags::SUPER).bits(), self.classes[0], self.classes[1], 0]);
        [header, self.pool.concat(), class, table(&self.fields), table(&self.methods), table(&[])].concat()
    }

    pub fn parse(&self) -> ClassFile {
        ClassFile::parse(self.bytes().into()).unwrap()
    }

    fn code<'a>(&mut self, source: &'a str, labels: &mut HashMap<&'a str, u16>) -> Vec<u8> {
        let (mut code, mut handlers, mut frames) = (Vec::new(), Vec::new(), Vec::new());
        let mut frame_base = 0;
        for statement in source.split(['|', '\n']) {
            let here = code.len() as u16;
            let label = |name: &str| labels.get(name).copied().unwrap_or(0);
            match statement.split_whitespace().collect::<Vec<_>>()[..] {
                [] => {}
                [name] if name.ends_with(':') => _ = labels.insert(name.trim_end_matches(':'), here),
                [".catch", start, end, handler, ref class @ ..] => {
                    let class = class.first().map_or(0, |class| self.class(class));
                    handlers.push(words([label(start), label(end), label(handler), class]));
                }
                [".frame", ref types @ ..] => {
                    let (locals, stack) = types.split_at(types.iter().position(|&name| name == "/").unwrap());
                    let [locals, stack] = [locals, &stack[1..]].map(|types| {
                        table(&types.iter().map(|name| self.verification_type(name, label)).collect::<Vec<_>>())
                    });
                    frames.push([vec![255], words([here - frame_base]), locals, stack].concat());
                    frame_base = here + 1;
                }
                ["wide", mnemonic, slot] => {
                    code.extend([[0xC4, opcode_named(mnemonic)], slot.parse::<u16>().unwrap().to_be_bytes()].concat())
                }
                [mnemonic, ref operands @ ..] => {
                    code.push(opcode_named(mnemonic));
                    code.extend(self.operands(mnemonic, operands, here, label));
                }
            }
        }
        let attributes = (!frames.is_empty()).then(|| self.attribute("StackMapTable", &table(&frames)));
        let header = words([self.max_stack, self.max_locals, 0, code.len() as u16]);
        [header, code, table(&handlers), table(attributes.as_slice())].concat()
    }

    fn operands(&mut self, mnemonic: &str, operands: &[&str], here: u16, label: impl Fn(&str) -> u16) -> Vec<u8> {
        let number = |text: &str| text.parse::<i32>().unwrap();
        let jump = |name: &str| i32::from(label(name)) - i32::from(here);
        match (mnemonic, operands) {
            ("sipush", [value]) => words([number(value) as u16]),
            ("ldc_w", [text]) => words([self.reference(8, text)]),
            ("new" | "anewarray" | "checkcast" | "instanceof", [class]) => words([self.class(class)]),
            ("multianewarray", [class, count]) => [words([self.class(class)]), vec![number(count) as u8]].concat(),
            ("lookupswitch", [default, cases @ ..]) => {
                let pairs = cases.chunks(2).flat_map(|case| [number(case[0]), jump(case[1])]);
                let numbers = [jump(default), cases.len() as i32 / 2].into_iter().chain(pairs);
                std::iter::repeat_n(0, usize::from(3 - here % 4)).chain(numbers.flat_map(i32::to_be_bytes)).collect()
            }
            ("invokeinterface", &[class, name, signature]) => {
                let slots: usize = descriptor::parameter_kinds(signature).map(|kind| kind.slots()).sum();
                words([self.member(11, class, name, signature), (slots as u16 + 1) << 8])
            }
            (_, &[class, name, signature]) => {
                words([self.member(if mnemonic.starts_with("invoke") { 10 } else { 9 }, class, name, signature)])
            }
            (_, [target]) if mnemonic.starts_with("if") || matches!(mnemonic, "goto" | "jsr") => {
                words([jump(target) as u16])
            }
            _ => operands.iter().map(|operand| number(operand) as u8).collect(),
        }
    }

    fn verification_type(&mut self, name: &str, label: impl Fn(&str) -> u16) -> Vec<u8> {
        if let Some(tag) = ["top", "I", "F", "D", "J", "null", "this"].iter().position(|&simple| simple == name) {
            return vec![tag as u8];
        }
        let (tag, operand) = name.strip_prefix("new@").map_or_else(|| (7, self.class(name)), |site| (8, label(site)));
        [vec![tag], words([operand])].concat()
    }

    fn attribute(&mut self, name: &str, data: &[u8]) -> Vec<u8> {
        [&words([self.utf8(name)]), &(data.len() as u32).to_be_bytes()[..], data].concat()
    }

    fn constant(&mut self, tag: u8, data: &[u8]) -> u16 {
        let entry = [&[tag], data].concat();
        let position = self.pool.iter().position(|other| *other == entry).unwrap_or_else(|| {
            self.pool.push(entry);
            self.pool.len() - 1
        });
        position as u16 + 1
    }

    fn utf8(&mut self, text: &str) -> u16 {
        self.constant(1, &[&words([text.len() as u16]), text.as_bytes()].concat())
    }

    fn reference(&mut self, tag: u8, text: &str) -> u16 {
        let text = self.utf8(text);
        self.constant(tag, &words([text]))
    }

    fn class(&mut self, name: &str) -> u16 {
        self.reference(7, name)
    }

    fn member(&mut self, tag: u8, class: &str, name: &str, descriptor: &str) -> u16 {
        let name_and_type = words([self.utf8(name), self.utf8(descriptor)]);
        let member = words([self.class(class), self.constant(12, &name_and_type)]);
        self.constant(tag, &member)
    }
}
