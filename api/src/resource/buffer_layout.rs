//! Converts between values and a buffer's elements, which are laid out as `#[repr(C)]` does.

use crate::error::require;
use crate::{Buffer, Error, Result, Scalar, Type, Value};
use qlpipe_jit::abi::Words;

impl Buffer {
    /// The values as elements of this type. An error calls the buffer `name`.
    pub fn from_values(name: &str, element: &Type, values: &[Value]) -> Result<Self> {
        let (stride, scalars) = (element.buffer_size() as usize, element.buffer_scalars());
        let (buffer, mut bytes) = (Self::zeroed(stride.saturating_mul(values.len()))?, vec![0u8; stride]);
        for (index, value) in values.iter().enumerate() {
            let words = value.flatten(&format!("{name}[{index}]"), element)?;
            let mut flattened: &[u8] = bytemuck::cast_slice(&words);
            for &(scalar, offset) in &scalars {
                let (own, size) = (scalar.words() as usize * size_of::<u32>(), scalar.in_buffer().bytes() as usize);
                bytes[offset as usize..][..size].copy_from_slice(&flattened[..size]);
                flattened = &flattened[own..];
            }
            buffer.write(index * stride, &bytes)?;
        }
        Ok(buffer)
    }

    /// Its elements as the words of the slice `name`: their number, and then each one's leaves.
    pub(crate) fn to_slice(&self, name: &str, element: &Type) -> Result<Words> {
        let (stride, scalars) = (element.buffer_size() as usize, element.buffer_scalars());
        self.check_stride(name, element)?;
        let words = Words::zeroed(self.size() / stride * element.words() as usize + 1);
        let mut words = words.ok_or_else(|| Error::OutOfMemory(format!("the slice `{name}`")))?;
        words[0] = (self.size() / stride) as u32;
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut words[1..]);
        for bytes in self.read::<u8>().chunks(stride) {
            for &(scalar, offset) in &scalars {
                let source = &bytes[offset as usize..][..scalar.in_buffer().bytes() as usize];
                match scalar {
                    Scalar::Bool => rest[0] = source.iter().any(|&byte| byte != 0).into(),
                    _ => rest[..source.len()].copy_from_slice(source),
                }
                rest = &mut rest[scalar.words() as usize * size_of::<u32>()..];
            }
        }
        Ok(words)
    }

    fn check_stride(&self, name: &str, element: &Type) -> Result<()> {
        let (len, stride) = (self.size(), element.buffer_size() as usize);
        require!(
            len.checked_rem(stride) == Some(0),
            "`{name}` holds {element}, of {stride} bytes each, but the buffer has {len} bytes"
        );
        Ok(())
    }
}

impl Value {
    /// What to bind to the buffer `name`: a buffer of whole elements, or a new one that holds a list of them.
    pub(crate) fn into_buffer(self, name: &str, element: &Type) -> Result<Buffer> {
        match self {
            Self::Buffer(buffer) => buffer.check_stride(name, element).map(|()| buffer),
            Self::List(values) => Buffer::from_values(name, element, &values),
            _ => Err(Error::Invalid(format!("`{name}` is a Buffer[{element}], so it takes a buffer or a list"))),
        }
    }
}
