//! Builds a graph while folding constants, numbering values and dropping checks whose outcome is known.
//!
//! Both the translation from register code and the value-numbering pass add their nodes through this, so inlining
//! decisions see the same simplifications that the finished code will. Blocks must be entered after their dominators.
//! Whatever is learnt in a block is tagged with it, and holds in the blocks that it dominates.

mod arithmetic;
mod facts;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    Args, BinaryOp, Block, Boxing, Condition, Constant, End, Exit, Flow, Graph, Kind, Node, Op, Site, Storage, Test,
    Type, UnaryOp, Value, Vm,
};

/// Things known, each from some block on.
type Learnt<T> = SmallVec<[(Block, T); 2]>;

pub struct Simplifier<'a> {
    pub graph: &'a mut Graph,
    pub vm: &'a dyn Vm,
    /// The site that new nodes get.
    pub site: Site,
    /// Each entered block's immediate dominator, and its depth in the dominator tree.
    tree: SecondaryMap<Block, (Option<Block>, usize)>,
    /// From the entry to the current block.
    path: Vec<Block>,
    numbered: FxHashMap<(Op, Args), Learnt<Value>>,
    facts: facts::Facts,
}

impl<'a> Simplifier<'a> {
    pub fn new(graph: &'a mut Graph, vm: &'a dyn Vm) -> Self {
        let path = vec![graph.entry];
        Self {
            graph,
            vm,
            site: Graph::ENTRY_SITE,
            tree: SecondaryMap::new(),
            path,
            numbered: FxHashMap::default(),
            facts: Default::default(),
        }
    }

    pub fn block(&self) -> Block {
        *self.path.last().expect("the path starts at the entry")
    }

    /// Makes a block known, so that it can be entered.
    pub fn declare(&mut self, block: Block, dominator: Block) {
        self.tree[block] = (Some(dominator), self.tree[dominator].1 + 1);
    }

    /// Adds further nodes to the end of a declared block.
    pub fn enter(&mut self, block: Block) {
        let (mut next, depth) = (Some(block), self.tree[block].1);
        // The entry stands in for the blocks not yet filled in; it is at no depth but 0.
        self.path.resize(depth + 1, self.graph.entry);
        while let Some(block) = next.filter(|&block| self.path[self.tree[block].1] != block) {
            self.path[self.tree[block].1] = block;
            next = self.tree[block].0;
        }
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let deeper = if self.tree[a].1 > self.tree[b].1 { &mut a } else { &mut b };
            *deeper = self.tree[*deeper].0.expect("only the entry has no dominator");
        }
        a
    }

    /// What still holds here, the latest first.
    fn valid<'b, T: Copy>(&'b self, learnt: Option<&'b Learnt<T>>) -> impl Iterator<Item = T> {
        let holds = |block: Block| self.path.get(self.tree[block].1) == Some(&block);
        learnt.into_iter().flatten().rev().filter(move |(block, _)| holds(*block)).map(|&(_, fact)| fact)
    }

    /// The result that the operation is known to have here.
    pub fn numbered(&self, op: Op, args: &Args) -> Option<Value> {
        self.valid(self.numbered.get(&(op, args.clone()))).next()
    }

    /// Records the result that the operation has from here on.
    pub fn number(&mut self, op: Op, args: Args, value: Value) {
        let block = self.block();
        self.numbered.entry((op, args)).or_default().push((block, value));
    }

    pub fn constant(&mut self, kind: Kind, constant: Constant) -> Value {
        match constant {
            Constant::Bits(bits) => self.graph.constant(kind, bits),
            Constant::Object(object) => self.graph.object(object, self.vm.class_of(object)),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        self.add(Op::Unary(op), &[operand], Some(op.result()))
    }

    pub fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.add(Op::Binary(op), &[lhs, rhs], Some(op.result()))
    }

    /// What a load gives after `value` has been stored.
    pub fn narrow(&mut self, storage: Storage, value: Value) -> Value {
        match storage {
            Storage::Boolean => self.with_integer(BinaryOp::IAnd, value, 1),
            Storage::Byte => self.unary(UnaryOp::I2B, value),
            Storage::Char => self.unary(UnaryOp::I2C, value),
            Storage::Short => self.unary(UnaryOp::I2S, value),
            _ => value,
        }
    }

    /// The box that the cache has for `value`, or else `missing`.
    pub fn cached_box(&mut self, boxing: Boxing, value: Value, missing: Value) -> Value {
        let (kind, cache) = (self.graph.kind(value), self.constant(Kind::Ref, Constant::Object(boxing.cache)));
        let length = self.graph.constant(kind, self.vm.array_length(boxing.cache).unwrap_or(0) as u64);
        let add = if kind == Kind::Long { BinaryOp::LAdd } else { BinaryOp::IAdd };
        let position = self.with_integer(add, value, -i64::from(boxing.lowest));
        let index = if kind == Kind::Long { self.unary(UnaryOp::L2I, position) } else { position };
        let (if_cached, first) = (Op::Select(Test::Compare(kind, Condition::Below)), self.graph.int(0));
        let index = self.add(if_cached, &[position, length, index, first], Some(Kind::Int));
        let cached = self.add(Op::LoadElement(Storage::Ref), &[cache, index], Some(Kind::Ref));
        self.add(if_cached, &[position, length, cached, missing], Some(Kind::Ref))
    }

    pub fn add(&mut self, op: Op, args: &[Value], kind: Option<Kind>) -> Value {
        self.add_typed(op, args, kind, Type::default())
    }

    /// Adds a node other than a guard, or gives a value that makes it needless.
    pub fn add_typed(&mut self, op: Op, args: &[Value], kind: Option<Kind>, ty: Type) -> Value {
        let mut node = Node { op, args: args.into(), kind, ty, site: self.site };
        if let Some(value) = self.fold(&mut node) {
            return value;
        }
        let key = (node.op.is_pure() || matches!(op, Op::Load(field) if field.is_final))
            .then(|| (node.op, node.args.clone()));
        if let Some(value) = key.as_ref().and_then(|key| self.valid(self.numbered.get(key)).next()) {
            return value;
        }
        let block = self.block();
        let value = self.graph.append(block, node);
        match op {
            _ if op.is_pure() => key.into_iter().for_each(|(op, args)| self.number(op, args, value)),
            // A final field keeps what its constructor stored (JLS 17.5.3). A load may have come before that store, so
            // loads are not numbered.
            Op::Store(field) if field.is_final && field.storage == Storage::Ref && !field.is_static => {
                self.number(Op::Load(field), args[..1].into(), args[1]);
            }
            _ => {}
        }
        value
    }

    /// Adds a guard, unless it cannot fail. `exit` gives its exit and state, if they are needed. Returns false if the
    /// guard cannot succeed; it has then been added all the same.
    pub fn guard(
        &mut self,
        test: Test,
        args: &[Value],
        holds: bool,
        exit: impl FnOnce(&mut Self) -> (Exit, Args),
    ) -> bool {
        let (mut simpler, mut operands, mut wanted) = (test, Args::from(args), holds);
        let outcome = self.decide(&mut simpler, &mut operands, &mut wanted);
        if outcome == Some(true) {
            return true;
        }
        let (exit, state) = exit(self);
        // The routine that throws expects the operands as they were given.
        let (test, mut args, holds) = match exit {
            Exit::Throw(_) if operands[..] != *args => (test, args.into(), holds),
            _ => (simpler, operands, wanted),
        };
        self.assume(test, &args, holds);
        args.extend(state);
        let (block, site) = (self.block(), self.site);
        self.graph
            .append(block, Node { op: Op::Guard { test, holds, exit }, args, kind: None, ty: Type::default(), site });
        outcome.is_none()
    }

    /// The end for the current block: a jump, if only one way on is possible.
    pub fn simplify_end(&mut self, mut end: End) -> End {
        let (graph, block) = (&*self.graph, self.block());
        let taken = match &mut end.flow {
            Flow::Branch(test) => {
                let mut holds = true;
                let outcome = self.decide(test, &mut end.args, &mut holds);
                if outcome.is_none() && !holds {
                    end.targets.swap(0, 1);
                }
                outcome.map(|outcome| usize::from(!outcome))
            }
            Flow::Switch(keys) => {
                graph.integer(end.args[0]).map(|key| keys.binary_search(&(key as i32)).unwrap_or(keys.len()))
            }
            Flow::Catch if !graph[block].nodes.last().is_some_and(|&last| graph[last].op.can_throw()) => Some(0),
            _ => None,
        };
        taken.map_or_else(|| end.clone(), |taken| End::jump(end.targets[taken], Args::new()))
    }

    /// Rewrites the node in place, or gives the value that it has.
    fn fold(&mut self, node: &mut Node) -> Option<Value> {
        let object = node.args.first().and_then(|&first| self.graph.known_object(first));
        match node.op {
            Op::Copy => Some(node.args[0]),
            Op::Unary(op) => self.fold_unary(op, node.args[0]),
            Op::Binary(op) => self.fold_binary(op, &mut node.args),
            Op::Select(mut test) => {
                let (mut choices, mut holds) = ([node.args[test.operands()], node.args[test.operands() + 1]], true);
                node.args.truncate(test.operands());
                if let Some(outcome) =
                    self.decide(&mut test, &mut node.args, &mut holds).or((choices[0] == choices[1]).then_some(true))
                {
                    return Some(choices[usize::from(!outcome)]);
                }
                choices.rotate_left(usize::from(!holds));
                node.args.extend(choices);
                node.op = Op::Select(test);
                None
            }
            Op::Length => match self.graph[node.args[0]].op {
                Op::NewArray(_) => Some(self.graph[node.args[0]].args[0]),
                _ => self.vm.array_length(object?).map(|length| self.graph.int(length)),
            },
            Op::Load(field) if field.is_static || object.is_some() => {
                self.vm.constant_field(object, field).map(|constant| self.constant(field.storage.kind(), constant))
            }
            Op::Load(field) => {
                let object = &self.graph[node.args[0]];
                matches!(object.op, Op::Box(boxing) if boxing.field == field).then(|| object.args[0])
            }
            Op::LoadElement(storage) => {
                let array = self.type_of(node.args[0]).class.filter(|_| storage == Storage::Ref);
                let element =
                    array.and_then(|array| self.vm.element_class(array)).filter(|&class| !self.vm.is_interface(class));
                // What is known of the array only from a check here may not hold where the load is moved to.
                if self.graph[node.args[0]].ty.class == array {
                    node.ty.class = element.or(node.ty.class);
                }
                let constant = self.vm.constant_element(object?, storage, self.graph.integer(node.args[1])? as i32)?;
                Some(self.constant(storage.kind(), constant))
            }
            Op::OrElse(_) => {
                Some(node.args[0]).filter(|&value| self.graph.is_constant(value) && self.graph.bits(value) != Some(0))
            }
            _ => None,
        }
    }
}
