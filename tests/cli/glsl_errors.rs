//! Mistakes in GLSL, and source that is past a limit.

use crate::sandbox::Sandbox;

#[track_caller]
fn assert_refused(source: &str, phrases: &[&str]) {
    Sandbox::new().write("a.glsl", source).refuses(1, "check a.glsl", phrases);
}

fn toy(body: &str) -> String {
    format!("#define TWICE(x) \\\n    (2. * x)\nvoid mainImage(out vec4 O, vec2 U) {{\n{body}\n}}")
}

#[test]
fn an_error_points_at_its_token() {
    for (body, phrases) in [
        ("float height = 1.; O.r = TWICE(hieght);", &["a.glsl:4:32", "`hieght` is not declared", "`height`"][..]),
        ("O.r = 1.\nO.g = 1.;", &["a.glsl:5:1", "error[syntax]", "a `;` may be missing"]),
        ("vec3 sample = U;", &["a.glsl:4:13", "from `vec2` to `vec3`"]),
        ("O = mix(O,\nU, 1.);", &["a.glsl:4:5", "no function `mix` takes"]),
        ("O = texture(iChannel0, 1.);", &["a.glsl:4:5", "no function `texture` takes"]),
        ("O.r = TWICE(1., 2.);", &["a.glsl:4:7", "takes 1 argument, but is given 2"]),
        ("O.r = (1.;", &["a.glsl:5:1", "still open"]),
        ("O.r = 1. \u{2212} 2.;", &["a.glsl:4:10", "unexpected character"]),
        ("mainImage(O, U);", &["a.glsl:", "`mainImage` calls itself"]),
        ("#if 1 +\n#endif", &["a.glsl:4:1", "expected an integer"]),
        ("#ifdef A", &["a.glsl:4:1", "no `#endif`"]),
        ("#include \"gone.glsl\"", &["a.glsl:4:10", "cannot read gone.glsl"]),
    ] {
        assert_refused(&toy(body), phrases);
    }
    assert_refused("", &["a.glsl", "no `mainImage` or `main`"]);
    assert_refused("\nvoid mainImage(vec2 U) {}", &["a.glsl:2:6", "out vec4 fragColor"]);
    assert_refused("varying float fog;\nvoid main() { gl_FragColor.r = fog; }", &["a.glsl:1:15", "`.vert`"]);
}

#[test]
fn errors_and_faults_name_the_file_that_they_are_in() {
    let sandbox = Sandbox::new();
    sandbox.write("a.glsl", format!("#include \"b.glsl\"\n{}", toy("O.r = f(U.x);")));
    sandbox.write("b.glsl", "float f(float x) {\n    return y;\n}").refuses(1, "check a.glsl", &["b.glsl:2:12"]);
    sandbox.write("b.glsl", "float f(float x) {\n    while (x > 0.) x++;\n    return x;\n}");
    sandbox.refuses(1, "render a.glsl --size 2 --loop-budget 99 -o a.png", &["b.glsl:2:", "budget"]);
    sandbox.write("c.glsl", toy("O = texture(iChannel3, U);")).refuses(1, "render c.glsl -o a.png", &["iChannel3"]);
    sandbox.write("d.vert", "varying vec3 v_normal; void main() { v_normal = vec3(1); gl_Position = vec4(1); }");
    sandbox.write("d.frag", "varying vec3 v_nromal; void main() { gl_FragColor.rgb = v_nromal; }");
    sandbox.refuses(1, "check d.vert", &["d.frag:1:14", "did you mean `v_normal`"]);
}

#[test]
fn source_past_a_limit_is_refused() {
    let doubling: String = (0..40).map(|at| format!("#define A{} A{at} A{at}\n", at + 1)).collect();
    assert_refused(&format!("{doubling}A40"), &["a.glsl:41:1", "expand to more than"]);
    assert_refused("#include \"a.glsl\"", &["nested more than"]);
    // A pass that searched back from each brace would not finish this.
    assert_refused(&"{}".repeat(150_000), &["no `mainImage` or `main`"]);
    assert_refused(&toy(&format!("O.r = {}1.{};", "TWICE(".repeat(999), ")".repeat(999))), &["nested more than"]);
    assert_refused(&toy(&format!("O.r = {}1.{};", "(".repeat(9999), ")".repeat(9999))), &["nested more than"]);
    assert_refused(&toy(&format!("O.r = 1.{};", "+U.x".repeat(99_999))), &["operators"]);
    assert_refused(&format!("#if {}1", "!".repeat(99_999)), &["longer than"]);
    let structs: String = (0..40).map(|at| format!("struct S{} {{ S{at} a, b; }};\n", at + 1)).collect();
    assert_refused(&format!("struct S0 {{ float a; }};\n{structs}"), &["`S15` has more than"]);
    assert_refused(&toy("float a[1000000000]; a[int(U.x)] = 1.; O.r = a[int(U.y)];"), &["error[limit]"]);
}
