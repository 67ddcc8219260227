//! Random compute shaders, written directly in MIR so that they reach what Qlang does not: `switch`, globals, every type
//! in memory, and barriers under a mask. Generated code must leave the buffers as the interpreter does.
//! The same holds for the shaders in `qlang/`.

mod generator;
mod images;
mod memory;
mod run;

use crate::rendering::machines;
use generator::Kernel;
use std::collections::BTreeSet;

fn seeds() -> std::ops::Range<u64> {
    let chosen = std::env::var("QLPIPE_LANES_SEEDS").unwrap_or_else(|_| "0..24".into());
    let (first, end) = chosen.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_kernels_match_the_interpreter() {
    for seed in seeds() {
        let kernel = Kernel::random(seed);
        assert_eq!(kernel.shader.verify(), Ok(()), "seed {seed}:\n{}", kernel.shader);
        let expected = run::interpreted(&kernel);
        for machine in machines(3 * (seed + seed / 12) as usize, 3) {
            let difference = run::difference(&expected, &run::compiled(&kernel, machine));
            assert!(difference.is_none(), "seed {seed} on {machine:?}: {}\n{}", difference.unwrap(), kernel.shader);
        }
    }
}

#[test]
fn the_usual_kernels_use_every_operation_and_end_both_ways() {
    let kernels: Vec<_> = (0..24).map(Kernel::random).collect();
    let text: String = kernels.iter().map(|kernel| kernel.shader.to_string()).collect();
    let atomics = ["add", "subtract", "min", "max", "and", "or", "xor", "exchange", "compare_exchange"];
    let others = [
        "barrier",
        "broadcast",
        "break outer",
        "switch",
        "case _",
        "ref #",
        "global array",
        "charge",
        "F16 = divide",
        "size of",
        "load workgroup",
    ];
    for word in atomics.map(|op| format!("atomic_{op} ")).into_iter().chain(others.map(String::from)) {
        assert!(text.contains(&word), "no kernel has `{word}`");
    }
    let faults: BTreeSet<_> = kernels.iter().map(|kernel| run::interpreted(kernel).is_err()).collect();
    assert_eq!(faults.len(), 2);
}

#[test]
fn qlang_kernels_match_the_interpreter() {
    let sources = [
        include_str!("qlang/scan.ql"),
        include_str!("qlang/histogram.ql"),
        include_str!("qlang/records.ql"),
        include_str!("qlang/clamped.ql"),
    ];
    for (turn, source) in sources.into_iter().enumerate() {
        let shader = qlpipe_lang::analyze("a.ql".as_ref(), source, &qlpipe_lang::NoFiles).shader().unwrap().linked();
        let mut random = fastrand::Rng::with_seed(1);
        let buffers = shader.buffers.values().map(|_| (0..1 << 14).map(|_| random.u8(..)).collect()).collect();
        let kernel = Kernel { shader, workgroups: [3, 1, 1], budget: 1 << 24, buffers };
        let expected = run::interpreted(&kernel);
        assert!(expected.as_ref().is_ok_and(|buffers| buffers[1] != kernel.buffers[1]), "{source}");
        for machine in machines(3 * turn, 3) {
            assert_eq!(run::difference(&expected, &run::compiled(&kernel, machine)), None, "{machine:?}\n{source}");
        }
    }
}
