//! The types of textures, and the operations on them.

use crate::Scalar::{self, Bool, F32, I32, U32};
use crate::arena::Handle;
use crate::{BufferId, ResourceId, Shader, Signature, Type};

/// How the texels of a texture are arranged and addressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dimension {
    /// One row.
    D1,
    /// Layers of one row.
    D1Array,
    /// A flat image.
    #[default]
    D2,
    /// Layers of flat images.
    D2Array,
    /// A flat image with several samples in each texel.
    D2Multisampled,
    /// Layers of multisampled images.
    D2MultisampledArray,
    /// A volume.
    D3,
    /// Six faces, addressed by a direction.
    Cube,
    /// Layers of six faces.
    CubeArray,
    /// The texels of a plain buffer, as many as it holds. Only a storage image has this dimension.
    Buffer,
}

impl Dimension {
    /// Every dimension.
    pub const ALL: [Self; 10] = {
        use Dimension::*;
        [D1, D1Array, D2, D2Array, D2Multisampled, D2MultisampledArray, D3, Cube, CubeArray, Buffer]
    };

    /// How many sides one layer has: a width, a height and a depth. A cube has those of one face.
    pub fn axes(self) -> usize {
        match self {
            Self::D1 | Self::D1Array | Self::Buffer => 1,
            Self::D3 => 3,
            _ => 2,
        }
    }

    /// How many numbers address a point within one layer.
    pub fn coordinates(self) -> usize {
        if self.is_cube() { 3 } else { self.axes() }
    }

    /// Whether it has layers.
    pub fn is_array(self) -> bool {
        matches!(self, Self::D1Array | Self::D2Array | Self::D2MultisampledArray | Self::CubeArray)
    }

    /// Whether it is made of cubes.
    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    /// Whether its texels have samples. It then has one level, and can only be fetched from.
    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Multisampled | Self::D2MultisampledArray)
    }
}

impl std::fmt::Display for Dimension {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::D1 => "1D",
            Self::D1Array => "1DArray",
            Self::D2 => "2D",
            Self::D2Array => "2DArray",
            Self::D2Multisampled => "2DMS",
            Self::D2MultisampledArray => "2DMSArray",
            Self::D3 => "3D",
            Self::Cube => "Cube",
            Self::CubeArray => "CubeArray",
            Self::Buffer => "Buffer",
        })
    }
}

/// The type of a texture in a shader. It displays as its name in Qlang, such as `UTexture2DArray` or `Image3D`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureType {
    /// How it is addressed.
    pub dimension: Dimension,
    /// The type of each channel: `F32`, `I32` or `U32`.
    pub scalar: Scalar,
    /// Whether it is a storage image, which is loaded and stored a texel at a time. Its memory is then a
    /// [buffer](crate::Shader::storage_images).
    pub is_storage: bool,
}

impl TextureType {
    /// Every type that Qlang has. Its storage images are neither cubes nor multisampled.
    pub fn all() -> impl Iterator<Item = Self> {
        let sampled = Dimension::ALL.into_iter().filter(|&it| it != Dimension::Buffer).map(|it| (it, false));
        let stored =
            Dimension::ALL.into_iter().filter(|it| !it.is_cube() && !it.is_multisampled()).map(|it| (it, true));
        let of = |(dimension, is_storage)| [F32, I32, U32].map(|scalar| Self { dimension, scalar, is_storage });
        sampled.chain(stored).flat_map(of)
    }
}

impl Shader {
    /// Each resource that is a storage image, with the buffer that holds its texels. Those buffers are numbered after
    /// [`buffers`](Self::buffers), and only texture routines access them.
    pub fn storage_images(&self) -> impl Iterator<Item = (ResourceId, BufferId)> {
        let images = self.resources.iter().filter(|(_, it)| matches!(it.ty, Type::Texture(ty) if ty.is_storage));
        images.map(|(id, _)| id).zip((self.buffers.len()..).map(BufferId::from_index))
    }

    /// How many buffers the host binds, with those of storage images.
    pub fn buffer_count(&self) -> usize {
        self.buffers.len() + self.storage_images().count()
    }
}

impl std::fmt::Display for TextureType {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let prefix = match self.scalar {
            I32 => "I",
            U32 => "U",
            _ => "",
        };
        write!(formatter, "{prefix}{}{}", if self.is_storage { "Image" } else { "Texture" }, self.dimension)
    }
}

macro_rules! texture_ops {
    ($($(#[doc = $note:literal])* $variant:ident $name:literal ($($parameter:ident)*) -> $results:expr;)*) => {
        /// An operation on a texture of any dimension and format. Each lists the arguments after the resource index.
        ///
        /// A *point* is three `F32` coordinates and an `F32` layer, and an *offset* is three `I32`s that count texels.
        /// A front end passes a constant zero for whatever a dimension lacks or a call leaves out, which costs
        /// nothing. A *colour* is four `F32`s; for an integer texture, their bits are the integers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TextureOp {
            $($(#[doc = $note])* $variant,)*
        }

        impl TextureOp {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub(crate) fn signature(self) -> Signature {
                match self {
                    $(Self::$variant => Signature {
                        parameters: [&[U32], $($parameter),*].concat(),
                        results: $results.to_vec(),
                    },)*
                }
            }
        }
    };
}

const FLOAT: &[Scalar] = &[F32];
const INTEGER: &[Scalar] = &[I32];
const POINT: &[Scalar] = &[F32; 4];
const GRADIENT: &[Scalar] = &[F32; 3];
const OFFSET: &[Scalar] = &[I32; 3];
const TEXEL: &[Scalar] = &[I32; 4];
const COLOR: &[Scalar] = &[F32; 4];

texture_ops! {
    /// A point, an `F32` level of detail and an offset. Gives a colour.
    SampleLevel "sample_level" (POINT FLOAT OFFSET) -> COLOR;
    /// A point, the derivatives of its three coordinates along x and then along y, an `F32` bias of the level of
    /// detail, and an offset. Gives a colour.
    ///
    /// For an implicit level of detail, a front end passes each coordinate's
    /// [`Derivative`](crate::Expression::Derivative)s.
    SampleGrad "sample_grad" (POINT GRADIENT GRADIENT FLOAT OFFSET) -> COLOR;
    /// A point, an `F32` reference, an `F32` level of detail and an offset. Gives the filtered result of comparing
    /// the reference with each texel, an `F32`.
    SampleCompare "sample_compare" (POINT FLOAT FLOAT OFFSET) -> FLOAT;
    /// The same with the derivatives and the bias of [`SampleGrad`](Self::SampleGrad) in place of the level.
    SampleCompareGrad "sample_compare_grad" (POINT FLOAT GRADIENT GRADIENT FLOAT OFFSET) -> FLOAT;
    /// A point and its derivatives. Gives two `F32`s: the level that would be read, and the level of detail with the
    /// sampler's bias but before any clamping.
    QueryLod "query_lod" (POINT GRADIENT GRADIENT) -> [F32; 2];
    /// A point, an `I32` channel and an offset. Gives that channel of the four texels of level 0 that a linear filter
    /// would read: lower left, lower right, upper right and upper left.
    Gather "gather" (POINT INTEGER OFFSET) -> COLOR;
    /// A point, an `F32` reference and an offset. Gives the comparison with each of those texels, as 0 or 1.
    GatherCompare "gather_compare" (POINT FLOAT OFFSET) -> COLOR;
    /// Three `I32` coordinates, and an `I32` layer, level and sample, each of which is clamped. Gives a colour.
    Fetch "fetch" (TEXEL INTEGER INTEGER) -> COLOR;
    /// An `I32` level, which is clamped. Gives its `I32` width, height and depth, and the counts of layers, levels and
    /// samples.
    Size "size" (INTEGER) -> [I32; 6];
    /// For a storage image: three `I32` coordinates, and an `I32` layer and sample. A cube's faces count as layers.
    /// Gives a colour, which outside the image is that of a texel of zeros.
    Load "load" (TEXEL INTEGER) -> COLOR;
    /// The same and then a colour, which is stored unless it is outside the image.
    Store "store" (TEXEL INTEGER COLOR) -> [U32; 0];
    /// As for [`Load`](Self::Load). Gives the `U32` buffer index and offset of the texel's [`Address`](crate::Address),
    /// and whether the format is one word, as an [`Atomic`](crate::Statement::Atomic) there needs.
    Address "address" (TEXEL INTEGER) -> [U32, U32, Bool];
}
