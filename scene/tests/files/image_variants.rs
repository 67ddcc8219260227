//! The variants of each image format give the same pixels, and a file that is cut short is an error.

use std::io::Cursor;

use exr::prelude::{
    AnyChannel, AnyChannels, Encoding, FlatSamples, IntegerBounds, Layer, LayerAttributes, WritableImage,
};
use qlpipe_scene::image::{self, Channels, Format, Image, Samples};

use crate::folder::Folder;

/// The file's name says nothing of its format.
fn read(bytes: &[u8]) -> Result<Image<'static>, String> {
    image::read(&Folder::new().put("image.dat", bytes)).map_err(|error| error.cause)
}

fn pixels(bytes: &[u8]) -> Vec<[u8; 4]> {
    read(bytes).unwrap().to_rgba8().unwrap().as_chunks().0.to_vec()
}

fn floats(bytes: &[u8]) -> Vec<[f32; 4]> {
    let Samples::F32(values) = read(bytes).unwrap().samples else { panic!("the image has no floats") };
    values.as_chunks().0.to_vec()
}

fn noise(width: u32, height: u32) -> Image<'static> {
    let values = (0..4 * width * height).map(|at| if at % 4 == 3 { 255 } else { (at * at % 251) as u8 });
    Image { width, height, channels: Channels::Rgba, samples: Samples::U8(values.collect()) }
}

/// A big-endian TIFF of 2x1 pixels in these strips, with these tags besides. Every value is a `SHORT`.
fn tiff(photometric: u16, bits: u16, samples: u16, more: &[(u16, &[u16])], strips: &[&[u8]]) -> Vec<u8> {
    let lengths: Vec<u16> = strips.iter().map(|strip| strip.len() as u16).collect();
    let offsets: Vec<u16> = (0..strips.len()).map(|at| 8 + lengths[..at].iter().sum::<u16>()).collect();
    let required: [(u16, &[u16]); 7] = [
        (256, &[2]),
        (257, &[1]),
        (258, &[bits]),
        (262, &[photometric]),
        (273, &offsets),
        (277, &[samples]),
        (279, &lengths),
    ];
    let tags: std::collections::BTreeMap<_, _> = required.into_iter().chain(more.iter().copied()).collect();
    let (mut data, mut directory) = (strips.concat(), (tags.len() as u16).to_be_bytes().to_vec());
    for (tag, values) in tags {
        let mut field: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
        if field.len() > 4 {
            let offset = 8 + data.len() as u32;
            data.extend(std::mem::replace(&mut field, offset.to_be_bytes().into()));
        }
        field.resize(4, 0);
        directory.extend([&tag.to_be_bytes()[..], &[0, 3], &(values.len() as u32).to_be_bytes(), &field].concat());
    }
    [&b"MM\0*"[..], &(8 + data.len() as u32).to_be_bytes(), &data, &directory, &[0; 4]].concat()
}

#[test]
fn tiff_colour_models_and_layouts() {
    let (red, blue, black, white) = ([255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 0, 255], [255; 4]);
    let palette = [0, 65535, 0, 0, 0, 0, 0, 0, 0, 0, 65535, 0];
    for (name, file, wanted) in [
        ("RGB", tiff(2, 8, 3, &[], &[&[255, 0, 0, 0, 0, 255]]), [red, blue]),
        ("16 bits", tiff(1, 16, 1, &[], &[&[0x80, 0, 0xff, 0xff]]), [[128, 128, 128, 255], white]),
        ("planar", tiff(2, 8, 3, &[(284, &[2])], &[&[255, 0], &[0, 0], &[0, 255]]), [red, blue]),
        ("PackBits", tiff(2, 8, 3, &[(259, &[32773])], &[&[0, 255, 253, 0, 0, 255]]), [red, blue]),
        ("predictor", tiff(2, 8, 3, &[(317, &[2])], &[&[255, 0, 0, 1, 0, 255]]), [red, blue]),
        ("mirrored", tiff(2, 8, 3, &[(274, &[2])], &[&[255, 0, 0, 0, 0, 255]]), [blue, red]),
        ("palette", tiff(3, 2, 1, &[(320, &palette)], &[&[0b0110_0000]]), [red, blue]),
        ("bilevel", tiff(0, 1, 1, &[], &[&[0b1000_0000]]), [black, white]),
        ("CMYK", tiff(5, 8, 4, &[], &[&[0, 255, 255, 0, 0, 0, 0, 255]]), [red, black]),
        ("YCbCr", tiff(6, 8, 3, &[(530, &[1, 1])], &[&[76, 85, 255, 255, 128, 128]]), [[254, 0, 0, 255], white]),
        ("alpha", tiff(1, 8, 2, &[(338, &[2])], &[&[20, 51, 255, 255]]), [[20, 20, 20, 51], white]),
        ("associated", tiff(1, 8, 2, &[(338, &[1])], &[&[20, 51, 255, 255]]), [[100, 100, 100, 51], white]),
        ("no alpha", tiff(2, 8, 4, &[(338, &[0])], &[&[255, 0, 0, 7, 0, 0, 255, 7]]), [red, blue]),
    ] {
        assert_eq!(pixels(&file), wanted, "{name}");
    }
    let values = [2.5f32, -1.0].map(f32::to_be_bytes);
    assert_eq!(floats(&tiff(1, 32, 1, &[(339, &[3])], &[values.as_flattened()]))[0], [2.5, 2.5, 2.5, 1.0]);
    assert!(read(&tiff(8, 8, 3, &[], &[&[0; 6]])).unwrap_err().contains("colour space is not supported"));
    assert!(read(&tiff(1, 8, 1, &[(256, &[20000])], &[&[0]])).unwrap_err().contains("16384 pixels a side"));
}

#[test]
fn compressed_tiffs() {
    use tiff::encoder::{Compression, DeflateLevel, TiffEncoder, colortype::RGBA8};
    let image = noise(9, 7);
    for compression in [Compression::Lzw, Compression::Deflate(DeflateLevel::Fast)] {
        let mut file = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new_big(&mut file).unwrap().with_compression(compression);
        encoder.write_image::<RGBA8>(9, 7, &image.to_rgba8().unwrap()).unwrap();
        assert_eq!(read(file.get_ref()).unwrap(), image);
    }
    let jpeg = image::encode(&noise(2, 1), Format::Jpeg).unwrap();
    let (embedded, alone) = (pixels(&tiff(6, 8, 3, &[(259, &[7])], &[&jpeg])), pixels(&jpeg));
    assert!(embedded.as_flattened().iter().zip(alone.as_flattened()).all(|(a, b)| a.abs_diff(*b) <= 1));
}

#[test]
fn radiance_signatures_and_scanline_orders() {
    // Red is 1 2 3 in the top row, and 4 5 6 below it.
    for (resolution, reds) in [
        ("-Y 2 +X 3", [1, 2, 3, 4, 5, 6]),
        ("-Y 2 -X 3", [3, 2, 1, 6, 5, 4]),
        ("+Y 2 +X 3", [4, 5, 6, 1, 2, 3]),
        ("+Y 2 -X 3", [6, 5, 4, 3, 2, 1]),
        ("+X 3 -Y 2", [1, 4, 2, 5, 3, 6]),
        ("+X 3 +Y 2", [4, 1, 5, 2, 6, 3]),
        ("-X 3 -Y 2", [3, 6, 2, 5, 1, 4]),
        ("-X 3 +Y 2", [6, 3, 5, 2, 4, 1]),
    ] {
        let header = format!("#?RGBE\n# a comment\nFORMAT=32-bit_rle_rgbe\n\n{resolution}\n");
        let file = [header.as_bytes(), reds.map(|red| [red, 0, 0, 136]).as_flattened()].concat();
        assert_eq!(floats(&file), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|red| [red, 0.0, 0.0, 1.0]), "{resolution}");
        assert_eq!(read(&file).unwrap().width, 3);
    }
}

/// The name and value of each channel.
type Part<'a> = &'a [(&'a str, f32)];

/// An EXR whose parts each have one pixel of data at `position`.
fn exr(display: IntegerBounds, position: (i32, i32), parts: &[Part]) -> Vec<u8> {
    let part = |(index, channels): (usize, &Part)| {
        let channels = channels.iter().map(|&(name, value)| AnyChannel::new(name, FlatSamples::F32(vec![value])));
        let attributes = LayerAttributes::named(format!("part{index}").as_str()).with_position(position.into());
        Layer::new((1, 1), attributes, Encoding::UNCOMPRESSED, AnyChannels::sort(channels.collect()))
    };
    let parts: Vec<_> = parts.iter().enumerate().map(part).collect();
    let mut file = Cursor::new(Vec::new());
    let image = exr::image::Image::from_layers(exr::prelude::ImageAttributes::new(display), parts);
    image.write().non_parallel().to_buffered(&mut file).unwrap();
    file.into_inner()
}

#[test]
fn an_exr_shows_one_layer_through_its_display_window() {
    let red: Part = &[("R", 1.0), ("A", 0.5)];
    let window = IntegerBounds::new((-1, 5), (2, 1));
    assert_eq!(floats(&exr(window, (0, 5), &[red])), [[0.0; 4], [1.0, 0.0, 0.0, 0.5]]);
    assert_eq!(floats(&exr(window, (1, 5), &[red])), [[0.0; 4]; 2]);
    let cases: [(&[Part], _); 5] = [
        (&[&[("Diffuse.R", 9.0), ("Diffuse.A", 0.5), ("R", 1.0), ("B", 2.0)]], [1.0, 0.0, 2.0, 1.0]),
        (&[&[("View.AO.R", 9.0), ("View.AO.G", 9.0), ("View.Combined.R", 1.0)]], [1.0, 0.0, 0.0, 1.0]),
        (&[&[("Z", 9.0)], red], [1.0, 0.0, 0.0, 0.5]),
        (&[&[("Y", 2.0), ("Z", 9.0), ("diffuse.R", 9.0)]], [2.0, 2.0, 2.0, 1.0]),
        (&[&[("Z", 3.0)]], [3.0, 3.0, 3.0, 1.0]),
    ];
    for (parts, wanted) in cases {
        assert_eq!(floats(&exr(IntegerBounds::from_dimensions((1, 1)), (0, 0), parts)), [wanted], "{parts:?}");
    }
}

/// A JPEG whose Exif segment has this orientation, and then an end marker as a thumbnail would.
fn photograph(image: &Image<'_>, orientation: u8) -> Vec<u8> {
    let entry = [1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0];
    let exif = [&b"Exif\0\0MM\0*\0\0\0\x08\0\x01"[..], &entry, b"\0\0\0\0\xff\xd9"].concat();
    let jpeg = image::encode(image, Format::Jpeg).unwrap();
    [&jpeg[..2], &[0xff, 0xe1, 0, exif.len() as u8 + 2], &exif, &jpeg[2..]].concat()
}

#[test]
fn a_photograph_is_turned_upright_unless_it_is_a_models_texture() {
    let (stored, turned) = (pixels(&photograph(&noise(3, 2), 1)), photograph(&noise(3, 2), 6));
    // Orientation 6 is a quarter turn clockwise.
    assert_eq!(pixels(&turned), [3, 0, 4, 1, 5, 2].map(|at| stored[at]));
    let folder = Folder::new();
    folder.put("a.jpg", turned);
    folder.put("a.mtl", "newmtl a\nmap_Kd a.jpg");
    let model = folder.load("a.obj", "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    assert_eq!(model.images[0].to_rgba8().unwrap(), stored.as_flattened());
}

#[test]
fn a_file_cut_anywhere_is_an_error_or_has_lost_no_pixel() {
    let image = noise(10, 9);
    let other = |format| {
        let mut file = Cursor::new(Vec::new());
        ::image::RgbaImage::from_raw(10, 9, image.to_rgba8().unwrap()).unwrap().write_to(&mut file, format).unwrap();
        file.into_inner()
    };
    let mut files =
        [::image::ImageFormat::Bmp, ::image::ImageFormat::Tga, ::image::ImageFormat::WebP].map(other).to_vec();
    files.extend([Format::Png, Format::Exr].map(|format| image::encode(&image, format).unwrap()));
    files.extend([photograph(&image, 1), tiff(1, 8, 1, &[], &[&[1, 2]]), b"#?RGBE\n\n-Y 1 +X 2\nabcdefgh".into()]);
    for (index, file) in files.iter().enumerate() {
        let whole = read(file).unwrap();
        for length in (0..file.len()).rev().step_by(1 + file.len() / 60) {
            assert!(read(&file[..length]).ok().is_none_or(|cut| cut == whole), "file {index}, cut to {length} bytes");
        }
    }
}

#[test]
fn a_jpeg_is_whole_by_its_data_and_not_by_its_end_marker() {
    let file = photograph(&noise(32, 32), 1);
    let (data, end) = file.split_at(file.len() - 2);
    assert_eq!(read(data), read(&file));
    assert_eq!(read(&[&file[..], b"a trailer"].concat()), read(&file));
    assert!(read(&[&data[..data.len() - 500], end].concat()).unwrap_err().contains("cut short"));
}
