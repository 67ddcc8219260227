//! Lists every file that a model names, so that no output replaces one.
//!
//! Loading opens only what is drawn, and stops at an error. This search also finds unused materials, maps, images and
//! buffers, in a model that may be broken, and decodes no geometry.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::file::{ModelFile, contents, is_consumed_by_reading};
use super::format::Format;
use super::gltf::parse_json;
use super::obj::map_name;
use super::references::References;
use super::scanner::{Scanner, text_of};
use super::{Model, Options};

/// Enough for the header of a PLY file.
const HEAD_BYTES: u64 = 1 << 20;

/// The JSON of a GLB starts after the file's header and the chunk's.
const GLB_JSON_OFFSET: usize = 20;

struct Search {
    /// What loading may open.
    allowed: References,
    /// A file outside the model's folder is never opened, but must not be replaced either.
    anywhere: References,
    libraries: BTreeSet<PathBuf>,
}

impl Model {
    /// Every existing file that a model names, whether or not [`load`](Self::load) would use it.
    pub fn files_of(path: &Path, options: &Options) -> Vec<PathBuf> {
        let references = |root| References::new(path, root).ok();
        let Some((allowed, anywhere)) = references(options.root.as_deref()).zip(references(Some(Path::new("/"))))
        else {
            return Vec::new();
        };
        let mut search = Search { allowed, anywhere, libraries: BTreeSet::new() };
        search.model(path);
        let mut files = [search.allowed.into_found(), search.anywhere.into_found()].concat();
        files.sort();
        files.dedup();
        files
    }
}

impl Search {
    /// Gives up on a file that cannot be read.
    fn model(&mut self, path: &Path) -> Option<()> {
        if is_consumed_by_reading(path) {
            return None;
        }
        let ModelFile { mut reader, length, format } = ModelFile::open(path).ok()?;
        let mut start = |length: u64| {
            let mut bytes = Vec::new();
            reader.rewind().and_then(|()| reader.by_ref().take(length).read_to_end(&mut bytes)).ok().map(|_| bytes)
        };
        match format {
            Format::Gltf if let Some(header) = start(GLB_JSON_OFFSET as u64)?.strip_prefix(b"glTF") => {
                let length = u32::from_le_bytes(*header.get(8..)?.first_chunk()?);
                self.gltf(start(GLB_JSON_OFFSET as u64 + u64::from(length))?.get(GLB_JSON_OFFSET..)?);
            }
            Format::Gltf => self.gltf(&start(length)?),
            Format::Ply => self.ply(&text_of(&start(HEAD_BYTES)?)),
            Format::Obj => self.obj(&text_of(&start(length)?)),
            Format::Stl => {}
        }
        Some(())
    }

    /// Records what `name` means in `folder`, and returns whether that exists.
    fn record(&self, folder: &Path, name: &[u8]) -> bool {
        self.allowed.find(folder, name).is_ok() | self.anywhere.find(folder, name).is_ok()
    }

    /// Every `uri`, those of extensions included.
    fn gltf(&self, json: &[u8]) {
        let document = parse_json(json).unwrap_or(Value::Null);
        let mut pending = vec![&document];
        while let Some(value) = pending.pop() {
            if let Some(uri) = value["uri"].as_str().filter(|uri| !uri.starts_with("data:")) {
                self.record(self.allowed.folder(), uri.as_bytes());
            }
            pending.extend(value.as_object().into_iter().flat_map(|object| object.values()));
            pending.extend(value.as_array().into_iter().flatten());
        }
    }

    fn ply(&self, head: &[u8]) {
        let mut words = Scanner::new(head);
        while let Some(word) = words.any_word().filter(|word| !word.eq_ignore_ascii_case(b"end_header")) {
            if word.eq_ignore_ascii_case(b"TextureFile") {
                self.record(self.allowed.folder(), &words.rest());
            }
        }
    }

    fn obj(&mut self, text: &[u8]) {
        let (mut words, folder) = (Scanner::new(text), self.allowed.folder().to_owned());
        while let Some(keyword) = words.any_word() {
            if keyword.eq_ignore_ascii_case(b"mtllib") {
                // One name that may hold blanks, or several names.
                let names = words.rest();
                for name in names.split(u8::is_ascii_whitespace).chain([&names[..]]) {
                    self.record(&folder, name);
                    if let Some(path) = self.allowed.find(&folder, name).ok().filter(|it| !self.libraries.contains(it))
                    {
                        self.mtl(&path);
                        self.libraries.insert(path);
                    }
                }
            }
            words.skip_line();
        }
    }

    fn mtl(&self, path: &Path) {
        let bytes = contents(path).unwrap_or_default();
        let text = text_of(&bytes);
        let record =
            |name: &[u8]| self.record(path.parent().unwrap_or(path), name) | self.record(self.allowed.folder(), name);
        let mut words = Scanner::new(&text);
        while let Some(keyword) = words.any_word().map(<[u8]>::to_ascii_lowercase) {
            let is_map = keyword.starts_with(b"map_")
                || matches!(&keyword[..], b"bump" | b"decal" | b"disp" | b"norm" | b"refl");
            // After an option that is unknown or wrong, the name is most likely the last word.
            if is_map && !map_name(&mut words.clone()).is_some_and(|name| record(&name)) {
                words.rest().split(u8::is_ascii_whitespace).next_back().map(record);
            }
            words.skip_line();
        }
    }
}
