//! Functions of nested control flow over one struct, which GLSL and WGSL pass by reference.

use super::expression::{ASSIGNMENTS, Form, forms, variables};

/// The extension of each spelling.
pub const LANGUAGES: [&str; 3] = ["ql", "glsl", "wgsl"];

type Text = [String; 3];

const FUNCTIONS: usize = 3;

const DECLARATIONS: Form = &[
    "struct State { a: U32, b: U32, i: I32, f: F32, v: Vec3, items: [U32; 4] }
const TABLE: [U32; 5] = [3, 141, 59, 2653, 58979]\n",
    "struct State { uint a, b; int i; float f; vec3 v; uint items[4]; };
const uint TABLE[] = uint[](3u, 141u, 59u, 2653u, 58979u);\n",
    "struct State { a: u32, b: u32, i: i32, f: f32, v: vec3f, items: array<u32, 4> }
const TABLE = array(3u, 141u, 59u, 2653u, 58979u);
fn pick(condition: bool, a: u32, b: u32) -> u32 { return select(b, a, condition); }\n",
];

/// `#` is the function's number.
const FUNCTION: Form = &[
    "extend State { fn f#(var self, given: U32) { var s = self; defer self = s
var c = given; var j = s.i + 1; var g = s.f * 0.5; var w = s.v.zxy
$s$s$s s.b += c + j as U32; s.f += sin(g + w.x) } }\n",
    "void f#(inout State s, uint c) {
int j = s.i + 1; float g = s.f * 0.5; vec3 w = s.v.zxy;
$s$s$s s.b += c + uint(j); s.f += sin(g + w.x); }\n",
    "fn f#(s: ptr<function, State>, given: u32) {
var c = given; var j = s.i + 1; var g = s.f * 0.5; var w = s.v.zxy;
$s$s$s s.b += c + u32(j); s.f += sin(g + w.x); }\n",
];

const RUN: Form = &[
    "fn run(x: U32, y: U32) -> UVec4 {
var s = State { a: x * 7 + y, b: y * 13 ^ x, i: x as I32 - 9, f: y as F32 - 3.5, v: vec3(x, y, 1) * 0.25, items: [0; 4] }
s.f0(x); s.f1(y); s.f2(x + y)
uvec4(s.a ^ s.items[0] + s.items[1], s.b ^ s.items[2] + s.items[3], s.i as U32, float_bits_to_uint(s.f + dot(s.v, s.v))) }",
    "uvec4 run(uint x, uint y) {
State s; s.a = x * 7u + y; s.b = y * 13u ^ x; s.i = int(x) - 9; s.f = float(y) - 3.5; s.v = vec3(x, y, 1) * 0.25;
f0(s, x); f1(s, y); f2(s, x + y);
return uvec4(s.a ^ s.items[0] + s.items[1], s.b ^ s.items[2] + s.items[3], s.i, floatBitsToUint(s.f + dot(s.v, s.v))); }",
    "fn run(x: u32, y: u32) -> vec4u {
var s = State(x * 7u + y, (y * 13u) ^ x, i32(x) - 9, f32(y) - 3.5, vec3(f32(x), f32(y), 1) * 0.25, array<u32, 4>());
f0(&s, x); f1(&s, y); f2(&s, x + y);
return vec4(s.a ^ (s.items[0] + s.items[1]), s.b ^ (s.items[2] + s.items[3]), u32(s.i), bitcast<u32>(s.f + dot(s.v, s.v))); }",
];

/// `$s` is some statements, `$l` those of a loop's body, and `$c` those of a case, where `break` would differ.
const COMPOUNDS: &[Form] = &[
    &["if $b {\n$s};", "if $b {\n$s}"],
    &["if $b {\n$s} else {\n$s};", "if $b {\n$s} else {\n$s}"],
    &[
        "for n in 0..3 { j += n;\n$l};",
        "for (int n; n < 3; n++) { j += n;\n$l}",
        "for (var n = 0; n < 3; n++) { j += n;\n$l}",
    ],
    &[
        "{ var n = $u & 3; while n > 0 { n -= 1;\n$l} };",
        "{ uint n = $u & 3u; while (n-- > 0u) {\n$l} }",
        "{ var n = $u & 3u; while n > 0u { n--;\n$l} }",
    ],
    &[
        "{ var n = 0; loop { if n > 0 && !(n < 4 && ((s.a >> n) & 1) == 0) { break }; n += 1;\n$l} };",
        "{ int n = 0; do { n++;\n$l} while (n < 4 && ((s.a >> n) & 1u) == 0u); }",
        "{ var n = 0u; loop { n++;\n$l continuing { break if !(n < 4u && ((s.a >> n) & 1u) == 0u); } } }",
    ],
    &[
        "{ let k = $u & 7; if k == 1 {\n$c}; if k == 1 || k == 2 || k == 5 {\n$c} else if k != 0 {\n$c} };",
        "switch ($u & 7u) { case 0u: break; case 1u:\n$c case 2u: case 5u:\n$c break; default:\n$c}",
        "{ let k = $u & 7u; switch k { case 0u: {} case 1u, 2u, 5u: { if k == 1u {\n$c}\n$c} default: {\n$c} } }",
    ],
];

const RETURN: Form = &["if $b { return };", "if $b { return; }"];
const BREAK: Form = &["if $b { break };", "if $b { break; }"];
const CONTINUE: Form = &["if $b { continue };", "if $b { continue; }"];

/// `#` is the number of an earlier function.
const CALL: Form = &["s.f#($u);", "f#(s, $u);", "f#(s, $u);"];

#[derive(Clone, Copy, Default)]
struct Scope {
    function: usize,
    depth: usize,
    can_break: bool,
    can_continue: bool,
}

struct Generator(fastrand::Rng);

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    fn fill(&mut self, form: Form, scope: Scope, depth: usize) -> Text {
        let letters = form[0].split('$').skip(1).map(|rest| rest.chars().next().unwrap());
        let parts: Vec<_> = letters.map(|letter| self.part(letter, scope, depth)).collect();
        std::array::from_fn(|language| {
            let mut pieces = form[language.min(form.len() - 1)].split('$');
            let first = pieces.next().unwrap().to_owned();
            pieces.zip(&parts).fold(first, |text, (piece, part)| text + &part[language] + &piece[1..])
        })
    }

    /// `depth` counts the expressions round it.
    fn part(&mut self, letter: char, scope: Scope, depth: usize) -> Text {
        let same = |text: String| [text.clone(), text.clone(), text];
        match letter {
            's' => self.statements(scope),
            'l' => self.statements(Scope { can_break: true, can_continue: true, ..scope }),
            'c' => self.statements(Scope { can_break: false, ..scope }),
            'k' => same(self.0.u32(1..100).to_string()),
            'A'..='Z' => same(self.pick(variables(letter)).to_owned()),
            _ => {
                let (compound, simple) = forms(letter);
                let is_simple = self.0.usize(..3) < depth;
                let form = self.pick(if is_simple { simple } else { compound });
                self.fill(form, scope, depth + 1)
            }
        }
    }

    fn statements(&mut self, scope: Scope) -> Text {
        let statements: Vec<_> = (0..self.0.usize(1..=2)).map(|_| self.statement(scope)).collect();
        std::array::from_fn(|language| statements.iter().map(|it| it[language].clone() + "\n").collect())
    }

    fn statement(&mut self, scope: Scope) -> Text {
        let form = match self.0.usize(..16) {
            0..7 if scope.depth < 3 - scope.function.min(1) => self.pick(COMPOUNDS),
            7 if scope.depth > 0 => RETURN,
            8 | 9 if scope.can_break => BREAK,
            10 | 11 if scope.can_continue => CONTINUE,
            12 if scope.function > 0 && scope.depth < 2 => {
                let callee = self.0.usize(..scope.function).to_string();
                return self.fill(CALL, scope, 0).map(|text| text.replace('#', &callee));
            }
            _ => self.pick(ASSIGNMENTS),
        };
        self.fill(form, Scope { depth: scope.depth + 1, ..scope }, 0)
    }
}

/// A case's source in each of the languages.
pub fn generate(seed: u64) -> Text {
    let mut generator = Generator(fastrand::Rng::with_seed(seed));
    let function = |function: usize| {
        let text = generator.fill(FUNCTION, Scope { function, ..Scope::default() }, 0);
        text.map(|text| text.replace('#', &function.to_string()))
    };
    let functions: Vec<_> = (0..FUNCTIONS).map(function).collect();
    std::array::from_fn(|at| {
        let functions: String = functions.iter().map(|function| &*function[at]).collect();
        format!("// language: {}\n// size: 11 5\n{}{functions}{}", LANGUAGES[at], DECLARATIONS[at], RUN[at])
    })
}
