//! The many names that GLSL and WGSL shaders give to a mesh's attributes.

/// The name that qlpipe gives an attribute, and the others that it goes by, in lower case.
const NAMES: [(&str, &[&str]); 5] = [
    ("position", &["position", "pos", "vertex"]),
    ("normal", &["normal", "norm"]),
    ("uv", &["uv", "uv0", "st", "texcoord", "texcoords", "texcoord0", "texturecoord"]),
    ("color", &["color", "colour", "col"]),
    ("tangent", &["tangent"]),
];

const PREFIXES: [&str; 9] = ["", "a", "v", "in", "attr", "vert", "vertex", "avertex", "frag"];

/// Which of a model's attributes a name stands for: `position` for `a_position`, `inPos` or `aVertexPosition`.
pub fn standard_attribute(name: &str) -> Option<&'static str> {
    let plain = name.replace('_', "").to_lowercase();
    let is_among =
        |names: &[&str]| PREFIXES.iter().filter_map(|it| plain.strip_prefix(it)).any(|it| names.contains(&it));
    NAMES.iter().find(|(_, names)| is_among(names)).map(|(standard, _)| *standard)
}
