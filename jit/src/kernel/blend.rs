//! The blend equations.

use crate::llvm::Val;
use crate::state::{Blend, BlendComponent, BlendFactor, BlendOperation};

const ALPHA: usize = 3;

/// The colours that an equation can draw on.
pub(super) struct Inputs<'c> {
    pub source: [Val<'c>; 4],
    pub second_source: [Val<'c>; 4],
    pub destination: [Val<'c>; 4],
    pub constant: [Val<'c>; 4],
}

impl<'c> Inputs<'c> {
    pub fn blend(&self, blend: Blend) -> [Val<'c>; 4] {
        std::array::from_fn(|channel| self.channel(if channel == ALPHA { blend.alpha } else { blend.color }, channel))
    }

    fn channel(&self, equation: BlendComponent, channel: usize) -> Val<'c> {
        let (source, destination) = (self.source[channel], self.destination[channel]);
        let weighed_source = self.weigh(source, equation.source, channel);
        let weighed_destination = self.weigh(destination, equation.destination, channel);
        match equation.operation {
            BlendOperation::Add => weighed_source + weighed_destination,
            BlendOperation::Subtract => weighed_source - weighed_destination,
            BlendOperation::ReverseSubtract => weighed_destination - weighed_source,
            BlendOperation::Min => source.min(destination),
            BlendOperation::Max => source.max(destination),
        }
    }

    fn weigh(&self, value: Val<'c>, factor: BlendFactor, channel: usize) -> Val<'c> {
        let rest = |weight: Val<'c>| weight.number(1) - weight;
        value
            * match factor {
                BlendFactor::Zero => return value.number(0),
                BlendFactor::One => return value,
                BlendFactor::SourceAlphaSaturated if channel == ALPHA => return value,
                BlendFactor::SourceAlphaSaturated => self.source[ALPHA].min(rest(self.destination[ALPHA])),
                BlendFactor::Source => self.source[channel],
                BlendFactor::OneMinusSource => rest(self.source[channel]),
                BlendFactor::SourceAlpha => self.source[ALPHA],
                BlendFactor::OneMinusSourceAlpha => rest(self.source[ALPHA]),
                BlendFactor::Destination => self.destination[channel],
                BlendFactor::OneMinusDestination => rest(self.destination[channel]),
                BlendFactor::DestinationAlpha => self.destination[ALPHA],
                BlendFactor::OneMinusDestinationAlpha => rest(self.destination[ALPHA]),
                BlendFactor::Constant => self.constant[channel],
                BlendFactor::OneMinusConstant => rest(self.constant[channel]),
                BlendFactor::Source1 => self.second_source[channel],
                BlendFactor::OneMinusSource1 => rest(self.second_source[channel]),
                BlendFactor::Source1Alpha => self.second_source[ALPHA],
                BlendFactor::OneMinusSource1Alpha => rest(self.second_source[ALPHA]),
            }
    }
}
