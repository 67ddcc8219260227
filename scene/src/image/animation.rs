//! Streams frames into an animated PNG or a GIF, holding one frame at a time.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use super::write::{Encoded, png_encoder, png_rows};
use super::{Channels, Image, Samples, gif_frame};
use crate::atomic_file::{AtomicFile, cannot_write};
use crate::error::Error;

/// An animated file that loops for ever. It takes its name only on [`finish`](Self::finish).
pub struct Animation {
    /// Made from the first frame, whose shape all others must have.
    encoder: Option<(Encoder, Shape)>,
    file: AtomicFile,
    container: Container,
    frames: u32,
    written: u32,
    frames_per_second: f64,
}

#[derive(Clone, Copy)]
enum Container {
    Apng,
    Gif,
}

enum Encoder {
    Apng(png::Writer<BufWriter<File>>),
    Gif(gif::Encoder<BufWriter<File>>),
}

#[derive(PartialEq)]
struct Shape {
    size: (u32, u32),
    channels: Channels,
    is_8_bit: bool,
}

impl Container {
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "png" | "apng" => Some(Self::Apng),
            "gif" => Some(Self::Gif),
            _ => None,
        }
    }
}

impl Animation {
    /// Whether `path` ends in `.png`, `.apng` or `.gif`.
    pub fn supports(path: &Path) -> bool {
        Container::of(path).is_some()
    }

    /// Starts a file of exactly `frames` frames. A GIF has 256 colours a frame, and alpha that is on or off.
    /// Above 50 frames a second it leaves some out, and keeps the speed.
    pub fn create(path: &Path, frames: u32, frames_per_second: f64) -> Result<Self, Error> {
        let container = Container::of(path)
            .ok_or_else(|| Error::new(path, "unknown animation format; end the name with .png, .apng or .gif"))?;
        if frames == 0 || !(0.01..=1000.0).contains(&frames_per_second) {
            return Err(Error::new(path, "an animation needs at least one frame, and 0.01 to 1000 frames a second"));
        }
        Ok(Self { encoder: None, file: AtomicFile::create(path)?, container, frames, written: 0, frames_per_second })
    }

    /// Adds the next frame.
    pub fn push(&mut self, frame: &Image<'_>) -> Result<(), Error> {
        self.encode(frame).map_err(|error| cannot_write(self.file.path(), error))?;
        self.written += 1;
        Ok(())
    }

    /// Completes the file after its last frame.
    pub fn finish(self) -> Result<(), Error> {
        self.close()?.commit()
    }

    /// Completes the file, but leaves it to the caller to commit, perhaps along with others.
    pub fn close(self) -> Result<AtomicFile, Error> {
        let closed = match self.encoder {
            Some((encoder, _)) if self.written == self.frames => encoder.close(),
            _ => Err(format!("the animation has {} of its {} frames", self.written, self.frames).into()),
        };
        closed.map_err(|error| cannot_write(self.file.path(), error))?;
        Ok(self.file)
    }

    fn encode(&mut self, frame: &Image<'_>) -> Encoded<()> {
        frame.check_shape()?;
        if self.written == self.frames {
            return Err(format!("the animation already has its {} frames", self.frames).into());
        }
        let shape = Shape {
            size: (frame.width, frame.height),
            channels: frame.channels,
            is_8_bit: matches!(frame.samples, Samples::U8(_)),
        };
        let encoder = match &mut self.encoder {
            Some((encoder, first)) if *first == shape => encoder,
            Some(_) => return Err("a frame differs from the first in size or pixel format".into()),
            None => {
                let encoder = self.start(frame)?;
                &mut self.encoder.insert((encoder, shape)).0
            }
        };
        match encoder {
            Encoder::Apng(writer) => writer.write_image_data(&png_rows(frame)?)?,
            Encoder::Gif(writer) => match gif_frame::delay(self.written, self.frames_per_second) {
                0 => {}
                delay => writer.write_frame(&gif_frame::frame(frame, delay)?)?,
            },
        }
        Ok(())
    }

    fn start(&self, first: &Image<'_>) -> Encoded<Encoder> {
        let sink = BufWriter::new(self.file.handle()?);
        Ok(match self.container {
            Container::Apng => {
                let mut encoder = png_encoder(first, sink);
                encoder.set_animated(self.frames, 0)?;
                // The delay is a fraction of two 16-bit numbers: scale both as far as they fit.
                let scale = (f64::from(u16::MAX) / self.frames_per_second.max(1.0)).floor();
                encoder.set_frame_delay(scale as u16, (scale * self.frames_per_second).round() as u16)?;
                Encoder::Apng(encoder.write_header()?)
            }
            Container::Gif => {
                let side = |side| u16::try_from(side).map_err(|_| "a GIF is at most 65535 pixels on a side");
                let mut encoder = gif::Encoder::new(sink, side(first.width)?, side(first.height)?, &[])?;
                encoder.set_repeat(gif::Repeat::Infinite)?;
                Encoder::Gif(encoder)
            }
        })
    }
}

impl Encoder {
    fn close(self) -> Encoded<()> {
        match self {
            Self::Apng(writer) => writer.finish()?,
            Self::Gif(writer) => writer.into_inner()?.flush()?,
        }
        Ok(())
    }
}
