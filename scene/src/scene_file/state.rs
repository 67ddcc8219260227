//! The fixed-function state of a draw, as a scene file writes it.

use glam::DVec4;
use qlpipe_api::{
    Blend, BlendComponent, BlendFactor, BlendOperation, ColorTarget, ColorWrites, Compare, Cull, Depth, DepthBias,
    Draw, Format, Rect, Samples, Stencil, StencilFace, StencilOperation, Viewport,
};

use crate::error::Result;
use crate::load::State;
use crate::node::{Choices, Keys, Node};

pub(super) const COMPARISONS: &Choices<Compare> = &[
    ("never", Compare::Never),
    ("less", Compare::Less),
    ("equal", Compare::Equal),
    ("less-equal", Compare::LessEqual),
    ("greater", Compare::Greater),
    ("not-equal", Compare::NotEqual),
    ("greater-equal", Compare::GreaterEqual),
    ("always", Compare::Always),
];

const CULLS: &Choices<Cull> = &[("none", Cull::None), ("front", Cull::Front), ("back", Cull::Back)];

const BLENDS: &Choices<Blend> = &[
    ("replace", Blend::REPLACE),
    ("alpha", Blend::ALPHA),
    ("premultiplied", Blend::PREMULTIPLIED),
    ("add", Blend::ADD),
];

const FACTORS: &Choices<BlendFactor> = &[
    ("zero", BlendFactor::Zero),
    ("one", BlendFactor::One),
    ("src", BlendFactor::Source),
    ("one-minus-src", BlendFactor::OneMinusSource),
    ("src-alpha", BlendFactor::SourceAlpha),
    ("one-minus-src-alpha", BlendFactor::OneMinusSourceAlpha),
    ("dst", BlendFactor::Destination),
    ("one-minus-dst", BlendFactor::OneMinusDestination),
    ("dst-alpha", BlendFactor::DestinationAlpha),
    ("one-minus-dst-alpha", BlendFactor::OneMinusDestinationAlpha),
    ("src-alpha-saturated", BlendFactor::SourceAlphaSaturated),
    ("constant", BlendFactor::Constant),
    ("one-minus-constant", BlendFactor::OneMinusConstant),
    ("src1", BlendFactor::Source1),
    ("one-minus-src1", BlendFactor::OneMinusSource1),
    ("src1-alpha", BlendFactor::Source1Alpha),
    ("one-minus-src1-alpha", BlendFactor::OneMinusSource1Alpha),
];

const BLEND_OPERATIONS: &Choices<BlendOperation> = &[
    ("add", BlendOperation::Add),
    ("subtract", BlendOperation::Subtract),
    ("reverse-subtract", BlendOperation::ReverseSubtract),
    ("min", BlendOperation::Min),
    ("max", BlendOperation::Max),
];

const STENCIL_OPERATIONS: &Choices<StencilOperation> = &[
    ("keep", StencilOperation::Keep),
    ("zero", StencilOperation::Zero),
    ("replace", StencilOperation::Replace),
    ("invert", StencilOperation::Invert),
    ("increment-clamp", StencilOperation::IncrementClamp),
    ("decrement-clamp", StencilOperation::DecrementClamp),
    ("increment-wrap", StencilOperation::IncrementWrap),
    ("decrement-wrap", StencilOperation::DecrementWrap),
];

const FACE_KEYS: &[&str] = &["compare", "fail", "depth_fail", "pass"];
const STENCIL_KEYS: &[&str] =
    &["compare", "fail", "depth_fail", "pass", "front", "back", "reference", "read_mask", "write_mask"];

/// What is compiled into the draw's pipeline, textures aside.
pub(super) fn compiled(draw: Keys, formats: &[Format], samples: Samples, has_geometry: bool) -> Result<State> {
    let blends = for_each_target(draw.get("blend"), formats.len(), blend)?;
    let writes = for_each_target(draw.get("write"), formats.len(), writes)?;
    let targets = formats.iter().zip(blends).zip(writes);
    Ok(State {
        targets: targets.map(|((&format, blend), writes)| ColorTarget { format, blend, writes }).collect(),
        samples,
        disabled_samples: draw.read("sample_mask", Node::count)?.map_or(0, |mask| !mask),
        alpha_to_coverage: draw.read("alpha_to_coverage", Node::bool)?.unwrap_or(false),
        depth: draw.read("depth", depth)?.unwrap_or(has_geometry.then_some(Depth::LESS)),
        depth_bias: draw.read("depth_bias", depth_bias)?.unwrap_or_default(),
        stencil: draw.read("stencil", stencil)?,
        cull: draw.choice("cull", CULLS)?.unwrap_or_default(),
        textures: Vec::new(),
    })
}

/// The state that is not compiled in.
pub(super) struct Dynamic {
    viewport: Option<Viewport>,
    scissor: Option<[u32; 4]>,
    blend_constant: DVec4,
    stencil_reference: u8,
}

impl Dynamic {
    pub fn read(keys: Keys) -> Result<Self> {
        let reference = keys.read("stencil", |stencil| stencil.keys(STENCIL_KEYS)?.read("reference", Node::byte))?;
        Ok(Self {
            viewport: keys.read("viewport", viewport)?,
            scissor: keys.read("scissor", |scissor| scissor.each(Node::count))?,
            blend_constant: keys.read("blend_constant", Node::numbers)?.unwrap_or_default().into(),
            stencil_reference: reference.flatten().unwrap_or(0),
        })
    }

    /// Whether it may keep a draw from some pixels.
    pub fn is_partial(&self) -> bool {
        self.viewport.is_some() || self.scissor.is_some()
    }

    pub fn apply(&self, mut draw: Draw) -> Draw {
        if let Some(viewport) = self.viewport {
            draw = draw.viewport(viewport);
        }
        if let Some([x, y, width, height]) = self.scissor {
            draw = draw.scissor(Rect { x, y, width, height });
        }
        draw.blend_constant(self.blend_constant.as_vec4()).stencil_reference(self.stencil_reference)
    }
}

/// Reads one value for all colour targets, or a list with one for each.
fn for_each_target<T: Clone + Default>(
    node: Option<&Node>,
    count: usize,
    read: fn(&Node) -> Result<T>,
) -> Result<Vec<T>> {
    match node {
        Some(node) if node.list().is_ok() => node.list_of(count)?.iter().map(read).collect(),
        _ => Ok(vec![node.map(read).transpose()?.unwrap_or_default(); count]),
    }
}

fn blend(node: &Node) -> Result<Blend> {
    if !node.is_table() {
        return node.choice(BLENDS);
    }
    let keys = node.keys(&["color", "alpha"])?;
    let color = equation(keys.require("color")?)?;
    Ok(Blend { color, alpha: keys.read("alpha", equation)?.unwrap_or(color) })
}

fn equation(node: &Node) -> Result<BlendComponent> {
    let keys = node.keys(&["src", "dst", "operation"])?;
    Ok(BlendComponent {
        source: keys.choice("src", FACTORS)?.unwrap_or(BlendFactor::One),
        destination: keys.choice("dst", FACTORS)?.unwrap_or(BlendFactor::Zero),
        operation: keys.choice("operation", BLEND_OPERATIONS)?.unwrap_or_default(),
    })
}

fn writes(node: &Node) -> Result<ColorWrites> {
    node.text()?.chars().try_fold(ColorWrites::empty(), |writes, letter| match "rgba".find(letter) {
        Some(channel) => Ok(writes | ColorWrites::from_bits_truncate(1 << channel)),
        None => Err(node.error(format_args!("`{letter}` is not a channel; use letters of `rgba`"))),
    })
}

fn depth(node: &Node) -> Result<Option<Depth>> {
    if node.is_table() {
        let keys = node.keys(&["compare", "write"])?;
        let compare = keys.choice("compare", COMPARISONS)?.unwrap_or_default();
        return Ok(Some(Depth { compare, write: keys.read("write", Node::bool)?.unwrap_or(true) }));
    }
    let tests = COMPARISONS.iter().map(|&(name, compare)| (name, Some(Depth { compare, write: true })));
    node.choice(&tests.chain([("off", None)]).collect::<Vec<_>>())
}

fn depth_bias(node: &Node) -> Result<DepthBias> {
    let keys = node.keys(&["constant", "slope", "clamp"])?;
    Ok(DepthBias {
        constant: keys.read("constant", |steps| steps.integer(i32::MIN.into(), i32::MAX.into()))?.unwrap_or(0) as i32,
        slope: keys.read("slope", Node::number)?.unwrap_or(0.0) as f32,
        clamp: keys.read("clamp", Node::number)?.unwrap_or(0.0) as f32,
    })
}

fn stencil(node: &Node) -> Result<Stencil> {
    let keys = node.keys(STENCIL_KEYS)?;
    let both = stencil_face(keys, StencilFace::default())?;
    let face = |key| keys.read(key, |face| stencil_face(face.keys(FACE_KEYS)?, both));
    Ok(Stencil {
        front: face("front")?.unwrap_or(both),
        back: face("back")?.unwrap_or(both),
        read_mask: keys.read("read_mask", Node::byte)?.unwrap_or(u8::MAX),
        write_mask: keys.read("write_mask", Node::byte)?.unwrap_or(u8::MAX),
    })
}

fn stencil_face(keys: Keys, default: StencilFace) -> Result<StencilFace> {
    Ok(StencilFace {
        compare: keys.choice("compare", COMPARISONS)?.unwrap_or(default.compare),
        fail: keys.choice("fail", STENCIL_OPERATIONS)?.unwrap_or(default.fail),
        depth_fail: keys.choice("depth_fail", STENCIL_OPERATIONS)?.unwrap_or(default.depth_fail),
        pass: keys.choice("pass", STENCIL_OPERATIONS)?.unwrap_or(default.pass),
    })
}

fn viewport(node: &Node) -> Result<Viewport> {
    let values = node.list()?.iter().map(|value| Ok(value.number()? as f32)).collect::<Result<Vec<_>>>()?;
    match values[..] {
        [x, y, width, height] => Ok(Viewport::new(x, y, width, height)),
        [x, y, width, height, near, far] => Ok(Viewport { depth: [near, far], ..Viewport::new(x, y, width, height) }),
        _ => Err(node.expected("[x, y, width, height], and perhaps the least and greatest depth")),
    }
}
