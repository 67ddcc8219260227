// The renderer generates this file for each kind of material, in place of any that starts with this line.
// A shader is specialised on these constants, so what a material lacks costs neither compile time nor shading time.
pub const IS_LIT: Bool = true
/// Whether emission is added. It is for points and lines without normals too, though they are not lit.
pub const IS_EMISSIVE: Bool = true
pub const IS_MASKED: Bool = false
pub const IS_BLENDED: Bool = false
/// Whether textures and vertex colours give only alpha.
pub const IS_CLAY: Bool = false
pub const HAS_FACES: Bool = true
pub const HAS_COLORS: Bool = false
pub const HAS_TANGENTS: Bool = false
/// Whether occlusion is the red of the metallic-roughness texture, so that one sample gives both.
pub const PACKS_OCCLUSION: Bool = false

// The material's extensions.
pub const HAS_SPECULAR: Bool = true
/// Whether the alpha of the specular colour's texture is glossiness.
pub const HAS_GLOSSINESS: Bool = false
pub const HAS_CLEARCOAT: Bool = true
pub const HAS_SHEEN: Bool = true
pub const HAS_IRIDESCENCE: Bool = true
pub const HAS_ANISOTROPY: Bool = true
pub const HAS_TRANSMISSION: Bool = true
pub const HAS_VOLUME: Bool = true
pub const HAS_DISPERSION: Bool = true

// The lights and the pass.
pub const HAS_ENVIRONMENT: Bool = false
pub const HAS_LAMPS: Bool = false
pub const IS_MULTISAMPLED: Bool = true
/// Whether glass has a picture of what lies behind it. If not, it is blended.
pub const HAS_BACKDROP: Bool = false
/// Whether this pass draws that picture.
pub const IS_BACKDROP: Bool = false
/// Whether the shader must encode its result, because the target does not.
pub const ENCODES_SRGB: Bool = false

/// The length of `uv_transforms`.
pub const UV_TRANSFORMS: I32 = 1

// For each texture: its set of coordinates, or -1 if the material lacks it, and its place in `uv_transforms`, or -1.
pub const BASE_COLOR_MAP: (I32, I32) = (0, -1)
pub const METALLIC_ROUGHNESS_MAP: (I32, I32) = (0, -1)
pub const NORMAL_MAP: (I32, I32) = (0, -1)
pub const OCCLUSION_MAP: (I32, I32) = (-1, -1)
pub const EMISSIVE_MAP: (I32, I32) = (-1, -1)
pub const SPECULAR_MAP: (I32, I32) = (-1, -1)
pub const SPECULAR_COLOR_MAP: (I32, I32) = (-1, -1)
pub const CLEARCOAT_MAP: (I32, I32) = (-1, -1)
pub const CLEARCOAT_ROUGHNESS_MAP: (I32, I32) = (-1, -1)
pub const CLEARCOAT_NORMAL_MAP: (I32, I32) = (-1, -1)
pub const SHEEN_COLOR_MAP: (I32, I32) = (-1, -1)
pub const SHEEN_ROUGHNESS_MAP: (I32, I32) = (-1, -1)
pub const IRIDESCENCE_MAP: (I32, I32) = (-1, -1)
pub const IRIDESCENCE_THICKNESS_MAP: (I32, I32) = (-1, -1)
pub const ANISOTROPY_MAP: (I32, I32) = (-1, -1)
pub const TRANSMISSION_MAP: (I32, I32) = (-1, -1)
pub const THICKNESS_MAP: (I32, I32) = (-1, -1)
/// The coordinates that give the direction of anisotropy where a mesh has no tangents.
pub const TANGENT_MAP: (I32, I32) = (0, -1)
