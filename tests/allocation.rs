//! Counts what steady frames allocate. The count is the whole process's, so this is a program of its own.

#[path = "../benches/grid/mod.rs"]
mod grid;

use qlpipe::glam::Vec4;
use qlpipe::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<std::alloc::System> = &INSTRUMENTED_SYSTEM;

#[test]
fn steady_frames_allocate_for_no_triangle_and_no_tile() -> Result<()> {
    let threads = Some(std::num::NonZeroUsize::MIN);
    let renderer = Renderer::with_options(Options { threads, cache: CodeCache::Off, ..Options::default() })?;
    let shader = grid::shader("vec4(corner.uv, 0.0, 0.5)")?;
    let texture = Texture::new(&Image::new(1, 1, Format::Rgba8)?, Mipmaps::None)?;
    let opaque = renderer.pipeline(&shader).depth(Depth::LESS);
    let blended = renderer.pipeline(&shader).blend(Blend::ALPHA).samples(Samples::Four);
    for pipeline in [opaque.build()?, blended.build()?] {
        let count = |cells, width, reach: f32| -> Result<usize> {
            let draw = Draw::new(&pipeline).mesh(&grid::grid(cells)).with("picture", &texture)?.with("reach", reach)?;
            let mut image = Image::new(width, 128, Format::Rgba8)?;
            renderer.render(Pass::new().color(&mut image, Vec4::ZERO), [&draw])?;
            let region = Region::new(ALLOCATOR);
            renderer.render(Pass::new().color(&mut image, Vec4::ZERO), [&draw])?;
            Ok(region.change().allocations + region.change().reallocations)
        };
        let least = count(1, 128, 1.0)?;
        assert!(least > 0, "nothing is being counted");
        assert!(count(45, 128, 1.0)? <= least + 1, "for 4,050 triangles");
        assert!(count(45, 128, 300.0)? <= least + 1, "for triangles that need clipping");
        assert!(count(1, 4096, 1.0)? <= least + 1, "for 128 tiles");
    }
    Ok(())
}
