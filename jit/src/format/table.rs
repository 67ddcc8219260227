//! The table of formats. Every codec, and every answer about a format, is derived from its row.

use super::Numeric::{self, Fixed, Float, SharedExponent, Sint, Snorm, Srgb, Uint, Unorm};
use super::block::Compression::{self, Bc1, Bc1Opaque, Bc2, Bc3, Bc4, Bc5, Bc6hSigned, Bc6hUnsigned, Bc7};
use super::{Field, Usage};

/// One format.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// Of a texel, or of a compressed block.
    pub bytes: usize,
    /// Red, green, blue and alpha. A channel that is absent has no bits.
    pub fields: [Field; 4],
    pub numeric: Numeric,
    pub usage: Usage,
    /// How blocks are compressed, and the format of the texels that they decode to.
    pub compression: Option<(Compression, Format)>,
}

const VERTEX: Usage = Usage::VERTEX;
const SAMPLED: Usage = Usage::SAMPLED;
const COLOR: Usage = SAMPLED.union(Usage::COLOR);
const ANY: Usage = COLOR.union(Usage::STORAGE).union(VERTEX);
const ATOMIC: Usage = ANY.union(Usage::ATOMIC);
const DEPTH: Usage = SAMPLED.union(Usage::DEPTH);
const STENCIL: Usage = SAMPLED.union(Usage::STENCIL);

/// An uncompressed format. `order` names its fields from the lowest bit up: `x` is unused, and `e` an exponent.
const fn texel<const N: usize>(order: &str, widths: [u32; N], numeric: Numeric, usage: Usage) -> Row {
    let (mut fields, mut offset, mut index) = ([Field { offset: 0, width: 0 }; 4], 0, 0);
    while index < N {
        let field = Field { offset, width: widths[index] };
        match order.as_bytes()[index] {
            b'r' => fields[0] = field,
            b'g' => fields[1] = field,
            b'b' => fields[2] = field,
            b'a' => fields[3] = field,
            _ => {}
        }
        assert!(offset % 32 + field.width <= 32, "a field lies within one word");
        (offset, index) = (offset + field.width, index + 1);
    }
    Row { bytes: offset as usize / 8, fields, numeric, usage, compression: None }
}

/// A format of 4x4 blocks, whose channels are those of the format that it decodes to.
const fn block(compression: Compression, bytes: usize, decoded: Format) -> Row {
    Row { bytes, usage: SAMPLED, compression: Some((compression, decoded)), ..decoded.describe() }
}

macro_rules! formats {
    ($($(#[$attribute:meta])* $variant:ident $name:literal = $row:expr;)*) => {
        /// How the texels of an image, or the values of a vertex attribute, are stored.
        ///
        /// A name lists the channels from the first byte, or from the lowest bit, each with its width. `Unorm` stands
        /// for 0 to 1, and `Snorm` for -1 to 1.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "most names say it all")]
        pub enum Format {
            $($(#[$attribute])* $variant,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// What a scene file calls it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            const fn describe(self) -> Row {
                match self {
                    $(Self::$variant => $row,)*
                }
            }
        }

        /// A constant, so that code for a known format folds to that format's own arithmetic.
        const ROWS: &[Row] = &[$(Format::$variant.describe()),*];
    };
}

impl Format {
    #[inline(always)]
    pub(super) const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

formats! {
    /// Red, green, blue and alpha bytes that stand for 0 to 1.
    #[default]
    Rgba8 "rgba8" = texel("rgba", [8, 8, 8, 8], Unorm, ANY);
    /// As [`Rgba8`](Self::Rgba8), with colour encoded as sRGB. Shaders, blending and filtering see linear values.
    Rgba8Srgb "rgba8-srgb" = texel("rgba", [8, 8, 8, 8], Srgb, COLOR);
    /// As [`Rgba8`](Self::Rgba8) with blue first, as windows want it.
    Bgra8 "bgra8" = texel("bgra", [8, 8, 8, 8], Unorm, ANY);
    Bgra8Srgb "bgra8-srgb" = texel("bgra", [8, 8, 8, 8], Srgb, COLOR);

    R8Unorm "r8-unorm" = texel("r", [8], Unorm, ANY);
    Rg8Unorm "rg8-unorm" = texel("rg", [8, 8], Unorm, ANY);
    Rgb8Unorm "rgb8-unorm" = texel("rgb", [8, 8, 8], Unorm, VERTEX);
    R8Snorm "r8-snorm" = texel("r", [8], Snorm, ANY);
    Rg8Snorm "rg8-snorm" = texel("rg", [8, 8], Snorm, ANY);
    Rgb8Snorm "rgb8-snorm" = texel("rgb", [8, 8, 8], Snorm, VERTEX);
    Rgba8Snorm "rgba8-snorm" = texel("rgba", [8, 8, 8, 8], Snorm, ANY);
    R8Uint "r8-uint" = texel("r", [8], Uint, ANY);
    Rg8Uint "rg8-uint" = texel("rg", [8, 8], Uint, ANY);
    Rgb8Uint "rgb8-uint" = texel("rgb", [8, 8, 8], Uint, VERTEX);
    Rgba8Uint "rgba8-uint" = texel("rgba", [8, 8, 8, 8], Uint, ANY);
    R8Sint "r8-sint" = texel("r", [8], Sint, ANY);
    Rg8Sint "rg8-sint" = texel("rg", [8, 8], Sint, ANY);
    Rgb8Sint "rgb8-sint" = texel("rgb", [8, 8, 8], Sint, VERTEX);
    Rgba8Sint "rgba8-sint" = texel("rgba", [8, 8, 8, 8], Sint, ANY);

    R16Unorm "r16-unorm" = texel("r", [16], Unorm, ANY);
    Rg16Unorm "rg16-unorm" = texel("rg", [16, 16], Unorm, ANY);
    Rgb16Unorm "rgb16-unorm" = texel("rgb", [16, 16, 16], Unorm, VERTEX);
    Rgba16Unorm "rgba16-unorm" = texel("rgba", [16, 16, 16, 16], Unorm, ANY);
    R16Snorm "r16-snorm" = texel("r", [16], Snorm, ANY);
    Rg16Snorm "rg16-snorm" = texel("rg", [16, 16], Snorm, ANY);
    Rgb16Snorm "rgb16-snorm" = texel("rgb", [16, 16, 16], Snorm, VERTEX);
    Rgba16Snorm "rgba16-snorm" = texel("rgba", [16, 16, 16, 16], Snorm, ANY);
    R16Uint "r16-uint" = texel("r", [16], Uint, ANY);
    Rg16Uint "rg16-uint" = texel("rg", [16, 16], Uint, ANY);
    Rgb16Uint "rgb16-uint" = texel("rgb", [16, 16, 16], Uint, VERTEX);
    Rgba16Uint "rgba16-uint" = texel("rgba", [16, 16, 16, 16], Uint, ANY);
    R16Sint "r16-sint" = texel("r", [16], Sint, ANY);
    Rg16Sint "rg16-sint" = texel("rg", [16, 16], Sint, ANY);
    Rgb16Sint "rgb16-sint" = texel("rgb", [16, 16, 16], Sint, VERTEX);
    Rgba16Sint "rgba16-sint" = texel("rgba", [16, 16, 16, 16], Sint, ANY);
    R16Float "r16-float" = texel("r", [16], Float, ANY);
    Rg16Float "rg16-float" = texel("rg", [16, 16], Float, ANY);
    Rgb16Float "rgb16-float" = texel("rgb", [16, 16, 16], Float, VERTEX);
    Rgba16Float "rgba16-float" = texel("rgba", [16, 16, 16, 16], Float, ANY);

    R32Uint "r32-uint" = texel("r", [32], Uint, ATOMIC);
    Rg32Uint "rg32-uint" = texel("rg", [32, 32], Uint, ANY);
    Rgb32Uint "rgb32-uint" = texel("rgb", [32, 32, 32], Uint, VERTEX);
    Rgba32Uint "rgba32-uint" = texel("rgba", [32, 32, 32, 32], Uint, ANY);
    R32Sint "r32-sint" = texel("r", [32], Sint, ATOMIC);
    Rg32Sint "rg32-sint" = texel("rg", [32, 32], Sint, ANY);
    Rgb32Sint "rgb32-sint" = texel("rgb", [32, 32, 32], Sint, VERTEX);
    Rgba32Sint "rgba32-sint" = texel("rgba", [32, 32, 32, 32], Sint, ANY);
    R32Float "r32-float" = texel("r", [32], Float, ANY);
    Rg32Float "rg32-float" = texel("rg", [32, 32], Float, ANY);
    Rgb32Float "rgb32-float" = texel("rgb", [32, 32, 32], Float, VERTEX);
    Rgba32Float "rgba32-float" = texel("rgba", [32, 32, 32, 32], Float, ANY);

    /// Vulkan's `R5G6B5_UNORM_PACK16`.
    B5G6R5Unorm "b5g6r5-unorm" = texel("bgr", [5, 6, 5], Unorm, COLOR);
    /// Vulkan's `B5G6R5_UNORM_PACK16`.
    R5G6B5Unorm "r5g6b5-unorm" = texel("rgb", [5, 6, 5], Unorm, COLOR);
    /// Vulkan's `A1R5G5B5_UNORM_PACK16`.
    Bgr5A1Unorm "bgr5a1-unorm" = texel("bgra", [5, 5, 5, 1], Unorm, COLOR);
    /// Vulkan's `R5G5B5A1_UNORM_PACK16`.
    A1Bgr5Unorm "a1bgr5-unorm" = texel("abgr", [1, 5, 5, 5], Unorm, COLOR);
    /// Vulkan's `B4G4R4A4_UNORM_PACK16`.
    Argb4Unorm "argb4-unorm" = texel("argb", [4, 4, 4, 4], Unorm, COLOR);
    /// Vulkan's `R4G4B4A4_UNORM_PACK16`.
    Abgr4Unorm "abgr4-unorm" = texel("abgr", [4, 4, 4, 4], Unorm, COLOR);
    /// Vulkan's `A2B10G10R10_UNORM_PACK32`.
    Rgb10A2Unorm "rgb10a2-unorm" = texel("rgba", [10, 10, 10, 2], Unorm, ANY);
    /// Vulkan's `A2B10G10R10_SNORM_PACK32`.
    Rgb10A2Snorm "rgb10a2-snorm" = texel("rgba", [10, 10, 10, 2], Snorm, ANY);
    /// Vulkan's `A2B10G10R10_UINT_PACK32`.
    Rgb10A2Uint "rgb10a2-uint" = texel("rgba", [10, 10, 10, 2], Uint, ANY);
    /// Vulkan's `A2B10G10R10_SINT_PACK32`.
    Rgb10A2Sint "rgb10a2-sint" = texel("rgba", [10, 10, 10, 2], Sint, ANY);
    /// Vulkan's `A2R10G10B10_UNORM_PACK32`.
    Bgr10A2Unorm "bgr10a2-unorm" = texel("bgra", [10, 10, 10, 2], Unorm, ANY);
    /// Floats with no sign: Vulkan's `B10G11R11_UFLOAT_PACK32`.
    Rg11B10Float "rg11b10-float" = texel("rgb", [11, 11, 10], Float, ANY);
    /// Vulkan's `E5B9G9R9_UFLOAT_PACK32`.
    Rgb9E5Float "rgb9e5-float" = texel("rgbe", [9, 9, 9, 5], SharedExponent, SAMPLED);
    /// What a texture decodes sRGB to when it is made, which spares three table look-ups for each texel read.
    #[doc(hidden)]
    Rgba16Fixed "rgba16-fixed" = texel("rbga", [16, 16, 16, 16], Fixed, SAMPLED);

    Depth16Unorm "depth16" = texel("r", [16], Unorm, DEPTH);
    /// A depth in the low 24 bits of a word.
    Depth24Unorm "depth24" = texel("rx", [24, 8], Unorm, DEPTH);
    /// A depth from 0 to 1.
    Depth32Float "depth" = texel("r", [32], Float, DEPTH);
    /// A stencil value from 0 to 255, in a word of its own.
    Stencil8 "stencil" = texel("rx", [8, 24], Uint, STENCIL);

    /// BC1 whose fourth colour is opaque black.
    Bc1Rgb "bc1-rgb" = block(Bc1Opaque, 8, Format::Rgba8);
    Bc1RgbSrgb "bc1-rgb-srgb" = block(Bc1Opaque, 8, Format::Rgba8Srgb);
    Bc1 "bc1" = block(Bc1, 8, Format::Rgba8);
    Bc1Srgb "bc1-srgb" = block(Bc1, 8, Format::Rgba8Srgb);
    Bc2 "bc2" = block(Bc2, 16, Format::Rgba8);
    Bc2Srgb "bc2-srgb" = block(Bc2, 16, Format::Rgba8Srgb);
    Bc3 "bc3" = block(Bc3, 16, Format::Rgba8);
    Bc3Srgb "bc3-srgb" = block(Bc3, 16, Format::Rgba8Srgb);
    Bc4Unorm "bc4-unorm" = block(Bc4, 8, Format::R16Unorm);
    Bc4Snorm "bc4-snorm" = block(Bc4, 8, Format::R16Snorm);
    Bc5Unorm "bc5-unorm" = block(Bc5, 16, Format::Rg16Unorm);
    Bc5Snorm "bc5-snorm" = block(Bc5, 16, Format::Rg16Snorm);
    Bc6hUfloat "bc6h-ufloat" = block(Bc6hUnsigned, 16, Format::Rgba16Float);
    Bc6hSfloat "bc6h-sfloat" = block(Bc6hSigned, 16, Format::Rgba16Float);
    Bc7 "bc7" = block(Bc7, 16, Format::Rgba8);
    Bc7Srgb "bc7-srgb" = block(Bc7, 16, Format::Rgba8Srgb);
}
