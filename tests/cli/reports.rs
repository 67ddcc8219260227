//! `--strict`, `--report`, `info MODEL`, the names of ids, and batches on several threads.

use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::{PROGRAM, SQUARE, Sandbox, text};

fn parsed(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

/// A folder with a good model, a broken one, and one that lacks its materials.
fn mixed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.obj", SQUARE).write("in/b.obj", "f 1 2 3\n");
    sandbox.write("in/c.obj", format!("mtllib gone.mtl\nusemtl x\n{SQUARE}"));
    sandbox
}

fn statuses(report: &Value) -> Vec<&str> {
    report["inputs"].as_array().unwrap().iter().map(|input| input["status"].as_str().unwrap()).collect()
}

#[test]
fn a_report_has_the_outcome_of_each_input() {
    let sandbox = mixed();
    sandbox.write("in/notes.txt", "").run_to(1, "render in --size 8 -o out --report out/report.json");
    let report = parsed(&sandbox.read("out/report.json"));
    assert_eq!((&report["status"], statuses(&report)), (&json!("failed"), vec!["ok", "failed", "ok"]));
    let first = json!({"input": "in/a.obj", "status": "ok", "error": null, "warnings": [], "outputs": ["out/a.png"]});
    assert_eq!(report["inputs"][0], first);
    for (pointer, phrase) in
        [("/inputs/1/error", "in/b.obj:1:"), ("/inputs/2/warnings/0", "gone.mtl"), ("/warnings/0", "notes.txt")]
    {
        assert!(report.pointer(pointer).unwrap().as_str().unwrap().contains(phrase), "{report:#}");
    }
    assert_eq!(parsed(&sandbox.run("render in/a.obj --size 8 -o a.png --report -").stdout)["status"], "ok");
    assert_eq!(statuses(&parsed(&sandbox.run_to(1, "render gone.glb -o a.png --report -").stdout)), ["failed"]);
}

#[test]
fn a_report_replaces_no_input() {
    let sandbox = Sandbox::new();
    sandbox.write("model.json", SQUARE).refuses(1, "render model.json -o a.png --report model.json", &["made from it"]);
    assert_eq!(sandbox.read("model.json"), SQUARE.as_bytes());
    sandbox.refuses(2, "render -o out --report a.obj square.obj", &[".json"]);
    sandbox.refuses(2, "render square.obj -o - --report -", &["standard output"]);
}

#[test]
fn an_interrupted_run_reports_how_far_it_got() {
    let sandbox = mixed();
    let mut command =
        sandbox.command(PROGRAM, "render in/b.obj in/a.obj in/c.obj --size 64 --frames 99999 -o - --report r.json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut frames = child.stdout.take().unwrap();
    frames.read_exact(&mut [0]).unwrap();
    assert_eq!(parsed(&sandbox.read("r.json"))["status"], "unfinished");
    assert!(sandbox.command("sh", "-c").arg(format!("kill -INT {}", child.id())).status().unwrap().success());
    assert!(!child.wait().unwrap().success());
    let report = parsed(&sandbox.read("r.json"));
    assert_eq!(
        (&report["status"], statuses(&report)),
        (&json!("interrupted"), vec!["failed", "unfinished", "unfinished"])
    );
}

#[test]
fn strict_fails_an_input_with_a_warning_and_writes_nothing_of_it() {
    let sandbox = mixed();
    let report = parsed(&sandbox.run_to(1, "render in --size 8 -o out --strict --report -").stdout);
    assert_eq!((statuses(&report), sandbox.list("out")), (vec!["ok", "failed", "failed"], vec!["a.png".to_owned()]));
    sandbox.refuses(1, "render in/a.obj --size 8 --eye 0,0,3 --target 0,0,9 -o a.png --strict", &["nothing was drawn"]);
    sandbox.write("good/a.obj", SQUARE).run("render good --size 8 -o out --strict");
    sandbox.write("good/b.fbx", "").refuses(1, "render good --size 8 -o out --strict", &["b.fbx", "--strict"]);
}

#[test]
fn a_batch_gives_the_same_files_and_messages_on_any_number_of_threads() {
    let sandbox = mixed();
    for number in 0..6 {
        sandbox.write(&format!("in/d{number}.obj"), format!("mtllib {number}.mtl\nusemtl x\n{SQUARE}"));
    }
    let run = |threads: u32| {
        let said = text(&sandbox.run_to(1, &format!("render in --size 8 -o {threads} --threads {threads}")).stderr);
        let names = sandbox.list(&threads.to_string());
        (said, names.iter().map(|name| sandbox.read(&format!("{threads}/{name}"))).collect::<Vec<_>>(), names)
    };
    let serial = run(1);
    assert_eq!((serial.0.matches("warning").count(), serial.1.len()), (7, 8));
    assert_eq!(run(4), serial);
}

#[test]
fn ids_come_with_their_names() {
    let sandbox = Sandbox::new();
    sandbox.write("two.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\no \"left\"\nf 1 2 3\no right\nf 2 4 3\n");
    let objects = json!([{"id": 1, "name": "\"left\""}, {"id": 2, "name": "right"}]);
    sandbox.run("render two.obj --size 8 --view front -o a.png --ids ids.npy");
    let ids = sandbox.words("ids.npy", "<u4");
    assert_eq!((ids[5 * 8 + 2], ids[2 * 8 + 5]), (1, 2));
    assert_eq!(parsed(&sandbox.read("ids.npy.json"))["objects"], objects);
    sandbox.run("render two.obj --size 8 --turntable 2 -o a.gif --ids ids.png");
    assert_eq!(parsed(&sandbox.read("ids.png.json"))["objects"], objects);
    assert_eq!(parsed(&sandbox.run("info two.obj --json").stdout)["objects"], objects);
}

#[test]
fn info_describes_a_model() {
    let sandbox = Sandbox::new();
    sandbox.copy("scene/tests/compressed");
    let info = parsed(&sandbox.run("info draco_morphed.glb --json").stdout);
    assert_eq!(info["bounds"], json!({"min": [0.0, 0.0, 0.0], "max": [2.0, 2.0, info["bounds"]["max"][2]]}));
    assert_eq!([&info["counts"]["triangles"], &info["counts"]["vertices"]], [32, 25]);
    assert_eq!(info["animations"], json!([{"index": 0, "name": "bend", "duration": 1.0}]));
    assert_eq!(
        info["extensions"],
        json!([{"name": "KHR_draco_mesh_compression", "required": true, "support": "read"}])
    );
    let said = text(&sandbox.run("info draco_morphed.glb").stdout);
    assert!(said.contains("objects by id:\n  1: sheet\n") && said.contains("  0: bend, 1 s\n"), "{said}");
    sandbox.refuses(1, "info fill.ql", &["fill.ql"]);
}

#[test]
fn the_camera_of_a_compressed_animation_takes_in_all_of_it() {
    let sandbox = Sandbox::new();
    sandbox.copy("scene/tests/compressed");
    let last = |name: &str| sandbox.render(&format!("{name}.glb --size 32 --samples 1 --frames 30..=30")).covered();
    let plain = last("plain");
    assert!(plain > 20 && ["draco_morphed", "meshopt_khr"].map(last).iter().all(|own| own.abs_diff(plain) <= 4));
}
