//! Translates modules, and runs them.

use qlpipe_lang::StandardLibrary;
use qlpipe_mir::arena::Handle;
use qlpipe_mir::diagnostic::Diagnostic;
use qlpipe_mir::interpret::{Host, Interpreter};
use qlpipe_mir::{BufferId, ResourceId};
use qlpipe_spirv::{Bindings, Module, Options, ResourceSlot, Slots, Stage, Translation, translate};

pub use crate::tools::*;

pub fn options(bindings: Bindings) -> Options<'static> {
    Options::new(&StandardLibrary, bindings)
}

pub fn try_translate(
    modules: &[&[u8]],
    options: &Options<'_>,
    specialization: &[(u32, u64)],
) -> Result<Translation, Diagnostic> {
    let modules: Vec<_> = modules.iter().map(|bytes| Module::from_bytes(bytes).unwrap()).collect();
    let stage = |module| Stage { specialization, ..Stage::new(module, &Module::entry_points(module)[0]) };
    translate(&modules.iter().map(stage).collect::<Vec<_>>(), options)
}

pub fn translated(modules: &[&[u8]], bindings: Bindings) -> Translation {
    try_translate(modules, &options(bindings), &[]).unwrap()
}

/// The contents of each descriptor of set 0. An array's elements take the numbers that follow its binding.
pub struct Memory<'a> {
    pub slots: &'a Slots,
    pub bindings: Vec<Vec<u8>>,
}

impl Memory<'_> {
    fn uniform_buffer(&self, resource: ResourceId) -> &[u8] {
        let ResourceSlot::UniformBuffer(at) = self.slots.resources[resource] else { panic!("no image is bound") };
        &self.bindings[(at.binding + at.element) as usize]
    }
}

impl Host for Memory<'_> {
    fn resource_word(&mut self, resource: ResourceId, index: u32) -> u32 {
        words(self.uniform_buffer(resource)).get(index as usize).copied().unwrap_or(0xdead_beef)
    }

    fn resource_descriptor(&mut self, resource: ResourceId, _word: u32) -> u32 {
        self.uniform_buffer(resource).len() as u32 / 4
    }

    fn buffer(&mut self, buffer: BufferId) -> &mut [u8] {
        match self.slots.buffers.values().nth(buffer.index()) {
            Some(at) => &mut self.bindings[(at.binding + at.element) as usize],
            None => &mut [],
        }
    }
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Runs one workgroup, and gives what binding 0 then holds.
pub fn run(Translation { shader, slots, .. }: &Translation, bindings: &[&[u32]], push_constants: &[u32]) -> Vec<u32> {
    let (shader, mut memory) =
        (shader.linked(), Memory { slots, bindings: bindings.iter().map(|it| bytes(it)).collect() });
    let mut uniforms = shader.uniform_defaults.clone();
    uniforms[..push_constants.len()].copy_from_slice(push_constants);
    let interpreter =
        Interpreter { uniforms: &uniforms, loop_budget: Some(1 << 20), ..Interpreter::new(&shader.module) };
    interpreter.run_workgroup(shader.compute.as_ref().unwrap(), [0; 3], [1; 3], &mut memory).unwrap();
    words(&memory.bindings[0])
}

/// Declares binding 0 as `int data[]`.
pub fn kernel(invocations: usize, source: &str) -> String {
    let (extensions, rest): (Vec<_>, Vec<_>) = source.lines().partition(|line| line.trim().starts_with('#'));
    let declarations =
        format!("layout(local_size_x = {invocations}) in; layout(binding = 0) buffer Data {{ int data[]; }};");
    format!("{}\n{declarations}\n{}", extensions.join("\n"), rest.join("\n"))
}

/// Checks `int f(int)` of some GLSL, in both forms, for inputs from -8 to 39.
#[track_caller]
pub fn check_function(source: &str, expected: impl Fn(i32) -> i32) {
    let main = "void main() { uint i = gl_GlobalInvocationID.x; data[i] = f(data[i]); }";
    let inputs: Vec<_> = (-8..40).map(i32::cast_unsigned).collect();
    for (module, form) in
        both_forms("comp", &kernel(inputs.len(), &format!("{source}\n{main}"))).iter().zip(["plain", "optimised"])
    {
        let found: Vec<_> =
            run(&translated(&[module], Bindings::BySlot), &[&inputs], &[]).into_iter().map(u32::cast_signed).collect();
        assert_eq!(found, (-8..40).map(&expected).collect::<Vec<_>>(), "{form}");
    }
}
