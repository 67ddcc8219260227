//! The blend equations, in two steps: what the source alone decides, and then what needs the destination.

use super::pixel;
use crate::format::{Format, Numeric};
use crate::llvm::Val;
use crate::state::{Blend, BlendComponent, BlendFactor, BlendOperation, LogicOp};

const ALPHA: usize = 3;

type Color<'c> = [Val<'c>; 4];

/// A colour that is ready to be blended.
pub(super) struct Source<'c> {
    equations: Blend,
    color: Color<'c>,
    second_color: Color<'c>,
    constant: Color<'c>,
    /// What 1 is in the destination and the result.
    unit: f32,
    /// Whether colours reach -1, so that 1 less a colour needs clamping.
    is_snorm: bool,
    /// For each channel, the source's term and the destination's factor, unless they depend on the destination.
    known: [[Option<Val<'c>>; 2]; 4],
}

impl<'c> Source<'c> {
    pub fn new(equations: Blend, [color, second_color, constant]: [Color<'c>; 3], format: Format) -> Self {
        let (unit, is_snorm) = (pixel::unit(format), format.numeric() == Numeric::Snorm);
        let source = Self { equations, color, second_color, constant, unit, is_snorm, known: [[None; 2]; 4] };
        let known =
            |channel| [source.term(channel, None), source.factor(source.equation(channel).destination, channel, None)];
        Self { known: std::array::from_fn(known), ..source }
    }

    /// Each channel that the shader gave.
    pub fn outputs(&self) -> impl Iterator<Item = Val<'c>> {
        self.color.into_iter().chain(self.second_color)
    }

    pub fn blend(&self, stored: Color<'c>) -> Color<'c> {
        let destination = Some(stored.map(|channel| channel * self.unit.recip()));
        std::array::from_fn(|channel| {
            let (equation, [term, factor], stored) = (self.equation(channel), self.known[channel], stored[channel]);
            let term = term.or_else(|| self.term(channel, destination));
            let factor = factor.or_else(|| self.factor(equation.destination, channel, destination));
            let (source, factor) = term.zip(factor).expect("with the destination, every factor is known");
            let weighed = if equation.destination == BlendFactor::Zero { factor } else { stored * factor };
            match equation.operation {
                BlendOperation::Add => source + weighed,
                BlendOperation::Subtract => source - weighed,
                BlendOperation::ReverseSubtract => weighed - source,
                BlendOperation::Min => (self.color[channel] * self.unit).min(stored),
                BlendOperation::Max => (self.color[channel] * self.unit).max(stored),
            }
        })
    }

    fn equation(&self, channel: usize) -> BlendComponent {
        if channel == ALPHA { self.equations.alpha } else { self.equations.color }
    }

    /// The source's share of a channel. A factor of zero drops even an infinity.
    fn term(&self, channel: usize, destination: Option<Color<'c>>) -> Option<Val<'c>> {
        let kind = self.equation(channel).source;
        let factor = self.factor(kind, channel, destination)?;
        Some(if kind == BlendFactor::Zero { factor } else { self.color[channel] * (factor * self.unit) })
    }

    fn factor(&self, factor: BlendFactor, channel: usize, destination: Option<Color<'c>>) -> Option<Val<'c>> {
        let one = self.color[channel].number(1);
        let factor = match factor {
            BlendFactor::Zero => one.number(0),
            BlendFactor::One => one,
            BlendFactor::SourceAlphaSaturated if channel == ALPHA => one,
            BlendFactor::SourceAlphaSaturated => self.color[ALPHA].min(one - destination?[ALPHA]),
            BlendFactor::Source => self.color[channel],
            BlendFactor::OneMinusSource => one - self.color[channel],
            BlendFactor::SourceAlpha => self.color[ALPHA],
            BlendFactor::OneMinusSourceAlpha => one - self.color[ALPHA],
            BlendFactor::Destination => destination?[channel],
            BlendFactor::OneMinusDestination => one - destination?[channel],
            BlendFactor::DestinationAlpha => destination?[ALPHA],
            BlendFactor::OneMinusDestinationAlpha => one - destination?[ALPHA],
            BlendFactor::Constant => self.constant[channel],
            BlendFactor::OneMinusConstant => one - self.constant[channel],
            BlendFactor::ConstantAlpha => self.constant[ALPHA],
            BlendFactor::OneMinusConstantAlpha => one - self.constant[ALPHA],
            BlendFactor::Source1 => self.second_color[channel],
            BlendFactor::OneMinusSource1 => one - self.second_color[channel],
            BlendFactor::Source1Alpha => self.second_color[ALPHA],
            BlendFactor::OneMinusSource1Alpha => one - self.second_color[ALPHA],
        };
        Some(if self.is_snorm { factor.min(one) } else { factor })
    }
}

/// The bits of a logic operation, as the sum of the rows of its truth table.
pub(super) fn logic<'c>(op: LogicOp, source: Val<'c>, stored: Val<'c>) -> Val<'c> {
    let rows = [source & stored, source & !stored, !source & stored, !source & !stored];
    (0..4).filter(|row| op as u32 >> row & 1 != 0).fold(stored.number(0), |bits, row| bits | rows[row])
}
