//! What generated code gives, on each shape of machine.

use crate::case::{Case, Stage};
use crate::comparison::{CLEAR, Effects, Observation, Stop};
use crate::host::{self, Callbacks};
use qlpipe::glam::UVec4;
use qlpipe::{
    Buffer, CodeCache, Draw, Error, Format, Image, Machine, Mesh, Options, Pass, Rect, Registers, Renderer, Shader,
    Topology, Width,
};
use std::io::Write;
use std::sync::Once;

/// `None` gives quickly made code, which has one register.
const REGISTERS: [Option<Registers>; 5] =
    [Some(Registers::One), Some(Registers::Two), Some(Registers::Three), Some(Registers::Four), None];

/// How many pairs of a width and a register count there are.
pub const PAIRS: usize = Width::ALL.len() * REGISTERS.len();

/// `count` machines, from the pair that `turn` chooses on. Any three in a row have the three widths, and since three
/// and five have no common factor, any fifteen have every pair.
pub fn machines(turn: usize, count: usize) -> Vec<Machine> {
    static NOTICE: Once = Once::new();
    NOTICE.call_once(|| {
        let widest = Width::widest();
        for width in Width::ALL.into_iter().filter(|&width| width > widest) {
            // Unlike `eprintln!`, this is shown when the test passes.
            _ = writeln!(std::io::stderr(), "skipped: instructions of {width}; their IR runs on those of {widest}");
        }
    });
    let count = if std::env::var_os("QLPIPE_LANES_ALL").is_some() { PAIRS } else { count };
    let machine = |pair: usize| {
        let (width, registers) = (Width::ALL[pair % Width::ALL.len()], REGISTERS[pair % REGISTERS.len()]);
        Machine { width, instructions: width.min(Width::widest()), registers }
    };
    (turn..turn + count).map(machine).collect()
}

/// A case that has been compiled for one machine.
pub struct Compiled {
    renderer: Renderer,
    draw: Draw,
    callbacks: Callbacks,
    buffer_names: Vec<String>,
    area: Rect,
}

impl Compiled {
    pub fn new(case: &Case, shader: &Shader, stage: Stage, machine: Machine) -> qlpipe::Result<Self> {
        let options = Options { loop_budget: case.loop_budget(), cache: CodeCache::Off, ..Options::default() };
        let renderer = Renderer::for_machine(machine, options)?;
        let (callbacks, area) = (Callbacks::new(), case.area());
        let pipeline = renderer.pipeline(shader).targets([Format::Rgba32Uint]).host_functions(&callbacks.functions);
        let textures = shader.mir().resources.values().filter(|resource| !host::is_slice(resource));
        let pipeline = textures.fold(pipeline, |pipeline, texture| {
            let (format, sampler, _) = host::texture_kind(&texture.name);
            pipeline.texture(&texture.name, format, sampler)
        });
        let mut draw = Draw::new(&pipeline.build()?);
        for resource in shader.mir().resources.values() {
            draw.set(&resource.name, host::resource(resource))?;
        }
        if stage == Stage::Vertex {
            draw = draw.mesh(&Mesh::new(Topology::Points).vertices(area.width)).instances(area.height);
        }
        let buffer_names = shader.mir().buffers.values().map(|buffer| buffer.name.clone()).collect();
        Ok(Self { renderer, draw, callbacks, buffer_names, area })
    }

    pub fn render(&self, view: Rect) -> qlpipe::Result<Observation> {
        let mut image = Image::new(self.area.width, self.area.height, Format::Rgba32Uint)?;
        let pass = Pass::new().color(&mut image, UVec4::from(CLEAR)).print_limit(usize::MAX);
        let (mut draw, mut buffers) = (self.draw.clone().scissor(view), Vec::new());
        for name in &self.buffer_names {
            let buffer = Buffer::new(&host::buffer_words())?;
            draw.set(name, &buffer)?;
            buffers.push(buffer);
        }
        let outcome = self.renderer.render(pass, [&draw]);
        let recorded = self.callbacks.take_recorded();
        match outcome {
            Ok(report) => Ok(Ok(Effects {
                pixels: image.words().as_chunks().0.to_vec(),
                printed: report.printed.into_iter().map(|line| (line.invocation, line.text)).collect(),
                recorded,
                stored: buffers.iter().flat_map(Buffer::read::<u32>).collect(),
            })),
            Err(Error::Fault { invocation, errors, .. }) => {
                let fault = &errors.diagnostics[0];
                Ok(Err(Stop { invocation, cause: fault.message.clone(), span: fault.span() }))
            }
            Err(error) => Err(error),
        }
    }
}
