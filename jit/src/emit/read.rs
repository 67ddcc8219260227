//! Reads of textures, slices, uniforms and constants. Every index is clamped, and neighbouring words share a load.

use super::Evaluator;
use super::column::Columns;
use super::window::Spans;
use crate::abi::{Bindings, ResourceView, WORD, Words, WordsView};
use crate::llvm::{Ir, Lanes, LanesVar, Pairing, Ptr, Val, field, gather_pairs, load_rows};
use crate::opt::{Graph, Inst, Node, Op, Region, Source};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{ColumnPart, ResourceId, Scalar};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The reads of one region, grouped so that adjacent words share a load.
#[derive(Default)]
pub(super) struct Reads<'c> {
    /// The offsets from each index, with their values once they are loaded.
    words: FxHashMap<(Source, Node), BTreeMap<u32, Option<Lanes<'c>>>>,
    /// For each pair of rows that has been loaded, by its index and pitch and its first offset: two parts of each column.
    rows: FxHashMap<(ResourceId, [Node; 2], u32, Pairing), Vec<Lanes<'c>>>,
    /// How many words of each of those rows are wanted.
    row_words: FxHashMap<(ResourceId, [Node; 2], u32), usize>,
}

impl<'c> Reads<'c> {
    pub fn plan(graph: &Graph, region: &Region) -> Self {
        let mut reads = Self::default();
        for inst in &region.insts {
            let Inst::Let(node) = inst else { continue };
            match graph.nodes[*node].op {
                Op::Read(source, index, offset) => {
                    _ = reads.words.entry((source, index)).or_default().insert(offset, None)
                }
                Op::Column { resource, index, offset, pitch, .. } => {
                    let words = reads.row_words.entry((resource, [index, pitch], offset / 4 * 4)).or_default();
                    *words = (*words).max(offset as usize % 4 + 1);
                }
                _ => {}
            }
        }
        reads
    }

    /// Reads a word, and with it the following ones that the region will want.
    pub fn word(&mut self, evaluator: &Evaluator<'_, 'c>, source: Source, index: Node, offset: u32) -> Lanes<'c> {
        if let Some(word) = evaluator.look_up(source, index, offset) {
            return word;
        }
        let wanted = self.words.get_mut(&(source, index)).expect("the region's reads were planned");
        if let Some(value) = &wanted[&offset] {
            return value.clone();
        }
        let missing = |row| wanted.range(row).filter(|(_, value)| value.is_none()).map(|(&own, _)| own);
        // Rows are taken from the lowest word that is still wanted nearby, in whatever order they are asked for.
        let first = missing(offset.saturating_sub(3)..=offset).next().unwrap_or(offset);
        let last = missing(first..=first.saturating_add(3)).next_back().unwrap_or(offset);
        let words = evaluator.read(source, &evaluator.value(index), first, (last - first) as usize + 1);
        for (&own, value) in wanted.range_mut(first..=last) {
            value.get_or_insert_with(|| words[(own - first) as usize].clone());
        }
        words[(offset - first) as usize].clone()
    }

    pub fn column(
        &mut self,
        evaluator: &Evaluator<'_, 'c>,
        resource: ResourceId,
        index_and_pitch: [Node; 2],
        offset: u32,
        part: ColumnPart,
    ) -> Lanes<'c> {
        let (first, word) = (offset / 4 * 4, offset as usize % 4);
        let (pairing, side) = match part {
            ColumnPart::Upper => (Pairing::Words, 0),
            ColumnPart::Lower => (Pairing::Words, 1),
            ColumnPart::LowHalves => (Pairing::Halves, 0),
            ColumnPart::HighHalves => (Pairing::Halves, 1),
        };
        let row = self.rows.entry((resource, index_and_pitch, first, pairing)).or_insert_with(|| {
            let [index, pitch] = index_and_pitch.map(|node| evaluator.value(node));
            let count = self.row_words.get(&(resource, index_and_pitch, first)).copied().unwrap_or(4);
            let (start, last_row) = evaluator.locate(Source::Resource(resource));
            Columns { evaluator, start, last_row, index: &index, offset: first, count, pairing }.read(&pitch)
        });
        row[2 * word + side].clone()
    }
}

/// An index plus an offset, counted from the start of the padding. So clamping it does not move a row that begins just
/// before word 0.
pub(super) fn padded(index: Val<'_>, offset: u32) -> Val<'_> {
    index + offset.wrapping_add(Words::PADDING as u32)
}

/// A gather for each word takes a tenth of the IR that a row for each lane does, and about twice the time.
pub(super) fn prefers_gathers(code: Ir<'_>) -> bool {
    code.is_unoptimized && code.machine.has_fast_gather()
}

/// Transposes `[register][word]` to `[word][register]`.
pub(super) fn by_word<'c>(registers: &[impl AsRef<[Val<'c>]>], count: usize) -> Vec<Lanes<'c>> {
    (0..count).map(|word| registers.iter().map(|words| words.as_ref()[word].bitcast(Scalar::U32)).collect()).collect()
}

impl<'c> Evaluator<'_, 'c> {
    /// The position of a resource among the bindings.
    pub(super) fn resource_index(&self, id: ResourceId) -> Val<'c> {
        self.resources.get(id.index()).copied().unwrap_or_else(|| self.code.literal(id.index() as u32))
    }

    /// The padded start of a source, and the greatest index from there that a row may be loaded at.
    fn locate(&self, source: Source) -> (Ptr<'c>, Val<'c>) {
        let bindings = self.context.bindings;
        let resource =
            |id| field!(bindings, Bindings.resources).index(self.resource_index(id), size_of::<ResourceView>());
        let view = match source {
            Source::Uniforms => bindings.at(std::mem::offset_of!(Bindings, uniforms)),
            Source::Resource(id) => resource(id).at(std::mem::offset_of!(ResourceView, words)),
            Source::Descriptor(id) => resource(id).at(std::mem::offset_of!(ResourceView, descriptor)),
            Source::Constants => {
                let words = Words::from(&self.context.module.constants[..]);
                return (self.code.table("qlpipe.constants", words.padded()), self.code.literal(words.view().last_row));
            }
        };
        (field!(view, WordsView.start), field!(view, WordsView.last_row))
    }

    /// Reads a constant with permutes, if a varying index can reach only so few that they fit in registers.
    fn look_up(&self, source: Source, index: Node, offset: u32) -> Option<Lanes<'c>> {
        let (first, positions) = (offset as usize, self.value(index));
        let last = first + self.stage.graph.known_max(index) as usize;
        let is_table = source == Source::Constants && positions.uniform().is_none();
        let table =
            self.code.table_in_registers(self.context.module.constants.get(first..=last).filter(|_| is_table)?)?;
        Some(positions.map(|positions| positions.look_up_in(&table)))
    }

    /// `count` words, which is at most four, from `index + offset` on.
    pub(super) fn read(&self, source: Source, index: &Lanes<'c>, offset: u32, count: usize) -> Vec<Lanes<'c>> {
        let (code, registers, (start, last_row)) = (self.code, self.stage.registers, self.locate(source));
        let at_one_index = |index| {
            let row = start.index(padded(index, offset).min(last_row), WORD);
            (0..count).map(|word| row.at(word * WORD).load_invariant(Scalar::U32).into()).collect()
        };
        let for_each_lane = || {
            let load = |register| match (padded(index.part(register), offset).min(last_row), count) {
                (indices, 1) => vec![start.gather(Scalar::U32, indices, WORD)],
                (indices, _) if prefers_gathers(code) => {
                    (0..count).map(|word| start.at(word * WORD).gather(Scalar::U32, indices, WORD)).collect()
                }
                (indices, 2) => gather_pairs(start, indices).to_vec(),
                (indices, _) => load_rows(&start.addresses(indices, WORD)).to_vec(),
            };
            by_word(&(0..registers).map(load).collect::<Vec<_>>(), count)
        };
        match index.uniform() {
            Some(index) => at_one_index(index),
            None if count <= 2 && self.has_spans() && matches!(source, Source::Resource(_)) => {
                let last_start = Spans::last_start(last_row);
                let spans = code.interleaved(registers, |register| {
                    Spans::at(padded(index.part(register), offset).min(last_row), last_start)
                });
                self.either(Spans::all_fit(&spans, count), count, |fits| match fits {
                    true => by_word(&code.interleaved(registers, |register| spans[register].load(start, count)), count),
                    false => for_each_lane(),
                })
            }
            None if count <= 2 || prefers_gathers(code) => for_each_lane(),
            // A row is mostly a record, such as a material or a texture's level, that neighbouring lanes agree on.
            None => {
                let first = index.part(0).extract(0u32);
                let differs = index.lanes_differ();
                self.either(differs, count, |differs| if differs { for_each_lane() } else { at_one_index(first) })
            }
        }
    }

    /// That many words, which `read` reads in one way if a uniform condition holds, and in another if not.
    pub(super) fn either(
        &self,
        condition: Val<'c>,
        count: usize,
        read: impl Fn(bool) -> Vec<Lanes<'c>>,
    ) -> Vec<Lanes<'c>> {
        let word = |_| LanesVar::zeroed(self.code, Scalar::U32, Some(self.stage.registers));
        let words: Vec<_> = (0..count).map(word).collect();
        self.code.if_else(condition, |holds| words.iter().zip(&read(holds)).for_each(|(word, value)| word.set(value)));
        words.iter().map(LanesVar::get).collect()
    }

    pub(super) fn has_spans(&self) -> bool {
        self.stage.has_fast_paths && self.code.machine.permute_register().is_some()
    }
}
