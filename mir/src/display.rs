//! MIR as text for people. `%3` is a value, `$3` a local, `#3` an array, `&3` a global and `@name.3` a function.

use std::fmt::{self, Display, Formatter};

use crate::arena::Handle;
use crate::print::list;
use crate::{
    Address, ArrayId, Block, Body, Expression, FaultId, FormatPiece, FragmentInput, FragmentOutput, FunctionId,
    GlobalId, Linkage, Local, Memory, Module, Operand, Program, Scalar, Shader, Statement, Storage, Value, VertexInput,
    VertexOutput,
};

macro_rules! display_handles {
    ($($handle:ty => $prefix:literal),*) => {$(
        impl Display for $handle {
            fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
                write!(formatter, "{}{}", $prefix, self.index())
            }
        }
    )*};
}

display_handles!(Value => "%", Local => "$", ArrayId => "#", GlobalId => "&");

impl Display for Address {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self.storage {
            Storage::Buffer(index) => write!(formatter, "buffer({index}) + {}", self.offset),
            Storage::Workgroup => write!(formatter, "workgroup + {}", self.offset),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => value.fmt(formatter),
            Self::Constant(literal) => literal.fmt(formatter),
        }
    }
}

/// The name of an enum's variant in snake case.
fn mnemonic(variant: impl fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

impl Display for Expression {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unary(op, a) => write!(formatter, "{} {a}", mnemonic(op)),
            Self::Binary(op, a, b) => write!(formatter, "{} {a}, {b}", mnemonic(op)),
            Self::Compare(comparison, a, b) => write!(formatter, "{} {a}, {b}", mnemonic(comparison)),
            Self::Select(condition, a, b) => write!(formatter, "select {condition}, {a}, {b}"),
            Self::Convert(a, _) => write!(formatter, "convert {a}"),
            Self::Bitcast(a, _) => write!(formatter, "bitcast {a}"),
            Self::Load(local) => local.fmt(formatter),
            Self::Global(global) => global.fmt(formatter),
            Self::BufferSize(index) => write!(formatter, "size of buffer({index})"),
            Self::Element(array, index) => write!(formatter, "{array}[{index}]"),
            Self::Read(Memory::Resource(resource), index) => write!(formatter, "resource({resource})[{index}]"),
            Self::Read(memory, index) => write!(formatter, "{}[{index}]", mnemonic(memory)),
            Self::Column { resource, index, pitch, part } => {
                write!(formatter, "column_{} resource({resource})[{index}], {pitch}", mnemonic(part))
            }
            Self::ResourceDescriptor(resource, word) => write!(formatter, "resource_descriptor({resource})[{word}]"),
            Self::ResourceState(resource, word) => write!(formatter, "resource_state({resource})[{word}]"),
            Self::Broadcast(lane, a) => write!(formatter, "broadcast {a} from lane {lane}"),
            Self::Derivative(axis, a) => write!(formatter, "derivative_{} {a}", mnemonic(axis)),
        }
    }
}

impl Module {
    fn label(&self, id: FunctionId) -> String {
        let function = &self.functions[id];
        match function.linkage {
            Linkage::Internal | Linkage::LibraryInternal => format!("@{}.{}", function.name, id.index()),
            Linkage::Export | Linkage::Import { .. } | Linkage::Library(_) => format!("@{}", function.name),
        }
    }

    fn write_function(&self, formatter: &mut Formatter<'_>, id: FunctionId) -> fmt::Result {
        let function = &self.functions[id];
        let keyword = match function.linkage {
            Linkage::Internal => "fn",
            Linkage::Library(_) | Linkage::LibraryInternal => "library fn",
            Linkage::Export => "export fn",
            Linkage::Import { pure: false } => "import fn",
            Linkage::Import { pure: true } => "import pure fn",
        };
        write!(formatter, "{keyword} {}", self.label(id))?;
        let results = &function.signature.results;
        let Some(body) = &function.body else {
            return writeln!(formatter, "({}) -> ({})", list(&function.signature.parameters), list(results));
        };
        let mut writer = BodyWriter { module: self, body, formatter, depth: 1 };
        let parameters = writer.definitions(&body.parameters, &body.array_parameters);
        let parameters =
            list([parameters].into_iter().filter(|it| !it.is_empty()).chain(references(&body.array_references)));
        let results =
            list(results.iter().map(Scalar::to_string).chain(body.array_results.iter().map(ArrayId::to_string)));
        writeln!(writer.formatter, "({parameters}) -> ({results}) {{")?;
        for (local, ty) in body.locals.iter() {
            writer.line(format_args!("var {local}: {ty}"))?;
        }
        for (id, array) in body.arrays.iter() {
            let global = body.global_arrays.iter().find(|(own, _)| *own == id);
            let global = global.map(|(_, global)| format!(" = global array {}", global.index())).unwrap_or_default();
            writer.line(format_args!("var {id}: [{}; {}]{global}", array.element, array.len))?;
        }
        body.block.iter().try_for_each(|statement| writer.statement(statement))?;
        writeln!(formatter, "}}")
    }
}

fn references(arrays: &[ArrayId]) -> impl Iterator<Item = String> {
    arrays.iter().map(|array| format!("ref {array}"))
}

struct BodyWriter<'a, 'f> {
    module: &'a Module,
    body: &'a Body,
    formatter: &'a mut Formatter<'f>,
    depth: usize,
}

impl BodyWriter<'_, '_> {
    fn line(&mut self, text: impl Display) -> fmt::Result {
        writeln!(self.formatter, "{:indent$}{text}", "", indent = 4 * self.depth)
    }

    fn definitions(&self, values: &[Value], arrays: &[ArrayId]) -> String {
        let values = values.iter().map(|&value| format!("{value}: {}", self.body.values[value]));
        list(values.chain(arrays.iter().map(ArrayId::to_string)))
    }

    fn fault(&self, fault: FaultId) -> String {
        match &self.module.faults[fault].kind {
            crate::FaultKind::AssertionFailed(None) => "assertion_failed".to_owned(),
            crate::FaultKind::AssertionFailed(Some(message)) => format!("assertion_failed {message:?}"),
            kind => mnemonic(kind),
        }
    }

    /// Writes `head { first } joint { second }`, leaving out an empty second block.
    fn blocks(&mut self, head: String, first: &Block, joint: &str, second: &Block) -> fmt::Result {
        self.line(format_args!("{head} {{"))?;
        self.nested(first)?;
        if !second.is_empty() {
            self.line(format_args!("}} {joint} {{"))?;
            self.nested(second)?;
        }
        self.line("}")
    }

    fn nested(&mut self, block: &Block) -> fmt::Result {
        self.depth += 1;
        block.iter().try_for_each(|statement| self.statement(statement))?;
        self.depth -= 1;
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> fmt::Result {
        let text = match statement {
            Statement::Let(value, expression) => format!("{} = {expression}", self.definitions(&[*value], &[])),
            Statement::Store(local, value) => format!("{local} = {value}"),
            Statement::StoreElement { array, index, value } => format!("{array}[{index}] = {value}"),
            Statement::SetGlobal(global, value) => format!("{global} = {value}"),
            Statement::Load(result, address) => format!("{} = load {address}", self.definitions(&[*result], &[])),
            Statement::Write(address, value) => format!("write {address}, {value}"),
            Statement::Atomic { result, op, address, value } => {
                let (result, operands) = (self.definitions(&[*result], &[]), op.expected().into_iter().chain([*value]));
                let name = op.expected().map_or_else(|| mnemonic(op), |_| "compare_exchange".into());
                format!("{result} = atomic_{name} {address}, {}", list(operands))
            }
            Statement::Barrier => "barrier".into(),
            Statement::Charge(units) => format!("charge {units}"),
            Statement::Switch { selector, cases } => {
                self.line(format_args!("switch {selector} {{"))?;
                for case in cases {
                    let values = case.values.iter().map(ToString::to_string);
                    self.line(format_args!("case {}:", list(values.chain(case.is_default.then(|| "_".into())))))?;
                    self.nested(&case.body)?;
                }
                "}".into()
            }
            Statement::Call { callee, arguments, array_arguments, array_references, results, array_results } => {
                let callee = self.module.label(*callee);
                let arguments =
                    arguments.iter().map(Operand::to_string).chain(array_arguments.iter().map(ArrayId::to_string));
                let arguments = arguments.chain(references(array_references));
                let results = self.definitions(results, array_results);
                format!("{results}{}call {callee}({})", if results.is_empty() { "" } else { " = " }, list(arguments))
            }
            Statement::If { condition, then, otherwise } => {
                return self.blocks(format!("if {condition}"), then, "else", otherwise);
            }
            Statement::Loop { body, step, bound, budget } => {
                let bound = bound.map(|bound| format!(" at most {bound}")).unwrap_or_default();
                let cost =
                    budget.filter(|it| it.cost > 1).map(|it| format!(" costing {}", it.cost)).unwrap_or_default();
                let head =
                    format!("{}loop{bound}{cost}", if budget.is_some() || bound.is_empty() { "" } else { "copy " });
                return self.blocks(head, body, "step", step);
            }
            Statement::Break => "break".into(),
            Statement::BreakOuter(levels) => format!("break outer {levels}"),
            Statement::Continue => "continue".into(),
            Statement::Return(results) => format!("return ({})", list(results)),
            Statement::Check(condition, fault) => format!("check {condition} else {}", self.fault(*fault)),
            Statement::Discard => "discard".into(),
            Statement::Print(format, arguments) => {
                let pieces = self.module.formats[*format].pieces.iter().map(|piece| match piece {
                    FormatPiece::Text(text) => format!("{text:?}"),
                    FormatPiece::Value(ty) => ty.to_string(),
                });
                format!("print [{}] ({})", list(pieces), list(arguments))
            }
        };
        self.line(text)
    }
}

fn write_words(formatter: &mut Formatter<'_>, name: &str, words: &[u32]) -> fmt::Result {
    for (row, words) in words.chunks(8).enumerate() {
        writeln!(formatter, "{name}[{}..] = {}", 8 * row, list(words.iter().map(|word| format!("{word:#010x}"))))?;
    }
    Ok(())
}

impl Display for Module {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write_words(formatter, "constants", &self.constants)?;
        self.globals.iter().try_for_each(|(global, ty)| writeln!(formatter, "global {global}: {ty}"))?;
        for (id, array) in self.global_arrays.iter() {
            writeln!(formatter, "global array {}: [{}; {}]", id.index(), array.element, array.len)?;
        }
        self.functions.handles().try_for_each(|function| {
            writeln!(formatter)?;
            self.write_function(formatter, function)
        })
    }
}

impl Display for Program {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self.main {
            Some(main) => writeln!(formatter, "program {}", self.module.label(main))?,
            None => writeln!(formatter, "library")?,
        }
        self.module.fmt(formatter)
    }
}

impl Display for Shader {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        for uniform in &self.uniforms {
            writeln!(formatter, "uniform {}: {} at {}", uniform.name, uniform.ty, uniform.offset)?;
        }
        write_words(formatter, "uniforms", &self.uniform_defaults)?;
        for (id, resource) in self.resources.iter() {
            writeln!(formatter, "resource {} {}: {}", id.index(), resource.name, resource.ty)?;
        }
        for (id, buffer) in self.buffers.iter() {
            writeln!(formatter, "buffer {} {}: {}", id.index(), buffer.name, buffer.element)?;
        }
        if let Some(stage) = &self.compute {
            let (label, inputs) = (self.module.label(stage.function), list(stage.inputs.iter().map(mnemonic)));
            let (size, bytes) = (stage.workgroup_size, stage.workgroup_bytes);
            writeln!(formatter, "compute {label}({inputs}) in workgroups of {size:?} with {bytes} bytes")?;
        }
        for (id, varying) in self.varyings.iter() {
            let (interpolation, sampling) = (mnemonic(varying.interpolation), mnemonic(varying.sampling));
            writeln!(formatter, "varying {}: {} {interpolation} {sampling}", id.index(), varying.scalar)?;
        }
        if let Some(stage) = &self.vertex {
            let inputs = list(stage.inputs.iter().map(|input| match *input {
                VertexInput::Attribute(id, component) => format!("{}[{component}]", self.attributes[id].name),
                _ => mnemonic(input),
            }));
            let outputs = list(stage.outputs.iter().map(|output| match output {
                VertexOutput::Varying(id) => format!("varying({})", id.index()),
                _ => mnemonic(output),
            }));
            writeln!(formatter, "vertex {}({inputs}) -> ({outputs})", self.module.label(stage.function))?;
        }
        if let Some(stage) = &self.fragment {
            let inputs = list(stage.inputs.iter().map(|input| match input {
                FragmentInput::Varying(id) => format!("varying({})", id.index()),
                _ => mnemonic(input),
            }));
            let outputs = list(stage.outputs.iter().map(|output| match *output {
                FragmentOutput::Color(id, component) => format!("{}[{component}]", self.outputs[id].name),
                _ => mnemonic(output),
            }));
            writeln!(formatter, "fragment {}({inputs}) -> ({outputs})", self.module.label(stage.function))?;
        }
        self.module.fmt(formatter)
    }
}
