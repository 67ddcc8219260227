// A model's surface, where its material has textures. Their transforms are already in the coordinates.
use lighting.{Material, shade_material}
use transform.{clip_position, eye_direction, facing_sign, point_pixels, safe_normalize}
use transform.{view_direction, view_position, view_tangent, world_normal}
use variant.{BASE_COLOR_UV, EMISSIVE_UV, METALLIC_ROUGHNESS_UV, NORMAL_UV, OCCLUSION_UV}
use variant.{HAS_COLORS, HAS_TANGENTS, IS_MULTISAMPLED, PACKS_OCCLUSION}

@uniform @linear_color static base_color: Vec4
@uniform @range(0, 1) static metallic: F32
@uniform @range(0, 1) static roughness: F32
@uniform @linear_color static emissive: Vec3
@uniform @range(0, 2) static normal_scale: F32
@uniform @range(0, 1) static occlusion_strength: F32
@uniform static base_color_texture: Texture2D
@uniform static metallic_roughness_texture: Texture2D
@uniform static normal_texture: Texture2D
@uniform static occlusion_texture: Texture2D
@uniform static emissive_texture: Texture2D

type Coordinates = (Vec2, Vec2, Vec2, Vec2, Vec2)

struct Varyings {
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

@vertex
fn transform_vertex(
    position: Vec3, normal: Vec3, tangent: Vec4, color: Vec4, uv0: Vec2, uv1: Vec2, uv2: Vec2, uv3: Vec2, uv4: Vec2,
) -> Varyings {
    let view_point = view_position(position)
    let uvs = (uv0, uv1, uv2, uv3, uv4)
    Varyings {
        clip: clip_position(view_point),
        size: point_pixels(),
        view_point,
        normal: view_direction(world_normal(normal)),
        tangent: view_tangent(tangent),
        color,
        uvs,
        centroid_uvs: uvs,
    }
}

fn coordinates(uvs: Coordinates, set: I32) -> Vec2 {
    match set {
        1 => uvs[1],
        2 => uvs[2],
        3 => uvs[3],
        4 => uvs[4],
        _ => uvs[0],
    }
}

/// Samples within the triangle, so that no other part of an atlas shows at an edge. Centroids are unevenly spaced, so
/// the gradients are those of the centres.
fn sample_set(texture: Texture2D, input: Varyings, set: I32) -> Vec4 {
    let uv = coordinates(input.uvs, set)
    texture.sample_grad(if IS_MULTISAMPLED { coordinates(input.centroid_uvs, set) } else { uv }, dfdx(uv), dfdy(uv))
}

/// Applies the normal map. Without tangents, the tangent frame comes from screen-space derivatives.
fn mapped_normal(input: Varyings, normal: Vec3) -> Vec3 {
    let uv = coordinates(input.uvs, NORMAL_UV)
    var tangent = input.tangent.xyz
    var bitangent = cross(normal, tangent) * input.tangent.w
    if !HAS_TANGENTS {
        let (duv_dx, duv_dy) = (dfdx(uv), dfdy(uv))
        let handedness = sign(duv_dx.x * duv_dy.y - duv_dx.y * duv_dy.x)
        tangent = handedness * (duv_dy.y * dfdx(input.view_point) - duv_dx.y * dfdy(input.view_point))
        // The texture's green points up the image, against v.
        bitangent = handedness * (duv_dy.x * dfdx(input.view_point) - duv_dx.x * dfdy(input.view_point))
    }
    let local = (2.0 * sample_set(normal_texture, input, NORMAL_UV).xyz - 1.0) * vec3(normal_scale, normal_scale, 1.0)
    tangent = safe_normalize(tangent - normal * dot(normal, tangent))
    bitangent = safe_normalize(bitangent - normal * dot(normal, bitangent))
    safe_normalize(mat3(tangent, bitangent, normal) * local)
}

@fragment
fn shade(input: Varyings, @front_facing is_front: Bool) -> Vec4 {
    var material = Material { color: base_color, metallic, roughness, occlusion: 1.0, emissive }
    if HAS_COLORS {
        material.color *= input.color
    }
    if BASE_COLOR_UV >= 0 {
        material.color *= sample_set(base_color_texture, input, BASE_COLOR_UV)
    }
    if METALLIC_ROUGHNESS_UV >= 0 {
        let factors = sample_set(metallic_roughness_texture, input, METALLIC_ROUGHNESS_UV)
        material.roughness *= factors.g
        material.metallic *= factors.b
        if PACKS_OCCLUSION {
            material.occlusion = mix(1.0, factors.r, occlusion_strength)
        }
    }
    if OCCLUSION_UV >= 0 {
        let occlusion = sample_set(occlusion_texture, input, OCCLUSION_UV).r
        material.occlusion = mix(1.0, occlusion, occlusion_strength)
    }
    if EMISSIVE_UV >= 0 {
        material.emissive *= sample_set(emissive_texture, input, EMISSIVE_UV).rgb
    }
    let to_eye = eye_direction(input.view_point)
    var normal = safe_normalize(input.normal)
    let flip = facing_sign(normal, to_eye, is_front)
    if NORMAL_UV >= 0 {
        normal = mapped_normal(input, normal)
    }
    shade_material(material, normal * flip, to_eye)
}
