//! The images that a list of draws goes into, and how a caller watches or stops the work.

use crate::error::require;
use crate::{Error, Format, Result, Scalar, Target, srgb};
use glam::{IVec4, UVec2, UVec4, Vec4};
use qlpipe_lang::Span;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// What a target holds when a pass starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load<T> {
    /// This value everywhere.
    Clear(T),
    /// What the image holds, in every sample of each pixel.
    Keep,
}

/// The value that a colour target is cleared to. It must suit the format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clear {
    /// For the 8-bit and float formats. It is linear, and is stored just as a shader's output would be.
    Float(Vec4),
    /// For the unsigned integer formats.
    Uint(UVec4),
    /// For the signed integer formats.
    Sint(IVec4),
}

macro_rules! clears {
    ($($vector:ty => $variant:ident),*) => {$(
        impl From<$vector> for Load<Clear> {
            fn from(value: $vector) -> Self {
                Self::Clear(Clear::$variant(value))
            }
        }
    )*};
}
clears!(Vec4 => Float, UVec4 => Uint, IVec4 => Sint);

impl Clear {
    /// The words of a pixel of this colour.
    fn words(self, format: Format) -> Option<[u32; 4]> {
        let unorm = |channel: f32| {
            (channel.clamp(0.0, 1.0) * 255.0 + (1 << 23) as f32).to_bits() as u8 * u8::from(!channel.is_nan())
        };
        match (self, format.scalar()) {
            (Self::Float(color), Scalar::F32) if format.is_packed() => {
                let byte = |channel| if format == Format::Rgba8Srgb && channel < 3 { srgb::encode } else { unorm }(color[channel]);
                Some([(0..4).map(|channel| u32::from(byte(channel)) << (8 * format.byte_of(channel))).sum(); 4])
            }
            (Self::Float(color), Scalar::F32) => Some(color.to_array().map(crate::tile::canonical_bits)),
            (Self::Uint(color), Scalar::U32) => Some(color.to_array()),
            (Self::Sint(color), Scalar::I32) => Some(color.as_uvec4().to_array()),
            _ => None,
        }
    }
}

/// Stops the passes that hold a clone of it, from any thread.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(pub(crate) Arc<AtomicBool>);

impl CancelToken {
    /// A token that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes those passes end soon with [`Error::Cancelled`], even from within a shader's loop. It cannot be undone.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// One run of a shader. Vertices come before pixels, and pixels are in reading order.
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
}

impl fmt::Display for Invocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vertex { instance, vertex } => write!(formatter, "vertex {vertex} of instance {instance}"),
            Self::Pixel { x, y } => write!(formatter, "pixel {x},{y}"),
        }
    }
}

/// A line that a shader printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Printed {
    /// The position of the draw in its pass.
    pub draw: usize,
    /// Who printed it.
    pub invocation: Invocation,
    /// The call to `print`.
    pub span: Span,
    /// The line, without its end.
    pub text: String,
}

/// What a pass has to say besides its pixels.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The first lines that shaders printed, by draw and then by invocation.
    pub printed: Vec<Printed>,
    /// How many more there were.
    pub unprinted: u64,
    /// Where the time went, if [`Pass::time_stages`] asked.
    pub times: crate::StageTimes,
}

/// A target, checked, with its clear value as the words of a pixel.
pub(crate) struct Attachment<'a> {
    pub format: Format,
    pub load: Load<[u32; 4]>,
    /// Depth and stencil need none.
    pub target: Option<Target<'a>>,
}

/// How the caller takes part while a pass runs.
pub(crate) struct Observers<'a> {
    pub cancel: CancelToken,
    pub progress: Option<Box<dyn FnMut(f32) + Send + 'a>>,
    pub is_timed: bool,
    pub print_limit: usize,
    pub print_pixels: Option<Vec<UVec2>>,
}

/// Where draws go. All its targets have one size.
///
/// Depth and stencil need no image unless they are to be kept: they start at 1 and 0, and never leave the cache.
/// Samples are resolved when the pass ends. Colours are averaged, and integers, depth and stencil take the first.
#[must_use]
pub struct Pass<'a> {
    colors: Vec<(Target<'a>, Load<Clear>)>,
    depth: (Option<Target<'a>>, Load<f32>),
    stencil: (Option<Target<'a>>, Load<u8>),
    observers: Observers<'a>,
}

impl Default for Pass<'_> {
    fn default() -> Self {
        let observers = Observers {
            cancel: CancelToken::new(),
            progress: None,
            is_timed: false,
            print_limit: 100,
            print_pixels: None,
        };
        Self { colors: Vec::new(), depth: (None, Load::Clear(1.0)), stencil: (None, Load::Clear(0)), observers }
    }
}

impl<'a> Pass<'a> {
    /// A pass with no targets yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a colour target, which starts as a colour such as a `Vec4`, or with [`Load::Keep`] as it is.
    pub fn color(mut self, target: impl Into<Target<'a>>, load: impl Into<Load<Clear>>) -> Self {
        self.colors.push((target.into(), load.into()));
        self
    }

    /// Keeps depth in an image of format [`Depth32Float`](Format::Depth32Float).
    pub fn depth(self, target: impl Into<Target<'a>>, load: Load<f32>) -> Self {
        Self { depth: (Some(target.into()), load), ..self }
    }

    /// Sets the depth that the pass starts with.
    pub fn clear_depth(mut self, depth: f32) -> Self {
        self.depth.1 = Load::Clear(depth);
        self
    }

    /// Keeps stencil values in an image of format [`Stencil8`](Format::Stencil8).
    pub fn stencil(self, target: impl Into<Target<'a>>, load: Load<u8>) -> Self {
        Self { stencil: (Some(target.into()), load), ..self }
    }

    /// Sets the stencil value that the pass starts with.
    pub fn clear_stencil(mut self, value: u8) -> Self {
        self.stencil.1 = Load::Clear(value);
        self
    }

    /// Lets `token` stop the pass.
    pub fn cancel_with(mut self, token: &CancelToken) -> Self {
        self.observers.cancel = token.clone();
        self
    }

    /// Calls `report`, from any thread but one at a time, with the share of the work that is done. It rises to 1.
    pub fn on_progress(mut self, report: impl FnMut(f32) + Send + 'a) -> Self {
        self.observers.progress = Some(Box::new(report));
        self
    }

    /// Sets whether the [`Report`] says where the time went. Reading the clock costs a little.
    pub fn time_stages(mut self, is_timed: bool) -> Self {
        self.observers.is_timed = is_timed;
        self
    }

    /// Sets how many printed lines the [`Report`] keeps. The default is 100.
    pub fn print_limit(mut self, lines: usize) -> Self {
        self.observers.print_limit = lines;
        self
    }

    /// Ignores `print` everywhere but in these pixels.
    pub fn print_pixels(mut self, pixels: &[UVec2]) -> Self {
        self.observers.print_pixels = Some(pixels.to_vec());
        self
    }

    /// The size, and the colour targets followed by depth and stencil.
    pub(crate) fn check(self) -> Result<(UVec2, Vec<Attachment<'a>>, Observers<'a>)> {
        let mut attachments = Vec::new();
        for (index, (target, load)) in self.colors.into_iter().enumerate() {
            let format = target.format;
            require!(format.is_color(), "colour target {index} cannot have the format {format:?}");
            let unsuited = |color| {
                Error::Invalid(format!(
                    "colour target {index} has the format {format:?}, so it cannot be cleared to {color:?}"
                ))
            };
            let load = load.try_map(|color| color.words(format).ok_or_else(|| unsuited(color)))?;
            attachments.push(Attachment { format, load, target: Some(target) });
        }
        let depth = self.depth.1.try_map(|depth| {
            require!((0.0..=1.0).contains(&depth), "depth cannot be cleared to {depth}: it runs from 0 to 1");
            Ok([depth.abs().to_bits(); 4])
        })?;
        let stencil = self.stencil.1.try_map(|value| Ok([value.into(); 4]))?;
        for (name, format, load, target) in [
            ("depth", Format::Depth32Float, depth, self.depth.0),
            ("stencil", Format::Stencil8, stencil, self.stencil.0),
        ] {
            let own = target.as_ref().map_or(format, |target| target.format);
            require!(own == format, "the {name} target must have the format {format:?}, not {own:?}");
            attachments.push(Attachment { format, load, target });
        }
        let mut sizes = attachments.iter().filter_map(|attachment| Some(attachment.target.as_ref()?.size));
        let size = sizes.next().ok_or_else(|| Error::Invalid("the pass has no target".to_owned()))?;
        let other = sizes.find(|&other| other != size).unwrap_or(size);
        require!(other == size, "the pass's targets differ in size: {}x{} and {}x{}", size.x, size.y, other.x, other.y);
        Ok((size, attachments, self.observers))
    }
}

impl<T> Load<T> {
    fn try_map<U>(self, convert: impl FnOnce(T) -> Result<U>) -> Result<Load<U>> {
        match self {
            Self::Clear(value) => convert(value).map(Load::Clear),
            Self::Keep => Ok(Load::Keep),
        }
    }
}
