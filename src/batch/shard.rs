//! One machine's share of the work.

use std::ops::Range;
use std::str::FromStr;

/// `K/N`. Share 0 is share N, so that counting from 0 and counting from 1 each cover everything once.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 0.
    index: u32,
    count: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(k, n)| k.parse::<u32>().ok().zip(n.parse::<u32>().ok()));
        match numbers {
            Some((k, count @ 1..)) if k <= count => Ok(Self { index: k.checked_sub(1).unwrap_or(count - 1), count }),
            _ => Err("write it as K/N, with K from 1 to N or from 0 to N-1"),
        }
    }
}

impl Shard {
    /// Every Nth item, since neighbouring files tend to be alike in size.
    pub fn select_inputs<T>(self, items: Vec<T>) -> Vec<T> {
        items.into_iter().skip(self.index as usize).step_by(self.count as usize).collect()
    }

    /// One stretch of frames, so that raw streams can be joined end to end.
    pub fn select_frames(self, frames: Range<u32>) -> Range<u32> {
        let edge = |index: u32| frames.start + (frames.len() as u64 * u64::from(index) / u64::from(self.count)) as u32;
        edge(self.index)..edge(self.index + 1)
    }
}
