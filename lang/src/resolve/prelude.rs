//! The names that need no declaration, and hints for names from GLSL and from unsupported parts of Qlang.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Resolution, TypeResolution, ValueResolution};
use crate::builtin::Builtin;
use crate::diagnostic::{Diagnostic, unsupported};
use crate::hir::{Module, Name};
use crate::ty::{Container, Primitive, Ty};

/// The built-in types that take no arguments.
pub(crate) fn builtin_types() -> impl Iterator<Item = Ty> {
    let vectors = Primitive::COMPONENTS.into_iter().flat_map(|of| (2..=4).map(move |size| Ty::Vector(of, size)));
    let others = [Ty::void(), Ty::Never].into_iter().chain(qlpipe_mir::TextureType::all().map(Ty::Texture));
    Primitive::ALL.into_iter().map(Ty::Scalar).chain(vectors).chain((2..=4).map(Ty::Matrix)).chain(others)
}

static PRELUDE: LazyLock<HashMap<String, Resolution>> = LazyLock::new(|| {
    let function = |name: &str, builtin| (name.to_owned(), Resolution::Value(ValueResolution::Builtin(builtin)));
    // GLSL writes these as one word, so both spellings are accepted.
    let as_one_word = [("isnan", Builtin::IsNan), ("isinf", Builtin::IsInf), ("faceforward", Builtin::FaceForward)];
    builtin_types()
        .map(|ty| (ty.display(&Module::default()), Resolution::Type(TypeResolution::Builtin(ty))))
        .chain(Container::ALL.map(|(name, it)| (name.to_owned(), Resolution::Type(TypeResolution::Container(it)))))
        .chain(Builtin::functions().map(|builtin| function(builtin.name(), builtin)))
        .chain(as_one_word.map(|(name, builtin)| function(name, builtin)))
        .collect()
});

pub(super) fn lookup(name: &str, in_std: bool) -> Option<Resolution> {
    let intrinsic = || Builtin::intrinsics().find(|builtin| in_std && builtin.name() == name);
    PRELUDE.get(name).cloned().or_else(|| Some(Resolution::Value(ValueResolution::Builtin(intrinsic()?))))
}

pub(super) fn entries() -> impl Iterator<Item = (&'static str, &'static Resolution)> {
    PRELUDE.iter().map(|(name, resolution)| (name.as_str(), resolution))
}

/// The error for an unknown name that means something in another language, or in the part that is left out.
pub(super) fn explain(name: &Name, unknown: &Diagnostic, is_type: bool) -> Option<Diagnostic> {
    let left_out = |what: &str| Some(unsupported(name.span, what));
    let scalar = |ty: &str| if is_type { format!("write `{ty}`") } else { format!("convert with `value as {ty}`") };
    let help = match name.text.as_str() {
        "String" | "Bytes" => return left_out(&format!("`{name}` values are")),
        "Map" | "HashMap" => return left_out("maps are"),
        "Task" => return left_out("tasks are"),
        "none" => "declare an enum for a value that may be absent".to_owned(),
        "self" => "only a method whose first parameter is `self` has one".to_owned(),
        "Self" => "`Self` is known only within an `impl`, `extend` or `trait`".to_owned(),
        "float" | "Float" => scalar("F32"),
        "double" => scalar("F64"),
        "int" => scalar("I32"),
        "uint" => scalar("U32"),
        sampler
            if let Some(dimension) = sampler.strip_prefix("sampler")
                && dimension.starts_with(['1', '2', '3', 'C']) =>
        {
            format!("write `Texture{}`", dimension.trim_end_matches("Shadow"))
        }
        "texture" | "texture2D" | "textureCube" => "write `picture.sample(uv)`".to_owned(),
        "textureLod" => "write `picture.sample_level(uv, level)`".to_owned(),
        "textureGrad" => "write `picture.sample_grad(uv, ddx, ddy)`".to_owned(),
        "textureGather" => "write `picture.gather(uv)`".to_owned(),
        "textureOffset" => "write `picture.sample(uv, offset: texels)`".to_owned(),
        "imageLoad" => "write `picture.load(texel)`".to_owned(),
        "imageStore" => "write `picture.store(texel, color)`".to_owned(),
        "texelFetch" => "write `picture.fetch(texel)`".to_owned(),
        "textureSize" => "write `picture.size()`".to_owned(),
        "gl_FragCoord" | "fragCoord" => "give the `@fragment` function a parameter `@position pixel: Vec4`".to_owned(),
        "gl_FragColor" | "fragColor" => "return the colour from the `@fragment` function".to_owned(),
        "gl_Position" => "return a struct with a field `@position clip: Vec4` from the `@vertex` function".to_owned(),
        "gl_VertexID" => "give the `@vertex` function a parameter `@vertex_index index: I32`".to_owned(),
        "gl_InstanceID" => "give the `@vertex` function a parameter `@instance_index instance: I32`".to_owned(),
        "gl_FrontFacing" => "give the `@fragment` function a parameter `@front_facing outside: Bool`".to_owned(),
        "gl_GlobalInvocationID" => "give the `@compute` function a parameter `@global_id id: UVec3`".to_owned(),
        "gl_LocalInvocationID" => "give the `@compute` function a parameter `@local_id local: UVec3`".to_owned(),
        "gl_LocalInvocationIndex" => "give the `@compute` function a parameter `@local_index local: U32`".to_owned(),
        "gl_WorkGroupID" => "give the `@compute` function a parameter `@workgroup_id group: UVec3`".to_owned(),
        "gl_NumWorkGroups" => "give the `@compute` function a parameter `@workgroup_count groups: UVec3`".to_owned(),
        "workgroupBarrier" | "storageBarrier" | "memoryBarrierShared" => "write `barrier()`".to_owned(),
        "iTime" => "declare `@uniform static time: F32`".to_owned(),
        "iResolution" => "declare `@uniform static resolution: Vec2`".to_owned(),
        "iMouse" => "declare `@uniform static mouse: Vec4`".to_owned(),
        "lerp" => "write `mix`".to_owned(),
        "saturate" => "write `clamp(x, 0.0, 1.0)`".to_owned(),
        "println" | "printf" => "write `print(f\"x = {x}\")`".to_owned(),
        _ => return None,
    };
    Some(unknown.clone().with_help(help))
}
