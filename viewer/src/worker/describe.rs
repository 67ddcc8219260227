//! What the event thread needs to know of a scene, which stays with the worker.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use qlpipe_api::{Hint, Renderer, Type, Value, Width};
use qlpipe_scene::Scene;

use super::Message;

/// The uniforms that a scene fills in from its camera.
const CAMERA: [&str; 3] = ["eye", "view", "projection"];

pub(crate) struct Description {
    pub input: PathBuf,
    /// The renderer string.
    pub renderer: String,
    pub width: Width,
    pub threads: usize,
    pub is_animated: bool,
    pub has_feedback: bool,
    /// Whether its model or one of its meshes has an animation.
    pub has_animation: bool,
    /// The length of that animation, if nothing else moves, so that time can wrap round there.
    pub period: Option<f64>,
    pub reads_mouse: bool,
    pub reads_camera: bool,
    pub prints: bool,
    pub controls: Vec<Control>,
    pub warnings: Vec<Message>,
}

/// A uniform that the panel can change, in all the draws that declare it.
pub(crate) struct Control {
    pub name: String,
    pub ty: Type,
    pub hint: Hint,
    /// What the files give it, in the first of those draws.
    pub value: Value,
    /// Whether another draw has another value.
    pub is_mixed: bool,
}

impl Description {
    pub(super) fn new(input: &Path, scene: &Scene, renderer: &Renderer) -> Self {
        Self {
            input: input.to_owned(),
            renderer: renderer.to_string(),
            width: renderer.machine().width,
            threads: renderer.threads(),
            is_animated: scene.is_animated() || scene.duration().is_some(),
            has_feedback: scene.has_feedback(),
            has_animation: scene.duration().is_some(),
            period: scene.duration().filter(|_| !scene.has_timed_shaders()),
            reads_mouse: scene.reads("mouse"),
            reads_camera: CAMERA.iter().any(|name| scene.reads(name))
                || scene.uniforms().any(|(_, ty)| *ty == Type::Matrix(4)),
            prints: scene.shaders().any(|shader| !shader.mir().module.formats.is_empty()),
            controls: controls(scene),
            warnings: scene.warnings().iter().map(|warning| Message::new(|style| warning.render(style))).collect(),
        }
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        self.controls.iter().find(|control| control.name == name).map(|control| &control.value)
    }
}

fn controls(scene: &Scene) -> Vec<Control> {
    let (mut controls, mut positions) = (Vec::<Control>::new(), HashMap::new());
    for (shader, name, ty, value) in scene.adjustable_uniforms() {
        let at = *positions.entry(name).or_insert(controls.len());
        match controls.get_mut(at) {
            Some(control) => control.is_mixed |= control.value != value,
            None => {
                let mut hint = shader.hint(name);
                hint.is_linear |= scene.encodes_srgb();
                controls.push(Control { name: name.to_owned(), ty: ty.clone(), hint, value, is_mixed: false });
            }
        }
    }
    // No one value could suit a name that has two types.
    controls.retain(|control| scene.uniforms().all(|(name, ty)| name != control.name || *ty == control.ty));
    controls
}
