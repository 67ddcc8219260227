//! Quickly made code, and the optimised code that replaces it.

use crate::rig::*;
use qlpipe::glam::vec4;
use qlpipe::*;

#[test]
fn optimised_stages_replace_quick_ones_with_the_same_picture_and_are_kept_for_the_next_process() {
    let shader = shader(&["@uniform static steps: I32 = 5
        @vertex fn place(position: Vec4) -> Vec4 { position }
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            var sums = [0.0; 4]
            for step in 0..steps + pixel.y as I32 { sums[step % 4] += pixel.x }
            vec4(sums[0], sums[1], sums[2], sums[3])
        }"]);
    let folder = tempfile::tempdir().unwrap();
    let entries = || std::fs::read_dir(folder.path().join("code")).unwrap().count();
    for is_first in [true, false] {
        let options = Options { cache: CodeCache::Folder(folder.path().to_owned()), ..Options::default() };
        let renderer = Renderer::with_options(options).unwrap();
        let draws = [Draw::new(&float_pipeline(&renderer, &shader).build().unwrap()).mesh(&sheet(0.5))];
        assert_eq!(entries(), if is_first { 1 } else { 3 });
        for _ in 0..2 {
            assert_pixels(&render(&renderer, [70, 9], &draws), 0.0, |x, y| {
                let sum = |slot: u32| (8 + y - slot).div_euclid(4) as f32 * (x as f32 + 0.5);
                vec4(sum(0), sum(1), sum(2), sum(3))
            });
            renderer.optimize_at_once();
        }
        assert_eq!((entries(), renderer.compilations()), (3, 1));
    }
}

/// Unrolling shows that nothing discards, and gives the counter's terms operands from the prologue.
#[test]
fn an_unrolled_stage_keeps_the_schedule_and_the_prologue_of_the_quick_one() {
    let shader = shader(&["@uniform static base: I32 = 2
        @vertex fn place(position: Vec4) -> Vec4 { position }
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            var sum = 0
            for step in 0..3 {
                if step > 5 { discard() }
                sum += (3 * base + 1 + step) * pixel.x as I32
            }
            vec4(sum as F32)
        }"]);
    let renderer = Renderer::with_options(Options { cache: CodeCache::Off, ..Options::default() }).unwrap();
    let draws = [Draw::new(&float_pipeline(&renderer, &shader).build().unwrap()).mesh(&sheet(0.5))];
    for _ in 0..2 {
        assert_pixels(&render(&renderer, [70, 9], &draws), 0.0, |x, _| glam::Vec4::splat(24.0 * x as f32));
        renderer.optimize_at_once();
    }
}
