//! Uniforms of every kind, and what changing them costs.

use crate::rig::*;
use qlpipe::glam::{BVec2, IVec2, Mat2, Mat3, Mat4, Vec2, Vec3, Vec4, ivec3, uvec2, vec2, vec3, vec4};
use qlpipe::*;

/// Draws a row in which pixel x has the value of `expression`.
fn check_row(declarations: &str, expression: &str, values: &[(&str, Value)], expected: &[Vec4]) {
    let shader = shader(&[
        declarations,
        "\n@fragment fn shade(@position pixel: Vec4) -> Vec4 { let x = pixel.x as I32\n",
        expression,
        "}",
    ]);
    on_every_shape(|renderer| {
        let mut draw = Draw::new(&float_pipeline(renderer, &shader).build().unwrap());
        values.iter().for_each(|(name, value)| draw.set(name, value.clone()).unwrap());
        assert_pixels(&render(renderer, [expected.len() as u32, 1], &[draw]), 0.0, |x, _| expected[x as usize]);
    });
}

#[test]
fn scalars_vectors_matrices_and_defaults() {
    let declarations = "a: I8; b: U16; c: I64; d: F64; e: Bool; f: IVec3; g: UVec2; h: BVec2; m2: Mat2; m3: Mat3; m4: Mat4; given: Vec2 = vec2(3, 4); unset: Vec2";
    let declarations: String = declarations.split(';').map(|uniform| format!("@uniform static {uniform}\n")).collect();
    let counting: Vec<f32> = (0..16u8).map(f32::from).collect();
    check_row(
        &declarations,
        "[vec4(a as F32, b as F32, (c >> 40) as F32, ((d - 1.0) * 1099511627776.0) as F32), vec4(vec3(f), e as F32),
            vec4(vec2(g >> 28), vec2(h)), vec4(m2[0], m2[1]), vec4(m3[1], m3[2].x), m4 * vec4(0, 0, 1, 0), vec4(given, unset)][x]",
        &[
            ("a", (-5i8).into()),
            ("b", 65535u16.into()),
            ("c", (-3i64 << 40).into()),
            ("d", Literal::from(1.0 + 0.5f64.powi(40)).into()),
            ("e", true.into()),
            ("f", ivec3(-1, 2, -3).into()),
            ("g", uvec2(u32::MAX, 1 << 28).into()),
            ("h", BVec2::new(false, true).into()),
            ("m2", Mat2::from_cols_slice(&counting).into()),
            ("m3", Mat3::from_cols_slice(&counting).into()),
            ("m4", Mat4::from_cols_slice(&counting).into()),
        ],
        &[[-5, 65535, -3, 1], [-1, 2, -3, 1], [15, 1, 0, 1], [0, 1, 2, 3], [3, 4, 5, 6], [8, 9, 10, 11], [3, 4, 0, 0]]
            .map(|row| Vec4::from(row.map(|number| number as f32))),
    );
}

#[test]
fn arrays_and_slices_of_structs_that_hold_arrays() {
    let lamp = |index: u8| {
        let number = f32::from(index);
        let pair = Value::List(vec![(i64::from(index) << 33).into(), (-number).into()]);
        Value::fields([
            ("pair", pair),
            ("steps", [0.0, 1.0, 2.0].map(|step| vec2(number, step + 10.0 * number)).into()),
        ])
    };
    let expected = |x: u8| {
        let (lamp, step) = (f32::from(x / 3), f32::from(x % 3));
        vec4(lamp, step + 10.0 * lamp, 2.0 * lamp, -lamp)
    };
    for ty in ["[Lamp; 7]", "Slice[Lamp]"] {
        check_row(
            &format!("struct Lamp {{ steps: [Vec2; 3], pair: (I64, F32) }}\n@uniform static lamps: {ty}"),
            "let lamp = lamps[x / 3]; assert(lamps.len() == 7); vec4(lamp.steps[x % 3], (lamp.pair[0] >> 32) as F32, lamp.pair[1])",
            &[("lamps", (0..7).map(lamp).collect::<Vec<_>>().into())],
            &(0..21).map(expected).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn a_slice_may_be_empty_or_long() {
    for count in [0, 1, 5000] {
        check_row(
            "@uniform static terms: Slice[I32]",
            "var sum = x; for term in terms { sum += term }; vec4(sum as F32, terms.len() as F32, 0, 0)",
            &[("terms", Vec::from_iter(0..count).into())],
            &[0, 1].map(|x| vec4((x + count * (count - 1) / 2) as f32, count as f32, 0.0, 0.0)),
        );
    }
}

#[test]
fn enums_with_and_without_fields() {
    let variant = |name: &str, fields: &[(&str, Value)]| {
        Value::Variant(
            name.to_owned(),
            fields.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect(),
        )
    };
    let spot = variant("Spot", &[("cone", 0.5.into()), ("aim", vec3(1.0, 2.0, 3.0).into())]);
    let lights = [variant("Bulb", &[("0", 60.0.into())]), spot, variant("Off", &[])];
    check_row(
        "enum Light { Off, Bulb(F32), Spot { aim: Vec3, cone: F32 } }
        @uniform static row: [Light; 3]
        @uniform static list: Slice[Light]
        @uniform static one: Light
        @uniform static preset: Light = Light.Bulb(9)",
        "let light = if x < 3 { row[x] } else if x < 6 { list[x - 3] } else if x == 6 { one } else { preset }
        match light { Light.Off => vec4(-1), Light.Bulb(power) => vec4(power), Light.Spot { aim, cone } => vec4(aim, cone) }",
        &[("row", lights.clone().into()), ("list", lights.clone().into()), ("one", lights[1].clone())],
        &[0, 1, 2, 0, 1, 2, 1, 3].map(|light| [Vec4::splat(60.0), vec4(1.0, 2.0, 3.0, 0.5), Vec4::NEG_ONE, Vec4::splat(9.0)][light]),
    );
}

#[test]
fn new_values_textures_and_sizes_compile_nothing() {
    let shader = shader(&[
        "
        @uniform static gain: F32
        @uniform static image: Texture2D
        @uniform static list: Slice[F32]
        @fragment fn shade() -> Vec4 { vec4(gain * image.sample(vec2(0.5)).r, vec2(image.size()), list.len() as F32) }",
    ]);
    on_every_shape(|renderer| {
        assert_eq!(renderer.compilations(), 0);
        let pipeline =
            float_pipeline(renderer, &shader).texture("image", Format::R32Float, Sampler::default()).build().unwrap();
        let mut draws = [Draw::new(&pipeline)];
        for step in 1..6u32 {
            let (number, mipmaps) = (step as f32, [Mipmaps::None, Mipmaps::Generate][step as usize % 2]);
            let image = Image::from_pixels(step, 3, Format::R32Float, &vec![number; 3 * step as usize]).unwrap();
            draws[0].set("image", Texture::new(&image, mipmaps).unwrap()).unwrap();
            draws[0].set("gain", number + 1.0).unwrap();
            draws[0].set("list", vec![0.0; step as usize]).unwrap();
            assert_pixels(&render(renderer, [30 * step, step], &draws), 0.0, |_, _| {
                vec4(number * (number + 1.0), number, 3.0, number)
            });
        }
        assert_eq!(renderer.compilations(), 1);
    });
}

#[test]
fn ten_thousand_draws_land_in_order() {
    let size = [128, 8];
    let shader = shader(&[
        "@uniform static shift: Vec2\n@vertex fn place(position: Vec4) -> Vec4 { position + vec4(shift, 0, 0) }\n",
        TINT,
    ]);
    let corners = [vec2(0.0, 0.0), vec2(0.0, 3.0), vec2(3.0, 0.0), vec2(3.0, 3.0)];
    let square = mesh(Topology::TriangleStrip, &corners.map(|corner| at(size, corner, 0.5)));
    // Most take the destination from the source, which leaves a trace of every draw since the last opaque one.
    let subtract = Blend::both(BlendComponent { operation: BlendOperation::Subtract, ..Blend::ADD.color });
    let random = &mut fastrand::Rng::with_seed(11);
    let plan: Vec<_> = (0..10_000).map(|_| (random.u32(..126), random.u32(..6), random.u8(..10) == 0)).collect();
    let mut expected = [[0.0; 128]; 8];
    for (index, &(left, top, is_opaque)) in plan.iter().enumerate() {
        for (x, y) in each_pixel([3, 3]) {
            let value = &mut expected[(top + y) as usize][(left + x) as usize];
            *value = index as f32 - if is_opaque { 0.0 } else { *value };
        }
    }
    on_every_shape(|renderer| {
        let pipelines =
            [subtract, Blend::REPLACE].map(|blend| float_pipeline(renderer, &shader).blend(blend).build().unwrap());
        let draw = |(index, &(left, top, is_opaque)): (usize, &(u32, u32, bool))| {
            let shift = vec2(left as f32, top as f32) / Vec2::new(64.0, -4.0);
            Draw::new(&pipelines[usize::from(is_opaque)])
                .mesh(&square)
                .with("shift", shift)?
                .with("tint", Vec4::splat(index as f32))
        };
        let draws = plan.iter().enumerate().map(draw).collect::<Result<Vec<_>>>().unwrap();
        assert_pixels(&render(renderer, size, &draws), 0.0, |x, y| Vec4::splat(expected[y as usize][x as usize]));
        assert_eq!(renderer.compilations(), 2);
    });
}

#[test]
fn a_uniform_is_read_back_as_it_was_set_and_keeps_its_hints() {
    let source = "
        enum Light { Off, Bulb(F64), Spot { aim: Vec3, is_on: Bool } }
        struct Rig { lights: [Light; 2], turn: Mat2, counts: [[I8; 2]; 2], last: (U64, IVec2) }
        @uniform @color @range(0, 2) static tint: Vec3 = vec3(0.5)
        @uniform static rig: Rig
        @fragment fn shade() -> Vec4 { vec4(1.0) }";
    let shader = Shader::compile("rig.ql", source).unwrap();
    let mut draw = Draw::new(&Renderer::new().unwrap().pipeline(&shader).build().unwrap());
    assert_eq!(draw.get("tint"), Some(Vec3::splat(0.5).into()));
    assert_eq!(shader.hint("tint"), Hint { range: Some((0.0, 2.0)), is_color: true, is_linear: false });

    let spot = vec![("aim".to_owned(), Vec3::new(1.0, 2.0, 3.0).into()), ("is_on".to_owned(), true.into())];
    let bulb = vec![("0".to_owned(), Literal::from(0.1f64).into())];
    let value = Value::fields([
        ("lights", [Value::Variant("Spot".to_owned(), spot), Value::Variant("Bulb".to_owned(), bulb)].into()),
        ("turn", Mat2::from_cols_array(&[4.0, 5.0, 6.0, 7.0]).into()),
        ("counts", [[-1i8, 2], [3, -4]].into()),
        ("last", Value::List(vec![(u64::MAX - 1).into(), IVec2::new(-8, 9).into()])),
    ]);
    draw.set("rig", value.clone()).unwrap();
    assert_eq!(draw.get("rig"), Some(value));
}
