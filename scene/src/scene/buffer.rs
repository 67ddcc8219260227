//! The storage buffers of a scene, and the copies from which a frame can start again.

use qlpipe_api::{Buffer, Type};

use crate::error::Result;

/// A position in a scene's list of buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BufferId(pub usize);

pub(crate) struct SceneBuffer {
    /// Absent if it is written out among the uniforms of the one draw or dispatch that has it.
    pub name: Option<String>,
    pub element: Type,
    /// The axes of its elements in a file.
    pub shape: Vec<usize>,
    /// Draws and dispatches keep this handle, so its contents must change in place.
    pub memory: Buffer,
    /// Whether a frame goes on with what the one before left.
    is_kept: bool,
    /// Whether it starts as zeros.
    starts_zeroed: bool,
    /// What it starts as, if a frame changes it and that is not zeros.
    initial: Option<Buffer>,
    pub(super) is_written: bool,
    is_bound: bool,
    /// Whether a frame may have changed it since it was last reset.
    is_dirty: bool,
    /// What it held when the current frame began.
    saved: Option<Buffer>,
}

impl SceneBuffer {
    pub fn new(
        name: Option<String>,
        element: Type,
        shape: Vec<usize>,
        contents: Option<Buffer>,
        is_kept: bool,
    ) -> Result<Self> {
        let starts_zeroed = contents.is_none();
        let bytes = shape.iter().fold(element.buffer_size() as usize, |bytes, &side| bytes.saturating_mul(side));
        let memory = contents.map_or_else(|| Buffer::zeroed(bytes), Ok)?;
        Ok(Self {
            name,
            element,
            shape,
            memory,
            is_kept,
            starts_zeroed,
            initial: None,
            is_written: false,
            is_bound: false,
            is_dirty: false,
            saved: None,
        })
    }

    /// How many elements it has.
    pub fn length(&self) -> u32 {
        (self.memory.size() / self.element.buffer_size() as usize) as u32
    }

    /// Notes that a shader binds it.
    pub fn mark_bound(&mut self) {
        self.is_bound = true;
    }

    /// Notes that frames change it.
    pub fn mark_written(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_written, true) && !self.starts_zeroed {
            self.initial = Some(self.memory.duplicate()?);
        }
        Ok(())
    }

    /// Whether shaders can see what an earlier frame wrote to it.
    pub(super) fn has_feedback(&self) -> bool {
        self.is_kept && self.is_written && self.is_bound
    }

    /// Stores an occlusion count in one of its integers, or the most that this can hold.
    pub(super) fn store_count(&self, index: u32, count: u64) -> Result<()> {
        let bytes = self.element.buffer_size() as usize;
        let is_signed = matches!(self.element, Type::Scalar(scalar) if scalar.is_signed());
        let most = u64::MAX >> (64 - 8 * bytes + usize::from(is_signed));
        Ok(self.memory.write(index as usize * bytes, &count.min(most).to_le_bytes()[..bytes])?)
    }

    /// Called before the passes of each frame.
    pub(super) fn begin_frame(&mut self) -> Result<()> {
        if !self.is_kept {
            self.reset()?;
        }
        self.is_dirty = self.is_written;
        Ok(())
    }

    /// Goes back to before the first frame.
    pub(super) fn reset(&mut self) -> Result<()> {
        match &self.initial {
            _ if !self.is_dirty => {}
            Some(initial) => self.memory.copy_from(initial)?,
            None => self.memory.clear(),
        }
        self.is_dirty = false;
        Ok(())
    }

    /// Makes what it holds now the start of the next frame.
    pub(super) fn save(&mut self) -> Result<()> {
        match &self.saved {
            _ if !self.has_feedback() => {}
            Some(saved) => saved.copy_from(&self.memory)?,
            None => self.saved = Some(self.memory.duplicate()?),
        }
        Ok(())
    }

    /// Goes back to the start of the frame.
    pub(super) fn restore(&self) -> Result<()> {
        Ok(self.saved.iter().try_for_each(|saved| self.memory.copy_from(saved))?)
    }
}
