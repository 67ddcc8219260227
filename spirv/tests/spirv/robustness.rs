//! Malformed modules: each gets an error that names the instruction, and none causes a panic.

use std::path::Path;

use qlpipe_mir::diagnostic::Style;
use qlpipe_mir::interpret::{Interpreter, Isolated};
use qlpipe_spirv::{Bindings, Module, Options, Stage, sources, translate};

use crate::control::kernel_text;
use crate::rig::{assemble, both_forms, bytes, glsl, kernel, options, translated, try_translate, words};

#[test]
fn errors_name_the_instruction() {
    let cases = [
        ("%result = OpFAdd %int %x %x", "instruction 27 (OpFAdd): an operand or the result has the wrong type"),
        ("%result = OpIAdd %int %x %result", "instruction 27 (OpIAdd): %"),
        ("%result = OpSatConvertSToU %uint %x", "(OpSatConvertSToU): this instruction is not supported"),
        ("%result = OpFunctionCall %void %main", "(OpFunctionCall): a function calls itself"),
        (
            "OpBranch %back\n%back = OpLabel\nOpBranch %back\n%result = OpLabel",
            "(OpBranch): this branch is not structured",
        ),
        ("OpKill\n%result = OpLabel", "(OpKill): only a fragment can be discarded"),
    ];
    for (body, expected) in cases {
        let error = try_translate(&[&assemble(&kernel_text(body))], &options(Bindings::BySlot), &[]).unwrap_err();
        assert!(error.message.contains(expected), "{}", error.message);
    }
}

#[test]
fn a_module_may_have_either_byte_order_but_must_be_whole() {
    let module = assemble(&kernel_text("%result = OpCopyObject %int %x"));
    let swapped: Vec<_> = words(&module).into_iter().map(u32::swap_bytes).collect();
    assert_eq!(Module::parse(&swapped).unwrap().entry_points()[0].name, "main");
    let error = |bytes| Module::from_bytes(bytes).unwrap_err().to_string();
    assert_eq!(error(b"#version 450\nvoid main() {}"), "this is not a SPIR-V module: it lacks the header");
    assert_eq!(error(&module[..module.len() - 4]), "the SPIR-V module ends within a function");
    assert_eq!(error(&module[..module.len() - 12]), "instruction 28 (OpStore): its length is wrong");
}

#[test]
fn an_endless_loop_faults_at_its_line() {
    let bytes = glsl("comp", &kernel(1, "void main() {\n    while (data[0] == 0) {}\n}"));
    let (module, shader) = (Module::from_bytes(&bytes).unwrap(), translated(&[&bytes], Bindings::BySlot).shader);
    let interpreter = Interpreter { loop_budget: Some(100), ..Interpreter::new(&shader.module) };
    let (_, error) =
        interpreter.run_workgroup(shader.compute.as_ref().unwrap(), [0; 3], [1; 3], &mut Isolated).unwrap_err();
    let sources = sources(Path::new("a.spv"), &[Stage::new(&module, &module.entry_points()[0])]);
    assert_eq!(sources.text(error.span()), "while (data[0] == 0) {}");
}

#[test]
fn limits_are_errors() {
    let doubling: String = (1..40).map(|n| format!("int f{n}(int x) {{ return f{0}(f{0}(x)); }}", n - 1)).collect();
    let nested = |depth| format!("void main() {{ {} data[0] = 1; }}", "if (data[1] > 0) ".repeat(depth));
    let cases = [
        (
            format!(
                "int f0(int x) {{ int a[999]; a[x] = x; int b[999] = a; return b[1]; }} {doubling} void main() {{ data[0] = f39(data[0]); }}"
            ),
            "too large",
        ),
        (nested(300), "nest more than 256 deep"),
        ("shared int all[20000]; void main() { all[0] = 1; }".to_owned(), "bytes of workgroup memory"),
    ];
    for (source, expected) in cases {
        let error = try_translate(&[&glsl("comp", &kernel(1, &source))], &options(Bindings::BySlot), &[]).unwrap_err();
        assert!(error.message.contains(expected), "{}", error.message);
    }
    translated(&[&glsl("comp", &kernel(1, &nested(250)))], Bindings::BySlot);
}

/// Changes a few operands or opcodes, mostly to others that the module has, so that much of it stays valid.
fn mutate(original: &[u32], random: &mut fastrand::Rng) -> Vec<u32> {
    let starts = std::iter::successors(Some(5), |&at| Some(at + (*original.get(at)? >> 16) as usize));
    let (starts, mut words): (Vec<_>, _) = (starts.collect(), original.to_vec());
    for _ in 0..random.usize(1..=3) {
        let [own, other] = [(); 2].map(|()| random.usize(..starts.len() - 1));
        let at = random.usize(starts[own]..starts[own + 1]);
        words[at] = match random.u8(..8) {
            _ if at == starts[own] => words[at] & !0xffff | original[starts[other]] & 0xffff,
            0 => [0, 1, 64, u32::MAX, 1 << 31][random.usize(..5)],
            1..4 => words[at].wrapping_add_signed(random.i32(-4..=4)),
            _ => random.u32(..original[3]),
        };
    }
    words
}

/// `QLPIPE_MUTATIONS` sets how many modules are made from each seed.
#[test]
fn mutated_modules_never_panic() {
    let count = std::env::var("QLPIPE_MUTATIONS").map_or(150, |count| count.parse().unwrap());
    let (mut accepted, mut refused) = (0, 0);
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/seeds")).unwrap() {
        let path = entry.unwrap().path();
        for original in
            both_forms(path.extension().unwrap().to_str().unwrap(), &std::fs::read_to_string(&path).unwrap())
        {
            translated(&[&original], Bindings::BySlot);
            for seed in 0..count {
                let Ok(module) =
                    Module::from_bytes(&bytes(&mutate(&words(&original), &mut fastrand::Rng::with_seed(seed))))
                else {
                    continue;
                };
                let Some(entry) = module.entry_points().first() else { continue };
                let (stages, bindings) =
                    ([Stage::new(&module, entry)], [Bindings::BySlot, Bindings::ByName][seed as usize % 2]);
                let sources = (seed % 8 < 2).then(|| sources(&path, &stages));
                match translate(&stages, &Options { trace: sources.as_ref(), ..options(bindings) }) {
                    Ok(_) => accepted += 1,
                    Err(error) => {
                        refused += 1;
                        assert!(!error.message.contains("invalid MIR"), "{path:?}, seed {seed}: {}", error.message);
                        sources
                            .inspect(|sources| assert!(sources.render_all(&[error], Style::Plain).contains("error")));
                    }
                }
            }
        }
    }
    assert!(accepted > count / 4 && refused > count / 4, "{accepted} were accepted and {refused} refused");
}
