//! What every reader works from: the model's file, the files that it may open, its images and its warnings.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::references::References;
use super::{ImageId, Model, Options};
use crate::error::{Fault, Parsed};
use crate::image::{self, Allowance, Image, TooLarge};
use crate::{Error, capacity};

/// The most memory that the decoded images of one model may take.
const MAX_IMAGE_BYTES: u64 = 3 << 29;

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
    allowance: Allowance,
    /// An image was too large. Unlike a broken one it is an error, or the picture would depend on the machine's memory.
    refusal: Option<Fault>,
}

/// Opens a regular file, and returns its length too.
pub(super) fn open(path: &Path) -> Parsed<(File, u64)> {
    // Opening a pipe would wait for a writer.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(Fault::new("not a regular file"));
    }
    capacity::check_length(metadata.len(), capacity::MAX_FILE_BYTES)?;
    Ok((File::open(path)?, metadata.len()))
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
            allowance: Allowance::of(MAX_IMAGE_BYTES),
            refusal: None,
        })
    }

    /// Gives a model the images, files and warnings that were gathered while it was read.
    pub(super) fn complete(self, model: Model) -> Parsed<Model> {
        let Self { images, references, warnings, refusal, .. } = self;
        refusal.map_or(Ok(Model { images, files: references.into_found(), warnings, ..model }), Err)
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
        let bytes = contents(&path).map_err(|fault| format!("`{name}`: {}", fault.cause));
        let image = bytes.and_then(|bytes| self.image(&bytes, &format!("`{name}`")));
        self.image_files.insert(path, image.clone());
        image
    }

    /// Decodes an image that messages call `label`.
    pub(super) fn image(&mut self, bytes: &[u8], label: &str) -> Result<ImageId, String> {
        self.make_image(label, |_, allowance| image::decode(bytes, allowance))
    }

    /// Adds the image that `make` gives, which may be made from earlier ones.
    pub(super) fn make_image(
        &mut self,
        label: &str,
        make: impl FnOnce(&[Image<'static>], &mut Allowance) -> Result<Image<'static>, Box<dyn std::error::Error>>,
    ) -> Result<ImageId, String> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.cause.clone());
        }
        let image = make(&self.images, &mut self.allowance).map_err(|error| {
            let cause = format!("{label}: {error}");
            self.refusal = error.is::<TooLarge>().then(|| Fault::new(&cause));
            cause
        })?;
        Ok(ImageId::push(&mut self.images, image))
    }
}
