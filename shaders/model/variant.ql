// The constants that a model's shader is specialised on. The renderer generates this file for each kind of material,
// so that features which the material lacks cost neither compile time nor shading time.
pub const IS_LIT: Bool = true
/// Whether emission is added. It is for points and lines without normals too, though they are not lit.
pub const IS_EMISSIVE: Bool = true
pub const IS_MASKED: Bool = false
pub const IS_BLENDED: Bool = false
pub const IS_MULTISAMPLED: Bool = true
pub const HAS_FACES: Bool = true
pub const HAS_COLORS: Bool = false
pub const HAS_TANGENTS: Bool = false
/// Whether occlusion is the red of the metallic-roughness texture, so that one sample gives both.
pub const PACKS_OCCLUSION: Bool = false

// Which of the five sets of coordinates each texture is read at, or -1 if the material lacks the texture.
pub const BASE_COLOR_UV: I32 = 0
pub const METALLIC_ROUGHNESS_UV: I32 = 0
pub const NORMAL_UV: I32 = 0
pub const OCCLUSION_UV: I32 = 0
pub const EMISSIVE_UV: I32 = 0
