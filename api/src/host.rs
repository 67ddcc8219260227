//! The functions that a host lets shaders call through `extern "c"`.

use crate::{Literal, Result, Scalar, Shader};
use qlpipe_jit::Library;
use qlpipe_lang::{Code, Diagnostic};
use qlpipe_mir::{FunctionId, Linkage, Signature};
use qlpipe_raster::HostBinding;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::Arc;

/// A Rust type that can be passed to or from a shader.
pub trait HostScalar: Into<Literal> {
    /// Its name in Qlang.
    const SCALAR: Scalar;
    /// The value with these low bits.
    fn from_word(word: u64) -> Self;
}

macro_rules! host_scalars {
    ($($host:ty => $scalar:ident, |$word:ident| $value:expr;)*) => {$(
        impl HostScalar for $host {
            const SCALAR: Scalar = Scalar::$scalar;

            fn from_word($word: u64) -> Self {
                $value
            }
        }
    )*};
}

host_scalars! {
    bool => Bool, |word| word != 0;
    i8 => I8, |word| word as i8;
    i16 => I16, |word| word as i16;
    i32 => I32, |word| word as i32;
    i64 => I64, |word| word as i64;
    u8 => U8, |word| word as u8;
    u16 => U16, |word| word as u16;
    u32 => U32, |word| word as u32;
    u64 => U64, |word| word;
    f32 => F32, |word| f32::from_bits(word as u32);
    f64 => F64, |word| f64::from_bits(word);
}

/// What a host function can return: a [`HostScalar`], or nothing.
pub trait HostResult {
    /// Its name in Qlang.
    const SCALAR: Option<Scalar>;
    /// The value's bits.
    fn into_word(self) -> u64;
}

impl HostResult for () {
    const SCALAR: Option<Scalar> = None;

    fn into_word(self) -> u64 {
        0
    }
}

impl<T: HostScalar> HostResult for T {
    const SCALAR: Option<Scalar> = Some(T::SCALAR);

    fn into_word(self) -> u64 {
        self.into().bits()
    }
}

/// A function or closure of up to twelve [`HostScalar`]s that any thread may call.
pub trait HostFunction<Parameters>: Send + Sync + 'static {
    /// The types that it takes and returns.
    fn signature() -> Signature;
    /// Calls it with the bits of each argument.
    fn call(&self, arguments: &[u64]) -> u64;
}

macro_rules! host_functions {
    ($($first:ident $($rest:ident)*)?) => {
        impl<F, R, $($first, $($rest),*)?> HostFunction<($($first, $($rest),*)?)> for F
        where
            F: Fn($($first, $($rest),*)?) -> R + Send + Sync + 'static,
            R: HostResult,
            $($first: HostScalar, $($rest: HostScalar),*)?
        {
            fn signature() -> Signature {
                Signature { parameters: vec![$($first::SCALAR, $($rest::SCALAR),*)?], results: R::SCALAR.into_iter().collect() }
            }

            fn call(&self, _arguments: &[u64]) -> u64 {
                $(
                    let mut words = _arguments.iter().copied();
                    let mut next = || words.next().unwrap_or_default();
                    let _ = stringify!($first);
                )?
                self($($first::from_word(next()), $($rest::from_word(next())),*)?).into_word()
            }
        }
        $(host_functions!($($rest)*);)?
    };
}
host_functions!(P1 P2 P3 P4 P5 P6 P7 P8 P9 P10 P11 P12);

/// What a name is bound to. Only a closure has a known signature.
#[derive(Clone)]
struct Binding {
    signature: Option<Signature>,
    target: HostBinding,
}

/// Functions by name. A shader reaches these and nothing else of the process.
#[derive(Clone, Default)]
pub struct HostFunctions(BTreeMap<String, Binding>);

impl HostFunctions {
    /// No functions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Binds `name`. Its types are checked against the declaration when a pipeline is made, and a panic in it ends
    /// the pass with [`Error::HostPanic`](crate::Error::HostPanic).
    #[must_use]
    pub fn register<Parameters, F: HostFunction<Parameters>>(mut self, name: &str, function: F) -> Self {
        let target = HostBinding::Closure(Arc::new(move |words| function.call(words)));
        self.0.insert(name.to_owned(), Binding { signature: Some(F::signature()), target });
        self
    }

    /// Binds `name` to a C function, which generated code calls directly.
    ///
    /// # Safety
    /// The function has the types that the shader declares, may be called from any thread with any arguments, does
    /// not unwind, and outlives every pipeline that is made with it.
    #[must_use]
    #[allow(unsafe_code, reason = "nothing can check a C function's type")]
    pub unsafe fn register_native(mut self, name: &str, address: NonNull<c_void>) -> Self {
        self.0.insert(
            name.to_owned(),
            Binding { signature: None, target: HostBinding::Native(address.expose_provenance()) },
        );
        self
    }

    /// Loads a shared library for good, and binds each function that it defines itself, unless the name is bound
    /// already. Those of the libraries that it depends on stay out of reach.
    ///
    /// # Safety
    /// Loading runs the library's initialisers, and what [`register_native`](Self::register_native) asks holds for
    /// each function that a shader declares.
    #[allow(unsafe_code, reason = "nothing can check a C function's type")]
    pub unsafe fn link(mut self, library: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller vouches for the library.
        let library = unsafe { Library::open(library.as_ref())? };
        for (name, address) in library.functions() {
            if !self.0.contains_key(name) {
                // SAFETY: the library is never unloaded, and the caller vouches for the rest.
                self = unsafe { self.register_native(name, address) };
            }
        }
        Ok(self)
    }

    /// Finds the binding of each of the shader's extern declarations.
    pub(super) fn bind(&self, shader: &Shader) -> Result<BTreeMap<FunctionId, HostBinding>> {
        let functions = shader.mir().module.functions.iter();
        let imports = functions.filter(|(_, function)| matches!(function.linkage, Linkage::Import { .. }));
        imports
            .map(|(id, function)| {
                let (name, error) = (&function.name, |message| Diagnostic::error(Code::Extern, function.span, message));
                match self.0.get(name) {
                    Some(Binding { signature: Some(own), .. }) if *own != function.signature => {
                        let (declared, own) = (show(&function.signature), show(own));
                        Err(error(format!("`{name}` is declared as `{declared}`, but the host's function is `{own}`")))
                    }
                    Some(binding) => Ok((id, binding.target.clone())),
                    None => Err(error(format!("the host has not bound the extern function `{name}`"))
                        .with_help("register it with `HostFunctions`, or name its library with `--link`")
                        .with_suggestion(name, self.0.keys().map(String::as_str))),
                }
            })
            .collect::<Result<_, _>>()
            .map_err(|diagnostic| shader.error(diagnostic))
    }
}

fn show(signature: &Signature) -> String {
    let parameters: Vec<_> = signature.parameters.iter().map(Scalar::to_string).collect();
    format!("({}) -> {}", parameters.join(", "), signature.results.first().map_or("Void".to_owned(), Scalar::to_string))
}
