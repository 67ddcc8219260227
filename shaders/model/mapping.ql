// Texture mapping: the varyings of a textured surface, its tangent frame, and the five textures of glTF's core.
use material.{Material, Surface}
use transform.{clip_position, eye_direction, facing_sign, point_pixels, safe_normalize}
use transform.{view_direction, view_position, view_tangent, world_normal}
use variant.{BASE_COLOR_MAP, EMISSIVE_MAP, METALLIC_ROUGHNESS_MAP, NORMAL_MAP, OCCLUSION_MAP}
use variant.{HAS_TANGENTS, IS_MULTISAMPLED, PACKS_OCCLUSION, UV_TRANSFORMS}

@uniform @range(0, 2) static normal_scale: F32
@uniform @range(0, 1) static occlusion_strength: F32
@uniform static base_color_texture: Texture2D
@uniform static metallic_roughness_texture: Texture2D
@uniform static normal_texture: Texture2D
@uniform static occlusion_texture: Texture2D
@uniform static emissive_texture: Texture2D
@uniform static uv_transforms: [Mat3; UV_TRANSFORMS]

/// Where a texture is read, as in `variant.ql`.
pub type Map = (I32, I32)

/// Not an array, which would be kept in memory whole: the sets that no texture reads must cost nothing.
type Coordinates = (Vec2, Vec2, Vec2, Vec2, Vec2, Vec2, Vec2, Vec2)

pub struct Vertex {
    position: Vec3,
    normal: Vec3,
    tangent: Vec4,
    color: Vec4,
    uv0: Vec2, uv1: Vec2, uv2: Vec2, uv3: Vec2, uv4: Vec2, uv5: Vec2, uv6: Vec2, uv7: Vec2,
}

pub struct Varyings {
    @position clip: Vec4,
    @point_size size: F32,
    view_point: Vec3,
    normal: Vec3,
    tangent: Vec4,
    @centroid color: Vec4,
    /// At the pixel's centre, which at a multisampled edge may lie outside the triangle.
    uvs: Coordinates,
    @centroid centroid_uvs: Coordinates,
}

impl Vertex {
    pub fn transformed(self) -> Varyings {
        let view_point = view_position(self.position)
        let uvs = (self.uv0, self.uv1, self.uv2, self.uv3, self.uv4, self.uv5, self.uv6, self.uv7)
        Varyings {
            clip: clip_position(view_point),
            size: point_pixels(),
            view_point,
            normal: view_direction(world_normal(self.normal)),
            tangent: view_tangent(self.tangent),
            color: self.color,
            uvs,
            centroid_uvs: uvs,
        }
    }
}

fn coordinates(uvs: Coordinates, map: Map) -> Vec2 {
    let (set, transform) = map
    let uv = match set {
        1 => uvs[1],
        2 => uvs[2],
        3 => uvs[3],
        4 => uvs[4],
        5 => uvs[5],
        6 => uvs[6],
        7 => uvs[7],
        _ => uvs[0],
    }
    if transform < 0 { uv } else { (uv_transforms[transform] * vec3(uv, 1.0)).xy }
}

impl Varyings {
    /// White if the material lacks the texture. It samples within the triangle, so that no other part of an atlas shows
    /// at an edge. Centroids are unevenly spaced, so the gradients are those of the centres.
    pub fn sample(self, texture: Texture2D, map: Map) -> Vec4 {
        if map[0] < 0 { return vec4(1.0) }
        let uv = coordinates(self.uvs, map)
        texture.sample_grad(if IS_MULTISAMPLED { coordinates(self.centroid_uvs, map) } else { uv }, dfdx(uv), dfdy(uv))
    }

    /// The tangent, bitangent and normal of the front. Without tangents, they come from how `map` lies on the screen.
    pub fn tangent_frame(self, map: Map) -> Mat3 {
        let normal = safe_normalize(self.normal)
        let flatten = (direction: Vec3) => safe_normalize(direction - normal * dot(normal, direction))
        if HAS_TANGENTS {
            let tangent = flatten(self.tangent.xyz)
            return mat3(tangent, cross(normal, tangent) * sign(self.tangent.w), normal)
        }
        let uv = coordinates(self.uvs, map)
        let (duv_dx, duv_dy, along_x, along_y) = (dfdx(uv), dfdy(uv), dfdx(self.view_point), dfdy(self.view_point))
        let handedness = sign(duv_dx.x * duv_dy.y - duv_dx.y * duv_dy.x)
        let tangent = handedness * (duv_dy.y * along_x - duv_dx.y * along_y)
        // A texture's green points up the image, against v.
        let bitangent = handedness * (duv_dy.x * along_x - duv_dx.x * along_y)
        mat3(flatten(tangent), flatten(bitangent), normal)
    }

    /// The side that is seen, with a normal map applied if the material has it.
    pub fn mapped_surface(self, is_front: Bool, texture: Texture2D, map: Map, scale: F32) -> Surface {
        let to_eye = eye_direction(self.view_point)
        var normal = safe_normalize(self.normal)
        let flip = facing_sign(normal, to_eye, is_front)
        if map[0] >= 0 {
            let local = (2.0 * self.sample(texture, map).xyz - 1.0) * vec3(scale, scale, 1.0)
            normal = safe_normalize(self.tangent_frame(map) * local)
        }
        Surface { point: self.view_point, normal: normal * flip, to_eye }
    }

    pub fn surface(self, is_front: Bool) -> Surface {
        self.mapped_surface(is_front, normal_texture, NORMAL_MAP, normal_scale)
    }

    pub fn material(self) -> Material {
        var material = Material.new(self.color, self.sample(base_color_texture, BASE_COLOR_MAP))
        let factors = self.sample(metallic_roughness_texture, METALLIC_ROUGHNESS_MAP)
        material.roughness *= factors.g
        material.metallic *= factors.b
        if PACKS_OCCLUSION {
            material.occlusion = mix(1.0, factors.r, occlusion_strength)
        } else if OCCLUSION_MAP[0] >= 0 {
            material.occlusion = mix(1.0, self.sample(occlusion_texture, OCCLUSION_MAP).r, occlusion_strength)
        }
        material.emissive *= self.sample(emissive_texture, EMISSIVE_MAP).rgb
        material
    }
}
