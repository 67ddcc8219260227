// glTF's metallic-roughness material, without extensions.
use brdf.{ggx, lobe_width, max3, schlick, specular_albedo}
use display.{coverage, encode, exposed, tone_map}
use lighting.{diffuse_radiance, lamp_light, radiance}
use transform.safe_normalize
use variant.{HAS_COLORS, IS_CLAY, IS_EMISSIVE, IS_LIT}

@uniform @linear_color static base_color: Vec4
@uniform @range(0, 1) static metallic: F32
@uniform @range(0, 1) static roughness: F32
@uniform @linear_color static emissive: Vec3

/// What a dielectric with an index of refraction of 1.5 reflects head on.
pub const DIELECTRIC_F0: F32 = 0.04

pub struct Material {
    color: Vec4,
    metallic: F32,
    roughness: F32,
    occlusion: F32,
    emissive: Vec3,
}

/// A point in view space, with unit vectors.
pub struct Surface {
    point: Vec3,
    normal: Vec3,
    to_eye: Vec3,
}

impl Surface {
    pub fn n_dot_v(self) -> F32 {
        clamp(dot(self.normal, self.to_eye), 1e-3, 1.0)
    }

    pub fn reflected(self) -> Vec3 {
        reflect(-self.to_eye, self.normal)
    }

    pub fn halfway(self, to_light: Vec3) -> Vec3 {
        safe_normalize(to_light + self.to_eye)
    }

    /// The specular lobe times the cosine, without Fresnel.
    pub fn highlight(self, roughness: F32, to_light: Vec3) -> F32 {
        let n_dot_h = dot(self.normal, self.halfway(to_light))
        ggx(lobe_width(roughness), self.n_dot_v(), saturate(dot(self.normal, to_light)), n_dot_h)
    }
}

/// The share of light that the specular lobe takes, on a dielectric and on a metal.
pub struct Fresnel {
    dielectric: Vec3,
    metal: Vec3,
}

impl Material {
    /// The factors, times the colours of a vertex and of the base colour's texture.
    pub fn new(vertex_color: Vec4, texel: Vec4) -> Self {
        var color = (if HAS_COLORS { base_color * vertex_color } else { base_color }) * texel
        if IS_CLAY { color.rgb = base_color.rgb }
        Self { color, metallic, roughness, occlusion: 1.0, emissive }
    }

    /// The light that leaves, given the light in the diffuse and in the specular lobe.
    pub fn mix_lobes(self, fresnel: Fresnel, diffuse: Vec3, specular: Vec3) -> Vec3 {
        let entering = (1.0 - self.metallic) * (1.0 - max3(fresnel.dielectric))
        self.color.rgb * (entering * diffuse) + mix(fresnel.dielectric, fresnel.metal, self.metallic) * specular
    }
}

fn reflected_light(material: Material, surface: Surface) -> Vec3 {
    let fresnel = (reflectance: (Vec3) -> Vec3) => Fresnel {
        dielectric: reflectance(vec3(DIELECTRIC_F0)),
        metal: reflectance(material.color.rgb),
    }
    let albedo = fresnel((f0) => specular_albedo(f0, 1.0, surface.n_dot_v(), material.roughness))
    let specular = radiance(surface.reflected(), material.roughness)
    let ambient = material.mix_lobes(albedo, diffuse_radiance(surface.normal), specular)
    material.occlusion * ambient + lamp_light(surface.point, (to_light) => {
        let v_dot_h = dot(surface.to_eye, surface.halfway(to_light))
        let diffuse = vec3(saturate(dot(surface.normal, to_light)) / PI)
        let specular = vec3(surface.highlight(material.roughness, to_light))
        material.mix_lobes(fresnel((f0) => schlick(f0, 1.0, v_dot_h)), diffuse, specular)
    })
}

/// The colour of a surface, premultiplied by its alpha.
pub fn shade_material(material: Material, surface: Surface) -> Vec4 {
    let alpha = coverage(material.color.a)
    var color = material.color.rgb
    if IS_LIT {
        color = tone_map(exposed(reflected_light(material, surface) + material.emissive))
    } else if IS_EMISSIVE {
        color += material.emissive
    }
    vec4(encode(color) * alpha, alpha)
}
