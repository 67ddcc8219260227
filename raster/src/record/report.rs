//! What a finished pass has to say besides its pixels.

use qlpipe_mir::{FormatId, Literal};
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

/// The outcome of a pass.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The first lines that shaders printed, by draw and then by invocation.
    pub printed: Vec<PrintedLine>,
    /// How many more there were.
    pub unprinted: u64,
    /// By the position of each draw that counts them: how many samples it covered that were not discarded or masked,
    /// and passed the depth and stencil tests.
    pub samples_passed: BTreeMap<usize, u64>,
    /// Whether any fragment reached a fragment shader.
    pub covered: bool,
    /// Where the time went, if the pass was timed.
    pub times: StageTimes,
}

/// One call of `print`.
#[derive(Clone, Debug)]
pub struct PrintedLine {
    /// The position of the draw or the dispatch in its pass.
    pub draw: usize,
    /// Who printed it.
    pub invocation: Invocation,
    /// Its format, in the draw's module.
    pub format: FormatId,
    /// The values for that format.
    pub arguments: Vec<Literal>,
}

/// One run of a shader. Vertices come before pixels, pixels are in reading order, and so are workgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Invocation {
    /// Of the vertex stage.
    Vertex {
        /// Which copy of the mesh.
        instance: u32,
        /// The vertex's index.
        vertex: u32,
    },
    /// Of the fragment stage.
    Pixel {
        /// The row.
        y: u32,
        /// The column.
        x: u32,
    },
    /// Of the compute stage.
    Compute {
        /// The workgroup's id along z.
        z: u32,
        /// The same along y.
        y: u32,
        /// The same along x.
        x: u32,
        /// The invocation's index within the workgroup.
        local_index: u32,
    },
}

impl fmt::Display for Invocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vertex { instance, vertex } => write!(formatter, "vertex {vertex} of instance {instance}"),
            Self::Pixel { x, y } => write!(formatter, "pixel {x},{y}"),
            Self::Compute { z, y, x, local_index } => {
                write!(formatter, "invocation {local_index} of workgroup {x},{y},{z}")
            }
        }
    }
}

/// How long each stage of a pass took. The first four add up the time of all threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StageTimes {
    /// In vertex shaders.
    pub vertex: Duration,
    /// Culling, clipping, setting up and binning.
    pub binning: Duration,
    /// Coverage, early depth tests, clearing and resolving.
    pub raster: Duration,
    /// In fragment shaders, with their interpolation and blending, and in compute shaders.
    pub shading: Duration,
    /// While only one thread had work.
    pub serial: Duration,
    /// The longest task of each parallel step, summed: the least that those steps take on any number of threads.
    pub span: Duration,
}

impl std::ops::AddAssign for StageTimes {
    fn add_assign(&mut self, other: Self) {
        self.vertex += other.vertex;
        self.binning += other.binning;
        self.raster += other.raster;
        self.shading += other.shading;
        self.serial += other.serial;
        self.span += other.span;
    }
}
