//! What the interpreter says that a draw gives.

use crate::case::{Case, Stage};
use crate::comparison::{CLEAR, Effects, Observation, Stop};
use crate::host::{self, Callbacks};
use qlpipe::{Invocation, Literal, Rect, Shader};
use qlpipe_lang::arena::{Arena, Handle};
use qlpipe_lang::interpret::{Error, Host, Interpreter, Lane, Outcome};
use qlpipe_lang::mir::{self, BufferId, FragmentInput, Function, ResourceId, VertexInput, VertexOutput};
use std::collections::BTreeMap;

/// Far more than a case needs. It ends the endless loops that reducing a random program can make.
const STEP_LIMIT: u64 = 2_000_000;

struct TestHost {
    callbacks: Callbacks,
    resources: Arena<ResourceId, [Vec<u32>; 3]>,
    buffers: Arena<BufferId, Vec<u32>>,
    printed: [Vec<String>; 4],
}

impl Host for TestHost {
    fn resource_word(&mut self, resource: ResourceId, index: u32) -> u32 {
        self.resources[resource][2].get(index as usize).copied().unwrap_or(0)
    }

    fn resource_descriptor(&mut self, resource: ResourceId, word: u32) -> u32 {
        self.resources[resource][1].get(word as usize).copied().unwrap_or(0)
    }

    fn resource_state(&mut self, resource: ResourceId, word: u32) -> u32 {
        self.resources[resource][0].get(word as usize).copied().unwrap_or(0)
    }

    fn buffer(&mut self, buffer: BufferId) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.buffers[buffer])
    }

    fn call(&mut self, function: &Function, arguments: &[Literal]) -> Result<Option<Literal>, String> {
        Ok(self.callbacks.call(function, arguments))
    }

    fn print(&mut self, lane: usize, line: String) {
        self.printed[lane].push(line);
    }
}

struct Run<'a> {
    shader: &'a mir::Shader,
    interpreter: Interpreter<'a>,
    host: TestHost,
    height: u32,
    /// How each invocation ended and what it printed, by row and column.
    ended: BTreeMap<(u32, u32), (Outcome, Vec<String>)>,
}

impl Run<'_> {
    fn quad(&mut self, left: u32, top: u32, view: Rect) -> Result<(), Error> {
        let stage = self.shader.fragment.as_ref().unwrap();
        let places = [0, 1, 2, 3].map(|lane| (top + lane / 2, left + lane % 2));
        let arguments = places.map(|(y, x)| {
            let position = [x as f32 + 0.5, y as f32 + 0.5, 0.0, 1.0];
            let argument = |input: &FragmentInput| match *input {
                FragmentInput::Position(component) => Literal::from(position[usize::from(component)]),
                FragmentInput::TargetHeight => Literal::from(self.height as f32),
                _ => unreachable!("the stage takes only its position"),
            };
            stage.inputs.iter().map(argument).collect::<Vec<_>>()
        });
        let is_drawn =
            |(y, x)| (view.x..view.x + view.width).contains(&x) && (view.y..view.y + view.height).contains(&y);
        let lanes = std::array::from_fn(|lane| Lane { arguments: &arguments[lane], helper: !is_drawn(places[lane]) });
        let outcomes = self.interpreter.run_quad(stage.function, lanes, &mut self.host)?;
        self.ended.extend(places.into_iter().zip(outcomes.into_iter().zip(std::mem::take(&mut self.host.printed))));
        Ok(())
    }

    fn vertex(&mut self, x: u32, y: u32) -> Result<(), Error> {
        let stage = self.shader.vertex.as_ref().unwrap();
        let argument = |input: &VertexInput| Literal::from(if *input == VertexInput::VertexIndex { x } else { y });
        let arguments: Vec<_> = stage.inputs.iter().map(argument).collect();
        let outcome = match self.interpreter.run(stage.function, &arguments, &mut self.host) {
            Ok(returned) => {
                let mut color = vec![Literal::from(0_u32); 4];
                for (output, value) in stage.outputs.iter().zip(returned.scalars) {
                    if let VertexOutput::Varying(varying) = output {
                        color[varying.index()] = value;
                    }
                }
                Outcome::Returned(color)
            }
            Err(Error::Fault(fault)) => Outcome::Faulted(fault),
            Err(error) => return Err(error),
        };
        self.ended.insert((y, x), (outcome, std::mem::take(&mut self.host.printed[0])));
        Ok(())
    }
}

pub fn interpret(case: &Case, shader: &Shader, stage: Stage, view: Rect) -> Result<Observation, Error> {
    let shader = &shader.mir().linked();
    let interpreter = Interpreter {
        module: &shader.module,
        uniforms: &shader.uniform_defaults,
        loop_budget: Some(case.loop_budget().into()),
        step_limit: Some(STEP_LIMIT),
    };
    let resources = shader.resources.map(host::resource_words);
    let host = TestHost {
        callbacks: Callbacks::new(),
        resources,
        buffers: shader.buffers.map(|_| host::buffer_words()),
        printed: Default::default(),
    };
    let mut run = Run { shader, interpreter, host, height: case.area().height, ended: BTreeMap::new() };
    let side = if stage == Stage::Fragment { 2 } else { 1 };
    let starts = |first: u32, count: u32| (first - first % side..first + count).step_by(side as usize);
    for y in starts(view.y, view.height) {
        for x in starts(view.x, view.width) {
            match stage {
                Stage::Fragment => run.quad(x, y, view)?,
                Stage::Vertex => run.vertex(x, y)?,
            }
        }
    }

    let Rect { width, height, .. } = case.area();
    let (mut pixels, mut printed) = (vec![CLEAR; (width * height) as usize], Vec::new());
    for ((y, x), (outcome, lines)) in run.ended {
        let invocation = match stage {
            Stage::Fragment => Invocation::Pixel { x, y },
            Stage::Vertex => Invocation::Vertex { instance: y, vertex: x },
        };
        match outcome {
            Outcome::Faulted(fault) => {
                return Ok(Err(Stop { invocation, cause: fault.kind.to_string(), span: fault.span }));
            }
            Outcome::Returned(color) => {
                pixels[(y * width + x) as usize] = std::array::from_fn(|channel| color[channel].bits() as u32);
            }
            Outcome::Helper => {}
        }
        printed.extend(lines.into_iter().map(|line| (invocation, line)));
    }
    let stored = run.host.buffers.values().flatten().copied().collect();
    Ok(Ok(Effects { pixels, printed, stored, recorded: run.host.callbacks.take_recorded() }))
}
