//! The code that Shadertoy adds to a shader: its uniforms, its channels, and the `main` that calls `mainImage`.

use qlpipe_mir::source::Span;

use super::dialect::GENERATED;
use super::globals::Globals;
use super::token::{self, Token};

const UNIFORMS: [(&str, &str); 10] = [
    ("iResolution", "uniform vec3 iResolution;"),
    ("iTime", "uniform float iTime;"),
    ("iTimeDelta", "uniform float iTimeDelta;"),
    ("iFrameRate", "uniform float iFrameRate;"),
    ("iFrame", "uniform int iFrame;"),
    ("iMouse", "uniform vec4 iMouse;"),
    ("iDate", "uniform vec4 iDate;"),
    ("iChannelTime", "uniform float iChannelTime[4];"),
    ("iChannelResolution", "uniform vec3 iChannelResolution[4];"),
    ("iSampleRate", "uniform float iSampleRate = 44100.0;"),
];

pub(super) const CHANNELS: [&str; 4] = ["iChannel0", "iChannel1", "iChannel2", "iChannel3"];

/// Which of the channels are cube maps.
pub(super) type Cubes = [bool; 4];

/// The statement that calls the shader. It goes through the preprocessor, since `mainImage` may be a macro, so the
/// swizzle is kept from any macro called `xy`.
pub(super) fn call(built_in: Span) -> Vec<Token> {
    token::generated(&format!("mainImage({GENERATED}_color, gl_FragCoord.{GENERATED}_xy)"), built_in)
}

/// A buffer keeps data in its alpha, so whoever draws one clears `iOpaque`.
pub(super) fn main(call: Vec<Token>, built_in: Span) -> Vec<Token> {
    let before =
        format!("uniform bool iOpaque = true; out vec4 {GENERATED}color; void main() {{ vec4 {GENERATED}_color;");
    let after = format!("; {GENERATED}color = vec4({GENERATED}_color.rgb, iOpaque ? 1.0 : {GENERATED}_color.a); }}");
    let swizzle = format!("{GENERATED}_xy");
    let call = call.into_iter().map(|token| if token.is(&swizzle) { Token::new("xy", token.span) } else { token });
    [token::generated(&before, built_in), call.collect(), token::generated(&after, built_in)].concat()
}

/// Declares each of Shadertoy's names that the source uses and does not declare, at its first use. Reading a channel's
/// size counts as using the channel.
pub(super) fn declarations(tokens: &[Token], cubes: Cubes, built_in: Span) -> Vec<Token> {
    let (globals, mut declared) = (Globals::of(tokens), Vec::new());
    let first_use = |name| tokens.iter().find(|token| token.is(name)).map(|token| token.span);
    let is_missing = |name| !globals.has_variable(name) && globals.function(name).is_none();
    for (name, declaration) in UNIFORMS.into_iter().filter(|(name, _)| is_missing(name)) {
        declared.extend(first_use(name).into_iter().flat_map(|span| token::generated(declaration, span)));
    }
    for (index, name) in CHANNELS.into_iter().enumerate().filter(|(_, name)| is_missing(name)) {
        let size_use = tokens.windows(3).find(|it| it[0].is("iChannelResolution") && it[2].is(&index.to_string()));
        if let Some(span) = first_use(name).or(size_use.map(|tokens| tokens[0].span)) {
            let ty = if cubes[index] { "samplerCube" } else { "sampler2D" };
            declared.extend(token::generated(&format!("uniform {ty} {name};"), span));
            if first_use(name).is_none() {
                // A texture that no code refers to cannot be bound.
                declared
                    .extend(token::generated(&format!("ivec2 {GENERATED}_{name} = textureSize({name}, 0);"), built_in));
            }
        }
    }
    declared
}
