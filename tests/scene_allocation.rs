//! Counts the bytes that a scene's steady frames allocate. The count is the whole process's, so this is a program of its own.

use qlpipe::scene::{Error, Frame, Loader, OUTPUT, Settings};
use qlpipe::{CodeCache, Options, Renderer};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<std::alloc::System> = &INSTRUMENTED_SYSTEM;

const FILL: &str = "@fragment fn shade() -> Vec4 { vec4(0.5) }";
const COPY: &str = "@uniform static image: Texture2D\n@fragment fn shade() -> Vec4 { image.fetch(ivec2(0), 0) }";

/// It samples the picture as it blends into it, and then starts samples from its pixels and goes on with them.
const SCENE: &str = "size = [512, 512]\nformat = 'rgba32-float'\npass = [
    { draw.shader = 'fill.ql' },
    { draw = { shader = 'copy.ql', blend = 'alpha', uniforms.image.target = 'output' } },
    { samples = 4, repeat = 2, draw.shader = 'fill.ql' },
]";

#[test]
fn steady_frames_of_several_passes_allocate_no_image() -> Result<(), Error> {
    let folder = tempfile::tempdir()?;
    for (name, text) in [("fill.ql", FILL), ("copy.ql", COPY), ("scene.toml", SCENE)] {
        std::fs::write(folder.path().join(name), text)?;
    }
    let loader = Loader::new(Renderer::with_options(Options { cache: CodeCache::Off, ..Options::default() })?);
    let mut scene = loader.load(&folder.path().join("scene.toml"), &Settings::default())?;
    let bytes = |number| {
        let region = Region::new(ALLOCATOR);
        scene.render(&Frame { number, ..Frame::new(scene.size()) })?;
        scene.image(OUTPUT).map(|_| region.change().bytes_allocated)
    };
    let counts = (0..5).map(bytes).collect::<Result<Vec<_>, _>>()?;
    // Compiling a hot stage again allocates too, in whichever frame that happens.
    let (image, least) = (16 * 512 * 512, counts[2..].iter().min().copied().unwrap_or(0));
    assert!(counts[0] > image && least > 0, "nothing is being counted: {counts:?}");
    assert!(least < image, "{counts:?}");
    Ok(())
}
