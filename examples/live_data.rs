//! A shader reads live host data through a callback: a bar chart of readings that change between frames.
//!
//! Nothing is uploaded and nothing is compiled again. Run it with `cargo run --example live_data`.

use std::sync::{Arc, RwLock};

use qlpipe::glam::Vec4;
use qlpipe::{Draw, Format, HostFunctions, Image, Pass, Renderer, Shader};

const CHANNELS: usize = 48;
const ROWS: u32 = 6;

const SOURCE: &str = r#"
    extern "c" fn reading(channel: U32) -> F32

    @uniform static rows: F32

    @fragment
    fn shade(@position pixel: Vec4) -> Vec4 {
        let height = 1.0 - pixel.y / rows
        if height < reading(pixel.x as U32) { vec4(1.0) } else { vec4(0.0) }
    }
"#;

fn main() -> qlpipe::Result<()> {
    let readings = Arc::new(RwLock::new([0.0f32; CHANNELS]));
    let shared = Arc::clone(&readings);
    // Every rendering thread may call this, with any argument that the shader likes.
    let host = HostFunctions::new()
        .register("reading", move |channel: u32| shared.read().unwrap().get(channel as usize).copied().unwrap_or(0.0));

    let renderer = Renderer::new()?;
    let pipeline = renderer.pipeline(&Shader::compile("chart.ql", SOURCE)?).host_functions(&host).build()?;
    let draw = Draw::new(&pipeline).with("rows", ROWS as f32)?;
    let mut image = Image::new(CHANNELS as u32, ROWS, Format::Rgba8)?;

    for frame in 0..3 {
        *readings.write().unwrap() = std::array::from_fn(|channel| ((channel + 5 * frame) % 16) as f32 / 15.0);
        renderer.render(Pass::new().color(&mut image, Vec4::ZERO), [&draw])?;
        println!("frame {frame}");
        for row in image.words().chunks(CHANNELS) {
            println!("{}", row.iter().map(|&pixel| if pixel == 0 { '.' } else { '#' }).collect::<String>());
        }
    }
    Ok(())
}
