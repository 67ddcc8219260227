//! Tells what kind of thing an input names, and reads text from the disk or from among the built-in files.

use std::io;
use std::path::{Path, PathBuf};

use qlpipe_api::{Language, Shader, did_you_mean};

use super::Settings;
use crate::capacity;
use crate::error::Error;
use crate::model::Model;

/// The folder that built-in files appear to be in.
const BUILT_IN: &str = "<built-in>";

/// A scene file that lists the matrices of 100,000 instances has about a quarter of this.
const MAX_TEXT_BYTES: u64 = 64 << 20;

/// Something that can be rendered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// A file of Qlang, GLSL, WGSL or SPIR-V.
    Shader(PathBuf),
    /// A `.toml` file.
    SceneFile(PathBuf),
    /// An OBJ, PLY, STL, glTF or GLB file, under any name.
    Model(PathBuf),
}

/// The names of the built-in shaders.
pub fn gallery() -> impl Iterator<Item = &'static str> {
    qlpipe_shaders::gallery().map(|(name, _)| name)
}

impl Input {
    /// Goes by the extension, in any letter case, then by the names of the built-in shaders, and then by the contents.
    /// `-` is a model on standard input.
    pub fn of(path: &Path) -> Result<Self, Error> {
        if let Some((_, file)) = qlpipe_shaders::gallery().find(|(name, _)| path == Path::new(name)) {
            return Self::of(&built_in(file));
        }
        let extension = path.extension().map(|extension| extension.to_ascii_lowercase());
        match extension.as_ref().map(|extension| extension.to_str()) {
            Some(Some("ql")) => Ok(Self::Shader(path.to_owned())),
            _ if Language::of(path).is_some() => Ok(Self::Shader(path.to_owned())),
            Some(Some("toml")) => Ok(Self::SceneFile(path.to_owned())),
            _ if Model::recognizes(path) => Ok(Self::Model(path.to_owned())),
            Some(_) => Err(Error::new(
                path,
                "unknown kind of input; use a .ql, .glsl, .frag, .wgsl, .spv, .toml, .gltf, .glb, .obj, .ply or .stl file",
            )),
            None => {
                let hint = did_you_mean(&path.to_string_lossy(), gallery());
                Err(Error::new(path, format_args!("not a shader, a scene, a model or a built-in name{hint}")))
            }
        }
    }

    /// The same, but whatever else the settings hold in memory is taken for a model.
    pub(crate) fn with_settings(path: &Path, settings: &Settings) -> Result<Self, Error> {
        let is_held = settings.memory.0.contains_key(path);
        Self::of(path).or_else(|error| if is_held { Ok(Self::Model(path.to_owned())) } else { Err(error) })
    }
}

/// The path that stands for a file of `qlpipe_shaders`.
pub(crate) fn built_in(file: &Path) -> PathBuf {
    Path::new(BUILT_IN).join(file)
}

pub(super) fn is_built_in(path: &Path) -> bool {
    path.starts_with(BUILT_IN)
}

/// The contents of one of a shader's files.
pub(super) fn read_shader(path: &Path) -> io::Result<Vec<u8>> {
    match path.strip_prefix(BUILT_IN) {
        Ok(file) => Ok(qlpipe_shaders::source(file).ok_or(io::ErrorKind::NotFound)?.into()),
        Err(_) => Shader::read_file(path),
    }
}

/// The same, unless the settings hold it in memory.
pub(super) fn read_shader_with(path: &Path, settings: &Settings) -> io::Result<Vec<u8>> {
    settings.held(path).map_or_else(|| read_shader(path), |bytes| Ok(bytes.to_vec()))
}

/// The text of a file, without a byte order mark.
pub(super) fn read_text(path: &Path, settings: &Settings) -> io::Result<String> {
    let bytes = capacity::read_unless_held(path, settings.held(path), MAX_TEXT_BYTES)?;
    let text = String::from_utf8(bytes.into_owned()).map_err(not_utf8)?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

fn not_utf8(error: std::string::FromUtf8Error) -> io::Error {
    let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
    io::Error::new(io::ErrorKind::InvalidData, format!("line {line} is not valid UTF-8; save the file as UTF-8"))
}
