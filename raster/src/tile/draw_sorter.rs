//! Sorts a queue that holds the visible items of several draws, so that each draw is shaded with one call.
//!
//! Neighbouring items mostly belong to one draw, so what is sorted is runs of them.

use super::queue::Queue;
use qlpipe_jit::abi::{PrimitiveAddress, TileCoord};

/// How many items are copied at once. The lists have that much room after their last.
const COPY_WIDTH: usize = 8;

/// Items that follow each other in the queue, and have one draw.
#[derive(Clone, Copy, Default)]
struct Span {
    draw: u32,
    start: u32,
    end: u32,
}

/// Its lists keep their memory from one tile to the next.
#[derive(Default)]
pub(super) struct DrawSorter {
    spans: Vec<Span>,
    sorted: Vec<Span>,
    counts: Vec<u32>,
    /// The queue's items, while it is filled with those of each draw.
    primitives: Vec<PrimitiveAddress>,
    coords: Vec<TileCoord>,
    coverage: Vec<u32>,
}

impl DrawSorter {
    /// Fills the queue with the items of each draw in turn, and hands it to `shade`. `owner` gives the draw, which is
    /// below `draws`, and the primitive of the item at a position.
    pub fn for_each_draw(
        &mut self,
        queue: &mut Queue,
        draws: usize,
        owner: impl Fn(usize) -> (u32, PrimitiveAddress),
        mut shade: impl FnMut(usize, &mut Queue),
    ) {
        self.take_items(queue, owner);
        self.sort_spans(draws);
        for spans in self.sorted.chunk_by(|a, b| a.draw == b.draw) {
            for span in spans {
                let (items, len) = (span.start as usize..span.end as usize, (span.end - span.start) as usize);
                // A copy of a fixed length takes no call, and most spans need only one.
                for (from, to) in items.step_by(COPY_WIDTH).zip((queue.len..).step_by(COPY_WIDTH)) {
                    queue.primitives[to..][..COPY_WIDTH].copy_from_slice(&self.primitives[from..][..COPY_WIDTH]);
                    queue.coords[to..][..COPY_WIDTH].copy_from_slice(&self.coords[from..][..COPY_WIDTH]);
                    queue.coverage[to..][..COPY_WIDTH].copy_from_slice(&self.coverage[from..][..COPY_WIDTH]);
                }
                queue.len += len;
            }
            shade(spans[0].draw as usize, queue);
        }
    }

    fn take_items(&mut self, queue: &mut Queue, owner: impl Fn(usize) -> (u32, PrimitiveAddress)) {
        let len = std::mem::take(&mut queue.len);
        if self.spans.len() <= len {
            self.spans.resize(len + 1, Span::default());
            self.primitives.resize(len + COPY_WIDTH, bytemuck::Zeroable::zeroed());
            self.coords.resize(len + COPY_WIDTH, TileCoord::default());
            self.coverage.resize(len + COPY_WIDTH, 0);
        }
        self.coords[..len].copy_from_slice(&queue.coords[..len]);
        self.coverage[..len].copy_from_slice(&queue.coverage[..len]);
        let (mut count, mut last) = (0, u32::MAX);
        for (item, slot) in self.primitives[..len].iter_mut().enumerate() {
            let (draw, primitive) = owner(item);
            *slot = primitive;
            // It is kept only if the draw differs, which takes no branch.
            self.spans[count] = Span { draw, start: item as u32, end: 0 };
            count += usize::from(std::mem::replace(&mut last, draw) != draw);
        }
        self.spans[count].start = len as u32;
        self.sorted.resize(count, Span::default());
    }

    /// A counting sort.
    fn sort_spans(&mut self, draws: usize) {
        let spans = &self.spans[..=self.sorted.len()];
        self.counts.clear();
        self.counts.resize(draws, 0);
        spans.windows(2).for_each(|pair| self.counts[pair[0].draw as usize] += 1);
        self.counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for pair in spans.windows(2) {
            let next = &mut self.counts[pair[0].draw as usize];
            self.sorted[*next as usize] = Span { end: pair[1].start, ..pair[0] };
            *next += 1;
        }
    }
}
