//! Storage images in random formats, with lanes diverging, against the interpreter.

use crate::rendering::machines;
use qlpipe::*;
use qlpipe_mir::arena::Handle;
use qlpipe_mir::interpret::{Host, Interpreter};
use qlpipe_mir::{BufferId, ResourceId};

const SIZE: [u32; 3] = [11, 3, 2];
/// One more than the image on each axis, so that some invocations are outside it.
const WORKGROUP: usize = 12 * 4 * 3;
/// The word of a descriptor that holds the pitch of level 0.
const FIRST_PITCH: usize = 13;

/// The shader's buffer and then its image's, and the image's state and descriptor.
struct Memory {
    buffers: [Vec<u8>; 2],
    state: Vec<u32>,
    descriptor: Vec<u32>,
}

impl Host for Memory {
    fn buffer(&mut self, buffer: BufferId) -> &mut [u8] {
        &mut self.buffers[buffer.index()]
    }

    fn resource_state(&mut self, _: ResourceId, word: u32) -> u32 {
        self.state[word as usize]
    }

    fn resource_descriptor(&mut self, _: ResourceId, word: u32) -> u32 {
        self.descriptor[word as usize]
    }
}

/// Each invocation changes its own texel, in one of two ways or not at all, and reports what it then holds.
fn source(dimension: Dimension, format: Format) -> String {
    let (prefix, bits) = match format.scalar() {
        Scalar::F32 => ("", "float_bits_to_uint"),
        Scalar::I32 => ("I", "uvec4"),
        _ => ("U", "uvec4"),
    };
    let other = if format.supports(Usage::ATOMIC) { "atomic_max(at, old.x / 2 + 9)" } else { "store(at, old / 3)" };
    format!(
        "@uniform static image: {prefix}Image{dimension}\n@uniform static results: Buffer[UVec4]
        @compute @workgroup_size(12, 4, 3) fn change(@local_id at: IVec3, @local_index index: I32) {{
            let old = image.load(at)
            if index % 5 < 2 {{ image.store(at, old.wzyx * 3 - old) }} else if index % 5 > 2 {{ image.{other}; }}
            results[index] = {bits}(image.load(at))
        }}"
    )
}

#[test]
fn storage_images_match_the_interpreter() {
    let mut random = fastrand::Rng::with_seed(2);
    let formats: Vec<_> = Format::ALL.iter().copied().filter(|format| format.supports(Usage::STORAGE)).collect();
    for (turn, format) in random.choose_multiple(formats, 10).into_iter().chain([Format::R32Sint]).enumerate() {
        let dimension = [Dimension::D3, Dimension::D2Array][turn % 2];
        let flat = TextureDescription::new(SIZE[0], SIZE[1], format);
        let texture = Texture::blank(TextureDescription { dimension, layers: SIZE[2], ..flat }).unwrap();
        for layer in 0..SIZE[2] {
            let mut image = Image::new(SIZE[0], SIZE[1], format).unwrap();
            random.fill(image.bytes_mut());
            texture.layer(layer).unwrap().write(&image).unwrap();
        }
        let shader = Shader::compile("a.ql", &source(dimension, format)).unwrap();

        // The image's buffer has the index 1, and starts a row into its memory.
        let [state, descriptor, words] = texture.words(Sampler::default()).unwrap();
        let texels = words[descriptor[FIRST_PITCH] as usize..].iter().flat_map(|word| word.to_le_bytes()).collect();
        let mut memory =
            Memory { buffers: [vec![0; 16 * WORKGROUP], texels], state: [state, vec![1]].concat(), descriptor };
        let linked = shader.mir().linked();
        let stage = linked.compute.as_ref().unwrap();
        Interpreter::new(&linked.module).run_workgroup(stage, [0; 3], [1; 3], &mut memory).unwrap();
        assert!(memory.buffers[0].iter().any(|&byte| byte > 1), "{format:?} read nothing");

        for machine in machines(3 * turn, 3) {
            let renderer =
                Renderer::for_machine(machine, Options { cache: CodeCache::Off, ..Options::default() }).unwrap();
            let pipeline = renderer.pipeline(&shader).texture("image", format, Sampler::default()).build().unwrap();
            let results = Buffer::zeroed(16 * WORKGROUP).unwrap();
            let dispatch = Dispatch::new(&pipeline).with("image", texture.duplicate().unwrap()).unwrap();
            renderer.compute(ComputePass::new(), [&dispatch.with("results", &results).unwrap()]).unwrap();
            assert!(results.read::<u8>() == memory.buffers[0], "{format:?} on {machine:?}");
        }
    }
}
