//! The codecs of the format table over whole rows. The common formats are constants in their loops, so that they fold.

use qlpipe_jit::format::Format;
use qlpipe_jit::state::Samples;

/// Evaluates `$body` with `$format` rebound to a constant where it is a common one.
macro_rules! specialised {
    ($format:ident => $body:expr) => {
        specialised!($format => $body, Rgba8, Bgra8, Rgba8Srgb, Bgra8Srgb, Rgba16Float, Rgba32Float)
    };
    ($format:ident => $body:expr, $($common:ident),*) => {
        match $format {
            $(Format::$common => {
                let $format = Format::$common;
                $body
            })*
            _ => $body,
        }
    };
}

/// Replaces `colors` with those of a row of texels.
pub(super) fn decode(format: Format, row: &[u8], colors: &mut Vec<[u32; 4]>) {
    colors.resize(row.len() / format.bytes(), [0; 4]);
    specialised!(format => for (color, texel) in colors.iter_mut().zip(row.chunks_exact(format.bytes())) {
        *color = format.decode(format.read(texel));
    })
}

pub(super) fn encode(format: Format, colors: &[[u32; 4]], row: &mut [u8]) {
    specialised!(format => for (&color, texel) in colors.iter().zip(row.chunks_exact_mut(format.bytes())) {
        format.write(format.encode(color), texel);
    })
}

/// Resolves a row, given that of each sample.
pub(super) fn average(format: Format, samples: &[&[u8]], row: &mut [u8]) {
    // Most runs of this many texels hold no edge of a primitive, so all their samples are equal.
    const RUN: usize = 16;
    row.copy_from_slice(samples[0]);
    specialised!(format => for (start, run) in (0..).step_by(RUN * format.bytes()).zip(row.chunks_mut(RUN * format.bytes())) {
        if samples[1..].iter().all(|sample| sample[start..][..run.len()] == *run) {
            continue;
        }
        for (at, texel) in (start..).step_by(format.bytes()).zip(run.chunks_exact_mut(format.bytes())) {
            let mut pixels = [[0; 4]; Samples::MAX];
            for (pixel, sample) in pixels.iter_mut().zip(samples) {
                *pixel = format.read(&sample[at..]);
            }
            let pixels = &pixels[..samples.len()];
            if pixels.iter().any(|&pixel| pixel != pixels[0]) {
                format.write(format.average(pixels), texel);
            }
        }
    })
}

/// Fills a row with the mean of each 2x2 texels of two rows. A texel is four normalised channels of type `T`.
pub(crate) fn halve_row<T: bytemuck::Pod + Into<u32>>(rows: [&[u8]; 2], row: &mut [u8]) {
    let [upper, lower] = rows.map(bytemuck::cast_slice::<u8, [T; 8]>);
    for ((texel, upper), lower) in bytemuck::cast_slice_mut::<u8, [T; 4]>(row).iter_mut().zip(upper).zip(lower) {
        *texel = std::array::from_fn(|at| {
            let sum = upper[at].into() + upper[at + 4].into() + lower[at].into() + lower[at + 4].into();
            // Ties go to even.
            let mean: u32 = (sum + 1 + (sum >> 2 & 1)) >> 2;
            bytemuck::pod_read_unaligned(&mean.to_le_bytes()[..size_of::<T>()])
        });
    }
}
