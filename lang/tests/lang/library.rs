//! The standard library as the source of MIR's routines, and the linker that copies them in.

use std::path::Path;
use std::sync::Arc;

use qlpipe_lang::{Analysis, NoFiles, StandardLibrary, analyze};
use qlpipe_mir::interpret::{Interpreter, Isolated};
use qlpipe_mir::{Expression, Function, Library, Linkage, Literal, Math, Module, Routine, Statement, statements};

fn analyzed(text: &str) -> Analysis {
    let analysis = analyze(Path::new("a.ql"), text, &NoFiles);
    assert_eq!(analysis.diagnose(), [], "{text}");
    analysis
}

/// A module that only declares a routine, as a front end for any language would.
fn declaring(routine: Routine, library: &'static dyn Library) -> Module {
    let span = analyzed("fn main() {}").program().unwrap().module.functions.values().next().unwrap().span;
    let functions = [Function::routine(routine, span)].into_iter().collect();
    Module { functions, library: Some(library), ..Module::default() }
}

fn run_first(module: &Module, argument: f32) -> Vec<Literal> {
    let first = module.functions.handles().next().unwrap();
    Interpreter::new(module).run(first, &[argument.into()], &mut Isolated).unwrap().scalars
}

#[test]
fn every_routine_is_defined_as_the_contract_says() {
    for routine in Routine::all() {
        let definition = StandardLibrary.define(routine);
        assert_eq!(definition.functions.values().next().unwrap().signature, routine.signature(), "{routine}");
        let mut module = declaring(routine, &StandardLibrary);
        module.link();
        assert_eq!(module.verify(), Ok(()), "{routine}");
        for function in module.functions.values() {
            let mut code = statements(&function.body.as_ref().expect("it is linked").block);
            let breach = code.find(|statement| {
                use Statement::{Check, Discard, Let, Print};
                matches!(statement, Check(..) | Print(..) | Discard | Let(_, Expression::Derivative(..)))
            });
            assert_eq!(breach, None, "{routine}");
        }
    }
}

#[test]
fn a_shader_declares_each_routine_once_and_does_not_parse_the_library() {
    let analysis = analyzed(
        "@uniform static t: Texture2D
        @fragment fn shade(@position p: Vec4) -> Vec4 { sin(p) + t.sample(p.xy) + t.sample(p.yx) % 2.0 }",
    );
    assert_eq!(analysis.sources().files().count(), 1);
    let module = analysis.shader().unwrap().module;
    let routines = module.functions.values().filter(|function| matches!(function.linkage, Linkage::Library(_)));
    let routines: Vec<_> = routines.map(|function| (function.name.as_str(), function.body.is_some())).collect();
    assert_eq!(routines, [("sin", false), ("sample_grad", false), ("remainder", false)]);
}

/// Defines `sin` with a table of its own, and with a call of another routine.
#[derive(Debug)]
struct Tabled;

impl Library for Tabled {
    fn fingerprint(&self) -> &str {
        "tabled"
    }

    fn define(&self, routine: Routine) -> Arc<Module> {
        if routine != Routine::Math(Math::Sin) {
            return StandardLibrary.define(routine);
        }
        let text = "const TABLE: [F32; 10] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
            fn entry(x: F32) -> F32 { TABLE[x as I32] }
            extern \"c\" fn first(x: F32) -> F32 { exp2(entry(x)) }";
        Arc::new(analyzed(text).program().unwrap().module)
    }
}

#[test]
fn linking_relocates_constants_and_calls() {
    let mut module = Module { constants: vec![u32::MAX; 7], ..declaring(Routine::Math(Math::Sin), &Tabled) };
    module.link();
    assert_eq!(module.verify(), Ok(()));
    assert_eq!(run_first(&module, 5.0), [Literal::from(32.0_f32)]);
}
