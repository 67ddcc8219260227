//! The images that a list of draws goes into, and how a caller watches or stops the work.

use crate::error::require;
use crate::{CancelToken, Error, Format, Invocation, Result, Scalar, Shader, StageTimes, Target, srgb};
use glam::{IVec4, UVec2, UVec4, Vec4};
use qlpipe_lang::Span;
use qlpipe_raster::{self as engine, Attachment, LoadOp, Observers, PrintedLine};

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
            (Self::Float(color), Scalar::F32) => Some(color.to_array().map(engine::canonical_bits)),
            (Self::Uint(color), Scalar::U32) => Some(color.to_array()),
            (Self::Sint(color), Scalar::I32) => Some(color.as_uvec4().to_array()),
            _ => None,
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
    /// Whether any fragment reached a fragment shader. If none did, the colour targets hold what they started with.
    pub covered: bool,
    /// Where the time went, if [`Pass::time_stages`] asked.
    pub times: StageTimes,
}

impl Report {
    /// The engine's report, with its lines formatted by `shader_of` their draws.
    pub(crate) fn from_pass<'a>(report: engine::Report, shader_of: impl Fn(usize) -> &'a Shader) -> Self {
        let engine::Report { printed, unprinted, covered, times } = report;
        let line = |PrintedLine { draw, invocation, format, arguments }| {
            let format = &shader_of(draw).mir().module.formats[format];
            Printed { draw, invocation, span: format.span, text: format.line(&arguments) }
        };
        Self { printed: printed.into_iter().map(line).collect(), unprinted, covered, times }
    }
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
        let observers = Observers { print_limit: 100, ..Observers::default() };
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

    /// Checks the formats and the clear values, and fills in the engine's record.
    pub(crate) fn record(self) -> Result<engine::Pass<'a>> {
        let mut attachments = Vec::new();
        for (index, (Target(target), load)) in self.colors.into_iter().enumerate() {
            let format = target.format();
            require!(format.is_color(), "colour target {index} cannot have the format {format:?}");
            let unsuited = |color| {
                Error::Invalid(format!(
                    "colour target {index} has the format {format:?}, so it cannot be cleared to {color:?}"
                ))
            };
            let load = load.encode(|color| color.words(format).ok_or_else(|| unsuited(color)))?;
            attachments.push(Attachment { format, load, target: Some(target) });
        }
        let depth = self.depth.1.encode(|depth| {
            require!((0.0..=1.0).contains(&depth), "depth cannot be cleared to {depth}: it runs from 0 to 1");
            Ok([depth.abs().to_bits(); 4])
        })?;
        let stencil = self.stencil.1.encode(|value| Ok([value.into(); 4]))?;
        for (name, format, load, target) in [
            ("depth", Format::Depth32Float, depth, self.depth.0),
            ("stencil", Format::Stencil8, stencil, self.stencil.0),
        ] {
            let target = target.map(|Target(target)| target);
            let own = target.as_ref().map_or(format, engine::Target::format);
            require!(own == format, "the {name} target must have the format {format:?}, not {own:?}");
            attachments.push(Attachment { format, load, target });
        }
        Ok(engine::Pass { attachments, observers: self.observers })
    }
}

impl<T> Load<T> {
    fn encode(self, words: impl FnOnce(T) -> Result<[u32; 4]>) -> Result<LoadOp> {
        match self {
            Self::Clear(value) => words(value).map(LoadOp::Clear),
            Self::Keep => Ok(LoadOp::Keep),
        }
    }
}
