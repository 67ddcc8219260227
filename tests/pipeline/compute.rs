//! Dispatches, storage buffers, and stores from the vertex and fragment stages.

use crate::rig::*;
use qlpipe::glam::{UVec2, Vec3, Vec4, vec2, vec3};
use qlpipe::*;

fn dispatch(renderer: &Renderer, shader: &Shader) -> Dispatch {
    Dispatch::new(&renderer.pipeline(shader).build().unwrap())
}

fn run(renderer: &Renderer, dispatches: &[Dispatch]) -> Result<Report> {
    renderer.compute(ComputePass::new(), dispatches)
}

#[test]
fn every_invocation_of_a_grid_runs_once_with_its_own_ids() {
    let shader = shader(&["@uniform static seen: Buffer[UVec4]
        @compute @workgroup_size(5, 3, 2)
        fn mark(@global_id id: UVec3, @workgroup_id group: UVec3, @local_index index: U32, @workgroup_count count: UVec3) {
            seen[(id.z * 3 * count.y + id.y) * 5 * count.x + id.x] += uvec4(group, index) + 1
        }"]);
    on_every_shape(|renderer| {
        let seen = Buffer::zeroed(16 * 35 * 33 * 8).unwrap();
        run(renderer, &[dispatch(renderer, &shader).invocations([31, 33, 7]).with("seen", &seen).unwrap()]).unwrap();
        for (found, at) in seen.read::<[u32; 4]>().into_iter().zip(0..) {
            let (x, y, z) = (at % 35, at / 35 % 33, at / 35 / 33);
            assert_eq!(
                found,
                [x / 5, y / 3, z / 2, x % 5 + 5 * (y % 3) + 15 * (z % 2)].map(|it| it + 1),
                "at {x},{y},{z}"
            );
        }
    });
}

#[test]
fn an_arm_with_wide_arithmetic_can_ask_for_the_length_of_a_chosen_buffer() {
    let shader = shader(&["@uniform static values: Buffer[F32]
        @uniform static others: Buffer[F32]
        @compute @workgroup_size(8) fn measure(@global_id id: I32) {
            var value = 0.0
            if id > 1 {
                let chosen = if id > 4 { values } else { others }
                value = exp2((id as U64 * 0x100000000 >> 32) as F32) * chosen.len() as F32
            }
            values[id] = value
        }"]);
    on_every_shape(|renderer| {
        let [values, others] = [8, 3].map(|len| Buffer::zeroed(4 * len).unwrap());
        let measure = dispatch(renderer, &shader).invocations([8, 1, 1]);
        run(renderer, &[measure.with("values", &values).unwrap().with("others", &others).unwrap()]).unwrap();
        assert_eq!(values.read::<f32>(), [0.0, 0.0, 12.0, 24.0, 48.0, 256.0, 512.0, 1024.0]);
    });
}

#[test]
fn a_huge_angle_is_reduced_on_both_sides_of_a_barrier() {
    let shader = shader(&["@uniform static values: Buffer[F32]
        @compute @workgroup_size(64) fn turn(@global_id id: I32) {
            let angle = 1000.0 * id as F32
            values[id] = sin(angle)
            barrier()
            values[id] += tan(angle) * cos(angle)
        }"]);
    on_every_shape(|renderer| {
        let values = Buffer::zeroed(4 * 64).unwrap();
        run(renderer, &[dispatch(renderer, &shader).invocations([64, 1, 1]).with("values", &values).unwrap()]).unwrap();
        for (found, id) in values.read::<f32>().into_iter().zip(0..) {
            assert!((f64::from(found) - 2.0 * (1000.0 * f64::from(id)).sin()).abs() < 1e-5, "{found} at {id}");
        }
    });
}

#[test]
fn a_reduction_uses_workgroup_memory_barriers_and_atomics() {
    let shader = shader(&["@uniform static values: Buffer[U32]
        @uniform static total: Buffer[U32]
        @workgroup static partial: [U32; 128]
        @compute @workgroup_size(128) fn sum(@global_id id: I32, @local_index at: I32) {
            partial[at] = if id < values.len() { values[id] } else { 0 }
            var half = 64
            while half > 0 {
                barrier()
                if at < half { partial[at] += partial[at + half] }
                half /= 2
            }
            if at == 0 { atomic_add(total[0], partial[0]) }
        }"]);
    let values: Vec<u32> = (0..100_003).map(|at| at * 7 % 1000).collect();
    on_every_shape(|renderer| {
        let total = Buffer::zeroed(4).unwrap();
        let sum = dispatch(renderer, &shader).invocations([values.len() as u32, 1, 1]);
        let sum = sum.with("values", Buffer::new(&values).unwrap()).unwrap().with("total", &total).unwrap();
        run(renderer, &[sum.clone(), sum]).unwrap();
        assert_eq!(total.read::<u32>(), [2 * values.iter().sum::<u32>()]);
    });
}

#[test]
fn a_dispatch_sees_what_the_one_before_wrote_and_samples_textures() {
    let shader = shader(&["@uniform static from: Buffer[Vec3]
        @uniform static to: Buffer[Vec3]
        @uniform static step: Texture2D
        @compute @workgroup_size(8) fn reverse(@global_id id: I32) {
            to[id] = from[from.len() - 1 - id] + step.sample(vec2(0.5)).rgb
        }"]);
    let step =
        Texture::new(&Image::from_pixels(1, 1, Format::Rgba32Float, &[Vec4::X]).unwrap(), Mipmaps::None).unwrap();
    let start: Vec<_> = (0..4096).map(|at| vec3(0.0, at as f32, 1.0)).collect();
    on_every_shape(|renderer| {
        let buffers = [Buffer::new(&start).unwrap(), Buffer::zeroed(12 * start.len()).unwrap()];
        let base = dispatch(renderer, &shader).workgroups([512, 1, 1]).with("step", &step).unwrap();
        let turn =
            |at: usize| base.clone().with("from", &buffers[at % 2]).unwrap().with("to", &buffers[1 - at % 2]).unwrap();
        run(renderer, &(0..6).map(turn).collect::<Vec<_>>()).unwrap();
        assert!(buffers[0].read::<Vec3>().into_iter().eq(start.iter().map(|first| first + 6.0 * Vec3::X)));
    });
}

#[test]
fn the_first_fault_and_the_first_lines_are_those_of_the_least_invocations() {
    let shader = shader(&["@uniform static limit: U32
        @compute @workgroup_size(4, 4) fn check(@global_id id: UVec2) {
            if id.x == 41 { print(id.y) }
            assert(id.y < limit || id.x % 16 != 9)
        }"]);
    on_every_shape(|renderer| {
        let with_limit = |limit: u32| dispatch(renderer, &shader).workgroups([50, 60, 1]).with("limit", limit).unwrap();
        let report = renderer.compute(ComputePass::new().print_limit(6), [&with_limit(1000)]).unwrap();
        assert!(report.printed.iter().map(|line| &line.text).eq(["0", "1", "2", "3", "4", "5"]));
        assert_eq!(report.unprinted, 234);
        let error = run(renderer, &[with_limit(1000), with_limit(102)]).unwrap_err().to_string();
        assert!(error.contains("in invocation 9 of workgroup 2,25,0 of dispatch 1"), "{error}");
    });
}

#[test]
fn a_wrong_dispatch_is_refused_before_any_runs() {
    let renderer = any_renderer();
    let source = "@uniform static items: Buffer[Vec3]\n@compute @workgroup_size(64) fn mark() { items[0] = vec3(1.0) }";
    let (unbound, items) = (dispatch(&renderer, &shader(&[source])), Buffer::zeroed(12).unwrap());
    let good = unbound.clone().with("items", &items).unwrap();
    let error = |bad: Dispatch| run(&renderer, &[good.clone(), bad]).unwrap_err().to_string();
    assert!(error(unbound.clone()).contains("nothing is bound to the Buffer[Vec3] `items`"));
    assert!(error(good.clone().workgroups([1 << 27, 1, 1])).starts_with("dispatch 1: [134217728, 1, 1] workgroups"));
    assert!(error(dispatch(&renderer, &shader(&[TINT]))).contains("no compute stage"));
    assert_eq!(items.read::<Vec3>(), [Vec3::ZERO]);

    let refusal = |name, value: Value| unbound.clone().with(name, value).err().unwrap().to_string();
    assert!(refusal("items", Buffer::zeroed(16).unwrap().into()).contains("of 12 bytes each, but the buffer has 16"));
    assert!(refusal("item", items.clone().into()).contains("did you mean `items`"));
    assert!(refusal("items", vec![1.0].into()).contains("`items[0]` has type Vec3"));
    let draw = Draw::new(good.pipeline()).with("items", &items).unwrap();
    assert!(try_render(&renderer, [1, 1], &[draw]).unwrap_err().to_string().contains("cannot draw"));
}

#[test]
fn a_buffer_is_read_and_written_at_any_offset() {
    for (offset, count) in each_pixel([12, 20]).map(|(offset, count)| (offset as usize, count as usize)) {
        let (buffer, mut expected) = (Buffer::new(&[9u8; 30]).unwrap(), vec![9u8; 30]);
        let bytes: Vec<u8> = (100..).take(count).collect();
        buffer.write(offset, &bytes).unwrap();
        expected[offset..][..count].copy_from_slice(&bytes);
        assert_eq!(buffer.read::<u8>(), expected);
        assert!(buffer.write(31 - count, &bytes).is_err());
    }
    let element = Type::Tuple(vec![Type::Scalar(Scalar::U8), Type::Scalar(Scalar::Bool), Type::Vector(Scalar::U32, 2)]);
    let value = Value::List(vec![7u8.into(), true.into(), UVec2::new(5, 6).into()]);
    assert_eq!(Buffer::from_values("it", &element, &[value]).unwrap().read::<u32>(), [7, 1, 5, 6]);
}

const COUNTING: &str = "@uniform static counts: Buffer[U32]
    @vertex fn place(position: Vec4) -> Vec4 { atomic_add(counts[0], 1); position }
    @fragment fn shade(@position pixel: Vec4) -> Vec4 {
        let slope = dfdx(pixel.x)
        if pixel.x < 2.0 { discard() }
        atomic_add(counts[1], 1)
        vec4(slope)
    }";

#[test]
fn hidden_fragments_store_but_helpers_and_discarded_ones_do_not() {
    let (counting, plain) = (shader(&[COUNTING]), shader(&[PLACE, TINT]));
    on_every_shape(|renderer| {
        let counts = Buffer::zeroed(8).unwrap();
        let draw = |shader, depth| {
            Draw::new(&float_pipeline(renderer, shader).depth(Depth::LESS).build().unwrap()).mesh(&sheet(depth))
        };
        let counted = draw(&counting, 0.5).with("counts", &counts).unwrap();
        let nowhere = counted.clone().scissor(Rect { x: 0, y: 0, width: 0, height: 0 });
        render(renderer, [71, 9], &[counted.clone(), draw(&plain, 0.25), counted, nowhere]);
        assert_eq!(counts.read::<u32>(), [3 * 4, 2 * 69 * 9]);
    });
}

#[test]
fn a_draw_sees_the_stores_of_earlier_draws_and_not_of_later_ones() {
    let writer = shader(&["@uniform static cells: Buffer[F32]
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { cells[pixel.x as I32] += 1.0; vec4(0.0) }"]);
    let reader = shader(&["@uniform static cells: Buffer[F32]
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { vec4(cells[299 - pixel.x as I32]) }"]);
    on_every_shape(|renderer| {
        let cells = Buffer::zeroed(4 * 300).unwrap();
        let draw = |shader| {
            Draw::new(&float_pipeline(renderer, shader).blend(Blend::ADD).build().unwrap())
                .with("cells", &cells)
                .unwrap()
        };
        let (write, read) = (draw(&writer), draw(&reader));
        let image =
            render(renderer, [300, 1], &[read.clone(), write.clone(), read.clone(), write.clone(), read, write]);
        assert_pixels(&image, 0.0, |_, _| Vec4::splat(3.0));
    });
}

#[test]
fn tracing_and_measuring_a_draw_leave_its_buffers_alone() {
    let (renderer, counts) = (any_renderer(), Buffer::zeroed(8).unwrap());
    let triangle =
        mesh(Topology::Triangles, &[vec2(0.0, 0.0), vec2(0.0, 8.0), vec2(8.0, 0.0)].map(|it| at([8, 8], it, 0.5)));
    let draw = Draw::new(&renderer.pipeline(&shader(&[COUNTING])).build().unwrap())
        .mesh(&triangle)
        .with("counts", &counts)
        .unwrap();
    let mut image = Image::new(8, 8, Format::Rgba8).unwrap();
    assert_eq!(renderer.trace(Pass::new().color(&mut image, Vec4::ZERO), [&draw], UVec2::new(3, 1)).unwrap().len(), 1);
    renderer.positions(&draw, |corners| assert_eq!(corners.len(), 3)).unwrap();
    assert_eq!(counts.read::<u32>(), [0, 0]);
}
