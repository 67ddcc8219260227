//! Runs code that was written for OpenGL, where y counts up from the bottom and clip space has depths from -w to w.
//!
//! Images stay as qlpipe stores them, top row first, so shaders of both conventions can share targets and textures.
//! Instead the shader's view of them is flipped: its position, its derivatives and its texture coordinates.

use qlpipe_mir::arena::{Arena, Handle};
use qlpipe_mir::build::constant;
use qlpipe_mir::{
    Axis, BinaryOp, Block, Comparison, Expression, FragmentInput, Function, FunctionId, Linkage, Operand, Routine,
    Scalar, Shader, Statement, TextureOp, Type, Value, VertexOutput,
};

/// Which way is up, and where depth starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Conventions {
    /// qlpipe's, which are WebGPU's: pixels and texels count from the top left, and clip space has depths from 0 to w.
    #[default]
    Native,
    /// OpenGL's: they count from the bottom left, and depths are from -w to w.
    OpenGl,
}

/// Makes a shader that follows OpenGL's conventions draw correctly under qlpipe's.
pub(crate) fn adapt_from_opengl(shader: &mut Shader) {
    let functions = &mut shader.module.functions;
    let mut operations = functions.map(|function| match function.linkage {
        Linkage::Library(Routine::Texture(operation)) => Some(operation),
        _ => None,
    });
    let Some(span) = functions.values().next().map(|function| function.span) else { return };
    let size = functions.push(Function::routine(Routine::Texture(TextureOp::Size), span));
    operations.push(None);
    let is_flipped = |ty: &Type| matches!(ty, Type::Texture(ty) if ty.dimension.coordinates() == 2);
    let unflipped =
        shader.resources.iter().filter(|(_, it)| !is_flipped(&it.ty)).map(|(id, _)| id.index() as u32).collect();
    let textures = Textures { operations, size, unflipped };
    for id in functions.handles() {
        let Some(body) = &mut functions[id].body else { continue };
        let position = shader.vertex.as_ref().filter(|stage| stage.function == id).and_then(|stage| {
            let result = |axis| stage.outputs.iter().position(|&output| output == VertexOutput::Position(axis));
            result(2).zip(result(3))
        });
        Rewriter { textures: &textures, values: &mut body.values, position, output: Vec::new() }.block(&mut body.block);
    }
    flip_position(shader);
}

fn flip_position(shader: &mut Shader) -> Option<()> {
    let stage = shader.fragment.as_mut()?;
    let at = stage.inputs.iter().position(|&input| input == FragmentInput::Position(1))?;
    let function = &mut shader.module.functions[stage.function];
    let body = function.body.as_mut()?;
    let [from_top, height] = [(); 2].map(|()| body.values.push(Scalar::F32));
    let from_bottom = std::mem::replace(&mut body.parameters[at], from_top);
    let difference = Expression::Binary(BinaryOp::Subtract, Operand::Value(height), Operand::Value(from_top));
    body.block.insert(0, Statement::Let(from_bottom, difference));
    body.parameters.push(height);
    function.signature.parameters.push(Scalar::F32);
    stage.inputs.push(FragmentInput::TargetHeight);
    Some(())
}

struct Textures {
    /// What each function does, if it is a texture routine.
    operations: Arena<FunctionId, Option<TextureOp>>,
    /// The routine that gives a texture's size.
    size: FunctionId,
    /// The resources that are not flipped, such as cubes and volumes.
    unflipped: Vec<u32>,
}

struct Rewriter<'a> {
    textures: &'a Textures,
    values: &'a mut Arena<Value, Scalar>,
    /// In the vertex stage, which results are the position's z and w.
    position: Option<(usize, usize)>,
    output: Block,
}

impl Rewriter<'_> {
    fn block(&mut self, block: &mut Block) {
        let outer = std::mem::take(&mut self.output);
        for mut statement in block.drain(..) {
            statement.blocks_mut().for_each(|inner| self.block(inner));
            match &mut statement {
                Statement::Let(_, derivative @ Expression::Derivative(Axis::Y, _)) => {
                    let downwards = self.value(Scalar::F32, *derivative);
                    *derivative = Expression::Binary(BinaryOp::Subtract, constant(0.0f32), downwards);
                }
                Statement::Return(results) => {
                    if let Some((z, w)) = self.position {
                        let sum = self.binary(Scalar::F32, BinaryOp::Add, results[z], results[w]);
                        results[z] = self.binary(Scalar::F32, BinaryOp::Multiply, sum, constant(0.5f32));
                    }
                }
                Statement::Call { callee, arguments, results, .. } => {
                    if let Some(operation) = self.textures.operations[*callee] {
                        let after = self.flip_texture(operation, arguments, results);
                        self.output.extend(std::iter::once(statement).chain(after));
                        continue;
                    }
                }
                _ => {}
            }
            self.output.push(statement);
        }
        *block = std::mem::replace(&mut self.output, outer);
    }

    fn value(&mut self, scalar: Scalar, expression: Expression) -> Operand {
        let value = self.values.push(scalar);
        self.output.push(Statement::Let(value, expression));
        Operand::Value(value)
    }

    fn binary(&mut self, scalar: Scalar, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        self.value(scalar, Expression::Binary(op, left, right))
    }

    /// Changes the arguments of a texture routine, and gives the statements that must follow the call.
    fn flip_texture(&mut self, operation: TextureOp, arguments: &mut [Operand], results: &mut [Value]) -> Block {
        use TextureOp::*;
        // Every operation with a point or a texel has its y here, and any offset comes last.
        const Y: usize = 2;
        let (resource, offset_y) = (arguments[0], arguments.len() - 2);
        // Each is an argument, its type, and what it is subtracted from.
        let (point, offset) = ((Y, Scalar::F32, constant(1.0f32)), (offset_y, Scalar::I32, constant(0i32)));
        let gradient = |at| (at, Scalar::F32, constant(0.0f32));
        let flips = match operation {
            SampleLevel | SampleCompare | Gather | GatherCompare => vec![point, offset],
            SampleGrad => vec![point, gradient(6), gradient(9), offset],
            SampleCompareGrad => vec![point, gradient(7), gradient(10), offset],
            Fetch => vec![(Y, Scalar::I32, self.last_row(resource, arguments[5]))],
            Load | Store | Address => vec![(Y, Scalar::I32, self.last_row(resource, constant(0i32)))],
            Size | QueryLod => return Vec::new(),
        };
        // This folds to a constant once the resource is known.
        let is_flipped = self.textures.unflipped.iter().fold(constant(true), |so_far, &other| {
            let differs =
                self.value(Scalar::Bool, Expression::Compare(Comparison::NotEqual, resource, constant(other)));
            self.binary(Scalar::Bool, BinaryOp::And, so_far, differs)
        });
        for (at, scalar, from) in flips {
            let flipped = self.binary(scalar, BinaryOp::Subtract, from, arguments[at]);
            arguments[at] = self.value(scalar, Expression::Select(is_flipped, flipped, arguments[at]));
        }
        if !matches!(operation, Gather | GatherCompare) {
            return Vec::new();
        }
        // The two rows change places, which reverses the order of the four texels.
        let wanted: Vec<_> =
            results.iter_mut().map(|it| std::mem::replace(it, self.values.push(Scalar::F32))).collect();
        let select =
            |(&reversed, &same)| Expression::Select(is_flipped, Operand::Value(reversed), Operand::Value(same));
        let texels = results.iter().rev().zip(results.iter()).map(select);
        wanted.into_iter().zip(texels).map(|(value, texel)| Statement::Let(value, texel)).collect()
    }

    fn last_row(&mut self, resource: Operand, level: Operand) -> Operand {
        let scalars = Routine::Texture(TextureOp::Size).signature().results;
        let results: Vec<_> = scalars.into_iter().map(|scalar| self.values.push(scalar)).collect();
        let height = Operand::Value(results[1]);
        self.output.push(Statement::scalar_call(self.textures.size, vec![resource, level], results));
        self.binary(Scalar::I32, BinaryOp::Subtract, height, constant(1i32))
    }
}
