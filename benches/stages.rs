//! Times each stage on a draw that gives the others almost nothing to do. Run it with `cargo bench --bench stages`.

mod grid;

use criterion::{Criterion, Throughput};
use grid::{grid, shader};
use qlpipe::glam::Vec4;
use qlpipe::{
    Blend, CodeCache, Cull, Depth, Draw, Format, Image, Mipmaps, Options, Pass, Renderer, Result, Samples, Shader,
    Texture,
};
use std::hint::black_box;
use std::num::NonZeroUsize;

const SIDE: u32 = 1024;
const RAYMARCH: &str = include_str!("scenes/raymarch.ql");

fn compiling(criterion: &mut Criterion, renderer: &Renderer) -> Result<()> {
    let shader = Shader::compile("raymarch.ql", RAYMARCH)?;
    criterion.bench_function("compile/source to MIR", |bencher| {
        bencher.iter(|| Shader::compile("raymarch.ql", black_box(RAYMARCH)))
    });
    criterion.bench_function("compile/MIR to code", |bencher| bencher.iter(|| renderer.pipeline(&shader).build()));
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).to_owned();
    let cached = Renderer::with_options(Options { cache: CodeCache::Folder(folder), ..Options::default() })?;
    criterion.bench_function("compile/MIR to cached code", |bencher| bencher.iter(|| cached.pipeline(&shader).build()));
    Ok(())
}

fn drawing(criterion: &mut Criterion, renderer: &Renderer) -> Result<()> {
    let plain = shader("vec4(corner.uv, 0.0, 0.5)")?;
    let textured = shader("picture.sample(corner.uv)")?;
    let texture = Texture::new(&Image::new(768, 768, Format::Rgba8)?, Mipmaps::Generate)?;
    let opaque = || renderer.pipeline(&plain).depth(Depth::LESS);
    let cases = [
        ("vertices and culling", opaque().cull(Cull::Front), 512),
        ("set-up and small triangles", opaque(), 512),
        ("large triangles", opaque(), 8),
        ("multisampling", opaque().samples(Samples::Four), 8),
        ("blending", renderer.pipeline(&plain).blend(Blend::ALPHA), 8),
        ("trilinear sampling", renderer.pipeline(&textured), 8),
    ];
    let (mut image, mut group) = (Image::new(SIDE, SIDE, Format::Rgba8)?, criterion.benchmark_group("draw"));
    for (name, pipeline, cells) in cases {
        let draw = Draw::new(&pipeline.build()?).mesh(&grid(cells)).with("picture", &texture)?;
        let (triangles, pixels) = (2 * cells * cells, SIDE * SIDE);
        group.throughput(Throughput::Elements(u64::from(if cells > 8 { triangles } else { pixels })));
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                renderer.render(Pass::new().color(&mut image, Vec4::ZERO), [&draw]).expect("the draw is right")
            });
        });
    }
    Ok(())
}

fn main() -> Result<()> {
    let renderer = Renderer::with_options(Options {
        threads: Some(NonZeroUsize::MIN),
        cache: CodeCache::Off,
        ..Options::default()
    })?;
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    compiling(&mut criterion, &renderer)?;
    drawing(&mut criterion, &renderer)?;
    criterion.final_summary();
    Ok(())
}
