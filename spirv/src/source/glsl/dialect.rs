//! Rewrites the older and the embedded versions of GLSL as the desktop version that glslang is given.

use std::collections::HashSet;
use std::rc::Rc;

use qlpipe_mir::StageKind;
use qlpipe_mir::source::Span;

use super::globals::Globals;
use super::token::{self, Token};

/// The marker in each generated name. It is removed again from messages and from the module's names.
pub(super) const GENERATED: &str = "_qlpipe";

/// Qualifiers and reserved words that some version of GLSL allows as names, or that some drivers do.
const LATER_KEYWORDS: [&str; 33] = [
    "active",
    "buffer",
    "cast",
    "centroid",
    "class",
    "coherent",
    "common",
    "external",
    "filter",
    "fixed",
    "flat",
    "half",
    "input",
    "interface",
    "long",
    "noperspective",
    "output",
    "packed",
    "partition",
    "patch",
    "precise",
    "readonly",
    "resource",
    "restrict",
    "sample",
    "shared",
    "short",
    "smooth",
    "superp",
    "template",
    "this",
    "union",
    "writeonly",
];

/// Each current texture function, and its older names.
const TEXTURE_FUNCTIONS: [(&str, &[&str]); 6] = [
    ("texture", &["texture1D", "texture2D", "texture3D", "textureCube"]),
    ("textureProj", &["texture2DProj", "texture3DProj"]),
    ("textureLod", &["texture2DLod", "texture2DLodEXT", "texture3DLod", "textureCubeLod", "textureCubeLodEXT"]),
    ("textureProjLod", &["texture2DProjLod", "texture2DProjLodEXT"]),
    ("textureGrad", &["texture2DGradEXT", "textureCubeGradEXT"]),
    ("textureProjGrad", &["texture2DProjGradEXT"]),
];

/// The built-in functions that GLSL allows in a constant, and that glslang does not evaluate.
const UNFOLDED_FUNCTIONS: [&str; 21] = [
    "bitCount",
    "bitfieldExtract",
    "bitfieldInsert",
    "bitfieldReverse",
    "determinant",
    "findLSB",
    "findMSB",
    "fma",
    "inverse",
    "ldexp",
    "packHalf2x16",
    "packSnorm2x16",
    "packSnorm4x8",
    "packUnorm2x16",
    "packUnorm4x8",
    "transpose",
    "unpackHalf2x16",
    "unpackSnorm2x16",
    "unpackSnorm4x8",
    "unpackUnorm2x16",
    "unpackUnorm4x8",
];

/// Whether the source uses something that only Vulkan's GLSL has.
pub(super) fn is_vulkan(tokens: &[Token]) -> bool {
    (0..tokens.len()).any(|at| match &*tokens[at].text {
        "gl_VertexIndex" | "gl_InstanceIndex" => true,
        "layout" if token::is_at(tokens, at + 1, &["("]) => {
            let qualifiers = token::separated(&tokens[at + 2..token::skip(tokens, at + 1) - 1], ",");
            qualifiers.iter().any(|qualifier| token::is_at(qualifier, 0, &["set", "push_constant"]))
        }
        "uniform" => token::is_at(tokens, at + 1, &["sampler", "samplerShadow", "texture2D", "textureCube"]),
        _ => false,
    })
}

/// Declarations that are added count as being at the first use of what they declare.
pub(super) fn modernize(tokens: &mut Vec<Token>, stage: StageKind) {
    relax_globals(tokens);
    let (names, globals) = (keywords_used_as_names(tokens), Globals::of(tokens));
    let functions: HashSet<_> = globals.functions.iter().map(|function| function.name.text.clone()).collect();
    let (mut color, mut colors): (Option<Span>, Option<(Span, u32)>) = (None, None);
    let mut layout_end = 0;
    for at in 0..tokens.len() {
        let (Token { text, span, .. }, is_called) = (&tokens[at], token::is_at(tokens, at + 1, &["("]));
        let current = TEXTURE_FUNCTIONS.iter().find(|(_, older)| older.contains(&&**text));
        tokens[at].text = match &**text {
            "layout" if is_called => {
                layout_end = token::skip(tokens, at + 1);
                continue;
            }
            _ if at < layout_end => continue,
            "varying" if stage == StageKind::Vertex => "out".into(),
            "attribute" | "varying" => "in".into(),
            "gl_FragDepthEXT" => "gl_FragDepth".into(),
            "gl_FragColor" => {
                color.get_or_insert(*span);
                format!("{GENERATED}gl_FragColor").into()
            }
            "gl_FragData" => {
                let index = tokens.get(at + 2).and_then(|index| index.text.parse::<u8>().ok()).unwrap_or(0);
                let (_, count) = colors.get_or_insert((*span, 0));
                *count = (*count).max(u32::from(index) + 1);
                format!("{GENERATED}gl_FragData").into()
            }
            // A variable called `texture` would hide the function that `texture2D` becomes.
            name if names.contains(name) || !is_called && TEXTURE_FUNCTIONS.iter().any(|(own, _)| *own == name) => {
                format!("{name}{GENERATED}").into()
            }
            name => match current.filter(|_| is_called && !functions.contains(name)) {
                Some(&(current, _)) => current.into(),
                None => continue,
            },
        };
    }
    let color = color.map(|span| token::generated(&format!("out vec4 {GENERATED}gl_FragColor;"), span));
    let colors =
        colors.map(|(span, count)| token::generated(&format!("out vec4 {GENERATED}gl_FragData[{count}];"), span));
    tokens.splice(0..0, color.into_iter().chain(colors).flatten());
}

/// Drops each `;` that ends nothing, which only GLSL 4.60 allows. A constant that glslang cannot evaluate, or that is made
/// from such a one, becomes a variable.
fn relax_globals(tokens: &mut Vec<Token>) {
    let (mut dropped, mut variables, mut start) = (HashSet::new(), HashSet::new(), 0);
    for at in token::top_level(tokens) {
        if tokens[at].is("{") && at > 0 && tokens[at - 1].is(")") {
            start = token::skip(tokens, at);
        } else if tokens[at].is(";") {
            let is_unfolded = |pair: &[Token]| {
                pair[1].is("(") && pair[0].is_any(&UNFOLDED_FUNCTIONS)
                    || !pair[0].is(".") && variables.contains(&pair[1].text)
            };
            let declaration = &tokens[start..=at];
            let value = token::top_level(declaration).find(|&at| declaration[at].is("=")).map(|at| &declaration[at..]);
            if at == start {
                dropped.insert(at);
            } else if declaration[0].is("const") && value.is_some_and(|value| value.windows(2).any(is_unfolded)) {
                dropped.insert(start);
                variables.extend(Globals::of(declaration).variables.iter().map(|it| it.name.text.clone()));
            }
            start = at + 1;
        }
    }
    let mut positions = 0..;
    tokens.retain(|_| positions.next().is_some_and(|at| !dropped.contains(&at)));
}

/// A qualifier is followed by another word, except in a `layout` and in `layout(...) buffer;`.
fn keywords_used_as_names(tokens: &[Token]) -> HashSet<Rc<str>> {
    let (mut names, mut at) = (HashSet::new(), 0);
    while let [token, next, ..] = &tokens[at..] {
        if token.is("layout") && next.is("(") {
            at = token::skip(tokens, at + 1);
            at += usize::from(token::is_at(tokens, at + 1, &[";"]));
            continue;
        }
        if token.is_any(&LATER_KEYWORDS) && !next.is_word() {
            names.insert(token.text.clone());
        }
        at += 1;
    }
    names
}
