//! Formats as the Vulkan specification defines them, worked out from Vulkan's names in double precision.

use qlpipe::Format;

/// The formats whose Vulkan name does not follow from their own.
const PACKED: [(Format, &str); 16] = [
    (Format::B5G6R5Unorm, "R5G6B5_UNORM"),
    (Format::R5G6B5Unorm, "B5G6R5_UNORM"),
    (Format::Bgr5A1Unorm, "A1R5G5B5_UNORM"),
    (Format::A1Bgr5Unorm, "R5G5B5A1_UNORM"),
    (Format::Argb4Unorm, "B4G4R4A4_UNORM"),
    (Format::Abgr4Unorm, "R4G4B4A4_UNORM"),
    (Format::Rgb10A2Unorm, "A2B10G10R10_UNORM"),
    (Format::Rgb10A2Snorm, "A2B10G10R10_SNORM"),
    (Format::Rgb10A2Uint, "A2B10G10R10_UINT"),
    (Format::Rgb10A2Sint, "A2B10G10R10_SINT"),
    (Format::Bgr10A2Unorm, "A2R10G10B10_UNORM"),
    (Format::Rg11B10Float, "B10G11R11_FLOAT"),
    (Format::Rgb9E5Float, "E5B9G9R9_SHARED"),
    (Format::Depth16Unorm, "R16_UNORM"),
    (Format::Depth24Unorm, "X8R24_UNORM"),
    (Format::Stencil8, "X24R8_UINT"),
];

/// The formats that a user can store a texel at a time.
pub fn uncompressed() -> impl Iterator<Item = Format> {
    Format::ALL.iter().copied().filter(|&format| format.decompressed().is_none() && format != Format::Rgba16Fixed)
}

pub struct Codec {
    /// The letter and width of each field, from the lowest bit.
    fields: Vec<(char, u32)>,
    kind: String,
}

/// A positive float with five bits of exponent.
fn small_float(bits: u32, mantissa_bits: u32) -> f64 {
    let (exponent, fraction) = (bits >> mantissa_bits, f64::from(bits % (1 << mantissa_bits)));
    let fraction = fraction / f64::from(1 << mantissa_bits);
    match exponent {
        0 => fraction * 2f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1.0 + fraction) * 2f64.powi(exponent as i32 - 15),
    }
}

impl Codec {
    pub fn of(format: Format) -> Self {
        if let Some((_, name)) = PACKED.iter().find(|(own, _)| *own == format) {
            let (layout, kind) = name.split_once('_').unwrap();
            let widths = layout.split(char::is_alphabetic).skip(1).map(|width| width.parse().unwrap());
            let mut fields: Vec<_> = layout.chars().filter(|letter| letter.is_alphabetic()).zip(widths).collect();
            fields.reverse();
            return Self { fields, kind: kind.to_owned() };
        }
        let name = format!("{format:?}").to_uppercase().replace("DEPTH", "R");
        let (letters, rest) = name.split_at(name.find(char::is_numeric).unwrap());
        let (width, kind) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
        let fields = letters.chars().map(|letter| (letter, width.parse().unwrap())).collect();
        Self { fields, kind: if kind.is_empty() { "UNORM" } else { kind }.to_owned() }
    }

    pub fn bytes(&self) -> usize {
        self.fields.iter().map(|&(_, width)| width as usize).sum::<usize>() / 8
    }

    /// The least and greatest value of a normalised format.
    pub fn range(&self) -> Option<(f64, f64)> {
        match &*self.kind {
            "UNORM" | "SRGB" => Some((0.0, 1.0)),
            "SNORM" => Some((-1.0, 1.0)),
            _ => None,
        }
    }

    fn placed(&self) -> impl Iterator<Item = (char, u32, u32)> {
        self.fields.iter().scan(0, |end, &(letter, width)| Some((letter, std::mem::replace(end, *end + width), width)))
    }

    /// Red, green, blue and alpha of the texel that `bytes` start with.
    pub fn decode(&self, bytes: &[u8]) -> [f64; 4] {
        let texel = bytes[..self.bytes()].iter().rev().fold(0, |texel, &byte| texel << 8 | u128::from(byte));
        let mut color = [0.0, 0.0, 0.0, 1.0];
        for (letter, offset, width) in self.placed() {
            let Some(channel) = "RGBA".find(letter) else { continue };
            let (bits, count) = (((texel >> offset) % (1 << width)) as u32, 2f64.powi(width as i32));
            let unsigned = f64::from(bits);
            let (signed, unorm) =
                (if unsigned >= count / 2.0 { unsigned - count } else { unsigned }, unsigned / (count - 1.0));
            color[channel] = match (&*self.kind, width) {
                ("SRGB", _) if channel < 3 && unorm <= 0.04045 => unorm / 12.92,
                ("SRGB", _) if channel < 3 => ((unorm + 0.055) / 1.055).powf(2.4),
                ("UNORM" | "SRGB", _) => unorm,
                ("SNORM", _) => (signed / (count / 2.0 - 1.0)).max(-1.0),
                ("UINT", _) => unsigned,
                ("SINT", _) => signed,
                ("SHARED", _) => unsigned * 2f64.powi((texel >> 27) as i32 - 24),
                (_, 32) => f32::from_bits(bits).into(),
                (_, 16) => half::f16::from_bits(bits as u16).into(),
                _ => small_float(bits, width - 5),
            };
        }
        color
    }

    /// The bytes of the texel nearest to a colour.
    pub fn encode(&self, color: [f64; 4]) -> Vec<u8> {
        let within = |value: f64, least: f64, greatest| if value.is_nan() { 0.0 } else { value.clamp(least, greatest) };
        let shared = color.map(|value| within(value, 0.0, 65408.0));
        let mantissa = |value: f64, exponent: i32| (value / 2f64.powi(exponent - 24) + 0.5).floor();
        let exponent = (0..32).find(|&own| shared[..3].iter().all(|&value| mantissa(value, own) < 512.0)).unwrap();
        let field = |(letter, offset, width): (char, u32, u32)| {
            let Some(channel) = "RGBA".find(letter) else {
                return if letter == 'E' { (exponent as u128) << offset } else { 0 };
            };
            let (value, count) = (color[channel], 2f64.powi(width as i32));
            // The product is rounded to single precision first, as on a GPU.
            let steps = |value: f64, one: f64| f64::from((value * one) as f32).round_ties_even();
            let number = match (&*self.kind, width) {
                ("SRGB", _) if channel < 3 => match within(value, 0.0, 1.0) {
                    dark @ ..=0.0031308 => (255.0 * 12.92 * dark).round(),
                    light => (255.0 * (1.055 * light.powf(1.0 / 2.4) - 0.055)).round(),
                },
                ("UNORM" | "SRGB", _) => steps(within(value, 0.0, 1.0), count - 1.0),
                ("SNORM", _) => steps(within(value, -1.0, 1.0), count / 2.0 - 1.0),
                ("UINT", _) => within(value, 0.0, count - 1.0),
                ("SINT", _) => within(value, -count / 2.0, count / 2.0 - 1.0),
                ("SHARED", _) => mantissa(shared[channel], exponent),
                _ if value.is_nan() => f64::from(if width == 32 { 0x7fc0_0000 } else { 63 << (width.min(15) - 6) }),
                (_, 32) => (value as f32).to_bits().into(),
                (_, 16) => half::f16::from_f32(value as f32).to_bits().into(),
                _ if value == f64::INFINITY => f64::from(31 << (width - 5)),
                _ => {
                    let error = |bits: u32| ((small_float(bits, width - 5) - value.clamp(0.0, 1e5)).abs(), bits % 2);
                    (0..31 << (width - 5)).min_by(|&a, &b| error(a).partial_cmp(&error(b)).unwrap()).unwrap().into()
                }
            };
            (number.rem_euclid(count) as u128) << offset
        };
        self.placed().map(field).sum::<u128>().to_le_bytes()[..self.bytes()].to_vec()
    }
}
