//! The kinds of stage, and sets of them.

/// A stage of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum StageKind {
    Vertex,
    Fragment,
    Compute,
}

impl StageKind {
    /// Every kind, with the vertex stage before the fragment stage.
    pub const ALL: [Self; 3] = [Self::Vertex, Self::Fragment, Self::Compute];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
        }
    }
}

/// A set of a shader's stages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stages {
    /// Whether the vertex stage is in it.
    pub vertex: bool,
    /// Whether the fragment stage is.
    pub fragment: bool,
    /// Whether the compute stage is.
    pub compute: bool,
}

impl Stages {
    /// No stage.
    pub const NONE: Self = Self { vertex: false, fragment: false, compute: false };
    /// Those that a draw runs.
    pub const DRAW: Self = Self { vertex: true, fragment: true, compute: false };
    /// The one that a dispatch runs.
    pub const DISPATCH: Self = Self { compute: true, ..Self::NONE };
    /// Every stage.
    pub const ALL: Self = Self { compute: true, ..Self::DRAW };

    /// Whether some stage is in both.
    pub fn intersects(self, other: Self) -> bool {
        (self.vertex && other.vertex) || (self.fragment && other.fragment) || (self.compute && other.compute)
    }
}

impl std::ops::BitOrAssign for Stages {
    fn bitor_assign(&mut self, other: Self) {
        self.vertex |= other.vertex;
        self.fragment |= other.fragment;
        self.compute |= other.compute;
    }
}

impl From<StageKind> for Stages {
    fn from(kind: StageKind) -> Self {
        let [vertex, fragment, compute] = StageKind::ALL.map(|own| own == kind);
        Self { vertex, fragment, compute }
    }
}
