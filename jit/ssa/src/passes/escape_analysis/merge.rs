//! Joins the heaps of a block's predecessors.
//!
//! The *roots* are the jump's arguments and the live names. A heap's *pattern* lists, breadth first, what its roots
//! lead to. Objects are materialised until every predecessor has the same pattern. The objects at one position then
//! become one, wherever they were allocated: equal patterns have the same sharing, so no comparison or store can tell.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Attempt;
use super::heap::{Content, Form, Heap, Object, Slot, Slots};
use crate::{Args, Block, Flow, Value};

#[derive(Clone)]
enum Item {
    Real,
    /// Its slots are the items from `first_slot` on.
    Object {
        form: Rc<Form>,
        origin: Value,
        locks: u32,
        blank: Slots,
        first_slot: usize,
    },
    /// The object at an earlier position.
    Again(usize),
}

/// What the back edges must bring to a loop's header. Each real item is a parameter.
#[derive(Clone)]
pub struct Header {
    names: Vec<Value>,
    pattern: Vec<Item>,
}

/// What a heap has at each position of a pattern, or the positions of the objects that it does not match.
type Fit = Result<Vec<Content>, Vec<usize>>;

/// Gives the pattern, and extends the roots to what is at each of its positions.
fn pattern_of(heap: &Heap, contents: &mut Vec<Content>) -> Vec<Item> {
    let (mut pattern, mut positions) = (Vec::new(), FxHashMap::default());
    while let Some(&content) = contents.get(pattern.len()) {
        let item = match heap.current(content) {
            Content::Real(_) => Item::Real,
            Content::Virtual(object) if positions.contains_key(&object) => Item::Again(positions[&object]),
            Content::Virtual(object) => {
                positions.insert(object, pattern.len());
                let (Object { form, origin, locks, blank, contents: slots, .. }, first_slot) =
                    (&heap.objects[object], contents.len());
                contents.extend(slots);
                Item::Object { form: form.clone(), origin: *origin, locks: *locks, blank: *blank, first_slot }
            }
        };
        pattern.push(item);
    }
    pattern
}

impl Attempt<'_> {
    /// Starts on a block with the joined heap, unless no predecessor still leads to it.
    pub(super) fn enter(&mut self, block: Block) -> Option<Heap> {
        let Some(dominator) = self.plan.cfg.dominator(block) else { return Some(Heap::default()) };
        let (cfg, liveness) = (&self.plan.cfg, &mut self.plan.liveness);
        let is_header = cfg.predecessors[block].iter().any(|&from| cfg.retreats(from, block));
        let mut sources = cfg.predecessors[block].to_vec();
        sources.retain(|&from| self.heaps[from].is_some() && self.out.graph[from].end.targets.contains(&block));
        let known = self.heaps[*sources.first()?].iter().flat_map(|heap| heap.names.keys().copied());
        let mut names: Vec<Value> = known.filter(|&name| liveness.is_live_in(cfg, name, block)).collect();
        names.sort();

        let (pattern, fits) = self.common_pattern(block, &sources, &names);
        let mut inputs: Vec<Args> = sources.iter().map(|_| Args::new()).collect();
        let old_params = std::mem::take(&mut self.out.graph[block].params);
        let (mut joined, mut object_count) = (Vec::new(), 0);
        for (position, item) in pattern.iter().enumerate() {
            joined.push(match item {
                Item::Real => {
                    let values: Args =
                        sources.iter().zip(&fits).map(|(&from, fit)| self.real(from, fit[position])).collect();
                    if is_header || values.iter().any(|&value| value != values[0]) {
                        inputs.iter_mut().zip(&values).for_each(|(args, &value)| args.push(value));
                        Content::Real(self.param(block, old_params.get(position).copied(), &values, is_header))
                    } else {
                        Content::Real(values[0])
                    }
                }
                Item::Object { .. } => {
                    object_count += 1;
                    Content::Virtual(object_count - 1)
                }
                Item::Again(first) => joined[*first],
            });
        }
        for ((&from, fit), args) in sources.iter().zip(&fits).zip(inputs) {
            self.connect(from, &pattern, fit, args);
        }

        let mut heap = Heap::default();
        for item in &pattern {
            if let Item::Object { ref form, origin, locks, blank, first_slot } = *item {
                let content = |(index, slot): (usize, &Slot)| match blank >> index & 1 {
                    0 => joined[first_slot + index],
                    _ => self.zero(slot.storage()),
                };
                let contents = form.slots.iter().enumerate().map(content).collect();
                heap.objects.push(Object { form: form.clone(), origin, locks, blank, contents, materialized: None });
            }
        }
        old_params.iter().zip(&joined).for_each(|(&param, &content)| self.define(&mut heap, param, content));
        heap.names.extend(names.iter().copied().zip(joined[old_params.len()..].iter().copied()));
        if is_header {
            self.headers.insert(block, Header { names, pattern });
        }
        self.out.declare(block, if sources.len() == 1 && !is_header { sources[0] } else { dominator });
        self.out.enter(block);
        Some(heap)
    }

    /// Passes a back edge's arguments, or notes which objects should not have been virtual at the header.
    pub(super) fn close_loop(&mut self, latch: Block, header: Block) {
        // A cycle with several entries may be reached only from a block that comes later.
        let Some(Header { names, pattern }) = self.headers.get(&header).cloned() else {
            self.is_sound = false;
            return;
        };
        match self.fit(latch, &names, &pattern) {
            Ok(fit) => {
                let reals = pattern.iter().zip(&fit).filter(|(item, _)| matches!(item, Item::Real));
                let args = reals.map(|(_, &content)| self.real(latch, content)).collect();
                self.connect(latch, &pattern, &fit, args);
            }
            Err(positions) => {
                self.is_sound = false;
                for position in positions {
                    if let Item::Object { origin, .. } = pattern[position] {
                        self.plan.real_in_loop.insert((header, origin));
                    }
                }
            }
        }
    }

    /// The pattern that all the sources can be given, and what each has in it.
    fn common_pattern(&mut self, block: Block, sources: &[Block], names: &[Value]) -> (Vec<Item>, Vec<Vec<Content>>) {
        loop {
            let mut first = self.roots(sources[0], names);
            let pattern = pattern_of(self.heap(sources[0]), &mut first);
            let is_barred = |item: &Item| match *item {
                Item::Object { origin, .. } => self.plan.real_in_loop.contains(&(block, origin)),
                _ => false,
            };
            let mut misfits: Vec<usize> = (0..pattern.len()).filter(|&at| is_barred(&pattern[at])).collect();
            let mut fits = vec![first];
            for &from in &sources[1..] {
                match self.fit(from, names, &pattern) {
                    Ok(fit) => fits.push(fit),
                    Err(positions) => misfits.extend(positions),
                }
            }
            if misfits.is_empty() {
                return (pattern, fits);
            }
            for position in misfits {
                self.real(sources[0], fits[0][position]);
            }
        }
    }

    /// Holds the heap at the end of a block against a pattern, after materialising what the pattern has as real.
    fn fit(&mut self, from: Block, names: &[Value], pattern: &[Item]) -> Fit {
        // The slots of an object that does not match are `None`.
        let mut contents: Vec<Option<Content>> = self.roots(from, names).into_iter().map(Some).collect();
        let (heap, mut positions) = (self.heap(from), FxHashMap::default());
        let (mut escaping, mut misfits) = (Vec::new(), Vec::new());
        for (position, item) in pattern.iter().enumerate() {
            let content = contents[position].map(|content| heap.current(content));
            let object = content.and_then(|it| if let Content::Virtual(object) = it { Some(object) } else { None });
            match item {
                Item::Real => escaping.extend(object),
                Item::Again(first) => {
                    misfits.extend((content.is_some() && content != contents[*first]).then_some(*first))
                }
                Item::Object { form, locks, blank, .. } => {
                    let earlier = object.and_then(|object| positions.insert(object, position));
                    let is_alike =
                        |it: &&Object| Rc::ptr_eq(&it.form, form) && (it.locks, it.blank) == (*locks, *blank);
                    match object.map(|object| &heap.objects[object]).filter(is_alike).filter(|_| earlier.is_none()) {
                        Some(alike) => contents.extend(alike.contents.iter().copied().map(Some)),
                        None => {
                            contents.extend(form.slots.iter().map(|_| None));
                            misfits.extend(content.map(|_| position).into_iter().chain(earlier));
                        }
                    }
                }
            }
        }
        if !escaping.is_empty() {
            for object in escaping {
                self.real(from, Content::Virtual(object));
            }
            return self.fit(from, names, pattern);
        }
        if misfits.is_empty() { Ok(contents.into_iter().flatten().collect()) } else { Err(misfits) }
    }

    fn heap(&self, block: Block) -> &Heap {
        self.heaps[block].as_ref().expect("the block has been rebuilt")
    }

    fn roots(&self, from: Block, names: &[Value]) -> Vec<Content> {
        let end = &self.out.graph[from].end;
        let args = if end.flow == Flow::Jump { &end.args[..] } else { &[] };
        args.iter().chain(names).map(|&old| self.content(self.heap(from), old)).collect()
    }

    /// Materialises at the end of a block that has been rebuilt.
    fn real(&mut self, block: Block, content: Content) -> Value {
        if let Content::Real(value) = self.heap(block).current(content) {
            return value;
        }
        let mut heap = self.heaps[block].take().unwrap_or_default();
        self.out.enter(block);
        let value = self.materialize(&mut heap, content);
        self.heaps[block] = Some(heap);
        value
    }

    /// Keeps an old parameter or adds a new one. Of a loop's inputs, only those from outside are known yet.
    fn param(&mut self, block: Block, old: Option<Value>, inputs: &[Value], is_header: bool) -> Value {
        let types = inputs.iter().map(|&input| self.out.graph[input].ty).filter(|_| !is_header);
        let ty = old.map(|old| self.out.graph[old].ty).or_else(|| types.reduce(|a, b| self.out.join_types(a, b)));
        self.out.graph.add_param(block, self.out.graph.kind(inputs[0]), ty.unwrap_or_default())
    }

    fn connect(&mut self, from: Block, pattern: &[Item], fit: &[Content], args: Args) {
        for (item, &content) in pattern.iter().zip(fit) {
            if let (Item::Object { origin, .. }, Content::Virtual(object)) = (item, content) {
                self.ledger.merged(*origin, self.heap(from).objects[object].origin);
            }
        }
        if self.out.graph[from].end.flow == Flow::Jump {
            self.out.graph[from].end.args = args;
        }
    }
}
