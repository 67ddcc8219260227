//! Which samplers are valid.

use crate::error::require;
use crate::{Filters, Result, Sampler, Wrap};

/// Checks the sampler of the texture called `name`.
pub(crate) fn check_sampler(name: &str, sampler: Sampler) -> Result<()> {
    let Sampler { filter, wrap, lod_bias, lod_range: [least, greatest], unnormalized, .. } = sampler;
    let probes = Filters::from(filter).anisotropy;
    require!((1..=16).contains(&probes), "the anisotropy of `{name}` must be from 1 to 16, not {probes}");
    require!(lod_bias.is_finite(), "the level of detail of `{name}` cannot have the bias {lod_bias}");
    require!(
        least.is_finite() && least <= greatest,
        "the level of detail of `{name}` cannot run from {least} to {greatest}"
    );
    require!(
        !unnormalized || wrap.iter().all(|wrap| matches!(wrap, Wrap::Clamp | Wrap::Border)),
        "`{name}` has unnormalized coordinates, so it must clamp or have a border"
    );
    Ok(())
}
