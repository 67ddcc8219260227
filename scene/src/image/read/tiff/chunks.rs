//! Reads the strips or tiles of a TIFF, interleaved or planar, as rows of samples scaled to floats.

use tiff::decoder::{ChunkType, DecodingResult};
use tiff::tags::{CompressionMethod, PlanarConfiguration, SampleFormat, Tag};

use super::super::jpeg::Jpeg;
use super::{Decoding, ImageBudget, Reader, TRUNCATED};

/// How an image's samples are stored.
pub(super) struct Layout {
    pub size: (usize, usize),
    /// In one pixel.
    pub samples: usize,
    /// In one sample.
    pub bits: usize,
    pub is_float: bool,
    /// 1, or `samples` if each has chunks of its own.
    planes: usize,
    chunk_size: (usize, usize),
    /// The offset and length of each chunk.
    chunks: Vec<(u64, u64)>,
    /// Present for JPEG compression: the segments that every chunk's own follow.
    jpeg_tables: Option<Vec<u8>>,
}

/// One decompressed strip or tile.
struct Chunk {
    samples: DecodingResult,
    /// The pixels in a stored row, which may include padding.
    width: usize,
}

impl Layout {
    pub fn read(tags: &mut Reader<'_>) -> Decoding<Self> {
        let mut first = |tag, default: u16| -> Decoding<u16> {
            Ok(tags.find_tag_unsigned_vec(tag)?.and_then(|values| values.first().copied()).unwrap_or(default))
        };
        let (samples, bits) = (first(Tag::SamplesPerPixel, 1)?.into(), first(Tag::BitsPerSample, 1)?.into());
        let is_float = match (SampleFormat::from_u16_exhaustive(first(Tag::SampleFormat, 1)?), bits) {
            (SampleFormat::Uint, 1 | 2 | 4 | 8 | 16 | 32) => false,
            (SampleFormat::IEEEFP, 16 | 32 | 64) => true,
            (kind, _) => return Err(format!("TIFF samples of type {kind:?} with {bits} bits are not supported").into()),
        };
        if first(Tag::FillOrder, 1)? != 1 {
            return Err("a TIFF with the bits of its bytes reversed is not supported".into());
        }
        let is_planar = first(Tag::PlanarConfiguration, 1)? == PlanarConfiguration::Planar.to_u16();
        let is_jpeg = first(Tag::Compression, 1)? == CompressionMethod::ModernJPEG.to_u16();
        let tables = tags.find_tag(Tag::JPEGTables)?.map(|tables| tables.into_u8_vec()).transpose()?;

        let ((width, height), (chunk_width, chunk_height)) = (tags.dimensions()?, tags.chunk_dimensions());
        let (offsets, lengths, chunk_height) = match tags.get_chunk_type() {
            ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts, chunk_height.min(height)),
            ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts, chunk_height),
        };
        ImageBudget::check(chunk_width as usize, chunk_height as usize, samples * usize::div_ceil(bits, 8))?;
        Ok(Self {
            size: (width as usize, height as usize),
            samples,
            bits,
            is_float,
            planes: if is_planar { samples } else { 1 },
            chunk_size: (chunk_width as usize, chunk_height as usize),
            chunks: tags.get_tag_u64_vec(offsets)?.into_iter().zip(tags.get_tag_u64_vec(lengths)?).collect(),
            jpeg_tables: is_jpeg.then(|| tables.unwrap_or_default()),
        })
    }

    pub fn is_jpeg(&self) -> bool {
        self.jpeg_tables.is_some()
    }

    /// Calls `visit` for each row of each chunk, with the position of its first pixel in the image and its samples,
    /// interleaved. An integer's greatest value gives 1.
    pub fn for_each_row(&self, reader: &mut Reader<'_>, mut visit: impl FnMut(usize, &[f32])) -> Decoding<()> {
        let ((width, height), (chunk_width, chunk_height)) = (self.size, self.chunk_size);
        let (across, per_plane) = (width.div_ceil(chunk_width), self.chunks.len() / self.planes);
        let mut row = Vec::new();
        for index in 0..per_plane {
            let (left, top) = (index % across * chunk_width, index / across * chunk_height);
            let size = (chunk_width.min(width - left), chunk_height.min(height - top));
            let planes = (0..self.planes).map(|plane| self.read_chunk(reader, plane * per_plane + index, size));
            let planes = planes.collect::<Decoding<Vec<_>>>()?;
            row.resize(size.0 * self.samples, 0.0);
            for y in 0..size.1 {
                for (plane, chunk) in planes.iter().enumerate() {
                    self.unpack(chunk, y, row[plane..].iter_mut().step_by(self.planes)).ok_or(TRUNCATED)?;
                }
                visit((top + y) * width + left, &row);
            }
        }
        Ok(())
    }

    /// `size` is the part of the chunk that lies within the image.
    fn read_chunk(&self, reader: &mut Reader<'_>, index: usize, size: (usize, usize)) -> Decoding<Chunk> {
        let (offset, length) = self.chunks[index];
        let stored = reader.inner().get_ref().get(offset as usize..).ok_or(TRUNCATED)?;
        let Some(tables) = &self.jpeg_tables else {
            return Ok(Chunk { samples: reader.read_chunk(index as u32)?, width: size.0 });
        };
        // The crate's own JPEG decoding rounds differently from one CPU to the next.
        let stored = stored.get(..length as usize).ok_or(TRUNCATED)?;
        let joined = match (&tables[..], stored) {
            ([tables @ .., 0xff, 0xd9], [0xff, 0xd8, segments @ ..]) => &[tables, segments].concat(),
            _ => stored,
        };
        let jpeg = Jpeg::open(joined)?;
        let fits = (size.0..=self.chunk_size.0).contains(&jpeg.size.0) && jpeg.size.1 <= 2 * self.chunk_size.1.max(16);
        if !fits || self.bits != 8 || jpeg.color_space.num_components() != self.samples / self.planes {
            return Err("a JPEG strip or tile does not match the TIFF's tags".into());
        }
        Ok(Chunk { samples: DecodingResult::U8(jpeg.samples(jpeg.color_space)?), width: jpeg.size.0 })
    }

    /// Fails if the chunk has no row `y`.
    fn unpack<'a>(&self, chunk: &Chunk, y: usize, out: impl Iterator<Item = &'a mut f32>) -> Option<()> {
        let length = chunk.width * self.samples / self.planes;
        let row = y * length..(y + 1) * length;
        match &chunk.samples {
            DecodingResult::U8(bytes) => {
                // Samples of under 8 bits start at a byte's high bit, and each row starts on a byte.
                let (stride, greatest) = ((length * self.bits).div_ceil(8), u8::MAX >> (8 - self.bits));
                let bytes = bytes.get(y * stride..(y + 1) * stride)?;
                for (out, bit) in out.zip((0..).step_by(self.bits)) {
                    *out = f32::from(bytes[bit / 8] >> (8 - self.bits - bit % 8) & greatest) / f32::from(greatest);
                }
            }
            DecodingResult::U16(all) => out.zip(all.get(row)?).for_each(|(out, &it)| *out = f32::from(it) / 65535.0),
            DecodingResult::U32(all) => {
                out.zip(all.get(row)?).for_each(|(out, &it)| *out = it as f32 / u32::MAX as f32)
            }
            DecodingResult::F16(all) => out.zip(all.get(row)?).for_each(|(out, it)| *out = it.to_f32()),
            DecodingResult::F32(all) => out.zip(all.get(row)?).for_each(|(out, &it)| *out = it),
            DecodingResult::F64(all) => out.zip(all.get(row)?).for_each(|(out, &it)| *out = it as f32),
            _ => return None,
        }
        Some(())
    }
}
