//! Merges accesses to adjacent words of storage, such as the components of a `Vec4`, into one access to a row. A row for
//! each lane and a transpose cost about as much as one gather.

use super::{Graph, Inst, Node, Op, Region, Uniformity};
use qlpipe_mir::{Address, BinaryOp, Storage};

const WORD_BYTES: u32 = 4;
/// As many as a matrix has. They share one test of their range, and one address for each lane.
const MAX_WORDS: usize = 16;

pub(crate) fn coalesce_accesses(graph: &mut Graph, uniformity: &Uniformity) {
    let mut body = std::mem::take(&mut graph.body);
    Coalescer { graph, uniformity }.region(&mut body);
    graph.body = body;
}

struct Coalescer<'a> {
    graph: &'a Graph,
    uniformity: &'a Uniformity,
}

/// A row that later accesses may extend.
struct OpenRow {
    /// The position of its instruction.
    position: usize,
    /// Where the next word would be.
    next: Location,
}

/// A storage, a varying offset, and a constant that is added to it.
type Location = (Storage<Node>, Node, u32);

impl Coalescer<'_> {
    /// Where an access is, if it can be part of a row.
    fn locate(&self, address: Address<Node>, value: Node) -> Option<Location> {
        let varies = |node: Node| self.uniformity.varies[node];
        let has_one_storage = !matches!(address.storage, Storage::Buffer(index) if varies(index));
        let sum = match self.graph.nodes[address.offset].op {
            Op::Binary(BinaryOp::Add, base, addend) => self.graph.literal(addend).map(|it| (base, it.bits() as u32)),
            _ => None,
        };
        let (base, addend) = sum.unwrap_or((address.offset, 0));
        let is_word = self.graph.nodes[value].ty.bytes() == WORD_BYTES;
        (is_word && has_one_storage && varies(base)).then_some((address.storage, base, addend))
    }

    fn region(&self, region: &mut Region) {
        // A load moves up to the first of its row, past other loads. A write moves down to the last, past no access.
        let (mut loads, mut write) = (Vec::<OpenRow>::new(), None::<OpenRow>);
        let mut insts = Vec::with_capacity(region.insts.len());
        for mut inst in std::mem::take(&mut region.insts) {
            inst.regions_mut().iter_mut().for_each(|inner| self.region(inner));
            let after = |(storage, base, addend): Location| (storage, base, addend.wrapping_add(WORD_BYTES));
            match &mut inst {
                Inst::Let(_) => {}
                Inst::Check(..) => write = None,
                Inst::Load { results, address } => {
                    write = None;
                    let location = self.locate(*address, results[0]);
                    let open = loads.iter().position(|row| Some(row.next) == location).map(|at| loads.swap_remove(at));
                    if let Some(OpenRow { position, next }) = open
                        && let Some(Inst::Load { results: row, .. }) = &mut insts[position]
                    {
                        row.push(results[0]);
                        loads.extend((row.len() < MAX_WORDS).then(|| OpenRow { position, next: after(next) }));
                        continue;
                    }
                    loads.extend(location.map(|own| OpenRow { position: insts.len(), next: after(own) }));
                }
                Inst::Write { address, values } => {
                    loads.clear();
                    let location = self.locate(*address, values[0]);
                    if let Some(row) = write.filter(|row| Some(row.next) == location)
                        && let Some(Inst::Write { address: first, values: earlier }) = insts[row.position].take()
                    {
                        *address = first;
                        values.splice(0..0, earlier);
                    }
                    let location = location.filter(|_| values.len() < MAX_WORDS);
                    write = location.map(|own| OpenRow { position: insts.len(), next: after(own) });
                }
                _ => (loads, write) = (Vec::new(), None),
            }
            insts.push(Some(inst));
        }
        region.insts = insts.into_iter().flatten().collect();
    }
}
