//! The gallery's shaders, which are the largest and most varied that the tests have.

use crate::rig::*;
use qlpipe::glam::vec2;
use qlpipe::*;

#[test]
fn each_shader_moves_and_is_the_same_on_every_shape() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/gallery")).unwrap();
    let paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
    assert!(paths.len() >= 9);
    for path in paths {
        println!("{}", path.display());
        let shader = Shader::open(path).unwrap();
        assert_eq!(shader.warnings().to_string(), "");
        on_every_shape(|renderer| {
            let draw = Draw::new(&float_pipeline(renderer, &shader).build().unwrap());
            let draw = draw.with("resolution", vec2(32.0, 18.0)).unwrap();
            let frames = [0.0, 3.0].map(|time| render(renderer, [32, 18], &[draw.clone().with("time", time).unwrap()]));
            assert!(frames[0] != frames[1] && frames[0].floats().iter().all(|channel| channel.is_finite()));
            frames
        });
    }
}
