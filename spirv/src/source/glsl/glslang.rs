//! Calls glslang. The `glslang` crate's safe interface cannot ask for line information, so this uses the C one.

#![allow(unsafe_code, reason = "calls glslang's C interface")]

use std::ffi::{CStr, CString};
use std::ptr;

use glslang::limits::{DEFAULT_LIMITS, ResourceLimits};
use glslang_sys as sys;
use qlpipe_mir::StageKind;

static LIMITS: ResourceLimits = DEFAULT_LIMITS;

/// Whose rules the source follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Client {
    OpenGl,
    Vulkan,
}

pub(super) struct Output {
    /// The module, unless there are errors.
    pub words: Option<Vec<u32>>,
    /// The errors and warnings.
    pub log: String,
}

/// Compiles preprocessed text. Whatever has no location or binding in the text has none in the module.
pub(super) fn compile(text: &str, stage: StageKind, client: Client) -> Output {
    let (Some(_), Ok(text)) = (glslang::Compiler::acquire(), CString::new(text)) else {
        return Output { words: None, log: "ERROR: glslang could not start".to_owned() };
    };
    let input = input(&text, stage, client);
    let automatic =
        sys::glslang_shader_options_t::AUTO_MAP_BINDINGS | sys::glslang_shader_options_t::AUTO_MAP_LOCATIONS;
    let mut options = sys::glslang_spv_options_t {
        generate_debug_info: true,
        disable_optimizer: true,
        // SAFETY: the other fields are flags and optional strings, for which zero is `false` and null.
        ..unsafe { std::mem::zeroed() }
    };
    // SAFETY: glslang is initialised. `input` and its text outlive the shader, which outlives the program that refers
    // to it. Code is generated only for a stage that has linked. Each log and the words are copied before their owner
    // is deleted, and the buffer has the length that glslang gives.
    unsafe {
        let (shader, program) = (sys::glslang_shader_create(&input), sys::glslang_program_create());
        sys::glslang_shader_set_options(shader, automatic.0);
        sys::glslang_shader_set_preprocessed_code(shader, text.as_ptr());
        let is_linked = sys::glslang_shader_parse(shader, &input) != 0 && {
            sys::glslang_program_add_shader(program, shader);
            sys::glslang_program_link(program, input.messages.0) != 0
        };
        let words = is_linked.then(|| {
            sys::glslang_program_SPIRV_generate_with_options(program, input.stage, &mut options);
            let mut words = vec![0; sys::glslang_program_SPIRV_get_size(program)];
            sys::glslang_program_SPIRV_get(program, words.as_mut_ptr());
            words
        });
        let logs = [sys::glslang_shader_get_info_log(shader), sys::glslang_program_get_info_log(program)];
        let log = logs.map(|log| CStr::from_ptr(log).to_string_lossy()).concat();
        sys::glslang_program_delete(program);
        sys::glslang_shader_delete(shader);
        Output { words, log }
    }
}

fn input(text: &CStr, stage: StageKind, client: Client) -> sys::glslang_input_t {
    let (client, client_version) = match client {
        Client::OpenGl => (sys::glslang_client_t::OpenGL, sys::glslang_target_client_version_t::OpenGL450),
        Client::Vulkan => (sys::glslang_client_t::Vulkan, sys::glslang_target_client_version_t::Vulkan1_1),
    };
    sys::glslang_input_t {
        language: sys::glslang_source_t::GLSL,
        stage: match stage {
            StageKind::Vertex => sys::glslang_stage_t::Vertex,
            StageKind::Fragment => sys::glslang_stage_t::Fragment,
            StageKind::Compute => sys::glslang_stage_t::Compute,
        },
        client,
        client_version,
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: sys::glslang_target_language_version_t::SPIRV1_3,
        code: text.as_ptr(),
        // The version of the client's rules. The text states that of the language.
        default_version: 100,
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        messages: sys::glslang_messages_t::SPV_RULES,
        // `ResourceLimits` is a transparent wrapper of the C struct.
        resource: ptr::from_ref(&LIMITS).cast(),
        callbacks: sys::glsl_include_callbacks_t {
            include_system: None,
            include_local: None,
            free_include_result: None,
        },
        callbacks_ctx: ptr::null_mut(),
    }
}
