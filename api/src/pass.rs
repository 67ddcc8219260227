//! The images that a list of draws goes into, and how a caller watches or stops the work.

use crate::error::require;
use crate::{CancelToken, Error, Format, Rect, Result, Scalar, Target, Texture};
use glam::{IVec4, UVec2, UVec4, Vec4};
use qlpipe_jit::format::Usage;
use qlpipe_raster::{self as engine, Attachment, LoadOp, Observers, StoreOp};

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
    /// For the normalised and float formats. It is linear, and is stored just as a shader's output would be.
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
        let (scalar, color) = match self {
            Self::Float(color) => (Scalar::F32, color.to_array().map(f32::to_bits)),
            Self::Uint(color) => (Scalar::U32, color.to_array()),
            Self::Sint(color) => (Scalar::I32, color.as_uvec4().to_array()),
        };
        (scalar == format.scalar()).then(|| format.encode(color))
    }
}

/// Where draws go. All its targets have one size, unless it has a render [`area`](Self::area).
///
/// Depth and stencil need no image unless they are to be kept: they start at 1 and 0, and never leave the cache.
/// A [multisampled](crate::Image::multisampled) image keeps every sample. Any other gets their resolve when the pass
/// ends: colours are averaged, and integers, depth and stencil take the first.
#[must_use]
pub struct Pass<'a> {
    colors: Vec<PendingAttachment<'a, Clear>>,
    depth: PendingAttachment<'a, f32>,
    stencil: PendingAttachment<'a, u8>,
    /// The attachment that was given a target last.
    latest: Option<Aspect>,
    area: Option<Rect>,
    observers: Observers<'a>,
}

#[derive(Clone, Copy)]
enum Aspect {
    Color,
    Depth,
    Stencil,
}

/// An attachment whose clear value has yet to be checked and encoded.
struct PendingAttachment<'a, T> {
    target: Option<Target<'a>>,
    load: Load<T>,
    store_ops: StoreOps<'a>,
}

/// What becomes of an attachment when the pass ends.
#[derive(Default)]
struct StoreOps<'a> {
    store: StoreOp,
    resolve: Option<Target<'a>>,
}

impl<'a, T> PendingAttachment<'a, T> {
    fn new(target: Option<Target<'a>>, load: Load<T>) -> Self {
        Self { target, load, store_ops: StoreOps::default() }
    }

    /// `format` is for an attachment with no target. `encode` gives the pixel of a clear value.
    fn attachment(
        self,
        borrowed: &mut impl Iterator<Item = engine::Target<'a>>,
        format: Format,
        encode: impl FnOnce(T, Format) -> Result<[u32; 4]>,
    ) -> Result<Attachment<'a>> {
        let Self { target, load, store_ops: StoreOps { store, resolve } } = self;
        let format = target.as_ref().map_or(format, Target::format);
        let load = match load {
            Load::Clear(value) => LoadOp::Clear(encode(value, format)?),
            Load::Keep => LoadOp::Keep,
        };
        let [target, resolve] = [target, resolve].map(|target| target.map(|it| it.record(borrowed)).transpose());
        Ok(Attachment { format, load, store, target: target?, resolve: resolve? })
    }

    fn textures(&self) -> impl Iterator<Item = &Texture> {
        self.target.iter().chain(&self.store_ops.resolve).filter_map(Target::texture)
    }

    /// Fails unless its target, if it has one, can be used in this way.
    fn require(&self, usage: Usage, name: std::fmt::Arguments<'_>) -> Result<()> {
        if let Some(format) = self.target.as_ref().map(Target::format) {
            require!(format.supports(usage), "{name} cannot have the format {format:?}");
        }
        Ok(())
    }
}

pub(crate) fn default_observers<'a>() -> Observers<'a> {
    Observers { print_limit: 100, ..Observers::default() }
}

impl Default for Pass<'_> {
    fn default() -> Self {
        let observers = default_observers();
        let (depth, stencil) =
            (PendingAttachment::new(None, Load::Clear(1.0)), PendingAttachment::new(None, Load::Clear(0)));
        Self { colors: Vec::new(), depth, stencil, latest: None, area: None, observers }
    }
}

impl<'a> Pass<'a> {
    /// A pass with no targets yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a colour target, which starts as a colour such as a `Vec4`, or with [`Load::Keep`] as it is.
    pub fn color(mut self, target: impl Into<Target<'a>>, load: impl Into<Load<Clear>>) -> Self {
        self.colors.push(PendingAttachment::new(Some(target.into()), load.into()));
        Self { latest: Some(Aspect::Color), ..self }
    }

    /// Keeps depth in an image of a depth format, whose precision the depth test then has.
    pub fn depth(self, target: impl Into<Target<'a>>, load: Load<f32>) -> Self {
        Self { depth: PendingAttachment::new(Some(target.into()), load), latest: Some(Aspect::Depth), ..self }
    }

    /// Sets the depth that the pass starts with.
    pub fn clear_depth(mut self, depth: f32) -> Self {
        self.depth.load = Load::Clear(depth);
        self
    }

    /// Keeps stencil values in an image of format [`Stencil8`](Format::Stencil8).
    pub fn stencil(self, target: impl Into<Target<'a>>, load: Load<u8>) -> Self {
        Self { stencil: PendingAttachment::new(Some(target.into()), load), latest: Some(Aspect::Stencil), ..self }
    }

    /// Sets the stencil value that the pass starts with.
    pub fn clear_stencil(mut self, value: u8) -> Self {
        self.stencil.load = Load::Clear(value);
        self
    }

    /// Also writes the resolve of the target that was added last into `target`, which has its format and one sample.
    /// Before any target is added, this does nothing.
    pub fn resolve(mut self, target: impl Into<Target<'a>>) -> Self {
        if let Some(store_ops) = self.latest_store_ops() {
            store_ops.resolve = Some(target.into());
        }
        self
    }

    /// Leaves the target that was added last as it was: the pass only reads it, or only its resolve is wanted.
    pub fn discard(mut self) -> Self {
        if let Some(store_ops) = self.latest_store_ops() {
            store_ops.store = StoreOp::Discard;
        }
        self
    }

    fn latest_store_ops(&mut self) -> Option<&mut StoreOps<'a>> {
        Some(match self.latest? {
            Aspect::Color => &mut self.colors.last_mut()?.store_ops,
            Aspect::Depth => &mut self.depth.store_ops,
            Aspect::Stencil => &mut self.stencil.store_ops,
        })
    }

    /// Clears, draws and stores only these pixels, which every target must hold.
    pub fn area(self, area: Rect) -> Self {
        Self { area: Some(area), ..self }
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

    /// Sets whether the [`Report`](crate::Report) says where the time went. Reading the clock costs a little.
    pub fn time_stages(mut self, is_timed: bool) -> Self {
        self.observers.is_timed = is_timed;
        self
    }

    /// Sets how many printed lines the [`Report`](crate::Report) keeps. The default is 100.
    pub fn print_limit(mut self, lines: usize) -> Self {
        self.observers.print_limit = lines;
        self
    }

    /// Ignores `print` everywhere but in these pixels.
    pub fn print_pixels(mut self, pixels: &[UVec2]) -> Self {
        self.observers.print_pixels = Some(pixels.to_vec());
        self
    }

    /// The targets that are textures.
    pub(crate) fn textures(&self) -> Vec<Texture> {
        let colors = self.colors.iter().flat_map(PendingAttachment::textures);
        colors.chain(self.depth.textures()).chain(self.stencil.textures()).cloned().collect()
    }

    /// Checks the formats and the clear values, and fills in the engine's record. `borrowed` is the memory of its
    /// [`textures`](Self::textures).
    pub(crate) fn record(self, borrowed: Vec<engine::Target<'a>>) -> Result<engine::Pass<'a>> {
        let borrowed = &mut borrowed.into_iter();
        let mut attachments = Vec::new();
        for (index, color) in self.colors.into_iter().enumerate() {
            color.require(Usage::COLOR, format_args!("colour target {index}"))?;
            attachments.push(color.attachment(borrowed, Format::default(), |value, format| {
                let unsuited =
                    || format!("colour target {index} has the format {format:?}, so it cannot be cleared to {value:?}");
                value.words(format).ok_or_else(|| Error::Invalid(unsuited()))
            })?);
        }
        self.depth.require(Usage::DEPTH, format_args!("the depth target"))?;
        self.stencil.require(Usage::STENCIL, format_args!("the stencil target"))?;
        attachments.push(self.depth.attachment(borrowed, Format::Depth32Float, |depth, format| {
            require!((0.0..=1.0).contains(&depth), "depth cannot be cleared to {depth}: it runs from 0 to 1");
            Ok(format.encode([depth.abs().to_bits(); 4]))
        })?);
        attachments.push(
            self.stencil.attachment(
                borrowed,
                Format::Stencil8,
                |value, format| Ok(format.encode([value.into(); 4])),
            )?,
        );
        Ok(engine::Pass { attachments, area: self.area, observers: self.observers })
    }
}
