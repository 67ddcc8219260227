//! Push constants. They are the first of a shader's uniform words, and the parameters of a draw follow them.

use qlpipe_jit::abi::Words;
use qlpipe_spirv::DrawParameter;
use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

static ZEROS: LazyLock<Words> = LazyLock::new(|| Words::from(&[0; DrawParameter::END as usize][..]));

/// The uniform words, with every draw parameter zero. Commands share them until the next push. `None` is all zeros.
#[derive(Clone, Default)]
pub(crate) struct PushConstants(Option<Arc<Words>>);

impl PushConstants {
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let words = Arc::make_mut(self.0.get_or_insert_with(|| Arc::new(ZEROS.clone())));
        bytemuck::cast_slice_mut::<u32, u8>(words)[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Whether no push lies between them.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// The uniform words with these parameters. The others are zero.
    pub fn uniforms(&self, parameters: &[(DrawParameter, u32)]) -> Cow<'_, Words> {
        let mut words = Cow::Borrowed(self.0.as_deref().unwrap_or_else(|| &*ZEROS));
        for &(parameter, value) in parameters.iter().filter(|(_, value)| *value != 0) {
            words.to_mut()[parameter.word() as usize] = value;
        }
        words
    }
}
