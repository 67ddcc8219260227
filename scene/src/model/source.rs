//! What every reader works from: the model's file, the files that it may open, its images and its warnings.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::file::{ModelFile, contents};
use super::references::{References, Unresolved};
use super::scanner::display_name;
use super::{ImageId, Model, Options};
use crate::error::{Error, Result};
use crate::image::{self, Image, ImageBudget, TooLarge};

/// The most memory that the decoded images of one model may take.
const MAX_IMAGE_BYTES: u64 = 3 << 29;

/// Later warnings are dropped, so that the first ones stay readable.
const MAX_WARNINGS: usize = 50;

/// What the model is loaded for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Picture,
    /// Materials and images are not opened.
    Geometry,
}

pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    pub(super) file: ModelFile,
    pub(super) options: &'a Options,
    pub(super) purpose: Purpose,
    pub(super) references: References,
    pub(super) images: Vec<Image<'static>>,
    pub(super) warnings: Vec<Error>,
    image_files: HashMap<PathBuf, Result<ImageId, String>>,
    budget: ImageBudget,
    /// The first file or image that was blocked or too large. Unlike a missing or broken one it fails the model,
    /// whose picture would otherwise depend on the options or on the machine's memory.
    refusal: Option<Error>,
}

impl<'a> Source<'a> {
    pub(super) fn new(path: &'a Path, options: &'a Options, purpose: Purpose) -> Result<Self> {
        Ok(Self {
            path,
            file: ModelFile::open(path).map_err(|error| error.in_file(path))?,
            options,
            purpose,
            references: References::new(path, options.root.as_deref())?,
            images: Vec::new(),
            warnings: Vec::new(),
            image_files: HashMap::new(),
            budget: ImageBudget::new(MAX_IMAGE_BYTES),
            refusal: None,
        })
    }

    /// The bytes of the model's own file. Call it once.
    pub(super) fn contents(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.file.length as usize).map_err(std::io::Error::from)?;
        self.file.reader.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Gives a model the images, files and warnings that were gathered while it was read.
    pub(super) fn complete(self, model: Model) -> Result<Model> {
        let Self { images, references, warnings, refusal, .. } = self;
        refusal.map_or(Ok(Model { images, files: references.into_found(), warnings, ..model }), Err)
    }

    /// Records a warning about the model's own file.
    pub(super) fn warn(&mut self, error: Error) {
        self.warn_in(self.path, || error);
    }

    /// Records a warning once. `fault` runs only below the limit, since finding a line number scans the file.
    pub(super) fn warn_in(&mut self, path: &Path, error: impl FnOnce() -> Error) {
        if self.warnings.len() < MAX_WARNINGS {
            let warning = error().in_file(path);
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        } else if self.warnings.len() == MAX_WARNINGS {
            self.warnings.push(Error::new(self.path, "further warnings are left out"));
        }
    }

    /// Makes the load fail when it completes.
    pub(super) fn refuse(&mut self, error: impl FnOnce() -> Error) {
        self.refusal.get_or_insert_with(error);
    }

    /// Reports a reference in the file `path` that could not be used, at the place that `locate` gives. A blocked one
    /// fails the load. Any other is a warning that ends with `remedy`.
    pub(super) fn report(&mut self, path: &Path, why: Unresolved, remedy: &str, locate: impl FnOnce(String) -> Error) {
        match why {
            Unresolved { cause, is_blocked: false } => self.warn_in(path, || locate(cause).with_remedy(remedy)),
            Unresolved { cause, .. } if path == self.path => self.refuse(|| locate(cause)),
            Unresolved { cause, .. } => self.refuse(|| Error::msg(locate(cause).in_file(path))),
        }
    }

    /// Whether further warnings are dropped.
    pub(super) fn is_done_warning(&self) -> bool {
        self.warnings.len() > MAX_WARNINGS
    }

    /// The file that `name` means in the model's own folder.
    pub(super) fn find(&self, name: &[u8]) -> Result<PathBuf, Unresolved> {
        self.references.find(self.references.folder(), name)
    }

    /// Decodes a file that [`References::find`] gave for `name`, once however often it is named.
    pub(super) fn image_file(&mut self, path: PathBuf, name: &[u8]) -> Result<ImageId, String> {
        if let Some(known) = self.image_files.get(&path) {
            return known.clone();
        }
        let name = display_name(name);
        let bytes = contents(&path).map_err(|error| format!("`{name}`: {}", error.cause));
        let image = bytes.and_then(|bytes| self.image(&bytes, &format!("`{name}`")));
        self.image_files.insert(path, image.clone());
        image
    }

    /// Decodes an image that messages call `label`.
    pub(super) fn image(&mut self, bytes: &[u8], label: &str) -> Result<ImageId, String> {
        self.make_image(label, |_, budget| image::decode(bytes, budget))
    }

    /// Adds the image that `make` gives, which may be made from earlier ones.
    pub(super) fn make_image(
        &mut self,
        label: &str,
        make: impl FnOnce(&[Image<'static>], &mut ImageBudget) -> Result<Image<'static>, Box<dyn std::error::Error>>,
    ) -> Result<ImageId, String> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.cause.clone());
        }
        let image = make(&self.images, &mut self.budget).map_err(|error| {
            let cause = format!("{label}: {error}");
            self.refusal = error.is::<TooLarge>().then(|| Error::msg(&cause));
            cause
        })?;
        Ok(ImageId::push(&mut self.images, image))
    }
}
