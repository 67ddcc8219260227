//! Says what ten times the triangles, the pixels or the draws cost. Run it with `cargo bench --bench scaling`.

mod grid;

use grid::{grid, shader};
use qlpipe::glam::Vec4;
use qlpipe::{Depth, Draw, Format, Image, Mipmaps, Pass, Renderer, Result, Texture};
use std::time::Instant;

const ROUNDS: usize = 15;

struct Frame {
    image: Image,
    draws: Vec<Draw>,
}

impl Frame {
    fn milliseconds(&mut self, renderer: &Renderer) -> Result<f64> {
        let started = Instant::now();
        renderer.render(Pass::new().color(&mut self.image, Vec4::ZERO), &self.draws)?;
        Ok(started.elapsed().as_secs_f64() * 1000.0)
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> Result<()> {
    let renderer = Renderer::new()?;
    let pipeline = renderer.pipeline(&shader("vec4(corner.uv, 0.0, 1.0)")?).depth(Depth::LESS).build()?;
    let plain =
        Draw::new(&pipeline).with("picture", Texture::new(&Image::new(1, 1, Format::Rgba8)?, Mipmaps::None)?)?;
    let frame = |[width, height]: [u32; 2], draws| -> Result<_> {
        Ok(Frame { image: Image::new(width, height, Format::Rgba8)?, draws })
    };
    let [usual, large] = [[1920, 1080], [6072, 3416]];
    let (fine, small) = (plain.clone().mesh(&grid(500)), plain.clone().mesh(&grid(7)).with("reach", 0.05f32)?);
    let cases = [
        (
            "0.5 to 5 million triangles, as instances",
            frame(usual, vec![fine.clone()])?,
            frame(usual, vec![fine.clone().instances(10)])?,
        ),
        (
            "0.5 to 5 million triangles, as one mesh",
            frame(usual, vec![fine])?,
            frame(usual, vec![plain.clone().mesh(&grid(1582))])?,
        ),
        (
            "2 to 21 million pixels",
            frame(usual, vec![plain.clone().mesh(&grid(50))])?,
            frame(large, vec![plain.mesh(&grid(50))])?,
        ),
        ("5,000 to 50,000 draws", frame(usual, vec![small.clone(); 5000])?, frame(usual, vec![small; 50_000])?),
    ];
    println!("{renderer}, {} threads, medians of {ROUNDS} rounds", renderer.threads());
    for (name, mut less, mut more) in cases {
        let round = |_| Ok([less.milliseconds(&renderer)?, more.milliseconds(&renderer)?]);
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect::<Result<_>>()?;
        let of = |figure: fn(&[f64; 2]) -> f64| median(rounds.iter().map(figure).collect());
        println!(
            "{name:42}{:8.1} ms{:8.1} ms{:6.1}x",
            of(|round| round[0]),
            of(|round| round[1]),
            of(|round| round[1] / round[0])
        );
    }
    Ok(())
}
