//! For tests: a VM with a few classes, and graphs read from text.
//!
//! The text is what [`Graph::print`] writes, with any names for values and blocks. Values are defined before they are
//! used. A guard that throws is `Guard(throw)`, a call with a result is `Call(Kind)` or `Call(Lonely)`, and a state is one frame.
//!
//! The classes are `Object`, `Point`, its leaf subclass `Pixel`, `Statics`, `Lonely`, which has no subclass so far, and
//! arrays such as `Int[]` and `Ref[]`. Fields are `int`s at 8 and 12, a reference at 16, a final one at 20, a `double` at
//! 24 and a volatile `int` at 32. The references of a `Lonely` are declared with its own class.

use std::fmt::Debug;

use rustc_hash::FxHashMap;

use crate::passes::Pass;
use crate::*;

const CLASSES: [&str; 5] = ["Object", "Point", "Pixel", "Statics", "Lonely"];
const REASONS: [Reason; 4] = [Reason::Exception, Reason::UntakenPath, Reason::UnexpectedType, Reason::HoistedCheck];
static THROW: Routine = Routine { name: "throw", address: || 0 };

/// An object's id is that of its class.
#[derive(Default)]
pub struct MockVm {
    /// Speculations that have failed, at every site.
    pub failed: Vec<Reason>,
}

impl MockVm {
    /// Runs the passes on a graph, and prints the result.
    pub fn optimize(&self, passes: &[Pass], text: &str) -> String {
        self.run(passes, text).print(self)
    }

    /// Validates the graph before and after each pass.
    pub fn run(&self, passes: &[Pass], text: &str) -> Graph {
        let mut graph = parse(text);
        assert_eq!(validate(&graph), Ok(()), "the input");
        for pass in passes {
            (pass.run)(&mut graph, self);
            assert_eq!(validate(&graph), Ok(()), "after {}:\n{}", pass.name, graph.print(self));
        }
        graph
    }
}

/// As [`MockVm::optimize`], where no speculation has failed.
pub fn optimize(passes: &[Pass], text: &str) -> String {
    MockVm::default().optimize(passes, text)
}

impl Vm for MockVm {
    fn is_subtype(&self, sub: ClassId, of: ClassId) -> bool {
        sub == of || of == class("Object") || (sub, of) == (class("Pixel"), class("Point"))
    }

    fn is_interface(&self, _: ClassId) -> bool {
        false
    }

    fn is_leaf(&self, leaf: ClassId) -> bool {
        !["Object", "Point", "Lonely", "Ref[]"].map(class).contains(&leaf)
    }

    fn element_class(&self, array: ClassId) -> Option<ClassId> {
        (array == class("Ref[]")).then(|| class("Object"))
    }

    fn array_class(&self, element: Storage) -> ClassId {
        ClassId(CLASSES.len() as u32 + element as u32)
    }

    fn hub_word(&self, class: ClassId, offset: u32) -> Option<u32> {
        Some(1000 * class.0 + offset)
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        ClassId(object.0)
    }

    fn array_length(&self, array: ObjectId) -> Option<i32> {
        self.element_class(self.class_of(array)).map(|_| 256)
    }

    fn constant_field(&self, _: Option<ObjectId>, _: Field) -> Option<Constant> {
        None
    }

    fn constant_element(&self, _: ObjectId, _: Storage, _: i32) -> Option<Constant> {
        None
    }

    fn assume_leaf(&self, leaf: ClassId) -> bool {
        leaf == class("Lonely")
    }

    fn assume_inherited(&self, class: ClassId, _: u32) -> bool {
        self.assume_leaf(class)
    }

    fn validity_address(&self) -> u32 {
        64
    }

    fn has_failed(&self, _: MethodId, _: InsnIndex, reason: Reason) -> bool {
        self.failed.contains(&reason)
    }

    fn class_name(&self, class: ClassId) -> String {
        class_names().nth(class.0 as usize).expect("a known class")
    }

    fn method_name(&self, _: MethodId) -> String {
        "callee".into()
    }
}

fn class_names() -> impl Iterator<Item = String> {
    CLASSES.map(String::from).into_iter().chain(Storage::ALL.map(|storage| format!("{storage:?}[]")))
}

fn class(name: &str) -> ClassId {
    ClassId(class_names().position(|known| known == name).expect("a known class") as u32)
}

fn named<T: Copy + Debug>(all: &[T], name: &str) -> Option<T> {
    all.iter().copied().find(|item| format!("{item:?}") == name)
}

fn field(name: &str) -> Field {
    let (holder, offset) = name.split_once('+').expect("a field is Class+offset");
    let offset = offset.parse().expect("an offset");
    let storage = match offset {
        16 | 20 => Storage::Ref,
        24 => Storage::Double,
        _ => Storage::Int,
    };
    let (is_static, is_volatile, is_final) = (holder == "Statics", offset == 32, offset == 20);
    Field { holder: class(holder), offset, storage, is_static, is_volatile, is_final, is_immutable: is_final }
}

/// Splits `Name(detail) rest`, where the detail is optional.
fn split_head(text: &str) -> (&str, &str, &str) {
    let (name, rest) = text.split_at(text.find([' ', '(']).unwrap_or(text.len()));
    let (detail, rest) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).unwrap_or(("", rest));
    (name, detail, rest.trim())
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// A parameter is `name: Kind`, or `name: Class` for a reference of that type, which a `!` after it makes not null.
pub fn parse(text: &str) -> Graph {
    let graph = Graph::new(MethodId(0), None);
    let mut parser = Parser { graph, values: FxHashMap::default(), blocks: FxHashMap::default() };
    let mut block = parser.graph.entry;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match line.strip_suffix(':') {
            Some(label) => block = parser.label(label),
            None => parser.line(block, line),
        }
    }
    parser.graph
}

struct Parser<'a> {
    graph: Graph,
    values: FxHashMap<&'a str, Value>,
    blocks: FxHashMap<&'a str, Block>,
}

impl<'a> Parser<'a> {
    fn block(&mut self, name: &'a str) -> Block {
        let is_first = self.blocks.is_empty();
        *self.blocks.entry(name).or_insert_with(|| if is_first { self.graph.entry } else { self.graph.new_block(1.0) })
    }

    fn label(&mut self, label: &'a str) -> Block {
        let (name, params, frequency) = split_head(label);
        let block = self.block(name);
        self.graph[block].frequency = frequency.strip_prefix('x').map_or(1.0, |it| it.parse().expect("a frequency"));
        for (name, ty) in list(params).map(|param| param.split_once(": ").expect("a parameter has a kind")) {
            let (ty, non_null) = (ty.trim_end_matches('!'), ty.ends_with('!'));
            let kind = named(&Kind::ALL, ty);
            let ty = Type { class: kind.is_none().then(|| class(ty)), exact: false, non_null };
            self.values.insert(name, self.graph.add_param(block, kind.unwrap_or(Kind::Ref), ty));
        }
        block
    }

    fn values(&mut self, text: &str) -> Args {
        let value = |name: &str| match (name.parse(), name.strip_suffix('L').map(str::parse), name.parse::<f64>()) {
            _ if self.values.contains_key(name) => self.values[name],
            (Ok(int), ..) => self.graph.int(int),
            (_, Some(Ok(long)), _) => self.graph.long(long),
            (.., Ok(double)) => self.graph.constant(Kind::Double, double.to_bits()),
            _ if name == "null" => self.graph.null(),
            _ if name.starts_with('<') => {
                let class = class(name.trim_matches(['<', '>']));
                self.graph.object(ObjectId(class.0), class)
            }
            _ => panic!("{name} is not defined"),
        };
        list(text).map(value).collect()
    }

    /// A test and the operands after it.
    fn test(&mut self, text: &str) -> (Test, Args) {
        let (name, detail, operands) = split_head(text);
        let args = self.values(operands);
        let test = match (name, detail.split_once(", ")) {
            ("Exactly", _) => Test::Exactly(class(detail)),
            ("Instance", Some((name, null))) => {
                Test::Instance(class(name), named(&[Null::Passes, Null::Fails, Null::Impossible], null).expect(text))
            }
            ("CanStore", _) => Test::CanStore,
            _ => Test::Compare(self.graph.kind(args[0]), named(Condition::ALL, name).expect(text)),
        };
        (test, args)
    }

    fn line(&mut self, block: Block, line: &'a str) {
        let mut parts = line.split(" -> ");
        let (name, keys, rest) = split_head(parts.next().unwrap_or(line));
        let targets = parts.map(|target| self.block(target)).collect();
        let (flow, args) = match name {
            "Jump" => (Flow::Jump, self.values(rest)),
            "Catch" => (Flow::Catch, Args::new()),
            "Unreachable" => (Flow::Unreachable, Args::new()),
            "Switch" => (Flow::Switch(list(keys).map(|key| key.parse().expect(line)).collect()), self.values(rest)),
            "Branch" => {
                let (test, args) = self.test(rest);
                (Flow::Branch(test), args)
            }
            "Return" => {
                let args = self.values(rest);
                self.graph.result = args.first().map(|&result| self.graph.kind(result));
                (Flow::Return, args)
            }
            _ => {
                let (result, text) = line.split_once(" = ").unwrap_or(("", line));
                let node = self.node(text);
                self.values.insert(result, self.graph.append(block, node));
                return;
            }
        };
        self.graph[block].end = End { flow, args, targets };
    }

    fn node(&mut self, text: &str) -> Node {
        let (head, state) = text.strip_suffix(']').and_then(|text| text.rsplit_once(" [")).unwrap_or((text, ""));
        let (name, detail, rest) = split_head(head);
        let state = self.values(state);
        let frames = vec![(0..state.len() as u16).map(Reg).collect()];
        let layout = self.graph.layouts.push(LayoutData { site: Graph::ENTRY_SITE, frames, throws: false });
        let reason = REASONS.into_iter().find(|reason| reason.to_string() == detail);
        let storage = || named(&Storage::ALL, detail).expect(text);
        let (test, args) =
            matches!(name, "Guard" | "Select").then(|| self.test(rest.trim_start_matches("not "))).unzip();
        let mut args = args.unwrap_or_else(|| self.values(rest));
        let (op, kind) = match (name, test) {
            ("Guard", Some(test)) => {
                let exit = reason.map_or(Exit::Throw(&THROW), |reason| Exit::Deoptimize(layout, reason));
                (Op::Guard { test, holds: !rest.starts_with("not "), exit }, None)
            }
            (_, Some(test)) => (Op::Select(test), self.graph[args[test.operands()]].kind),
            ("Length", _) => (Op::Length, Some(Kind::Int)),
            ("Load", _) => (Op::Load(field(detail)), Some(field(detail).storage.kind())),
            ("Store", _) => (Op::Store(field(detail)), None),
            ("LoadElement", _) => (Op::LoadElement(storage()), Some(storage().kind())),
            ("StoreElement", _) => (Op::StoreElement(storage()), None),
            ("New", _) => (Op::New(class(detail)), Some(Kind::Ref)),
            ("NewArray", _) => (Op::NewArray(class(detail)), Some(Kind::Ref)),
            ("Box", _) => {
                let boxing = Boxing { field: field("Pixel+8"), cache: ObjectId(class("Ref[]").0), lowest: -128 };
                (Op::Box(boxing), Some(Kind::Ref))
            }
            ("LoadHub", _) => (Op::LoadHub(detail.parse().expect(text)), Some(Kind::Int)),
            ("Lock", _) => (Op::Lock, None),
            ("Unlock", _) => (Op::Unlock, Some(Kind::Int)),
            ("Call", _) if detail == "Lonely" => (Op::Call(MethodId(1)), Some(Kind::Ref)),
            ("Call", _) => (Op::Call(MethodId(1)), named(&Kind::ALL, detail)),
            ("Throw", _) => (Op::Throw, None),
            ("Deoptimize", _) => (Op::Deoptimize(layout, reason.expect(text)), None),
            ("Checkpoint", _) => (Op::Checkpoint(layout), None),
            ("Poll", _) => (Op::Poll { entry: false }, None),
            _ => named(UnaryOp::ALL, name)
                .map(|op| (Op::Unary(op), Some(op.result())))
                .or_else(|| named(BinaryOp::ALL, name).map(|op| (Op::Binary(op), Some(op.result()))))
                .expect(text),
        };
        args.extend(state);
        let ty = match op {
            Op::New(class) | Op::NewArray(class) => Type::exactly(class),
            _ if kind == Some(Kind::Ref) && detail.starts_with("Lonely") => {
                Type { class: Some(class("Lonely")), ..Type::default() }
            }
            _ => Type::default(),
        };
        Node { op, args, kind, ty, site: Graph::ENTRY_SITE }
    }
}
