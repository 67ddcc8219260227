//! Compute stages: what they leave in their buffers, and where a barrier may stand.

use std::path::Path;

use qlpipe_lang::{Diagnostic, NoFiles, analyze};
use qlpipe_mir::BufferId;
use qlpipe_mir::arena::Handle;
use qlpipe_mir::interpret::{Host, Interpreter};

struct Buffers(Vec<Vec<u8>>);

impl Host for Buffers {
    fn buffer(&mut self, buffer: BufferId) -> &mut [u8] {
        &mut self.0[buffer.index()]
    }
}

/// The buffers after a row of workgroups has run.
fn dispatch<const N: usize>(text: &str, workgroups: u32, buffers: [&[u32]; N]) -> [Vec<u32>; N] {
    let shader = analyze(Path::new("a.ql"), text, &NoFiles).shader().unwrap().linked();
    let interpreter = Interpreter { uniforms: &shader.uniform_defaults, ..Interpreter::new(&shader.module) };
    let mut host =
        Buffers(buffers.iter().map(|words| words.iter().flat_map(|it| it.to_le_bytes()).collect()).collect());
    for x in 0..workgroups {
        interpreter.run_workgroup(shader.compute.as_ref().unwrap(), [x, 0, 0], [workgroups, 1, 1], &mut host).unwrap();
    }
    std::array::from_fn(|index| host.0[index].as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

#[test]
fn a_reduction_sums_through_workgroup_memory() {
    let manual = include_str!("../../../docs/language.md");
    let example = manual.split("```").find(|block| block.contains("fn add_up")).unwrap().trim_start_matches("ql");
    let numbers: Vec<u32> = (0..150).map(|number| number * number).collect();
    assert_eq!(dispatch(example, 3, [&numbers, &[7]])[1], [7 + numbers.iter().sum::<u32>()]);
}

#[test]
fn an_assignment_writes_only_the_bytes_that_it_names() {
    let text = "enum Tag { Off, On(U16) }
        struct Item { small: U8, at: UVec3, wide: U64, rows: [(U16, [U8; 2]); 2], flag: Bool, tag: Tag }
        @uniform static items: Buffer[Item]
        @compute @workgroup_size(1) fn run(@global_id id: I32) {
            items[1].small = 0x11
            items[1].at.zx = uvec2(3, 1)
            items[1].at.yzx[id] += 3
            items[1].wide = 0x5_0000_0004
            items[1].rows[id + 1][1][id] = 0x66
            items[1].flag = items[0].flag
            items[1].tag = Tag.On(0x777)
        }";
    let [words] = dispatch(text, 1, [&[u32::MAX; 24]]);
    assert_eq!(words[..12], [u32::MAX; 12]);
    assert_eq!(words[12..], [0xffff_ff11, 1, 2, 3, 4, 5, u32::MAX, 0xff66_ffff, 1, 1, 0xffff_0777, u32::MAX]);
}

#[test]
fn what_is_read_from_shared_memory_is_a_copy() {
    let text = "struct Stack { items: [U32; 12], used: I32 }
        impl Stack { fn push(var self, item: U32) { self.items[self.used] = item; self.used += 1 } }
        @uniform static out: Buffer[U32]
        @workgroup static stack: Stack
        fn put[T](into: Buffer[T], at: I32, value: T) { into[at] = value }
        @compute @workgroup_size(1) fn run() {
            stack.push(5)
            let before = stack
            stack.push(6)
            stack.items[0] = 7
            put(out, 0, before.items[0] + 10 * before.items[1])
            var sum: U32 = 0
            for item in stack.items { stack.items[1] = 100; sum += item }
            let set = (at, value) => out[at] = value
            set(1, sum)
            out[2] = (stack.items.len() + 100 * out.len()) as U32
            for item in out { out[3] = item + 1 }
        }";
    assert_eq!(dispatch(text, 1, [&[0; 4]]), [[5, 13, 412, 414]]);
}

#[test]
fn each_atomic_gives_the_old_value_and_stores_its_own() {
    let cases = [
        ("atomic_load(@)", 12),
        ("atomic_add(@, 10)", 22),
        ("atomic_sub(@, 10)", 2),
        ("atomic_min(@, -1)", -1),
        ("atomic_max(@, -1)", 12),
        ("atomic_and(@, 10)", 8),
        ("atomic_or(@, 10)", 14),
        ("atomic_xor(@, 10)", 6),
        ("atomic_exchange(@, 10)", 10),
        ("atomic_compare_exchange(@, 12, 10)", 10),
        ("atomic_compare_exchange(@, value: 12, expected: 10)", 12),
        ("{ let old = @; atomic_store(@, 3); old }", 3),
    ];
    for (call, stored) in cases {
        let call = call.replace('@', "cells[0].y");
        let text = format!(
            "@uniform static cells: Buffer[IVec2]\n@compute @workgroup_size(1) fn run() {{ cells[0].x = {call} }}"
        );
        assert_eq!(dispatch(&text, 1, [&[0, 12]]), [[12, stored as u32]], "{call}");
    }
}

#[test]
fn each_id_names_its_invocation() {
    let text = "@uniform static out: Buffer[(UVec3, IVec2, U32, UVec2)]
        struct Ids { @local_id local: IVec2, @workgroup_id group: U32 }
        @compute @workgroup_size(3, 2)
        fn run(@global_id id: UVec3, ids: Ids, @local_index index: U32, @workgroup_count count: UVec2) {
            out[6 * ids.group + index] = (id, ids.local, ids.group, count)
        }";
    let expected = (0..12).flat_map(|at| {
        let (group, x, y) = (at / 6, at % 3, at % 6 / 3);
        [3 * group + x, y, 0, x, y, group, 2, 1]
    });
    assert_eq!(dispatch(text, 2, [&[9; 96]])[0], expected.collect::<Vec<_>>());
}

/// The first error in a stage with this body, as its message and the source under each of its labels.
fn refusal(body: &str) -> Option<(String, Vec<String>)> {
    let text = format!(
        "@uniform static n: U32\n@uniform static cells: Buffer[U32]\n@workgroup static flag: U32
        extern \"c\" {{ fn any() -> U32\n@pure fn same(x: U32) -> U32 }}
        fn sync() {{ barrier( ) }}
        fn sign(x: U32) -> U32 {{ if x > 0 {{ return 1 }}\n0 }}
        @compute @workgroup_size(8) fn run(@local_index id: U32, @workgroup_id group: U32) {{ {body} }}"
    );
    let analysis = analyze(Path::new("a.ql"), &text, &NoFiles);
    let Diagnostic { message, labels, .. } = analysis.diagnose().into_iter().next()?;
    Some((message, labels.iter().map(|label| analysis.sources().text(label.span).to_owned()).collect()))
}

#[test]
fn a_barrier_may_depend_on_what_the_whole_workgroup_agrees_on() {
    for body in [
        "if id == 0 { flag = 1 }; barrier(); if flag == 1 { barrier() }",
        "if group > n { return }; for i in 0..cells[group] + same(n) { sync() }",
        "for i in 0..n { if id == i { continue }; flag = i }; barrier()",
        "for i in 0..n { barrier(); if id == i { continue }; flag = i }",
        "for i in 0..n { for j in 0..id { if j == 3 { break } }; barrier() }",
        "var x = id; flag = sign(x); x = n; if sign(x) == 1 { barrier() }",
        "if id > 0 { flag = sign(id) }; barrier(); if id > 1 { return }",
    ] {
        assert_eq!(refusal(body), None, "{body}");
    }
}

#[test]
fn a_barrier_under_divergent_control_is_refused_with_its_cause() {
    for (body, barrier, cause) in [
        ("sync(); if id == 0 { if n > 0 { sync() } }", "barrier( )", "id == 0"),
        ("barrier(); if id > n { return }; barrier(  )", "barrier(  )", "id > n"),
        ("for i in 0..id { barrier() }", "barrier()", "0..id"),
        ("loop { barrier(); if id > n { break } }", "barrier()", "id > n"),
        ("for i in 0..n { if id == i { continue }; barrier() }", "barrier()", "id == i"),
        ("for i in 0..n { if id == i { return } }; barrier()", "barrier()", "id == i"),
        ("var x = 0; if id > 0 { x = 1 }; if x == 1 { barrier() }", "barrier()", "x == 1"),
        ("var (a, b) = (n, n); while a > 0 { barrier(); a = b; b = id }", "barrier()", "a > 0"),
        ("var x = [0; 20]; x[id] = 1; if x[0] == 1 { barrier() }", "barrier()", "x[0] == 1"),
        ("if sign(id) == 1 { barrier() }", "barrier()", "sign(id) == 1"),
        ("if cells[id] == 1 { barrier() }", "barrier()", "cells[id] == 1"),
        ("if atomic_add(flag, 1) == 1 { barrier() }", "barrier()", "atomic_add(flag, 1) == 1"),
        ("match any() { 7 => barrier(), _ => {} }", "barrier()", "7"),
    ] {
        let (message, labels) = refusal(body).unwrap_or_else(|| panic!("accepted: {body}"));
        assert!(message.contains("might reach this barrier"), "{body}: {message}");
        assert_eq!(labels, [barrier, cause], "{body}");
    }
}
