//! The options that choose where a model stands and how it moves.

use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Scene")]
pub struct PlacementArguments {
    /// Centre a model in a cube of side 1 at the origin. Cameras and depths are then in those coordinates
    #[arg(long)]
    pub normalize: bool,
    /// Play one of a glTF file's animations, by its name or its number from 0
    #[arg(long, value_name = "NAME|NUMBER")]
    pub animation: Option<String>,
}
