//! Radiance HDR. The `image` crate decodes the scanlines, but takes only one of the format's signatures and one of its
//! eight scanline orders, so the header is read here.

use std::io::Read;

use image::codecs::hdr::HdrDecoder;
use image::metadata::Orientation;

use super::{Decoded, Decoding, ImageBudget, TRUNCATED, decode_with};

/// The name of the program that wrote the file follows, most often `RADIANCE` or `RGBE`.
pub(super) fn has_signature(bytes: &[u8]) -> bool {
    bytes.starts_with(b"#?")
}

pub(super) fn decode(mut bytes: &[u8], budget: &mut ImageBudget) -> Decoding<Decoded> {
    let mut next_line = || {
        let line;
        (line, bytes) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').ok_or(TRUNCATED)? + 1);
        Ok::<_, &str>(line.trim_ascii())
    };
    while let line @ [_, ..] = next_line()? {
        if line.strip_prefix(b"FORMAT=").is_some_and(|format| format.trim_ascii() != b"32-bit_rle_rgbe") {
            return Err("the HDR image's format is not 32-bit_rle_rgbe".into());
        }
    }
    let resolution = String::from_utf8_lossy(next_line()?);
    let invalid = "the HDR image has no resolution line such as `-Y 480 +X 640`";
    let [major, scanlines, minor, length] = resolution.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(invalid.into());
    };
    // The first axis is the one along which scanlines follow each other. Y points up.
    let orientation = match (major, minor) {
        ("-Y", "+X") => Orientation::NoTransforms,
        ("-Y", "-X") => Orientation::FlipHorizontal,
        ("+Y", "+X") => Orientation::FlipVertical,
        ("+Y", "-X") => Orientation::Rotate180,
        ("+X", "-Y") => Orientation::Rotate90FlipH,
        ("-X", "-Y") => Orientation::Rotate90,
        ("+X", "+Y") => Orientation::Rotate270,
        ("-X", "+Y") => Orientation::Rotate270FlipH,
        _ => return Err(invalid.into()),
    };
    let header = format!("#?RADIANCE\n\n-Y {scanlines} +X {length}\n");
    let mut decoded = decode_with(HdrDecoder::new(header.as_bytes().chain(bytes))?, budget)?;
    decoded.pixels.apply_orientation(orientation);
    Ok(decoded)
}
