//! The graphics pipeline, through the public API. Expected values come from the rules of WebGPU and Vulkan, by
//! arithmetic or from the small models in `scalar_rasterizer` and `scalar_sampler`.

mod blending;
mod clip_distances;
mod compute;
mod coverage;
mod depth_stencil;
mod errors;
mod fast_paths;
mod faults;
mod formats;
mod gallery;
mod host;
mod interpolation;
mod machine_code;
mod multisampling;
mod occlusion;
mod primitives;
mod random_scenes;
mod rasterization;
mod rig;
mod scalar_blender;
mod scalar_codec;
mod scalar_rasterizer;
mod scalar_sampler;
mod spirv;
mod storage_images;
mod stragglers;
mod targets;
mod texture_formats;
mod texture_targets;
mod texture_types;
mod textures;
mod tiers;
mod uniforms;
mod vertex_buffers;
