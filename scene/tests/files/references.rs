//! Which files a model may open, and how their names may be spelt.

use qlpipe_scene::model::{Model, Options};

use crate::folder::{Folder, swatch};
use crate::obj::TRIANGLE;

/// A model in `model/`, with one image inside that folder and one beside it.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.put("model/a.obj", format!("mtllib a.mtl\nusemtl m\n{TRIANGLE}"));
    folder.put("model/maps/blå tile.png", swatch([0, 0, 255, 255]));
    folder.put("model-private/secret.png", swatch([255, 0, 0, 255]));
    folder
}

/// Nothing if the texture was read, else the warning or the error. Only a blocked file is an error.
fn try_texture(folder: &Folder, name: &str, root: Option<&str>) -> Result<(), String> {
    folder.put("model/a.mtl", format!("newmtl m\nmap_Kd {name}\n"));
    let options = Options { root: root.map(|root| folder.path(root)), ..Options::default() };
    let model = Model::load(&folder.path("model/a.obj"), &options).map_err(|error| error.cause)?;
    assert!(model.warnings.iter().all(|warning| !warning.cause.contains("--root")));
    assert_eq!(model.images.len() + model.warnings.len(), 1);
    model.warnings.first().map_or(Ok(()), |warning| Err(warning.cause.clone()))
}

#[test]
fn names_are_found_as_their_author_wrote_them() {
    let folder = folder();
    let absolute = folder.path("model/maps/blå tile.png").display().to_string();
    for name in [
        "maps/blå tile.png",
        "\"maps/blå tile.png\"",
        ".\\maps\\\\blå tile.png",
        "MAPS/BLÅ Tile.PNG",
        "maps/bla\u{30a} tile.png",
        "maps%5Cbl%C3%A5%20tile.png",
        "../model/maps/blå tile.png",
        "C:\\Users\\me\\maps\\blå tile.png",
        "file:///somewhere/else/maps/blå tile.png",
        &absolute,
    ] {
        assert_eq!(try_texture(&folder, name, None), Ok(()), "{name}");
    }
}

#[test]
fn files_outside_need_a_wider_root() {
    let folder = folder();
    let absolute = folder.path("model-private/secret.png").display().to_string();
    for name in [
        "../model-private/secret.png",
        "maps\\..\\..\\model-private\\secret.png",
        "%2e%2e/model-private/secret.png",
        &absolute,
    ] {
        assert!(try_texture(&folder, name, None).unwrap_err().contains("--root DIR"), "{name}");
        assert!(try_texture(&folder, name, Some("model/maps")).is_err(), "{name}");
        assert_eq!(try_texture(&folder, name, Some(".")), Ok(()), "{name}");
    }
    let absent = try_texture(&folder, "../model-private/absent.png", None).unwrap_err();
    assert!(absent.contains("outside the model's folder"), "the message must not tell what exists outside");
    assert!(try_texture(&folder, "https://example.invalid/a.png", None).unwrap_err().contains("not a local file"));
}

#[cfg(unix)]
#[test]
fn links_are_resolved_and_only_regular_files_opened() {
    use std::os::unix::fs::symlink;
    let folder = folder();
    symlink("../model-private/secret.png", folder.path("model/out.png")).unwrap();
    symlink("../model-private", folder.path("model/door")).unwrap();
    symlink("maps/blå tile.png", folder.path("model/in.png")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(folder.path("model/pipe.png")).status().unwrap().success());
    for name in ["out.png", "door/secret.png", "door/absent.png"] {
        assert!(try_texture(&folder, name, None).unwrap_err().contains("--root DIR"), "{name}");
    }
    assert_eq!(try_texture(&folder, "door/secret.png", Some(".")), Ok(()));
    assert_eq!(try_texture(&folder, "in.png", None), Ok(()));
    for name in ["pipe.png", "maps"] {
        assert!(try_texture(&folder, name, None).unwrap_err().contains("not a regular file"), "{name}");
    }
}

#[test]
fn a_blocked_file_is_an_error_in_every_format() {
    let (folder, secret) = (folder(), "../model-private/secret.png");
    folder.put("model/a.mtl", format!("newmtl m\nmap_Kd {secret}\n"));
    folder.put("model-private/b.mtl", "newmtl m\nmap_Kd secret.png\n");
    folder.put("model/b.obj", format!("mtllib gone.mtl ../model-private/b.mtl\nusemtl m\n{TRIANGLE}"));
    let properties = ["x", "y", "z", "s", "t"].map(|name| format!("property float {name}\n")).concat();
    let header = format!("ply\nformat ascii 1.0\ncomment TextureFile {secret}\nelement vertex 1\n{properties}");
    folder.put("model/c.ply", header + "end_header\n0 0 0 0 0\n");
    let document = serde_json::json!({
        "asset": {"version": "2.0"},
        "accessors": [{"count": 1, "type": "VEC3", "componentType": 5126}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0, "material": 0}]}],
        "materials": [{"emissiveTexture": {"index": 0}}],
        "textures": [{"source": 0}],
        "images": [{"uri": secret}],
    });
    folder.put("model/d.gltf", document.to_string());
    for (name, place) in
        [("a.obj", "a.mtl:2:8:"), ("b.obj", "b.obj:1:1:"), ("c.ply", "c.ply:3:21:"), ("d.gltf", "images[0]:")]
    {
        let path = folder.path("model").join(name);
        let message = Model::load(&path, &Options::default()).unwrap_err().to_string();
        assert!(message.contains(place) && message.ends_with("--root DIR"), "{message}");
        let options = Options { root: Some(folder.path(".")), ..Options::default() };
        assert_eq!(Model::load(&path, &options).unwrap().images.len(), 1, "{name}");
    }
    let unused = folder.load("model/e.obj", format!("mtllib ../model-private/b.mtl\n{TRIANGLE}"));
    assert_eq!(unused.warnings.len(), 1);
}
