//! The depth and stencil tests.

/// When a new value passes against a stored one. Bits 0, 1 and 2 of the number accept less, equal and greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Compare {
    /// In no case.
    Never = 0,
    /// When new < stored.
    #[default]
    Less = 1,
    /// When new = stored.
    Equal = 2,
    /// When new ≤ stored.
    LessEqual = 3,
    /// When new > stored.
    Greater = 4,
    /// When new ≠ stored.
    NotEqual = 5,
    /// When new ≥ stored.
    GreaterEqual = 6,
    /// In every case.
    Always = 7,
}

impl Compare {
    /// Whether a new value that stands in this order to the stored one passes.
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        self as u32 >> (order as i32 + 1) & 1 != 0
    }
}

/// The depth test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Depth {
    /// When a fragment passes.
    pub compare: Compare,
    /// Whether one that passes stores its depth.
    pub write: bool,
}

impl Depth {
    /// Nearer fragments hide farther ones.
    pub const LESS: Self = Self { compare: Compare::Less, write: true };
}

/// The stencil test, and what it does to the stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stencil {
    /// For front faces, points and lines.
    pub front: StencilFace,
    /// For back faces.
    pub back: StencilFace,
    /// The bits that are compared.
    pub read_mask: u8,
    /// The bits that may change.
    pub write_mask: u8,
}

impl Stencil {
    /// Whether it can change a stored value.
    pub fn writes(self) -> bool {
        self.write_mask != 0 && (self.front.writes() || self.back.writes())
    }

    /// Whether it can do so for a sample that fails this test or the depth test.
    pub fn writes_on_failure(self) -> bool {
        let without_pass = |face| StencilFace { pass: StencilOperation::Keep, ..face };
        Self { front: without_pass(self.front), back: without_pass(self.back), ..self }.writes()
    }
}

impl From<StencilFace> for Stencil {
    fn from(face: StencilFace) -> Self {
        Self { front: face, back: face, read_mask: u8::MAX, write_mask: u8::MAX }
    }
}

/// The stencil test for primitives that face one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StencilFace {
    /// When the draw's reference passes against the stored value.
    pub compare: Compare,
    /// What happens when it does not.
    pub fail: StencilOperation,
    /// What happens when it does, but the depth test fails.
    pub depth_fail: StencilOperation,
    /// What happens when both tests pass.
    pub pass: StencilOperation,
}

impl StencilFace {
    /// Whether any of its operations changes the stored value.
    pub fn writes(self) -> bool {
        [self.fail, self.depth_fail, self.pass] != [StencilOperation::Keep; 3]
    }
}

impl Default for StencilFace {
    fn default() -> Self {
        let keep = StencilOperation::Keep;
        Self { compare: Compare::Always, fail: keep, depth_fail: keep, pass: keep }
    }
}

/// A change to a stored stencil value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum StencilOperation {
    /// None.
    #[default]
    Keep,
    /// It becomes 0.
    Zero,
    /// It becomes the draw's reference.
    Replace,
    /// Its bits flip.
    Invert,
    /// It grows by 1, up to 255.
    IncrementClamp,
    /// It shrinks by 1, down to 0.
    DecrementClamp,
    /// It grows by 1, and 255 becomes 0.
    IncrementWrap,
    /// It shrinks by 1, and 0 becomes 255.
    DecrementWrap,
}
