//! Faults, the loop budget, cancellation and progress.

use crate::rig::*;
use qlpipe::glam::{Vec4, ivec2, vec2, vec4};
use qlpipe::*;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

const SIZE: [u32; 2] = [200, 140];

#[track_caller]
fn fault(result: Result<Image>) -> (usize, Invocation, String) {
    match result {
        Err(Error::Fault { draw, invocation, errors }) => (draw, invocation, errors.to_string()),
        other => panic!("there was no fault: {other:?}"),
    }
}

#[test]
fn the_first_draw_and_then_the_first_pixel_is_reported() {
    let shader = shader(&["@uniform static bad: Slice[IVec2]
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            for place in bad { assert(place != ivec2(pixel.xy)) }
            pixel
        }"]);
    let random = &mut fastrand::Rng::with_seed(12);
    on_every_shape(|renderer| {
        for (blend, samples) in
            [(Blend::REPLACE, Samples::One), (Blend::ADD, Samples::One), (Blend::REPLACE, Samples::Four)]
        {
            let pipeline = float_pipeline(renderer, &shader).blend(blend).samples(samples).build().unwrap();
            // This one hides nothing, so the fault before it may not be skipped.
            let later =
                Draw::new(&float_pipeline(renderer, &shader).blend(Blend::ADD).samples(samples).build().unwrap());
            let later = later.with("bad", [ivec2(0, 0)]).unwrap();
            for reach in [2, 4, 9, 30, 70].repeat(3) {
                let bad: Vec<_> =
                    (0..6).map(|_| ivec2(128 + random.i32(-reach..reach), 70 + random.i32(-reach..reach))).collect();
                let first =
                    bad.iter().map(|place| Invocation::Pixel { y: place.y as u32, x: place.x as u32 }).min().unwrap();
                let draws = [vec![], bad].map(|bad| Draw::new(&pipeline).with("bad", bad).unwrap());
                let (draw, invocation, message) =
                    fault(try_render(renderer, SIZE, &[&draws[..], std::slice::from_ref(&later)].concat()));
                assert_eq!((draw, invocation), (1, first));
                assert!(message.contains("test.ql:3:") && message.contains(&first.to_string()), "{message}");
            }
        }
    });
}

#[test]
fn each_kind_of_fault_names_its_line() {
    let shader = shader(&["@uniform static kind: I32
        @uniform static list: Slice[F32]
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            let x = pixel.x as I32
            if kind == 6 { return vec4(0.0) }
            if kind == 0 { return vec4([1.0, 2.0, 3.0, 4.0, 5.0][x]) }
            if kind == 1 { return vec4(list[4 - x]) }
            if kind == 2 { return vec4((9 / (x - 5)) as F32) }
            if kind == 3 { return match x { low if low < 5 => pixel } }
            if x == 5 { return vec4((9 % (kind - 4)) as F32) }
            pixel
        }"]);
    on_every_shape(|renderer| {
        let draw = Draw::new(&float_pipeline(renderer, &shader).build().unwrap()).with("list", [0.0; 5]).unwrap();
        for (kind, words) in (0..).zip(["range", "range", "zero", "arm", "zero"]) {
            let draws = [draw.clone().with("kind", kind).unwrap()];
            let (_, invocation, message) = fault(try_render(renderer, [9, 3], &draws));
            assert_eq!(invocation, Invocation::Pixel { x: 5, y: 0 });
            assert!(message.contains(&format!("test.ql:{}:", 6 + kind)) && message.contains(words), "{message}");
            // The same pixel is now beyond the image, in a lane that is not active.
            render(renderer, [5, 3], &draws);
        }
    });
}

#[test]
fn helpers_never_fault() {
    let shader = shader(&[
        PLACE,
        "@fragment fn shade(@position pixel: Vec4) -> Vec4 {
        let (x, y) = (pixel.x as I32, pixel.y as I32)
        if y == 2 { discard() }
        let inside = [1, 2, 3][x - 1] + 6 / (y - 2)
        assert(x >= 1 && x <= 3)
        while x == 0 || y == 2 {}
        vec4(inside as F32, dfdx(pixel.x) * 0.0, 0.0, 1.0)
    }",
    ]);
    let corners = [vec2(1.0, 0.0), vec2(1.0, 4.0), vec2(4.0, 0.0), vec2(4.0, 4.0)];
    let mesh = mesh(Topology::TriangleStrip, &corners.map(|corner| at([8, 4], corner, 0.5)));
    for renderer in renderers_with(&Options { loop_budget: 1000, ..Options::default() }) {
        let image =
            render(&renderer, [8, 4], &[Draw::new(&float_pipeline(&renderer, &shader).build().unwrap()).mesh(&mesh)]);
        let color = |x: u32, y: u32| vec4((x as i32 + 6 / (y as i32 - 2)) as f32, 0.0, 0.0, 1.0);
        assert_pixels(&image, 0.0, |x, y| if (1..4).contains(&x) && y != 2 { color(x, y) } else { Vec4::ZERO });
    }
}

#[test]
fn the_first_vertex_of_the_first_instance_is_reported() {
    let shader = shader(&[
        "@vertex fn place(@vertex_index vertex: I32, @instance_index instance: I32) -> Vec4 {
        assert(instance < 2 || vertex % 5000 != 4321)
        vec4(0, 0, 0, 1)
    }\n",
        TINT,
    ]);
    let points = Mesh::new(Topology::Points);
    let cases = [
        (points.clone().vertices(20_000), Some(4321)),
        (points.clone().indices(&(0..20_000u32).rev().collect::<Vec<_>>()), Some(4321)),
        (points.clone().indices(&(0..20_000u32).map(|at| at * 7919 % 20_000).collect::<Vec<_>>()), Some(4321)),
        (points.clone().indices(&[19_321u32, 9321, 5]), Some(9321)),
        // A vertex that nothing uses is not run.
        (points.clone().indices(&[4320u32, 4322]), None),
        (points.vertices(4321), None),
    ];
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader).build().unwrap();
        for (mesh, first) in &cases {
            let result = try_render(renderer, [4, 4], &[Draw::new(&pipeline).mesh(mesh).instances(4)]);
            let found = result.is_err().then(|| fault(result).1);
            assert_eq!(found, first.map(|vertex| Invocation::Vertex { instance: 2, vertex }));
        }
    });
}

#[test]
fn each_invocation_has_its_own_loop_budget() {
    let shader = shader(&["@uniform static extra: I32
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            let first = pixel.x as I32 * 4
            var (sum, left) = (0.0, first)
            while left > 0 { left -= 1; sum += 1.0 }
            left = 900 - first + if pixel.y > 66.0 && pixel.x > 3.0 { extra } else { 0 }
            while left > 0 { left -= 1; sum += 1.0 }
            vec4(sum)
        }"]);
    for renderer in renderers_with(&Options { loop_budget: 1000, ..Options::default() }) {
        let draw = Draw::new(&float_pipeline(&renderer, &shader).build().unwrap());
        assert_pixels(&render(&renderer, SIZE, std::slice::from_ref(&draw)), 0.0, |_, _| Vec4::splat(900.0));
        let (_, invocation, message) = fault(try_render(&renderer, SIZE, &[draw.with("extra", 200).unwrap()]));
        assert_eq!(invocation, Invocation::Pixel { x: 3, y: 66 });
        assert!(message.contains("test.ql:7:") && message.contains("budget"), "{message}");
    }
}

/// Each invocation that enters the loop counts itself, and costs a whole budget.
#[test]
fn few_invocations_run_an_endless_loop_in_whatever_order_they_are_drawn() {
    let shader = shader(&[
        PLACE,
        "extern \"c\" fn entered()
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { if pixel.y > 5.0 { entered(); while pixel.x > 0.0 {} }; pixel }",
    ]);
    let size = [256, 64];
    let upwards = (0..64).rev().flat_map(|y| [0.0, 256.0].map(|x| at(size, vec2(x, y as f32 + 0.5), 0.5)));
    let rows = mesh(Topology::Lines, &upwards.collect::<Vec<_>>());
    for renderer in renderers_with(&Options { loop_budget: 100, ..Options::default() }) {
        let entries = std::sync::Arc::new(AtomicUsize::new(0));
        let counter = entries.clone();
        let functions = HostFunctions::new().register("entered", move || _ = counter.fetch_add(1, Ordering::Relaxed));
        let pipeline = float_pipeline(&renderer, &shader).blend(Blend::ALPHA).host_functions(&functions);
        let result = try_render(&renderer, size, &[Draw::new(&pipeline.build().unwrap()).mesh(&rows)]);
        assert_eq!(fault(result).1, Invocation::Pixel { x: 0, y: 5 });
        let entries = entries.load(Ordering::Relaxed);
        assert!(entries <= 64 * (renderer.threads() + 1), "{entries}");
    }
}

/// The host function tells the other thread that the loop is about to start. The budget is too large to end it.
#[test]
fn another_thread_can_cancel_an_endless_loop() {
    let spin = "extern \"c\" fn started()\nfn spin(from: Vec4) -> Vec4 { started(); var v = from; while v.w > 0.0 { v.x = sin(sin(v.x)) }; v }\n";
    let fragment = shader(&[spin, PLACE, "@fragment fn shade(@position pixel: Vec4) -> Vec4 { spin(pixel) }"]);
    let vertex = shader(&[spin, "@vertex fn place(position: Vec4) -> Vec4 { spin(position) }\n", TINT]);
    for renderer in renderers_with(&Options { loop_budget: i32::MAX as u32, ..Options::default() }) {
        for shader in [&fragment, &vertex] {
            let (token, (started, wait)) = (CancelToken::new(), mpsc::channel());
            let functions = HostFunctions::new().register("started", move || _ = started.send(()));
            let draw =
                Draw::new(&renderer.pipeline(shader).host_functions(&functions).build().unwrap()).mesh(&sheet(0.5));
            let (mut image, clone) = (Image::new(SIZE[0], SIZE[1], Format::Rgba8).unwrap(), token.clone());
            let canceller = std::thread::spawn(move || {
                wait.recv().unwrap();
                std::thread::sleep(std::time::Duration::from_millis(20));
                clone.cancel();
            });
            let result = renderer.render(Pass::new().color(&mut image, Vec4::ZERO).cancel_with(&token), [&draw]);
            assert!(matches!(result, Err(Error::Cancelled)), "{result:?}");
            canceller.join().unwrap();
        }
        // Nothing of the abandoned passes is left behind.
        let draw =
            Draw::new(&float_pipeline(&renderer, &shader(&[PLACE, TINT])).build().unwrap()).mesh(&ramp(-1.0, 1.0));
        assert_pixels(&render(&renderer, SIZE, &[draw]), 0.0, |x, _| lit(x >= 100));
    }
}

#[test]
fn progress_rises_to_one_over_every_batch() {
    let nothing = mesh(Topology::Triangles, &[Vec4::W]).indices(&[0u16; 3 * 4096]);
    on_every_shape(|renderer| {
        let draw = Draw::new(&renderer.pipeline(&shader(&[PLACE, TINT])).build().unwrap());
        for draws in [vec![], vec![draw.clone().mesh(&sheet(0.5))], vec![draw.mesh(&nothing).instances(150)]] {
            let (mut image, mut shares) = (Image::new(SIZE[0], SIZE[1], Format::Rgba8).unwrap(), Vec::new());
            renderer
                .render(Pass::new().color(&mut image, Vec4::ZERO).on_progress(|share| shares.push(share)), &draws)
                .unwrap();
            assert!(
                shares.is_sorted() && shares[0] > 0.0 && shares[0] < 1.0 && shares.last() == Some(&1.0),
                "{shares:?}"
            );
        }
    });
}

#[test]
fn a_panic_in_a_host_function_is_an_error() {
    let shader = shader(&[
        "extern \"c\" fn check(x: F32)\n@fragment fn shade(@position pixel: Vec4) -> Vec4 { check(pixel.x); pixel }",
    ]);
    let functions = HostFunctions::new().register("check", |x: f32| assert!(x != 77.5, "not that one"));
    on_every_shape(|renderer| {
        let draws = [Draw::new(&float_pipeline(renderer, &shader).host_functions(&functions).build().unwrap())];
        let message = try_render(renderer, SIZE, &draws).unwrap_err().to_string();
        assert_eq!(message, "the host function `check` panicked: not that one");
    });
}

#[test]
fn printed_lines_come_in_reading_order() {
    let shader = shader(&["@fragment fn shade(@position pixel: Vec4) -> Vec4 {
        if pixel.x as I32 % 90 == 3 { print(f\"{pixel.x as I32} {pixel.y as I32}\") }
        dfdx(pixel)
    }"]);
    on_every_shape(|renderer| {
        let (draw, mut image) =
            (Draw::new(&renderer.pipeline(&shader).build().unwrap()), Image::new(200, 140, Format::Rgba8).unwrap());
        let report = renderer.render(Pass::new().color(&mut image, Vec4::ZERO).print_limit(4), [&draw]).unwrap();
        assert_eq!(report.printed.iter().map(|line| &line.text).collect::<Vec<_>>(), ["3 0", "93 0", "183 0", "3 1"]);
        assert_eq!(report.unprinted, 3 * 140 - 4);
    });
}

#[test]
fn a_helper_in_an_endless_loop_soon_stops() {
    let shader = shader(&["extern \"c\" { @pure fn count(t: F32) -> F32 }
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            var t = pixel.x
            loop {
                t += count(t)
                if pixel.x > 1.0 { discard() } else if t > 5000.0 { break }
            }
            vec4(t, dfdy(t + pixel.y), 0.0, 1.0)
        }"]);
    on_every_shape(|renderer| {
        let calls = std::sync::Arc::new(std::sync::atomic::AtomicU32::new(0));
        let own = calls.clone();
        let functions = HostFunctions::new().register("count", move |_: f32| {
            assert!(own.fetch_add(1, std::sync::atomic::Ordering::Relaxed) < 100_000, "the helpers run on");
            1.0f32
        });
        let pipeline = float_pipeline(renderer, &shader).host_functions(&functions).build().unwrap();
        assert_eq!(pixel(&render(renderer, [4, 2], &[Draw::new(&pipeline)]), 0, 1), vec4(5000.5, 1.0, 0.0, 1.0));
        // Two real pixels, their two helpers for a while longer, and one round of the quad that discards whole.
        assert_eq!(calls.load(std::sync::atomic::Ordering::Relaxed), 2 * 5000 + 2 * (5000 + 4096) + 4);
    });
}

#[test]
fn helpers_stop_in_a_uniform_loop_and_where_unrolling_removes_their_derivative() {
    let bodies = [
        // Every pixel discards, in one branch or the other.
        "if pixel.x as I32 % 2 == 0 { discard() }
        t += dfdx(t)
        if pixel.x as I32 % 2 == 1 { discard() }
        while endless { t += count(t) }",
        // Only the helpers beyond the image's right edge loop.
        "for step in 0..3 { t += if step == 5 { dfdx(t) } else { 0.0 } }
        while pixel.x > 3.0 { t += count(t) }",
    ];
    for body in bodies {
        let shader = shader(&[&format!(
            "extern \"c\" {{ @pure fn count(t: F32) -> F32 }}
            @uniform static endless: Bool = true
            @fragment fn shade(@position pixel: Vec4) -> Vec4 {{ var t = pixel.x\n{body}\nvec4(t) }}"
        )]);
        on_every_shape(|renderer| {
            let calls = std::sync::Arc::new(std::sync::atomic::AtomicU32::new(0));
            let functions = HostFunctions::new().register("count", move |_: f32| {
                assert!(calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) < 100_000, "the helpers run on");
                1.0f32
            });
            let pipeline = float_pipeline(renderer, &shader).host_functions(&functions).build().unwrap();
            let quick = render(renderer, [3, 2], &[Draw::new(&pipeline)]);
            renderer.optimize_at_once();
            assert_eq!(render(renderer, [3, 2], &[Draw::new(&pipeline)]).words(), quick.words());
        });
    }
}

#[test]
fn overlapping_fragments_print_one_after_another() {
    let shader = shader(&["struct Corner { @position clip: Vec4, @flat id: I32 }
        @vertex fn place(position: Vec4, @instance_index id: I32) -> Corner { Corner { clip: position, id } }
        @fragment fn shade(corner: Corner) -> Vec4 { print(f\"a{corner.id}\"); print(f\"b{corner.id}\"); vec4(1.0) }"]);
    on_every_shape(|renderer| {
        let pipeline = renderer.pipeline(&shader).blend(Blend::ADD).build().unwrap();
        let mut image = Image::new(1, 1, Format::Rgba8).unwrap();
        let draw = Draw::new(&pipeline).mesh(&sheet(0.5)).instances(3);
        let report = renderer.render(Pass::new().color(&mut image, Vec4::ZERO), [&draw]).unwrap();
        assert_eq!(
            report.printed.iter().map(|line| &line.text[..]).collect::<Vec<_>>(),
            ["a0", "b0", "a1", "b1", "a2", "b2"]
        );
    });
}
