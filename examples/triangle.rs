//! Draws a triangle with a colour at each corner, and writes `triangle.png`.

use qlpipe::glam::{Vec3, vec2, vec4};
use qlpipe::{Draw, Format, Image, Mesh, Pass, Renderer, Shader, Topology};

const SOURCE: &str = "
    struct Corner { @position clip: Vec4, color: Vec3 }
    @vertex fn place(position: Vec2, color: Vec3) -> Corner { Corner { clip: vec4(position, 0.0, 1.0), color } }
    @fragment fn shade(color: Vec3) -> Vec4 { vec4(color, 1.0) }
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let renderer = Renderer::new()?;
    let pipeline = renderer.pipeline(&Shader::compile("triangle.ql", SOURCE)?).build()?;
    let mesh = Mesh::new(Topology::Triangles)
        .attribute("position", &[vec2(-0.8, -0.7), vec2(0.8, -0.7), vec2(0.0, 0.7)])
        .attribute("color", &[Vec3::X, Vec3::Y, Vec3::Z]);

    let mut picture = Image::new(512, 512, Format::Rgba8)?;
    renderer.render(Pass::new().color(&mut picture, vec4(0.1, 0.1, 0.12, 1.0)), [&Draw::new(&pipeline).mesh(&mesh)])?;
    image::save_buffer("triangle.png", picture.bytes(), 512, 512, image::ColorType::Rgba8)?;
    println!("wrote triangle.png");
    Ok(())
}
