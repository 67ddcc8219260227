//! Opens the viewer's real window under Xvfb, uses it as a person would, and checks what the screen shows.

#![cfg(target_os = "linux")]

mod desktop;
mod refusals;
mod reloading;
#[path = "../tools/tool.rs"]
mod tool;
mod using;

use image::RgbImage;

/// How many pixels differ by more than rounding.
fn differences(first: &RgbImage, second: &RgbImage) -> usize {
    let pairs = first.pixels().zip(second.pixels());
    pairs.filter(|(first, second)| (0..3).any(|channel| first[channel].abs_diff(second[channel]) > 2)).count()
}

/// A tetrahedron whose fourth corner is at `tip`.
fn tetrahedron(tip: &str) -> String {
    format!("v -1 0 1\nv 1 0 1\nv 0 0 -1\nv {tip}\nf 1 2 4\nf 2 3 4\nf 3 1 4\nf 1 3 2\n")
}

/// Colours a mesh by position, times a texture.
const PAINTED: &str = "
    @uniform static view: Mat4
    @uniform static projection: Mat4
    @uniform static paint: Texture2D
    struct Surface { @position clip: Vec4, place: Vec3 }
    @vertex fn place(position: Vec3) -> Surface {
        Surface { clip: projection * view * vec4(position, 1.0), place: position }
    }
    @fragment fn shade(surface: Surface) -> Vec4 { vec4(0.5 + 0.5 * surface.place, 1.0) * paint.sample(vec2(0.5)) }
";

/// [`PAINTED`] on `shape.obj`, with `paint.png`.
const SCENE: &str = r#"
    size = [320, 240]
    clear = [0.2, 0.3, 0.4, 1.0]
    [[draw]]
    shader = "painted.ql"
    mesh = "shape.obj"
    uniforms.paint = { image = "paint.png" }
"#;

/// A desktop with [`SCENE`] as `scene.toml`, and its files.
fn with_scene() -> Option<desktop::Desktop> {
    let shape = tetrahedron("0 1 0");
    let desktop = desktop::Desktop::start(&[("scene.toml", SCENE), ("painted.ql", PAINTED), ("shape.obj", &shape)])?;
    RgbImage::from_pixel(1, 1, [255; 3].into()).save(desktop.path("paint.png")).unwrap();
    Some(desktop)
}
