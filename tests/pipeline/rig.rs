//! The machine shapes that every test runs on, and short ways to draw and compare.

use crate::scalar_codec::Codec;
use qlpipe::glam::{Vec2, Vec4, vec2, vec4};
use qlpipe::*;
use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::Once;

/// A vertex stage that takes clip-space positions as they are.
pub const PLACE: &str = "@vertex fn place(position: Vec4) -> Vec4 { position }\n";

/// A fragment stage of one colour.
pub const TINT: &str = "@uniform static tint: Vec4 = vec4(1.0)\n@fragment fn shade() -> Vec4 { tint }\n";

/// For a test that the shape cannot affect. Like the others, it really compiles, and leaves the user's cache alone.
pub fn any_renderer() -> Renderer {
    Renderer::with_options(Options { cache: CodeCache::Off, ..Options::default() }).unwrap()
}

/// A renderer for each width. Register and thread counts differ among them, and from one test to the next.
pub fn renderers_with(options: &Options) -> Vec<Renderer> {
    const REGISTERS: [Option<Registers>; 5] =
        [None, Some(Registers::One), Some(Registers::Four), Some(Registers::Two), Some(Registers::Three)];
    static NOTICE: Once = Once::new();
    let widest = Width::widest();
    if widest < Width::Bits512 {
        // Not `eprintln!`, which the test runner hides.
        let notice = format!("skipped: instructions wider than {widest}; the wider IR runs on those that there are\n");
        NOTICE.call_once(|| std::io::stderr().write_all(notice.as_bytes()).unwrap());
    }
    let turn: usize = std::thread::current().name().unwrap_or_default().bytes().map(usize::from).sum();
    let renderer = |(index, width): (usize, Width)| {
        let registers = REGISTERS[(turn + index) % REGISTERS.len()];
        let threads = NonZeroUsize::new([1, 2, 7][(turn + index) % 3]);
        let machine = Machine { width, instructions: width.min(widest), registers };
        Renderer::for_machine(machine, Options { threads, cache: CodeCache::Off, ..options.clone() }).unwrap()
    };
    Width::ALL.into_iter().enumerate().map(renderer).collect()
}

/// Runs `test` on each shape. Whatever it returns must be the same on all of them.
pub fn on_every_shape<T: PartialEq>(mut test: impl FnMut(&Renderer) -> T) {
    let mut first = None;
    for renderer in renderers_with(&Options::default()) {
        println!("{:?} on {} threads", renderer.machine(), renderer.threads());
        let result = test(&renderer);
        assert!(first.as_ref().is_none_or(|first| *first == result), "the result differs from the first shape's");
        first = Some(result);
    }
}

#[track_caller]
pub fn shader(parts: &[&str]) -> Shader {
    Shader::compile("test.ql", &parts.concat()).unwrap()
}

/// A pipeline with one target of four floats.
pub fn float_pipeline<'a>(renderer: &'a Renderer, shader: &Shader) -> PipelineBuilder<'a> {
    renderer.pipeline(shader).targets([Format::Rgba32Float])
}

/// Renders into an image of four floats that starts at zero.
pub fn try_render(renderer: &Renderer, [width, height]: [u32; 2], draws: &[Draw]) -> Result<Image> {
    let mut image = Image::new(width, height, Format::Rgba32Float)?;
    renderer.render(Pass::new().color(&mut image, Vec4::ZERO), draws)?;
    Ok(image)
}

#[track_caller]
pub fn render(renderer: &Renderer, size: [u32; 2], draws: &[Draw]) -> Image {
    try_render(renderer, size, draws).unwrap()
}

/// A pixel of an image of four floats.
pub fn pixel(image: &Image, x: u32, y: u32) -> Vec4 {
    Vec4::from_slice(&image.floats()[4 * (y * image.size().x + x) as usize..])
}

pub fn each_pixel([width, height]: [u32; 2]) -> impl Iterator<Item = (u32, u32)> {
    (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
}

pub fn centre(x: u32, y: u32) -> Vec2 {
    vec2(x as f32, y as f32) + 0.5
}

/// Compares each pixel of an image of four floats.
#[track_caller]
pub fn assert_pixels(image: &Image, tolerance: f32, expected: impl Fn(u32, u32) -> Vec4) {
    for (x, y) in each_pixel(image.size().into()) {
        let (found, expected) = (pixel(image, x, y), expected(x, y));
        assert!(found.abs_diff_eq(expected, tolerance), "pixel {x},{y} is {found}, not {expected}");
    }
}

/// One in every channel where `holds`, and otherwise zero.
pub fn lit(holds: bool) -> Vec4 {
    Vec4::splat(f32::from(u8::from(holds)))
}

/// The clip-space position, with w = 1, of a point given in pixels.
pub fn at([width, height]: [u32; 2], point: Vec2, depth: f32) -> Vec4 {
    vec4(2.0 * point.x / width as f32 - 1.0, 1.0 - 2.0 * point.y / height as f32, depth, 1.0)
}

pub fn mesh(topology: Topology, positions: &[Vec4]) -> Mesh {
    Mesh::new(topology).attribute("position", positions)
}

/// Two front-facing triangles over the whole viewport, whose depth runs from `left` to `right`.
pub fn ramp(left: f32, right: f32) -> Mesh {
    let corners = [(-1.0, 1.0, left), (-1.0, -1.0, left), (1.0, 1.0, right), (1.0, -1.0, right)];
    mesh(Topology::TriangleStrip, &corners.map(|(x, y, depth)| vec4(x, y, depth, 1.0)))
}

pub fn sheet(depth: f32) -> Mesh {
    ramp(depth, depth)
}

pub fn between(random: &mut fastrand::Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * random.f32()
}

pub fn random_vector(random: &mut fastrand::Rng, low: f32, high: f32) -> Vec4 {
    Vec4::from_array([(); 4].map(|()| between(random, low, high)))
}

pub const ALL_SAMPLES: [Samples; 3] = [Samples::One, Samples::Four, Samples::Eight];

/// Vulkan's standard sample locations, within a pixel.
pub fn sample_locations(samples: Samples) -> Vec<Vec2> {
    let sixteenths: &[[u8; 2]] = match samples {
        Samples::One => &[[8, 8]],
        Samples::Four => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        Samples::Eight => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
    };
    sixteenths.iter().map(|location| Vec2::from(location.map(f32::from)) / 16.0).collect()
}

pub const COMPARISONS: [Compare; 8] = {
    use Compare::*;
    [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always]
};

pub fn compares<T: PartialOrd>(compare: Compare, new: T, stored: T) -> bool {
    match compare {
        Compare::Never => false,
        Compare::Less => new < stored,
        Compare::Equal => new == stored,
        Compare::LessEqual => new <= stored,
        Compare::Greater => new > stored,
        Compare::NotEqual => new != stored,
        Compare::GreaterEqual => new >= stored,
        Compare::Always => true,
    }
}

pub fn linear_to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// An image of random bits, or in a float format of random values from 0 to 1.
pub fn random_image(random: &mut fastrand::Rng, [width, height]: [u32; 2], format: Format) -> Image {
    let mut image = Image::new(width, height, format).unwrap();
    match format.numeric() {
        Numeric::Float if format.bytes() == 4 * format.channels() => {
            image.words_mut().fill_with(|| random.f32().to_bits())
        }
        Numeric::Float | Numeric::SharedExponent if format.decompressed().is_none() => {
            let codec = Codec::of(format);
            let texel = |bytes: &mut [u8]| bytes.copy_from_slice(&codec.encode([(); 4].map(|()| random.f64())));
            image.bytes_mut().chunks_mut(format.bytes()).for_each(texel);
        }
        _ => {
            let words: Vec<_> = image.words().iter().map(|_| random.u32(..).to_le_bytes()).collect();
            image.bytes_mut().iter_mut().zip(words.as_flattened()).for_each(|(byte, random)| *byte = *random);
        }
    }
    image
}

/// The colour that a shader or a blend sees in each pixel.
pub fn colors(image: &Image) -> Vec<Vec4> {
    let codec = Codec::of(image.format());
    image.bytes().chunks(codec.bytes()).map(|bytes| Vec4::from(codec.decode(bytes).map(|value| value as f32))).collect()
}

/// Qlang for a fragment stage with an output for each of `values`, which may use `pixel` and what `prelude` binds.
pub fn fragment_with_outputs(prelude: &str, values: &[String]) -> String {
    let fields: String = (0..values.len()).map(|index| format!("out{index}: Vec4, ")).collect();
    let values: String = values.iter().enumerate().map(|(index, value)| format!("out{index}: {value}, ")).collect();
    format!(
        "struct Outputs {{ {fields} }}
        @fragment fn shade(@position pixel: Vec4) -> Outputs {{\n{prelude}\nOutputs {{ {values} }} }}\n"
    )
}

/// Draws over what the images hold.
#[track_caller]
pub fn render_over(renderer: &Renderer, images: &mut [Image], draws: &[Draw]) {
    let pass = images.iter_mut().fold(Pass::new(), |pass, image| match image.format() {
        Format::Depth32Float => pass.depth(image, Load::Keep),
        Format::Stencil8 => pass.stencil(image, Load::Keep),
        _ => pass.color(image, Load::Keep),
    });
    renderer.render(pass, draws).unwrap();
}
