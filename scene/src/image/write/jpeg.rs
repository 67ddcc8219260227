//! Encodes a JPEG on all threads. Each band is encoded as a file of its own, with the same tables, and the bands' scans
//! are joined by restart markers, after which a decoder starts afresh.

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

use super::{Bands, Encoded};
use crate::image::Image;

const START_OF_FRAME: u8 = 0xc0;
const START_OF_SCAN: u8 = 0xda;
const FIRST_RESTART: u8 = 0xd0;
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

/// From a frame header's marker to its height: the marker, the length and the sample precision.
const HEIGHT_OFFSET: usize = 5;

const BLOCK_SIDE: u32 = 8;

pub(super) fn encode(bands: &Bands<'_>, quality: u8, bytes: &mut Vec<u8>) -> Encoded<()> {
    let side = |side| u16::try_from(side).map_err(|_| "a JPEG is at most 65535 pixels on a side");
    let (width, height) = (side(bands.width)?, side(bands.height)?);
    let band_blocks = u16::try_from(bands.width.div_ceil(BLOCK_SIDE) * (bands.band_height() / BLOCK_SIDE))?;
    let encode_band = |band: &Image<'_>| {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, quality);
        // Subsampled colour would bleed across the sharp edges of a rendering.
        encoder.set_sampling_factor(SamplingFactor::R_4_4_4);
        encoder.set_restart_interval(band_blocks);
        encoder.encode(&over_black(band)?, width, band.height as u16, ColorType::Rgba)?;
        Ok(file)
    };
    let mut restarts = (FIRST_RESTART..FIRST_RESTART + 8).cycle();
    bands.stream(encode_band, |file| {
        let (_, scan) = segment(&file, START_OF_SCAN);
        if bytes.is_empty() {
            bytes.extend_from_slice(&file[..scan]);
            let (frame, _) = segment(&file, START_OF_FRAME);
            bytes[frame + HEIGHT_OFFSET..][..2].copy_from_slice(&height.to_be_bytes());
        } else {
            bytes.extend([0xff].into_iter().chain(restarts.next()));
        }
        bytes.extend_from_slice(&file[scan..file.len() - END_OF_IMAGE.len()]);
        Ok(())
    })?;
    bytes.extend(END_OF_IMAGE);
    Ok(())
}

/// RGBA, with its colour multiplied by its alpha. The encoder ignores the alpha.
fn over_black(image: &Image<'_>) -> Encoded<Vec<u8>> {
    let mut bytes = image.to_rgba8()?;
    for [color @ .., alpha] in bytes.as_chunks_mut::<4>().0.iter_mut().filter(|pixel| pixel[3] < u8::MAX) {
        *color = color.map(|value| ((u32::from(value) * u32::from(*alpha) + 127) / 255) as u8);
    }
    Ok(bytes)
}

/// The start and the end of the first segment with this marker, in a file that the encoder wrote.
fn segment(file: &[u8], marker: u8) -> (usize, usize) {
    let mut start = 2;
    loop {
        let end = start + 2 + usize::from(u16::from_be_bytes([file[start + 2], file[start + 3]]));
        if file[start + 1] == marker {
            return (start, end);
        }
        start = end;
    }
}
