// A model's surface, where its material has textures. Their transforms are already in the coordinates.
use placement.{clip_position, point_side, seen_side, towards_eye, unit}
use placement.{view_direction, view_position, view_tangent, world_normal}
use studio.{Material, finish}
use variant.{BASE_COLOR_UV, EMISSIVE_UV, METALLIC_ROUGHNESS_UV, NORMAL_UV, OCCLUSION_UV}
use variant.{HAS_COLORS, HAS_TANGENTS, PACKS_OCCLUSION}

@uniform static base_color: Vec4
@uniform static metallic: F32
@uniform static roughness: F32
@uniform static emissive: Vec3
@uniform static normal_scale: F32
@uniform static occlusion_strength: F32
@uniform static base_color_texture: Texture2D
@uniform static metallic_roughness_texture: Texture2D
@uniform static normal_texture: Texture2D
@uniform static occlusion_texture: Texture2D
@uniform static emissive_texture: Texture2D

struct Surface {
    @position clip: Vec4,
    @point_size side: F32,
    seen: Vec3,
    normal: Vec3,
    tangent: Vec4,
    color: Vec4,
    uv0: Vec2,
    uv1: Vec2,
    uv2: Vec2,
    uv3: Vec2,
    uv4: Vec2,
}

@vertex
fn place(
    position: Vec3, normal: Vec3, tangent: Vec4, color: Vec4, uv0: Vec2, uv1: Vec2, uv2: Vec2, uv3: Vec2, uv4: Vec2,
) -> Surface {
    let seen = view_position(position)
    Surface {
        clip: clip_position(seen),
        side: point_side(),
        seen,
        normal: view_direction(world_normal(normal)),
        tangent: view_tangent(tangent),
        color, uv0, uv1, uv2, uv3, uv4,
    }
}

fn coordinates(surface: Surface, set: I32) -> Vec2 {
    match set {
        1 => surface.uv1,
        2 => surface.uv2,
        3 => surface.uv3,
        4 => surface.uv4,
        _ => surface.uv0,
    }
}

/// The normal as its texture tilts it. Without tangents, the frame follows from how uv changes across the pixel.
fn bumped(surface: Surface, normal: Vec3) -> Vec3 {
    let uv = coordinates(surface, NORMAL_UV)
    var right = surface.tangent.xyz
    var up = cross(normal, right) * surface.tangent.w
    if !HAS_TANGENTS {
        let (across, down) = (dfdx(uv), dfdy(uv))
        let turn = sign(across.x * down.y - across.y * down.x)
        right = turn * (down.y * dfdx(surface.seen) - across.y * dfdy(surface.seen))
        // The texture's green points up the image, against v.
        up = turn * (down.x * dfdx(surface.seen) - across.x * dfdy(surface.seen))
    }
    let tilt = (2.0 * normal_texture.sample(uv).xyz - 1.0) * vec3(normal_scale, normal_scale, 1.0)
    let frame = mat3(unit(right - normal * dot(normal, right)), unit(up - normal * dot(normal, up)), normal)
    unit(frame * tilt)
}

@fragment
fn shade(surface: Surface, @front_facing is_front: Bool) -> Vec4 {
    var material = Material { color: base_color, metallic, roughness, occlusion: 1.0, emissive }
    if HAS_COLORS {
        material.color *= surface.color
    }
    if BASE_COLOR_UV >= 0 {
        material.color *= base_color_texture.sample(coordinates(surface, BASE_COLOR_UV))
    }
    if METALLIC_ROUGHNESS_UV >= 0 {
        let factors = metallic_roughness_texture.sample(coordinates(surface, METALLIC_ROUGHNESS_UV))
        material.roughness *= factors.g
        material.metallic *= factors.b
        if PACKS_OCCLUSION {
            material.occlusion = mix(1.0, factors.r, occlusion_strength)
        }
    }
    if OCCLUSION_UV >= 0 {
        let open = occlusion_texture.sample(coordinates(surface, OCCLUSION_UV)).r
        material.occlusion = mix(1.0, open, occlusion_strength)
    }
    if EMISSIVE_UV >= 0 {
        material.emissive *= emissive_texture.sample(coordinates(surface, EMISSIVE_UV)).rgb
    }
    let to_eye = towards_eye(surface.seen)
    var normal = unit(surface.normal)
    let side = seen_side(normal, to_eye, is_front)
    if NORMAL_UV >= 0 {
        normal = bumped(surface, normal)
    }
    finish(material, normal * side, to_eye)
}
