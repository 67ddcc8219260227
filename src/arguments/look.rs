//! The options for how a model is lit and presented.

use std::path::PathBuf;

use clap::Args;
use qlpipe::glam::DVec3;
use qlpipe::scene::Look;

/// Without them, a model has its own materials and stands in the built-in studio.
#[derive(Args)]
#[command(next_help_heading = "Shading")]
pub struct LookArguments {
    /// Light a model with an equirectangular image, such as an .hdr or .exr file [default: the built-in studio]
    #[arg(long, value_name = "FILE")]
    environment: Option<PathBuf>,
    /// Cast a soft shadow on an invisible ground under a model
    #[arg(long)]
    ground_shadow: bool,
    /// Draw the edges of a model's triangles over it
    #[arg(long)]
    wireframe: bool,
    /// Replace a model's materials with matt grey
    #[arg(long)]
    clay: bool,
}

impl LookArguments {
    /// `up` is the world's vertical, if one was given.
    pub fn look(&self, up: Option<DVec3>) -> Look {
        Look {
            environment: self.environment.clone(),
            up,
            has_ground_shadow: self.ground_shadow,
            has_wireframe: self.wireframe,
            is_clay: self.clay,
            material_shader: None,
        }
    }
}
