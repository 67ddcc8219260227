//! The inputs of a fragment stage: checks them against its vertex stage, or generates one as glslViewer does.

use std::collections::HashMap;

use qlpipe_mir::diagnostic::{Code, Diagnostic};

use super::dialect::GENERATED;
use super::globals::{Globals, Variable};
use super::token::{self, Token};
use crate::source::standard_attribute;
use crate::source::text::Result;

/// For each attribute of a mesh: its declaration, and the value of its varying as a `vec4`.
const ATTRIBUTES: [(&str, &str, &str); 5] = [
    ("position", "", "u_modelMatrix * vec4(@position, 1.0)"),
    ("normal", "in vec3 @normal;", "u_modelMatrix * vec4(@normal, 0.0)"),
    ("uv", "in vec2 @uv;", "vec4(@uv, 0.0, 1.0)"),
    ("color", "in vec4 @color;", "@color"),
    ("tangent", "in vec4 @tangent;", "@tangent"),
];

/// The varyings that a fragment stage reads.
fn inputs(tokens: &[Token]) -> impl Iterator<Item = Variable<'_>> {
    let mut mentions = HashMap::<&str, usize>::new();
    tokens.iter().for_each(|token| *mentions.entry(&token.text).or_default() += 1);
    let is_read = move |name: &Token| mentions[&*name.text] > 1;
    let variables = Globals::of(tokens).variables.into_iter();
    variables.filter(move |it| it.has("in") && !it.has("{") && !it.name.text.starts_with("gl_") && is_read(it.name))
}

fn type_of<'a>(variable: &Variable<'a>) -> &'a str {
    variable.specifiers.iter().rfind(|token| token.is_word()).map_or("", |ty| &ty.text)
}

/// Checks that the vertex stage has an output for each input that is matched by name.
pub(super) fn check(vertex: &[Token], fragment: &[Token]) -> Result<()> {
    let mut outputs = Globals::of(vertex).variables;
    outputs.retain(|variable| variable.has("out"));
    // Reversed, so that the first declaration of a name wins.
    let by_name: HashMap<_, _> = outputs.iter().rev().map(|output| (&output.name.text, output)).collect();
    for input in inputs(fragment).filter(|input| !input.has("location")) {
        let name = input.name.text.replace(GENERATED, "");
        let error = |problem| Diagnostic::error(Code::Stage, input.name.span, problem);
        let Some(output) = by_name.get(&input.name.text) else {
            let error = error(format!("the vertex stage has no output `{name}`"));
            return Err(error.with_suggestion(&name, outputs.iter().map(|output| &*output.name.text)).into());
        };
        if type_of(output) != type_of(&input) {
            let error = error(format!("`{name}` is a `{}` here", type_of(&input)));
            return Err(error.with_related(output.name.span, format!("and a `{}` here", type_of(output))).into());
        }
    }
    Ok(())
}

/// A vertex stage that gives each input the attribute which it is named after. There is none if there are no inputs.
pub(super) fn default_vertex_stage(fragment: &[Token]) -> Result<Option<Vec<Token>>> {
    let (mut declarations, mut statements, mut declared) = (Vec::new(), Vec::new(), Vec::new());
    let generated = |text: &str, input: &Token| token::generated(&text.replace('@', GENERATED), input.span);
    for input in inputs(fragment) {
        let (name, ty) = (&input.name.text, type_of(&input));
        let attribute = ATTRIBUTES.iter().find(|(own, ..)| Some(*own) == standard_attribute(name));
        let Some((attribute, declaration, value)) = attribute.filter(|_| ["vec2", "vec3", "vec4"].contains(&ty)) else {
            let message = format!("no vertex stage gives `{}`", name.replace(GENERATED, ""));
            let help = "write one in a `.vert` file of the same name, or use `v_texcoord`, `v_position`, `v_normal`, \
                        `v_color` or `v_tangent`";
            return Err(Diagnostic::error(Code::Stage, input.name.span, message).with_help(help).into());
        };
        if !declared.contains(attribute) {
            declared.push(attribute);
            declarations.extend(generated(declaration, input.name));
        }
        declarations.extend(generated(&format!("out {ty} {name};"), input.name));
        statements.extend(generated(&format!("{name} = {ty}({value});"), input.name));
    }
    let Some(first) = statements.first() else { return Ok(None) };
    let start = "in vec3 @position; uniform mat4 u_modelMatrix, u_modelViewProjectionMatrix;
                 void main() { gl_Position = u_modelViewProjectionMatrix * vec4(@position, 1.0);";
    let (start, end) = (generated(start, first), generated("}", first));
    Ok(Some([declarations, start, statements, end].concat()))
}
