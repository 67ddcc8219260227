//! What a case can reach outside itself, offered alike to generated code and to the interpreter.

use qlpipe::glam::UVec3;
use qlpipe::{
    Dimension, Filter, Filters, Format, HostFunction, HostFunctions, Image, Literal, Mipmaps, Sampler, TexelFilter,
    Texture, Type, Value, Wrap,
};
use qlpipe_lang::mir::{Function, Resource};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// The elements of every slice, which is a `Slice[UVec3]`.
const SLICE: [[u32; 3]; 5] = [[3, 1, 4], [1, 5, 9], [u32::MAX, 6, 5], [0, 0, 0], [8, 1 << 31, 7]];

/// The format, sampler and size of a texture. Each word of a name such as `bilinear_clamp` changes one of them.
pub fn texture_kind(name: &str) -> (Format, Sampler, [u32; 2]) {
    let (mut format, mut sampler, mut size) = (Format::Rgba8, Sampler::default(), [5, 3]);
    for word in name.split('_') {
        match word {
            "srgb" => format = Format::Rgba8Srgb,
            "single" => format = Format::R32Float,
            "floats" => format = Format::Rgba32Float,
            "halves" => format = Format::Rgba16Float,
            "snorm" => format = Format::R8Snorm,
            "packed" => format = Format::B5G6R5Unorm,
            "separate" => {
                sampler.filter = Filter::Separate(Filters { magnify: TexelFilter::Nearest, ..Filters::default() })
            }
            "border" => {
                sampler = Sampler { wrap: [Wrap::Border, Wrap::MirrorOnce], border: [0.3, 1.0, 0.0, 0.7], ..sampler }
            }
            "nearest" => sampler.filter = Filter::Nearest,
            "bilinear" => sampler.filter = Filter::Bilinear,
            "anisotropic" => sampler.filter = Filter::Anisotropic(3),
            "clamp" => sampler.wrap = [Wrap::Clamp; 2],
            "mirror" => sampler.wrap = [Wrap::Mirror, Wrap::Repeat],
            "large" => size = [75, 21],
            "even" => size = [32, 16],
            _ => {}
        }
    }
    (format, sampler, size)
}

fn texture(resource: &Resource) -> Texture {
    let ((format, _, [width, height]), mut random) = (texture_kind(&resource.name), fastrand::Rng::with_seed(1));
    let mut image = |width| {
        let mut image = Image::new(width, height, Format::Rgba32Float).unwrap();
        image.words_mut().fill_with(|| random.f32().to_bits());
        image.converted(format).unwrap()
    };
    let Type::Texture(ty) = resource.ty else { panic!("`{}` is no texture", resource.name) };
    let layers: Vec<_> = match ty.dimension {
        Dimension::Cube => [height; 6].map(image).into(),
        Dimension::D2 => vec![image(width)],
        _ => [width; 3].map(image).into(),
    };
    Texture::from_layers(ty.dimension, &layers.iter().collect::<Vec<_>>(), Mipmaps::Generate).unwrap()
}

/// What every buffer starts with. It is a `Buffer[UVec4]` with 32 cells to a row, so that a helper has its own too.
pub fn buffer_words() -> Vec<u32> {
    (0..4 * 1024).map(|word: u32| word.wrapping_mul(0x9e37_79b9) >> 20).collect()
}

pub fn is_slice(resource: &Resource) -> bool {
    matches!(resource.ty, Type::Slice(_))
}

/// What a draw is given for a resource.
pub fn resource(resource: &Resource) -> Value {
    if is_slice(resource) { SLICE.map(UVec3::from).into() } else { texture(resource).into() }
}

/// The same for the interpreter: its state, its descriptor and its words.
pub fn resource_words(resource: &Resource) -> [Vec<u32>; 3] {
    if is_slice(resource) {
        return [Vec::new(), Vec::new(), [&[SLICE.len() as u32], SLICE.as_flattened()].concat()];
    }
    texture(resource).words(texture_kind(&resource.name).1).unwrap()
}

type OnWords = Box<dyn Fn(&[u64]) -> u64>;

#[derive(Default)]
pub struct Callbacks {
    pub functions: HostFunctions,
    on_words: HashMap<&'static str, OnWords>,
    recorded: Arc<Mutex<Vec<u32>>>,
}

impl Callbacks {
    pub fn new() -> Self {
        let callbacks = Self::default();
        let recorded = Arc::clone(&callbacks.recorded);
        callbacks
            .with("record", move |word: u32| {
                recorded.lock().unwrap().push(word);
                word.rotate_left(7) ^ 0x55
            })
            .with("scramble", |word: u32| word.wrapping_mul(0x9e37_79b9) >> 5)
            .with("low_byte", |number: i32| number as i8)
            .with("is_odd", |number: u64| number % 2 == 1)
            .with("float_word", f32::to_bits)
            .with("gather", |a: i8, b: u16, c: i64, d: f32, e: f64, f: bool| {
                f64::from(a) + f64::from(b) * 0.5 + c as f64 * 0.25 + f64::from(d) * if f { e } else { -e }
            })
    }

    fn with<Parameters>(mut self, name: &'static str, function: impl HostFunction<Parameters> + Clone) -> Self {
        self.functions = self.functions.register(name, function.clone());
        self.on_words.insert(name, Box::new(move |words| function.call(words)));
        self
    }

    /// Makes a call for the interpreter.
    pub fn call(&self, function: &Function, arguments: &[Literal]) -> Option<Literal> {
        let words: Vec<_> = arguments.iter().map(|argument| argument.bits()).collect();
        let bits = self.on_words[function.name.as_str()](&words);
        function.signature.results.first().map(|&ty| Literal::from_bits(ty, bits))
    }

    /// The arguments that `record` has had since this was last called. They are sorted, as calls have no order.
    pub fn take_recorded(&self) -> Vec<u32> {
        let mut recorded = std::mem::take(&mut *self.recorded.lock().unwrap());
        recorded.sort_unstable();
        recorded
    }
}
