//! Shaders that call Rust, from both stages and at every width.

use std::sync::{Arc, Mutex};

use qlpipe::glam::{Vec4, vec2};
use qlpipe::{
    Draw, Error, Format, HostFunctions, Image, Machine, Mesh, Options, Pass, Renderer, Shader, Topology, Width,
};

const SIZE: u32 = 9;

fn renderers() -> impl Iterator<Item = Renderer> {
    let widths = Width::ALL.into_iter().filter(|&width| width <= Width::widest());
    widths.map(|width| Renderer::for_machine(Machine::new(width), Options::default()).unwrap())
}

/// The red channel of each pixel. A shader with a vertex stage gets a triangle that covers them all.
fn draw(renderer: &Renderer, source: &str, host: &HostFunctions) -> qlpipe::Result<Vec<f32>> {
    let shader = Shader::compile("calls.ql", source)?;
    let pipeline = renderer.pipeline(&shader).targets([Format::Rgba32Float]).host_functions(host).build()?;
    let mut draw = Draw::new(&pipeline);
    if shader.has_vertex_stage() {
        let corners = [vec2(-1.0, -1.0), vec2(3.0, -1.0), vec2(-1.0, 3.0)];
        draw = draw.mesh(&Mesh::new(Topology::Triangles).attribute("position", &corners));
    }
    let mut image = Image::new(SIZE, SIZE, Format::Rgba32Float)?;
    renderer.render(Pass::new().color(&mut image, Vec4::ZERO), [&draw])?;
    Ok(image.floats().iter().step_by(4).copied().collect())
}

fn pixels() -> impl Iterator<Item = (u32, u32)> {
    (0..SIZE).flat_map(|y| (0..SIZE).map(move |x| (x, y)))
}

/// Binds `note` to a function that gives `x + 1`, and returns a way to get its arguments so far, row by row.
fn recorder() -> (HostFunctions, impl Fn() -> Vec<(u32, u32)>) {
    let calls = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::clone(&calls);
    let host = HostFunctions::new().register("note", move |x: u32, y: u32| {
        shared.lock().unwrap().push((x, y));
        (x + 1) as f32
    });
    (host, move || {
        let mut calls = std::mem::take(&mut *calls.lock().unwrap());
        calls.sort_by_key(|&(x, y)| (y, x));
        calls
    })
}

fn fragment(attribute: &str, body: &str) -> String {
    format!(
        "{attribute} extern \"c\" fn note(x: U32, y: U32) -> F32
        @fragment fn shade(@position at: Vec4) -> Vec4 {{
            let (x, y) = (at.x as U32, at.y as U32)
            {body}
        }}"
    )
}

#[test]
fn a_call_runs_once_for_each_active_lane() {
    let source = fragment("", "var sum = 0.0; for _ in 0..(x + y) % 3 { sum += note(x, y) }; vec4(sum)");
    let (host, calls) = recorder();
    for renderer in renderers() {
        let sums: Vec<_> = pixels().map(|(x, y)| ((x + y) % 3 * (x + 1)) as f32).collect();
        assert_eq!(draw(&renderer, &source, &host).unwrap(), sums);
        assert_eq!(calls(), pixels().flat_map(|(x, y)| vec![(x, y); (x + y) as usize % 3]).collect::<Vec<_>>());
    }
}

#[test]
fn only_a_pure_call_is_shared_between_lanes() {
    let (host, calls) = recorder();
    for renderer in renderers() {
        draw(&renderer, &fragment("", "note(4, 5); vec4(1.0)"), &host).unwrap();
        assert_eq!(calls(), vec![(4, 5); pixels().count()]);
        assert_eq!(
            draw(&renderer, &fragment("@pure", "vec4(note(4, 5))"), &host).unwrap(),
            vec![5.0; pixels().count()]
        );
        assert!(calls().len() < pixels().count());
    }
}

#[test]
fn helpers_get_zero_unless_the_function_is_pure() {
    // The right pixels of the second quads are discarded, and those of the last lie outside the image.
    let body = "if x == 3 { discard() }; vec4(dfdx(note(x, y)))";
    let (host, calls) = recorder();
    for renderer in renderers() {
        let row = |attribute| draw(&renderer, &fragment(attribute, body), &host).unwrap()[..SIZE as usize].to_vec();
        assert_eq!(row(""), [1.0, 1.0, -3.0, 0.0, 1.0, 1.0, 1.0, 1.0, -9.0]);
        assert_eq!(calls(), pixels().filter(|&(x, _)| x != 3).collect::<Vec<_>>());
        assert_eq!(row("@pure"), [1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
        assert!(calls().contains(&(3, 0)));
    }
}

const BOTH_STAGES: &str = r#"
    extern "c" fn note(x: U32, y: U32) -> F32
    struct Corner { @position clip: Vec4, @flat first: F32 }
    @vertex fn place(position: Vec2, @vertex_index index: U32) -> Corner {
        Corner { clip: vec4(position, 0.0, 1.0), first: if index != 1 { note(index + 6, 99) } else { 0.0 } }
    }
    @fragment fn shade(corner: Corner) -> Vec4 {
        vec4(corner.first * note(corner.clip.x as U32, corner.clip.y as U32))
    }"#;

#[test]
fn both_stages_call_the_host() {
    let (host, calls) = recorder();
    for renderer in renderers() {
        let products: Vec<_> = pixels().map(|(x, _)| 7.0 * (x + 1) as f32).collect();
        assert_eq!(draw(&renderer, BOTH_STAGES, &host).unwrap(), products);
        assert_eq!(calls(), pixels().chain([(6, 99), (8, 99)]).collect::<Vec<_>>());
    }
}

#[test]
fn every_scalar_type_crosses_both_ways() {
    let mut host = HostFunctions::new().register("flip", |yes: bool| !yes);
    let mut declarations = "extern \"c\" fn flip(yes: Bool) -> Bool\n".to_owned();
    let mut checks = "assert(flip(n > 0) == (n <= 0))\n".to_owned();
    macro_rules! halve {
        ($($name:ident $ty:ty),*) => {$(
            let name = stringify!($name);
            host = host.register(&format!("halve{name}"), |value: $ty| value / 2 as $ty);
            declarations += &format!("extern \"c\" fn halve{name}(value: {name}) -> {name}\n");
            checks += &format!("assert(halve{name}(n as {name}) == n as {name} / 2)\n");
        )*};
    }
    halve!(I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64);
    let source = format!(
        "{declarations}@fragment fn shade(@position at: Vec4) -> Vec4 {{
            let n = (at.x as Int - 4) * 0x1234_5678_9abc_def1 + at.y as Int
            {checks}vec4(1.0)
        }}"
    );
    for renderer in renderers() {
        assert_eq!(draw(&renderer, &source, &host).unwrap(), vec![1.0; pixels().count()]);
    }
}

#[test]
fn a_wrong_or_missing_binding_is_an_error_at_the_declaration() {
    let (renderer, never_called) = (Renderer::new().unwrap(), fragment("", "vec4(1.0)"));
    let cases = [
        (HostFunctions::new().register("note", |_: u32, _: i32| 0f32), "the host's function is `(U32, I32) -> F32`"),
        (HostFunctions::new().register("note", |_: u32, _: u32| ()), "the host's function is `(U32, U32) -> Void`"),
        (HostFunctions::new().register("notes", |_: u32, _: u32| 0f32), "did you mean `notes`?"),
    ];
    for (host, cause) in cases {
        let message = draw(&renderer, &never_called, &host).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("calls.ql:1:16"), "{message}");
    }
}

#[test]
fn a_panic_in_either_stage_comes_back_as_an_error() {
    for renderer in renderers() {
        for row in [99, 4] {
            let host = HostFunctions::new().register("note", move |_: u32, y: u32| {
                assert!(y != row, "no data for row {y}");
                1f32
            });
            let Err(Error::HostPanic { function, message }) = draw(&renderer, BOTH_STAGES, &host) else { panic!() };
            assert_eq!([function, message], ["note".to_owned(), format!("no data for row {row}")]);
        }
        assert_eq!(draw(&renderer, BOTH_STAGES, &recorder().0).unwrap()[0], 7.0);
    }
}
