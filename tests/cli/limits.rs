//! Each limit on files, images and scenes gives its own error in 2 GiB of address space, and so does that cap itself.

use std::fs::File;

use qlpipe::scene::image::{self, Channels, Format, Image, Samples};
use serde_json::{Value, json};

use crate::sandbox::{SQUARE, Sandbox};

fn capped() -> Sandbox {
    Sandbox::under("-v 2097152")
}

#[track_caller]
fn refuses(sandbox: &Sandbox, input: &str, phrases: &[&str]) {
    sandbox.refuses(1, &format!("render {input} -o out.png"), phrases);
}

/// A small file whose header claims a square image of this side.
fn claiming(format: Format, side: u16) -> Vec<u8> {
    let pixel = Image { width: 1, height: 1, channels: Channels::Rgba, samples: Samples::U8([0; 4][..].into()) };
    let mut bytes = image::encode(&pixel, format).unwrap();
    let mut overwrite = |marker: &[u8], gap: usize, new: &[u8]| {
        let at = bytes.windows(marker.len()).position(|found| found == marker).unwrap() + marker.len() + gap;
        bytes[at..][..new.len()].copy_from_slice(new);
    };
    match format {
        Format::Jpeg => overwrite(b"\xff\xc0", 3, &side.to_be_bytes().repeat(2)),
        Format::Exr => overwrite(b"dataWindow\0box2i\0", 12, &(u32::from(side) - 1).to_le_bytes().repeat(2)),
        _ => {
            let header = [b"IHDR", &u32::from(side).to_be_bytes().repeat(2)[..], &[8, 6, 0, 0, 0]].concat();
            let shift = |sum: u32, _| (sum >> 1) ^ ((sum & 1) * 0xedb8_8320);
            let checksum = !header.iter().fold(!0, |sum, &byte| (0..8).fold(sum ^ u32::from(byte), shift));
            overwrite(b"IHDR", 0, &[&header[4..], &checksum.to_be_bytes()].concat());
        }
    }
    bytes
}

#[test]
fn images_that_decode_to_too_much() {
    let sandbox = capped();
    sandbox.write("a.obj", format!("mtllib a.mtl\nusemtl a\n{SQUARE}")).write("a.mtl", "newmtl a\nmap_Kd big.png");
    sandbox.write("map.ql", "@uniform static map: Texture2D\n@fragment fn shade() -> Vec4 { vec4(1.0) }");
    for (format, side, phrase) in [
        (Format::Png, 60000, "over the limit of 16384 pixels a side"),
        (Format::Jpeg, 60000, "over the limit of 16384 pixels a side"),
        (Format::Exr, 16000, "over the limit of 1024 MiB"),
        (Format::Png, 16384, "not enough memory"),
        (Format::Jpeg, 16384, "not enough memory"),
    ] {
        sandbox.write("big.png", claiming(format, side));
        refuses(&sandbox, "a.obj", &["a.obj", "big.png", phrase]);
        refuses(&sandbox, "map.ql --set map=big.png", &["big.png", phrase]);
    }
    let uri: String = claiming(Format::Png, 60000).iter().map(|byte| format!("%{byte:02x}")).collect();
    let material = json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}});
    let rest =
        json!({"materials": [material], "textures": [{"source": 0}], "images": [{"uri": format!("data:,{uri}")}]});
    refuses(sandbox.write("a.gltf", gltf(3, 1, rest)), "a.gltf", &["image 0", "60000x60000"]);
}

/// A mesh of this many vertices with this many instances, all of them zeros that take no room in the file.
fn gltf(vertices: u32, instances: u32, rest: Value) -> String {
    let zeros = |count: u32| json!({"type": "VEC3", "componentType": 5126, "count": count});
    let mut document = json!({
        "asset": {"version": "2.0"}, "accessors": [zeros(vertices), zeros(instances)], "materials": [{}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0, "material": 0}]}],
        "nodes": [{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}}}],
    });
    document.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    document.to_string()
}

#[test]
fn geometry_that_decodes_to_too_much() {
    let sandbox = capped();
    let sparse = json!({
        "buffers": [{"uri": "data:;base64,AAAAAAAAAAAAAAAA", "byteLength": 12}], "bufferViews": [{"buffer": 0, "byteLength": 12}],
        "accessors": [{"type": "VEC3", "componentType": 5126, "count": u32::MAX, "sparse": {
            "count": 1, "indices": {"bufferView": 0, "componentType": 5125}, "values": {"bufferView": 0},
        }}],
    });
    let chain: Vec<Value> = (1..1025).map(|child| json!({"children": [child]})).chain([json!({"mesh": 0})]).collect();
    for (document, phrase) in [
        (gltf(3, 1, sparse), "over the limit of 256 MiB"),
        (gltf(3, u32::MAX, json!({})), "over the limit of 1048576 instances"),
        (gltf(100_000, 30_000, json!({})), "3000000000 primitives in all, over the limit of 2147483648"),
        (gltf(3, 1, json!({"nodes": chain})), "over the limit of 1024 deep"),
        (gltf(3, 1, json!({"nodes": [{"mesh": 0, "children": [0]}]})), "cycle"),
        ("[".repeat(100_000), "recursion limit"),
    ] {
        refuses(sandbox.write("a.gltf", document), "a.gltf", &["a.gltf", phrase]);
    }
    sandbox.write("a.gltf", gltf(10_000, 2_000, json!({})));
    refuses(&sandbox, "flat.ql --mesh a.gltf", &["as one mesh", "over the limit of 1024 MiB"]);
    sandbox.write("a.obj", format!("v 0 0 0\nf{}", " 1".repeat(65_537)));
    refuses(&sandbox, "a.obj", &["a.obj:2:1", "the limit is 65536"]);
}

#[test]
fn counts_in_headers_and_lengths_of_files() {
    let sandbox = capped();
    sandbox.copy("scene/tests/broken").write("a.stl", [0xff; 134]);
    refuses(&sandbox, "huge_count.ply", &["the header says 2000000000 vertices"]);
    refuses(&sandbox, "a.stl", &["the header says 4294967295 triangles"]);
    for (name, length, phrase) in [
        ("a.glb", 1 << 32, "over the limit of 4096 MiB"),
        ("a.toml", 64 << 20, "over the limit of 64 MiB"),
        ("a.obj", 3 << 30, "out of memory"),
    ] {
        File::create(sandbox.path(name)).unwrap().set_len(length).unwrap();
        refuses(&sandbox, name, &[phrase]);
    }
    refuses(sandbox.write("a.toml", "draw.shader = '/dev/zero'"), "a.toml", &["a.toml:1:15", "larger than 4 MiB"]);
}

#[test]
fn pictures_and_targets() {
    let sandbox = capped();
    sandbox.refuses(2, "render fill.ql --size 16385x1 -o out.png", &["from 1 to 16384"]);
    refuses(
        &sandbox,
        "fill.ql --size 16384 --samples 8 --bit-depth 16",
        &["not enough memory for a 16384x16384 image"],
    );
    let targets = |count: usize, keys: &str| {
        let target = |at| format!("[target.t{at}]\n{keys}\n[[pass]]\ncolor = 't{at}'\n");
        format!("color = 'output'\n{}", (0..count).map(target).collect::<String>())
    };
    for (scene, phrase) in [
        (targets(1, "scale = 13"), "the target `t0` would be 16640x9360, over the limit of 16384"),
        (targets(16, "size = [16384, 16384]"), "the 17 targets take 17 GiB, over the limit of 16 GiB"),
        (targets(3, "size = [16384, 16384]"), "not enough memory"),
        (targets(1025, ""), "over the limit of 1024 targets"),
        ("[[pass]]\n".repeat(4097), "over the limit of 4096 passes"),
    ] {
        refuses(sandbox.write("a.toml", scene), "a.toml", &[phrase]);
    }
}
