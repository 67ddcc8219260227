//! Shadertoy's `mainImage`, with its uniforms, channels and buffers.

use crate::sandbox::{Picture, Sandbox, text};

/// Draws a shader whose `mainImage` has this body, and in which `O` counts in levels of 255.
fn draw(sandbox: &Sandbox, before: &str, body: &str, arguments: &str) -> Picture {
    let source = format!("{before}\nvoid mainImage(out vec4 O, in vec2 U) {{\n{body}\nO /= 255.;\n}}");
    sandbox.write("toy.glsl", source).render(&format!("toy.glsl {arguments}"))
}

#[test]
fn y_counts_upwards_and_the_picture_is_opaque() {
    let body = "O = vec4(2. * U, 10. + dFdy(U.y) + 3. * dFdx(U.x), 0);";
    let picture = draw(&Sandbox::new(), "", body, "--size 2x3");
    let expected = [[1, 5], [3, 5], [1, 3], [3, 3], [1, 1], [3, 1]].map(|[x, y]| [x, y, 14, 255]);
    assert_eq!(picture.pixels, expected);
}

#[test]
fn uniforms_are_filled_in_and_can_be_set() {
    let body = "float values[] = float[](iResolution.x, iResolution.z, iTime, iTimeDelta * 100., iFrameRate,
        float(iFrame), length(iMouse), iDate.w, iChannelTime[3], iSampleRate / 441., gain); O.r = values[int(U.x)];";
    let (sandbox, gain) = (Sandbox::new(), "uniform float gain = 6.;");
    let picture = draw(&sandbox, gain, body, "--size 11x1 --fps 4 --frame 8");
    assert_eq!(picture.reds(), [11, 1, 2, 25, 4, 8, 0, 2, 2, 100, 6]);
    let picture = draw(&sandbox, gain, body, "--size 11x1 --set iTime=9 --set iMouse=3,4,0,0 --set gain=7");
    assert_eq!([2, 6, 10].map(|x| picture.at(x, 0)[0]), [9, 5, 7]);
}

#[test]
fn unset_variables_are_zero_each_time() {
    let before = "float total; struct S { float a[2]; }; void add(out float x, out S s) { x += 1.; s.a[1] += 2.; }";
    let body = "for (int i; i++ < 3;) for (float j, k = 0., a[2]; j++ < 2.;) total += ++a[1];
        do { float x; S s, t; add(x, s); t.a[0]++; O.g += x + s.a[1] + t.a[0]; } while (++O.b < 4.);
        O.r = total;";
    assert_eq!(draw(&Sandbox::new(), before, body, "--size 1").pixels, [[9, 16, 4, 255]]);
}

#[test]
fn webgl_names_and_leniencies_are_accepted() {
    let before = "precision highp float;
        float buffer = 1. + iTime, shared[2], sampler = 2.;
        struct sample { float filter; };
        float smooth(float packed) { return packed; }
        float round(float x) { return x + 1.; }
        float noise2(vec2 texture2D) { return texture2D.y; }";
    let body = "sample precise = sample(3.); float texture = 4., step = 5.;
        O.r = buffer + shared[1] + sampler + smooth(precise.filter) + texture + step + round(1.f) + noise2(vec2(7));";
    assert_eq!(draw(&Sandbox::new(), before, body, "--size 1").reds(), [24]);
}

#[test]
fn a_stray_semicolon_is_ignored() {
    let before = ";struct S { float a; };; float one() { return 1.; }; const S s = S(2.);;";
    assert_eq!(draw(&Sandbox::new(), before, "O.r = one() + s.a;", "--size 1").reds(), [3]);
}

#[test]
fn a_constant_may_call_any_built_in_function() {
    let before = "const mat2 M = mat2(1, 0, 2, .5), I = inverse(M); const mat2 T = transpose(I);
        const float D = determinant(T), H = unpackHalf2x16(0x4200u).x; const float SUM = D + H;
        const int N = 2; float sized[N];";
    let body = "const float twice = 2. * SUM; O.rgb = vec3(-T[0].y, twice, sized.length());";
    assert_eq!(draw(&Sandbox::new(), before, body, "--size 1").pixels, [[4, 10, 2, 255]]);
}

#[test]
fn a_wrapper_that_renames_the_entry_point_is_called() {
    let wrapper = "void mainImage(out vec4 O, vec2 U) { inner(O, U); O *= 2.; }";
    for before in [
        format!("void inner(out vec4 O, vec2 U); {wrapper}\n#define mainImage inner"),
        format!("#define mainImage inner(out vec4 O, vec2 U); {wrapper} void inner"),
    ] {
        assert_eq!(draw(&Sandbox::new(), &before, "O.r = 3.;", "--size 1").reds(), [6]);
    }
}

#[test]
fn channels_have_their_sizes_whoever_declares_them() {
    let sandbox = Sandbox::new();
    sandbox.write_png("a.png", 2, &[[0; 4]; 6]);
    let body = "O = texture(iChannel0, U); O.rgb += iChannelResolution[0];";
    for before in ["", "uniform sampler2D iChannel0;", "uniform vec3 iChannelResolution[4];"] {
        assert_eq!(draw(&sandbox, before, body, "--size 1 --set iChannel0=a.png").pixels, [[2, 3, 1, 255]]);
    }
    sandbox.write("toy.glsl", "void mainImage(out vec4 O, vec2 U) { O.rgb = iChannelResolution[1] / 255.; }");
    let scene = "size = [1, 1]\ntarget.a.size = [5, 7]\n[[pass]]\ncolor = 'a'
        [[draw]]\nshader = 'toy.glsl'\nuniforms.iChannel1.target = 'a'";
    assert_eq!(sandbox.render_scene(scene).pixels, [[5, 7, 1, 255]]);
}

#[test]
fn macros_follow_the_rules_of_c() {
    let before = "#define xy yx\n#define CAT(a, b) a ## b\n#define TWICE(f) f(f(1.))\n#define inc(x) x + \\\r\n1.
        #define ALIAS inc\n#define NONE()\n#define self self\n#define N 1\n#define N 2 // A comment \\\n goes on
        #if defined(N) && N * 2 == 0x4 && !UNKNOWN && __VERSION__ >= 300 && (1 || 1 / 0)
        # define CHOSEN 10.\n#elif 1\n#error no\n#else\n#error no\n#endif
        #ifndef GL_ES\n#if\n#endif\n#error no\n#endif";
    let body = "float self = 20., CAT(a, 1) = CAT(, 3.); NONE()
        O.rgb = vec3(TWICE(ALIAS) + a1, CHOSEN + self, - -ALIAS\n(4.));";
    let sandbox = Sandbox::new();
    assert_eq!(draw(&sandbox, before, body, "--size 1").pixels, [[6, 30, 5, 255]]);
    sandbox.write("golf.glsl", "#define mainImage(O,U) O.g+=U.x*2.");
    assert_eq!(sandbox.render("golf.glsl --size 1").pixels, [[0, 255, 0, 255]]);
}

#[test]
fn a_file_as_people_save_it_draws_the_same() {
    let sandbox = Sandbox::new();
    let source =
        b"\xef\xbb\xbf// caf\xe9\r\n#define R 1.\rvoid\xc2\xa0mainImage(out vec4 O, vec2 U) { O.r = R; } // end";
    assert_eq!(sandbox.write("TOY.GLSL", source).render("TOY.GLSL --size 1").pixels, [[255, 0, 0, 255]]);
}

#[test]
fn channels_are_upright_however_they_are_read() {
    let sandbox = Sandbox::new();
    sandbox.write_png("a.png", 2, &[10, 20, 30, 40, 50, 60].map(|red| [red, 0, 0, 255]));
    let before = "vec4 through(sampler2D s, vec2 uv) { return texture(s, uv); }";
    let body = "vec2 uv = U / iChannelResolution[1].xy;
        O = 255. * vec4(through(iChannel1, uv).r, texelFetch(iChannel1, ivec2(U), 0).r,
            textureLodOffset(iChannel1, uv, 0., ivec2(0, 1)).r, 1);";
    let picture = draw(&sandbox, before, body, "--size 2x3 --set iChannel1=a.png");
    let expected = [[10, 50], [20, 60], [30, 10], [40, 20], [50, 30], [60, 40]];
    assert_eq!(picture.pixels, expected.map(|[own, above]| [own, own, above, 255]));
    let body = "O.r = 255. * textureGather(iChannel0, vec2(.5, 1. / 3.))[int(U.x)];";
    assert_eq!(draw(&sandbox, "", body, "--size 4x1 --set iChannel0=a.png").reds(), [30, 40, 60, 50]);
}

#[test]
fn a_channel_that_takes_a_direction_is_a_cube() {
    let sandbox = Sandbox::new();
    (0..6).for_each(|face| _ = sandbox.write_png(&format!("{face}.png"), 1, &[[face + 1, 0, 0, 255]]));
    let body = "O = vec4(texture(iChannel0, vec3(0, .9, .1)).r, texture(iChannel2, U).r, 0, 0);";
    sandbox.write("toy.glsl", format!("void mainImage(out vec4 O, vec2 U) {{ {body} }}"));
    let scene = "size = [1, 1]\n[[draw]]\nshader = 'toy.glsl'\nuniforms.iChannel2 = '5.png'
        uniforms.iChannel0.cube = ['0.png', '1.png', '2.png', '3.png', '4.png', '5.png']";
    assert_eq!(sandbox.render_scene(scene).pixels, [[3, 6, 0, 255]]);
}

#[test]
fn a_buffer_feeds_back_and_keeps_its_alpha() {
    let sandbox = Sandbox::new();
    let shader = |body| format!("#include \"common.glsl\"\nvoid mainImage(out vec4 O, vec2 U) {{ O = {body}; }}");
    sandbox.write("common.glsl", "#define LOAD texelFetch(iChannel0, ivec2(U), 0)");
    sandbox.write("a.glsl", shader("LOAD + vec4(0, 0, 0, 2. * U.y)")).write("image.glsl", shader("LOAD.aaaa / 255."));
    sandbox.write(
        "scene.toml",
        "size = [1, 2]\ntarget.a.format = 'rgba32-float'
        [[pass]]\ncolor = 'a'\ndraw = { shader = 'a.glsl', uniforms.iChannel0.target = 'a' }
        [[draw]]\nshader = 'image.glsl'\nuniforms.iChannel0.target = 'a'",
    );
    assert_eq!(sandbox.render("scene.toml --frame 3").pixels, [[12, 12, 12, 255], [4, 4, 4, 255]]);
}

#[test]
fn a_trace_has_the_names_and_lines_of_the_source() {
    let sandbox = Sandbox::new();
    sandbox.write("lib.glsl", "float twice(float x) {\n    float sample = 2. * x;\n    return sample;\n}");
    let body = "    float height = twice(U.y);\n    if (height > 2.)\n        O.r = 1.;";
    sandbox.write("toy.glsl", format!("#include \"lib.glsl\"\nvoid mainImage(out vec4 O, vec2 U) {{\n{body}\n}}"));
    let trace = text(&sandbox.run("trace toy.glsl --size 2 --pixel 0,0").stdout);
    let mut rest = &trace[..];
    for step in ["lib.glsl:2:", "sample = 3.0", "toy.glsl:3:", "height = 3.0", "toy.glsl:4:", "true", "toy.glsl:5:"] {
        rest = rest.split_once(step).unwrap_or_else(|| panic!("`{step}` is missing or out of order:\n{trace}")).1;
    }
    assert!(!trace.contains("qlpipe") && !trace.contains("built-in"), "{trace}");
}
