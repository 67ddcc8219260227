// The default light: three round soft boxes in a grey room, all fixed to the camera. Its blur by roughness is in
// closed form, so nothing is prefiltered.

// For each box: the unit vector towards it, and the radiance of a white matt surface that faces it.
const KEY: Vec4 = vec4(-0.48, 0.64, 0.6, 0.72)
const FILL: Vec4 = vec4(0.8, 0.0, 0.6, 0.2)
const RIM: Vec4 = vec4(0.64, 0.48, -0.6, 0.3)

/// Of a soft box, as a chord of the unit sphere.
const RADIUS: F32 = 0.26

/// The mean radiance over the specular lobe around a direction in view space.
pub fn studio_radiance(direction: Vec3, roughness: F32) -> F32 {
    let alpha = roughness * roughness
    let blur = 0.02 + 3.2 * alpha / (1.0 + 1.2 * alpha)

    // The floor darkens towards the horizon, and that edge is what shows a polished surface to be a mirror.
    let horizon = clamp(direction.y * (1.0 / blur), -1.0, 1.0)
    let height = 0.43 + 0.24 * horizon - direction.y * (0.16 - 0.07 * blur)
    // The walls are light in front and at the sides, and dark between.
    let across = direction.x * direction.x
    let room = height * (1.0 + (1.0 - 8.0 * across * (1.0 - across)) * (0.55 * saturate(1.0 - 0.8 * blur)))

    // A box fades between two cones. They are given as one minus a cosine, to which solid angle is proportional.
    let (near, far) = (max(RADIUS - blur, 0.0), RADIUS + blur)
    let (inner, outer) = (0.5 * near * near, 0.5 * far * far)
    let glow = (box: Vec4) => {
        let fade = saturate((dot(direction, box.xyz) + (outer - 1.0)) * (1.0 / (outer - inner)))
        box.w * fade * fade
    }
    // Dividing by the integral of the fade keeps a box's power the same at every roughness.
    room + (glow(KEY) + glow(FILL) + glow(RIM)) * (1.5 / (2.0 * inner + outer))
}
