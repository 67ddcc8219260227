//! Copies the attributes of a meshlet that reaches the end of a vertex buffer, or beyond it, so that the kernel itself
//! needs no bounds checks.

use crate::assembly::Meshlet;
use crate::context::{DrawContext, VertexStreams};
use crate::record::{Rate, VertexBuffer};
use qlpipe_jit::abi::{MAX_LANES, Stream};

/// The element of the copies that each vertex of a meshlet has.
pub(super) static ELEMENTS: [u32; Meshlet::MAX_VERTICES + MAX_LANES] = {
    let (mut elements, mut at) = ([0; _], 0);
    while at < elements.len() {
        elements[at] = at as u32;
        at += 1;
    }
    elements
};

/// The copies, one attribute after another. A value that lies beyond its buffer is zeros.
#[derive(Default)]
pub(super) struct Staging(Vec<u8>);

impl Staging {
    /// The streams are valid until it is next used.
    #[cold]
    pub fn copy(&mut self, draw: &DrawContext<'_>, meshlet: &Meshlet, instance: u32) -> Vec<Stream> {
        let mut starts = Vec::new();
        let attributes = || draw.streams.buffers.iter().zip(VertexStreams::loaded_bytes(draw.pipeline));
        self.0.clear();
        for ((buffer, loaded), id) in attributes().zip(draw.pipeline.shader.attributes.handles()) {
            let format = draw.pipeline.state.attributes.get(&id);
            let size =
                loaded.min(format.map_or(buffer.components as usize * size_of::<u32>(), |format| format.bytes()));
            let element = buffer.rate.element(instance, draw.streams.first_instance);
            let indices = element.as_ref().map_or(meshlet.padded_indices(), std::slice::from_ref);
            let start = self.0.len();
            self.0.resize(start + indices.len() * loaded, 0);
            for (copy, &index) in self.0[start..].chunks_mut(loaded).zip(indices) {
                let value =
                    buffer.bytes.get(index as usize * buffer.stride as usize..).and_then(|rest| rest.get(..size));
                value.into_iter().for_each(|value| copy[..size].copy_from_slice(value));
            }
            starts.push(start);
        }
        let stream = |((buffer, loaded), start): ((&VertexBuffer<'_>, usize), usize)| Stream {
            start: self.0[start..].as_ptr(),
            vertex_stride: if buffer.rate == Rate::Vertex { loaded as u32 } else { 0 },
            instance_stride: 0,
            components: buffer.components,
        };
        attributes().zip(starts).map(stream).collect()
    }
}
