//! What a case can reach outside itself, offered alike to generated code and to the interpreter.

use qlpipe::glam::UVec3;
use qlpipe::{Format, HostFunction, HostFunctions, Image, Literal, Mipmaps, Sampler, Texture, Type, Value};
use qlpipe_jit::state::{Texels, TextureState};
use qlpipe_lang::mir::Function;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// The elements of every slice, which is a `Slice[UVec3]`.
const SLICE: [[u32; 3]; 5] = [[3, 1, 4], [1, 5, 9], [u32::MAX, 6, 5], [0, 0, 0], [8, 1 << 31, 7]];

/// The columns and rows of every texture, which is a `Texture2D` with the default format and sampler.
const TEXTURE_SIZE: [u32; 2] = [5, 3];

fn texel(x: u32, y: u32) -> u32 {
    (x % TEXTURE_SIZE[0] * 7 + y % TEXTURE_SIZE[1]).wrapping_mul(0x9e37_79b9)
}

/// What a draw is given for a resource of this type.
pub fn resource(ty: &Type) -> qlpipe::Result<Value> {
    if let Type::Slice(_) = ty {
        return Ok(SLICE.map(UVec3::from).into());
    }
    let [width, height] = TEXTURE_SIZE;
    let pixels: Vec<_> = (0..width * height).map(|at| texel(at % width, at / width)).collect();
    Ok(Texture::new(&Image::from_pixels(width, height, Format::Rgba8, &pixels)?, Mipmaps::None)?.into())
}

/// The same for the interpreter. A texture is laid out as `std.texture` says: a header, then texels with a border.
pub fn resource_words(ty: &Type) -> Vec<u32> {
    if let Type::Slice(_) = ty {
        return [&[SLICE.len() as u32], SLICE.as_flattened()].concat();
    }
    let [width, height] = TEXTURE_SIZE;
    let header = [0, 0, 0, 0, 8, width + 2, (width as f32).to_bits(), (height as f32).to_bits()];
    let rows = (height - 1..=2 * height).flat_map(|y| (width - 1..=2 * width).map(move |x| texel(x, y)));
    header.into_iter().chain(rows).collect()
}

pub fn texture_state() -> u32 {
    TextureState { texels: Texels::Bytes, sampler: Sampler::default() }.word()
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
