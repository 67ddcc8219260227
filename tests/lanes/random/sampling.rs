//! A program's texture, and random ways to read it.

use super::program::{Construct, Generator};
use super::types::Ty;

impl Generator {
    /// Gives a third of the programs a texture. The words of its name set it up: see `host::texture_kind`.
    pub fn texture_declaration(&mut self) -> String {
        if !self.one_in(3) {
            return String::new();
        }
        let ty = if self.one_in(5) { self.pick(&["TextureCube", "Texture3D", "Texture2DArray"]) } else { "Texture2D" };
        let words = [
            self.pick(&[
                "nearest",
                "bilinear",
                "bilinear",
                "bilinear",
                "bilinear",
                "trilinear",
                "trilinear",
                "anisotropic",
                "separate",
            ]),
            self.pick(&["repeat", "repeat", "clamp", "clamp", "mirror", "border"]),
            self.pick(&[
                "bytes", "bytes", "bytes", "bytes", "bytes", "srgb", "single", "floats", "halves", "snorm", "packed",
            ]),
            self.pick(&["small", "large", "large", "even"]),
            ty,
        ];
        self.texture = words.join("_").to_lowercase();
        self.samples_left = if self.one_in(4) { 2 } else { 1 };
        format!("@uniform static {}: {ty}\n", self.texture)
    }

    /// An `F32` read from the texture, if the program may have another. `shift` is a `Vec2` that moves it, in texels.
    pub fn sample(&mut self, shift: &str) -> Option<String> {
        self.samples_left = self.samples_left.checked_sub(1)?;
        self.constructs.extend((self.context.rounds > 1).then_some(Construct::SampleInLoop));
        self.constructs.extend(self.context.is_divergent.then_some(Construct::SampleInBranch));
        // The texels of neighbouring lanes lie together, in a row or not, or else anywhere.
        let place = match self.random.u32(..8) {
            0..3 => format!("vec2(x, y) + {}", self.pick(&["0.5", "0.2", "-3.3", "14.9"])),
            3 | 4 => format!("vec2(x, y) * {}", self.pick(&["0.3", "-1.0", "1.9", "6.1"])),
            5 => "vec2(x + y, x * 2) * 0.7".to_owned(),
            _ => format!("vec2({}, {})", self.leaf(&Ty::F32), self.leaf(&Ty::F32)),
        };
        let (texture, detail) = (self.texture.clone(), self.leaf(&Ty::F32));
        let (is_flat, is_volume) = (texture.ends_with("2d"), texture.ends_with("3d"));
        let uv = match texture.ends_with("cube") {
            true => format!("vec3({place} + {shift} - 4.0, 3.0)"),
            false if is_flat => format!("({place} + {shift}) / vec2({texture}.size())"),
            false => format!("vec3(({place} + {shift}) / vec2({texture}.size().xy), 0.3 * {detail})"),
        };
        let color = match self.random.u32(..13) {
            0 if !is_volume => return Some(format!("{texture}.sample_compare({uv}, fract({detail}))")),
            1 if is_flat => format!("{texture}.fetch(ivec2({place} + {shift}), {detail} as I32)"),
            2 if is_flat => format!("{texture}.sample_grad({uv}, vec2({detail} * 0.1, 0.0), vec2(0.01, 0.04))"),
            3 | 4 => format!("{texture}.sample_level({uv}, {detail})"),
            5 if !is_volume => format!("{texture}.gather({uv}, {detail} as I32)"),
            6 if is_flat => format!("{texture}.sample({uv}, {detail}, ivec2({detail} as I32, -2))"),
            _ => format!("{texture}.sample({uv})"),
        };
        Some(if self.one_in(3) { format!("{color}.x") } else { format!("dot({color}, vec4(1.0, 0.7, 1.3, 0.9))") })
    }

    /// A statement that notes a sample, mostly in only some lanes.
    pub fn sampling(&mut self) -> Option<String> {
        let condition = (self.samples_left > 0 && !self.one_in(4)).then(|| self.comparison(0));
        let is_divergent = condition.is_some();
        let sample = self.within(|context| context.is_divergent |= is_divergent, |this| this.sample("0.0"))?;
        Some(format!("if {} {{\nself.note({sample});\n}}", condition.as_deref().unwrap_or("true")))
    }
}
