//! The forms of expressions and simple statements, in each language.
//!
//! In a form, `$` and a letter stands for a random part: an expression of type `u`int, `i`nt, `f`loat, `v`ector or
//! `b`ool, a `k`onstant, or for a capital letter a variable. Each spelling has its parts in
//! the same order. No operation has only constants, since glslang and naga fold those in double precision.

/// The spelling in Qlang, and then any others for GLSL and WGSL.
pub type Form = &'static [&'static str];

const UINT: &[Form] = &[
    &["($u + $u)"],
    &["($u - $k)", "($u - $ku)"],
    &["($u * $u)"],
    &["($u ^ $u)"],
    &["($u & $u)"],
    &["($u / ($u | 1))", "($u / ($u | 1u))"],
    &["($u % ($u | 1))", "($u % ($u | 1u))"],
    &["($u << ($u & 31))", "($u << ($u & 31u))"],
    &["($u >> ($u & 31))", "($u >> ($u & 31u))"],
    &["min($u, $u)"],
    &["(!$u)", "(~$u)"],
    &["($i as U32)", "uint($i)", "u32($i)"],
    &["($b as U32)", "uint($b)", "u32($b)"],
    &["s.items[$u & 3]", "s.items[$u & 3u]"],
    &["TABLE[$u % 5]", "TABLE[$u % 5u]"],
    &["(if $b { $u } else { $u })", "($b ? $u : $u)", "pick($b, $u, $u)"],
];

const INT: &[Form] = &[
    &["($i + $i)"],
    &["($i * $k)"],
    &["(-$i)"],
    &["abs($i)"],
    &["max($i, $i)"],
    &["($i / (($i & 63) + 1))"],
    &["($i >> ($u & 31))", "($i >> ($u & 31u))"],
    &["($u as I32)", "int($u)", "i32($u)"],
    &["(clamp($f, -99.0, 99.0) as I32)", "int(clamp($f, -99.0, 99.0))", "i32(clamp($f, -99.0, 99.0))"],
];

const FLOAT: &[Form] = &[
    &["($f + $f)"],
    &["($f - $k.25)"],
    &["($f * $f)"],
    &["($f / (abs($f) + 0.5))"],
    &["(($i & 255) as F32)", "float($i & 255)", "f32($i & 255)"],
    &["floor($f)"],
    &["fract($f)"],
    &["sin($f)"],
    &["tanh($f)"],
    &["sqrt(abs($f))"],
    &["pow(abs($f), fract($f))"],
    &["atan2($f, $f)", "atan($f, $f)", "atan2($f, $f)"],
    &["min($f, $f)"],
    &["step($f, $f)"],
    &["smoothstep(-2.0, 9.0, $f)"],
    &["mix($f, $f, $f)"],
    &["dot($v, $v)"],
    &["length($v)"],
    &["$v.y"],
    &["$V[$u % 3]", "$V[$u % 3u]"],
];

const VECTOR: &[Form] = &[
    &["vec3($f, $f, $f)"],
    &["vec3($v.zx, $f)"],
    &["($v + $v)"],
    &["($v * $f)"],
    &["$v.yzx"],
    &["cross($v, $v)"],
    &["cos($v)"],
    &["max($v, $v)"],
    &["reflect($v, $v)"],
    &["(mat3($v, $V, $V) * $v)", "(mat3($v, $V, $V) * $v)", "(mat3x3($v, $V, $V) * $v)"],
];

const BOOL: &[Form] = &[
    &["(($u & 3) == 1)", "(($u & 3u) == 1u)"],
    &["(($u) < ($u))"],
    &["(($i) >= ($i))"],
    &["(($f) > ($f))"],
    &["($b && $b)"],
    &["($b || $b)"],
    &["(!$b)"],
];

pub const ASSIGNMENTS: &[Form] = &[
    &["$U += $u;"],
    &["$U ^= $u * 2654435761;", "$U ^= $u * 2654435761u;"],
    &["$I = $i;"],
    &["$F = sin($f) * 9.0;"],
    &["$F += tanh($f);"],
    &["$V = cos($v) * 3.0;"],
    &["$V.z -= fract($f);"],
    &["s.v.zx = sin($v).xy;", "s.v.zx = sin($v).xy;", "{ let t = sin($v); s.v.z = t.x; s.v.x = t.y; }"],
    &["s.items[$u & 3] += $u;", "s.items[$u & 3u] += $u;"],
    // Unset variables are zero, each time that their declaration is reached.
    &[
        "{ var t: U32 = 0; t += $u; s.a += t; };",
        "{ uint t; t += $u; s.a += t; }",
        "{ var t: u32; t += $u; s.a += t; }",
    ],
];

/// The forms of the type with this letter, and its simplest ones.
pub fn forms(letter: char) -> (&'static [Form], &'static [Form]) {
    match letter {
        'u' => (UINT, &[&["$U"]]),
        'i' => (INT, &[&["$I"]]),
        'f' => (FLOAT, &[&["$F"]]),
        'v' => (VECTOR, &[&["$V"]]),
        _ => (BOOL, &[&["(($U & 2) == 0)", "(($U & 2u) == 0u)"], &["(($F) < ($F))"]]),
    }
}

pub fn variables(letter: char) -> &'static [&'static str] {
    match letter {
        'U' => &["s.a", "s.b", "c"],
        'I' => &["s.i", "j"],
        'F' => &["s.f", "g"],
        _ => &["s.v", "w"],
    }
}
