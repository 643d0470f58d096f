//! Virtual objects, and the two ways in which they become nodes: allocated, or described for an exit.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Attempt;
use crate::{Args, Boxing, ClassId, Field, Kind, Op, ShapeData, ShapeSlot, Storage, Type, Value, Vm};

/// Each slot may take a register, and is an operand of every exit.
const MAX_SLOTS: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Content {
    /// A value of the new graph.
    Real(Value),
    /// A position in [`Heap::objects`].
    Virtual(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Field(Field),
    /// The storage of a `boolean` is `Byte`, since one instruction serves both kinds of array.
    Element(Storage, i32),
}

impl Slot {
    pub fn element(storage: Storage, index: i32) -> Self {
        Self::Element(if storage == Storage::Boolean { Storage::Byte } else { storage }, index)
    }

    pub fn storage(self) -> Storage {
        let (Self::Field(Field { storage, .. }) | Self::Element(storage, _)) = self;
        storage
    }

    fn in_shape(self) -> ShapeSlot {
        match self {
            Self::Field(Field { offset, storage, .. }) => ShapeSlot::Field { offset, storage },
            Self::Element(_, index) => ShapeSlot::Element(index),
        }
    }
}

/// What all virtual objects of one class and length have in common.
pub struct Form {
    pub class: ClassId,
    pub array_length: Option<i32>,
    /// A box may turn out to be the cache's, so it can only be read.
    pub boxing: Option<Boxing>,
    /// Of an instance, only the fields that the graph stores to. The others stay zero.
    pub slots: Vec<Slot>,
}

/// A bit for each slot of a form.
pub type Slots = u32;

impl Form {
    /// The final fields that a new object has yet to be given.
    pub fn blank_finals(&self) -> Slots {
        let is_blank = |slot: &Slot| self.boxing.is_none() && matches!(slot, Slot::Field(field) if field.is_final);
        self.slots.iter().enumerate().map(|(index, slot)| Slots::from(is_blank(slot)) << index).sum()
    }
}

pub struct Forms {
    stored: Vec<Field>,
    known: FxHashMap<(Op, Option<i32>), Option<Rc<Form>>>,
}

impl Forms {
    pub fn new(ops: impl Iterator<Item = Op>) -> Self {
        let mut stored: Vec<Field> =
            ops.filter_map(|op| if let Op::Store(field) = op { Some(field) } else { None }).collect();
        stored.retain(|field| !field.is_static);
        stored.sort_by_key(|field| (field.offset, field.holder.0));
        stored.dedup();
        Self { stored, known: FxHashMap::default() }
    }

    /// The form of what `op` allocates, unless that is too big.
    pub fn get(&mut self, vm: &dyn Vm, op: Op, array_length: Option<i32>) -> Option<Rc<Form>> {
        let make = || {
            let class = match op {
                Op::New(class) | Op::NewArray(class) => class,
                Op::Box(boxing @ Boxing { field, .. }) => {
                    let slots = vec![Slot::Field(field)];
                    return Some(Rc::new(Form { class: field.holder, array_length, boxing: Some(boxing), slots }));
                }
                _ => return None,
            };
            let slots: Vec<Slot> = match array_length {
                Some(length) => {
                    let storage = Storage::ALL.into_iter().find(|&storage| vm.array_class(storage) == class);
                    let element = |index| Slot::element(storage.unwrap_or(Storage::Ref), index);
                    (0..length).map(element).take(MAX_SLOTS + 1).collect()
                }
                None => {
                    self.stored.iter().filter(|it| vm.is_subtype(class, it.holder)).copied().map(Slot::Field).collect()
                }
            };
            (slots.len() <= MAX_SLOTS).then(|| Rc::new(Form { class, array_length, boxing: None, slots }))
        };
        self.known.entry((op, array_length)).or_insert_with(make).clone()
    }
}

#[derive(Clone)]
pub struct Object {
    pub form: Rc<Form>,
    /// The old graph's allocation, or one of them if several have merged.
    pub origin: Value,
    pub locks: u32,
    /// The final fields that no constructor has stored yet. They hold the constant zero, so that materialising stores
    /// nothing in them: later loads would take that for the final value.
    pub blank: Slots,
    /// One for each slot, already truncated.
    pub contents: Vec<Content>,
    /// Once this is set, the rest is out of date.
    pub materialized: Option<Value>,
}

#[derive(Clone, Default)]
pub struct Heap {
    /// The old graph's values that were virtual objects where they were defined. What they are depends on the path.
    pub names: FxHashMap<Value, Content>,
    pub objects: Vec<Object>,
}

impl Heap {
    /// Looks through an object that has been materialised.
    pub fn current(&self, content: Content) -> Content {
        match content {
            Content::Virtual(object) => self.objects[object].materialized.map_or(content, Content::Real),
            Content::Real(_) => content,
        }
    }

    /// `root` and all that virtual objects lead to from there, each once.
    pub fn reachable(&self, root: Content) -> Vec<Content> {
        let (mut found, mut work) = (Vec::new(), vec![root]);
        while let Some(content) = work.pop().map(|content| self.current(content)) {
            if !found.contains(&content) {
                found.push(content);
                if let Content::Virtual(object) = content {
                    work.extend(&self.objects[object].contents);
                }
            }
        }
        found
    }
}

impl Attempt<'_> {
    /// Allocates a virtual object at the end of the current block. Its contents come first, so that its own stores
    /// follow its allocation at once.
    pub(super) fn materialize(&mut self, heap: &mut Heap, content: Content) -> Value {
        let object = match heap.current(content) {
            Content::Real(value) => return value,
            Content::Virtual(object) => object,
        };
        let Object { form, origin, locks, .. } = heap.objects[object].clone();
        let (contents, own_slots) = self.apart_from_itself(heap, object);
        let values: Args = contents.into_iter().map(|content| self.materialize(heap, content)).collect();
        let site = std::mem::replace(&mut self.out.site, self.out.graph[origin].site);
        let new = match form.boxing {
            Some(boxing) => self.out.add_typed(Op::Box(boxing), &values, Some(Kind::Ref), Type::exactly(form.class)),
            None => self.construct(&form, &values, &own_slots),
        };
        for _ in 0..locks {
            self.out.add(Op::Lock, &[new], None);
        }
        self.out.site = site;
        self.ledger.materialized(origin, self.frequency());
        *heap.objects[object].materialized.insert(new)
    }

    /// An object's contents with `null` where it refers to itself, and those slots.
    fn apart_from_itself(&mut self, heap: &Heap, object: usize) -> (Vec<Content>, Vec<Slot>) {
        let (mut contents, mut own_slots) = (heap.objects[object].contents.clone(), Vec::new());
        for (content, &slot) in contents.iter_mut().zip(&heap.objects[object].form.slots) {
            if *content == Content::Virtual(object) {
                *content = self.zero(Storage::Ref);
                own_slots.push(slot);
            }
        }
        (contents, own_slots)
    }

    fn construct(&mut self, form: &Form, values: &[Value], own_slots: &[Slot]) -> Value {
        let length = form.array_length.map(|length| self.out.graph.int(length));
        let op = if length.is_some() { Op::NewArray(form.class) } else { Op::New(form.class) };
        let new = self.out.add_typed(op, length.as_slice(), Some(Kind::Ref), Type::exactly(form.class));
        let mut stores = self.filled_slots(form, values);
        stores.extend(own_slots.iter().map(|&slot| (slot, new)));
        for &(slot, value) in &stores {
            match slot {
                // No other thread can see the object yet.
                Slot::Field(field) => {
                    self.out.add(Op::Store(Field { is_volatile: false, ..field }), &[new, value], None)
                }
                Slot::Element(storage, index) => {
                    let index = self.out.graph.int(index);
                    self.out.add(Op::StoreElement(storage), &[new, index, value], None)
                }
            };
        }
        // This takes the place of the constructor's fence (JLS 17.5.1).
        if self.plan.has_fences && stores.iter().any(|(slot, _)| matches!(slot, Slot::Field(field) if field.is_final)) {
            self.out.add(Op::Fence { full: false }, &[new], None);
        }
        new
    }

    /// The new operands for a state, with an [`Op::Virtual`] for each object in it that is not real.
    pub(super) fn describe_state(&mut self, heap: &Heap, old: &[Value]) -> Args {
        let mut described = FxHashMap::default();
        old.iter().map(|&old| self.describe(heap, self.content(heap, old), &mut described)).collect()
    }

    fn describe(&mut self, heap: &Heap, content: Content, described: &mut FxHashMap<Content, Value>) -> Value {
        if let Some(&value) = described.get(&content) {
            return value;
        }
        let (shape, args) = match content {
            // What an earlier run described may hold objects that are virtual only now.
            Content::Real(value) => {
                let Op::Virtual(shape) = self.out.graph[value].op else { return value };
                let old = self.out.graph[value].args.clone();
                (shape, old.iter().map(|&old| self.describe(heap, self.content(heap, old), described)).collect())
            }
            Content::Virtual(object) => {
                let Object { form, locks, .. } = &heap.objects[object];
                let (contents, own_slots) = self.apart_from_itself(heap, object);
                let values: Args =
                    contents.iter().map(|&it| self.describe(heap, heap.current(it), described)).collect();
                let filled = self.filled_slots(form, &values).into_iter();
                let (slots, args): (_, Args) = filled.map(|(slot, value)| (slot.in_shape(), value)).unzip();
                let own_slots = own_slots.into_iter().map(Slot::in_shape).collect();
                let Form { class, array_length, boxing, .. } = **form;
                let shape = ShapeData { class, array_length, boxing, slots, own_slots, locks: *locks };
                (self.out.graph.shapes.push(shape), args)
            }
        };
        let ty = Type::exactly(self.out.graph.shapes[shape].class);
        let value = self.out.add_typed(Op::Virtual(shape), &args, Some(Kind::Ref), ty);
        described.insert(content, value);
        value
    }

    /// The slots whose values may not be zero.
    fn filled_slots(&self, form: &Form, values: &[Value]) -> Vec<(Slot, Value)> {
        let pairs = form.slots.iter().copied().zip(values.iter().copied());
        pairs.filter(|&(_, value)| self.out.graph.bits(value) != Some(0)).collect()
    }
}
