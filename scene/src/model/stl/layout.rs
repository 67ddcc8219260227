//! The layout of a binary STL, and the tests that tell one from text and from other formats.

/// Eighty free bytes and the number of triangles.
pub(super) const HEADER_BYTES: u64 = 84;

/// A normal, three corners and two attribute bytes.
pub(super) const TRIANGLE_BYTES: u64 = 50;

/// Some writers leave these off the last triangle.
pub(super) const ATTRIBUTE_BYTES: u64 = 2;

/// The triangle count of a binary file that starts with `head`, read as little-endian.
fn stated_count(head: &[u8]) -> Option<u32> {
    head.get(80..)?.first_chunk().copied().map(u32::from_le_bytes)
}

/// Whether the file is exactly as long as a binary STL's header says, in either byte order.
pub(in crate::model) fn has_exact_length(head: &[u8], length: u64) -> bool {
    let fits = |count: u32| {
        let expected = HEADER_BYTES + TRIANGLE_BYTES * u64::from(count);
        expected == length || expected == length + ATTRIBUTE_BYTES
    };
    stated_count(head).is_some_and(|count| fits(count) || fits(count.swap_bytes()))
}

/// Many binary headers start with `solid` too, so this looks for control characters in the triangle count.
pub(in crate::model) fn is_binary(head: &[u8], length: u64) -> bool {
    let Some(count) = stated_count(head).map(u32::to_le_bytes) else { return false };
    let has_controls = |bytes: &[u8]| bytes.iter().take(TRIANGLE_BYTES as usize).any(|&byte| byte < b'\t');
    // A high byte is a part of a corrupt count, or of a name in a legacy encoding if the rest looks like text.
    let is_text = head.iter().any(u8::is_ascii_whitespace) && !has_controls(&head[HEADER_BYTES as usize..]);
    let is_corrupt = count.iter().any(|&byte| byte >= 0xf8) && !is_text;
    let is_utf16 = encoding_rs::Encoding::for_bom(head).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8);
    has_exact_length(head, length) || (!is_utf16 && (has_controls(&count) || is_corrupt))
}

/// Whether a binary file of unknown format is an STL despite its length: one with padding or further solids after
/// the counted triangles, or with a count of zero. The normals must then all be zero, NaN or of unit length.
pub(in crate::model) fn has_plausible_facets(head: &[u8], length: u64) -> bool {
    let Some(count) = stated_count(head).map(u64::from) else { return false };
    let room = (length - HEADER_BYTES + ATTRIBUTE_BYTES) / TRIANGLE_BYTES;
    let is_whole = (length - HEADER_BYTES).is_multiple_of(TRIANGLE_BYTES);
    let count = if count == 0 && is_whole { room } else { count };
    let has_normal = |facet: &[u8]| {
        let squares = facet[..12].as_chunks().0.iter().map(|&word| f32::from_le_bytes(word).powi(2)).sum::<f32>();
        squares == 0.0 || squares.is_nan() || (0.9..1.1).contains(&squares)
    };
    let mut facets = head[HEADER_BYTES as usize..].chunks_exact(TRIANGLE_BYTES as usize).take(count as usize);
    (1..=room).contains(&count) && facets.all(has_normal)
}
