//! All that can be seen of a draw, and how generated code is held to the interpreter.

use crate::case::{Case, Stage};
use crate::reference::interpret;
use crate::rendering::Compiled;
use qlpipe::{Invocation, Machine, Rect, Shader};
use qlpipe_lang::Span;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a pixel holds if nothing is written to it.
pub const CLEAR: [u32; 4] = [0xc1ea_c1ea; 4];

pub type Observation = Result<Effects, Stop>;

#[derive(Debug, PartialEq)]
pub struct Effects {
    /// In reading order.
    pub pixels: Vec<[u32; 4]>,
    pub printed: Vec<(Invocation, String)>,
    /// The arguments of the host's `record`.
    pub recorded: Vec<u32>,
    /// The words of all the buffers.
    pub stored: Vec<u32>,
}

/// The first fault of a draw.
#[derive(Debug, PartialEq)]
pub struct Stop {
    pub invocation: Invocation,
    pub cause: String,
    pub span: Span,
}

/// A case in one stage, with what the interpreter saw in each part of the image that is drawn.
pub struct Expectation<'a> {
    case: &'a Case,
    stage: Stage,
    shader: Shader,
    views: Vec<(Rect, Observation)>,
}

impl<'a> Expectation<'a> {
    pub fn new(case: &'a Case, stage: Stage) -> Result<Self, String> {
        let shader = case.shader(stage).map_err(|error| error.to_string())?;
        let view = |view| Ok((view, interpret(case, &shader, stage, view).map_err(|error| error.to_string())?));
        let area = case.area();
        let mut views = vec![view(area)?];
        // One fault hides all else, so the pixels are then drawn a row at a time too.
        if views[0].1.is_err() && stage == Stage::Fragment {
            views.extend(
                (0..area.height).map(|y| view(Rect { y, height: 1, ..area })).collect::<Result<Vec<_>, String>>()?,
            );
        }
        Ok(Self { case, stage, shader, views })
    }

    pub fn fault(&self) -> Option<&Stop> {
        self.views[0].1.as_ref().err()
    }

    /// Whether lanes of one vector ended differently: two pixels of a quad's row, or a fault after a lane with none.
    pub fn lanes_differ(&self) -> bool {
        let width = self.case.area().width as usize;
        self.views.iter().any(|(_, observation)| match observation {
            Ok(effects) => {
                let mut pairs = effects.pixels.chunks(width).flat_map(|row| row.chunks_exact(2));
                pairs.any(|pair| pair[0] != pair[1])
            }
            Err(stop) => {
                let (Invocation::Pixel { x: column, .. }
                | Invocation::Vertex { vertex: column, .. }
                | Invocation::Compute { x: column, .. }) = stop.invocation;
                column > 0
            }
        })
    }

    /// Says how the interpreter's results for another case differ, if they do.
    #[cfg(all(feature = "glsl", feature = "wgsl"))]
    pub fn compare_with(&self, other: &Self) -> Result<(), String> {
        compare(&self.views[0].1, &other.views[0].1)
    }

    /// Says how the code for a machine differs, if it does.
    pub fn check(&self, machine: Machine) -> Result<(), String> {
        let attempt = || {
            let compiled = Compiled::new(self.case, &self.shader, self.stage, machine).map_err(|it| it.to_string())?;
            self.views.iter().try_for_each(|(view, expected)| {
                compare(expected, &compiled.render(*view).map_err(|error| error.to_string())?)
            })
        };
        let outcome = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| Err("a panic".to_owned()));
        outcome.map_err(|difference| format!("{:?} stage on {machine:?}: {difference}", self.stage))
    }
}

fn compare(expected: &Observation, found: &Observation) -> Result<(), String> {
    match (expected, found) {
        (Ok(expected), Ok(found)) => {
            compare_lists("line", &expected.printed, &found.printed)?;
            compare_lists("pixel", &expected.pixels, &found.pixels)?;
            compare_lists("word", &expected.stored, &found.stored)?;
            compare_lists("call", &expected.recorded, &found.recorded)
        }
        _ => compare_lists("fault", &[expected.as_ref().err()], &[found.as_ref().err()]),
    }
}

fn compare_lists<T: Debug + PartialEq>(what: &str, expected: &[T], found: &[T]) -> Result<(), String> {
    match (0..expected.len().max(found.len())).find(|&at| expected.get(at) != found.get(at)) {
        Some(at) => Err(format!("{what} {at} is\n  {:?}, not\n  {:?}", found.get(at), expected.get(at))),
        None => Ok(()),
    }
}

#[test]
fn each_kind_of_difference_is_noticed() {
    let case = |body: &str| Case {
        source: format!(
            "extern \"c\" fn record(word: U32) -> U32\n@uniform static cells: Buffer[UVec4]\nfn run(x: U32, y: U32) -> UVec4 {{ {body} }}"
        ),
    };
    for (what, original, altered) in [
        ("pixel", "uvec4(x)", "uvec4(if x == 18 && y == 8 { 0 } else { x })"),
        ("line", "print(x); uvec4(x)", "print(x | 16); uvec4(x)"),
        ("call", "record(x); uvec4(x)", "record(x); record(x); uvec4(x)"),
        ("word", "cells[y * 32 + x].y = 1; uvec4(x)", "cells[y * 32 + x].y = 2; uvec4(x)"),
        ("fault", "assert(x != 3); uvec4(x)", "assert(x != 4); uvec4(x)"),
    ] {
        let original = case(original);
        let mut expectation = Expectation::new(&original, Stage::Fragment).unwrap();
        expectation.shader = case(altered).shader(Stage::Fragment).unwrap();
        let difference = expectation.check(Machine::new(qlpipe::Width::Bits128)).unwrap_err();
        assert!(difference.contains(&format!(": {what} ")), "{difference}");
    }
}
