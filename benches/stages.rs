//! Times each stage on a draw that gives the others almost nothing to do. Run it with `cargo bench --bench stages`.

use criterion::{Criterion, Throughput};
use qlpipe::glam::{Vec2, Vec4, vec2};
use qlpipe::{
    Blend, CodeCache, Cull, Depth, Draw, Format, Image, Mesh, Mipmaps, Options, Pass, Renderer, Result, Samples,
    Shader, Texture, Topology,
};
use std::hint::black_box;
use std::num::NonZeroUsize;

const SIDE: u32 = 1024;
const RAYMARCH: &str = include_str!("scenes/raymarch.ql");
const FLAT: &str = "
    @uniform static picture: Texture2D
    struct Corner { @position clip: Vec4, uv: Vec2 }
    @vertex fn place(position: Vec2) -> Corner { Corner { clip: vec4(position, 0.5, 1.0), uv: position } }
    @fragment fn shade(corner: Corner) -> Vec4 { COLOR }
";

/// The whole image, as that many squares along each side.
fn grid(cells: u32) -> Mesh {
    let corner =
        |at: u32| vec2((at % (cells + 1)) as f32, (at / (cells + 1)) as f32) * (2.0 / cells as f32) - Vec2::ONE;
    let square = |cell: u32| [0, 1, cells + 2, 0, cells + 2, cells + 1].map(|step| cell + cell / cells + step);
    let corners: Vec<_> = (0..(cells + 1).pow(2)).map(corner).collect();
    Mesh::new(Topology::Triangles)
        .attribute("position", &corners)
        .indices(&(0..cells * cells).flat_map(square).collect::<Vec<_>>())
}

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
    let plain = Shader::compile("plain.ql", &FLAT.replace("COLOR", "vec4(corner.uv, 0.0, 0.5)"))?;
    let textured = Shader::compile("textured.ql", &FLAT.replace("COLOR", "picture.sample(corner.uv)"))?;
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
