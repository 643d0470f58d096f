//! A graph as text.

use std::fmt::Write;

use crate::analysis::Cfg;
use crate::{Exit, Field, Flow, Graph, Kind, Op, Test, Value, Vm};

impl Graph {
    pub fn print(&self, vm: &dyn Vm) -> String {
        let printer = Printer { graph: self, vm };
        let mut text = String::new();
        for block in Cfg::new(self).order {
            let data = &self[block];
            let params: Vec<_> = data.params.iter().map(|&param| format!("{param}: {:?}", self.kind(param))).collect();
            let _ = writeln!(text, "{block}({}) x{:.2}:", params.join(", "), data.frequency);
            for &value in &data.nodes {
                let node = &self[value];
                let result = node.kind.map_or_else(String::new, |_| format!("{value} = "));
                let (operands, state) = node.args.split_at(node.inputs().len());
                let state = node.op.state_start().map_or_else(String::new, |_| format!(" [{}]", printer.values(state)));
                let line = format!("{result}{} {}", printer.op(node.op), printer.values(operands));
                let _ = writeln!(text, "    {}{state}", line.trim_end());
            }
            let flow = match &data.end.flow {
                Flow::Branch(test) => format!("Branch {}", printer.test(*test)),
                other => format!("{other:?}"),
            };
            let targets: String = data.end.targets.iter().map(|target| format!(" -> {target}")).collect();
            let _ = writeln!(text, "    {}{targets}", format!("{flow} {}", printer.values(&data.end.args)).trim_end());
        }
        text
    }
}

struct Printer<'a> {
    graph: &'a Graph,
    vm: &'a dyn Vm,
}

impl Printer<'_> {
    fn values(&self, values: &[Value]) -> String {
        let value = |&value: &Value| match (self.graph[value].op, self.graph.kind(value)) {
            (Op::Const(bits), Kind::Int) => (bits as i32).to_string(),
            (Op::Const(bits), Kind::Long) => format!("{}L", bits as i64),
            (Op::Const(bits), Kind::Float) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Op::Const(bits), Kind::Double) => format!("{:?}", f64::from_bits(bits)),
            (Op::Const(_), Kind::Ref) => "null".into(),
            (Op::Object(object), _) => format!("<{}>", self.vm.class_name(self.vm.class_of(object))),
            _ => value.to_string(),
        };
        values.iter().map(value).collect::<Vec<_>>().join(", ")
    }

    fn test(&self, test: Test) -> String {
        match test {
            Test::Compare(_, condition) => format!("{condition:?}"),
            Test::Exactly(class) => format!("Exactly({})", self.vm.class_name(class)),
            Test::Instance(class, null) => format!("Instance({}, {null:?})", self.vm.class_name(class)),
            Test::CanStore => "CanStore".into(),
        }
    }

    fn field(&self, field: Field) -> String {
        format!("{}+{}", self.vm.class_name(field.holder), field.offset)
    }

    fn op(&self, op: Op) -> String {
        match op {
            Op::Unary(op) => format!("{op:?}"),
            Op::Binary(op) => format!("{op:?}"),
            Op::Select(test) => format!("Select {}", self.test(test)),
            Op::Vector(storage, lanes) => format!("Vector({storage:?}) {lanes:?}"),
            Op::Load(field) => format!("Load({})", self.field(field)),
            Op::Store(field) => format!("Store({})", self.field(field)),
            Op::New(class) | Op::NewArray(class) => format!("New({})", self.vm.class_name(class)),
            Op::Box(boxing) => format!("Box({})", self.vm.class_name(boxing.field.holder)),
            Op::Virtual(shape) => format!("Virtual({})", self.vm.class_name(self.graph.shapes[shape].class)),
            Op::Call(method) => format!("Call({})", self.vm.method_name(method)),
            Op::Routine { routine, .. } | Op::Leaf(routine, _) => routine.name.into(),
            Op::OrElse(routine) => format!("OrElse({})", routine.name),
            Op::Guard { test, holds, exit } => {
                let exit = match exit {
                    Exit::Throw(routine) => routine.name.into(),
                    Exit::Deoptimize(_, reason) => reason.to_string(),
                };
                format!("Guard({exit}) {}{}", if holds { "" } else { "not " }, self.test(test))
            }
            Op::Deoptimize(_, reason) => format!("Deoptimize({reason})"),
            Op::Checkpoint(_) => "Checkpoint".into(),
            other => format!("{other:?}"),
        }
    }
}
