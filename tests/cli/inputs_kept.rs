//! No output replaces a file that an input names, and a batch keeps to its folder and says what it skipped.

use std::os::unix::fs::symlink;

use crate::sandbox::{FILL, SQUARE, Sandbox, text};

#[track_caller]
fn assert_kept(sandbox: &Sandbox, inputs: &str, output: &str) {
    sandbox.refuses(1, &format!("render {inputs} --size 2 -o {output}"), &[output, "cannot write"]);
    assert_eq!(sandbox.read(output), b"precious", "{inputs}");
}

#[test]
fn every_map_of_every_material_is_kept() {
    let sandbox = Sandbox::new();
    let statements =
        ["map_Ks", "MAP_NS -s 2 2", "refl -type sphere", "disp", "decal", "map_Pr -unknown 3", "bump -bm 2"];
    let library: String = statements.iter().enumerate().map(|(at, map)| format!("{map} Maps\\{at}.PNG\n")).collect();
    sandbox.write("in/a.mtl", format!("newmtl unused\n{library}map_Ka ../outside.png\nmap_Ka linked.png"));
    sandbox.write("in/a.obj", format!("mtllib a.mtl\n{SQUARE}"));
    for at in 0..statements.len() {
        let name = format!("in/maps/{at}.png");
        assert_kept(sandbox.write(&name, "precious"), "in/a.obj", &name);
    }
    assert_kept(&sandbox, "flat.ql --mesh in/a.obj", "in/maps/../maps/0.png");
    assert_kept(sandbox.write("outside.png", "precious"), "in/a.obj", "outside.png");
    symlink("../target.png", sandbox.path("in/linked.png")).unwrap();
    assert_kept(sandbox.write("target.png", "precious"), "in/a.obj", "target.png");
    symlink("in/maps/1.png", sandbox.path("alias.png")).unwrap();
    assert_kept(&sandbox, "in/a.obj --frames 2", "alias.png");
    sandbox.write("in/a.png", "an old picture").run("render in/a.obj --size 2 -o in/a.png");
}

#[test]
fn what_a_broken_or_unused_part_of_a_batch_names_is_kept() {
    let json = r#"{"asset":{"version":"2.0"},"images":[{"uri":"squar%65.png"}]}"#;
    let header = [*b"glTF", [2, 0, 0, 0], [0xff; 4], (json.len() as u32).to_le_bytes(), *b"JSON"];
    for (name, contents) in [
        ("z.gltf", json.into()),
        ("z.gltf", json.replace("images", "buffers").into_bytes()),
        ("z.glb", [header.as_flattened(), json.as_bytes()].concat()),
        (
            "z.ply",
            "ply\nformat ascii 1.0\ncomment TextureFile a.png\ncomment TextureFile square.png\nend_header\n".into(),
        ),
        ("z.obj", "f 1 2 3\nmtllib missing.mtl z.mtl".into()),
        ("z.toml", "[[draw]]\nshader = 'missing.ql'\nuniforms.a.cube = ['square.png']".into()),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, contents).write("z.mtl", "map_Kd square.png").write("square.png", "precious");
        sandbox.refuses(1, &format!("render square.obj {name} --shard 1/2 --size 2 -o ."), &["square.png", name]);
        assert_eq!(sandbox.read("square.png"), b"precious", "{name}");
    }
}

#[test]
fn shaders_and_overridden_textures_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("main.ql", format!("use unused\n@uniform static map: Texture2D\n{FILL}")).write("unused.ql", "");
    sandbox.write("a.toml", "[[draw]]\nshader = 'main.ql'\nuniforms.map = 'old.png'").write_png(
        "new.png",
        1,
        &[[9; 4]],
    );
    assert_kept(sandbox.write("old.png", "precious"), "a.toml --set map=new.png", "old.png");
    symlink("unused.ql", sandbox.path("square.png")).unwrap();
    sandbox.refuses(1, "render square.obj a.toml --shard 1/2 --size 2 -o .", &["`a.toml` is made from it"]);
    sandbox.refuses(2, "build main.ql --emit mir -o square.png", &["would replace the input"]);
    sandbox.refuses(2, "build main.ql --emit mir -o a.h --header ./a.h", &["the same file"]);
    assert_eq!(sandbox.read("unused.ql"), b"");
}

#[test]
fn a_batch_follows_no_link_out_of_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.obj", SQUARE).write("private/secret.obj", SQUARE).write("private/b.png", "precious");
    for (link, target) in
        [("b.obj", "a.obj"), ("c.obj", "../private/secret.obj"), ("d", "../private"), ("e.obj", "../none")]
    {
        symlink(target, sandbox.path("in").join(link)).unwrap();
    }
    let said = text(&sandbox.run("render in --size 2 -o out").stderr);
    assert!(said.contains("skipped 3 links out of the folder: `c.obj`, `d`, `e.obj`"), "{said}");
    assert_eq!(sandbox.list("out"), ["a.png", "b.png"]);

    symlink("../private/b.png", sandbox.path("in/b.png")).unwrap();
    let said = text(&sandbox.run_to(1, "render in --size 2 -o in").stderr);
    assert!(said.contains("`in/b.png` is a link out of the folder"), "{said}");
    assert_eq!(sandbox.read("private/b.png"), b"precious");
}

#[test]
fn a_batch_says_what_it_skipped() {
    let sandbox = Sandbox::new();
    for name in ["a.FBX", "deep/b.fbx", "c.dae", ".old/d.obj", "a.mtl", "wood.jpg", "._a.obj"] {
        sandbox.write(&format!("in/{name}"), "");
    }
    let said = text(&sandbox.write("in/a.obj", SQUARE).run("render in --size 2 -o out").stderr);
    let wanted = "warning: in: skipped 1 hidden name: `.old`\n\
                  warning: in: skipped 1 file with no supported model extension: `c.dae`\n\
                  warning: in: skipped 2 files with no supported model extension: `a.FBX`, `deep/b.fbx`\n";
    assert_eq!(said, wanted);
}
