//! Removes the guards that the class hierarchy makes needless, for as long as it stays as it is.
//!
//! The unit is invalidated before a class that would fail such a guard is published, and every thread then passes a
//! safepoint. So an object is *vetted*, and needs no guard, if it was had before a check of the unit's validity, or after
//! one with no safepoint in between. Entering the unit counts as a check. Any other guard becomes a check itself.
//!
//! Other passes learn from these guards what is safe to move, so this one must follow them.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Loops};
use crate::{Args, Block, ClassId, Condition, Exit, Graph, Kind, Node, Op, Reason, Test, Type, Value, Vm};

/// The most values that are looked at to find what a parameter can be.
const MAX_SOURCES: usize = 8;

/// Positions count the nodes in reverse postorder, so along a chain of dominators they rise.
#[derive(Clone, Copy, Default)]
struct State {
    /// Whether no safepoint has come since the last check.
    is_current: bool,
    /// The position of the last check that dominates this point.
    checked: u32,
}

struct Remover<'a> {
    graph: &'a mut Graph,
    vm: &'a dyn Vm,
    cfg: &'a Cfg,
    position: u32,
    /// Where each value was had, or 0 if the unit was known to be valid there.
    had: SecondaryMap<Value, u32>,
    /// The block of each parameter, and its place among that block's.
    params: SecondaryMap<Value, Option<(Block, usize)>>,
}

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    let cfg = Cfg::new(graph);
    let loops = Loops::new(&cfg);
    let mut params = SecondaryMap::new();
    for &block in &cfg.order[1..] {
        graph[block].params.iter().enumerate().for_each(|(index, &param)| params[param] = Some((block, index)));
    }
    let mut remover = Remover { graph, vm, cfg: &cfg, position: 0, had: SecondaryMap::new(), params };
    let mut at_ends = SecondaryMap::<Block, State>::new();
    for &block in &cfg.order {
        let graph = &*remover.graph;
        let is_quiet = |&block: &Block| graph[block].nodes.iter().all(|&node| !graph[node].op.is_safepoint());
        let is_current = cfg.predecessors[block].iter().all(|&from| match cfg.retreats(from, block) {
            true => {
                cfg.dominates(block, from) && loops.headed_by(block).is_some_and(|it| it.blocks.iter().all(is_quiet))
            }
            false => at_ends[from].is_current,
        });
        let checked = cfg.dominator(block).map_or(0, |dominator| at_ends[dominator].checked);
        at_ends[block] = remover.block(block, State { is_current, checked });
    }
}

impl Remover<'_> {
    fn block(&mut self, block: Block, mut state: State) -> State {
        self.graph[block].params.clone().into_iter().for_each(|param| self.define(param, state));
        for node in std::mem::take(&mut self.graph[block].nodes) {
            let needs_check = match self.graph[node].op {
                Op::Guard { exit: Exit::Deoptimize(_, Reason::Invalidated), .. } => Some(!state.is_current),
                _ => self.assume_passes(node).map(|object| self.had[object] > state.checked && !state.is_current),
            };
            match needs_check {
                Some(true) => {
                    self.check_validity(block, node);
                    state = State { is_current: true, checked: self.position };
                }
                Some(false) => {}
                None => {
                    state.is_current &= !self.graph[node].op.is_safepoint();
                    self.define(node, state);
                    self.graph[block].nodes.push(node);
                }
            }
        }
        state
    }

    fn define(&mut self, value: Value, state: State) {
        self.position += 1;
        self.had[value] = if state.is_current { 0 } else { self.position };
    }

    /// The object that the node guards, if every class that it can have so far passes. That is then assumed.
    fn assume_passes(&self, node: Value) -> Option<Value> {
        let Node { op: Op::Guard { test, holds: true, exit: Exit::Deoptimize(..) }, ref args, site, .. } =
            self.graph[node]
        else {
            return None;
        };
        let subject = &self.graph[args[0]];
        (!self.graph.has_failed(self.vm, site, Reason::Invalidated)).then_some(())?;
        match (test, subject.op) {
            (Test::Exactly(class), _) => {
                (self.class_of(args[0])? == class && self.vm.assume_leaf(class)).then_some(args[0])
            }
            (Test::Compare(_, Condition::Eq), Op::LoadHub(offset)) => {
                let (object, word) = (subject.args[0], self.graph.bits(args[1])? as u32);
                let class = self.class_of(object)?;
                (self.vm.hub_word(class, offset)? == word && self.vm.assume_inherited(class, offset)).then_some(object)
            }
            _ => None,
        }
    }

    /// The class that a reference is declared with. A loop's parameter has none, but what it is passed may.
    fn class_of(&self, value: Value) -> Option<ClassId> {
        let (mut sources, mut next, mut found) = (vec![value], 0, None);
        while let Some(&source) = sources.get(next) {
            match (self.graph[source].ty.class, self.params[source]) {
                _ if next == MAX_SOURCES => return None,
                (Some(class), _) => (*found.get_or_insert(class) == class).then_some(())?,
                (None, Some((block, index))) => {
                    for &from in &self.cfg.predecessors[block] {
                        let input = self.graph[from].end.args[index];
                        sources.extend((!sources.contains(&input)).then_some(input));
                    }
                }
                (None, None) => self.graph.bits(source).map(drop)?,
            }
            next += 1;
        }
        found
    }

    /// Adds a check with the guard's state. It goes before a null check of the same instruction, which the interpreter
    /// would repeat, so that the next access can still stand in for that.
    fn check_validity(&mut self, block: Block, guard: Value) {
        let graph = &mut *self.graph;
        let Node { op: Op::Guard { test, exit: Exit::Deoptimize(layout, _), .. }, ref args, site, .. } = graph[guard]
        else {
            unreachable!("only a guard that deoptimises is replaced")
        };
        let state = Args::from(&args[test.operands()..]);
        let null_check = graph.blocks[block].nodes.pop_if(|&mut last| {
            let Node { op, site: checked_at, .. } = graph.nodes[last];
            checked_at == site
                && matches!(op, Op::Guard { test: Test::Compare(Kind::Ref, _), exit: Exit::Throw(_), .. })
        });
        let node = |op, args, kind| Node { op, args, kind, ty: Type::default(), site };
        let address = graph.long(self.vm.validity_address().into());
        let word = graph.append(block, node(Op::LoadWord(0), [address][..].into(), Some(Kind::Int)));
        let (test, exit) = (Test::Compare(Kind::Int, Condition::Eq), Exit::Deoptimize(layout, Reason::Invalidated));
        let args = [word, graph.int(0)].into_iter().chain(state).collect();
        graph.append(block, node(Op::Guard { test, holds: true, exit }, args, None));
        graph[block].nodes.extend(null_check);
    }
}

#[cfg(test)]
mod tests {
    use crate::passes::{CLEAN_UP, HIERARCHY};
    use crate::testing::optimize;

    /// How many guards of a class are left, and how many checks have been added.
    fn guards_and_checks(graph: &str) -> [usize; 2] {
        let result = optimize(&[HIERARCHY, CLEAN_UP], graph);
        ["Guard(unexpected-type)", "Guard(invalidated)"].map(|guard| result.matches(guard).count())
    }

    #[test]
    fn one_check_serves_for_all_that_was_had_before_it() {
        let graph = "
            entry(old: Lonely!, x: Int):
              first = Call(Lonely)
              second = Call(Lonely)
              Guard(unexpected-type) Exactly(Lonely) old [x]
              Guard(throw) Ne second, null
              Guard(unexpected-type) Exactly(Lonely) second [x]
              Call old
              method = LoadHub(4) first
              Guard(unexpected-type) Eq method, 4004 [x]
              Return x";
        insta::assert_snapshot!(optimize(&[HIERARCHY, CLEAN_UP], graph));
    }

    #[test]
    fn a_guard_stays_if_another_class_could_reach_it() {
        let guarding = |declared: &str, expected: &str| {
            guards_and_checks(&format!(
                "entry(p: {declared}!):\n Guard(unexpected-type) Exactly({expected}) p\n Return"
            ))
        };
        assert_eq!(guarding("Lonely", "Lonely"), [0, 0]);
        assert_eq!(guarding("Object", "Lonely"), [1, 0]);
        assert_eq!(guarding("Point", "Point"), [1, 0]);
    }

    #[test]
    fn a_loop_checks_in_each_iteration_only_if_it_has_a_safepoint() {
        let walking = |safepoint: &str| {
            guards_and_checks(&format!(
                "entry(first: Lonely!):
                  Jump first -> header
                header(p: Ref) x100:
                  {safepoint}
                  Guard(unexpected-type) Exactly(Lonely) p [p]
                  next = Load(Lonely+16) p
                  Branch Ne next, null -> again -> done
                again() x99:
                  Jump next -> header
                done:
                  Return"
            ))
        };
        assert_eq!(walking(""), [0, 0]);
        assert_eq!(walking("Poll"), [0, 1]);
    }
}
