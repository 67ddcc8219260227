//! Finds the vertices that are at the same position.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use glam::Vec3;
use hashbrown::HashTable;

/// Numbers distinct positions in order of first appearance, so the hash seed never shows in the result.
pub(super) struct Welder {
    /// Indices into `positions`, which take a third of the memory that keys would.
    table: HashTable<u32>,
    hasher: RandomState,
    positions: Vec<Vec3>,
}

/// Equal for equal positions. Adding zero turns -0 into +0.
pub(super) fn position_key(position: Vec3) -> [u32; 3] {
    (position + Vec3::ZERO).to_array().map(f32::to_bits)
}

impl Welder {
    pub(super) fn with_capacity(positions: usize) -> Self {
        Self {
            table: HashTable::with_capacity(positions),
            hasher: RandomState::default(),
            positions: Vec::with_capacity(positions),
        }
    }

    pub(super) fn index_of(&mut self, position: Vec3) -> u32 {
        let Self { table, hasher, positions } = self;
        let hash = |[x, y, z]: [u32; 3]| hasher.hash_one((x, y, z));
        let stored = |index: &u32| position_key(positions[*index as usize]);
        let key = position_key(position);
        let next = positions.len() as u32;
        let entry = table.entry(hash(key), |index| stored(index) == key, |index| hash(stored(index)));
        let index = *entry.or_insert(next).get();
        if index == next {
            positions.push(position);
        }
        index
    }

    pub(super) fn into_positions(self) -> Vec<Vec3> {
        self.positions
    }
}
