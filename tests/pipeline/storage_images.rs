//! Loads, stores and atomics on textures, from every stage.

use crate::errors::assert_says;
use crate::formats::{awkward_colors, is_close, numbers};
use crate::rig::*;
use crate::scalar_codec::{Codec, uncompressed};
use qlpipe::glam::{UVec2, UVec4, Vec4, vec4};
use qlpipe::*;

fn blank(dimension: Dimension, [width, height, layers]: [u32; 3], format: Format) -> Texture {
    Texture::blank(TextureDescription { dimension, layers, ..TextureDescription::new(width, height, format) }).unwrap()
}

fn dispatch(renderer: &Renderer, source: &str, invocations: [u32; 3]) -> Dispatch {
    Dispatch::new(&renderer.pipeline(&shader(&[source])).build().unwrap()).invocations(invocations)
}

fn run(renderer: &Renderer, dispatches: &[&Dispatch]) -> Result<Report> {
    renderer.compute(ComputePass::new(), dispatches.iter().copied())
}

#[test]
fn every_storage_format_is_stored_and_loaded() {
    let shapes = renderers_with(&Options::default());
    for (scalar, prefix, from_bits, to_bits) in [
        (Scalar::F32, "", "uint_bits_to_float", "float_bits_to_uint"),
        (Scalar::U32, "U", "uvec4", "uvec4"),
        (Scalar::I32, "I", "ivec4", "uvec4"),
    ] {
        let colors = &awkward_colors(scalar)[..255];
        let formats: Vec<_> =
            uncompressed().filter(|it| it.supports(Usage::STORAGE) && it.scalar() == scalar).collect();
        for (formats, renderer) in formats.chunks(8).zip(shapes.iter().cycle()) {
            let each = |line: &str| (0..formats.len()).map(|at| line.replace('#', &at.to_string())).collect::<String>();
            let declarations = each(&format!("@uniform static image#: {prefix}Image1D\n"));
            let body = each(&format!("image#.store(id, color); loaded[256 * # + id] = {to_bits}(image#.load(id))\n"));
            let source = format!(
                "{declarations}@uniform static colors: Slice[UVec4]\n@uniform static loaded: Buffer[UVec4]
                @compute @workgroup_size(51) fn copy(@global_id id: I32) {{ let color = {from_bits}(colors[id])\n{body} }}"
            );
            let named = || formats.iter().enumerate().map(|(at, &format)| (format!("image{at}"), format));
            let builder = renderer.pipeline(&shader(&[&source]));
            let builder =
                named().fold(builder, |builder, (name, format)| builder.texture(&name, format, Sampler::default()));
            let mut dispatch = Dispatch::new(&builder.build().unwrap()).invocations([255, 1, 1]);
            let textures: Vec<_> = formats.iter().map(|&format| blank(Dimension::D1, [255, 1, 1], format)).collect();
            named().zip(&textures).for_each(|((name, _), texture)| dispatch.set(&name, texture).unwrap());
            let loaded = Buffer::zeroed(8 * 256 * 16).unwrap();
            dispatch.set("loaded", &loaded).unwrap();
            dispatch.set("colors", colors.iter().copied().map(UVec4::from).collect::<Vec<_>>()).unwrap();
            run(renderer, &[&dispatch]).unwrap();
            for (texture, loaded) in textures.iter().zip(loaded.read::<[u32; 4]>().chunks(256)) {
                let (format, codec, image) =
                    (texture.format(), Codec::of(texture.format()), texture.to_image().unwrap());
                for ((&color, bytes), &loaded) in colors.iter().zip(image.bytes().chunks(format.bytes())).zip(loaded) {
                    assert_eq!(
                        bytes,
                        codec.encode(numbers(format, color)),
                        "{:?} as {format:?}",
                        numbers(format, color)
                    );
                    let (found, exact) = (numbers(format, loaded), codec.decode(bytes));
                    assert!((0..4).all(|at| is_close(found[at], exact[at])), "{format:?}: {found:?}, not {exact:?}");
                }
            }
        }
    }
}

#[test]
fn texels_outside_an_image_read_as_zero_and_are_not_written() {
    on_every_shape(|renderer| {
        for dimension in [Dimension::D3, Dimension::D2Array] {
            let source = format!(
                "@uniform static image: IImage{dimension}\n@uniform static sum: Buffer[I32]
                @compute @workgroup_size(4, 4, 2) fn fill(@global_id id: IVec3) {{
                    let at = id - 2
                    image.store(at, ivec4(at.x + 10 * at.y + 100 * at.z + image.size().z))
                    atomic_add(sum[0], image.load(at).x)
                }}"
            );
            // The view leaves out layers on both sides, which must stay as they are.
            let whole = blank(dimension, [3, 2, if dimension.is_array() { 4 } else { 2 }], Format::R8Sint);
            let first = u32::from(dimension.is_array());
            let (view, sum) = (whole.view(dimension, 0..1, first..first + 2).unwrap(), Buffer::zeroed(4).unwrap());
            let fill = dispatch(renderer, &source, [8, 8, 6]).with("image", view).unwrap().with("sum", &sum).unwrap();
            run(renderer, &[&fill]).unwrap();
            for layer in 0..whole.description().layers {
                let z = layer.checked_sub(first).filter(|&z| z < 2);
                let expected = [0, 1, 2, 10, 11, 12].map(|xy| z.map_or(0, |z| xy + 100 * z as u8 + 2));
                assert_eq!(whole.layer(layer).unwrap().to_image().unwrap().bytes(), expected);
            }
            assert_eq!(sum.read::<i32>(), [2 * 36 + 600 + 24]);
        }
    });
}

#[test]
fn fragments_and_vertices_change_texels_atomically() {
    let shader = shader(&["@uniform static counts: UImage1D\n@uniform static signed: IImage1D
        @vertex fn place(position: Vec4, @vertex_index index: U32) -> Vec4 { counts.atomic_or(0, 1 << index); position }
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            let (x, y) = (pixel.x as I32, pixel.y as I32)
            counts.atomic_add(1, 3)
            counts.atomic_sub(1, 1)
            counts.atomic_max(2, (x * y) as U32)
            counts.atomic_xor(3, x as U32)
            if counts.atomic_compare_exchange(4, 0, 7) == 0 { counts.atomic_add(5, 1) }
            counts.atomic_add(6, 1)
            signed.atomic_min(0, 3 - x)
            signed.atomic_exchange(1, -5)
            signed.atomic_and(1, -2)
            vec4(dfdx(pixel.x))
        }"]);
    on_every_shape(|renderer| {
        let [counts, signed] =
            [(6, Format::R32Uint), (2, Format::R32Sint)].map(|(width, it)| blank(Dimension::D1, [width, 1, 1], it));
        let draw = Draw::new(&float_pipeline(renderer, &shader).build().unwrap()).mesh(&sheet(0.5));
        render(renderer, [71, 5], &[draw.with("counts", &counts).unwrap().with("signed", &signed).unwrap()]);
        let xor = (0..71).fold(0, |all, x| all ^ x);
        assert_eq!(counts.to_image().unwrap().words(), [15, 2 * 71 * 5, 70 * 4, xor, 7, 1]);
        assert_eq!(signed.to_image().unwrap().words(), [-67i32, -6].map(i32::cast_unsigned));
    });
}

#[test]
fn a_dispatch_samples_what_the_one_before_it_stored() {
    let renderer = any_renderer();
    let source = "@uniform static from: Texture2D\n@uniform static to: Image2D
        @compute @workgroup_size(4) fn step(@global_id id: IVec2) {
            to.store(id, from.sample(vec2(id) / vec2(to.size())) + id.x as F32)
        }";
    let chain = Texture::blank(TextureDescription::new(8, 1, Format::R32Float).with_all_levels()).unwrap();
    let base = dispatch(&renderer, source, [8, 1, 1]);
    let step = |from: u32, to: u32| {
        base.clone().with("from", chain.level(from).unwrap()).unwrap().with("to", chain.level(to).unwrap()).unwrap()
    };
    run(&renderer, &[&step(1, 0), &step(0, 1)]).unwrap();
    // Level 0 is then 0 to 7, and each sample is between two texels: the first between the last and the first.
    assert_eq!(chain.level(1).unwrap().to_image().unwrap().floats(), [3.5, 2.5, 5.5, 8.5]);

    let failure = run(&renderer, &[&step(0, 2), &step(1, 1)]);
    assert!(matches!(failure, Err(Error::Dispatch { dispatch: 1, .. })));
    assert_says(failure, &["stores to", "`from`"]);
    assert_eq!(chain.level(2).unwrap().to_image().unwrap().floats(), [0.0; 2]);
}

#[test]
fn a_buffer_is_a_row_of_texels_of_any_length() {
    const COUNT: usize = 70_001;
    let shader = shader(&["@uniform static texels: IImageBuffer
        @compute @workgroup_size(64) fn swap(@global_id id: I32) {
            texels.store(id - 1, texels.load(id - 1).yxzw + ivec4(0, texels.size() % 100, 0, 0))
        }"]);
    let pair = |at: usize| [(at % 100) as i8, -((at % 7) as i8)];
    on_every_shape(|renderer| {
        let builder = renderer.pipeline(&shader).texture("texels", Format::Rg8Sint, Sampler::default());
        // The last byte is not a whole texel.
        let buffer = Buffer::new(&(0..COUNT).flat_map(pair).chain([9]).collect::<Vec<_>>()).unwrap();
        let swap = Dispatch::new(&builder.build().unwrap()).invocations([COUNT as u32 + 9, 1, 1]);
        run(renderer, &[&swap.with("texels", &buffer).unwrap()]).unwrap();
        let expected = (0..COUNT).map(pair).flat_map(|[first, second]| [second, first + 1]).chain([9]);
        assert!(buffer.read::<i8>() == expected.collect::<Vec<_>>());
    });
}

#[test]
fn a_trace_leaves_storage_images_as_they_were() {
    let shader = shader(&["@uniform static image: Image2D
        @fragment fn shade() -> Vec4 { image.store(ivec2(0), vec4(0.2)); image.load(ivec2(0)) }"]);
    let (renderer, texture) = (any_renderer(), blank(Dimension::D2, [1, 1, 1], Format::Rgba8));
    let draw = Draw::new(&float_pipeline(&renderer, &shader).build().unwrap()).with("image", &texture).unwrap();
    let mut image = Image::new(1, 1, Format::Rgba32Float).unwrap();
    renderer.trace(Pass::new().color(&mut image, Vec4::ZERO), [&draw], UVec2::ZERO).unwrap();
    assert_pixels(&image, 1e-6, |_, _| vec4(0.2, 0.2, 0.2, 0.2));
    assert_eq!(texture.to_image().unwrap().bytes(), [0; 4]);
}

#[test]
fn measuring_a_draw_leaves_storage_images_as_they_were() {
    let vertex = "@uniform static image: Image2D
        @vertex fn place() -> Vec4 { image.store(ivec2(0), vec4(1.0)); image.load(ivec2(0)) }\n";
    let (renderer, texture) = (any_renderer(), blank(Dimension::D2, [1, 1, 1], Format::Rgba8));
    let shader = shader(&[vertex, "@fragment fn shade() -> Vec4 { vec4(0.0) }"]);
    let draw = Draw::new(&float_pipeline(&renderer, &shader).build().unwrap()).with("image", &texture).unwrap();
    let mut found = Vec::new();
    renderer.positions(&draw.mesh(&Mesh::new(Topology::Points).vertices(1)), |it| found.extend_from_slice(it)).unwrap();
    assert_eq!(found, [Vec4::ONE]);
    assert_eq!(texture.to_image().unwrap().bytes(), [0; 4]);
}

#[test]
fn a_texture_that_cannot_be_a_storage_image_is_refused() {
    let renderer = any_renderer();
    let source =
        "@uniform static image: UImage2D\n@compute @workgroup_size(1) fn add() { image.atomic_add(ivec2(0), 1) }";
    let mut add = dispatch(&renderer, source, [1, 1, 1]);
    let of = |format| blank(Dimension::D2, [1, 1, 1], format);
    let constant = Texture::new(&Image::new(1, 1, Format::R32Uint).unwrap(), Mipmaps::None).unwrap();
    assert_says(add.set("image", constant), &["`image`", "Texture::blank"]);
    assert_says(add.set("image", of(Format::Stencil8)), &["`image`", "Stencil8"]);
    assert_says(add.set("image", of(Format::R32Uint).swizzled([Swizzle::One; 4])), &["swizzled"]);
    assert_says(add.set("image", of(Format::R32Float)), &["UImage2D"]);
    add.set("image", of(Format::Rg16Uint)).unwrap();
    assert_says(run(&renderer, &[&add]), &["test.ql:2:", "R32Uint"]);
}
