//! What every reader works from: the model's file, the files that it may open, its images and its warnings.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::references::References;
use super::{ImageId, Options};
use crate::Error;
use crate::error::{Fault, Parsed};
use crate::image::{self, Image, MAX_DECODED_BYTES};

/// The most memory that the decoded images of one model may take.
const MAX_IMAGE_BYTES: u64 = 3 << 29;

/// The largest file that a model may be or name. It keeps every count of vertices and indices within 32 bits.
const MAX_FILE_BYTES: u64 = 1 << 32;

/// More would bury the first ones.
const MAX_WARNINGS: usize = 50;

/// What the model is loaded for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Picture,
    /// Materials and images are not opened.
    Geometry,
}

pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    pub(super) options: &'a Options,
    pub(super) purpose: Purpose,
    pub(super) references: References,
    pub(super) images: Vec<Image<'static>>,
    pub(super) warnings: Vec<Error>,
    image_files: HashMap<PathBuf, Result<ImageId, String>>,
    image_bytes: u64,
}

/// Opens a regular file, and returns its length too.
pub(super) fn open(path: &Path) -> Parsed<(File, u64)> {
    // Opening a pipe would wait for a writer.
    let metadata = fs::metadata(path)?;
    match metadata.len() {
        _ if !metadata.is_file() => Err(Fault::new("not a regular file")),
        MAX_FILE_BYTES.. => Err(Fault::new(format!("the file is over the limit of {} GiB", MAX_FILE_BYTES >> 30))),
        length => Ok((File::open(path)?, length)),
    }
}

/// The contents of a regular file.
pub(super) fn contents(path: &Path) -> Parsed<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.0.read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl<'a> Source<'a> {
    pub(super) fn new(path: &'a Path, options: &'a Options, purpose: Purpose) -> Result<Self, Error> {
        Ok(Self {
            path,
            options,
            purpose,
            references: References::new(path, options.root.as_deref())?,
            images: Vec::new(),
            warnings: Vec::new(),
            image_files: HashMap::new(),
            image_bytes: 0,
        })
    }

    /// Leaves no room for images, so that each is found but none is decoded.
    pub(super) fn without_images(self) -> Self {
        Self { image_bytes: MAX_IMAGE_BYTES, ..self }
    }

    /// Records a warning about the model's own file.
    pub(super) fn warn(&mut self, fault: Fault) {
        self.warn_in(self.path, || fault);
    }

    /// Records a warning once. It is made only if there is room, since finding a line takes time.
    pub(super) fn warn_in(&mut self, path: &Path, fault: impl FnOnce() -> Fault) {
        if self.warnings.len() < MAX_WARNINGS {
            let warning = fault().in_file(path);
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        } else if self.warnings.len() == MAX_WARNINGS {
            self.warnings.push(Error::new(self.path, "further warnings are left out"));
        }
    }

    /// Whether so much was wrong that further warnings are dropped.
    pub(super) fn is_done_warning(&self) -> bool {
        self.warnings.len() > MAX_WARNINGS
    }

    /// The file that `name` means in the model's own folder.
    pub(super) fn find(&self, name: &str) -> Result<PathBuf, String> {
        self.references.find(self.references.folder(), name)
    }

    /// Decodes a file that [`References::find`] gave for `name`, once however often it is named.
    pub(super) fn image_file(&mut self, path: PathBuf, name: &str) -> Result<ImageId, String> {
        if let Some(known) = self.image_files.get(&path) {
            return known.clone();
        }
        let image = contents(&path).map_err(|fault| fault.cause).and_then(|bytes| self.image(&bytes, &path));
        let image = image.map_err(|cause| format!("`{name}`: {cause}"));
        self.image_files.insert(path, image.clone());
        image
    }

    pub(super) fn image(&mut self, bytes: &[u8], name: &Path) -> Result<ImageId, String> {
        let allowed = MAX_DECODED_BYTES.min(MAX_IMAGE_BYTES - self.image_bytes);
        let image = image::decode(bytes, name, allowed).map_err(|error| error.to_string())?;
        Ok(self.keep_image(image))
    }

    pub(super) fn check_image_room(&self, bytes: usize) -> Result<(), String> {
        if self.image_bytes + bytes as u64 > MAX_IMAGE_BYTES {
            return Err(format!("the model's images are over the limit of {} MiB", MAX_IMAGE_BYTES >> 20));
        }
        Ok(())
    }

    pub(super) fn keep_image(&mut self, image: Image<'static>) -> ImageId {
        self.image_bytes += image.byte_size() as u64;
        ImageId::push(&mut self.images, image)
    }
}
