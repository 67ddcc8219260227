//! Facet colours of a binary STL, which has several conventions for the 16 attribute bits after each triangle.

use foldhash::HashMap;
use glam::{Vec3, Vec4};

use crate::model::Mesh;

type Rgb = [u8; 3];

/// The sRGB form of the default material's grey, for a facet with no colour.
const UNCOLORED: Rgb = [203; 3];

const FLAG: u16 = 1 << 15;

#[derive(Clone, Copy)]
pub(super) enum Convention {
    /// VisCAM and SolidView: blue is in the low five bits, and a facet has a colour if bit 15 is set.
    VisCam,
    /// Materialise Magics: red is in the low five bits, and a facet takes the header's colour if bit 15 is set.
    Magics { default: Rgb },
    /// MeshLab's version of Magics: red is in the low five bits, but bit 15 is as for VisCAM.
    MeshLab,
}

impl Convention {
    /// A Magics header has `COLOR=` and four bytes of RGBA. A `MATERIAL=` starts with a diffuse colour, which wins.
    pub(super) fn of(header: &[u8]) -> Self {
        if header.starts_with(b"COLOR=\x7f\x7f\x7f MATERIAL=\x7f\x7f\x7f ") {
            return Self::MeshLab;
        }
        let after = |key: &[u8]| (0..header.len()).find_map(|at| header[at..].strip_prefix(key)?.first_chunk());
        after(b"MATERIAL=").or(after(b"COLOR=")).map_or(Self::VisCam, |&default| Self::Magics { default })
    }

    fn decode(self, attribute: u16) -> Option<Rgb> {
        let field = |shift: u16| ((((attribute >> shift) & 31) * 255 + 15) / 31) as u8;
        match (self, attribute & FLAG != 0) {
            (Self::VisCam, true) => Some([10, 5, 0].map(field)),
            (Self::VisCam | Self::MeshLab, false) => None,
            (Self::Magics { default }, true) => Some(default),
            (Self::Magics { .. }, false) | (Self::MeshLab, true) => Some([0, 5, 10].map(field)),
        }
    }
}

/// The colour of each triangle, as far as the last solid that has any.
#[derive(Default)]
pub(super) struct FacetColors(Vec<Rgb>);

impl FacetColors {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Records the colours of a solid whose first triangle has the index `first`.
    pub(super) fn add(&mut self, first: usize, convention: Convention, attributes: &[u16]) {
        // Some writers colour a solid through its header alone, and leave zero, which would be black, in every facet.
        let is_unset = matches!(convention, Convention::Magics { .. }) && attributes.iter().all(|&bits| bits == 0);
        let colors = attributes.iter().map(|&bits| convention.decode(if is_unset { FLAG } else { bits }));
        if colors.clone().any(|color| color.is_some()) {
            self.0.resize(first, UNCOLORED);
            self.0.extend(colors.map(|color| color.unwrap_or(UNCOLORED)));
        }
    }

    /// Turns them into vertex colours, and splits each vertex whose triangles differ.
    pub(super) fn apply(&self, mesh: &mut Mesh) {
        let mut vertex_colors: Vec<Option<Rgb>> = vec![None; mesh.positions.len()];
        let mut copies = HashMap::default();
        for corner in 0..mesh.indices.len() {
            let (vertex, color) = (mesh.indices[corner], self.0.get(corner / 3).copied().unwrap_or(UNCOLORED));
            if *vertex_colors[vertex as usize].get_or_insert(color) != color {
                mesh.indices[corner] = *copies.entry((vertex, color)).or_insert_with(|| {
                    vertex_colors.push(Some(color));
                    mesh.duplicate(vertex)
                });
            }
        }
        let to_float = |color: Rgb| -> Vec4 { (Vec3::from(color.map(f32::from)) / 255.0).extend(1.0) };
        mesh.colors = vertex_colors.into_iter().map(|color| to_float(color.unwrap_or(UNCOLORED))).collect();
    }
}
