//! How a tile lies in memory.
//!
//! A plane is made of 8x8 cells in reading order, each in Z order. So 4 words are a quad, 8 are a 4x2 block, a cache
//! line is 4x4 pixels, and the pixels that a vector of any length takes in turn lie close together and branch alike.

use super::Bounds;
use crate::api::Attachment;
use crate::{Draw, Format, Load, Samples};
use qlpipe_jit::abi::{PLANE_WORDS, Place, TILE_SIZE};
use qlpipe_jit::state::PipelineState;

pub(super) const TILE_PIXELS: usize = TILE_SIZE * TILE_SIZE;
const CELL_SIZE: usize = 8;
pub(super) const CELL_WORDS: usize = CELL_SIZE * CELL_SIZE;

/// One word for each pixel of a tile. Its length being known spares the inner loops their bounds checks.
pub(super) type Plane<T = u32> = [T; PLANE_WORDS];

/// The plane that starts at this word.
#[inline(always)]
pub(super) fn plane_at<T>(words: &mut [T], start: usize) -> &mut Plane<T> {
    words[start..].first_chunk_mut().expect("a whole plane follows")
}

/// The place of padding: the spare words after a plane's pixels.
pub(super) const NOWHERE: Place = Place { word: TILE_PIXELS as u16, x: 0, y: 0 };

/// The part of a pixel's word that its x decides.
pub(super) const fn column_word(x: usize) -> usize {
    (x & 1) | (x & 2) << 1 | (x & 4) << 2 | (x & 56) << 3
}

/// The part of a pixel's word that its y decides.
pub(super) const fn row_word(y: usize) -> usize {
    (y & 1) << 1 | (y & 2) << 2 | (y & 4) << 3 | (y & 56) << 6
}

/// The place of the pixel at each word.
pub(super) static PLACES: [Place; TILE_PIXELS] = {
    let mut places = [NOWHERE; TILE_PIXELS];
    let mut pixel = 0;
    while pixel < TILE_PIXELS {
        let (x, y) = (pixel % TILE_SIZE, pixel / TILE_SIZE);
        let word = column_word(x) | row_word(y);
        places[word] = Place { word: word as u16, x: x as u8, y: y as u8 };
        pixel += 1;
    }
    places
};

/// The place of each quad, in the order of their words.
pub(super) static QUAD_PLACES: [Place; TILE_PIXELS / 4] = {
    let (mut places, mut quad) = ([NOWHERE; TILE_PIXELS / 4], 0);
    while quad < places.len() {
        places[quad] = PLACES[4 * quad];
        quad += 1;
    }
    places
};

/// The first word of each cell that holds some of these pixels of a tile.
#[inline(always)]
pub(super) fn cells_around(pixels: Bounds) -> impl Iterator<Item = usize> {
    let cells = |min: i32, max: i32| min as usize / CELL_SIZE..(max.max(0) as usize).div_ceil(CELL_SIZE);
    let in_row =
        move |row| cells(pixels.min.x, pixels.max.x).map(move |column| row_word(row * CELL_SIZE) + column * CELL_WORDS);
    cells(pixels.min.y, pixels.max.y).flat_map(in_row)
}

/// The planes of one attachment.
pub(super) struct Layer {
    pub format: Format,
    pub load: Load<[u32; 4]>,
    /// Its first word within a sample.
    pub start: usize,
    /// Whether the pass has an image for it.
    pub is_stored: bool,
}

/// The planes that a pass's tiles have. Each sample has those of the colour targets, then depth, then stencil.
pub(crate) struct Planes {
    pub samples: Samples,
    pub(super) layers: Vec<Layer>,
    /// Where these planes start within a sample, if the pass has any use for them.
    pub depth: usize,
    pub stencil: usize,
    sample_words: usize,
}

impl Planes {
    pub fn new(attachments: &[Attachment<'_>], draws: &[&Draw]) -> Self {
        let any_draw = |test: fn(&PipelineState) -> bool| draws.iter().any(|draw| test(&draw.pipeline.0.state));
        let samples = draws.first().map_or(Samples::One, |draw| draw.pipeline.0.state.samples);
        let mut planes = Self { samples, layers: Vec::new(), depth: 0, stencil: 0, sample_words: 0 };
        for &Attachment { format, load, ref target } in attachments {
            let (start, is_stored) = (planes.sample_words, target.is_some());
            let is_tested = match format {
                Format::Depth32Float => {
                    planes.depth = start;
                    any_draw(|state| state.depth.is_some())
                }
                Format::Stencil8 => {
                    planes.stencil = start;
                    any_draw(|state| state.stencil.is_some())
                }
                _ => false,
            };
            if is_stored || is_tested {
                planes.layers.push(Layer { format, load, start, is_stored });
                planes.sample_words += format.words() * PLANE_WORDS;
            }
        }
        planes
    }

    pub fn color_formats(&self) -> impl Iterator<Item = Format> {
        self.layers.iter().map(|layer| layer.format).filter(|format| format.is_color())
    }

    /// How many planes of colour a sample has.
    pub(super) fn color_planes(&self) -> usize {
        self.depth / PLANE_WORDS
    }

    pub fn sample_words(&self) -> usize {
        self.sample_words
    }

    pub fn words(&self) -> usize {
        self.sample_words * self.samples.count()
    }
}
