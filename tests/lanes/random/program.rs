//! The state of the generator, and a program's items.
//!
//! Every function is a `var self` method of `Trace`, and notes values in it as it goes, so that little code is dead.
//! Every expression has exactly the type that was asked for, whatever surrounds it.

use super::reduce::opened;
use super::types::{INTEGERS, Ty, list};
use fastrand::Rng;
use qlpipe::Scalar;
use std::collections::BTreeSet;

/// How long the main function and the others are. LLVM takes most of a run's time, in proportion to these.
const MAIN_STATEMENTS: u32 = 11;
const OTHER_STATEMENTS: u32 = 3;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Ty,
    pub is_mutable: bool,
    /// Whether it was made from values that all lanes share. Divergent code may still make it differ.
    pub is_uniform: bool,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Ty>,
    pub result: Ty,
}

/// What the code being written can see and do.
#[derive(Clone, Default)]
pub struct Context {
    pub variables: Vec<Variable>,
    /// What `return` takes, where it is allowed.
    pub result: Option<Ty>,
    pub can_break: bool,
    /// How many times the loops around it can run it, within one call.
    pub rounds: u32,
    /// Whether a condition or a bound that differs among lanes decides whether it runs.
    pub is_divergent: bool,
    /// Whether to read only uniform variables.
    pub is_uniform: bool,
    /// Whether to write only arithmetic, with no branch, call or assignment.
    pub is_straight: bool,
}

/// What a program may use. Each changes the code of the whole stage, so most programs go without.
pub struct Features {
    pub faults: bool,
    pub derivatives: bool,
    pub discards: bool,
    pub host: bool,
    pub stores: bool,
}

/// Something that enough programs must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Construct {
    NestedDivergence,
    LoopExit,
    EarlyReturn,
    VaryingIndex,
    ClosureCall,
    RangeChain,
    ConstantBounds,
    UniformBounds,
    NestedCountedLoops,
    MixedLoopCondition,
    SampleInLoop,
    SampleInBranch,
    StoreInBranch,
}

pub struct Program {
    pub source: String,
    pub constructs: BTreeSet<Construct>,
}

pub struct Generator {
    pub random: Rng,
    pub features: Features,
    pub context: Context,
    pub functions: Vec<Function>,
    /// How many more statements and calls the function may have.
    pub statements_left: u32,
    pub calls_left: u32,
    /// The name of the program's texture, and in how many more places it may be sampled.
    pub texture: String,
    pub samples_left: u32,
    pub constructs: BTreeSet<Construct>,
    /// A few types that are used again and again, so that values meet.
    palette: Vec<Ty>,
    names: u32,
}

impl Generator {
    pub fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.u32(..options.len() as u32) as usize].clone()
    }

    pub fn pick_any<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        (!options.is_empty()).then(|| self.pick(options))
    }

    /// Runs `write` in a changed context, and then forgets the change and whatever was declared.
    pub fn within<T>(&mut self, change: impl FnOnce(&mut Context), write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context.clone();
        change(&mut self.context);
        let written = write(self);
        self.context = outer;
        written
    }

    pub fn declare(&mut self, ty: &Ty, is_mutable: bool, is_uniform: bool) -> String {
        self.names += 1;
        let name = format!("v{}", self.names);
        self.context.variables.push(Variable { name: name.clone(), ty: ty.clone(), is_mutable, is_uniform });
        name
    }

    pub fn number_type(&mut self) -> Scalar {
        match self.random.u32(..8) {
            0..2 => Scalar::U32,
            2..4 => Scalar::F32,
            4 => Scalar::F64,
            _ => self.pick(&INTEGERS),
        }
    }

    pub fn any_type(&mut self) -> Ty {
        self.pick(&self.palette.clone())
    }

    fn data_type(&mut self) -> Ty {
        std::iter::repeat_with(|| self.any_type()).find(|ty| !ty.holds_function()).unwrap()
    }

    /// Adds a type that is made of those in the palette, and gives its declaration if it needs one.
    fn add_type(&mut self) -> Option<String> {
        let (number, parts) = (self.palette.len(), vec![self.data_type(), self.data_type()]);
        let ty = match self.random.u32(..10) {
            0 => Ty::Scalar(self.number_type()),
            1 => Ty::Vector(self.pick(&[Scalar::F32, Scalar::I32, Scalar::U32]), self.random.u8(2..=4)),
            2 => Ty::Tuple(parts.clone()),
            3 => Ty::Struct(number, parts.clone()),
            4 | 5 => Ty::Enum(number, parts.clone()),
            6 => Ty::Function(parts[0].clone().into(), parts[1].clone().into()),
            _ => {
                let element = self.any_type();
                let longest = if matches!(element, Ty::Scalar(_)) { 19 } else { 3 };
                Ty::Array(element.into(), self.pick(&[1, 2, 3, 3, longest]))
            }
        };
        let declaration = match &ty {
            Ty::Struct(..) => Some(format!("struct {ty} {{ f0: {}, f1: {} }}\n", parts[0], parts[1])),
            Ty::Enum(..) => Some(format!("enum {ty} {{ Bare, V0({}), V1({}) }}\n", parts[0], parts[1])),
            _ => None,
        };
        self.palette.push(ty);
        declaration
    }

    fn global(&mut self, ty: &Ty, keyword: &str) -> String {
        let value = self.constant(ty);
        format!("{keyword} {}: {ty} = {value}\n", self.declare(ty, false, true))
    }

    fn function(&mut self, parameters: Vec<Ty>, result: Ty, statements: u32) -> String {
        (self.statements_left, self.calls_left) = (statements, 2);
        let name = format!("step{}", self.functions.len());
        // A long function seldom returns early, because a `return` that all lanes take makes the rest of it dead.
        let can_return = statements < MAIN_STATEMENTS || self.one_in(4);
        let text = self.within(
            |context| context.result = can_return.then(|| result.clone()),
            |this| {
                let declared = list(parameters.iter().map(|ty| format!("{}: {ty}", this.declare(ty, false, false))));
                let body = this.statements(statements, 0) + &this.expression(&result, 2);
                format!("fn {name}(var self, x: U32, y: U32, {declared}) -> {result} {{\n{body}\n}}\n")
            },
        );
        self.functions.push(Function { name, parameters, result });
        text
    }

    fn program(&mut self) -> String {
        let mut text = "// size: 11 7\n".to_owned();
        if self.features.discards {
            text += "// fragment only\n";
        }
        if self.features.faults && self.one_in(2) {
            text += &format!("// budget: {}\n", self.random.u32(5..120));
        }
        text += "use probe.{SINGLES, Trace, WORDS, record, scramble}\n@uniform static list: Slice[UVec3]\n";
        text += &format!("@uniform static reach: I32 = {}\n", self.pick(&[0, 1, 1, 2, 2, 2]));
        if self.features.stores {
            text += "@uniform static cells: Buffer[UVec4]\n";
        }
        text += &self.texture_declaration();
        let numbers = [self.number_type(), self.number_type()];
        self.palette.extend(numbers.map(Ty::Scalar));
        text.extend((0..5).filter_map(|_| self.add_type()));
        for ty in [Ty::U32, Ty::BOOL, Ty::F32, self.data_type(), self.data_type(), self.data_type()] {
            text += &self.global(&ty, "@uniform static");
        }
        let ty = self.data_type();
        text += &self.global(&ty, "const");
        text += "impl Trace {\n";
        for _ in 0..self.random.u32(..3) {
            let (parameters, result) = (vec![self.any_type(), self.any_type()], self.any_type());
            text += &self.function(parameters, result, OTHER_STATEMENTS);
        }
        text += &self.function(vec![Ty::F32, Ty::F32, Ty::U32], Ty::U32, MAIN_STATEMENTS);
        // Besides a modest number, each lane gets a float and a word from the ends of their ranges, or from anywhere.
        let float = self.pick(&["SINGLES[(x + y * 11) & 31]", "uint_bits_to_float((x + y * 11) * 0x9e3779b9)"]);
        let word = self.pick(&["WORDS[(x * 7 + y) & 31]", "(x * 7 + y) * 0x85ebca6b"]);
        let last = &self.functions.last().unwrap().name;
        text + &format!(
            "}}\nfn run(x: U32, y: U32) -> UVec4 {{\nvar trace = Trace {{ cell: y * 32 + x }}\n\
            let result = trace.{last}(x, y, x as F32 * 0.37 - (y * y) as F32, {float}, {word})\n\
            uvec4(trace.hash, result, 0, 0)\n}}\n"
        )
    }
}

pub fn generate(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    let [faults, derivatives, discards, host] = [5, 3, 5, 4].map(|chances| random.u32(..chances) == 0);
    let mut generator = Generator {
        random,
        features: Features { faults, derivatives, discards, host, stores: seed % 4 == 1 },
        context: Context { rounds: 1, ..Context::default() },
        functions: Vec::new(),
        statements_left: 0,
        calls_left: 0,
        texture: String::new(),
        samples_left: 0,
        constructs: BTreeSet::new(),
        palette: vec![Ty::U32, Ty::F32, Ty::BOOL],
        names: 0,
    };
    Program { source: indented(&generator.program()), constructs: generator.constructs }
}

fn indented(text: &str) -> String {
    let mut depth = 0;
    let indent = |line: &str| {
        let own = depth - isize::from(line.starts_with('}'));
        depth += opened(line);
        format!("{}{line}\n", "    ".repeat(own.max(0) as usize))
    };
    text.lines().map(indent).collect()
}
