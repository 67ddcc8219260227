//! Finds the targets whose colour is premultiplied by alpha, and keeps them so in every pixel.
//!
//! Compositing blends and multisample resolves give premultiplied colour, while a clear colour and an unblended draw
//! are straight. A file has one convention for all its pixels, so in such a target these two are premultiplied as they
//! are stored.

use qlpipe_api::BlendFactor::{self, DestinationAlpha, One, SourceAlpha, Zero};
use qlpipe_api::{Blend, BlendComponent, BlendOperation, Clear, ColorTarget, ColorWrites, Load, Samples, Scalar};

use crate::load::State;
use crate::scene::{PassId, ScenePass, SceneTarget, Semantic, TargetId};

/// Sets the [`Semantic`] of each colour target, and changes the clear colours and blend states that must follow.
pub(super) fn premultiply<'a>(
    targets: &mut [SceneTarget],
    passes: &mut [ScenePass],
    draws: impl Iterator<Item = (PassId, &'a mut State)>,
) {
    // For each target, the pass and attachment of its last clear. Nothing drawn before that is saved.
    let mut clears = vec![None; targets.len()];
    for (index, pass) in passes.iter().enumerate() {
        for (slot, &(TargetId(at), load)) in pass.colors.iter().enumerate() {
            // A later clear of a target with layers leaves all but one of them as they were.
            if matches!(load, Load::Clear(_)) && !(targets[at].has_layers() && clears[at].is_some()) {
                clears[at] = Some((index, slot));
            }
        }
    }
    let mut writers: Vec<Vec<(&mut ColorTarget, Samples)>> = targets.iter().map(|_| Vec::new()).collect();
    for (PassId(pass), state) in draws {
        for (&(TargetId(at), _), attachment) in passes[pass].colors.iter().zip(&mut state.targets) {
            if clears[at].is_some_and(|(cleared, _)| cleared <= pass) && !attachment.writes.is_empty() {
                writers[at].push((attachment, state.samples));
            }
        }
    }
    for (at, (target, writers)) in targets.iter_mut().zip(writers).enumerate() {
        let has_alpha = target.format.channels() == 4 && target.format.scalar() == Scalar::F32;
        let Some((pass, slot)) = clears[at].filter(|_| has_alpha) else { continue };
        let Load::Clear(Clear::Float(clear)) = &mut passes[pass].colors[slot].1 else { continue };
        let is_composited = writers.iter().any(|(attachment, _)| composites(attachment.blend));
        let is_resolved = writers.iter().any(|&(_, samples)| samples != Samples::One);
        let stays_opaque = clear.w == 1.0 && writers.iter().all(|(attachment, _)| keeps_opaque(attachment));
        if stays_opaque || !(is_composited || is_resolved) {
            continue;
        }
        target.semantic = Semantic::Premultiplied;
        // Shaders must sample exactly what shaders wrote, and a float target other than the picture may hold data.
        let is_sampled = target.mipmaps.is_some();
        let is_picture = TargetId(at) == TargetId::PICTURE;
        let converts_draws = !is_sampled && (is_picture || target.format.is_packed());
        if converts_draws || is_picture {
            *clear = (clear.truncate() * clear.w.clamp(0.0, 1.0)).extend(clear.w);
        }
        if converts_draws {
            let unblended = writers.into_iter().filter(|(attachment, _)| attachment.blend == Blend::REPLACE);
            unblended.for_each(|(attachment, _)| store_premultiplied(attachment));
        }
    }
}

/// Whether the source is added over, under or to the destination. Other equations, such as a product or a maximum, are
/// arithmetic on whatever the target holds.
fn composites(blend: Blend) -> bool {
    use BlendFactor::{OneMinusSource, OneMinusSource1, OneMinusSource1Alpha, OneMinusSourceAlpha};
    let BlendComponent { source, destination, operation } = blend.color;
    operation == BlendOperation::Add
        && source != Zero
        && matches!(destination, One | OneMinusSource | OneMinusSourceAlpha | OneMinusSource1 | OneMinusSource1Alpha)
}

/// Whether an opaque destination stays opaque, whatever the source.
fn keeps_opaque(attachment: &ColorTarget) -> bool {
    let equations = [Blend::PREMULTIPLIED.alpha, Blend::ADD.alpha, BlendComponent::sum(Zero, One)];
    !attachment.writes.contains(ColorWrites::ALPHA) || equations.contains(&attachment.blend.alpha)
}

/// Has an unblended draw multiply the colour by the alpha that it leaves in the pixel.
fn store_premultiplied(attachment: &mut ColorTarget) {
    attachment.blend.color = if attachment.writes == ColorWrites::ALPHA {
        attachment.writes = ColorWrites::all();
        BlendComponent::sum(Zero, SourceAlpha)
    } else if attachment.writes.contains(ColorWrites::ALPHA) {
        BlendComponent::sum(SourceAlpha, Zero)
    } else {
        BlendComponent::sum(DestinationAlpha, Zero)
    };
}
