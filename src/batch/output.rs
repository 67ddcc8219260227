//! The names of output files.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use qlpipe::scene::image::{Animation, Format};
use qlpipe::scene::{BitDepth, Export, Scene};

use super::{Job, ProtectedFiles};
use crate::console::{Outcome, Stop};
use crate::file_id;

/// A piece of a file name.
#[derive(PartialEq)]
enum Part {
    Text(OsString),
    /// The input's name.
    Name,
    /// The frame's number, with at least this many digits.
    Frame(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A file for each frame.
    Still,
    Animated,
    /// Bare pixels on standard output.
    Raw,
}

/// Where one target or buffer of each scene goes.
pub struct Output {
    pub target: String,
    pub export: Export,
    parts: Vec<Part>,
    kind: Kind,
}

impl Output {
    /// Fails unless `pattern` gives every input and frame a place of its own.
    pub fn new(target: &str, pattern: &Path, export: Export, is_batch: bool, is_sequence: bool) -> Outcome<Self> {
        let output = |parts, kind, format| {
            Ok(Self { target: target.to_owned(), export: Export { format, ..export }, parts, kind })
        };
        if pattern == Path::new("-") {
            return output(Vec::new(), Kind::Raw, Format::Png);
        }
        let (mut parts, shown) = (parse(pattern), pattern.display());
        let is_picture = Format::of(pattern).is_ok() || Animation::supports(pattern);
        let is_folder = pattern.is_dir() || pattern.to_string_lossy().ends_with(std::path::is_separator);
        if is_folder || (is_batch && !is_picture && !parts.contains(&Part::Name)) {
            parts = vec![Part::Text(pattern.join("").into())];
            parts.extend(parse(Path::new(if is_sequence { "{name}-{frame}.png" } else { "{name}.png" })));
            return output(parts, Kind::Still, Format::Png);
        }
        if is_batch && !parts.contains(&Part::Name) {
            return Err(Stop::Usage(format!(
                "several inputs cannot go to `{shown}`: name a folder, or put {{name}} in it"
            )));
        }
        let is_numbered = parts.iter().any(|part| matches!(part, Part::Frame(_)));
        match (is_sequence && !is_numbered, Animation::supports(pattern), Format::of(pattern)) {
            (true, true, _) | (false, true, Err(_)) if !is_numbered => output(parts, Kind::Animated, Format::Png),
            (true, ..) => Err(Stop::Usage(format!(
                "several frames cannot go to `{shown}`: put {{frame}} or %04d in it, or use .gif, .png or -"
            ))),
            (false, _, format) => output(parts, Kind::Still, format?),
        }
    }

    /// A file that is no picture. Fails unless `pattern` gives every input one place of its own.
    pub(super) fn for_each_input(pattern: &Path, is_batch: bool) -> Outcome<Self> {
        let (parts, shown) = (parse(pattern), pattern.display());
        if parts.iter().any(|part| matches!(part, Part::Frame(_))) {
            return Err(Stop::Usage(format!("`{shown}` is for all the frames, so it takes no frame number")));
        }
        if is_batch && !parts.contains(&Part::Name) {
            return Err(Stop::Usage(format!("several inputs cannot go to `{shown}`: put {{name}} in it")));
        }
        Ok(Self { target: String::new(), export: Export::default(), parts, kind: Kind::Still })
    }

    /// Whether it takes one of the scene's buffers, and not a target.
    pub(super) fn is_buffer(&self, scene: &Scene) -> bool {
        scene.buffer_names().any(|name| name == self.target)
    }

    /// Fails unless the scene has something of its name that it can hold.
    pub(super) fn check(&self, scene: &Scene) -> Outcome {
        match self.export.format {
            _ if !self.is_buffer(scene) => Ok(scene.check_target(&self.target)?),
            Format::Npy => Ok(()),
            _ => Err(Stop::failed(format_args!("`{}` is a buffer, so it goes to a .npy file", self.target))),
        }
    }

    /// Whether it takes the id map of a model.
    pub(super) fn is_id_map(&self, scene: &Scene) -> bool {
        self.target == "ids" && !scene.object_names().is_empty()
    }

    pub fn is_animated(&self) -> bool {
        self.kind == Kind::Animated
    }

    /// Whether a channel of this output can have that many bits.
    pub fn supports(&self, depth: BitDepth) -> bool {
        let is_gif = matches!(self.parts.last(), Some(Part::Text(end)) if end.to_ascii_lowercase().as_encoded_bytes().ends_with(b".gif"));
        match depth {
            BitDepth::Eight => self.export.format != Format::Exr,
            BitDepth::Sixteen => self.export.format == Format::Png && !is_gif && !self.is_raw(),
            BitDepth::ThirtyTwo => matches!(self.export.format, Format::Exr | Format::Npy),
        }
    }

    pub fn is_raw(&self) -> bool {
        self.kind == Kind::Raw
    }

    /// Whether both would write to the same place.
    pub fn collides_with(&self, other: &Self) -> bool {
        match (&self.parts[..], &other.parts[..]) {
            ([Part::Text(own), rest @ ..], [Part::Text(others), others_rest @ ..]) => {
                rest == others_rest && resolved(own) == resolved(others)
            }
            (own, others) => own == others,
        }
    }

    /// The name of the file for one frame.
    pub(super) fn path(&self, job: &Job, frame: u32) -> PathBuf {
        let pieces = self.parts.iter().map(|part| match part {
            Part::Text(text) => text.clone(),
            Part::Name => job.name.clone().into(),
            Part::Frame(digits) => format!("{frame:0digits$}").into(),
        });
        PathBuf::from(pieces.collect::<OsString>())
    }

    /// The file for one frame, checked against the inputs. Its folder is created if the name has a placeholder.
    pub(super) fn prepare(&self, job: &Job, frame: u32, scene: &Scene, protected: &ProtectedFiles) -> Outcome<PathBuf> {
        let path = self.path(job, frame);
        protected.check(&path, job, scene).map_err(|cause| cannot_write(&path, cause))?;
        if let Some(folder) = path.parent().filter(|_| self.parts.len() > 1) {
            fs::create_dir_all(folder).map_err(|cause| cannot_write(&path, cause))?;
        }
        Ok(path)
    }
}

/// One spelling for the start of a file's name, whether or not that file or its folder exists.
fn resolved(start: &OsString) -> PathBuf {
    let mut name = start.clone();
    // Stands for the rest of the name, so that `maps/` and `maps` differ.
    name.push("*");
    file_id::resolve(name.as_ref())
}

fn parse(pattern: &Path) -> Vec<Part> {
    let Some(mut rest) = pattern.to_str() else { return vec![Part::Text(pattern.into())] };
    let (mut parts, mut at) = (Vec::new(), 0);
    while at < rest.len() {
        let found = match rest.as_bytes()[at..] {
            [b'{', b'n', b'a', b'm', b'e', b'}', ..] => Some((Part::Name, "{name}".len())),
            [b'{', b'f', b'r', b'a', b'm', b'e', b'}', ..] => Some((Part::Frame(4), "{frame}".len())),
            [b'%', b'0', digits @ b'1'..=b'9', b'd', ..] => {
                Some((Part::Frame(usize::from(digits - b'0')), "%04d".len()))
            }
            [b'%', b'd', ..] => Some((Part::Frame(1), "%d".len())),
            _ => None,
        };
        match found {
            Some((part, len)) => {
                parts.extend([Part::Text(rest[..at].into()), part]);
                (rest, at) = (&rest[at + len..], 0);
            }
            None => at += 1,
        }
    }
    parts.push(Part::Text(rest.into()));
    parts
}

pub(super) fn cannot_write(path: &Path, cause: impl std::fmt::Display) -> Stop {
    Stop::failed(format_args!("{}: cannot write: {cause}", path.display()))
}
