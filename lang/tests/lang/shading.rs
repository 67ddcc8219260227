//! Shaders as MIR: their interface, the rules for quads, and what the verifier refuses.

use std::path::Path;

use qlpipe_lang::arena::Handle;
use qlpipe_lang::interpret::{Host, Interpreter, Isolated, Lane, Outcome};
use qlpipe_lang::mir::{
    FaultKind, FragmentInput, Function, Literal, Operand, ResourceId, Shader, Statement, VertexOutput, eval,
};
use qlpipe_lang::{NoFiles, analyze};

fn shader(text: &str) -> Shader {
    let shader = analyze(Path::new("test.ql"), text, &NoFiles).shader().unwrap().linked();
    shader.verify().unwrap();
    shader
}

/// Records what reaches it. Its functions double a float, and every resource holds `words`.
#[derive(Default)]
struct Recorder {
    events: Vec<String>,
    words: Vec<u32>,
}

impl Host for Recorder {
    fn resource_word(&mut self, _: ResourceId, index: u32) -> u32 {
        self.words[index as usize]
    }

    fn call(&mut self, function: &Function, arguments: &[Literal]) -> Result<Option<Literal>, String> {
        self.events.push(format!("{}({})", function.name, arguments[0]));
        Ok(Some((2.0 * eval::float(arguments[0]) as f32).into()))
    }

    fn print(&mut self, lane: usize, line: String) {
        self.events.push(format!("{lane}: {line}"));
    }
}

/// The colour or fault of each pixel of the top left quad, where `lane` is 0 to 3 and `helpers` has a bit for each.
fn quad(items: &str, body: &str, helpers: u8, host: &mut Recorder) -> [Result<Vec<f64>, Option<FaultKind>>; 4] {
    let lane = "let lane = pixel.x as I32 + 2 * pixel.y as I32";
    let shader = shader(&format!("{items}\n@fragment fn shade(@position pixel: Vec4) -> Vec4 {{ {lane}\n{body} }}"));
    let pixels = [[0.5_f32, 0.5], [1.5, 0.5], [0.5, 1.5], [1.5, 1.5]].map(|[x, y]| [x, y, 0.0, 1.0].map(Literal::from));
    let lanes = std::array::from_fn(|lane| Lane { arguments: &pixels[lane], helper: helpers >> lane & 1 == 1 });
    let interpreter =
        Interpreter { uniforms: &shader.uniform_defaults, loop_budget: Some(100), ..Interpreter::new(&shader.module) };
    interpreter.run_quad(shader.fragment.as_ref().unwrap().function, lanes, host).unwrap().map(
        |outcome| match outcome {
            Outcome::Returned(color) => Ok(color.into_iter().map(eval::float).collect()),
            Outcome::Faulted(fault) => Err(Some(fault.kind)),
            Outcome::Helper => Err(None),
        },
    )
}

#[test]
fn a_derivative_sees_inactive_and_discarded_lanes() {
    let body = "let square = (lane * lane) as F32
        let lone = if lane != 1 { vec2(dfdx(square), dfdy(square)) } else { vec2(-1.0) }
        if lane == 3 { discard() }
        vec4(dfdx(square), dfdy(square), lone)";
    let expected =
        [Ok(vec![1.0, 4.0, 1.0, 4.0]), Ok(vec![1.0, 8.0, -1.0, -1.0]), Ok(vec![5.0, 4.0, 5.0, 4.0]), Err(None)];
    assert_eq!(quad("", body, 0, &mut Recorder::default()), expected);
}

#[test]
fn lanes_leave_loops_and_calls_on_their_own() {
    let items = "fn walk(lane: I32) -> [I32; 2] {
        var sum = 0
        for i in 0..5 {
            if i == lane { continue }
            if i == 3 && lane == 1 { break }
            if i == 4 && lane == 2 { return [sum, 1] }
            sum += i
        }
        [sum, 0]
    }";
    let body = "let [sum, early] = walk(lane); vec4(sum, early, dfdx(sum as F32), 0)";
    let expected = [[10.0, 0.0, -8.0, 0.0], [2.0, 0.0, -8.0, 0.0], [4.0, 1.0, 3.0, 0.0], [7.0, 0.0, 3.0, 0.0]];
    assert_eq!(quad(items, body, 0, &mut Recorder::default()), expected.map(|color| Ok(color.to_vec())));
}

#[test]
fn helpers_neither_fault_nor_print_nor_call_impure_functions() {
    let items = "extern \"c\" fn count(x: F32) -> F32\n@pure extern \"c\" fn twice(x: F32) -> F32";
    let body = "print(lane)
        let slopes = vec2(dfdx(count(pixel.x)), dfdx(twice(pixel.x)))
        assert(lane < 2)
        vec4(slopes, dfdy(pixel.y), 0.0)";
    let mut host = Recorder::default();
    let expected = [Ok(vec![-1.0, 2.0, 1.0, 0.0]), Err(None), Err(Some(FaultKind::AssertionFailed(None))), Err(None)];
    assert_eq!(quad(items, body, 0b1010, &mut host), expected);
    let calls = ["count(0.5)", "count(0.5)", "twice(0.5)", "twice(1.5)", "twice(0.5)", "twice(1.5)"];
    assert_eq!(host.events, [&["0: 0", "2: 2"], &calls[..]].concat());
}

#[test]
fn a_bounded_loop_is_charged_at_once_and_any_other_as_it_goes() {
    let body = "var copied = [lane; 500]
        if lane < 2 {
            for i in 0..60 { break }
            var n = 0
            while n < 39 + lane { n += 1 }
        } else if lane == 2 {
            for i in 0..101 { break }
        } else {
            for i in 0..1025 { break }
        }
        vec4(copied[lane])";
    let exhausted = Err(Some(FaultKind::LoopBudgetExhausted));
    let expected = [Ok(vec![0.0; 4]), exhausted.clone(), exhausted, Ok(vec![3.0; 4])];
    assert_eq!(quad("", body, 0, &mut Recorder::default()), expected);
}

const LIGHTS: &str = "struct Light { power: F64, taps: [I32; 2] }
    @uniform static lights: Slice[Light]
    @uniform static table: [Vec2; 3] = [vec2(1.0, 2.0), vec2(3.0, 4.0), vec2(5.0, 6.0)]
    const SQUARES: [I32; 4] = [0, 1, 4, 9]
    fn at[T, N](values: [T; N], index: I32) -> T { values[index % N] }";

#[test]
fn uniforms_slices_and_tables_are_read_in_place() {
    let body = "var power: F64 = 0.0
        for light in lights { power += light.power }
        vec4(at(table, lane).y, at(lights[lane].taps, 1), at(SQUARES, lane), power)";
    let light = |power: f64, taps: [u32; 2]| [power.to_bits() as u32, (power.to_bits() >> 32) as u32, taps[0], taps[1]];
    let words = [&[2], &light(0.25, [7, 8])[..], &light(0.5, [9, 10])].concat();
    let beyond = Err(Some(FaultKind::IndexOutOfRange));
    let expected = [Ok(vec![2.0, 8.0, 0.0, 0.75]), Ok(vec![4.0, 10.0, 1.0, 0.75]), beyond.clone(), beyond];
    assert_eq!(quad(LIGHTS, body, 0, &mut Recorder { words, ..Recorder::default() }), expected);

    let shader = shader(&format!("{LIGHTS}\n@fragment fn shade() -> Vec4 {{ let lane = lights.len()\n{body} }}"));
    assert!(shader.module.functions.values().flat_map(|function| &function.body).all(|body| body.arrays.is_empty()));
    assert_eq!(shader.uniform_defaults, [1.0, 3.0, 5.0, 2.0, 4.0, 6.0].map(f32::to_bits));
}

#[test]
fn varyings_of_any_plain_type_arrive_whole() {
    let shader = shader(
        "struct Out { weights: [F32; 2], @position clip: Vec4, @flat big: I64, @flat small: (I8, Bool) }
        @vertex fn place(@instance_index instance: I32, position: Vec2) -> Out {
            let big = -5000000000 * instance as I64
            Out { weights: [position.y, position.x], clip: vec4(position, 0.0, 1.0), big, small: (-3, true) }
        }
        @fragment fn shade(out: Out) -> Vec4 {
            vec4(out.weights[out.small[1] as I32], out.big / 1000, out.small[0], out.clip.x)
        }",
    );
    let (vertex, fragment) = (shader.vertex.as_ref().unwrap(), shader.fragment.as_ref().unwrap());
    let interpreter = Interpreter::new(&shader.module);
    let placed =
        interpreter.run(vertex.function, &[2_u32.into(), 6.0_f32.into(), 7.0_f32.into()], &mut Isolated).unwrap();
    let input = |input: &FragmentInput| match *input {
        FragmentInput::Varying(varying) => {
            placed.scalars[vertex.outputs.iter().position(|&output| output == VertexOutput::Varying(varying)).unwrap()]
        }
        _ => 0.5_f32.into(),
    };
    let shaded =
        interpreter.run(fragment.function, &fragment.inputs.iter().map(input).collect::<Vec<_>>(), &mut Isolated);
    assert_eq!(shaded.unwrap().scalars, [6.0_f32, -1e7, -3.0, 0.5].map(Literal::from));
}

#[test]
fn a_function_that_gets_itself_as_an_argument_does_not_recurse() {
    let items = "fn twice(f: (I32) -> I32, n: I32) -> I32 { f(f(n)) }";
    let body = "vec4(twice((n) => twice(if lane < 2 { (k: I32) => k + lane } else { (k: I32) => k * 2 }, n), 1))";
    assert_eq!(quad(items, body, 0, &mut Recorder::default()), [1.0, 5.0, 16.0, 16.0].map(|red| Ok(vec![red; 4])));
}

const SMALL: &str = "@fragment fn shade(@position pixel: Vec4) -> Vec4 {
    var sum = 0.0
    for i in 0..3 { sum += pixel[i] }
    vec4(sum)
}";

#[test]
fn mir_reads_as_structured_code() {
    let text = shader(SMALL).to_string();
    let parts = [
        "fragment @fragment.0(position(0), ",
        "\n    loop at most 3 {\n",
        " else index_out_of_range\n",
        "\n    } step {\n",
    ];
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn the_verifier_refuses_broken_code() {
    let good = shader(SMALL);
    let shade = Handle::from_index(1);
    let body = good.module.functions[shade].body.as_ref().unwrap();
    let truth = Operand::Constant(true.into());
    let sum = body.locals.handles().next().unwrap();
    let in_loop = Operand::Value(Handle::from_index(body.parameters.len() + 3));
    let breakages = [
        (Statement::Break, "no loop"),
        (Statement::Store(sum, truth), "not [F32]"),
        (Statement::Store(sum, in_loop), "out of its scope"),
        (Statement::Return(Vec::new()), "not [F32, F32, F32, F32]"),
        (Statement::Check(truth, Handle::from_index(99)), "does not exist"),
        (
            Statement::Loop { body: Vec::new(), step: vec![Statement::Continue], bound: Some(1), budget: None },
            "no loop",
        ),
    ];
    for (statement, complaint) in breakages {
        let mut broken = good.clone();
        broken.module.functions[shade].body.as_mut().unwrap().block.push(statement);
        let error = broken.verify().unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
    let mut broken = good;
    broken.fragment.as_mut().unwrap().outputs.pop();
    assert!(broken.verify().is_err());
}

#[test]
fn using_an_empty_uniform_does_not_use_the_next() {
    let shader = shader(
        "struct Empty {}\n@uniform static a: Empty\n@uniform static b: F32\n@fragment fn f() -> Vec4 { let x = a; vec4(1.0) }",
    );
    assert_eq!(shader.uniforms.iter().map(|uniform| uniform.stages.fragment).collect::<Vec<_>>(), [true, false]);
}
