//! What to write in Qlang in place of the names, types and attributes of GLSL, WGSL and HLSL.

const ONE_SAMPLER: &str = "leave it out: a texture gets its sampler from the scene file or the pipeline";

/// Qlang's name for a scalar type.
fn scalar(name: &str) -> Option<&'static str> {
    Some(match name {
        "float" | "Float" | "f32" | "half" | "f16" => "F32",
        "double" | "f64" => "F64",
        "int" | "i32" => "I32",
        "uint" | "u32" => "U32",
        "i64" | "int64_t" => "I64",
        "u64" | "uint64_t" => "U64",
        "bool" => "Bool",
        _ => return None,
    })
}

/// The letter before `Vec` or `Texture` in the name of a type that holds such scalars.
fn prefix(component: &str) -> Option<&'static str> {
    Some(match component {
        "" | "f" | "h" | "F32" => "",
        "i" | "I32" => "I",
        "u" | "U32" => "U",
        "Bool" => "B",
        other => return prefix(scalar(other)?),
    })
}

/// Qlang's name for `vec3f`, `float3`, `mat4x4` and their kin. `argument` is what follows in `< >`, or empty.
fn vector_or_matrix(name: &str, argument: &str) -> Option<String> {
    let (stem, rest) = name.split_at(name.find(['2', '3', '4'])?);
    let (size, rest) = rest.split_at(1);
    let square = rest.strip_prefix('x').and_then(|rest| rest.strip_prefix(size));
    match (stem, square.unwrap_or(rest)) {
        ("mat" | "Mat", "" | "f" | "h") => Some(format!("Mat{size}")),
        ("float" | "half", "") if square.is_some() => Some(format!("Mat{size}")),
        _ if square.is_some() => None,
        ("vec" | "Vec", "") => Some(format!("{}Vec{size}", prefix(argument)?)),
        ("vec", suffix) => Some(format!("{}Vec{size}", prefix(suffix)?)),
        (component, "") => Some(format!("{}Vec{size}", prefix(scalar(component)?)?)),
        _ => None,
    }
}

/// Qlang's name for `sampler2D`, `texture_2d` and their kin.
fn texture(name: &str, argument: &str) -> Option<String> {
    if let Some((component, dimension)) = name.split_once("sampler") {
        let dimension = dimension.starts_with(['1', '2', '3', 'C']).then(|| dimension.trim_end_matches("Shadow"))?;
        return Some(format!("{}Texture{dimension}", prefix(component)?));
    }
    let shape = if name == "Texture2D" { "2d" } else { name.strip_prefix("texture_")?.trim_start_matches("depth_") };
    let dimension = match shape {
        "1d" => "1D",
        "2d" => "2D",
        "2d_array" => "2DArray",
        "multisampled_2d" => "2DMS",
        "3d" => "3D",
        "cube" => "Cube",
        "cube_array" => "CubeArray",
        _ => return None,
    };
    Some(format!("{}Texture{dimension}", prefix(argument).unwrap_or_default()))
}

/// For a type that is followed by `<argument`, or for one with no argument if that is empty.
fn type_hint(name: &str, argument: &str, is_type: bool) -> Option<String> {
    if let Some(ty) = vector_or_matrix(name, argument) {
        return Some(if is_type { format!("write `{ty}`") } else { format!("write `{}(...)`", ty.to_lowercase()) });
    }
    if let Some(ty) = texture(name, argument) {
        return Some(format!("write `{ty}`"));
    }
    let element = scalar(argument).map(str::to_owned).or_else(|| vector_or_matrix(argument, ""));
    let element = element.as_deref().unwrap_or("T");
    Some(match name {
        "array" if is_type => {
            format!("write `[{element}; length]`, or `Buffer[{element}]` if the host sets the length")
        }
        "array" => "write `[a, b, c]`, or `[value; length]`".to_owned(),
        "atomic" => format!("write `{element}`: the `atomic_` functions take any integer in a buffer"),
        "StructuredBuffer" | "RWStructuredBuffer" => format!("write `Buffer[{element}]`"),
        "image2D" | "texture_storage_2d" | "RWTexture2D" => "write `Image2D`".to_owned(),
        "image3D" | "texture_storage_3d" | "RWTexture3D" => "write `Image3D`".to_owned(),
        "ptr" => "a parameter is always a copy: return what should change".to_owned(),
        "bitcast" => "write `float_bits_to_uint(x)`, `uint_bits_to_float(x)` or their `int` forms".to_owned(),
        "sampler" | "sampler_comparison" | "SamplerState" | "SamplerComparisonState" => ONE_SAMPLER.to_owned(),
        _ => return None,
    })
}

/// For `name<argument>`, as a type or as a callee.
pub(crate) fn angle_bracket_hint(name: &str, argument: &str, is_type: bool) -> String {
    type_hint(name, argument, is_type).unwrap_or_else(|| match is_type {
        true => format!("generic arguments go in square brackets, as in `{name}[{argument}]`"),
        false => "leave them out: the generic arguments of a call are inferred".to_owned(),
    })
}

/// For a name that is not in scope.
pub(crate) fn name_hint(name: &str, is_type: bool) -> Option<String> {
    match scalar(name) {
        Some(ty) if is_type => Some(format!("write `{ty}`")),
        Some("Bool") => Some("compare it, as in `value != 0`".to_owned()),
        Some(ty) => Some(format!("convert with `value as {ty}`")),
        None => type_hint(name, "", is_type)
            .or_else(|| texture_call(name).map(|call| format!("write `picture.{call}`")))
            .or_else(|| function(name).map(|call| format!("write `{call}`")))
            .or_else(|| stage_variable(name)),
    }
}

/// For an unknown method of a texture.
pub(crate) fn texture_method_hint(name: &str) -> Option<String> {
    texture_call(name).map(|call| format!("write `.{call}`, with no sampler"))
}

fn texture_call(name: &str) -> Option<&'static str> {
    Some(match name {
        "texture" | "texture2D" | "textureCube" | "textureSample" | "tex2D" | "texCUBE" | "Sample" => "sample(uv)",
        "textureSampleBias" | "tex2Dbias" | "SampleBias" => "sample(uv, bias)",
        "textureOffset" => "sample(uv, offset: texels)",
        "textureLod" | "textureSampleLevel" | "tex2Dlod" | "SampleLevel" => "sample_level(uv, level)",
        "textureGrad" | "textureSampleGrad" | "tex2Dgrad" | "SampleGrad" => "sample_grad(uv, ddx, ddy)",
        "textureSampleCompare" | "textureSampleCompareLevel" | "SampleCmp" | "SampleCmpLevelZero" => {
            "sample_compare(uv, reference)"
        }
        "textureGather" | "Gather" => "gather(uv)",
        "textureGatherCompare" | "GatherCmp" => "gather_compare(uv, reference)",
        "texelFetch" | "textureLoad" | "Load" => "fetch(texel)",
        "imageLoad" => "load(texel)",
        "imageStore" | "textureStore" => "store(texel, color)",
        "textureQueryLod" | "CalculateLevelOfDetail" => "lod(uv)",
        "imageSize" | "textureSize" | "textureDimensions" | "GetDimensions" => "size()",
        "textureQueryLevels" | "textureNumLevels" => "levels()",
        "textureSamples" | "textureNumSamples" => "samples()",
        _ => return None,
    })
}

/// Those that differ from Qlang's by more than case and underscores, which a search for near names finds.
fn function(name: &str) -> Option<&'static str> {
    Some(match name {
        "lerp" => "mix",
        "frac" => "fract",
        "rsqrt" => "inverse_sqrt",
        "mad" => "fma",
        "rcp" => "1 / x",
        "fmod" => "x % y",
        "mul" => "a * b",
        "log10" => "log(x) / log(10)",
        "ddx" | "ddx_fine" | "ddx_coarse" | "dpdx" | "dpdxFine" | "dpdxCoarse" | "dFdxFine" | "dFdxCoarse" => "dfdx",
        "ddy" | "ddy_fine" | "ddy_coarse" | "dpdy" | "dpdyFine" | "dpdyCoarse" | "dFdyFine" | "dFdyCoarse" => "dfdy",
        "asfloat" => "uint_bits_to_float",
        "asint" => "float_bits_to_int",
        "asuint" => "float_bits_to_uint",
        "countOneBits" | "countbits" => "bit_count",
        "reverseBits" | "reversebits" => "bitfield_reverse",
        "firstLeadingBit" | "firstbithigh" => "find_msb",
        "firstTrailingBit" | "firstbitlow" => "find_lsb",
        "extractBits" => "bitfield_extract",
        "insertBits" => "bitfield_insert",
        "arrayLength" => "buffer.len()",
        "InterlockedAdd" => "atomic_add",
        "workgroupBarrier" | "storageBarrier" | "memoryBarrierShared" | "GroupMemoryBarrierWithGroupSync" => {
            "barrier()"
        }
        "M_PI" | "pi" => "PI",
        "TWO_PI" | "tau" => "TAU",
        "println" | "printf" => "print(f\"x = {x}\")",
        _ => return None,
    })
}

fn stage_variable(name: &str) -> Option<String> {
    let input = |stage: &str, parameter: &str| format!("give the `@{stage}` function a parameter `@{parameter}`");
    let uniform = |declaration: &str| format!("declare `@uniform static {declaration}`");
    Some(match name {
        "gl_FragCoord" | "fragCoord" => input("fragment", "position pixel: Vec4"),
        "gl_FragColor" | "fragColor" => "return the colour from the `@fragment` function".to_owned(),
        "gl_FragDepth" => "return a struct with a field `@depth depth: F32` from the `@fragment` function".to_owned(),
        "gl_Position" => "return a struct with a field `@position clip: Vec4` from the `@vertex` function".to_owned(),
        "gl_VertexID" | "gl_VertexIndex" => input("vertex", "vertex_index index: I32"),
        "gl_InstanceID" | "gl_InstanceIndex" => input("vertex", "instance_index instance: I32"),
        "gl_FrontFacing" => input("fragment", "front_facing outside: Bool"),
        "gl_PointCoord" => input("fragment", "point_coord point: Vec2"),
        "gl_GlobalInvocationID" => input("compute", "global_id id: UVec3"),
        "gl_LocalInvocationID" => input("compute", "local_id local: UVec3"),
        "gl_LocalInvocationIndex" => input("compute", "local_index local: U32"),
        "gl_WorkGroupID" => input("compute", "workgroup_id group: UVec3"),
        "gl_NumWorkGroups" => input("compute", "workgroup_count groups: UVec3"),
        "iTime" | "u_time" => uniform("time: F32"),
        "iFrame" => uniform("frame: I32"),
        "iResolution" | "u_resolution" => uniform("resolution: Vec2"),
        "iMouse" | "u_mouse" => uniform("mouse: Vec4"),
        "iChannel0" | "iChannel1" | "iChannel2" | "iChannel3" => uniform(&format!("{name}: Texture2D")),
        _ => return None,
    })
}

/// For an unknown attribute. `argument` is its first, if that is a name.
pub(crate) fn attribute_hint(name: &str, argument: &str) -> Option<String> {
    let own = match (name, argument) {
        ("location", _) => {
            let hint = "leave it out: attributes and varyings are matched by name, and colour outputs by their order";
            return Some(hint.to_owned());
        }
        ("group" | "binding", _) => {
            return Some("write `@uniform static name: Type`, which is bound by name".to_owned());
        }
        ("invariant", _) => return Some("leave it out: the same code always gives the same bits".to_owned()),
        ("interpolate", "perspective") => return Some("leave it out: that is the default".to_owned()),
        ("builtin", "frag_depth") => "depth",
        ("builtin", "clip_distances") => "clip_distance",
        ("builtin", "global_invocation_id") => "global_id",
        ("builtin", "local_invocation_id") => "local_id",
        ("builtin", "local_invocation_index") => "local_index",
        ("builtin", "num_workgroups") => "workgroup_count",
        ("builtin", "position" | "vertex_index" | "instance_index" | "front_facing" | "primitive_index")
        | ("builtin", "sample_index" | "sample_mask" | "workgroup_id")
        | ("interpolate", "flat" | "linear") => argument,
        ("noperspective", _) => "linear",
        _ => return None,
    };
    Some(format!("write `@{own}`"))
}

/// For a word that starts a declaration at the top of a file.
pub(crate) fn declaration_hint(word: &str) -> Option<&'static str> {
    Some(match word {
        "uniform" | "cbuffer" | "override" | "Texture2D" | "TextureCube" => "write `@uniform static name: Type`",
        "buffer" | "storage" | "StructuredBuffer" | "RWStructuredBuffer" => {
            "write `@uniform static name: Buffer[Type]`"
        }
        "shared" | "groupshared" | "workgroup" => "write `@workgroup static name: Type`",
        "in" | "out" | "attribute" | "varying" => {
            "a stage's inputs are the parameters of its `@vertex` or `@fragment` function, and its outputs the result"
        }
        "private" => "no variable outside a function can change: pass the value as a parameter",
        "SamplerState" => ONE_SAMPLER,
        "numthreads" => "write `@compute @workgroup_size(x, y, z)`",
        "precision" => "Qlang has no precision qualifiers",
        "alias" | "typedef" => "write `type Name = Type`",
        _ => return None,
    })
}
