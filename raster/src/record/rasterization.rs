//! The state of the rasterizer, none of which is compiled into a pipeline.

use super::{Result, require};
use crate::assembly::Topology;

/// How primitives become fragments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rasterization {
    /// Which triangles are not drawn.
    pub cull: Cull,
    /// Which triangles face front.
    pub front_face: FrontFace,
    /// What is drawn of a triangle.
    pub polygon_mode: PolygonMode,
    /// The shape of a line.
    pub line_mode: LineMode,
    /// The width of a line in pixels, up to [`MAX_LINE_WIDTH`](Self::MAX_LINE_WIDTH).
    pub line_width: f32,
    /// Whether what lies before the near plane or beyond the far one is clipped. If not, a shader reads its depth
    /// as it is before any clamp.
    pub depth_clip: bool,
    /// Whether a fragment's depth is clamped to the viewport's range. If not, it is clamped to that from 0 to 1.
    pub depth_clamp: bool,
    /// What is added to the depth of triangles.
    pub depth_bias: DepthBias,
}

impl Default for Rasterization {
    fn default() -> Self {
        Self {
            cull: Cull::None,
            front_face: FrontFace::CounterClockwise,
            polygon_mode: PolygonMode::Fill,
            line_mode: LineMode::Parallelogram,
            line_width: 1.0,
            depth_clip: true,
            depth_clamp: true,
            depth_bias: DepthBias::default(),
        }
    }
}

impl Rasterization {
    /// The greatest width of a line, which keeps its corners within the guard band's margin.
    pub const MAX_LINE_WIDTH: f32 = 256.0;

    /// The least and greatest side of a point, in pixels. A shader's size is clamped to these.
    pub const POINT_SIZES: [f32; 2] = [1.0, 2048.0];

    /// Fails if a number is out of range.
    pub fn check(&self) -> Result<()> {
        let Self { line_width, depth_bias: bias, .. } = *self;
        require!(bias.slope.is_finite() && bias.clamp.is_finite(), "the depth bias must be finite");
        require!(
            (0.0..=Self::MAX_LINE_WIDTH).contains(&line_width),
            "a line cannot be {line_width} pixels wide: the most is {}",
            Self::MAX_LINE_WIDTH
        );
        Ok(())
    }

    /// Whether primitives of this topology are drawn as lines.
    pub fn makes_lines(&self, topology: Topology) -> bool {
        if topology.has_faces() { self.polygon_mode == PolygonMode::Line } else { topology != Topology::Points }
    }

    /// Whether a triangle whose corners appear clockwise, or counter-clockwise, faces away.
    #[inline]
    pub(crate) fn faces_away(&self, is_clockwise: bool) -> bool {
        is_clockwise != (self.front_face == FrontFace::Clockwise)
    }

    /// Whether such a triangle is culled.
    #[inline]
    pub(crate) fn culls(&self, is_clockwise: bool) -> bool {
        self.cull.culls(self.faces_away(is_clockwise))
    }
}

/// The order in which the corners of a front-facing triangle appear in the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum FrontFace {
    #[default]
    CounterClockwise,
    Clockwise,
}

/// What is drawn of a triangle. Its edges and vertices keep its facing and its depth bias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PolygonMode {
    /// Its inside.
    Fill,
    /// Its edges, as lines.
    Line,
    /// Its vertices, as points.
    Point,
}

/// The shape of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LineMode {
    /// Its width is measured along the minor axis, so a line one pixel wide has one pixel in each column or row.
    Parallelogram,
    /// A parallelogram whose width is rounded to whole pixels, and which covers all the samples of a pixel or none. It
    /// has its first pixel and not its last.
    Bresenham,
    /// Its width is measured at right angles to it.
    Rectangular,
}

/// Which triangles are not drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cull {
    /// All are drawn.
    #[default]
    None,
    /// Those that face the viewer.
    Front,
    /// Those that face away.
    Back,
    /// All of them. Lines and points are still drawn.
    All,
}

impl Cull {
    /// Whether it drops a triangle that faces away, or one that faces the viewer.
    #[inline]
    pub fn culls(self, faces_away: bool) -> bool {
        self == Self::All || self == if faces_away { Self::Back } else { Self::Front }
    }
}

/// What is added to the depth of triangles, to keep a surface from fighting with itself or its shadow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthBias {
    /// In the least steps that stay distinct: those of a float at the triangle's greatest depth, or two of an integer.
    pub constant: i32,
    /// In multiples of the greatest change of depth from one pixel to the next.
    pub slope: f32,
    /// The furthest that the sum may go from zero on this side of it. Zero sets no limit.
    pub clamp: f32,
}
