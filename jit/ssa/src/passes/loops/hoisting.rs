//! Moves what a loop does not change to its preheader: pure nodes, loads of memory that it does not write, and guards.
//!
//! Nothing records which test makes an access safe. But that an invariant reference is there, and of the right class,
//! was shown either before the loop or by a test of that reference on the way through it. So the access can move unless
//! such a test stays behind. An index or a divisor can be shown safe in roundabout ways, so those are checked again.

use rustc_hash::FxHashSet;

use super::preheader::{Preheader, Requirement, reason_for};
use super::region::{Region, for_each_loop};
use crate::analysis::Written;
use crate::{ClassId, Condition, Flow, Graph, Kind, Node, Null, Op, Reason, Storage, Test, Value, Vm};

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    if for_each_loop(graph, |graph, region| hoist(graph, vm, region)) {
        super::simplify(graph, vm);
    }
}

struct Hoister<'a> {
    front: Preheader<'a>,
    written: Written,
    /// Values that the loop has so far compared, and so may know not to be `null` or out of range.
    compared: FxHashSet<Value>,
    /// References whose class the loop may so far have learnt.
    classified: FxHashSet<Value>,
}

fn hoist(graph: &mut Graph, vm: &dyn Vm, region: &mut Region) -> bool {
    let (written, count) = (region.natural.written(graph), region.defined.len());
    let front = Preheader::new(graph, vm, region);
    let mut hoister = Hoister { front, written, compared: FxHashSet::default(), classified: FxHashSet::default() };
    for &block in &region.natural.blocks {
        let repays = region.runs_per_entry(hoister.front.out.graph, block) >= 1.0;
        let reason = reason_for(region, block, Reason::HoistedCheck);
        let mut nodes = std::mem::take(&mut hoister.front.out.graph[block].nodes);
        nodes.retain(|&value| {
            let node = hoister.front.out.graph[value].clone();
            let operands = match node.op {
                Op::Guard { test, .. } => &node.args[..test.operands()],
                _ => &node.args[..],
            };
            let is_invariant = operands.iter().all(|&operand| region.is_invariant(operand));
            let moves = repays && is_invariant && hoister.make_safe(value, &node, operands, reason);
            match node.op {
                Op::Guard { test, .. } if !moves => hoister.note_test(test, operands, is_invariant),
                Op::Guard { .. } => {}
                _ if moves => hoister.front.out.graph[region.preheader].nodes.push(value),
                // A method such as `Class.cast` may be all that checks its argument.
                op if op.can_throw() => hoister.classified.extend(operands),
                _ => {}
            }
            if moves {
                region.defined.remove(&value);
            }
            !moves
        });
        hoister.front.out.graph[block].nodes = nodes;
        let end = hoister.front.out.graph[block].end.clone();
        if let Flow::Branch(test) = end.flow {
            hoister.note_test(test, &end.args, end.args.iter().all(|&arg| region.is_invariant(arg)));
        }
    }
    region.defined.len() < count
}

impl Hoister<'_> {
    /// Records a test that stays in the loop.
    fn note_test(&mut self, test: Test, operands: &[Value], is_invariant: bool) {
        let graph = &*self.front.out.graph;
        let is_null_check = matches!(test, Test::Compare(Kind::Ref, _)) && graph.bits(operands[1]).is_some();
        for &operand in &operands[usize::from(test == Test::CanStore)..] {
            let node = &graph[operand];
            if node.kind == Some(Kind::Ref) {
                self.compared.insert(operand);
                self.classified.extend(Some(operand).filter(|_| !is_null_check));
            } else if is_invariant && !graph.is_constant(operand) {
                self.compared.insert(operand);
            }
            // These describe their operands, so a test of one is a test of those.
            if let Op::Select(_) | Op::LoadHub(_) | Op::LoadInterfaceMethod(..) | Op::LoadRaw { .. } | Op::Leaf(..) =
                node.op
            {
                self.compared.extend(node.args.iter().filter(|&&arg| graph.kind(arg) == Kind::Ref));
                self.classified.extend(&node.args);
            }
        }
    }

    /// Whether an object is certain to be there in the preheader, and of a class that suits an access.
    fn can_access(&self, object: Value, suits: impl Fn(ClassId) -> bool) -> bool {
        let ty = self.front.out.type_of(object);
        self.is_present(object) && (!self.classified.contains(&object) || ty.class.is_some_and(suits))
    }

    fn is_present(&self, object: Value) -> bool {
        !self.compared.contains(&object) || self.front.out.type_of(object).non_null
    }

    fn can_test(&self, test: Test, operands: &[Value]) -> bool {
        match test {
            Test::Exactly(_) | Test::Instance(_, Null::Impossible) => self.is_present(operands[0]),
            Test::CanStore => self.can_access(operands[0], |class| self.front.out.vm.element_class(class).is_some()),
            Test::Compare(..) | Test::Instance(..) => true,
        }
    }

    /// Adds the guards that let a node with invariant operands run in the preheader, or that replace a guard.
    fn make_safe(&mut self, value: Value, node: &Node, operands: &[Value], reason: Reason) -> bool {
        let vm = self.front.out.vm;
        let is_array =
            |class| vm.element_class(class).is_some() || Storage::ALL.iter().any(|&it| vm.array_class(it) == class);
        if node.op.reads().is_some_and(|alias| self.written.changes(alias, node.op.is_on_immutable_field())) {
            return false;
        }
        let requirement = match node.op {
            _ if self.front.out.graph.is_total(value) => return true,
            Op::Guard { test, holds, .. } if self.can_test(test, operands) => {
                Requirement { test, args: operands.into(), holds }
            }
            Op::Binary(op) => {
                let zero = self.front.out.graph.constant(op.result(), 0);
                Requirement::compare(op.result(), operands[1], Condition::Ne, zero)
            }
            Op::LoadElement(_) if self.can_access(operands[0], is_array) => {
                // The element's class follows from the array's.
                if self.classified.contains(&operands[0]) {
                    self.classified.insert(value);
                }
                let length = self.front.out.add(Op::Length, &operands[..1], Some(Kind::Int));
                Requirement::ints(operands[1], Condition::Below, length)
            }
            Op::Load(field) if !field.is_volatile => {
                return field.is_static || self.can_access(operands[0], |class| vm.is_subtype(class, field.holder));
            }
            Op::Length => return self.can_access(operands[0], is_array),
            Op::LoadHub(_) => return self.can_access(operands[0], |_| false),
            Op::Select(test) => return node.kind != Some(Kind::Ref) && self.can_test(test, operands),
            _ => return false,
        };
        // The loop's own test of an operand is likely to be what keeps the check from failing.
        let is_doubtful = reason == Reason::ConditionalCheck
            && operands.iter().any(|&it| self.compared.contains(&it) && !self.front.out.graph.is_constant(it));
        !is_doubtful && self.front.require(&[requirement], reason)
    }
}
