//! Image files, written and read.

use std::fs::{self, File};
use std::io::BufReader;

use qlpipe_scene::image::{self, Animation, Channels, Format, Image, Samples};

use crate::folder::{Folder, swatch};

fn row(channels: Channels, width: u32, samples: Samples<'_>) -> Image<'_> {
    Image { width, height: 1, channels, samples }
}

fn round_trip(name: &str, image: &Image<'_>) -> Samples<'static> {
    let folder = Folder::new();
    image::write(&folder.path(name), image).unwrap();
    image::read(&folder.path(name)).unwrap().samples
}

#[test]
fn lossless_formats_keep_their_depth() {
    for (name, samples) in [
        ("a.PNG", Samples::U8(vec![1, 2, 3, 0].into())),
        ("a.png", Samples::U16(vec![1, 258, 65535, 7].into())),
        ("a.exr", Samples::F32(vec![-1.5, 1e-20, 1e20, 0.3].into())),
    ] {
        assert_eq!(round_trip(name, &row(Channels::Rgba, 1, samples.clone())), samples);
    }
    let depth = row(Channels::Gray, 1, Samples::F32(vec![0.25].into()));
    assert_eq!(round_trip("a.exr", &depth), Samples::F32(vec![0.25, 0.25, 0.25, 1.0].into()));
    assert_eq!(round_trip("a.png", &depth), Samples::U16(vec![16384, 16384, 16384, 65535].into()));
    let id = row(Channels::Gray, 1, Samples::U32(vec![300].into()));
    assert_eq!(round_trip("a.png", &id), Samples::U16(vec![300, 300, 300, 65535].into()));
}

#[test]
fn jpeg_lays_colour_over_black() {
    let samples = round_trip("a.jpg", &row(Channels::Rgba, 1, Samples::U8(vec![200, 100, 40, 128].into())));
    let Samples::U8(found) = samples else { panic!("a JPEG has 8 bits") };
    assert!(found.iter().zip([100, 50, 20, 255]).all(|(found, expected)| found.abs_diff(expected) <= 2), "{found:?}");
}

#[test]
fn radiance_files_are_floats() {
    let folder = Folder::new();
    let path = folder.put("a.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x40\x20\x83");
    assert_eq!(image::read(&path).unwrap().samples, Samples::F32(vec![4.0, 2.0, 1.0, 1.0].into()));
}

#[test]
fn npy_has_an_aligned_header_and_one_nan() {
    let bytes =
        image::encode(&row(Channels::GrayAlpha, 1, Samples::F32(vec![1.0, -f32::NAN].into())), Format::Npy).unwrap();
    let header = format!("{:117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 1, 2), }");
    assert_eq!(bytes, [b"\x93NUMPY\x01\0\x76\0", header.as_bytes(), b"\0\0\x80\x3f\0\0\xc0\x7f"].concat());
}

#[test]
fn what_cannot_be_written_leaves_no_file() {
    let folder = Folder::new();
    let id = row(Channels::Gray, 1, Samples::U32(vec![70000].into()));
    let cause = |name: &str, image: &Image<'_>| image::write(&folder.path(name), image).unwrap_err().cause;
    assert!(cause("a.png", &id).contains("70000 does not fit"));
    assert!(cause("a.jpg", &id).contains("cannot keep integers"));
    assert!(cause("a.tiff", &id).contains("unknown image format"));
    assert!(cause("a.npy", &Image { width: 2, ..id.clone() }).contains("has 2 values, not 1"));
    assert!(folder.names().is_empty());
}

#[test]
fn sizes_are_checked_before_decoding() {
    let folder = Folder::new();
    let cause = |bytes: &[u8]| image::read(&folder.put("a.png", bytes)).unwrap_err().cause;
    let wide = row(Channels::Gray, 16385, Samples::U8(vec![0; 16385].into()));
    for format in [Format::Png, Format::Jpeg, Format::Exr] {
        assert!(cause(&image::encode(&wide, format).unwrap()).contains("16385x1"), "{format:?}");
    }
    assert!(cause(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 16384 +X 16384\n").contains("over the limit of 1024 MiB"));
    assert!(cause(&swatch([0; 4])[..45]).contains("end of file"));
}

const FRAMES: [[u8; 8]; 3] = [[255, 0, 0, 255, 0, 0, 0, 0], [0, 0, 0, 0, 0, 255, 0, 255], [9, 9, 9, 255, 0, 0, 9, 255]];

fn animate(folder: &Folder, name: &str, promised: u32) -> Result<BufReader<File>, qlpipe_scene::Error> {
    let mut animation = Animation::create(&folder.path(name), promised, 30.0)?;
    FRAMES.iter().try_for_each(|frame| animation.push(&row(Channels::Rgba, 2, Samples::U8(frame[..].into()))))?;
    animation.finish()?;
    Ok(BufReader::new(File::open(folder.path(name)).unwrap()))
}

#[test]
fn animations_keep_their_frames_and_speed() {
    let folder = Folder::new();
    let mut apng = png::Decoder::new(animate(&folder, "a.apng", 3).unwrap()).read_info().unwrap();
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut gif = options.read_info(animate(&folder, "a.gif", 3).unwrap()).unwrap();
    for (frame, centiseconds) in FRAMES.into_iter().zip([3, 4, 3]) {
        let mut pixels = [0; 8];
        apng.next_frame(&mut pixels).unwrap();
        let control = apng.info().frame_control.unwrap();
        assert_eq!((pixels, control.delay_den), (frame, 30 * control.delay_num));
        let found = gif.read_next_frame().unwrap().unwrap();
        assert_eq!((&found.buffer[..], found.delay), (&frame[..], centiseconds));
    }
}

#[test]
fn an_unfinished_animation_leaves_the_old_file() {
    let folder = Folder::new();
    let path = folder.put("a.gif", "old");
    assert!(animate(&folder, "a.gif", 4).unwrap_err().cause.contains("3 of its 4 frames"));
    assert!(animate(&folder, "a.gif", 2).unwrap_err().cause.contains("already has its 2 frames"));
    assert_eq!((fs::read(path).unwrap(), folder.names()), (b"old".to_vec(), vec!["a.gif".to_owned()]));
}

#[test]
fn the_limit_on_a_pngs_metadata_is_not_one_on_its_pixels() {
    // Cut short after its header, so that only the checks before decoding are passed.
    let mut header = Vec::new();
    let mut encoder = png::Encoder::new(&mut header, 8192, 8192);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &[0x78, 0x9c]).unwrap();
    let cause = image::read(&Folder::new().put("a.png", header)).unwrap_err().cause;
    assert!(!cause.to_lowercase().contains("limit"), "{cause}");
}

/// The delay and RGBA pixels of each frame of a GIF of these frames.
fn through_gif(frames: &[Image<'_>], frames_per_second: f64) -> Vec<(u16, Vec<u8>)> {
    let folder = Folder::new();
    let mut animation = Animation::create(&folder.path("a.gif"), frames.len() as u32, frames_per_second).unwrap();
    frames.iter().for_each(|frame| animation.push(frame).unwrap());
    animation.finish().unwrap();
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let frames = options.read_info(File::open(folder.path("a.gif")).unwrap()).unwrap().into_iter();
    frames.map(Result::unwrap).map(|frame| (frame.delay, frame.buffer.into_owned())).collect()
}

#[test]
fn a_fast_gif_leaves_out_frames_and_keeps_its_length() {
    let frames: Vec<_> = (0..12).map(|number| row(Channels::Gray, 1, Samples::U8(vec![number].into()))).collect();
    for (rate, shown) in [(60.0, &[0, 1, 2, 3, 4, 6, 7, 8, 9, 10][..]), (200.0, &[0, 4, 8]), (1000.0, &[0])] {
        let found: Vec<_> = through_gif(&frames, rate).into_iter().map(|(delay, pixel)| (delay, pixel[0])).collect();
        assert_eq!(found, shown.iter().map(|&number| (2, number)).collect::<Vec<_>>(), "{rate}");
    }
}

#[test]
fn only_transparent_pixels_are_transparent_in_a_gif_of_many_colours() {
    let colors = (0..2000).map(|at: u32| if at < 1000 { [0, 0, 0, 255] } else { [at as u8, (at / 8) as u8, 99, 255] });
    let mut pixels: Vec<[u8; 4]> = colors.collect();
    pixels[1500][3] = 127;
    let found = through_gif(&[row(Channels::Rgba, 2000, Samples::U8(pixels.as_flattened().into()))], 10.0).remove(0).1;
    let found = found.as_chunks::<4>().0;
    assert_eq!((0..2000).filter(|&at| found[at][3] != 255).collect::<Vec<_>>(), [1500]);
    assert_eq!(found[0], [0, 0, 0, 255]);
}
