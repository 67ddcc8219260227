//! Collects the state of a pipeline, and checks it against the shader.

use crate::compiler::Compiler;
use crate::error::require;
use crate::resource::{check_sampler, check_storage_format};
use crate::{
    Blend, ColorTarget, Cull, Depth, DepthBias, Error, Format, HostFunctions, LogicOp, Machine, Pipeline,
    Rasterization, Result, Sampler, Samples, Scalar, Shader, Stencil, Type, did_you_mean,
};
use qlpipe_jit::Specification;
use qlpipe_jit::format::Usage;
use qlpipe_jit::state::{PipelineState, TextureState};
use qlpipe_lang::{Code, Diagnostic};
use qlpipe_mir::{AttributeId, ResourceId};
use qlpipe_raster::HostBinding;
use std::collections::BTreeMap;

/// The most colour targets that a pipeline can have.
const MAX_TARGETS: usize = 8;

/// The state of a [`Pipeline`] that is yet to be compiled.
///
/// Until told otherwise it has an [`Rgba8`](Format::Rgba8) target for each output, one sample, no blending, culling,
/// depth or stencil, and 8-bit textures with the default [`Sampler`].
#[must_use]
pub struct PipelineBuilder<'a> {
    compiler: &'a Compiler,
    shader: Shader,
    state: PipelineState,
    targets: Option<Vec<ColorTarget>>,
    blend: Option<Blend>,
    textures: Vec<(String, Format, Sampler)>,
    attributes: Vec<(String, Format)>,
    rasterization: Rasterization,
    host_functions: HostFunctions,
}

impl<'a> PipelineBuilder<'a> {
    pub(super) fn new(compiler: &'a Compiler, shader: &Shader) -> Self {
        Self {
            compiler,
            shader: shader.clone(),
            state: PipelineState::default(),
            targets: None,
            blend: None,
            textures: Vec::new(),
            attributes: Vec::new(),
            rasterization: Rasterization::default(),
            host_functions: HostFunctions::new(),
        }
    }

    /// Sets the colour targets, one for each output in order, as [`Format`]s or in full. With none, the pipeline
    /// draws only depth and stencil.
    pub fn targets(self, targets: impl IntoIterator<Item: Into<ColorTarget>>) -> Self {
        Self { targets: Some(targets.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets the blending of every target.
    pub fn blend(self, blend: Blend) -> Self {
        Self { blend: Some(blend), ..self }
    }

    /// Sets how many samples each pixel has. All draws of a pass must agree.
    pub fn samples(mut self, samples: Samples) -> Self {
        self.state.samples = samples;
        self
    }

    /// Sets the samples that fragments may write, with a bit for each. The default is all of them.
    pub fn sample_mask(mut self, mask: u32) -> Self {
        self.state.disabled_samples = !mask;
        self
    }

    /// Sets whether a fragment covers only a share of a pixel's samples: the nearest to its first output's alpha.
    pub fn alpha_to_coverage(mut self, is_enabled: bool) -> Self {
        self.state.alpha_to_coverage = is_enabled;
        self
    }

    /// Sets the depth test, or with `None` turns it off.
    pub fn depth(mut self, depth: impl Into<Option<Depth>>) -> Self {
        self.state.depth = depth.into();
        self
    }

    /// Sets what is added to the depth of triangles.
    pub fn depth_bias(self, depth_bias: DepthBias) -> Self {
        Self { rasterization: Rasterization { depth_bias, ..self.rasterization }, ..self }
    }

    /// Sets the stencil test, or with `None` turns it off.
    pub fn stencil(mut self, stencil: impl Into<Option<Stencil>>) -> Self {
        self.state.stencil = stencil.into();
        self
    }

    /// Sets which triangles are not drawn.
    pub fn cull(self, cull: Cull) -> Self {
        Self { rasterization: Rasterization { cull, ..self.rasterization }, ..self }
    }

    /// Sets the whole state of the rasterizer, culling and the depth bias included.
    pub fn rasterization(self, rasterization: Rasterization) -> Self {
        Self { rasterization, ..self }
    }

    /// Sets what combines a fragment's bits with those of each integer or normalised target. No target then blends.
    pub fn logic_op(mut self, logic_op: impl Into<Option<LogicOp>>) -> Self {
        self.state.logic_op = logic_op.into();
        self
    }

    /// Sets whether each output's alpha becomes 1, after alpha to coverage has used it.
    pub fn alpha_to_one(mut self, is_enabled: bool) -> Self {
        self.state.alpha_to_one = is_enabled;
        self
    }

    /// Says what format the texture called `name` will have, and how to sample it. The code for that is ready
    /// when the pipeline is built, and the code for any other texture is compiled when a draw first uses one.
    pub fn texture(mut self, name: &str, format: Format, sampler: Sampler) -> Self {
        self.textures.push((name.to_owned(), format, sampler));
        self
    }

    /// Says what format the attribute called `name` will have in a [`BorrowedMesh`](crate::BorrowedMesh). Components
    /// that the format lacks are 0, or 1 for the fourth.
    pub fn attribute(mut self, name: &str, format: Format) -> Self {
        self.attributes.push((name.to_owned(), format));
        self
    }

    /// Sets what the shader's extern declarations are bound to.
    pub fn host_functions(self, host_functions: &HostFunctions) -> Self {
        Self { host_functions: host_functions.clone(), ..self }
    }

    /// Checks the state against the shader, and compiles them.
    pub fn build(self) -> Result<Pipeline> {
        let (state, bindings) = (self.checked_state()?, self.host_functions.bind(&self.shader)?);
        let code = self.compiler.compile(&self.shader, state, bindings)?;
        Ok(Pipeline::new(self.shader, code, self.rasterization))
    }

    /// Hands the code generator's input to `generate`, for tools that show the code instead of running it.
    pub fn generate<T>(
        &self,
        machine: Machine,
        generate: impl FnOnce(Specification<'_>) -> Result<T, qlpipe_jit::Error>,
    ) -> Result<T> {
        let state = self.checked_state()?;
        let imports = &HostBinding::imports(&self.host_functions.bind(&self.shader)?);
        generate(Specification { shader: self.shader.mir(), state: &state, imports, machine })
            .map_err(|error| self.shader.jit_error(error))
    }

    fn checked_state(&self) -> Result<PipelineState> {
        self.rasterization.check()?;
        let has_alpha = self.shader.mir().outputs.values().next().is_some_and(|first| first.scalar == Scalar::F32);
        require!(has_alpha || !self.state.alpha_to_coverage, "alpha to coverage needs a first output of floats");
        Ok(PipelineState {
            targets: self.checked_targets()?,
            textures: self.checked_textures()?,
            attributes: self.checked_attributes()?,
            ..self.state.clone()
        })
    }

    fn checked_attributes(&self) -> Result<BTreeMap<AttributeId, Format>> {
        let attributes = &self.shader.mir().attributes;
        let check = |&(ref name, format): &(String, Format)| {
            let Some((id, attribute)) = attributes.iter().find(|(_, attribute)| attribute.name == *name) else {
                let hint = did_you_mean(name, attributes.values().map(|attribute| attribute.name.as_str()));
                return Err(Error::Invalid(format!("the shader has no attribute `{name}`{hint}")));
            };
            require!(format.supports(Usage::VERTEX), "the attribute `{name}` cannot have the format {format:?}");
            if attribute.scalar != format.scalar() || attribute.components > 4 {
                let (wanted, declared, given) = (attribute.components, attribute.scalar, format.scalar());
                let message =
                    format!("the shader takes {wanted} {declared} for `{name}`, but {format:?} gives up to 4 {given}");
                return Err(self.shader.error(Diagnostic::error(Code::Stage, attribute.span, message)));
            }
            Ok((id, format))
        };
        self.attributes.iter().map(check).collect()
    }

    fn checked_targets(&self) -> Result<Vec<ColorTarget>> {
        let outputs = &self.shader.mir().outputs;
        let default_count = if self.blend.is_some_and(Blend::has_second_source) { 1 } else { outputs.len() };
        let mut targets = self.targets.clone().unwrap_or_else(|| vec![ColorTarget::default(); default_count]);
        targets.iter_mut().for_each(|target| target.blend = self.blend.unwrap_or(target.blend));

        let (count, given) = (targets.len(), outputs.len());
        require!(count <= MAX_TARGETS, "a pipeline cannot have {count} colour targets: the most is {MAX_TARGETS}");
        if targets.iter().any(|target| target.blend.has_second_source()) {
            let fits = count == 1 && given == 2 && outputs.values().all(|output| output.scalar == Scalar::F32);
            require!(
                fits,
                "blending with a second source takes one target and two float outputs, not {count} and {given}"
            );
        } else {
            require!(
                count == 0 || count == given,
                "the pipeline has {count} colour targets, but the shader has {given} outputs"
            );
        }
        for (index, (&ColorTarget { format, blend, .. }, output)) in targets.iter().zip(outputs.values()).enumerate() {
            require!(format.is_color(), "colour target {index} cannot have the format {format:?}");
            let can_blend = format.scalar() == Scalar::F32 || blend == Blend::REPLACE;
            require!(can_blend, "colour target {index} has the integer format {format:?}, which cannot blend");
            if output.scalar != format.scalar() {
                let (name, own, wanted) = (&output.name, output.scalar, format.scalar());
                let message =
                    format!("the output `{name}` holds {own}, but its target's format {format:?} takes {wanted}");
                return Err(self.shader.error(Diagnostic::error(Code::Stage, output.span, message)));
            }
        }
        Ok(targets)
    }

    fn checked_textures(&self) -> Result<BTreeMap<ResourceId, TextureState>> {
        for (name, ..) in &self.textures {
            let ty = self.shader.uniform_type(name)?;
            require!(matches!(ty, Type::Texture(_)), "`{name}` has type {ty}, so it takes no sampler");
        }
        let mut states = BTreeMap::new();
        for (id, resource) in self.shader.mir().resources.iter() {
            let (name, &Type::Texture(ty)) = (&resource.name, &resource.ty) else { continue };
            let default = if ty.scalar == Scalar::F32 { Format::Rgba8 } else { Format::of_words(ty.scalar, 1) };
            let given = self.textures.iter().rfind(|(own, ..)| own == name);
            let (format, sampler) =
                given.map_or((default, Sampler::default()), |&(_, format, sampler)| (format, sampler));
            require!(format.scalar() == ty.scalar, "`{name}` is a {ty}, so it cannot have the format {format:?}");
            if ty.is_storage {
                check_storage_format(name, format)?;
            }
            check_sampler(name, sampler)?;
            states.insert(id, TextureState::new(ty.dimension, format.for_sampling(), sampler));
        }
        Ok(states)
    }
}
