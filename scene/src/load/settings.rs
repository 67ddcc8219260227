//! What a caller can change of an input when it is loaded.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use glam::{UVec2, Vec4};
use qlpipe_api::Samples;

use super::{Input, Look, is_material_shader};
use crate::camera::{Viewpoint, Views};
use crate::error::Document;
use crate::model::{self, Memory};
use crate::node::Node;
use crate::scene::SharedCamera;

/// Whatever is given here overrides the input's own choice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// The picture's size.
    pub size: Option<UVec2>,
    /// How many samples each pixel of the picture has.
    pub samples: Option<Samples>,
    /// Values for uniforms, wherever they are declared, and for buffers. Of two for one name, the later counts.
    pub uniforms: Vec<Assignment>,
    /// The geometry that a shader draws.
    pub mesh: Option<PathBuf>,
    /// The shader that a model is drawn with, in place of the built-in ones.
    pub shader: Option<PathBuf>,
    /// How models are lit and presented.
    pub look: Look,
    /// The camera.
    pub viewpoint: Viewpoint,
    /// The name or number of a model's own camera, which supplies whatever `viewpoint` leaves open.
    pub camera: Option<String>,
    /// A camera for each frame's number. A file of them also gives the picture's size, unless `size` does.
    pub views: Option<Views>,
    /// Whether a model is centred on the origin and scaled to a longest side of 1. Cameras and depths are then in those
    /// coordinates.
    pub normalizes: bool,
    /// The name or number of the only animation that a model or a mesh plays. At rest, it shows its first moment.
    pub animation: Option<String>,
    /// Which moment of a model's or a mesh's animation is shown.
    pub pose: Pose,
    /// Whether a model, or a scene file that places models, also has the targets `depth`, `normals` and `ids`. A scene
    /// file that declares a target or a buffer with one of those names gets none of them.
    pub has_maps: bool,
    /// What the picture is cleared to, as it should appear in an 8-bit file.
    pub background: Option<Vec4>,
    /// Whether to draw the picture in floats, for a file with more than 8 bits in a channel.
    pub is_deep: bool,
    /// Whether the picture is for a file of floats, which holds linear light. A model is then not tone-mapped.
    pub is_linear: bool,
    /// A folder whose files a model may refer to, besides those under its own.
    pub root: Option<PathBuf>,
    /// The name of one of a model's material variants.
    pub variant: Option<String>,
    /// A lower limit on a model's memory, as in [`model::Options`].
    pub max_decoded_bytes: Option<u64>,
    /// Models, shaders, scene files, images and arrays that are not on the disk.
    pub memory: Memory,
}

impl Settings {
    /// The camera that these give, over the one that is `written` in a scene file.
    pub(crate) fn shared_camera(&self, written: Viewpoint) -> SharedCamera {
        SharedCamera::new(written, self.viewpoint, self.size, self.views.clone())
    }

    /// What the input's models and meshes are read with.
    pub(crate) fn model_options(&self) -> model::Options {
        model::Options {
            time: self.pose.time().or(self.animation.as_ref().map(|_| 0.0)),
            animation: self.animation.clone(),
            root: self.root.clone(),
            variant: self.variant.clone(),
            max_decoded_bytes: self.max_decoded_bytes,
            memory: self.memory.clone(),
        }
    }

    /// The contents of a file, if they are held in memory.
    pub(crate) fn held(&self, path: &Path) -> Option<&[u8]> {
        let mut memories = self.uniforms.iter().map(|given| &given.memory).chain([&self.memory]);
        memories.find_map(|memory| memory.bytes(path)).map(|bytes| bytes.as_slice())
    }

    /// The same, but with a `shader` that is built on the built-in ones moved to the `look`.
    pub(crate) fn with_shader_classified(&self) -> Self {
        let mut settings = self.clone();
        if let Some(path) = settings.shader.take_if(|path| is_material_shader(path, self)) {
            settings.look.material_shader = Some(path);
        }
        settings
    }

    /// The size that takes the place of the input's own.
    pub(crate) fn picture_size(&self) -> Option<UVec2> {
        self.size.or_else(|| self.views.as_ref()?.size(0))
    }

    /// Fails if something is given that `input` would ignore.
    pub(crate) fn check(&self, input: &Input) -> Result<(), &'static str> {
        let look = &self.look;
        let has_materials = self.shader.is_none() && !matches!(input, Input::Shader(_));
        match input {
            Input::SceneFile(_) | Input::Model(_) if self.mesh.is_some() => Err("`--mesh` goes only with a shader"),
            _ if look.environment.is_some() && !has_materials => {
                Err("`--environment` goes only with a model's built-in shaders, or a copy of one")
            }
            Input::SceneFile(_) if look.has_ground_shadow || look.has_wireframe => {
                Err("`--ground-shadow` and `--wireframe` go only with a model, not with a scene file")
            }
            _ if (look.has_ground_shadow || look.has_wireframe) && !has_materials => {
                Err("`--ground-shadow` and `--wireframe` go only with a model's built-in shaders, or a copy of one")
            }
            Input::Shader(_) if look.is_clay => Err("`--clay` goes only with a model"),
            Input::Model(_) => Ok(()),
            _ if self.shader.is_some() || look.material_shader.is_some() => Err("`--shader` goes only with a model"),
            _ if self.camera.is_some() => Err("`--camera` goes only with a model"),
            _ if self.variant.is_some() => Err("`--variant` goes only with a model; a scene file's draw has `variant`"),
            _ if self.normalizes => Err("`--normalize` goes only with a model; a scene file's draw has `normalize`"),
            _ if self.animation.is_some() && self.mesh.is_none() => {
                Err("`--animation` goes only with a model or `--mesh`; a scene file's draw has `animation`")
            }
            _ => Ok(()),
        }
    }
}

/// A moment of a model's animation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pose {
    /// As the file's nodes stand, with no animation.
    #[default]
    Rest,
    /// This many seconds in.
    At(f64),
    /// At each frame's time. The automatic camera takes in the whole animation.
    Playing,
}

impl Pose {
    /// The time that a model is loaded at.
    pub(crate) fn time(self) -> Option<f32> {
        match self {
            Self::Rest => None,
            Self::At(time) => Some(time as f32),
            Self::Playing => Some(0.0),
        }
    }
}

/// A uniform's name and value, parsed from `NAME=VALUE`.
///
/// The value is written as in a scene file, but a list of numbers needs no brackets and a name or path no quotes.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub(crate) name: String,
    pub(crate) value: Node,
    /// The files that the value names, if they are not on the disk.
    memory: Memory,
}

impl Assignment {
    /// One that a program has written. Its matrices go row by row, as those of array libraries do.
    pub fn generated(name: &str, value: &str, memory: Memory) -> Result<Self, String> {
        let document = Document { path: "uniforms".into(), text: format!("{name}={value}"), has_matrices_by_row: true };
        Ok(Self { name: name.to_owned(), value: Node::from_argument(document, name.len() + 1)?, memory })
    }
}

impl PartialEq for Assignment {
    fn eq(&self, other: &Self) -> bool {
        self.value.place == other.value.place && self.memory == other.memory
    }
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, _) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
        let document = Document { path: "--set".into(), text: text.to_owned(), has_matrices_by_row: false };
        let value = Node::from_argument(document, name.len() + 1)?;
        Ok(Self { name: name.trim().to_owned(), value, memory: Memory::default() })
    }
}
