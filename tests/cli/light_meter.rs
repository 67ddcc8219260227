//! Measures the linear light that leaves the squares of [`squares`], with one loader so that code and light are shared.

use std::f64::consts::{PI, TAU};

use qlpipe::Renderer;
use qlpipe::glam::{DVec3, UVec2, Vec3, Vec4};
use qlpipe::scene::camera::{Lens, Viewpoint};
use qlpipe::scene::image::Samples;
use qlpipe::scene::{Frame, Loader, OUTPUT, Settings};
use serde_json::Value;

use crate::models::squares;
use crate::sandbox::Sandbox;

pub struct LightMeter {
    pub sandbox: Sandbox,
    pub settings: Settings,
    loader: Loader,
}

impl LightMeter {
    /// It has one pixel, and looks at the origin from +z with parallel rays.
    pub fn new() -> Self {
        let viewpoint = Viewpoint {
            eye: Some(9.0 * DVec3::Z),
            target: Some(DVec3::ZERO),
            lens: Some(Lens::Orthographic(Some(0.1))),
            ..Viewpoint::default()
        };
        let (size, samples) = (Some(UVec2::ONE), Some(qlpipe::Samples::One));
        let settings = Settings { size, samples, viewpoint, is_deep: true, is_linear: true, ..Settings::default() };
        Self { sandbox: Sandbox::new(), settings, loader: Loader::new(Renderer::new().unwrap()) }
    }

    /// Under an environment with this radiance in each direction.
    pub fn under(radiance: impl Fn(DVec3) -> DVec3) -> Self {
        let pixel = |at: u32| {
            let (longitude, polar) =
                (TAU * ((f64::from(at % 128) + 0.5) / 128.0 - 0.5), PI * (f64::from(at / 128) + 0.5) / 64.0);
            let direction = DVec3::new(polar.sin() * longitude.cos(), polar.cos(), polar.sin() * longitude.sin());
            radiance(direction).as_vec3().extend(1.0).to_array()
        };
        let mut meter = Self::new();
        meter.sandbox.write_image("sky.exr", 128, Samples::F32((0..128 * 64).flat_map(pixel).collect()), 128 * 64);
        meter.settings.look.environment = Some(meter.sandbox.path("sky.exr"));
        meter
    }

    pub fn look_from(&mut self, direction: DVec3) {
        self.settings.viewpoint.eye = Some(9.0 * direction);
    }

    /// Premultiplied by alpha.
    pub fn pixels(&self, materials: &[Value], rest: Value) -> Vec<Vec4> {
        squares(&self.sandbox, materials, rest);
        let mut scene = self.loader.load(&self.sandbox.path("model.gltf"), &self.settings).unwrap();
        assert!(scene.warnings().is_empty());
        scene.render(&Frame::new(scene.size())).unwrap();
        scene.image(OUTPUT).unwrap().floats().chunks(4).map(Vec4::from_slice).collect()
    }

    pub fn light(&self, material: &Value, rest: Value) -> Vec3 {
        self.pixels(std::slice::from_ref(material), rest)[0].truncate()
    }

    pub fn compilations(&self) -> usize {
        self.loader.renderer().compilations()
    }
}

/// The unit vector at this many degrees from +z towards +x.
pub fn tilted(degrees: f64) -> DVec3 {
    DVec3::new(degrees.to_radians().sin(), 0.0, degrees.to_radians().cos())
}

/// A material, with extensions that are named without `KHR_materials_`.
pub fn material(color: [f64; 3], metallic: f64, roughness: f64, extensions: Value) -> Value {
    let extensions =
        extensions.as_object().unwrap().iter().map(|(name, json)| (format!("KHR_materials_{name}"), json.clone()));
    let [red, green, blue] = color;
    serde_json::json!({
        "pbrMetallicRoughness": {"baseColorFactor": [red, green, blue, 1], "metallicFactor": metallic, "roughnessFactor": roughness},
        "extensions": Value::Object(extensions.collect()),
    })
}

#[track_caller]
pub fn assert_close(found: Vec3, wanted: DVec3, tolerance: f64) {
    assert!(found.as_dvec3().abs_diff_eq(wanted, tolerance), "{found} is not within {tolerance} of {wanted}");
}
