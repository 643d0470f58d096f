//! What each operation does to virtual objects. Any other use of one makes it escape.

use super::Attempt;
use super::heap::{Content, Heap, Object, Slot};
use crate::{Args, Atomic, BinaryOp, Condition, Constant, Exit, Kind, Node, Op, Storage, Test, Type, Value};

impl Attempt<'_> {
    /// Rebuilds a node, or plays it on the heap. Returns false if control cannot pass it.
    pub(super) fn node(&mut self, heap: &mut Heap, old: Value, is_caught: bool) -> bool {
        let node = self.out.graph[old].clone();
        self.out.site = node.site;
        let args = match node.op {
            // It is described again along with its exit.
            Op::Virtual(_) => return true,
            Op::Deoptimize(..) | Op::Checkpoint(_) => self.describe_state(heap, &node.args),
            Op::Guard { test, holds, exit } => return self.guard(heap, &node.args, test, holds, exit),
            Op::Select(test) => {
                let (operands, choices) = node.args.split_at(test.operands());
                if let Some(outcome) = self.outcome(heap, test, operands) {
                    self.define(heap, old, self.content(heap, choices[usize::from(!outcome)]));
                    return true;
                }
                let mut args = self.test_operands(heap, test, operands);
                args.extend(self.real_values(heap, choices));
                args
            }
            Op::New(_) | Op::NewArray(_) | Op::Box(_) if self.allocate(heap, old, is_caught).is_some() => return true,
            _ if self.access(heap, old, &node).is_some() => return true,
            _ => self.real_values(heap, &node.args),
        };
        self.replacements[old] = Some(self.out.add_typed(node.op, &args, node.kind, node.ty));
        true
    }

    fn allocate(&mut self, heap: &mut Heap, origin: Value, is_caught: bool) -> Option<()> {
        let Node { op, args, .. } = Some(&self.out.graph[origin]).filter(|_| !self.plan.pinned.contains(&origin))?;
        let length = match op {
            Op::NewArray(_) => Some(self.integer(heap, args[0]).filter(|&length| length >= 0)?),
            _ => None,
        };
        let form = self.plan.forms.get(self.out.vm, *op, length)?;
        let contents = match form.boxing {
            Some(_) => vec![self.content(heap, args[0])],
            None => form.slots.iter().map(|slot| self.zero(slot.storage())).collect(),
        };
        // The old node stands for the object in type tests.
        self.out.graph[origin].ty = Type::exactly(form.class);
        self.define(heap, origin, Content::Virtual(heap.objects.len()));
        heap.objects.push(Object { blank: form.blank_finals(), form, origin, locks: 0, contents, materialized: None });
        self.ledger.removed(origin, self.frequency(), is_caught);
        Some(())
    }

    /// Plays a node whose first operand is a virtual object, if it can be.
    fn access(&mut self, heap: &mut Heap, old: Value, node: &Node) -> Option<()> {
        let Content::Virtual(object) = self.content(heap, *node.args.first()?) else { return None };
        let Object { ref form, origin, ref mut locks, .. } = heap.objects[object];
        let result = match node.op {
            _ if form.boxing.is_some() && !matches!(node.op, Op::Load(_) | Op::LoadHub(_)) => return None,
            Op::LoadHub(offset) => Some(Content::Real(
                self.out.graph.constant(Kind::Int, self.out.vm.hub_word(form.class, offset)?.into()),
            )),
            Op::Fence { full: false } => None,
            Op::Lock => {
                *locks += 1;
                None
            }
            Op::Unlock => {
                *locks = locks.checked_sub(1)?;
                Some(Content::Real(self.out.graph.int(1)))
            }
            Op::Length => Some(Content::Real(self.out.graph.int(form.array_length?))),
            Op::KeepAlive => {
                for content in heap.reachable(Content::Virtual(object)) {
                    if let Content::Real(value) = content
                        && self.out.graph.kind(value) == Kind::Ref
                    {
                        self.out.add(Op::KeepAlive, &[value], None);
                    }
                }
                None
            }
            Op::Load(field) if self.out.vm.is_subtype(form.class, field.holder) => {
                let slot = self.slot(heap, object, node);
                Some(slot.map_or_else(|| self.zero(field.storage), |slot| heap.objects[object].contents[slot]))
            }
            Op::LoadElement(_) | Op::LoadRaw { .. } => {
                Some(heap.objects[object].contents[self.slot(heap, object, node)?])
            }
            Op::Store(crate::Field { storage, .. }) | Op::StoreElement(storage) | Op::StoreRaw { storage, .. } => {
                let slot = self.slot(heap, object, node)?;
                heap.objects[object].contents[slot] = match self.content(heap, *node.args.last()?) {
                    Content::Real(value) => Content::Real(self.out.narrow(storage, value)),
                    Content::Virtual(inner) if inner == object => Content::Virtual(object),
                    inner if heap.reachable(inner).contains(&Content::Virtual(object)) => return None,
                    inner => inner,
                };
                heap.objects[object].blank &= !(1 << slot);
                None
            }
            Op::AtomicRaw(storage @ (Storage::Int | Storage::Long), atomic) => {
                let slot = self.slot(heap, object, node)?;
                let found = self.materialize(heap, heap.objects[object].contents[slot]);
                let operands = self.real_values(heap, &node.args[2..]);
                heap.objects[object].contents[slot] =
                    Content::Real(self.update(storage.kind(), atomic, found, &operands));
                heap.objects[object].blank &= !(1 << slot);
                Some(Content::Real(found))
            }
            _ => return None,
        };
        if let Some(result) = result {
            self.define(heap, old, heap.current(result));
        }
        self.ledger.accessed(origin, self.frequency());
        Some(())
    }

    /// The position of the slot that a load or store is known to touch.
    fn slot(&self, heap: &Heap, object: usize, node: &Node) -> Option<usize> {
        let mut slots = heap.objects[object].form.slots.iter();
        let (offset, storage) = match node.op {
            Op::LoadElement(storage) | Op::StoreElement(storage) => {
                let element = Slot::element(storage, self.integer(heap, node.args[1])?);
                return slots.position(|&slot| slot == element);
            }
            Op::Load(field) | Op::Store(field) => (field.offset, field.storage),
            // Unlike a field's, a raw store may put any byte in a `boolean`.
            Op::LoadRaw { storage, .. } | Op::StoreRaw { storage, .. } | Op::AtomicRaw(storage, _)
                if storage != Storage::Boolean =>
            {
                (self.integer(heap, node.args[1])?.try_into().ok()?, storage)
            }
            _ => return None,
        };
        slots.position(|slot| matches!(slot, Slot::Field(field) if (field.offset, field.storage) == (offset, storage)))
    }

    /// What an atomic operation leaves in memory.
    fn update(&mut self, kind: Kind, atomic: Atomic, found: Value, operands: &[Value]) -> Value {
        match atomic {
            Atomic::Exchange => operands[0],
            Atomic::Add => {
                self.out.binary(if kind == Kind::Int { BinaryOp::IAdd } else { BinaryOp::LAdd }, found, operands[0])
            }
            Atomic::CompareExchange => {
                let select = Op::Select(Test::Compare(kind, Condition::Eq));
                self.out.add(select, &[found, operands[0], operands[1], found], Some(kind))
            }
        }
    }

    fn guard(&mut self, heap: &mut Heap, old: &[Value], test: Test, holds: bool, exit: Exit) -> bool {
        let (operands, state) = old.split_at(test.operands());
        if self.outcome(heap, test, operands) == Some(holds) {
            return true;
        }
        let (test, args) = match exit {
            Exit::Throw(_) => (test, self.real_values(heap, operands)),
            Exit::Deoptimize(..) => self.real_test(heap, test, operands),
        };
        let state = self.describe_state(heap, state);
        self.out.guard(test, &args, holds, |_| (exit, state))
    }

    /// A test with the same outcome whose operands are real.
    pub(super) fn real_test(&mut self, heap: &mut Heap, test: Test, old: &[Value]) -> (Test, Args) {
        match self.outcome(heap, test, old) {
            Some(outcome) => (
                Test::Compare(Kind::Int, Condition::Ne),
                [outcome.into(), 0].map(|it| self.out.graph.int(it))[..].into(),
            ),
            None => (test, self.test_operands(heap, test, old)),
        }
    }

    /// Real operands for a test whose outcome is not known. Another reference can equal a box only by way of the cache.
    fn test_operands(&mut self, heap: &mut Heap, test: Test, old: &[Value]) -> Args {
        if let (Test::Compare(..), &[lhs, rhs]) = (test, old) {
            for (boxed, other) in [(lhs, rhs), (rhs, lhs)] {
                if let Content::Virtual(object) = self.content(heap, boxed)
                    && let Some(boxing) = heap.objects[object].form.boxing
                {
                    let other = self.materialize(heap, self.content(heap, other));
                    let value = self.materialize(heap, heap.objects[object].contents[0]);
                    // No program gets hold of the cache itself.
                    let unequal = self.out.constant(Kind::Ref, Constant::Object(boxing.cache));
                    return [self.out.cached_box(boxing, value, unequal), other][..].into();
                }
            }
        }
        self.real_values(heap, old)
    }

    /// The outcome of a test, if it is known.
    fn outcome(&mut self, heap: &Heap, mut test: Test, old: &[Value]) -> Option<bool> {
        let contents: Vec<Content> = old.iter().map(|&old| self.content(heap, old)).collect();
        let is_unique = |content: &Content| match *content {
            Content::Virtual(object) => heap.objects[object].form.boxing.is_none(),
            Content::Real(_) => false,
        };
        if let Test::Compare(Kind::Ref, condition) = test
            && (contents.iter().any(is_unique) || contents[0] == contents[1])
        {
            return Some((contents[0] == contents[1]) == (condition == Condition::Eq));
        }
        // Two objects can have one origin.
        if let (Test::Compare(..), [Content::Virtual(_), Content::Virtual(_)]) = (test, &contents[..]) {
            return None;
        }
        let stand_in = |content| match content {
            Content::Real(value) => value,
            Content::Virtual(object) => heap.objects[object].origin,
        };
        self.out.decide(&mut test, &mut contents.into_iter().map(stand_in).collect(), &mut true)
    }

    fn integer(&self, heap: &Heap, old: Value) -> Option<i32> {
        let Content::Real(value) = self.content(heap, old) else { return None };
        self.out.graph.integer(value)?.try_into().ok()
    }

    pub(super) fn zero(&mut self, storage: Storage) -> Content {
        Content::Real(self.out.graph.constant(storage.kind(), 0))
    }
}
