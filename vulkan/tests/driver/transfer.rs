//! Every copy, blit, clear and resolve.

use crate::rig::{COVER, Gpu, Graphics, ImageShape, Part, layered, volume};
use ash::vk::{self, Filter, Format, ImageAspectFlags as Aspect, ImageLayout as Layout};

/// The values of a box of texels, in the order of a copy to a buffer.
fn texels<T>([width, height, depth]: [u32; 3], value: impl Fn([u32; 3]) -> T) -> Vec<T> {
    (0..width * height * depth).map(|at| value([at % width, at / width % height, at / width / height])).collect()
}

/// A value that shows where it came from, and is not zero.
fn label([x, y, z]: [u32; 3]) -> u16 {
    (1000 + 100 * z + 10 * y + x) as u16
}

/// A new image of `R16_UINT` that holds labels.
fn labelled(gpu: &Gpu, info: vk::ImageCreateInfo<'_>) -> Part {
    let image = gpu.texture(info);
    gpu.write(image, &texels(image.size, label));
    image
}

/// Where a texel is within a part, if it is.
fn within(part: Part, texel: [u32; 3]) -> Option<[u32; 3]> {
    let inner: [u32; 3] = std::array::from_fn(|axis| texel[axis].wrapping_sub(part.origin[axis]));
    (0..3).all(|axis| inner[axis] < part.size[axis]).then_some(inner)
}

fn moved(texel: [u32; 3], by: [u32; 3]) -> [u32; 3] {
    std::array::from_fn(|axis| texel[axis] + by[axis])
}

#[test]
fn buffers_are_copied_filled_and_updated_within_their_ranges() {
    let gpu = Gpu::new();
    let (from, to) = (gpu.buffer(&Vec::from_iter(1..=8u8)), gpu.buffer(&[99u8; 27]));
    let copy = |src_offset, dst_offset, size| vk::BufferCopy { src_offset, dst_offset, size };
    gpu.run(|it| unsafe {
        gpu.cmd_copy_buffer(it, from.handle, to.handle, &[copy(1, 0, 2), copy(7, 3, 1)]);
        gpu.cmd_update_buffer(it, to.handle, 4, &[10, 11, 12, 13]);
        gpu.cmd_fill_buffer(it, to.handle, 8, 4, 0x1716_1514);
        // The last three bytes are no whole word.
        gpu.cmd_fill_buffer(it, to.handle, 16, vk::WHOLE_SIZE, 0x1e1e_1e1e);
        gpu.barrier(it);
        gpu.cmd_copy_buffer(it, to.handle, to.handle, &[copy(0, 13, 2)]);
    });
    let expected = [[2, 3, 99, 8], [10, 11, 12, 13], [20, 21, 22, 23], [99, 2, 3, 99], [30; 4], [30; 4]];
    assert_eq!(to.read::<u8>(), [expected.as_flattened(), &[99; 3]].concat());
}

#[test]
fn a_copy_and_a_fill_that_threads_share_reach_every_word_and_no_other() {
    const WORDS: usize = 1_200_003;
    let (gpu, size) = (Gpu::new(), 4 * WORDS as u64);
    let given = Vec::from_iter(0..WORDS as u32 + 2);
    let (from, to) = (gpu.buffer(&given), gpu.buffer(&vec![7u32; WORDS + 2]));
    gpu.run(|it| unsafe {
        gpu.cmd_copy_buffer(it, from.handle, to.handle, &[vk::BufferCopy { src_offset: 8, dst_offset: 4, size }]);
        gpu.barrier(it);
        gpu.cmd_fill_buffer(it, from.handle, 4, size, 9);
    });
    assert!(to.read::<u32>() == [&[7], &given[2..], &[7]].concat());
    assert!(from.read::<u32>() == [vec![0], vec![9; WORDS], vec![WORDS as u32 + 1]].concat());
}

#[test]
fn buffers_with_gaps_are_copied_to_and_from_a_box_of_any_level() {
    let gpu = Gpu::new();
    for info in [layered(Format::R16_UINT, [11, 8, 4]), volume(Format::R16_UINT, [11, 8, 8])] {
        let level = gpu.texture(info.mip_levels(2)).level(1);
        let (part, spaced) = (level.at([2, 1, 1], [3, 2, 2]), [7, 3, 2]);
        let copy = [part.buffer_copy().buffer_offset(4).buffer_row_length(7).buffer_image_height(3)];
        let given = gpu.buffer(&[&[5, 5][..], &texels(spaced, label)].concat());
        let taken = gpu.buffer(&[9u16; 2 + 7 * 3 * 2]);
        gpu.clear(level, vk::ClearColorValue { uint32: [1; 4] });
        gpu.run(|it| unsafe {
            gpu.cmd_copy_buffer_to_image(it, given.handle, part.image, Layout::GENERAL, &copy);
            gpu.barrier(it);
            gpu.cmd_copy_image_to_buffer(it, part.image, Layout::GENERAL, taken.handle, &copy);
        });
        assert_eq!(gpu.read::<u16>(level), texels([5, 4, 4], |at| within(part, at).map_or(1, label)));
        let kept = texels(spaced, |at| if at[0] < 3 && at[1] < 2 { label(at) } else { 9 });
        assert_eq!(taken.read::<u16>(), [&[9, 9][..], &kept].concat());
    }
}

#[test]
fn a_copy_that_threads_share_keeps_every_row() {
    let gpu = Gpu::new();
    let [from, to] = [(); 2].map(|()| gpu.texture(layered(Format::R32_UINT, [301, 203, 2])));
    let numbers = Vec::from_iter(0..301 * 203 * 2u32);
    gpu.write(from, &numbers);
    gpu.copy(from, to);
    assert!(gpu.read::<u32>(to) == numbers);
}

#[test]
fn layers_and_planes_are_copied_bit_for_bit_between_formats_of_one_size() {
    let gpu = Gpu::new();
    for (source, destination) in
        [(layered as fn(_, _) -> _, volume as fn(_, _) -> _), (volume, layered), (volume, volume)]
    {
        let from = labelled(&gpu, source(Format::R16_UINT, [4, 3, 4]));
        let to = gpu.texture(destination(Format::R8G8_SNORM, [5, 4, 3]));
        let part = to.at([3, 0, 1], [2, 2, 2]);
        gpu.clear(to, vk::ClearColorValue::default());
        gpu.copy(from.at([1, 1, 2], part.size), part);
        let expected = texels(to.size, |at| within(part, at).map_or(0, |inner| label(moved(inner, [1, 1, 2]))));
        assert_eq!(gpu.read::<u16>(to), expected);
    }
}

#[test]
fn an_image_is_copied_and_blitted_within_its_own_rows() {
    let gpu = Gpu::new();
    let image = labelled(&gpu, layered(Format::R16_UINT, [4, 2, 1]));
    gpu.copy(image.at([0; 3], [1, 2, 1]), image.at([1, 0, 0], [1, 2, 1]));
    gpu.blit(image.at([0, 1, 0], [1; 3]), image.at([3, 0, 0], [1, 2, 1]), Filter::NEAREST);
    assert_eq!(gpu.read::<u16>(image), [1000, 1000, 1002, 1010, 1010, 1010, 1012, 1010]);
}

#[test]
fn depth_and_stencil_are_copied_and_cleared_apart() {
    let gpu = Gpu::new();
    let formats =
        [(Format::D24_UNORM_S8_UINT, [5, 6], 0x40_0000), (Format::D32_SFLOAT_S8_UINT, [1 << 29; 2], 0x3e80_0000)];
    for (format, depths, quarter) in formats {
        let [from, to] = [(); 2].map(|()| gpu.texture(layered(format, [2, 1, 1])));
        let contents =
            |image: Part| (gpu.read::<u32>(image.aspect(Aspect::DEPTH)), gpu.read::<u8>(image.aspect(Aspect::STENCIL)));
        let clear = |part: Part, depth, stencil| {
            let value = vk::ClearDepthStencilValue { depth, stencil };
            gpu.run(|it| unsafe {
                gpu.cmd_clear_depth_stencil_image(it, part.image, Layout::GENERAL, &value, &[part.range()])
            });
        };
        gpu.write::<u32>(from.aspect(Aspect::DEPTH), &depths);
        gpu.write(from.aspect(Aspect::STENCIL), &[200u8, 7]);
        // Only the low eight bits of a stencil value count.
        clear(to, 0.25, 0x103);
        assert_eq!(contents(to), (vec![quarter; 2], vec![3, 3]));
        gpu.copy(from.aspect(Aspect::STENCIL), to.aspect(Aspect::STENCIL));
        assert_eq!(contents(to), (vec![quarter; 2], vec![200, 7]));
        clear(from.aspect(Aspect::STENCIL), 1.0, 9);
        gpu.copy(from.at([0; 3], [1; 3]), to.at([1, 0, 0], [1; 3]));
        assert_eq!(contents(to), (vec![quarter, depths[0]], vec![200, 9]));
        gpu.blit(to.at([1, 0, 0], [1; 3]), from, Filter::NEAREST);
        assert_eq!(contents(from), (vec![depths[0]; 2], vec![9, 9]));
    }
}

#[test]
fn blocks_are_copied_as_texels_of_their_size_and_decoded() {
    let gpu = Gpu::new();
    // Each block has one colour in 5:6:5 bits, which all its texels choose.
    let (blocks, colors) = ([0xf800u64, 0x07e0, 0x001f, 0xffff], [0xff00_00ffu32, 0xff00_ff00, 0xffff_0000, !0]);
    let words = gpu.texture(layered(Format::R32G32_UINT, [2, 2, 1]));
    gpu.write(words, &blocks);
    // Its second level has two blocks each way, as the first has three, and ends within them.
    let compressed = || gpu.texture(layered(Format::BC1_RGBA_UNORM_BLOCK, [10, 10, 1]).mip_levels(2));
    let (first, level) = (compressed(), compressed().level(1));
    gpu.copy(words, first);
    gpu.copy(first.at([4, 4, 0], [4, 4, 1]), words);
    assert_eq!(gpu.read::<u64>(words), [blocks[3], blocks[1], blocks[2], blocks[3]]);

    gpu.write(level, &blocks);
    gpu.copy(first.at([4, 0, 0], [4, 4, 1]), level);
    assert_eq!(gpu.read_some::<u64>(level, 4), [blocks[1], blocks[1], blocks[2], blocks[3]]);
    assert_eq!(gpu.read_some::<u64>(level.at([4, 4, 0], [1; 3]), 1), [blocks[3]]);
    let decoded = gpu.texture(layered(Format::R8G8B8A8_UNORM, [5, 5, 1]));
    gpu.blit(level, decoded, Filter::NEAREST);
    assert_eq!(gpu.read::<u32>(decoded), texels(decoded.size, |[x, y, _]| colors[(y / 4 * 2 + x / 4).max(1) as usize]));
}

#[test]
fn a_blit_flips_along_each_axis_where_just_one_side_is_reversed() {
    let gpu = Gpu::new();
    let from = labelled(&gpu, volume(Format::R16_UINT, [4, 4, 4])).at([1, 2, 0], [3, 2, 2]);
    let to = gpu.texture(volume(Format::R32_UINT, [4, 3, 3])).at([1; 3], from.size);
    for reversed in [[0, 0], [1, 0], [0, 2], [4, 1], [7, 7], [3, 6]] {
        let mut corners = [from.corners(), to.corners()];
        for ([first, last], axes) in corners.iter_mut().zip(reversed) {
            let ends = [(&mut first.x, &mut last.x), (&mut first.y, &mut last.y), (&mut first.z, &mut last.z)];
            (0..).zip(ends).filter(|(axis, _)| axes >> axis & 1 == 1).for_each(|(_, (a, b))| std::mem::swap(a, b));
        }
        gpu.blit_corners([from, to], corners, Filter::NEAREST);
        let is_flipped = |axis: usize| (reversed[0] ^ reversed[1]) >> axis & 1 == 1;
        let source =
            |at: [u32; 3]| std::array::from_fn(|it| if is_flipped(it) { to.size[it] - 1 - at[it] } else { at[it] });
        let expected = texels(to.size, |at| u32::from(label(moved(source(at), from.origin))));
        assert_eq!(gpu.read::<u32>(to), expected, "{reversed:?}");
    }
}

#[test]
fn a_blit_filters_up_to_the_edges_of_the_image_and_never_across_layers() {
    let gpu = Gpu::new();
    let from = gpu.texture(layered(Format::R32_SFLOAT, [3, 1, 3]));
    gpu.write(from, &[[900f32; 3], [0.0, 8.0, 40.0], [4.0, 4.0, 0.0]]);
    let (from, to) = (from.at([0, 0, 1], [2, 1, 2]), gpu.texture(layered(Format::R32_SFLOAT, [4, 1, 2])));
    gpu.blit(from, to, Filter::LINEAR);
    assert_eq!(gpu.read::<f32>(to), [0.0, 2.0, 6.0, 16.0, 4.0, 4.0, 4.0, 3.0]);
    gpu.blit(from, to, Filter::NEAREST);
    assert_eq!(gpu.read::<f32>(to), [0.0, 0.0, 8.0, 8.0, 4.0, 4.0, 4.0, 4.0]);
}

#[test]
fn blits_make_mipmaps_in_linear_light() {
    let gpu = Gpu::new();
    let cube = gpu.texture(volume(Format::R32_SFLOAT, [2; 3]).mip_levels(2));
    gpu.write(cube, &[1f32, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 129.0]);
    gpu.blit(cube, cube.level(1), Filter::LINEAR);
    assert_eq!(gpu.read::<f32>(cube.level(1)), [32.0]);

    let square = gpu.texture(layered(Format::R8G8B8A8_SRGB, [2, 2, 1]).mip_levels(2));
    gpu.write(square, &[[255u8, 255, 255, 255], [255, 255, 0, 0], [255, 0, 0, 0], [255, 0, 0, 0]]);
    gpu.blit(square, square.level(1), Filter::LINEAR);
    // sRGB encodes a half as 187.5 and a little more, and a quarter as 136.96.
    assert_eq!(gpu.read::<[u8; 4]>(square.level(1)), [[255, 188, 137, 64]]);

    let strip = gpu.texture(layered(Format::B8G8R8A8_UNORM, [4, 2, 1]).mip_levels(2));
    let upper = [[0u8, 1, 255, 9], [0, 1, 255, 20], [7, 1, 0, 100], [7, 2, 0, 100]];
    gpu.write(strip, &[upper, [[1, 1, 255, 30], [0, 0, 255, 41], [7, 1, 255, 0], [7, 2, 0, 0]]]);
    gpu.blit(strip, strip.level(1), Filter::LINEAR);
    assert_eq!(gpu.read::<[u8; 4]>(strip.level(1)), [[0, 1, 255, 25], [7, 2, 64, 50]]);
}

#[test]
fn a_blit_converts_and_clamps() {
    let gpu = Gpu::new();
    let from = gpu.texture(layered(Format::R32G32B32A32_SFLOAT, [1; 3]));
    gpu.write(from, &[2f32, 0.2, -1.0, 0.0]);
    let cases = [
        (Format::B8G8R8A8_UNORM, 0x00ff_3300),
        (Format::R8G8B8A8_SNORM, 0x0081_197f),
        (Format::R8G8B8A8_SRGB, 0x0000_7cff),
        (Format::A2B10G10R10_UNORM_PACK32, 205 << 10 | 1023),
        (Format::R16G16_SFLOAT, 0x3266_4000u32),
    ];
    for (format, expected) in cases {
        let to = gpu.texture(layered(format, [1; 3]));
        gpu.blit(from, to, Filter::LINEAR);
        assert_eq!(gpu.read::<u32>(to), [expected], "{format:?}");
    }
    let narrow = gpu.texture(layered(Format::R5G6B5_UNORM_PACK16, [1; 3]));
    gpu.blit(from, narrow, Filter::NEAREST);
    assert_eq!(gpu.read::<u16>(narrow), [31 << 11 | 13 << 5]);
    // A channel that the source lacks is 0, or 1 for alpha.
    let red = gpu.texture(layered(Format::R8_UNORM, [1; 3]));
    gpu.write(red, &[255u8]);
    gpu.blit(red, from, Filter::NEAREST);
    assert_eq!(gpu.read::<[f32; 4]>(from), [[1.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn a_clear_encodes_its_colour_into_just_its_levels_and_layers() {
    let gpu = Gpu::new();
    let cases = [
        (Format::B8G8R8A8_SRGB, vk::ClearColorValue { float32: [1.0, 0.25, 0.0, 0.25] }, 0x40ff_8900),
        (Format::R16G16_SINT, vk::ClearColorValue { int32: [-2, 300, 0, 0] }, 0x012c_fffe),
        (Format::R32_UINT, vk::ClearColorValue { uint32: [0xffc0_0001; 4] }, 0xffc0_0001u32),
    ];
    for (format, color, expected) in cases {
        let image = gpu.texture(layered(format, [5, 4, 3]).mip_levels(3));
        (0..3).for_each(|level| gpu.clear(image.level(level), vk::ClearColorValue::default()));
        let rest = image.level(1).range().level_count(vk::REMAINING_MIP_LEVELS);
        let rest = [rest.base_array_layer(1).layer_count(vk::REMAINING_ARRAY_LAYERS)];
        gpu.run(|it| unsafe { gpu.cmd_clear_color_image(it, image.image, Layout::GENERAL, &color, &rest) });
        for part in (0..3).map(|level| image.level(level)) {
            let value = |[.., layer]: [u32; 3]| if part.level > 0 && layer > 0 { expected } else { 0 };
            assert_eq!(gpu.read::<u32>(part), texels(part.size, value), "{format:?}");
        }
    }
}

#[test]
fn samples_are_copied_cleared_and_resolved() {
    let gpu = Gpu::new();
    let shape = ImageShape::new(Format::R32_SFLOAT, [3, 1]).multisampled();
    let drawn = gpu.image(shape);
    let fragment = "layout(location = 0) out float result;
        void main() { result = 100 * floor(gl_FragCoord.x) + (4 << gl_SampleID); }";
    let pipeline = Graphics::new(COVER, fragment, &[&drawn]).build(&gpu);
    gpu.render(&[&drawn], |it| {
        gpu.bind(it, pipeline);
        gpu.fill(it, pipeline, 0.0, 0.0);
    });
    let copied = gpu.texture(layered(shape.format, [3, 1, 2]).samples(shape.samples));
    gpu.clear(copied, vk::ClearColorValue { float32: [7.0; 4] });
    gpu.copy(drawn.whole.at([1, 0, 0], [2, 1, 1]), copied.at([0, 0, 1], [2, 1, 1]));
    let resolved = gpu.texture(layered(shape.format, [8, 2, 3]).mip_levels(2)).level(1);
    gpu.clear(resolved, vk::ClearColorValue::default());
    gpu.resolve(copied, resolved.at([1, 0, 1], copied.size));
    assert_eq!(gpu.read::<f32>(resolved), [[0.0; 4], [0.0, 7.0, 7.0, 7.0], [0.0, 115.0, 215.0, 7.0]].concat());
}

#[test]
fn a_resolve_finds_the_few_pixels_whose_samples_differ() {
    let gpu = Gpu::new();
    let drawn = gpu.image(ImageShape::new(Format::R8G8B8A8_UNORM, [50, 1]).multisampled());
    let fragment = "layout(location = 0) out vec4 result;
        void main() { int x = int(gl_FragCoord.x); result = vec4(x + (x % 29 == 20 && gl_SampleID == 3 ? 200 : 0)) / 255; }";
    let pipeline = Graphics::new(COVER, fragment, &[&drawn]).build(&gpu);
    gpu.render(&[&drawn], |it| {
        gpu.bind(it, pipeline);
        gpu.fill(it, pipeline, 0.0, 0.0);
    });
    let resolved = gpu.texture(layered(drawn.shape.format, drawn.whole.size));
    gpu.resolve(drawn.whole, resolved);
    assert_eq!(
        gpu.read::<[u8; 4]>(resolved),
        Vec::from_iter((0..50).map(|x| [x + if x % 29 == 20 { 50 } else { 0 }; 4]))
    );
}

#[test]
fn the_host_finds_the_texels_of_a_linear_image_by_its_layout() {
    let gpu = Gpu::new();
    let usage = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
    let (image, memory, start) =
        gpu.bound_texture(layered(Format::R16_UINT, [3, 2, 1]).tiling(vk::ImageTiling::LINEAR).usage(usage));
    gpu.write(image, &texels(image.size, label));
    unsafe {
        let layout =
            gpu.get_image_subresource_layout(image.image, vk::ImageSubresource::default().aspect_mask(Aspect::COLOR));
        let mapped =
            gpu.map_memory(memory, start + layout.offset, layout.size, Default::default()).unwrap().cast::<u16>();
        let texel = |[x, y, _]: [u32; 3]| mapped.byte_add(y as usize * layout.row_pitch as usize).add(x as usize);
        assert_eq!(texels(image.size, |at| *texel(at)), texels(image.size, label));
        *texel([2, 1, 0]) = 5;
    }
    assert_eq!(gpu.read::<u16>(image), [1000, 1001, 1002, 1010, 1011, 5]);
}

/// The validation layer would object, but zink does this.
#[test]
fn a_copy_with_a_buffer_writes_every_sample_and_reads_the_first() {
    let (gpu, texels) = (Gpu::with_layers(&[]), [[1.0f32; 4], [2.0; 4], [3.0; 4], [4.0; 4]]);
    let shape = crate::rig::ImageShape { layers: 2, ..gpu.target([2, 1]).shape };
    let (samples, resolved) = (gpu.image(shape.multisampled()), gpu.image(shape));
    gpu.upload(&samples, &texels);
    gpu.resolve(samples.whole, resolved.whole);
    assert_eq!([gpu.pixels(&samples), gpu.pixels(&resolved)], [texels; 2]);
}
