//! The standard library as the source of MIR's routines.
//!
//! A file is analysed, and a function lowered, when a linker first asks for it, and then kept for the whole process.
//! A shader whose machine code is cached is never linked, and so pays nothing.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use foldhash::HashMap;
use qlpipe_mir::{Library, Module, Routine, TextureOp};

use crate::{Analysis, NoFiles, analyze};

/// Defines every [`Routine`] in Qlang. Any front end can name it in [`Module::library`].
#[derive(Clone, Copy, Debug)]
pub struct StandardLibrary;

static MATH: LazyLock<Analysis> = LazyLock::new(|| analyze_file("math"));
static TEXTURE: LazyLock<Analysis> = LazyLock::new(|| analyze_file("texture"));
static STORAGE: LazyLock<Analysis> = LazyLock::new(|| analyze_file("storage"));
static LOWERED: LazyLock<Mutex<HashMap<Routine, Arc<Module>>>> = LazyLock::new(Mutex::default);

fn analyze_file(name: &str) -> Analysis {
    analyze("<std>".as_ref(), &format!("use std.{name}"), &NoFiles)
}

fn lower(routine: Routine) -> Module {
    let analysis: &Analysis = match routine {
        Routine::Math(_) => &MATH,
        Routine::Texture(TextureOp::Load | TextureOp::Store | TextureOp::Address) => &STORAGE,
        Routine::Texture(..) => &TEXTURE,
    };
    let (module, name) = (analysis.module(), routine.to_string());
    let function = module.files.handles().find_map(|file| module.find_function(file, &name));
    let function = function.unwrap_or_else(|| panic!("the standard library lacks `{name}`"));
    analysis.module_of(function).unwrap_or_else(|errors| {
        panic!("{}", analysis.sources().render_all(&errors, crate::Style::Plain));
    })
}

impl Library for StandardLibrary {
    fn fingerprint(&self) -> &str {
        env!("QLPIPE_FINGERPRINT")
    }

    fn define(&self, routine: Routine) -> Arc<Module> {
        let lowered = || LOWERED.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lowered().get(&routine).cloned();
        known.unwrap_or_else(|| {
            // The lock is not held meanwhile, because a constant in the library may need another routine.
            let module = Arc::new(lower(routine));
            lowered().entry(routine).or_insert(module).clone()
        })
    }
}
