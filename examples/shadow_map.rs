//! Draws instanced boxes twice: their depth as the sun sees it, and then the picture, in which that depth casts
//! shadows. Writes `shadow_map.png`.

use qlpipe::glam::camera::rh::{proj, view};
use qlpipe::glam::{Mat4, Quat, Vec3, vec3, vec4};
use qlpipe::{
    Cull, Depth, DepthBias, Draw, Filter, Format, Image, Load, Mesh, Mipmaps, Pass, Renderer, Sampler, Samples, Shader,
    Texture, Topology, Wrap,
};

const WIDTH: u32 = 960;
const HEIGHT: u32 = 600;

const DEPTH_ONLY: &str = "
    @uniform static camera: Mat4
    @vertex fn place(position: Vec3, model: Mat4) -> Vec4 { camera * (model * vec4(position, 1.0)) }
    @fragment fn shade() {}
";

/// One unit cube, with an instance for the ground and for each step of a spiral stair. Returns their number too.
fn boxes() -> (Mesh, u32) {
    let (mut positions, mut normals) = (Vec::new(), Vec::new());
    for normal in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z] {
        let across = vec3(normal.y, normal.z, normal.x);
        let corners = [across, normal.cross(across)];
        let corners =
            [-corners[0] - corners[1], corners[0] - corners[1], corners[0] + corners[1], corners[1] - corners[0]];
        positions.extend([0, 1, 2, 0, 2, 3].map(|corner| 0.5 * (normal + corners[corner])));
        normals.extend([normal; 6]);
    }
    let mut models = vec![Mat4::from_scale(vec3(9.0, 0.2, 9.0))];
    let mut colors = vec![Vec3::splat(0.6)];
    for step in (0..22u8).map(f32::from) {
        let turn = Quat::from_rotation_y(0.42 * step);
        let middle = turn * vec3(1.2, 0.18 + 0.15 * step, 0.0);
        models.push(Mat4::from_scale_rotation_translation(vec3(1.6, 0.1, 0.42), turn, middle));
        colors.push(vec3(0.85, 0.15, 0.05).lerp(vec3(0.05, 0.45, 0.75), step / 21.0));
    }
    let mesh = Mesh::new(Topology::Triangles)
        .attribute("position", &positions)
        .attribute("normal", &normals)
        .instance_attribute("model", &models)
        .instance_attribute("color", &colors);
    (mesh, models.len() as u32)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (renderer, (mesh, count)) = (Renderer::new()?, boxes());
    let toward_sun = vec3(-0.6, 0.9, -0.1).normalize();
    let sun_camera = proj::directx::orthographic(-7.0, 7.0, -7.0, 7.0, 2.0, 18.0)
        * view::look_at_mat4(10.0 * toward_sun, Vec3::ZERO, Vec3::Y);

    // The bias keeps a surface from shadowing itself within the reach of the filter.
    let casting = renderer
        .pipeline(&Shader::compile("depth.ql", DEPTH_ONLY)?)
        .depth(Depth::LESS)
        .depth_bias(DepthBias { constant: 100, slope: 4.0, clamp: 0.0 })
        .build()?;
    let draw = Draw::new(&casting).mesh(&mesh).instances(count).with("camera", sun_camera)?;
    let mut depth = Image::new(2048, 2048, Format::Depth32Float)?;
    renderer.render(Pass::new().depth(&mut depth, Load::Clear(1.0)), [&draw])?;

    let lighting = renderer
        .pipeline(&Shader::compile("shadow_map.ql", include_str!("shadow_map.ql"))?)
        .targets([Format::Rgba8Srgb])
        .texture("shadows", Format::Depth32Float, Sampler::new(Filter::Bilinear, Wrap::Clamp))
        .depth(Depth::LESS)
        .cull(Cull::Back)
        .samples(Samples::Four)
        .build()?;
    let camera = proj::directx::perspective(35f32.to_radians(), WIDTH as f32 / HEIGHT as f32, 1.0, 30.0)
        * view::look_at_mat4(vec3(5.5, 6.0, 8.5), vec3(0.3, 1.0, 0.0), Vec3::Y);
    let draw = Draw::new(&lighting)
        .mesh(&mesh)
        .instances(count)
        .with("camera", camera)?
        .with("sun_camera", sun_camera)?
        .with("toward_sun", toward_sun)?
        .with("shadows", Texture::new(&depth, Mipmaps::None)?)?;
    let mut picture = Image::new(WIDTH, HEIGHT, Format::Rgba8Srgb)?;
    renderer.render(Pass::new().color(&mut picture, vec4(0.02, 0.03, 0.05, 1.0)), [&draw])?;

    image::save_buffer("shadow_map.png", picture.bytes(), WIDTH, HEIGHT, image::ColorType::Rgba8)?;
    println!("wrote shadow_map.png");
    Ok(())
}
