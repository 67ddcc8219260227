//! Draws a lit cube with a mipmapped sRGB texture, a depth test and multisampling, and writes `textured_cube.png`.

use qlpipe::glam::camera::rh::{proj, view};
use qlpipe::glam::{Mat4, Vec2, Vec3, vec2, vec3, vec4};
use qlpipe::{
    Cull, Depth, Draw, Filter, Format, Image, Mesh, Mipmaps, Pass, Renderer, Sampler, Samples, Shader, Texture,
    Topology, Wrap,
};

const SIZE: u32 = 640;

const SOURCE: &str = "
    @uniform static model: Mat4
    @uniform static camera: Mat4
    @uniform static albedo: Texture2D

    struct Surface { @position clip: Vec4, normal: Vec3, uv: Vec2 }

    @vertex
    fn place(position: Vec3, normal: Vec3, uv: Vec2) -> Surface {
        Surface { clip: camera * model * vec4(position, 1.0), normal: mat3(model) * normal, uv }
    }

    @fragment
    fn shade(surface: Surface) -> Vec4 {
        let light = 0.12 + max(dot(normalize(surface.normal), normalize(vec3(-0.4, 0.8, 0.6))), 0.0)
        vec4(light * albedo.sample(surface.uv).rgb, 1.0)
    }
";

/// Each face has four vertices of its own, which run counter-clockwise when seen from outside.
fn cube() -> Mesh {
    const UVS: [Vec2; 4] = [vec2(0.0, 0.0), vec2(1.0, 0.0), vec2(1.0, 1.0), vec2(0.0, 1.0)];
    let (mut positions, mut normals, mut indices) = (Vec::new(), Vec::new(), Vec::new());
    for normal in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z] {
        let across = vec3(normal.y, normal.z, normal.x);
        indices.extend([0, 1, 2, 0, 2, 3].map(|corner| positions.len() as u16 + corner));
        positions.extend(UVS.map(|uv| 0.5 * normal + (uv.x - 0.5) * across + (uv.y - 0.5) * normal.cross(across)));
        normals.extend([normal; 4]);
    }
    Mesh::new(Topology::Triangles)
        .attribute("position", &positions)
        .attribute("normal", &normals)
        .attribute("uv", &UVS.repeat(6))
        .indices(&indices)
}

/// Tiles of two colours, with dark joints.
fn tiles() -> qlpipe::Result<Texture> {
    let texel = |x: u32, y: u32| match ((x + 2) % 64 < 4 || (y + 2) % 64 < 4, (x / 64 + y / 64).is_multiple_of(2)) {
        (true, _) => [40u8, 36, 40, 255],
        (false, true) => [240, 228, 205, 255],
        (false, false) => [220, 90, 50, 255],
    };
    let texels: Vec<_> = (0..256 * 256).map(|at| texel(at % 256, at / 256)).collect();
    Texture::new(&Image::from_pixels(256, 256, Format::Rgba8Srgb, &texels)?, Mipmaps::Generate)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let renderer = Renderer::new()?;
    let pipeline = renderer
        .pipeline(&Shader::compile("cube.ql", SOURCE)?)
        .targets([Format::Rgba8Srgb])
        .texture("albedo", Format::Rgba8Srgb, Sampler::new(Filter::Anisotropic(8), Wrap::Clamp))
        .depth(Depth::LESS)
        .cull(Cull::Back)
        .samples(Samples::Four)
        .build()?;

    let projection = proj::directx::perspective(40f32.to_radians(), 1.0, 0.1, 10.0);
    let draw = Draw::new(&pipeline)
        .mesh(&cube())
        .with("model", Mat4::from_rotation_y(0.6))?
        .with("camera", projection * view::look_at_mat4(vec3(0.0, 1.4, 2.4), Vec3::ZERO, Vec3::Y))?
        .with("albedo", tiles()?)?;

    let mut picture = Image::new(SIZE, SIZE, Format::Rgba8Srgb)?;
    renderer.render(Pass::new().color(&mut picture, vec4(0.01, 0.015, 0.025, 1.0)), [&draw])?;
    image::save_buffer("textured_cube.png", picture.bytes(), SIZE, SIZE, image::ColorType::Rgba8)?;
    println!("wrote textured_cube.png");
    Ok(())
}
