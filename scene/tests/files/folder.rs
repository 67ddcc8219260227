//! A temporary folder of model files.

use std::fs;
use std::path::{Path, PathBuf};

use qlpipe_scene::image::{self, Channels, Format, Image, Samples};
use qlpipe_scene::model::{Model, Options};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn load(&self, name: &str, contents: impl AsRef<[u8]>) -> Model {
        Model::load(&self.put(name, contents), &Options::default()).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

pub fn load(name: &str, contents: impl AsRef<[u8]>) -> Model {
    Folder::new().load(name, contents)
}

/// The message that refuses a file, from the file's name on.
pub fn refusal(name: &str, contents: impl AsRef<[u8]>) -> String {
    let mut error = Model::load(&Folder::new().put(name, contents), &Options::default()).unwrap_err();
    assert!(error.path.ends_with(name));
    error.path = name.into();
    error.to_string()
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// A PNG of one pixel.
pub fn swatch(rgba: [u8; 4]) -> Vec<u8> {
    let image = Image { width: 1, height: 1, channels: Channels::Rgba, samples: Samples::U8(rgba[..].into()) };
    image::encode(&image, Format::Png).unwrap()
}
