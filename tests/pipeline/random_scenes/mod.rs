//! Random triangles under random states, against the scalar rasterizer.
//!
//! `QLPIPE_SCENES=FIRST..END` chooses the seeds for each sample count. With `--nocapture` a run prints what it held.

mod case_counts;
mod combinations;
mod figures;
mod scene;
mod states;

use crate::rig::*;
use case_counts::CaseCounts;
use qlpipe::glam::Vec4;
use qlpipe::*;
use scene::{Scene, Start};
use states::{STATES, pipeline};
use std::ops::Range;

/// The colour, depth and stencil images that a renderer leaves. `filler` goes between the draws of some scenes.
fn render(renderer: &Renderer, pipelines: &[Pipeline], filler: &Mesh, scene: &Scene) -> [Image; 3] {
    let mut draws = Vec::new();
    for (index, (state, settings, mesh)) in scene.draws.iter().enumerate() {
        let draw = Draw::new(&pipelines[*state]).mesh(mesh);
        draws.push(draw.stencil_reference(settings.reference).scissor(settings.scissor));
        if scene.seed.is_multiple_of(5) && index % 5 == 1 {
            draws.push(Draw::new(&pipelines[1]).mesh(filler).instances(65));
        }
    }
    let mut images = scene.images.clone();
    let ([color, depth, stencil], clear) = (&mut images, scene.clear);
    let pass = match scene.start {
        Start::Kept => Pass::new().color(color, Load::Keep).depth(depth, Load::Keep).stencil(stencil, Load::Keep),
        Start::Cleared => {
            Pass::new().color(color, clear.0).depth(depth, Load::Clear(clear.1)).stencil(stencil, Load::Clear(clear.2))
        }
        Start::ColorOnly => Pass::new().color(color, clear.0).clear_depth(clear.1).clear_stencil(clear.2),
    };
    renderer.render(pass, &draws).unwrap();
    images
}

/// Returns how many pixels had one right colour, to within a step of a channel.
fn compare(scene: &Scene, [color, depth, stencil]: &[Image; 3], machine: Machine) -> usize {
    let (mut certain, (seed, start, [width, height])) = (0, (scene.seed, scene.start, scene.expected.size));
    for (index, (found, samples)) in colors(color).into_iter().zip(&scene.expected.pixels).enumerate() {
        if samples.iter().any(|sample| sample.is_doubtful) {
            continue;
        }
        let mean = samples.iter().map(|sample| sample.color.value).sum::<Vec4>() / samples.len() as f32;
        let error = samples.iter().map(|sample| sample.color.error).sum::<Vec4>() / samples.len() as f32;
        let (found, depth, stencil) = (255.0 * found, f64::from(depth.floats()[index]), stencil.words()[index]);
        let first = &samples[0];
        let has_rest = (depth - first.depth.value).abs() <= first.depth.error && stencil == u32::from(first.stencil);
        assert!(
            (found - mean).abs().cmple(error + 0.501).all() && (has_rest || start == Start::ColorOnly),
            "pixel {},{} of scene {seed} ({width}x{height}, {start:?}, states {:?}) on {machine:?}\n\
            has {found}, depth {depth} and stencil {stencil}, not {samples:?}",
            index as u32 % width,
            index as u32 / width,
            scene.draws.iter().map(|draw| draw.0).collect::<Vec<_>>(),
        );
        certain += usize::from(error.max_element() <= 1.0);
    }
    certain
}

fn chosen_seeds() -> Option<Range<u64>> {
    let range = std::env::var("QLPIPE_SCENES").ok()?;
    let (first, end) = range.split_once("..").expect("QLPIPE_SCENES is FIRST..END");
    Some(first.parse().unwrap()..end.parse().unwrap())
}

fn check(samples: Samples, count: u64) {
    // Enough empty triangles to end a batch.
    let filler = mesh(Topology::Triangles, &[Vec4::W]).attribute("color", &[Vec4::ONE]).attribute("shade", &[0f32]);
    let filler = filler.indices(&[0u16; 3 * 4096]);
    let renderers = renderers_with(&Options::default());
    let pipelines = |renderer| STATES.iter().map(|state| pipeline(renderer, state, samples)).collect();
    let pipelines: Vec<Vec<_>> = renderers.iter().map(pipelines).collect();
    let (mut counts, mut certain, mut all) = (CaseCounts::default(), 0, 0);
    for seed in chosen_seeds().unwrap_or(0..count) {
        let (scene, mut first) = (Scene::new(seed, samples, &mut counts), None);
        for (renderer, pipelines) in renderers.iter().zip(&pipelines) {
            let (images, machine) = (render(renderer, pipelines, &filler, &scene), renderer.machine());
            if first.as_ref() != Some(&images) {
                certain += compare(&scene, &images, machine);
                assert!(first.replace(images).is_none(), "scene {seed} on {machine:?} differs from the first shape's");
            }
        }
        all += scene.expected.pixels.len();
    }
    println!("{samples:?}: {certain} of {all} pixels were certain. {counts:#?}");
    if chosen_seeds().is_none_or(|seeds| seeds.count() >= 100) {
        assert!(certain * 10 > all * 9, "only {certain} of {all} pixels were certain");
        assert!(counts.missing().is_empty(), "the scenes have no {:?}", counts.missing());
    }
}

#[test]
fn with_one_sample() {
    check(Samples::One, 96);
}

#[test]
fn with_four_samples() {
    check(Samples::Four, 48);
}

#[test]
fn with_eight_samples() {
    check(Samples::Eight, 32);
}
