//! Borrows the memory of writable textures for the length of a pass.
//!
//! A pass may draw into one part of a texture while it reads another, so each texture that is a target is locked once
//! and then split.

use super::texture::{Memory, Storage, Texture, try_read};
use crate::error::require;
use crate::{Error, Result};
use parking_lot::{RwLockReadGuard, RwLockWriteGuard};
use qlpipe_raster::{self as engine, Resource};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

/// Identifies the memory that a texture shares with its clones and views.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StorageId(usize);

fn storage_id(texture: &Texture) -> StorageId {
    StorageId(std::ptr::from_ref::<Storage>(&texture.0.storage).addr())
}

fn target_words(texture: &Texture) -> Range<usize> {
    texture.0.storage.layout.target_words(&texture.0.view)
}

/// The locks that a pass holds. Dropping them refreshes the borders of its targets.
pub(crate) struct Locks<'t> {
    targets: &'t [Texture],
    written: HashMap<StorageId, RwLockWriteGuard<'t, Vec<u32>>>,
    read: HashMap<StorageId, RwLockReadGuard<'t, Vec<u32>>>,
}

/// The parts of writable textures that draws may read, each with the position of its first word.
#[derive(Default)]
pub(crate) struct Readable<'m>(HashMap<StorageId, Vec<(usize, &'m [u32])>>);

impl<'t> Locks<'t> {
    pub fn acquire(targets: &'t [Texture], sampled: impl Iterator<Item = &'t Texture>) -> Result<Self> {
        let (mut written, mut read) = (HashMap::new(), HashMap::new());
        for target in targets {
            let layers = &target.0.view.layers;
            require!(layers.len() == 1, "{target:?} has {} layers: draw into one `layer` of it", layers.len());
            if let Entry::Vacant(entry) = written.entry(storage_id(target)) {
                entry.insert(target.0.storage.try_write()?);
            }
        }
        for texture in sampled {
            if let Memory::Writable(memory) = &texture.0.storage.memory
                && !written.contains_key(&storage_id(texture))
                && let Entry::Vacant(entry) = read.entry(storage_id(texture))
            {
                entry.insert(try_read(memory)?);
            }
        }
        Ok(Self { targets, written, read })
    }

    /// The engine's form of each target, in order, and all the memory that is left to be read.
    pub fn split(&mut self) -> Result<(Vec<engine::Target<'_>>, Readable<'_>)> {
        let mut readable: HashMap<_, _> = self.read.iter().map(|(&id, memory)| (id, vec![(0, &memory[..])])).collect();
        let mut borrowed = Vec::new();
        for (&id, memory) in &mut self.written {
            let mut own: Vec<_> = self.targets.iter().enumerate().filter(|(_, it)| storage_id(it) == id).collect();
            own.sort_by_key(|(_, target)| target_words(target).start);
            let (mut rest, mut start, parts) = (&mut memory[..], 0, readable.entry(id).or_default());
            for (index, target) in own {
                let words = target_words(target);
                require!(words.start >= start, "the pass draws into the same part of {target:?} twice");
                let (before, from_target) = rest.split_at_mut(words.start - start);
                let (within, after) = from_target.split_at_mut(words.len());
                parts.push((start, &*before));
                borrowed.push((index, target.0.storage.layout.target(&target.0.view, within)?));
                (rest, start) = (after, words.end);
            }
            parts.push((start, rest));
        }
        borrowed.sort_by_key(|(index, _)| *index);
        Ok((borrowed.into_iter().map(|(_, target)| target).collect(), Readable(readable)))
    }
}

impl Drop for Locks<'_> {
    fn drop(&mut self) {
        for target in self.targets {
            let memory = self.written.get_mut(&storage_id(target)).expect("every target is locked");
            target.0.storage.layout.refresh_borders(memory, target.0.view.levels.start, target.0.view.layers.clone());
        }
    }
}

impl<'m> Readable<'m> {
    /// What the engine reads for a texture that is bound to `name`.
    pub fn resource(&self, name: &str, texture: &'m Texture) -> Result<Resource<'m>> {
        let (binding, Range { start, end }) = (&texture.0.binding, texture.0.binding.words.clone());
        let words = match &texture.0.storage.memory {
            Memory::Constant(memory) => Some(&memory[start..end]),
            Memory::Writable(_) => self.0[&storage_id(texture)]
                .iter()
                .find_map(|&(first, part)| part.get(start.checked_sub(first)?..end - first)),
        };
        let overlaps = || {
            Error::Invalid(format!(
                "the pass draws into the texture that `{name}` reads: bind a view of other levels, or of other layers \
                 of one level"
            ))
        };
        Ok(Resource { words: words.ok_or_else(overlaps)?, descriptor: Some(&binding.descriptor) })
    }
}
