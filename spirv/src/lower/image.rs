//! The image instructions, as calls of MIR's texture routines.

use qlpipe_mir::build::{Term, texture};
use qlpipe_mir::{Dimension, FragmentInput, Routine, Scalar, TextureOp};
use spirv::{ImageOperands, Op};

use super::value::{Class, Image, Value};
use super::{Lowerer, Type};
use crate::DrawParameter;
use crate::error::{Result, check_types, type_mismatch, unsupported};
use crate::module::{Id, Operands};

/// An instruction's optional operands. One that is absent is empty.
#[derive(Default)]
struct Options<'a> {
    bias: Vec<Term<'a>>,
    lod: Vec<Term<'a>>,
    gradients: [Vec<Term<'a>>; 2],
    offset: Vec<Term<'a>>,
    /// Two components for each texel of a gather.
    offsets: Vec<Term<'a>>,
    sample: Vec<Term<'a>>,
}

impl<'a> Lowerer<'a> {
    fn image(&mut self, id: Id) -> Result<Image<'a>> {
        if let Value::Image(image) = self.value(id)? { Ok(image) } else { Err(type_mismatch()) }
    }

    /// The instructions whose result refers to an image.
    pub(super) fn image_value(&mut self, op: Op, operands: Operands<'_>) -> Result<Value<'a>> {
        let first = operands.word(0)?;
        if op == Op::ImageTexelPointer {
            let Some(Value::Image(image)) = self.pointer(first)?.descriptor_value() else {
                return Err(type_mismatch());
            };
            check_types(image.ty.is_storage)?;
            let (texel, sample) =
                (self.texel(image, operands.word(1)?)?, self.numbers(operands.word(2)?, Scalar::I32)?);
            return Ok(Value::Texel(image, [texel, self.padded(&sample, 1, Scalar::I32)].concat().into()));
        }
        let sampler = match op {
            Op::SampledImage => match self.value(operands.word(1)?)? {
                Value::Sampler(sampler) => Some(sampler),
                _ => return Err(type_mismatch()),
            },
            _ => None,
        };
        Ok(Value::Image(Image { sampler, ..self.image(first)? }))
    }

    /// An operand's components as `F32`s or `I32`s.
    fn numbers(&mut self, id: Id, to: Scalar) -> Result<Vec<Term<'a>>> {
        let class = if to.is_float() { Class::Float } else { Class::Integer };
        Ok(self.components(id, class)?.into_iter().map(|it| it.convert(to)).collect())
    }

    fn padded(&self, terms: &[Term<'a>], count: usize, ty: Scalar) -> Vec<Term<'a>> {
        texture::padded(terms, count, self.zero(ty))
    }

    fn texel(&mut self, image: Image<'a>, coordinate: Id) -> Result<Vec<Term<'a>>> {
        let (given, dimension) = (self.numbers(coordinate, Scalar::I32)?, image.ty.dimension);
        // The faces of all the cubes count as layers.
        Ok(texture::point(
            if dimension.is_cube() { Dimension::D2Array } else { dimension },
            &given,
            self.zero(Scalar::I32),
        ))
    }

    /// `lod` is the type of a level of detail.
    fn image_options(&mut self, operands: Operands<'_>, lod: Scalar) -> Result<Options<'a>> {
        let (mut options, mut ids) = (Options::default(), 1..);
        let mut next = || operands.word(ids.next().expect("the range is endless"));
        for flag in ImageOperands::from_bits_retain(operands.word(0).unwrap_or(0)) {
            match flag {
                ImageOperands::BIAS => options.bias = self.numbers(next()?, Scalar::F32)?,
                ImageOperands::LOD => options.lod = self.numbers(next()?, lod)?,
                ImageOperands::GRAD => {
                    options.gradients = [self.numbers(next()?, Scalar::F32)?, self.numbers(next()?, Scalar::F32)?]
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    options.offset = self.numbers(next()?, Scalar::I32)?
                }
                ImageOperands::CONST_OFFSETS => {
                    let all = self.data(next()?)?.scalars;
                    check_types(all.len() == 8)?;
                    options.offsets = all.iter().map(|it| it.convert(Scalar::I32)).collect();
                }
                ImageOperands::SAMPLE => options.sample = self.numbers(next()?, Scalar::I32)?,
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => _ = next()?,
                ImageOperands::NON_PRIVATE_TEXEL
                | ImageOperands::VOLATILE_TEXEL
                | ImageOperands::SIGN_EXTEND
                | ImageOperands::ZERO_EXTEND
                | ImageOperands::NONTEMPORAL => {}
                _ => return Err(unsupported(format!("the image operand {:#x}", flag.bits()))),
            }
        }
        Ok(options)
    }

    fn call_texture(&mut self, op: TextureOp, image: Image<'a>, arguments: &[&[Term<'a>]]) -> Result<Vec<Term<'a>>> {
        check_types(op == TextureOp::Size || image.ty.is_storage == matches!(op, TextureOp::Load | TextureOp::Store))?;
        let resource = self.image_resource(image)?;
        self.call_routine(Routine::Texture(op), &[vec![resource], arguments.concat()].concat())
    }

    pub(super) fn write_image(&mut self, operands: Operands<'_>) -> Result {
        let [image, coordinate, color] = operands.first()?;
        let (image, options) = (self.image(image)?, self.image_options(operands.skip(3), Scalar::I32)?);
        let (texel, sample) = (self.texel(image, coordinate)?, self.padded(&options.sample, 1, Scalar::I32));
        let channels = self.numbers(color, image.ty.scalar)?;
        let color: Vec<_> =
            self.padded(&channels, 4, image.ty.scalar).iter().map(|it| it.bitcast(Scalar::F32)).collect();
        let at = [&texel[..], &[self.zero(Scalar::I32)], &sample];
        self.check_texel(image, at, "a store")?;
        self.check_stored_color(image, at, &channels)?;
        self.call_texture(TextureOp::Store, image, &[&texel, &sample, &color]).map(|_| ())
    }

    pub(super) fn read_image(&mut self, op: Op, ty: &Type, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        let (image, operands, to) = (self.image(operands.word(0)?)?, operands.skip(1), ty.component()?);
        let color = match op {
            Op::ImageQuerySizeLod | Op::ImageQuerySize | Op::ImageQueryLevels | Op::ImageQuerySamples => {
                let level = if op == Op::ImageQuerySizeLod {
                    self.numbers(operands.word(0)?, Scalar::I32)?
                } else {
                    Vec::new()
                };
                let (dimension, level) = (image.ty.dimension, self.padded(&level, 1, Scalar::I32));
                let size = self.call_texture(TextureOp::Size, image, &[&level])?;
                return Ok(match op {
                    Op::ImageQueryLevels => vec![size[4]],
                    Op::ImageQuerySamples => vec![size[5]],
                    _ => texture::size(dimension, &size),
                });
            }
            Op::ImageQueryLod => {
                let given = self.numbers(operands.word(0)?, Scalar::F32)?;
                let point = texture::point(image.ty.dimension, &given, self.zero(Scalar::F32));
                return self.call_texture(
                    TextureOp::QueryLod,
                    image,
                    &[&point, &texture::derivatives(image.ty.dimension, &point)],
                );
            }
            Op::ImageFetch | Op::ImageRead => self.fetch(image, operands)?,
            Op::ImageQueryFormat | Op::ImageQueryOrder => return Err(unsupported("this instruction")),
            _ => self.sample(op, image, operands)?,
        };
        check_types(to != Scalar::Bool)?;
        Ok(color.into_iter().take(ty.scalars as usize).map(|it| it.bitcast(image.ty.scalar).convert(to)).collect())
    }

    fn fetch(&mut self, image: Image<'a>, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        let (mut texel, options) =
            (self.texel(image, operands.word(0)?)?, self.image_options(operands.skip(1), Scalar::I32)?);
        let [level, sample] = [&options.lod, &options.sample].map(|given| self.padded(given, 1, Scalar::I32));
        texel.iter_mut().zip(options.offset).take(3).for_each(|(at, offset)| *at = *at + offset);
        if !image.ty.is_input_attachment {
            self.check_texel(image, [&texel, &level, &sample], "a load")?;
        }
        if image.ty.is_storage {
            return self.call_texture(TextureOp::Load, image, &[&texel, &sample]);
        }
        if image.ty.is_input_attachment {
            for axis in 0..2 {
                let position = self.fragment_input(FragmentInput::Position(axis), Scalar::F32)?;
                texel[usize::from(axis)] = texel[usize::from(axis)] + position.convert(Scalar::I32);
            }
            texel[3] = self.draw_parameter(DrawParameter::InputLayer).convert(Scalar::I32);
            return self.call_texture(TextureOp::Fetch, image, &[&texel, &level, &sample]);
        }
        let in_range = self.has_texel(image, [&texel, &level, &sample])?;
        let color = self.call_texture(TextureOp::Fetch, image, &[&texel, &level, &sample])?;
        Ok(color.into_iter().map(|channel| in_range.select(channel, self.zero(Scalar::F32))).collect())
    }

    /// Whether a texel, a level and a sample are all within an image.
    pub(super) fn has_texel(
        &mut self,
        image: Image<'a>,
        indices @ [_, level, _]: [&[Term<'a>]; 3],
    ) -> Result<Term<'a>> {
        let size = self.call_texture(TextureOp::Size, image, &[level])?;
        let limits = indices.concat().into_iter().zip(size);
        // No size is zero, so an index that a dimension lacks needs no test.
        let tested = limits.filter(|(index, _)| index.operand != self.zero(Scalar::I32).operand);
        let below = |(index, count): (Term<'a>, Term<'a>)| index.convert(Scalar::U32).less(count.convert(Scalar::U32));
        Ok(tested.fold(self.constant(true), |all, pair| all & below(pair)))
    }

    fn sample(&mut self, op: Op, image: Image<'a>, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        use Op::*;
        let is_projective = (ImageSampleProjImplicitLod..=ImageSampleProjDrefExplicitLod).contains(&op);
        let compares = matches!(
            op,
            ImageSampleDrefImplicitLod
                | ImageSampleDrefExplicitLod
                | ImageSampleProjDrefImplicitLod
                | ImageSampleProjDrefExplicitLod
                | ImageDrefGather
        );
        let mut given = self.numbers(operands.word(0)?, Scalar::F32)?;
        // The reference of a comparison, or the channel of a gather.
        let mut extra = match op {
            _ if compares => self.numbers(operands.word(1)?, Scalar::F32)?,
            ImageGather => self.numbers(operands.word(1)?, Scalar::I32)?,
            _ => Vec::new(),
        };
        let options = self.image_options(operands.skip(1 + usize::from(!extra.is_empty())), Scalar::F32)?;
        if is_projective {
            let divisor = *given.get(image.ty.dimension.coordinates()).ok_or_else(type_mismatch)?;
            given.iter_mut().chain(&mut extra).for_each(|it| *it = *it / divisor);
        }
        let (point, offset) = (
            texture::point(image.ty.dimension, &given, self.zero(Scalar::F32)),
            self.padded(&options.offset, 3, Scalar::I32),
        );
        if let ImageGather | ImageDrefGather = op {
            let op = if compares { TextureOp::GatherCompare } else { TextureOp::Gather };
            if options.offsets.is_empty() {
                return self.call_texture(op, image, &[&point, &extra, &offset]);
            }
            // Each offset gives the upper left texel of its own footprint.
            let one =
                |offset| Ok(self.call_texture(op, image, &[&point, &extra, &self.padded(offset, 3, Scalar::I32)])?[3]);
            return options.offsets.chunks(2).map(one).collect();
        }
        if !options.lod.is_empty() {
            let op = if compares { TextureOp::SampleCompare } else { TextureOp::SampleLevel };
            return self.call_texture(op, image, &[&point, &extra, &options.lod, &offset]);
        }
        let gradients = match options.gradients[0].is_empty() {
            true => texture::derivatives(image.ty.dimension, &point),
            false => options.gradients.map(|given| self.padded(&given, 3, Scalar::F32)).concat(),
        };
        let op = if compares { TextureOp::SampleCompareGrad } else { TextureOp::SampleGrad };
        self.call_texture(
            op,
            image,
            &[&point, &extra, &gradients, &self.padded(&options.bias, 1, Scalar::F32), &offset],
        )
    }
}
