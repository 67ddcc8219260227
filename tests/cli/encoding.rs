//! Pictures that are encoded in several bands, WebP, and the quality of a JPEG.

use qlpipe::scene::image::{self, Samples};

use crate::sandbox::Sandbox;

/// Every row differs from the others, and the left edge is translucent.
const RAMP: &str = "@fragment fn shade(@position at: Vec4) -> Vec4 {
    vec4(at.x / 1030.0, at.y / 1100.0, 0.5 + 0.5 * sin(at.y / 20.0), min(at.x / 100.0, 1.0))
}";

/// Nine bands, so that a JPEG's eight restart markers are all used.
const TALL: &str = "render ramp.ql --size 1030x1100";

#[test]
fn bands_join_into_the_whole_picture() {
    let sandbox = Sandbox::new();
    let raw = sandbox.write("ramp.ql", RAMP).run(&format!("{TALL} -o -")).stdout;
    sandbox.run(&format!("{TALL} -o a.png --save output=a.jpg --threads 3"));
    assert!(sandbox.picture("a.png").pixels.as_flattened() == raw);
    for (found, wanted) in sandbox.picture("a.jpg").pixels.iter().zip(raw.chunks(4)) {
        let over_black = |channel: usize| (u32::from(wanted[channel]) * u32::from(wanted[3]) / 255) as u8;
        assert!((0..3).all(|channel| found[channel].abs_diff(over_black(channel)) <= 6), "{found:?} {wanted:?}");
    }
    sandbox.run("render ramp.ql --size 300x500 --bit-depth 16 -o deep.png");
    let Samples::U16(deep) = image::read(&sandbox.path("deep.png")).unwrap().samples else { panic!("not 16 bits") };
    for (row, pixels) in deep.chunks(4 * 300).enumerate() {
        assert!((f64::from(pixels[1]) - 65535.0 * (row as f64 + 0.5) / 1100.0).abs() < 0.6, "row {row}");
    }
}

#[test]
fn a_webp_is_lossless_and_a_jpeg_has_a_quality() {
    let sandbox = Sandbox::new();
    sandbox.write("ramp.ql", RAMP).run("render ramp.ql --size 120x40 -o a.webp");
    assert_eq!(&sandbox.read("a.webp")[8..16], b"WEBPVP8L");
    assert_eq!(sandbox.picture("a.webp"), sandbox.render("ramp.ql --size 120x40"));
    let sizes = ["--quality 20", "", "--quality 100"].map(|quality| {
        sandbox.run(&format!("render ramp.ql --size 120x40 -o a.jpg {quality}"));
        sandbox.read("a.jpg").len()
    });
    assert!(sizes[0] < sizes[1] && sizes[1] < sizes[2], "{sizes:?}");
    sandbox.refuses(2, "render ramp.ql -o b.webp --quality 80", &["only with a .jpg"]);
    sandbox.refuses(2, "render ramp.ql -o b.jpg --quality 0", &["1..=100"]);
    sandbox.refuses(2, "render ramp.ql -o b.webp --bit-depth 16", &["cannot have 16 bits"]);
}
