//! Reads accessors of every layout: interleaved, quantized, sparse, decompressed, or with no data at all.

use std::ops::RangeInclusive;

use gltf_json::accessor::ComponentType;
use gltf_json::accessor::sparse::Sparse;
use gltf_json::buffer::View;
use gltf_json::{Index, Root};

use super::budget::Budget;
use super::document::Item;
use super::draco;
use super::storage::Storage;
use crate::error::Result;

/// The binary data of a document.
pub(super) struct Buffers<'a> {
    pub(super) root: &'a Root,
    pub(super) storage: &'a Storage,
    budget: Budget,
}

/// An accessor whose every element is known to lie within its buffer.
pub(super) struct Accessor<'a> {
    item: Item,
    pub(super) count: usize,
    component: ComponentType,
    normalized: bool,
    element_bytes: usize,
    /// The bytes and the stride; without them, elements are zero.
    dense: Option<(&'a [u8], usize)>,
    /// Replaced elements, by ascending index.
    sparse: Vec<(u32, &'a [u8])>,
    buffers: &'a Buffers<'a>,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(root: &'a Root, storage: &'a Storage) -> Self {
        Self { root, storage, budget: storage.budget() }
    }

    /// Accounts for `count` values of type `T` before they are allocated.
    pub(super) fn charge<T>(&self, item: Item, count: usize) -> Result<()> {
        self.budget.charge(item, count.saturating_mul(size_of::<T>()))
    }

    /// The bytes of a buffer view, and its stride if it has one.
    pub(super) fn view(&self, user: Item, index: Index<View>) -> Result<(&[u8], Option<usize>)> {
        self.storage.view(self.root, user, index)
    }

    /// The accessor that `user` names for `role`, which needs elements of `widths` components.
    pub(super) fn accessor(
        &self,
        user: Item,
        role: &str,
        index: Index<gltf_json::Accessor>,
        widths: RangeInclusive<usize>,
    ) -> Result<Accessor<'_>> {
        let json = user.follow(self.root, &format!("{role} accessor"), index)?;
        let item = Item("accessors", index.value());
        let component = item.valid("componentType", &json.component_type)?.0;
        let width = item.valid("type", &json.type_)?.multiplicity();
        check_width(item, role, width, widths)?;
        let count = u32::try_from(json.count.0).map_err(|_| item.error("its count is over 32 bits"))? as usize;
        let element_bytes = width * component.size();
        let offset = json.byte_offset.map_or(0, |offset| offset.0);
        let dense = json.buffer_view.map(|view| self.elements(item, view, offset, count, element_bytes)).transpose()?;
        let sparse = json.sparse.as_ref().map(|sparse| self.sparse(item, sparse, count, element_bytes)).transpose()?;
        let (normalized, sparse) = (json.normalized, sparse.unwrap_or_default());
        Ok(Accessor { item, count, component, normalized, element_bytes, dense, sparse, buffers: self })
    }

    /// The same for an accessor whose `count` elements come from a Draco stream, which also decides their type.
    pub(super) fn decompressed(
        &self,
        user: Item,
        role: &str,
        index: Index<gltf_json::Accessor>,
        widths: RangeInclusive<usize>,
        (attribute, count): (&'a draco::Attribute, usize),
    ) -> Result<Accessor<'_>> {
        let normalized = user.follow(self.root, &format!("{role} accessor"), index)?.normalized;
        let (item, &draco::Attribute { component, width, ref bytes }) = (Item("accessors", index.value()), attribute);
        check_width(item, role, width, widths)?;
        let element_bytes = width * component.size();
        let dense = Some((&bytes[..], element_bytes));
        Ok(Accessor { item, count, component, normalized, element_bytes, dense, sparse: Vec::new(), buffers: self })
    }

    /// The bytes from `offset` on and the stride, if the view has room for `count` elements.
    fn elements(
        &self,
        item: Item,
        view: Index<View>,
        offset: u64,
        count: usize,
        size: usize,
    ) -> Result<(&[u8], usize)> {
        let (bytes, stride) = self.view(item, view)?;
        let stride = stride.unwrap_or(size);
        let needed =
            u128::from(offset) + count.checked_sub(1).map_or(0, |last| last as u128 * stride as u128 + size as u128);
        if needed > bytes.len() as u128 {
            let length = bytes.len();
            return Err(
                item.error(format!("its {count} elements need {needed} bytes, but buffer view {view} has {length}"))
            );
        }
        if stride < size {
            return Err(item.error(format_args!("its elements have {size} bytes, but are only {stride} apart")));
        }
        Ok((&bytes[offset as usize..], stride))
    }

    fn sparse(&self, item: Item, sparse: &Sparse, count: usize, size: usize) -> Result<Vec<(u32, &[u8])>> {
        let Sparse { indices, values, .. } = sparse;
        let changes = usize::try_from(sparse.count.0).unwrap_or(usize::MAX);
        self.charge::<(u32, &[u8])>(item, changes)?;
        let kind = item.valid("sparse.indices.componentType", &indices.component_type)?.0;
        let (places, place_stride) =
            self.elements(item, indices.buffer_view, indices.byte_offset.0, changes, kind.size())?;
        let (values, value_stride) = self.elements(item, values.buffer_view, values.byte_offset.0, changes, size)?;
        let change = |at: usize| (component(kind, &places[at * place_stride..]) as u32, &values[at * value_stride..]);
        let mut sparse: Vec<_> = (0..changes).map(change).collect();
        sparse.sort_by_key(|&(index, _)| index);
        match sparse.last() {
            Some(&(index, _)) if index as usize >= count => {
                Err(item.error(format_args!("it replaces element {index}, but has only {count}")))
            }
            _ => Ok(sparse),
        }
    }
}

fn check_width(item: Item, role: &str, width: usize, widths: RangeInclusive<usize>) -> Result<()> {
    match widths.contains(&width) {
        true => Ok(()),
        false => Err(item.error(format_args!("it has {width} components, but {role} needs {}", widths.end()))),
    }
}

/// The first component in `bytes`.
#[inline]
fn component(kind: ComponentType, bytes: &[u8]) -> f64 {
    match kind {
        ComponentType::I8 => bytes[0].cast_signed().into(),
        ComponentType::U8 => bytes[0].into(),
        ComponentType::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
        ComponentType::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
        ComponentType::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        ComponentType::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
    }
}

impl Accessor<'_> {
    /// For colours, weights and rotations, whose integers are normalized even if the file omits the flag.
    pub(super) fn fractional(self) -> Self {
        Self { normalized: true, ..self }
    }

    /// An element, with 1 for each component past the accessor's own, which is what alpha and handedness default to.
    #[inline]
    fn element<const N: usize>(&self, index: usize) -> [f64; N] {
        let replaced = self.sparse.binary_search_by_key(&(index as u32), |&(index, _)| index).ok();
        let bytes = replaced.map(|at| self.sparse[at].1).or(self.dense.map(|(bytes, stride)| &bytes[index * stride..]));
        let full = match self.component {
            _ if !self.normalized => None,
            ComponentType::I8 => Some(127.0),
            ComponentType::U8 => Some(255.0),
            ComponentType::I16 => Some(32767.0),
            ComponentType::U16 => Some(65535.0),
            ComponentType::U32 | ComponentType::F32 => None,
        };
        std::array::from_fn(|lane| match (lane * self.component.size(), bytes) {
            (offset, _) if offset >= self.element_bytes => 1.0,
            (_, None) => 0.0,
            (offset, Some(bytes)) => {
                let value = component(self.component, &bytes[offset..]);
                full.map_or(value, |full| (value / full).max(-1.0))
            }
        })
    }

    /// Every element.
    pub(super) fn all<const N: usize, T>(&self, convert: impl Fn([f64; N]) -> T) -> Result<Vec<T>> {
        self.buffers.charge::<T>(self.item, self.count)?;
        Ok((0..self.count).map(|index| convert(self.element(index))).collect())
    }

    /// The elements at `indices`, which are in ascending order.
    pub(super) fn pick<const N: usize, T>(&self, indices: &[u32], convert: impl Fn([f64; N]) -> T) -> Result<Vec<T>> {
        if let Some(last) = indices.last().filter(|&&last| last as usize >= self.count) {
            return Err(self.item.error(format_args!("it has {} elements, but element {last} is needed", self.count)));
        }
        self.buffers.charge::<T>(self.item, indices.len())?;
        Ok(indices.iter().map(|&index| convert(self.element(index as usize))).collect())
    }
}
