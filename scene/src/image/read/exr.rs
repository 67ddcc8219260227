//! OpenEXR. The picture is one layer of one part, as seen through the display window.

use std::io::Cursor;

use exr::block::lines::LineRef;
use exr::block::reader::ChunksReader;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use exr::prelude::{Vec2, f16};

use super::{Decoded, Decoding, ImageBudget, buffer};

/// What renderers call the finished picture, in a file that has only named layers.
const PICTURE_NAMES: [&str; 5] = ["combined", "beauty", "rgba", "rgb", "color"];

/// The channels of one part whose names have the same prefix.
struct Layer {
    part: usize,
    /// The positions in the part of the channels that give red, green, blue and alpha.
    channels: [Option<usize>; 4],
}

pub(super) fn decode(bytes: &[u8], budget: &mut ImageBudget) -> Decoding<Decoded> {
    let parts = exr::meta::MetaData::read_from_buffered(bytes, false)?.headers;
    let layer = picture_layer(&parts).ok_or("the EXR has only deep data")?;
    let header = &parts[layer.part];
    let (display, data) = (header.shared_attributes.display_window, header.data_window());
    ImageBudget::check(data.size.width(), data.size.height(), 16)?;
    // This validates the headers, so it comes before anything is worked out from them.
    let reader = exr::block::read(Cursor::new(bytes), false)?;
    let (Vec2(width, height), block) = (display.size, header.max_block_pixel_size());
    ImageBudget::check(block.width(), block.height(), header.channels.bytes_per_pixel)?;
    budget.take(width, height, 16)?;

    // Outside the data window every channel is zero. A file with no alpha channel is opaque all over.
    let mut pixels = vec![[0.0, 0.0, 0.0, if layer.channels[3].is_some() { 0.0 } else { 1.0 }]; width * height];
    let left = i64::from(data.position.x()) - i64::from(display.position.x());
    let top = i64::from(data.position.y()) - i64::from(display.position.y());
    let within = |offset: i64, at: usize, side: usize| usize::try_from(offset + at as i64).ok().filter(|&at| at < side);
    let chunks = reader.filter_chunks(false, |_, _, block| block.layer == layer.part && block.level == Vec2(0, 0))?;
    let mut values = Vec::new();
    for block in chunks.sequential_decompressor(false) {
        for line in block?.lines(&header.channels) {
            let (channel, Vec2(start, row)) = (line.location.channel, line.location.position);
            let Some(y) = within(top, row, height).filter(|_| layer.channels.contains(&Some(channel))) else {
                continue;
            };
            read_line(line, header.channels.list[channel].sample_type, &mut values)?;
            for slot in (0..4).filter(|&slot| layer.channels[slot] == Some(channel)) {
                for (column, &value) in (start..).zip(&values) {
                    if let Some(x) = within(left, column, width) {
                        pixels[y * width + x][slot] = value;
                    }
                }
            }
        }
    }
    let pixels = buffer::<image::Rgba<f32>>((width, height), pixels.into_flattened())?;
    Ok(Decoded { is_premultiplied: true, ..Decoded::new(pixels) })
}

fn read_line(line: LineRef<'_>, sample_type: SampleType, values: &mut Vec<f32>) -> Decoding<()> {
    values.clear();
    Ok(match sample_type {
        SampleType::F16 => line.read_samples::<f16>().try_for_each(|value| value.map(|it| values.push(it.to_f32()))),
        SampleType::F32 => line.read_samples::<f32>().try_for_each(|value| value.map(|it| values.push(it))),
        SampleType::U32 => line.read_samples::<u32>().try_for_each(|value| value.map(|it| values.push(it as f32))),
    }?)
}

/// Prefers colour or luminance to data such as depth, which comes out grey. Then it prefers the layer with no prefix, and
/// then one with a picture's name. Of equals it takes the first.
fn picture_layer(parts: &[Header]) -> Option<Layer> {
    let mut candidates = Vec::new();
    for (part, header) in parts.iter().enumerate().filter(|(_, header)| !header.deep) {
        let names: Vec<String> = header.channels.list.iter().map(|it| it.name.to_string().to_lowercase()).collect();
        let mut layers = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (index, name) in names.iter().enumerate() {
            let (prefix, base) = name.rsplit_once('.').unwrap_or(("", name));
            layers.entry(prefix).or_default().push((base, index));
        }
        for (prefix, members) in layers {
            let find = |names: [&str; 2]| members.iter().find(|(base, _)| names.contains(base)).map(|&(_, at)| at);
            let mut channels = [["r", "red"], ["g", "green"], ["b", "blue"], ["a", "alpha"]].map(find);
            let has_color = channels[..3].iter().any(Option::is_some);
            // `Y` beside `X` is a component of a vector.
            let luminance = find(["y", "luminance"]).filter(|_| find(["x"; 2]).is_none());
            if !has_color {
                channels[..3].fill(luminance.or(members.last().map(|&(_, at)| at)));
            }
            let is_picture_name = PICTURE_NAMES.contains(&prefix.rsplit('.').next().unwrap_or(prefix));
            let rank = (!has_color && luminance.is_none(), !prefix.is_empty(), !is_picture_name, !has_color);
            candidates.push((rank, Layer { part, channels }));
        }
    }
    candidates.into_iter().min_by_key(|&(rank, _)| rank).map(|(_, layer)| layer)
}
