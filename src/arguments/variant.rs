//! The option that chooses among a model's materials.

#[derive(clap::Args)]
pub struct VariantArguments {
    /// Use one of a glTF file's material variants, which `qlpipe info MODEL` lists
    #[arg(long, value_name = "NAME")]
    pub variant: Option<String>,
}
