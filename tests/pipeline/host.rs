//! Living in someone else's process: its threads, its pool, its memory and its floating-point mode.

use crate::rig::*;
use qlpipe::glam::{Vec4, vec4};
use qlpipe::*;
use std::sync::Arc;

fn scaled(renderer: &Renderer, factor: u32) -> Pipeline {
    let stage = format!("@fragment fn shade(@position pixel: Vec4) -> Vec4 {{ vec4({factor}.0 * pixel.xy, 0, 1) }}");
    float_pipeline(renderer, &shader(&[PLACE, &stage])).build().unwrap()
}

#[track_caller]
fn assert_scaled(renderer: &Renderer, size: [u32; 2], draw: &Draw, factor: u32) {
    let image = render(renderer, size, std::slice::from_ref(draw));
    assert_pixels(&image, 0.0, |x, y| (factor as f32 * centre(x, y)).extend(0.0).extend(1.0));
}

#[test]
fn what_a_caller_keeps_is_send_and_sync() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Renderer, Shader, Pipeline, Draw, Mesh, Texture, Image, Value, CancelToken, HostFunctions, Error)>(
    );
    // A pipeline outlives its renderer and its thread, and another renderer can use it.
    let pipeline = std::thread::spawn(|| scaled(&any_renderer(), 3)).join().unwrap();
    on_every_shape(|renderer| assert_scaled(renderer, [9, 9], &Draw::new(&pipeline).mesh(&sheet(0.5)), 3));
}

#[test]
fn eight_threads_compile_and_draw_at_once() {
    on_every_shape(|renderer| {
        let (mesh, start) = (sheet(0.5), std::sync::Barrier::new(8));
        let shared = Draw::new(&scaled(renderer, 100)).mesh(&mesh);
        let work = |thread: u32| {
            start.wait();
            let own = Draw::new(&scaled(renderer, thread)).mesh(&mesh);
            for round in 0..5 {
                assert_scaled(renderer, [60 + 9 * thread, 10 + 15 * round], &own, thread);
                assert_scaled(renderer, [70, 20], &shared, 100);
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|thread| _ = scope.spawn(move || work(thread))));
    });
}

fn pool(start: impl Fn(usize) + Send + Sync + 'static) -> Arc<rayon::ThreadPool> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(3).thread_name(|_| "the caller's".to_owned());
    Arc::new(builder.start_handler(start).build().unwrap())
}

#[test]
fn shaders_run_on_the_callers_pool_and_passes_may_start_from_it() {
    use rayon::prelude::*;
    let shader =
        shader(&["extern \"c\" fn is_ours() -> Bool\n@fragment fn shade() -> Vec4 { vec4(is_ours() as F32) }"]);
    let functions = HostFunctions::new().register("is_ours", || std::thread::current().name() == Some("the caller's"));
    let pool = pool(|_| ());
    for renderer in renderers_with(&Options { pool: Some(Arc::clone(&pool)), ..Options::default() }) {
        assert_eq!(renderer.threads(), 3);
        let draws = [Draw::new(&float_pipeline(&renderer, &shader).host_functions(&functions).build().unwrap())];
        let check = |height| assert_pixels(&render(&renderer, [130, height], &draws), 0.0, |_, _| Vec4::ONE);
        check(70);
        pool.install(|| (60..76).into_par_iter().for_each(check));
    }
}

/// While such a callback waits for the pool, its thread takes up other tiles of the pass that called it.
#[test]
fn callbacks_may_render_on_the_same_renderer() {
    let shader = shader(&["extern \"c\" fn nested()
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { if mod(pixel.xy, 64.0) == vec2(0.5) { nested() }; vec4(1.0) }"]);
    for renderer in renderers_with(&Options::default()).into_iter().map(Arc::new) {
        let (inner, own) = (Draw::new(&scaled(&renderer, 2)).mesh(&sheet(0.5)), Arc::clone(&renderer));
        let nested = move || {
            rayon::yield_now();
            assert_scaled(&own, [130, 4], &inner, 2);
        };
        let functions = HostFunctions::new().register("nested", nested.clone());
        let draw = Draw::new(&float_pipeline(&renderer, &shader).host_functions(&functions).build().unwrap());
        let mut image = Image::new(600, 200, Format::Rgba32Float).unwrap();
        renderer.render(Pass::new().color(&mut image, Vec4::ZERO).on_progress(|_| nested()), [&draw]).unwrap();
        assert!(image.floats().iter().all(|&channel| channel == 1.0));
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code, reason = "sets the floating-point mode")]
mod float_mode {
    use super::*;
    use std::arch::asm;

    const STANDARD: u32 = 0x1f80;
    /// Rounding toward zero, with subnormals flushed on the way in and out.
    const HOSTILE: u32 = STANDARD | 0x6000 | 0x8040;

    /// Sets MXCSR, and returns the controls that it had.
    fn swap_mode(mode: u32) -> u32 {
        let mut previous = 0u32;
        // SAFETY: both addresses are those of locals, and the modes mask every exception.
        unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut previous, in(reg) &mode, options(nostack)) };
        previous & !0x3f
    }

    #[test]
    fn the_callers_mode_neither_matters_nor_changes() {
        let source = "@uniform static tiny: F32 = 1e-39
            @uniform static image: Texture2D
            const THIRD: F32 = 1.0 / 3.0
            struct Corner { @position clip: Vec4, uv: Vec2 }
            @vertex fn place(position: Vec4) -> Corner { Corner { clip: position * 0.7, uv: position.xy * THIRD } }
            @fragment fn shade(corner: Corner) -> Vec4 {
                vec4(image.sample_level(corner.uv, 1.3).r, sin(corner.uv.x) * 0.1, corner.clip.z, tiny * 0.5 * corner.clip.x)
            }";
        let random = &mut fastrand::Rng::with_seed(13);
        let positions: Vec<_> = (0..300).map(|_| random_vector(random, -1.0, 1.0) + vec4(0.0, 0.0, 0.5, 1.0)).collect();
        let (mesh, image) = (mesh(Topology::Triangles, &positions), random_image(random, [13, 11], Format::Rgba8Srgb));
        let run = |renderer: &Renderer| {
            let builder =
                float_pipeline(renderer, &shader(&[source])).texture("image", Format::Rgba8Srgb, Sampler::default());
            let pipeline = builder.depth(Depth::LESS).samples(Samples::Four).build().unwrap();
            let draw = Draw::new(&pipeline).mesh(&mesh).viewport(Viewport::new(0.1, 0.3, 99.7, 69.9));
            render(
                renderer,
                [100, 70],
                &[draw.with("image", Texture::new(&image, Mipmaps::Generate).unwrap()).unwrap()],
            )
        };
        let expected = run(&any_renderer());
        assert!(expected.floats().iter().any(|channel| channel.is_subnormal()));
        let pool = pool(|_| _ = swap_mode(HOSTILE));
        for renderer in renderers_with(&Options { pool: Some(Arc::clone(&pool)), ..Options::default() }) {
            swap_mode(HOSTILE);
            let found = run(&renderer);
            assert_eq!(swap_mode(STANDARD), HOSTILE);
            assert_eq!(pool.broadcast(|_| swap_mode(HOSTILE)), [HOSTILE; 3]);
            assert_eq!(found, expected);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "takes a minute, and must have the process to itself"]
fn two_thousand_pipelines_leave_memory_flat() {
    let resident_kib = || -> i64 {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let (renderer, mesh) = (any_renderer(), sheet(0.5));
    let after = |factors: std::ops::Range<u32>| {
        factors.for_each(|factor| {
            assert_scaled(&renderer, [4, 4], &Draw::new(&scaled(&renderer, factor)).mesh(&mesh), factor)
        });
        resident_kib()
    };
    let (warm, last) = (after(0..200), after(200..2200));
    println!("{warm} KiB, and then {last} KiB");
    // One page of code for each pipeline would be four times as much.
    assert!(last - warm < 2000);
}
