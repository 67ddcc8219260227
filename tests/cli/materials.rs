//! Materials and their extensions, against the formulas of glTF's specifications and the conservation of energy.

use std::f64::consts::{PI, TAU};

use qlpipe::glam::{DVec3, Vec4};
use qlpipe::scene::camera::Lens;
use serde_json::{Value, json};

use crate::light_meter::{LightMeter, assert_close, material, tilted};

const ORANGE: [f64; 3] = [0.8, 0.4, 0.1];

/// Anisotropic GGX with height-correlated masking, times the cosine. The normal is +z.
fn ggx([along_x, along_y]: [f64; 2], to_eye: DVec3, to_light: DVec3) -> f64 {
    let half = (to_eye + to_light).normalize();
    let distribution =
        1.0 / (PI * along_x * along_y * (half / DVec3::new(along_x, along_y, 1.0)).length_squared().powi(2));
    let lambda = |way: DVec3| {
        0.5 * ((1.0 + ((along_x * way.x).powi(2) + (along_y * way.y).powi(2)) / way.z.powi(2)).sqrt() - 1.0)
    };
    distribution / (1.0 + lambda(to_eye) + lambda(to_light)) / (4.0 * to_eye.z)
}

/// Conty and Kulla's sheen, times the cosine.
fn charlie(roughness: f64, to_eye: DVec3, to_light: DVec3) -> f64 {
    let alpha = roughness * roughness;
    let fit = [(21.5473, 25.3245), (3.82987, 3.32435), (0.19823, 0.16801), (-1.9776, -1.27393), (-4.32054, -4.85967)];
    let [a, b, c, d, e] = fit.map(|(rough, smooth)| rough + (smooth - rough) * (1.0 - alpha).powi(2));
    let l = |x: f64| a / (1.0 + b * x.powf(c)) + d * x + e;
    let lambda = |cosine: f64| if cosine < 0.5 { l(cosine).exp() } else { (2.0 * l(0.5) - l(1.0 - cosine)).exp() };
    let sine = (to_eye + to_light).normalize().truncate().length();
    (2.0 + 1.0 / alpha) * sine.powf(1.0 / alpha)
        / TAU
        / (1.0 + lambda(to_eye.z) + lambda(to_light.z))
        / (4.0 * to_eye.z)
}

fn schlick(f0: DVec3, cosine: f64) -> DVec3 {
    f0 + (1.0 - f0) * (1.0 - cosine).powi(5)
}

/// The integral over the directions above the surface.
fn over_hemisphere(value: impl Fn(DVec3) -> f64) -> f64 {
    let direction = |at: u32| {
        let (z, turn) = ((f64::from(at / 200) + 0.5) / 200.0, TAU * f64::from(at % 200) / 200.0);
        DVec3::new((1.0 - z * z).sqrt() * turn.cos(), (1.0 - z * z).sqrt() * turn.sin(), z)
    };
    (0..40_000).map(|at| value(direction(at))).sum::<f64>() * TAU / 40_000.0
}

/// A square under 1 lux from this many degrees towards +x.
fn sunlit(degrees: f64) -> Value {
    let half = 0.5 * degrees.to_radians();
    let lamp = json!({"rotation": [0, half.sin(), 0, half.cos()], "extensions": {"KHR_lights_punctual": {"light": 0}}});
    json!({"nodes": [{"mesh": 0}, lamp], "extensions": {"KHR_lights_punctual": {"lights": [{"type": "directional"}]}}})
}

#[test]
fn a_white_furnace() {
    let mut meter = LightMeter::under(|_| DVec3::ONE);
    let layers = json!({
        "clearcoat": {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.3},
        "sheen": {"sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 0.5},
        "anisotropy": {"anisotropyStrength": 0.7},
        "specular": {"specularFactor": 0.6},
    });
    for degrees in [0.0, 50.0, 75.0] {
        let to_eye = tilted(degrees);
        meter.look_from(to_eye);
        // What absorbs nothing cannot be told from its surroundings.
        for (metallic, roughness) in [(0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (1.0, 0.5), (1.0, 1.0), (0.5, 0.7)] {
            for extensions in [json!({}), layers.clone()] {
                assert_close(
                    meter.light(&material([1.0; 3], metallic, roughness, extensions), json!({})),
                    DVec3::ONE,
                    1e-3,
                );
            }
        }
        // What absorbs all that enters shows the integral of its lobe.
        for roughness in [0.5, 0.8] {
            let fresnel = |to_light: DVec3| schlick(DVec3::splat(0.04), to_eye.dot((to_eye + to_light).normalize())).x;
            let albedo =
                over_hemisphere(|to_light| fresnel(to_light) * ggx([roughness * roughness; 2], to_eye, to_light));
            assert_close(
                meter.light(&material([0.0; 3], 0.0, roughness, json!({})), json!({})),
                DVec3::splat(albedo),
                0.01,
            );

            let velvet = json!({"sheen": {"sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": roughness}, "specular": {"specularFactor": 0}});
            let albedo = over_hemisphere(|to_light| charlie(roughness, to_eye, to_light));
            assert_close(meter.light(&material([0.0; 3], 0.0, 1.0, velvet), json!({})), DVec3::splat(albedo), 0.025);
        }
    }

    meter.look_from(DVec3::Z);
    let film = |nanometres: f64| {
        let film = json!({"iridescenceFactor": 1, "iridescenceIor": 2, "iridescenceThicknessMaximum": nanometres});
        meter.light(&material([0.0; 3], 0.0, 0.0, json!({"iridescence": film})), json!({}))
    };
    // In a thick film the fringes average out, and the two interfaces add as if light had no phase.
    let (top, bottom) = (1.0 / 9.0, 1.0 / 49.0);
    assert_close(film(5000.0), DVec3::splat(top + (1.0 - top) * (1.0 - top) * bottom / (1.0 - top * bottom)), 1e-3);
    // For green light, a quarter wave reflects as an index of 2 * 2 / 1.5 does, and a half wave is as good as absent.
    let (quarter, half) = (film(550.0 / 8.0), film(550.0 / 4.0));
    assert!((quarter.y - 25.0 / 121.0).abs() < 0.005 && (half.y - 0.04).abs() < 0.005, "{quarter} and {half}");
    assert!(half.z > 2.0 * half.y, "{half}");
}

#[test]
fn each_lobe_follows_its_specification_under_a_lamp() {
    let mut meter = LightMeter::under(|_| DVec3::ZERO);
    let (to_eye, to_light) = (DVec3::new(-0.6, 0.2, 0.6).normalize(), tilted(55.0));
    meter.look_from(to_eye);
    let (color, v_dot_h) = (DVec3::from(ORANGE), to_eye.dot((to_eye + to_light).normalize()));
    let lobe = |alphas| ggx(alphas, to_eye, to_light);
    let dielectric = |f0: DVec3, weight: f64| {
        let fresnel = weight * schlick(f0, v_dot_h);
        (1.0 - fresnel.max_element()) * color * to_light.z / PI + fresnel * lobe([0.25; 2])
    };
    let (plastic, metal) = (dielectric(DVec3::splat(0.04), 1.0), |alphas| schlick(color, v_dot_h) * lobe(alphas));
    let check = |metallic, extensions, wanted: DVec3, tolerance| {
        assert_close(meter.light(&material(ORANGE, metallic, 0.5, extensions), sunlit(55.0)), wanted, tolerance);
    };
    check(0.0, json!({}), plastic, 1e-4);
    check(0.7, json!({}), plastic.lerp(metal([0.25; 2]), 0.7), 1e-4);

    let specular = json!({"ior": {"ior": 2}, "specular": {"specularFactor": 0.5, "specularColorFactor": [12, 1, 0.3]}});
    check(0.0, specular, dielectric(DVec3::new(1.0, 1.0 / 9.0, 0.3 / 9.0), 0.5), 1e-4);
    let older =
        json!({"diffuseFactor": [0.8, 0.4, 0.1, 1], "specularFactor": [0.1, 0.5, 0.3], "glossinessFactor": 0.5});
    check(1.0, json!({"pbrSpecularGlossiness": older}), dielectric(DVec3::new(0.1, 0.5, 0.3), 1.0), 1e-4);

    let coated = plastic.lerp(DVec3::splat(lobe([0.09; 2])), 0.8 * schlick(DVec3::splat(0.04), to_eye.z).x);
    check(0.0, json!({"clearcoat": {"clearcoatFactor": 0.8, "clearcoatRoughnessFactor": 0.3}}), coated, 1e-4);

    let stretched = 0.25 + 0.75 * 0.6 * 0.6;
    check(1.0, json!({"anisotropy": {"anisotropyStrength": 0.6}}), metal([stretched, 0.25]), 1e-3);
    check(
        1.0,
        json!({"anisotropy": {"anisotropyStrength": 0.6, "anisotropyRotation": PI / 2.0}}),
        metal([0.25, stretched]),
        1e-3,
    );

    // Seen from beside the lamp, where sheen is strong.
    let to_eye = tilted(70.0);
    meter.look_from(to_eye);
    let velvet = json!({"sheen": {"sheenColorFactor": [0, 0.5, 1], "sheenRoughnessFactor": 0.6}, "specular": {"specularFactor": 0}});
    let sheen = DVec3::new(0.0, 0.5, 1.0) * charlie(0.6, to_eye, to_light);
    let under = color * to_light.z / PI * (1.0 - over_hemisphere(|to_light| charlie(0.6, to_eye, to_light)));
    assert_close(meter.light(&material(ORANGE, 0.0, 0.5, velvet), sunlit(55.0)), sheen + under, 3e-3);

    // A thin wall passes the lobe that it would reflect.
    meter.look_from(tilted(-30.0));
    let entering = 1.0 - schlick(DVec3::splat(0.04), 35_f64.to_radians().cos()).x;
    let frosted = material(ORANGE, 0.0, 0.5, json!({"transmission": {"transmissionFactor": 1}}));
    let found = meter.light(&frosted, sunlit(140.0)) - meter.light(&frosted, json!({}));
    assert_close(found, entering * color * ggx([0.25; 2], tilted(-30.0), tilted(40.0)), 1e-3);
}

#[test]
fn each_texture_of_an_extension_scales_its_factor_by_its_own_channel() {
    let mut meter = LightMeter::new();
    meter.look_from(DVec3::new(-0.6, 0.2, 0.6).normalize());
    meter.sandbox.write_png("map.png", 1, &[[204, 153, 102, 51]]);
    let [red, green, blue, alpha] = [0.8, 0.6, 0.4, 0.2];
    let color = [red, green, blue].map(|encoded: f64| ((encoded + 0.055) / 1.055).powf(2.4));
    let light = |extensions: Value| {
        let mut rest = sunlit(55.0);
        (rest["images"], rest["textures"]) = (json!([{"uri": "map.png"}]), json!([{"source": 0}]));
        meter.light(&material(ORANGE, 0.3, 0.5, extensions), rest)
    };
    let map = json!({"index": 0});
    let textured = light(json!({
        "specular": {"specularTexture": map, "specularColorTexture": map},
        "clearcoat": {"clearcoatFactor": 1, "clearcoatTexture": map, "clearcoatRoughnessFactor": 1, "clearcoatRoughnessTexture": map},
        "sheen": {"sheenColorFactor": [1, 1, 1], "sheenColorTexture": map, "sheenRoughnessFactor": 1, "sheenRoughnessTexture": map},
        "iridescence": {"iridescenceFactor": 1, "iridescenceTexture": map, "iridescenceThicknessTexture": map},
        "anisotropy": {"anisotropyStrength": 1, "anisotropyTexture": map},
        "transmission": {"transmissionFactor": 1, "transmissionTexture": map},
        "volume": {"thicknessFactor": 1, "thicknessTexture": map, "attenuationDistance": 1, "attenuationColor": [0.9, 0.5, 0.2]},
    }));
    let factors = light(json!({
        "specular": {"specularFactor": alpha, "specularColorFactor": color},
        "clearcoat": {"clearcoatFactor": red, "clearcoatRoughnessFactor": green},
        "sheen": {"sheenColorFactor": color, "sheenRoughnessFactor": alpha},
        "iridescence": {"iridescenceFactor": red, "iridescenceThicknessMaximum": 100.0 + 300.0 * green},
        "anisotropy": {"anisotropyStrength": blue, "anisotropyRotation": f64::atan2(2.0 * green - 1.0, 2.0 * red - 1.0)},
        "transmission": {"transmissionFactor": red},
        "volume": {"thicknessFactor": green, "attenuationDistance": 1, "attenuationColor": [0.9, 0.5, 0.2]},
    }));
    assert_close(textured, factors.as_dvec3(), 2e-4);

    let older = |json: Value| light(json!({"pbrSpecularGlossiness": json}));
    let factors = older(json!({"specularFactor": color, "glossinessFactor": alpha}));
    assert_close(older(json!({"specularGlossinessTexture": map})), factors.as_dvec3(), 2e-4);
}

#[test]
fn glass_tints_absorbs_and_bends_what_lies_behind_it() {
    let mut meter = LightMeter::under(|_| DVec3::ZERO);
    let (tint, white) = (DVec3::from(ORANGE), material([1.0; 3], 0.0, 1.0, json!({"unlit": {}})));
    let glass = |color, roughness, volume: Value, dispersion: f64| {
        let extensions = json!({"transmission": {"transmissionFactor": 1}, "volume": volume, "dispersion": {"dispersion": dispersion}});
        material(color, 0.0, roughness, extensions)
    };
    let before = |glass: Value, scale: f64, shift: f64, meter: &LightMeter| {
        let nodes = json!([{"mesh": 0, "scale": [scale, scale, scale]}, {"mesh": 1, "translation": [shift, 0, -0.01]}]);
        meter.pixels(&[glass, white.clone()], json!({"nodes": nodes}))
    };
    // The surface reflects 4%. Thickness grows with the node, and the attenuation distance does not.
    assert_close(before(glass(ORANGE, 0.0, json!({}), 0.0), 1.0, 0.0, &meter)[0].truncate(), 0.96 * tint, 1e-3);
    let volume = json!({"thicknessFactor": 0.5, "attenuationDistance": 2.5, "attenuationColor": ORANGE});
    assert_close(before(glass([1.0; 3], 0.0, volume, 0.0), 10.0, 0.0, &meter)[0].truncate(), 0.96 * tint * tint, 1e-3);

    // The white square ends at x = 0. In each channel, the share of a row that shows it tells where its edge appears.
    (meter.settings.size, meter.settings.viewpoint.lens) =
        (Some([400, 1].into()), Some(Lens::Orthographic(Some(1.0 / 400.0))));
    meter.settings.background = Some(Vec4::W);
    meter.look_from(tilted(45.0));
    let edges = |glass: Value| {
        let row = before(glass, 1.0, 1.0, &meter);
        let sum: Vec4 = row.iter().sum();
        0.5 - (sum / row[390] / 400.0).truncate()
    };
    let thin = edges(glass([1.0; 3], 0.0, json!({}), 0.0));
    let sideways = |ior: f64| 0.4 * (PI / 4.0 - (0.5_f64.sqrt() / ior).asin()).sin();
    let shifts = thin - edges(glass([1.0; 3], 0.0, json!({"thicknessFactor": 0.4}), 8.0));
    assert_close(shifts, DVec3::new(1.4, 1.5, 1.6).map(sideways), 3e-3);
}

#[test]
fn frosted_glass_with_nothing_behind_it_is_hazy() {
    let meter = LightMeter::under(|_| DVec3::ONE);
    for (roughness, haze) in [(0.5, 0.2), (1.0, 0.8)] {
        let pane = material([1.0; 3], 0.0, roughness, json!({"transmission": {"transmissionFactor": 1}}));
        let pixel = meter.pixels(&[pane], json!({}))[0];
        assert!((pixel.w - (0.04 + 0.96 * haze)).abs() < 0.02, "{pixel}");
        // It neither adds light nor loses any: laid over its white surroundings, it is white.
        assert!((pixel.x - pixel.w).abs() < 1e-3, "{pixel}");
    }
}

#[test]
fn glass_with_nothing_behind_it_stays_see_through() {
    let mut meter = LightMeter::under(|_| DVec3::ONE);
    let pane = |color| [material(color, 0.0, 0.0, json!({"transmission": {"transmissionFactor": 1}}))];
    assert!(meter.pixels(&pane([1.0; 3]), json!({}))[0].abs_diff_eq(Vec4::splat(0.04), 1e-3));
    // Laid over white, tinted glass gives all that it should in its clearest channel.
    let red = meter.pixels(&pane([1.0, 0.0, 0.0]), json!({}))[0];
    assert!(red.w < 0.7 && (red.x + 1.0 - red.w - 1.0).abs() < 1e-3 && (red.y - 0.04).abs() < 1e-3, "{red}");
    // It keeps its hue: green lies as far between blue and red as in the base colour.
    let amber = meter.pixels(&pane([0.8, 0.2, 0.0]), json!({}))[0];
    assert!(((amber.y - amber.z) / (amber.x - amber.z) - 0.25).abs() < 1e-2, "{amber}");
    meter.settings.background = Some(Vec4::new(1.0, 1.0, 0.0, 1.0));
    let over_yellow = meter.pixels(&pane(ORANGE), json!({}))[0];
    assert!(over_yellow.abs_diff_eq(Vec4::new(0.04 + 0.96 * 0.8, 0.04 + 0.96 * 0.4, 0.04, 1.0), 1e-3), "{over_yellow}");
}
