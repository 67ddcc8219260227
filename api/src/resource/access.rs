//! Borrows the memory of writable textures for the length of a pass or a dispatch.
//!
//! A pass may write one part of a texture while it samples another, so each texture that is written is locked once and
//! then split.

use super::allocation::TexelWords;
use super::texture::Texture;
use super::texture_storage::{Memory, Storage, try_read};
use crate::error::require;
use crate::{Error, Result};
use parking_lot::{RwLockReadGuard, RwLockWriteGuard};
use qlpipe_raster::{self as engine, Resource, StorageBuffer};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

/// Identifies the memory that a texture shares with its clones and views.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StorageId(usize);

fn storage_id(texture: &Texture) -> StorageId {
    StorageId(std::ptr::from_ref::<Storage>(&texture.0.storage).addr())
}

fn written_words(texture: &Texture) -> Range<usize> {
    texture.0.storage.layout.written_words(&texture.0.view)
}

/// How a shader uses a texture that is bound to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Sampled,
    Stored,
}

/// A texture that is locked for writing.
struct Written<'t> {
    memory: RwLockWriteGuard<'t, TexelWords>,
    /// The views that are written, each with its position among the targets unless it is a storage image.
    views: Vec<(&'t Texture, Option<usize>)>,
}

/// The locks that a pass holds. Dropping them refreshes the borders of what it wrote.
#[derive(Default)]
pub(crate) struct Locks<'t> {
    written: HashMap<StorageId, Written<'t>>,
    read: HashMap<StorageId, RwLockReadGuard<'t, TexelWords>>,
}

/// The parts of writable textures that shaders may use, each with the position of its first word.
#[derive(Default)]
pub(crate) struct Borrowed<'m> {
    sampled: HashMap<StorageId, Vec<(usize, &'m [u32])>>,
    stored: HashMap<StorageId, Vec<(usize, StorageBuffer<'m>)>>,
}

impl<'t> Locks<'t> {
    pub fn acquire(targets: &'t [Texture], bound: impl Iterator<Item = (&'t Texture, Access)>) -> Result<Self> {
        let (mut locks, mut sampled) = (Self::default(), Vec::new());
        for (index, target) in targets.iter().enumerate() {
            let layers = &target.0.view.layers;
            require!(layers.len() == 1, "{target:?} has {} layers: draw into one `layer` of it", layers.len());
            locks.write(target, Some(index))?;
        }
        for (texture, access) in bound {
            match (&texture.0.storage.memory, access) {
                (_, Access::Stored) => locks.write(texture, None)?,
                (Memory::Writable(memory), Access::Sampled) => sampled.push((storage_id(texture), memory)),
                (Memory::Constant(_), Access::Sampled) => {}
            }
        }
        for (id, memory) in sampled {
            if let (false, Entry::Vacant(entry)) = (locks.written.contains_key(&id), locks.read.entry(id)) {
                entry.insert(try_read(memory)?);
            }
        }
        Ok(locks)
    }

    fn write(&mut self, texture: &'t Texture, target: Option<usize>) -> Result<()> {
        let written = match self.written.entry(storage_id(texture)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Written { memory: texture.0.storage.try_write()?, views: Vec::new() }),
        };
        let is_known = |&(own, role): &(&Texture, _)| role == target && own.0.view == texture.0.view;
        if !written.views.iter().any(is_known) {
            written.views.push((texture, target));
        }
        Ok(())
    }

    /// The engine's form of each target, in order, and all the memory that is left for shaders.
    pub fn split(&mut self) -> Result<(Vec<engine::Target<'_>>, Borrowed<'_>)> {
        let sampled = self.read.iter().map(|(&id, memory)| (id, vec![(0, &memory[..])])).collect();
        let (mut targets, mut borrowed) = (Vec::new(), Borrowed { sampled, ..Borrowed::default() });
        for (&id, Written { memory, views }) in &mut self.written {
            let (mut rest, mut start, sampled) = (&mut memory[..], 0, borrowed.sampled.entry(id).or_default());
            for (words, texture, target) in disjoint_parts(views)? {
                let (before, from_part) = rest.split_at_mut(words.start - start);
                let (part, after) = from_part.split_at_mut(words.len());
                sampled.push((start, &*before));
                if let Some(index) = target {
                    targets.push((index, texture.0.storage.layout.target(&texture.0.view, part)?));
                } else {
                    require!(
                        size_of_val(part) <= StorageBuffer::MAX_BYTES,
                        "a storage image cannot take 2 GiB or more"
                    );
                    borrowed.stored.entry(id).or_default().push((words.start, StorageBuffer::exclusive(part)));
                }
                (rest, start) = (after, words.end);
            }
            sampled.push((start, rest));
        }
        targets.sort_by_key(|(index, _)| *index);
        Ok((targets.into_iter().map(|(_, target)| target).collect(), borrowed))
    }
}

/// Some words that are written, a view that has them, and its position if it is a target.
type Part<'t> = (Range<usize>, &'t Texture, Option<usize>);

/// The words of the views in order, with storage images that overlap joined.
fn disjoint_parts<'t>(views: &[(&'t Texture, Option<usize>)]) -> Result<Vec<Part<'t>>> {
    let mut sorted: Vec<Part<'t>> = views.iter().map(|&(view, target)| (written_words(view), view, target)).collect();
    sorted.sort_by_key(|(words, ..)| words.start);
    let mut parts: Vec<Part<'t>> = Vec::new();
    for (words, texture, target) in sorted {
        match parts.last_mut().filter(|(earlier, ..)| words.start < earlier.end) {
            None => parts.push((words, texture, target)),
            Some((earlier, _, None)) if target.is_none() => earlier.end = earlier.end.max(words.end),
            Some(_) => return Err(Error::Invalid(format!("the pass writes the same part of {texture:?} twice"))),
        }
    }
    Ok(parts)
}

impl Drop for Locks<'_> {
    fn drop(&mut self) {
        for Written { memory, views } in self.written.values_mut() {
            for (Texture(own), _) in views {
                own.storage.layout.refresh_borders(memory, own.view.levels.start, own.view.layers.clone());
            }
        }
    }
}

impl<'m> Borrowed<'m> {
    /// What the engine reads for a texture that is bound to `name`.
    pub fn resource(&self, name: &str, texture: &'m Texture, access: Access) -> Result<Resource<'m>> {
        let (binding, Range { start, end }) = (&texture.0.binding, texture.0.binding.words.clone());
        let words = match &texture.0.storage.memory {
            // A storage image is read through its storage buffer.
            _ if access == Access::Stored => Some(Resource::UNUSED.words),
            Memory::Constant(memory) => Some(&memory[start..end]),
            Memory::Writable(_) => self.sampled[&storage_id(texture)]
                .iter()
                .find_map(|&(first, part)| part.get(start.checked_sub(first)?..end - first)),
        };
        let overlaps = || {
            Error::Invalid(format!(
                "the pass draws into or stores to the texture that `{name}` samples: bind a view of other levels, or \
                 of other layers of one level"
            ))
        };
        Ok(Resource { words: words.ok_or_else(overlaps)?, descriptor: Some(binding.descriptor.padded()) })
    }

    /// The buffer of a texture that was locked as [`Access::Stored`].
    pub fn buffer(&self, texture: &Texture) -> StorageBuffer<'m> {
        let (words, parts) = (written_words(texture), &self.stored[&storage_id(texture)]);
        let &(first, buffer) = parts.iter().rfind(|(first, _)| *first <= words.start).expect("its words were borrowed");
        buffer.part((words.start - first) * size_of::<u32>()..(words.end - first) * size_of::<u32>())
    }
}
