//! Where the scalars of a value are, and how they are read, written and copied.

use qlpipe_mir::build::{Term, constant, known, zero};
use qlpipe_mir::{ArrayId, BinaryOp, Expression, Literal, Local, Memory, Operand, Scalar, Statement};

use super::builder::Builder;
use super::tree::{Count, Layout, Tree};

/// A value, or a place that holds one. Making or projecting one emits no load.
pub(super) type Datum = Tree<Slot>;

/// Where one leaf is.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Slot {
    /// An SSA value or a constant. Within an array, every element has this value.
    Operand(Operand),
    /// Never within an array.
    Local(Local),
    /// From a `U32` position onwards, counted in an array's elements or a memory's words.
    Stored { backing: Backing, scalar: Scalar, at: Operand },
    /// The one of a vector's components that a `U32` picks. Never within an array.
    Chosen(Operand, Vec<Slot>),
}

/// One step of a path into a value.
#[derive(Clone, Copy)]
pub(super) enum Projection<'s> {
    Field(u32),
    Swizzle(&'s [u8]),
    Element(Operand),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Backing {
    Array(ArrayId),
    Memory(Memory),
}

impl From<Operand> for Datum {
    fn from(operand: Operand) -> Self {
        Self::Leaf(Slot::Operand(operand))
    }
}

impl From<Term<'_>> for Datum {
    fn from(term: Term<'_>) -> Self {
        term.operand.into()
    }
}

impl Datum {
    pub(super) fn zeroed(layout: &Layout) -> Self {
        layout.map(|&scalar, _| Slot::Operand(zero(scalar)))
    }

    /// A scalar if there is one term, and else a vector.
    pub(super) fn of_terms<'a>(terms: impl IntoIterator<Item = Term<'a>>) -> Self {
        Self::vector(terms.into_iter().map(|term| Slot::Operand(term.operand)))
    }

    /// This value with exactly the targets of `layout`.
    pub(super) fn with_targets(&self, layout: &Layout) -> Self {
        self.with_targets_or(layout, |&scalar, _| Slot::Operand(zero(scalar)))
    }
}

impl Slot {
    pub(super) fn whole(array: ArrayId, scalar: Scalar) -> Self {
        Self::Stored { backing: Backing::Array(array), scalar, at: constant(0_u32) }
    }

    pub(super) fn array(&self) -> Option<ArrayId> {
        match *self {
            Self::Stored { backing: Backing::Array(array), .. } => Some(array),
            _ => None,
        }
    }
}

impl Builder {
    pub(super) fn scalar_in(&self, slot: &Slot) -> Scalar {
        match slot {
            Slot::Operand(operand) => self.scalar_of(*operand),
            Slot::Local(local) => self.body().locals[*local],
            Slot::Stored { scalar, .. } => *scalar,
            Slot::Chosen(_, slots) => self.scalar_in(&slots[0]),
        }
    }

    pub(super) fn layout(&self, datum: &Datum) -> Layout {
        datum.map(|slot, _| self.scalar_in(slot))
    }

    /// The array that a leaf fills from end to end, if there is one.
    pub(super) fn filled_array(&self, slot: &Slot, count: Count) -> Option<ArrayId> {
        slot.array().filter(|&array| Some(self.body().arrays[array].len) == count)
    }

    pub(super) fn read(&self, slot: &Slot) -> Term<'_> {
        match *slot {
            Slot::Operand(operand) => self.term(operand),
            Slot::Local(local) => self.term(self.compute(Expression::Load(local))),
            Slot::Stored { backing: Backing::Array(array), at, .. } => {
                self.term(self.compute(Expression::Element(array, at)))
            }
            Slot::Stored { backing: Backing::Memory(memory), scalar, at } => {
                let (at, mut offsets) = (self.term(at), 0..);
                let word = |offset: u32| (at + at.number(offset)).apply(|at| Expression::Read(memory, at));
                Term::from_words(scalar, || word(offsets.next().unwrap_or_default()))
            }
            Slot::Chosen(index, ref slots) => {
                let index = self.term(index);
                let pick =
                    |earlier, (position, slot)| index.equals(index.number(position)).select(self.read(slot), earlier);
                (1_u32..).zip(&slots[1..]).fold(self.read(&slots[0]), pick)
            }
        }
    }

    pub(super) fn write(&self, slot: &Slot, value: Term<'_>) {
        match *slot {
            Slot::Local(local) => self.push(Statement::Store(local, value.operand)),
            Slot::Stored { backing: Backing::Array(array), at, .. } => {
                self.push(Statement::StoreElement { array, index: at, value: value.operand });
            }
            Slot::Chosen(index, ref slots) => {
                let index = self.term(index);
                for (position, slot) in (0_u32..).zip(slots) {
                    self.write(slot, index.equals(index.number(position)).select(value, self.read(slot)));
                }
            }
            // Only an element of an empty array has no storage, and its bounds check always fails.
            Slot::Operand(_) | Slot::Stored { .. } => {}
        }
    }

    /// The slot `index * stride` scalars further on.
    pub(super) fn advance(&self, slot: &Slot, index: Operand, stride: u32) -> Slot {
        let Slot::Stored { backing, scalar, at } = *slot else { return slot.clone() };
        let size = if matches!(backing, Backing::Memory(_)) { scalar.words() } else { 1 };
        let index = self.term(index);
        Slot::Stored { backing, scalar, at: (self.term(at) + index * index.number(stride * size)).operand }
    }

    /// An element of an array, a column of a matrix or a component of a vector, by a `U32` that has been checked.
    pub(super) fn element(&self, datum: &Datum, index: Operand) -> Datum {
        match datum {
            Tree::Array(len, element) => element.map(|slot, count| {
                // The bound lets the code generator keep a short table in registers.
                let bounded = || self.term(index).binary(BinaryOp::Min, self.term(constant(len.saturating_sub(1))));
                let is_table = matches!(slot, Slot::Stored { backing: Backing::Memory(Memory::Constants), .. });
                self.advance(slot, if is_table { bounded().operand } else { index }, count.unwrap_or(1))
            }),
            _ => match known(index).and_then(|index| datum.parts().get(index.bits() as usize)) {
                Some(part) => part.clone(),
                None => {
                    let mut parts: Vec<_> = datum.parts().iter().map(|part| part.leaves().into_iter()).collect();
                    let mut next = || parts.iter_mut().filter_map(Iterator::next).map(|leaf| leaf.0.clone()).collect();
                    datum.parts()[0].map(|_, _| Slot::Chosen(index, next()))
                }
            },
        }
    }

    /// Loads the scalars that are not in arrays.
    pub(super) fn load(&self, datum: &Datum) -> Datum {
        datum.map(|slot, count| if count.is_none() { Slot::Operand(self.read(slot).operand) } else { slot.clone() })
    }

    /// Reads every scalar, leaf by leaf.
    pub(super) fn terms(&self, datum: &Datum) -> Vec<Term<'_>> {
        let each = |(slot, count): (_, Count)| {
            (0..count.unwrap_or(1)).map(move |index| self.read(&self.advance(slot, constant(index), 1)))
        };
        datum.leaves().into_iter().flat_map(each).collect()
    }

    /// Reads a value that is one scalar.
    pub(super) fn only(&self, datum: &Datum) -> Term<'_> {
        let Tree::Leaf(slot) = datum else { unreachable!("the type checker saw a scalar") };
        self.read(slot)
    }

    /// Uninitialised storage for one leaf.
    pub(super) fn allocate(&self, scalar: Scalar, count: Count) -> Slot {
        match count {
            None => Slot::Local(self.local(scalar)),
            Some(0) => Slot::Operand(zero(scalar)),
            Some(len) => Slot::whole(self.array(scalar, len), scalar),
        }
    }

    pub(super) fn copy(&self, to: &Slot, from: &Slot, count: Count) {
        self.for_each_index(count.unwrap_or(1), |index| {
            let value = self.read(&self.advance(from, index, 1));
            self.write(&self.advance(to, index, 1), value);
        });
    }

    /// A copy of one leaf in new storage.
    pub(super) fn duplicate(&self, slot: &Slot, count: Count) -> Slot {
        let copy = self.allocate(self.scalar_in(slot), count);
        self.copy(&copy, slot, count);
        copy
    }

    /// Writes a value to a place that has room for all its targets. The two must not overlap in part.
    pub(super) fn store(&self, place: &Datum, value: &Datum) {
        let place = place.with_targets(&self.layout(value));
        for ((to, count), (from, _)) in place.leaves().into_iter().zip(value.leaves()) {
            self.copy(to, from, count);
        }
    }

    /// Adds storage to a place for the captures of the targets in `layout`.
    pub(super) fn grow(&self, place: &mut Datum, layout: &Layout) {
        let mut wanted = self.layout(place);
        if wanted.widen(layout) {
            *place = place.with_targets_or(&wanted, |&scalar, count| {
                // A copy reads the captures of every target, even those that were never stored, so they start as zero.
                let slot = self.allocate(scalar, count);
                self.in_prologue(|| self.copy(&slot, &Slot::Operand(zero(scalar)), count));
                slot
            });
        }
    }

    /// Storage for values of a layout.
    pub(super) fn place_for(&self, layout: &Layout) -> Datum {
        let mut place = layout.without_targets().map(|&scalar, count| self.allocate(scalar, count));
        self.grow(&mut place, layout);
        place
    }

    /// A leaf that holds these literals.
    pub(super) fn literals(&self, literals: &[Literal]) -> Slot {
        self.add_work(literals.len() / 16);
        let first = literals[0];
        if literals.iter().all(|&literal| literal == first) {
            return Slot::Operand(constant(first));
        }
        Slot::Stored {
            backing: Backing::Memory(Memory::Constants),
            scalar: first.ty(),
            at: constant(self.table(literals)),
        }
    }

    /// The literals in a leaf, if they are known.
    fn known_leaf(&self, slot: &Slot, count: Count) -> Option<Vec<Literal>> {
        match *slot {
            Slot::Operand(at) | Slot::Stored { backing: Backing::Memory(Memory::Constants), at, .. } => known(at)?,
            _ => return None,
        };
        (0..count.unwrap_or(1)).map(|index| known(self.read(&self.advance(slot, constant(index), 1)).operand)).collect()
    }

    /// An array of loaded elements, whose targets `layout` covers. A leaf that is known goes to constant memory.
    pub(super) fn array_of(&self, layout: &Layout, elements: &[Datum]) -> Datum {
        let elements: Vec<_> = elements.iter().map(|element| element.with_targets(layout)).collect();
        let mut leaves: Vec<_> = elements.iter().map(|element| element.leaves().into_iter()).collect();
        let len = elements.len() as u32;
        let element = layout.map(|&scalar, count| {
            let stride = count.unwrap_or(1);
            if stride * len == 0 {
                return Slot::Operand(zero(scalar));
            }
            let sources: Vec<_> = leaves.iter_mut().filter_map(Iterator::next).map(|leaf| leaf.0).collect();
            if let Some(known) = sources.iter().map(|slot| self.known_leaf(slot, count)).collect::<Option<Vec<_>>>() {
                return self.literals(&known.concat());
            }
            let array = self.allocate(scalar, Some(stride * len));
            for (index, source) in (0..len).zip(sources) {
                self.copy(&self.advance(&array, constant(index), stride), source, count);
            }
            array
        });
        Tree::Array(len, element.into())
    }

    /// An array of `len` copies of a loaded element.
    pub(super) fn repeated(&self, element: &Datum, len: u32) -> Datum {
        let element = element.map(|slot, count| match (slot, count) {
            (Slot::Stored { scalar, .. }, Some(stride)) => {
                let array = self.allocate(*scalar, Some(stride * len));
                self.for_each_index(len, |index| self.copy(&self.advance(&array, index, stride), slot, count));
                array
            }
            _ => slot.clone(),
        });
        Tree::Array(len, element.into())
    }

    /// A value whose leaves lie one after another in a memory, from a `U32` position onwards.
    pub(super) fn in_memory(&self, layout: &Layout, memory: Memory, start: Term<'_>) -> Datum {
        let mut offset = 0;
        layout.map(|&scalar, count| {
            if count == Some(0) {
                return Slot::Operand(zero(scalar));
            }
            let at = (start + start.number(offset)).operand;
            offset += scalar.words() * count.unwrap_or(1);
            Slot::Stored { backing: Backing::Memory(memory), scalar, at }
        })
    }
}
