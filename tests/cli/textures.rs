//! Textures in scene files: arrays of numbers, layers, formats, and targets that are read in place.

use crate::sandbox::{Sandbox, assert_near};

/// An NPY file whose header has these fields.
fn npy(kind: &str, is_fortran: bool, shape: &str, values: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values].concat()
}

fn write_scene(sandbox: &Sandbox, ty: &str, value: &str, keys: &str) {
    sandbox.write("read.ql", format!("@uniform static t: {ty}\n@fragment fn shade() -> Vec4 {{ vec4({value}) }}"));
    let top = "size = [1, 1]\nformat = 'rgba32-float'";
    sandbox.write("read.toml", format!("{top}\n[[draw]]\nshader = 'read.ql'\nuniforms.t = {{ {keys} }}"));
}

#[test]
fn arrays_and_lists_of_images_become_any_type_of_texture() {
    let sandbox = Sandbox::new();
    let counting: Vec<u8> = (0..24).collect();
    let doubles: Vec<u8> = (0..24).flat_map(|value| f64::from(value).to_be_bytes()).collect();
    let longs: Vec<u8> = (0..6i64).flat_map(|value| (-value).to_le_bytes()).collect();
    sandbox.write("bytes.npy", npy("|u1", false, "2, 4, 3", &counting));
    sandbox.write("fortran.npy", npy(">f8", true, "2, 3, 4", &doubles));
    sandbox.write("longs.npy", npy("<i8", false, "6,", &longs));
    sandbox.write("cubes.npy", npy("|u1", false, "2, 6, 1, 1, 2", &counting));
    sandbox.write("blocks.npy", npy("|u1", false, "1, 1, 8", &[0, 0xf8, 0, 0, 0, 0, 0, 0]));
    sandbox.write_png("a.png", 1, &[[51, 0, 0, 255]]).write_png("b.png", 1, &[[0, 102, 0, 255]]);
    for (ty, value, keys, wanted) in [
        ("Texture2D", "255.0 * t.fetch(ivec2(1, 1))", "image = 'bytes.npy'", [15.0, 16.0, 17.0, 255.0]),
        ("UTexture3D", "t.fetch(ivec3(2, 1, 1)).x, t.size()", "image = 'bytes.npy'", [17.0, 3.0, 4.0, 2.0]),
        ("Texture2DArray", "t.fetch(ivec3(3, 1, 0)).x, t.size()", "image = 'fortran.npy'", [20.0, 4.0, 3.0, 2.0]),
        ("ITexture1D", "t.fetch(4)", "image = 'longs.npy'", [-4.0, 0.0, 0.0, 1.0]),
        ("UTextureCubeArray", "t.sample(vec4(0, 1, 0, 1))", "image = 'cubes.npy'", [16.0, 17.0, 0.0, 1.0]),
        ("Texture2D", "t.fetch(ivec2(3)).xy, t.size()", "image = 'blocks.npy', format = 'bc1'", [1.0, 0.0, 4.0, 4.0]),
        ("Texture3D", "t.sample(vec3(0.5))", "layers = ['a.png', 'b.png']", [0.1, 0.2, 0.0, 1.0]),
        ("UTexture2D", "t.fetch(ivec2(0))", "image = 'a.png'", [51.0, 0.0, 0.0, 255.0]),
        ("Texture2D", "t.fetch(ivec2(0))", "image = 'b.png', format = 'r16-float'", [0.0, 0.0, 0.0, 1.0]),
        ("Texture2D", "t.sample(vec2(1.0, 0.5))", "image = 'a.png', border = [1, 1, 0, 0]", [0.6, 0.5, 0.0, 0.5]),
        (
            "Texture3D",
            "t.sample(vec3(0.25))",
            "layers = ['a.png', 'b.png'], lod_range = [1, 1]",
            [0.102, 0.2, 0.0, 1.0],
        ),
        (
            "Texture3D",
            "t.sample_level(vec3(0.25), 1.0)",
            "layers = ['a.png', 'b.png'], lod_bias = -1",
            [0.2, 0.0, 0.0, 1.0],
        ),
    ] {
        write_scene(&sandbox, ty, value, keys);
        sandbox.run("render read.toml -o out.npy");
        let found = sandbox.floats("out.npy");
        assert!((0..4).all(|at| (found[at] - wanted[at]).abs() < 1e-3), "{value} with {keys} is {found:?}");
    }
}

#[test]
fn an_array_that_does_not_suit_its_texture_is_refused() {
    let sandbox = Sandbox::new();
    for (ty, file, phrase) in [
        ("Texture3D", npy("|u1", false, "2, 2", &[0; 4]), "[depth, height, width, 1 to 4 channels], not [2, 2]"),
        ("TextureCube", npy("|u1", false, "5, 1, 1", &[0; 5]), "[6, height, width"),
        ("Texture2D", npy("|u1", false, "0, 2", &[]), "not [0, 2]"),
        ("Texture2D", npy("<f4", false, "99999999999, 99999999999", &[0; 4]), "cut short"),
        ("Texture2D", npy("<c8", false, "1, 1", &[0; 8]), "`<c8`"),
        ("UTexture2D", npy("|i1", false, "1, 1", &[255]), "holds -1"),
        ("Texture2D", b"P6".to_vec(), "not a NumPy array"),
    ] {
        sandbox.write("t.npy", file);
        write_scene(&sandbox, ty, "t.levels()", "image = 't.npy'");
        sandbox.refuses(1, "render read.toml -o out.png", &["read.toml:5:", phrase]);
    }
}

#[test]
fn a_format_that_does_not_suit_its_use_is_refused() {
    let sandbox = Sandbox::new();
    write_scene(&sandbox, "Texture2D", "t.levels()", "image = 't.png', format = 'r8-uint'");
    sandbox.refuses(1, "render read.toml -o out.png", &["a Texture2D cannot have the format `r8-uint`"]);
    sandbox.write("scene.toml", "format = 'bc1'\n[[draw]]\nshader = 'fill.ql'");
    sandbox.refuses(1, "render scene.toml -o out.png", &["scene.toml:1:", "a target cannot have the format `bc1`"]);
}

#[test]
fn targets_of_small_and_packed_formats_are_saved_and_sampled() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "many.ql",
        "struct Results { half: Vec4, grey: F32, id: U32, packed: Vec4 }
        @fragment fn shade() -> Results { Results { half: vec4(0.5, -2, 1e9, 1), grey: 0.2, id: 70000, packed: vec4(1, 0.5, 0, 0.4) } }",
    );
    sandbox.write(
        "show.ql",
        "@uniform static ids: UTexture2D\n@uniform static grey: Texture2D
        @fragment fn shade() -> Vec4 { vec4(ids.fetch(ivec2(0)).x as F32 / 65535.0, grey.sample(vec2(0.5)).x, 0, 1) }",
    );
    sandbox.write(
        "scene.toml",
        "size = [3, 1]\nformat = 'bgra8'
        target = { half.format = 'rgba16-float', grey.format = 'r8-unorm', ids.format = 'r16-uint', packed.format = 'rgb10a2-unorm' }
        [[pass]]\ncolor = ['half', 'grey', 'ids', 'packed']\ndraw = [{ shader = 'many.ql' }]
        [[draw]]\nshader = 'show.ql'\nuniforms = { ids.target = 'ids', grey.target = 'grey' }",
    );
    let picture = sandbox.render("scene.toml --save half=half.npy --save ids=ids.npy --save packed=packed.png");
    assert_eq!(picture.pixels, [[255, 51, 0, 255]; 3]);
    assert_eq!(sandbox.floats("half.npy")[..4], [0.5, -2.0, f32::INFINITY, 1.0]);
    assert_eq!(sandbox.words("ids.npy", "<u4"), [65535; 3]);
    assert_near(sandbox.picture("packed.png").middle(), [255, 128, 0, 85]);
}

#[test]
fn a_pass_that_samples_its_own_target_reads_what_was_there_before() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "next.ql",
        "@uniform static before: Texture2D
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { before.fetch(ivec2(pixel.x - 1.0, 0)) + vec4(0.2, 0, 0, 1) }",
    );
    let pass = |area| {
        format!("[[pass]]\narea = {area}\ndraw = [{{ shader = 'next.ql', uniforms.before.target = 'output' }}]\n")
    };
    let passes = ["[1, 0, 99, 99]", "[2, 0, 1, 1]", "[7, 0, 1, 1]"].map(pass).concat();
    let picture = sandbox.render_scene(&format!("size = [4, 1]\nclear = [0.2, 0, 0]\n[[pass]]\n{passes}"));
    assert_eq!(picture.reds(), [51, 102, 153, 102]);
}

#[test]
fn samples_outlast_their_pass() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "samples.ql",
        "@uniform static t: Texture2DMS
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { vec4(t.fetch(ivec2(0), pixel.x as I32).x, 0, 0, 1) }",
    );
    let pass = |samples, keys| {
        format!("[[pass]]\ncolor = 'a'\nsamples = {samples}\ndraw = [{{ shader = 'fill.ql', {keys} }}]\n")
    };
    let passes = [
        pass(1, "uniforms.tint = [0.2, 0, 0, 1]"),
        pass(4, "uniforms.tint = [0.4, 0, 0, 1], sample_mask = 0b0110"),
        pass(4, "uniforms.tint = [0.6, 0, 0, 1], sample_mask = 0b0100"),
        pass(4, "uniforms.tint = [1, 0, 0, 0], alpha_to_coverage = true"),
    ];
    let scene = |passes: &str| {
        format!("size = [4, 1]\ntarget.a = {{}}\n{passes}[[draw]]\nshader = 'samples.ql'\nuniforms.t.target = 'a'")
    };
    sandbox.write("scene.toml", scene(&passes.concat()));
    assert_eq!(sandbox.render("scene.toml --save a=a.png").reds(), [51, 102, 153, 51]);
    assert_near(sandbox.picture("a.png").middle(), [89, 0, 0, 255]);
    sandbox.write("scene.toml", scene(&passes[0]));
    sandbox.refuses(1, "render scene.toml -o out.png", &["scene.toml:", "`samples`"]);
}
