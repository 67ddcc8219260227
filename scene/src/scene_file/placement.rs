//! Turns each placement of a model in a scene file into a draw for each of its meshes, and does so again for each pose.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use glam::DMat4;
use qlpipe_api::{Shader, did_you_mean};

use super::state::Dynamic;
use crate::error::{Error, Excerpt, Result};
use crate::framing::{Framing, Outline, Sphere};
use crate::load::{Loader, Session, Settings, State};
use crate::model::{Model, Rig};
use crate::model_pass::{Backdrop, FixedState, ModelDraws, PassSetup, Shading};
use crate::node::Node;
use crate::scene::{DrawGroup, EntryId, GivenUniforms, PassId, ScenePass, ShaderSpace};

/// What a model's materials are given to.
pub(super) enum ModelShader {
    BuiltIn,
    /// A user's shader that is built on the built-in modules, compiled with the sample `variant.ql`.
    Material(Shader),
    Custom(Shader),
}

impl ModelShader {
    pub fn users(&self) -> Option<&Shader> {
        match self {
            Self::BuiltIn => None,
            Self::Material(shader) | Self::Custom(shader) => Some(shader),
        }
    }
}

/// One use of a model in one pass.
pub(super) struct Placement {
    pub pass: PassId,
    pub entry: EntryId,
    pub origin: Option<Excerpt>,
    /// From the file's coordinates.
    pub to_world: DMat4,
    pub shader: ModelShader,
    /// The user's values for each shader file. The variants of a file have the same uniforms.
    pub given: HashMap<PathBuf, Arc<GivenUniforms>>,
    pub state: State,
    pub fixed: FixedState,
    pub dynamic: Dynamic,
    /// As in [`PassSetup`].
    pub tone_maps: bool,
    pub encodes_srgb: bool,
    /// What the glass in its pass refracts, and the pass that draws that.
    pub backdrop: Option<(Backdrop, PassId)>,
    /// The pass that draws its dataset maps.
    pub maps: Option<PassId>,
    /// As in [`PassSetup`].
    pub first_id: u32,
}

impl Placement {
    /// Whether it is shaded by the built-in modules.
    pub fn is_lit(&self) -> bool {
        !matches!(self.shader, ModelShader::Custom(_))
    }

    /// The passes that it draws in: its own, that of its backdrop, and that of its maps.
    fn passes(&self) -> impl Iterator<Item = PassId> + use<> {
        std::iter::once(self.pass).chain(self.backdrop.map(|(_, pass)| pass)).chain(self.maps)
    }

    /// One for each of its [`passes`](Self::passes).
    fn setups(&self, space: ShaderSpace) -> impl Iterator<Item = PassSetup<'_>> {
        let shading = match &self.shader {
            ModelShader::Custom(shader) => Shading::Custom(shader),
            shader => Shading::Materials(shader.users().map(Shader::path)),
        };
        let own = PassSetup {
            to_space: space.matrix() * self.to_world,
            fixed: self.fixed,
            tone_maps: self.tone_maps,
            encodes_srgb: self.encodes_srgb,
            backdrop: self.backdrop.map(|(backdrop, _)| backdrop),
            first_id: self.first_id,
            ..PassSetup::new(shading, self.state.clone())
        };
        let (behind, maps) = (own.for_backdrop(), self.maps.map(|_| own.for_maps()));
        std::iter::once(own).chain(behind).chain(maps)
    }
}

/// All the placements of one model in one pose.
pub(super) struct PlacedModel {
    loader: Loader,
    settings: Arc<Settings>,
    space: ShaderSpace,
    placements: Vec<Placement>,
    draws: ModelDraws,
}

impl PlacedModel {
    pub fn new(loader: &Loader, settings: &Arc<Settings>, space: ShaderSpace, placements: Vec<Placement>) -> Self {
        Self { loader: loader.clone(), settings: settings.clone(), space, placements, draws: ModelDraws::default() }
    }

    /// The draws for [`fill`](Self::fill). `read` gives the values that the placement at a position has for a shader, the
    /// first time that they are needed.
    pub fn draws(
        &mut self,
        model: Model,
        read: &mut dyn FnMut(usize, &Shader) -> Result<GivenUniforms>,
    ) -> Result<Vec<DrawGroup>> {
        let mut given: Vec<_> = self.placements.iter_mut().map(|it| std::mem::take(&mut it.given)).collect();
        let placements = self.placements.iter().enumerate();
        let (owners, setups): (Vec<_>, Vec<_>) =
            placements.flat_map(|(index, it)| it.setups(self.space).map(move |setup| (index, setup))).unzip();
        let mut uniforms = |setup: usize, shader: &Shader| {
            let (index, path) = (owners[setup], shader.path());
            let known = given[index].get(path).cloned().map_or_else(|| read(index, shader).map(Arc::new), Ok)?;
            Ok(given[index].entry(path.to_owned()).or_insert(known).clone())
        };
        let groups =
            self.draws.draws(&Session::new(&self.loader, &self.settings), &mut uniforms, Cow::Owned(model), &setups);
        self.placements.iter_mut().zip(given).for_each(|(placement, given)| placement.given = given);
        groups
    }

    /// Puts the draws into their passes, in place of those of any earlier pose.
    pub fn fill(&self, groups: Vec<DrawGroup>, passes: &mut [ScenePass]) {
        let places = self.placements.iter().flat_map(|placement| placement.passes().map(move |pass| (placement, pass)));
        for ((placement, pass), mut group) in places.zip(groups) {
            // Glass looks its backdrop up by clip position, so that is drawn with no viewport.
            let is_map = placement.maps == Some(pass);
            for draw in group.draws.iter_mut().filter(|_| pass == placement.pass || is_map) {
                if is_map {
                    draw.set_default("unit_length", self.space.unit as f32);
                }
                (draw.draw, draw.origin) = (placement.dynamic.apply(draw.draw.clone()), placement.origin.clone());
            }
            passes[pass.0].set_entry(placement.entry, group);
        }
    }

    /// Fails if the placement at this position sets a uniform that none of its shaders has.
    pub fn check_names(&self, index: usize, written: &[(String, Node)], passes: &[ScenePass]) -> Result<()> {
        let (pass, entry) = (&passes[self.placements[index].pass.0], self.placements[index].entry);
        let shaders = || pass.draws[pass.entry(entry)].iter().map(|draw| draw.draw.pipeline().shader());
        let names = || shaders().flat_map(|shader| shader.uniforms().chain(shader.buffers())).map(|(name, _)| name);
        let Some((name, node)) = written.iter().find(|(name, _)| names().all(|own| own != name)) else { return Ok(()) };
        let hint = did_you_mean(name, names());
        Err(node.key_error(format_args!("none of the model's shaders has a uniform `{name}`{hint}")))
    }

    /// `times` is the part of the animation that plays from the scene's time 0.
    pub fn animated(self, rig: Rig, times: Range<f32>, loaded: (Framing, f32)) -> AnimatedModel {
        AnimatedModel { placed: self, rig, times, loaded }
    }
}

pub(super) struct AnimatedModel {
    placed: PlacedModel,
    rig: Rig,
    times: Range<f32>,
    /// The pose that was loaded, and its time in the animation.
    loaded: (Framing, f32),
}

impl AnimatedModel {
    /// How long it moves for, from the scene's time 0.
    pub fn duration(&self) -> f32 {
        (self.times.end - self.times.start).max(0.0)
    }

    /// For each placement, the sphere and the outline of the whole animation in the world.
    pub fn swept(&self) -> Result<Vec<(Sphere, Outline)>> {
        let (sphere, outline) = self.rig.swept(self.loaded.0, self.loaded.1)?;
        let outline = Outline::of(outline.points().to_vec(), 8 * Outline::MAX_POINTS / self.placed.placements.len());
        let place = |it: &Placement| Some((sphere.transformed(it.to_world)?, outline.transformed(it.to_world)));
        Ok(self.placed.placements.iter().filter_map(place).collect())
    }

    pub fn pose(&mut self, time: f32, passes: &mut [ScenePass]) -> Result<()> {
        let model = self.rig.pose(self.times.start + time)?;
        // Every pose has the same materials, so the first has read the values for all the shaders.
        let groups = self.placed.draws(model, &mut |_, shader| Err(Error::new(shader.path(), "it has no uniforms")))?;
        self.placed.fill(groups, passes);
        Ok(())
    }
}
