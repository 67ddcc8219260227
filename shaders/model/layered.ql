// A model's surface, with any of glTF's material extensions. From the top down: clearcoat, emission, sheen, the
// specular lobe with its thin film, and then diffuse reflection or transmission.
use anisotropy.Anisotropy
use brdf.{schlick, specular_albedo}
use display.{coverage, encode, exposed, tone_map}
use iridescence.Film
use lighting.{diffuse_radiance, lamp_light, radiance}
use mapping.{Varyings, Vertex}
use material.{DIELECTRIC_F0, Fresnel, Material, Surface, shade_material}
use sheen.Sheen
use transmission.Glass
use variant.{CLEARCOAT_MAP, CLEARCOAT_NORMAL_MAP, CLEARCOAT_ROUGHNESS_MAP, SPECULAR_COLOR_MAP, SPECULAR_MAP}
use variant.{HAS_ANISOTROPY, HAS_CLEARCOAT, HAS_GLOSSINESS, HAS_IRIDESCENCE, HAS_SHEEN, HAS_SPECULAR}
use variant.{HAS_TRANSMISSION, IS_LIT}

/// Zero stands for infinity.
@uniform @range(1, 3) static ior: F32 = 1.5
@uniform @range(0, 1) static specular: F32 = 1.0
@uniform @linear_color static specular_color: Vec3 = vec3(1.0)
@uniform static specular_texture: Texture2D
@uniform static specular_color_texture: Texture2D

@uniform @range(0, 1) static clearcoat: F32
@uniform @range(0, 1) static clearcoat_roughness: F32
@uniform @range(0, 2) static clearcoat_normal_scale: F32
@uniform static clearcoat_texture: Texture2D
@uniform static clearcoat_roughness_texture: Texture2D
@uniform static clearcoat_normal_texture: Texture2D

/// The light that arrives in each lobe: from the surroundings, or from one lamp.
struct Lobes {
    diffuse: Vec3,
    specular: Vec3,
    transmitted: Vec3,
    sheen: Vec3,
    coat: Vec3,
}

struct Coat {
    surface: Surface,
    roughness: F32,
    /// The share of light that it reflects.
    weight: F32,
}

/// A material at one point. The parts that it lacks are never used, and so never computed.
struct Layers {
    base: Material,
    surface: Surface,
    /// The dielectric's reflectance at 0 and 90 degrees.
    f0: Vec3,
    f90: F32,
    film: Film,
    anisotropy: Anisotropy,
    glass: Glass,
    sheen: Sheen,
    coat: Coat,
}

fn read_coat(input: Varyings, is_front: Bool) -> Coat {
    if !HAS_CLEARCOAT { return Coat { surface: input.surface(is_front), roughness: 0.0, weight: 0.0 } }
    let surface = input.mapped_surface(is_front, clearcoat_normal_texture, CLEARCOAT_NORMAL_MAP, clearcoat_normal_scale)
    let fresnel = schlick(vec3(DIELECTRIC_F0), 1.0, surface.n_dot_v()).r
    Coat {
        surface,
        roughness: clearcoat_roughness * input.sample(clearcoat_roughness_texture, CLEARCOAT_ROUGHNESS_MAP).g,
        weight: clearcoat * input.sample(clearcoat_texture, CLEARCOAT_MAP).r * fresnel,
    }
}

impl Layers {
    fn read(input: Varyings, is_front: Bool) -> Self {
        var (base, f0, f90) = (input.material(), vec3(DIELECTRIC_F0), 1.0)
        if HAS_SPECULAR {
            let (amplitude, tint) = ((ior - 1.0) / (ior + 1.0), input.sample(specular_color_texture, SPECULAR_COLOR_MAP))
            f90 = specular * input.sample(specular_texture, SPECULAR_MAP).a
            f0 = f90 * min(amplitude * amplitude * specular_color * tint.rgb, 1.0)
            if HAS_GLOSSINESS { base.roughness = 1.0 - (1.0 - base.roughness) * tint.a }
        }
        let surface = input.surface(is_front)
        Self {
            base,
            surface,
            f0,
            f90,
            film: Film.read(input, Fresnel { dielectric: f0, metal: base.color.rgb }, surface.n_dot_v()),
            anisotropy: Anisotropy.read(input, surface.normal),
            glass: Glass.read(input, surface, if HAS_TRANSMISSION { ior } else { 1.0 }),
            sheen: Sheen.read(input, surface.n_dot_v()),
            coat: read_coat(input, is_front),
        }
    }

    /// `reflectance` takes a material's reflectance at 0 and 90 degrees.
    fn fresnel(self, reflectance: (Vec3, F32) -> Vec3) -> Fresnel {
        let bare = Fresnel { dielectric: reflectance(self.f0, self.f90), metal: reflectance(self.base.color.rgb, 1.0) }
        if HAS_IRIDESCENCE { self.film.over(bare) } else { bare }
    }

    fn ambient_fresnel(self) -> Fresnel {
        self.fresnel((f0, f90) => specular_albedo(f0, f90, self.surface.n_dot_v(), self.base.roughness))
    }

    fn combine(self, fresnel: Fresnel, lobes: Lobes) -> Vec3 {
        var inner = lobes.diffuse
        if HAS_TRANSMISSION { inner = mix(inner, lobes.transmitted * self.glass.attenuation, self.glass.transmission) }
        var light = self.base.mix_lobes(fresnel, inner, lobes.specular)
        if HAS_SHEEN { light = self.sheen.over(light, lobes.sheen) }
        if HAS_CLEARCOAT { mix(light, lobes.coat, self.coat.weight) } else { light }
    }

    fn ambient_light(self) -> Vec3 {
        let (roughness, diffuse) = (self.base.roughness, diffuse_radiance(self.surface.normal))
        let mirror = if HAS_ANISOTROPY { self.anisotropy.bent(self.surface, roughness) } else { self.surface }
        let lobes = Lobes {
            diffuse,
            specular: radiance(mirror.reflected(), roughness),
            transmitted: vec3(0.0),
            sheen: diffuse * self.sheen.albedo,
            coat: radiance(self.coat.surface.reflected(), self.coat.roughness),
        }
        self.base.occlusion * self.combine(self.ambient_fresnel(), lobes)
    }

    /// The share of the light from behind that comes through.
    fn transmittance(self) -> Vec3 {
        let none = vec3(0.0)
        let lobes = Lobes { diffuse: none, specular: none, transmitted: vec3(1.0), sheen: none, coat: none }
        self.base.occlusion * self.combine(self.ambient_fresnel(), lobes)
    }

    fn lamp_response(self, to_light: Vec3) -> Vec3 {
        let (surface, roughness) = (self.surface, self.base.roughness)
        let specular = if HAS_ANISOTROPY {
            self.anisotropy.highlight(surface, roughness, to_light)
        } else {
            surface.highlight(roughness, to_light)
        }
        // A thin wall's lobe is the specular one, mirrored through the wall.
        let mirrored = reflect(to_light, surface.normal)
        let lobes = Lobes {
            diffuse: vec3(saturate(dot(surface.normal, to_light)) / PI),
            specular: vec3(specular),
            transmitted: vec3(surface.highlight(self.glass.scattering(roughness), mirrored)),
            sheen: vec3(self.sheen.highlight(surface, to_light)),
            coat: vec3(self.coat.surface.highlight(self.coat.roughness, to_light)),
        }
        let is_behind = HAS_TRANSMISSION && dot(surface.normal, to_light) < 0.0
        let v_dot_h = dot(surface.to_eye, surface.halfway(if is_behind { mirrored } else { to_light }))
        self.combine(self.fresnel((f0, f90) => schlick(f0, f90, v_dot_h)), lobes)
    }
}

@vertex
fn transform_vertex(vertex: Vertex) -> Varyings {
    vertex.transformed()
}

@fragment
fn shade(input: Varyings, @front_facing is_front: Bool) -> Vec4 {
    if !IS_LIT { return shade_material(input.material(), input.surface(is_front)) }
    let layers = Layers.read(input, is_front)
    let alpha = coverage(layers.base.color.a)
    let direct = lamp_light(layers.surface.point, (to_light) => layers.lamp_response(to_light))
    let light = exposed(layers.ambient_light() + direct + layers.base.emissive * (1.0 - layers.coat.weight))
    if HAS_TRANSMISSION {
        alpha * layers.glass.composite(layers.surface, layers.base.roughness, light, layers.transmittance())
    } else {
        alpha * vec4(encode(tone_map(light)), 1.0)
    }
}
