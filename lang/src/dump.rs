//! The HIR as an indented tree, with what resolution and type checking found.

use qlpipe_mir::arena::Handle;

use crate::Analysis;
use crate::hir::{
    Block, ExprId, ExprKind, FunctionRef, ItemId, ItemKind, Iterable, LocalId, Module, PatternId, PatternKind,
    Statement, TextPiece, UnaryOperator,
};
use crate::ty::Ty;
use crate::typeck::{Callee, Implementation, Input, Instance, Meaning, Typing};

struct Dump<'a> {
    analysis: &'a Analysis,
    module: &'a Module,
    typing: &'a Typing,
    text: String,
    depth: usize,
}

impl Analysis {
    /// The typed HIR of every file but the standard library's, for people to read.
    ///
    /// Each line is one node with its type, and its children follow in order of evaluation. `#3` is the identity of an
    /// item, `#3[0]` that of a member of an extern block, and `%3` that of a local.
    pub fn hir_text(&self) -> String {
        let mut dump =
            Dump { analysis: self, module: self.module(), typing: self.typing(), text: String::new(), depth: 0 };
        for (file, source) in self.sources().files().filter(|(_, source)| !source.is_std()) {
            dump.node(&format!("file {}", source.path().display()), |dump| {
                dump.module.files[file].items.iter().for_each(|&item| dump.item(item));
            });
        }
        dump.text
    }
}

fn joined(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join(", ")
}

fn bracketed(parts: impl IntoIterator<Item = String>) -> String {
    Some(joined(parts)).filter(|list| !list.is_empty()).map(|list| format!("[{list}]")).unwrap_or_default()
}

impl Dump<'_> {
    fn node(&mut self, line: &str, children: impl FnOnce(&mut Self)) {
        self.text.extend(["  ".repeat(self.depth).as_str(), line, "\n"]);
        self.depth += 1;
        children(self);
        self.depth -= 1;
    }

    fn local(&self, local: LocalId) -> String {
        format!("{}%{}", self.module.locals[local].name, local.index())
    }

    fn declared(&self, local: LocalId) -> String {
        let keyword = if self.module.locals[local].is_mutable { "var " } else { "" };
        format!("{keyword}{}: {}", self.local(local), self.typing.locals[local].display(self.module))
    }

    fn item_name(&self, item: ItemId) -> String {
        format!("{}#{}", self.module.items[item].name().map_or("", |name| &name.text), item.index())
    }

    fn function_name(&self, function: FunctionRef) -> String {
        match function {
            FunctionRef::Item(item) => self.item_name(item),
            FunctionRef::ExternBlockMember { block, index } => {
                format!("{}#{}[{index}]", self.module.function(function).name, block.index())
            }
        }
    }

    fn instance(&self, Instance { function, arguments }: &Instance) -> String {
        let arguments = arguments
            .0
            .iter()
            .map(|(generic, ty)| format!("{} = {}", self.module.generics[*generic].name, ty.display(self.module)));
        format!("{}{}", self.function_name(*function), bracketed(arguments))
    }

    fn item(&mut self, id: ItemId) {
        let (module, typing) = (self.module, self.typing);
        let item = &module.items[id];
        let generics =
            bracketed(item.generics().parameters.iter().map(|&generic| module.generics[generic].name.to_string()));
        let name = format!("{}{generics}", self.item_name(id));
        let line = match &item.kind {
            ItemKind::Function(_) => return self.function(FunctionRef::Item(id), &generics),
            ItemKind::ExternBlock(block) => format!("extern {:?} block{name}", block.abi.name),
            ItemKind::Global(global) => {
                let keyword = if global.is_uniform() {
                    "uniform"
                } else if global.is_workgroup() {
                    "workgroup"
                } else if global.is_static {
                    "static"
                } else {
                    "const"
                };
                let line = format!("{keyword} {name}: {}", typing.globals[&id].display(module));
                return self.node(&line, |dump| global.value.iter().for_each(|&value| dump.expr(value)));
            }
            ItemKind::Struct(_) => format!("struct {name}"),
            ItemKind::Enum(_) => format!("enum {name}"),
            ItemKind::Alias(alias) if alias.is_opaque => {
                format!("opaque type {name} = {}", self.typing.definitions[&id].variants[0][0].display(module))
            }
            ItemKind::Alias(_) => format!("type {name} = {}", self.typing.expansions[&id].display(module)),
            ItemKind::Trait(_) => format!("trait {name}"),
            ItemKind::Impl(_) => {
                let all = &self.typing.implementations;
                let Implementation { implemented, head, .. } = &all[all.partition_point(|other| other.item < id)];
                let implemented = implemented.map(|item| Ty::Named(item, head[1..].into()).display(module) + " for ");
                format!("impl{name} {}{}", implemented.unwrap_or_default(), head[0].display(module))
            }
            ItemKind::Error(_) => format!("error {name}"),
        };
        self.node(&line, |dump| {
            dump.variants(id);
            module.functions_of(id).into_iter().for_each(|member| dump.function(member, ""));
            item.methods().iter().for_each(|&method| dump.item(method));
        });
    }

    fn variants(&mut self, item: ItemId) {
        let (module, typing) = (self.module, self.typing);
        let Some(data) = module.data(item) else { return };
        for (variant, types) in data.variants.iter().zip(&typing.definitions[&item].variants) {
            let fields = |dump: &mut Self| {
                for (field, ty) in variant.fields.iter().zip(types) {
                    let attributes: String = field.attributes.iter().map(|it| format!("@{} ", it.name)).collect();
                    let line = format!("field {attributes}{}: {}", field.name, ty.display(module));
                    dump.node(&line, |dump| field.default.iter().for_each(|&default| dump.expr(default)));
                }
            };
            match module.items[item].kind {
                ItemKind::Enum(_) => self.node(&format!("variant {}", variant.name), fields),
                _ => fields(self),
            }
        }
    }

    fn function(&mut self, id: FunctionRef, generics: &str) {
        let function = self.module.function(id);
        let attributes: String = function.attributes.iter().map(|attribute| format!("@{} ", attribute.name)).collect();
        let abi = function.abi.as_ref().map(|abi| format!("extern {:?} ", abi.name)).unwrap_or_default();
        let parameters = joined(function.parameters.iter().map(|parameter| self.declared(parameter.local)));
        let result = self.typing.signatures[&id].result.display(self.module);
        self.node(
            &format!("{attributes}{abi}fn {}{generics}({parameters}) -> {result}", self.function_name(id)),
            |dump| {
                for parameter in &function.parameters {
                    if let Some(default) = parameter.default {
                        dump.node(&format!("default {}", dump.local(parameter.local)), |dump| dump.expr(default));
                    }
                }
                function.body.iter().for_each(|&body| dump.expr(body));
            },
        );
    }

    fn variant_name(&self, ty: &Ty, variant: u32) -> String {
        match ty {
            Ty::Named(item, _) if let Some(data) = self.module.data(*item) => {
                data.variants[variant as usize].name.to_string()
            }
            _ => variant.to_string(),
        }
    }

    fn meaning_label(&self, expr: ExprId, meaning: &Meaning) -> String {
        match meaning {
            Meaning::Literal(literal) => format!("literal {literal}"),
            Meaning::Local(local) => format!("local {}", self.local(*local)),
            Meaning::Global(item) => format!("global {}", self.item_name(*item)),
            Meaning::Length(generic) => format!("length {}", self.module.generics[*generic].name),
            Meaning::Function(instance) => format!("function {}", self.instance(instance)),
            Meaning::Bound(instance, _) => format!("bind {}", self.instance(instance)),
            Meaning::Constructor(variant) => match &self.typing.exprs[expr] {
                Ty::Function(_, result) => format!("constructor {}", self.variant_name(result, *variant)),
                _ => "constructor".to_owned(),
            },
            Meaning::Field(position) => format!("field {position}"),
            Meaning::Swizzle(parts) => {
                format!("swizzle {}", parts.iter().map(|&at| ['x', 'y', 'z', 'w'][usize::from(at)]).collect::<String>())
            }
            Meaning::Call(Callee::Function(instance), _) => format!("call {}", self.instance(instance)),
            Meaning::Call(Callee::Builtin(builtin), _) => format!("call built-in {}", builtin.name()),
            Meaning::Call(Callee::Value(_), _) => "call value".to_owned(),
            Meaning::Construct(variant, _) => {
                format!("construct {}", self.variant_name(&self.typing.exprs[expr], *variant))
            }
        }
    }

    fn syntax_label(&self, expr: ExprId) -> String {
        let word = match &self.module.exprs[expr].kind {
            ExprKind::Binary(operator, ..) => return format!("binary {}", operator.symbol()),
            ExprKind::Assign { operator, .. } => return format!("assign {}=", operator.map_or("", |it| it.symbol())),
            ExprKind::Closure { parameters, .. } => {
                let captures = self.analysis.resolutions().captures.get(&expr).into_iter().flatten();
                let parameters = joined(parameters.iter().map(|(local, _)| self.declared(*local)));
                return format!("closure {}({parameters})", bracketed(captures.map(|&local| self.local(local))));
            }
            ExprKind::Text(_) => "text",
            ExprKind::Index { .. } => "index",
            ExprKind::Tuple(_) => "tuple",
            ExprKind::Array(_) => "array",
            ExprKind::Repeat { .. } => "repeat",
            ExprKind::Unary(UnaryOperator::Negate, _) => "unary -",
            ExprKind::Unary(UnaryOperator::Not, _) => "unary !",
            ExprKind::Cast { .. } => "cast",
            ExprKind::Block(_) => "block",
            ExprKind::If { .. } => "if",
            ExprKind::Match { .. } => "match",
            ExprKind::While { .. } => "while",
            ExprKind::Loop { .. } => "loop",
            ExprKind::For { iterable: Iterable::Range { inclusive: true, .. }, .. } => "for ..=",
            ExprKind::For { iterable: Iterable::Range { .. }, .. } => "for ..",
            ExprKind::For { .. } => "for",
            ExprKind::Break => "break",
            ExprKind::Continue => "continue",
            ExprKind::Return(_) => "return",
            // Without an error, each of these has a meaning.
            ExprKind::Error | ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Member { .. } => "error",
            ExprKind::Call { .. } | ExprKind::Record { .. } => "error",
        };
        word.to_owned()
    }

    fn expr(&mut self, expr: ExprId) {
        let (kind, meaning) = (&self.module.exprs[expr].kind, &self.typing.meanings[expr]);
        let label =
            meaning.as_ref().map_or_else(|| self.syntax_label(expr), |meaning| self.meaning_label(expr, meaning));
        self.node(&format!("{label}: {}", self.typing.exprs[expr].display(self.module)), |dump| match meaning {
            None | Some(Meaning::Field(_) | Meaning::Swizzle(_)) => dump.children(kind),
            Some(Meaning::Call(Callee::Value(callee), inputs)) => {
                dump.expr(*callee);
                dump.inputs(inputs);
            }
            Some(Meaning::Call(_, inputs) | Meaning::Construct(_, inputs)) => dump.inputs(inputs),
            Some(_) => {}
        });
    }

    fn inputs(&mut self, inputs: &[Input]) {
        for (at, &Input { position, value, is_default }) in (0..).zip(inputs) {
            match (is_default, at == position) {
                (true, _) => self.node(&format!("default of {position}"), |_| {}),
                (false, true) => self.expr(value),
                (false, false) => self.node(&format!("as {position}"), |dump| dump.expr(value)),
            }
        }
    }

    fn children(&mut self, kind: &ExprKind) {
        match kind {
            ExprKind::Text(pieces) => pieces.iter().for_each(|piece| match piece {
                TextPiece::Text(text) => self.node(&format!("{text:?}"), |_| {}),
                TextPiece::Value(value) => self.expr(*value),
            }),
            ExprKind::Repeat { value, .. } => self.expr(*value),
            ExprKind::Block(block) => self.block(block),
            ExprKind::Match { scrutinee, arms } => {
                self.expr(*scrutinee);
                for arm in arms {
                    self.node("arm", |dump| {
                        dump.pattern(arm.pattern);
                        arm.guard.iter().for_each(|&guard| dump.node("guard", |dump| dump.expr(guard)));
                        dump.expr(arm.body);
                    });
                }
            }
            _ => {
                if let ExprKind::For { pattern, .. } = kind {
                    self.pattern(*pattern);
                }
                kind.for_each_child(|child| self.expr(child));
            }
        }
    }

    fn block(&mut self, block: &Block) {
        for statement in &block.statements {
            match *statement {
                Statement::Let { pattern, value, .. } => self.node("let", |dump| {
                    dump.pattern(pattern);
                    dump.expr(value);
                }),
                Statement::Defer(expr) => self.node("defer", |dump| dump.expr(expr)),
                Statement::Expr(expr) => self.expr(expr),
            }
        }
        block.tail.iter().for_each(|&tail| self.expr(tail));
    }

    fn pattern(&mut self, pattern: PatternId) {
        let (kind, typing) = (&self.module.patterns[pattern].kind, self.typing);
        let ty = &typing.patterns[pattern];
        if let Some(parts) = typing.destructurings.get(&pattern) {
            let line = format!("pattern {}: {}", self.variant_name(ty, parts.variant), ty.display(self.module));
            return self.node(&line, |dump| {
                parts
                    .fields
                    .iter()
                    .for_each(|&(position, field)| dump.node(&format!("field {position}"), |dump| dump.pattern(field)));
            });
        }
        match *kind {
            PatternKind::Binding(local) => self.node(&format!("bind {}", self.declared(local)), |_| {}),
            PatternKind::Wildcard => self.node("pattern _", |_| {}),
            PatternKind::Value(value) => self.node("pattern ==", |dump| dump.expr(value)),
            _ => self.node(&format!("pattern: {}", ty.display(self.module)), |dump| {
                kind.children().for_each(|child| dump.pattern(child))
            }),
        }
    }
}
