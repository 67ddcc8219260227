//! What every reader works from: the model's file, the files that it may open, its images and its warnings.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::file::{ModelFile, contents};
use super::format::Format;
use super::references::{References, Unresolved};
use super::scanner::display_name;
use super::{Catalog, ImageId, Model, Options};
use crate::error::{Error, Result};
use crate::image::{self, Image, ImageBudget, TooLarge};

/// The most memory that the decoded images of one model may take.
const MAX_IMAGE_BYTES: u64 = 3 << 29;

/// Image files are gathered to be decoded together until they have this many bytes.
const MAX_GATHERED_BYTES: usize = 256 << 20;

/// Later warnings are dropped, so that the first ones stay readable.
const MAX_WARNINGS: usize = 50;

/// What the model is loaded for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Picture,
    /// Materials and images are not opened.
    Geometry,
}

/// An image that a model names.
pub(super) enum ImageRequest<'b> {
    /// A file that [`References::find`] gave, and the name that the model has for it.
    File(PathBuf, &'b [u8]),
    /// The bytes of an image within the model, and what messages call it.
    Embedded(Cow<'b, [u8]>, String),
}

/// An image whose memory is reserved.
struct Undecoded<'b> {
    /// The position of its request.
    slot: usize,
    bytes: Cow<'b, [u8]>,
    label: String,
}

pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    pub(super) file: ModelFile,
    pub(super) options: &'a Options,
    pub(super) purpose: Purpose,
    pub(super) references: References,
    pub(super) images: Vec<Image<'static>>,
    pub(super) warnings: Vec<Error>,
    pub(super) catalog: Catalog,
    image_files: HashMap<PathBuf, Result<ImageId, String>>,
    budget: ImageBudget,
    /// The first file or image that was blocked or too large. Unlike a missing or broken one it fails the model,
    /// whose picture would otherwise depend on the options or on the machine's memory.
    refusal: Option<Error>,
}

impl<'a> Source<'a> {
    pub(super) fn new(path: &'a Path, options: &'a Options, purpose: Purpose) -> Result<Self> {
        // A model in memory has no folder, as one on standard input has none.
        let (file, location) = match options.memory.bytes(path) {
            Some(bytes) => (ModelFile::from_bytes(path, bytes), Path::new("-")),
            None => (ModelFile::open(path), path),
        };
        let file = file.map_err(|error| error.in_file(path))?;
        if let Some(variant) = options.variant.as_ref().filter(|_| file.format != Format::Gltf) {
            Catalog::default().variant(variant).map_err(|error| error.in_file(path))?;
        }
        Ok(Self {
            path,
            file,
            options,
            purpose,
            references: References::new(location, options.root.as_deref())?,
            images: Vec::new(),
            warnings: Vec::new(),
            catalog: Catalog::default(),
            image_files: HashMap::new(),
            budget: ImageBudget::new(options.max_decoded_bytes.unwrap_or(u64::MAX).min(MAX_IMAGE_BYTES)),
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
        let Self { images, references, warnings, catalog, refusal, .. } = self;
        refusal.map_or(Ok(Model { images, files: references.into_found(), warnings, catalog, ..model }), Err)
    }

    /// Records a warning about the model's own file.
    pub(super) fn warn(&mut self, error: Error) {
        self.warn_in(self.path, || error);
    }

    /// Records a warning once. `error` runs only below the limit, since finding a line number scans the file.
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
        self.decode_images([ImageRequest::File(path, name)]).remove(0)
    }

    /// Decodes images in parallel, and gives a result for each. Their sizes are checked first and in order, so a refusal
    /// is quick, and names the same image on every machine.
    pub(super) fn decode_images<'b>(
        &mut self,
        requests: impl IntoIterator<Item = ImageRequest<'b>>,
    ) -> Vec<Result<ImageId, String>> {
        let (mut results, mut gathered, mut gathered_bytes) = (Vec::new(), Vec::new(), 0);
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        for (slot, request) in requests.into_iter().enumerate() {
            results.push(Err(String::new()));
            let (bytes, label) = match request {
                ImageRequest::Embedded(bytes, label) => (Ok(bytes), label),
                ImageRequest::File(path, name) => {
                    files.push((slot, path.clone()));
                    if self.image_files.contains_key(&path) || !seen.insert(path.clone()) {
                        continue;
                    }
                    (contents(&path).map(Cow::Owned), format!("`{}`", display_name(name)))
                }
            };
            let bytes = bytes.map_err(|error| format!("{label}: {}", error.cause));
            match bytes.and_then(|bytes| self.reserve(&bytes, &label).map(|()| bytes)) {
                Ok(bytes) => {
                    gathered_bytes += bytes.len();
                    gathered.push(Undecoded { slot, bytes, label });
                }
                Err(cause) => results[slot] = Err(cause),
            }
            if gathered_bytes > MAX_GATHERED_BYTES {
                self.decode_gathered(std::mem::take(&mut gathered), &mut results);
                gathered_bytes = 0;
            }
        }
        self.decode_gathered(gathered, &mut results);
        for (slot, path) in files {
            results[slot] = self.image_files.entry(path).or_insert_with(|| results[slot].clone()).clone();
        }
        results
    }

    fn reserve(&mut self, bytes: &[u8], label: &str) -> Result<(), String> {
        self.check_not_refused()?;
        image::reserve(bytes, &mut self.budget).map_err(|error| self.image_error(label, &error))
    }

    fn decode_gathered(&mut self, gathered: Vec<Undecoded<'_>>, results: &mut [Result<ImageId, String>]) {
        if let Err(cause) = self.check_not_refused() {
            return gathered.iter().for_each(|image| results[image.slot] = Err(cause.clone()));
        }
        let decode = |Undecoded { slot, bytes, label }| {
            let failure = |error: Box<dyn std::error::Error>| (format!("{label}: {error}"), error.is::<TooLarge>());
            (slot, image::decode(&bytes).map_err(failure))
        };
        for (slot, decoded) in gathered.into_par_iter().with_max_len(1).map(decode).collect::<Vec<_>>() {
            if let Err((cause, true)) = &decoded {
                self.refuse(|| Error::msg(cause));
            }
            results[slot] = decoded.map(|image| ImageId::push(&mut self.images, image)).map_err(|(cause, _)| cause);
        }
    }

    fn check_not_refused(&self) -> Result<(), String> {
        self.refusal.as_ref().map_or(Ok(()), |refusal| Err(refusal.cause.clone()))
    }

    /// The message for an image that could not be made. One that is too large fails the load.
    fn image_error(&mut self, label: &str, error: &(dyn std::error::Error + 'static)) -> String {
        let cause = format!("{label}: {error}");
        if error.is::<TooLarge>() {
            self.refuse(|| Error::msg(&cause));
        }
        cause
    }

    /// Adds the image that `make` gives, which may be made from earlier ones.
    pub(super) fn make_image(
        &mut self,
        label: &str,
        make: impl FnOnce(&[Image<'static>], &mut ImageBudget) -> Result<Image<'static>, Box<dyn std::error::Error>>,
    ) -> Result<ImageId, String> {
        self.check_not_refused()?;
        let image = make(&self.images, &mut self.budget).map_err(|error| self.image_error(label, &*error))?;
        Ok(ImageId::push(&mut self.images, image))
    }
}
