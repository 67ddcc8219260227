//! Buffers and slices that are read from `.npy` files, and buffers that are saved to them.

use crate::sandbox::Sandbox;

/// A file as NumPy writes it.
fn npy(dtype: &str, order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {dtype}, 'fortran_order': {order}, 'shape': {shape}, }}");
    let length = (header.len() + 11).next_multiple_of(64) - 10;
    [b"\x93NUMPY\x01\x00", &(length as u16).to_le_bytes()[..], format!("{header:0$}\n", length - 1).as_bytes(), data]
        .concat()
}

fn floats<const N: usize>(values: [f32; N]) -> Vec<u8> {
    values.map(f32::to_le_bytes).concat()
}

/// `a.toml` runs `body` for each element of `in.npy`.
fn with_items(declarations: &str, element: &str, body: &str, file: Vec<u8>) -> Sandbox {
    let sandbox = Sandbox::new();
    let shader = format!(
        "{declarations}\n@uniform static items: Buffer[{element}]\n@compute @workgroup_size(1) fn run(@global_id id: I32) {{ {body} }}"
    );
    sandbox.write("a.ql", shader).write("in.npy", file);
    sandbox.write("a.toml", "buffer.items = 'in.npy'\ndispatch = { shader = 'a.ql', invocations.buffer = 'items' }");
    sandbox
}

fn saved(sandbox: &Sandbox) -> Vec<u8> {
    sandbox.run("render a.toml --save items=out.npy");
    sandbox.read("out.npy")
}

#[test]
fn numbers_of_any_type_and_order_become_vectors() {
    let expected = npy("'<f4'", "False", "(1, 2, 3)", &floats([1.0, 2.0, -3.0, 5.0, 6.0, 7.0]));
    for file in [
        npy("'<f4'", "False", "(1, 2, 3)", &floats([1.0, 2.0, -3.0, 4.0, 5.0, 6.0])),
        npy("'>f8'", "True", "(1, 2, 3)", &[1.0, 4.0, 2.0, 5.0, -3.0, 6.0].map(f64::to_be_bytes).concat()),
        npy("'<i8'", "False", "(1, 2, 3)", &[1, 2, -3, 4, 5, 6].map(i64::to_le_bytes).concat()),
    ] {
        assert_eq!(saved(&with_items("", "Vec3", "items[id] += id as F32", file)), expected);
    }
    let large = npy("'<u8'", "False", "(1,)", &(u64::MAX - 2).to_le_bytes());
    assert_eq!(
        saved(&with_items("", "U64", "items[id] += 1", large)),
        npy("'<u8'", "False", "(1,)", &(u64::MAX - 1).to_le_bytes())
    );
    let empty = npy("'<f4'", "False", "(0, 2)", &[]);
    assert_eq!(saved(&with_items("", "Vec2", "items[id].x = 1.0", empty.clone())), empty);
}

#[test]
fn structs_are_records_whose_fields_go_by_name() {
    let fields = "[('shape', '>f8', (2,)), ('', '|V1'), ('spare', '|u1'), ('alive', '|b1'), ('kind', '<i2')]";
    let record = [&[0.5, 8.0].map(f64::to_be_bytes).concat()[..], &[9, 9, 1, 200, 0]].concat();
    let sandbox = with_items(
        "struct Item { kind: U8, alive: Bool, shape: Vec2 }",
        "Item",
        "if items[id].alive { items[id].shape *= items[id].kind as F32 }",
        npy(fields, "False", "(1,)", &record),
    );
    let fields = "[('kind', '|u1'), ('alive', '|b1'), ('shape', '<f4', (2,))]";
    assert_eq!(saved(&sandbox), npy(fields, "False", "(1,)", &[&[200, 1], &floats([100.0, 1600.0])[..]].concat()));
}

#[test]
fn a_slice_and_a_lone_shader_s_buffer_are_read_from_files() {
    let sandbox = Sandbox::new();
    sandbox.write("in.npy", npy("'|u1'", "False", "(2, 2, 2)", &[1, 2, 3, 4, 5, 6, 7, 8]));
    for kind in ["Slice", "Buffer"] {
        let shader = format!(
            "@uniform static items: {kind}[[Vec2; 2]]\n@fragment fn shade() -> Vec4 {{ vec4(items[1][0], items[0][1].x, items.len() as F32) / 255.0 }}"
        );
        assert_eq!(sandbox.write("a.ql", shader).render("a.ql --size 1 --set items=in.npy").pixels, [[5, 6, 3, 2]]);
    }
}

#[test]
fn unsuited_files_are_refused_and_inputs_are_kept() {
    for (element, file, phrase) in [
        ("Vec3", npy("'<f4'", "False", "(3, 2)", &[0; 24]), "shape [3, 2] do not make 3"),
        ("U32", npy("'|i1'", "False", "(2,)", &[1, 255]), "element 1 has -1"),
        ("I32", npy("'<f4'", "False", "(1,)", &floats([0.5])), "element 0 has 0.5"),
        ("F32", npy("'<c8'", "False", "(1,)", &[0; 8]), "`<c8`"),
        ("F32", npy("'<f4'", "False", "(4000000000000,)", &[0; 8]), "cut short"),
        ("F32", npy("[('a', '<f4')]", "False", "(1,)", &[0; 4]), "are records"),
        ("(F32, F32)", npy("[('f0', '<f4')]", "False", "(1,)", &[0; 4]), "no field `f1`"),
        ("(F32, F32)", npy("[('f0', '<f4', (0,))]", "False", "(9,)", &[]), "no field `f0`"),
        ("F32", npy("[('a', '<f4', (99999999999,))]", "False", "(0,)", &[]), "over the limit"),
        ("F32", npy("[[[", "False", "(1,)", &[]), "not a Python dictionary"),
    ] {
        with_items("", element, "", file).refuses(
            1,
            "render a.toml --save items=out.npy",
            &["a.toml:1:16", "in.npy", phrase],
        );
    }
    let file = npy("'<f4'", "False", "(1,)", &floats([2.0]));
    let sandbox = with_items("", "F32", "items[id] = 3.0", file.clone());
    sandbox.refuses(1, "render a.toml --save items=in.npy", &["cannot write"]);
    sandbox.refuses(1, "render a.toml --set items=1,2 --save items=in.npy", &["cannot write"]);
    assert_eq!(sandbox.read("in.npy"), file);
}
