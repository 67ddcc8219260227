//! A persistent array, so that each path through a function can keep its own variables without copying them all.

use std::rc::Rc;

/// A binary trie whose root holds index 0, and whose children hold the odd and the even indices. Clones share nodes.
#[derive(Clone, Default)]
pub(super) struct Variables<T>(Option<Rc<(T, [Self; 2])>>);

impl<T: Copy + Default + PartialEq> Variables<T> {
    /// The default, unless it has been set.
    pub fn get(&self, index: usize) -> T {
        match (self.0.as_deref(), index.checked_sub(1)) {
            (None, _) => T::default(),
            (Some((value, _)), None) => *value,
            (Some((_, children)), Some(rest)) => children[rest % 2].get(rest / 2),
        }
    }

    pub fn set(&mut self, index: usize, value: T) {
        let (own, children) = Rc::make_mut(self.0.get_or_insert_default());
        match index.checked_sub(1) {
            None => *own = value,
            Some(rest) => children[rest % 2].set(rest / 2, value),
        }
    }

    /// Each index and value that differs from `earlier`. The time grows with the changes since they were one array.
    pub fn changes_since(&self, earlier: &Self) -> Vec<(usize, T)> {
        let (empty, mut changes) = (Self::default(), Vec::new());
        let mut pending = vec![([self, earlier], 0, 1)];
        while let Some((pair @ [new, old], index, stride)) = pending.pop() {
            if new.0.as_ref().map(Rc::as_ptr) != old.0.as_ref().map(Rc::as_ptr) {
                changes.extend((new.get(0) != old.get(0)).then(|| (index, new.get(0))));
                for side in 0..2 {
                    let children = pair.map(|trie| trie.0.as_ref().map_or(&empty, |node| &node.1[side]));
                    pending.push((children, index + stride * (side + 1), 2 * stride));
                }
            }
        }
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clone_changes_alone_and_knows_its_changes() {
        let mut first = Variables::default();
        (0..50).for_each(|index| first.set(index, index));
        let mut second = first.clone();
        for (index, value) in [(0, 7), (20, 20), (37, 1), (1000, 2)] {
            second.set(index, value);
        }
        let mut changes = second.changes_since(&first);
        changes.sort_unstable();
        assert_eq!(changes, [(0, 7), (37, 1), (1000, 2)]);
        assert_eq!([first.get(37), first.get(1000), second.get(49)], [37, 0, 49]);
    }
}
