//! The pipeline states that random scenes draw with, and their shaders.

use crate::rig::*;
use crate::scalar_rasterizer::State;
use qlpipe::*;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

/// An opaque state for each of `COMPARISONS` in order, then a blending one for each, then the rest.
pub static STATES: LazyLock<Vec<State>> = LazyLock::new(|| {
    use StencilOperation::*;
    let test = |compare, write| State { depth: Some(Depth { compare, write }), ..State::default() };
    let (less, alpha, add) = (test(Compare::Less, true), Some(Blend::ALPHA), Some(Blend::ADD));
    let counting = Stencil {
        back: StencilFace { pass: DecrementWrap, depth_fail: Invert, ..StencilFace::default() },
        ..StencilFace { pass: IncrementWrap, ..StencilFace::default() }.into()
    };
    let masking = Stencil {
        read_mask: 1,
        ..StencilFace { compare: Compare::Equal, fail: Replace, ..StencilFace::default() }.into()
    };
    let opaque = COMPARISONS.map(|compare| State { is_smooth: compare == Compare::Less, ..test(compare, true) });
    let blending =
        COMPARISONS.map(|compare| State { blend: alpha, ..test(compare, (compare as u8).is_multiple_of(2)) });
    let others = [
        State { takes_derivatives: true, is_smooth: true, cull: Cull::Back, ..test(Compare::LessEqual, true) },
        State { cull: Cull::Front, ..State::default() },
        test(Compare::LessEqual, false),
        State { blend: alpha, is_smooth: true, ..less },
        State { blend: alpha, takes_derivatives: true, ..State::default() },
        State { blend: add, ..State::default() },
        State { discards: true, ..less },
        State { discards: true, takes_derivatives: true, ..test(Compare::Greater, true) },
        State { writes_depth: true, ..less },
        State { has_no_color: true, ..less },
        State { stencil: Some(counting), ..less },
        State { stencil: Some(masking), blend: alpha, discards: true, ..State::default() },
    ];
    [&opaque[..], &blending, &others].concat()
});

fn source(state: &State) -> String {
    let when = |holds, text| if holds { text } else { "" };
    [
        "struct Corner { @position clip: Vec4, @flat color: Vec4, shade: F32 }
        @vertex fn place(position: Vec4, color: Vec4, shade: F32) -> Corner { Corner { clip: position, color, shade } }
        struct Out { color: Vec4, ",
        when(state.writes_depth, "@depth depth: F32"),
        "}\n@fragment fn paint(corner: Corner) -> Out {\nvar color = corner.color\n",
        when(state.discards, "if (corner.clip.x as I32 + 2 * (corner.clip.y as I32)) % 3 == 0 { discard() }\n"),
        when(state.is_smooth, "color.g = corner.shade\n"),
        when(state.takes_derivatives, "color.b = 0.5 + 2.0 * dfdx(corner.shade) + dfdy(corner.shade)\n"),
        "Out { color",
        when(state.writes_depth, ", depth: corner.color.r"),
        "} }",
    ]
    .concat()
}

pub fn pipeline(renderer: &Renderer, state: &State, samples: Samples) -> Pipeline {
    static SHADERS: LazyLock<Mutex<HashMap<String, Shader>>> = LazyLock::new(Mutex::default);
    let shader = SHADERS.lock().unwrap().entry(source(state)).or_insert_with_key(|source| shader(&[source])).clone();
    let builder =
        renderer.pipeline(&shader).samples(samples).cull(state.cull).depth(state.depth).stencil(state.stencil);
    let builder = builder.targets((!state.has_no_color).then_some(Format::Rgba8));
    builder.blend(state.blend.unwrap_or(Blend::REPLACE)).build().unwrap()
}
