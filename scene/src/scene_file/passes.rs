//! The list of passes in a scene file, and the order in which groups and `repeat` make a frame run them.

use crate::error::Result;
use crate::node::{Keys, Node};
use crate::scene::{PassId, Run, Work};

/// Keeps loading quick, since each pass is compared with all those before it.
const MAX_PASSES: usize = 4096;

pub(super) const KEYS: &[&str] = &[
    "draw",
    "dispatch",
    "repeat",
    "camera",
    "samples",
    "area",
    "layer",
    "color",
    "depth",
    "stencil",
    "clear",
    "clear_depth",
    "clear_stencil",
];

/// With any of these a table is a pass that has targets, even at the top of the file.
pub(super) const DRAWING_KEYS: &[&str] = &["draw", "color", "depth", "stencil"];

#[derive(Default)]
pub(super) struct PassList<'a> {
    /// Those within groups too, in the order in which they are written.
    pub passes: Vec<Keys<'a>>,
    pub runs: Vec<Run>,
}

impl<'a> PassList<'a> {
    /// Each `[[pass]]`, and then the top of the file if that draws or dispatches.
    pub fn read(root: Keys<'a>) -> Result<Self> {
        let mut list = Self::default();
        root.items("pass").iter().try_for_each(|node| list.add(node))?;
        if list.passes.is_empty() || root.has_any(DRAWING_KEYS) || root.get("dispatch").is_some() {
            let start = list.push(root);
            list.repeat(start, root)?;
        } else if let Some(repeat) = root.get("repeat") {
            return Err(
                repeat.key_error("the top of the file has no draw or dispatch to repeat; put this in a `[[pass]]`")
            );
        }
        Ok(list)
    }

    /// Returns the position of the pass's run.
    fn push(&mut self, pass: Keys<'a>) -> usize {
        self.runs.push(Run::once(PassId(self.passes.len())));
        self.passes.push(pass);
        self.runs.len() - 1
    }

    /// A pass, or a group of them.
    fn add(&mut self, node: &'a Node) -> Result<()> {
        if self.passes.len() == MAX_PASSES {
            return Err(node.error(format_args!("the scene is over the limit of {MAX_PASSES} passes")));
        }
        let (keys, start) = (node.keys(&[KEYS, &["pass"]].concat())?, self.runs.len());
        if keys.get("pass").is_none() {
            self.push(keys);
        } else if let Some((key, value)) = node.entries()?.iter().find(|(key, _)| key != "pass" && key != "repeat") {
            return Err(value
                .key_error(format_args!("a group of passes takes only `repeat`; put `{key}` in one of its passes")));
        }
        keys.items("pass").iter().try_for_each(|member| self.add(member))?;
        self.repeat(start, keys)
    }

    /// Repeats the runs from `start` on, as often as `keys` say.
    fn repeat(&mut self, start: usize, keys: Keys) -> Result<()> {
        let Some(node) = keys.get("repeat") else { return Ok(()) };
        let (count, body) = (node.integer(1, Work::MAX_PASSES.into())? as u32, self.runs.split_off(start));
        let mut work = Work { passes: start as u64, ..Work::default() };
        work.add_to_frame(Work { passes: body.len() as u64, ..Work::default() }, count)
            .map_err(|cause| node.error(cause))?;
        for iteration in (0..count).take_while(|_| !body.is_empty()) {
            self.runs.extend(body.iter().map(|&run| Run {
                iteration: run.iteration.or(Some(iteration)),
                is_first: run.is_first && iteration == 0,
                ..run
            }));
        }
        Ok(())
    }
}
