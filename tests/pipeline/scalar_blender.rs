//! Blending and write masks, as the Vulkan specification gives them.

use crate::scalar_codec::Codec;
use qlpipe::BlendFactor::*;
use qlpipe::glam::{BVec4A, Vec4, vec4};
use qlpipe::{BlendComponent, BlendFactor, BlendOperation, ColorTarget, ColorWrites};

/// The blend constant that tests draw with.
pub const CONSTANT: Vec4 = vec4(0.2, 1.5, -0.3, 0.7);

/// The factors that need no second source.
pub const FACTORS: [BlendFactor; 15] = [
    Zero,
    One,
    Source,
    OneMinusSource,
    SourceAlpha,
    OneMinusSourceAlpha,
    Destination,
    OneMinusDestination,
    DestinationAlpha,
    OneMinusDestinationAlpha,
    SourceAlphaSaturated,
    Constant,
    OneMinusConstant,
    ConstantAlpha,
    OneMinusConstantAlpha,
];

/// The colour that a target should then hold, before it is rounded.
pub fn blended(target: ColorTarget, source: Vec4, second: Vec4, destination: Vec4) -> Vec4 {
    let range = Codec::of(target.format).range().map(|(low, high)| [low, high].map(|end| Vec4::splat(end as f32)));
    let fit = |color: Vec4| range.map_or(color, |[low, high]| color.clamp(low, high));
    let (source, second, constant) = (fit(source), fit(second), fit(CONSTANT));
    let weight = |factor| match factor {
        Zero => Vec4::ZERO,
        One => Vec4::ONE,
        Source => source,
        OneMinusSource => 1.0 - source,
        SourceAlpha => Vec4::splat(source.w),
        OneMinusSourceAlpha => Vec4::splat(1.0 - source.w),
        Destination => destination,
        OneMinusDestination => 1.0 - destination,
        DestinationAlpha => Vec4::splat(destination.w),
        OneMinusDestinationAlpha => Vec4::splat(1.0 - destination.w),
        SourceAlphaSaturated => Vec4::splat(source.w.min(1.0 - destination.w)).with_w(1.0),
        Constant => constant,
        OneMinusConstant => 1.0 - constant,
        ConstantAlpha => Vec4::splat(constant.w),
        OneMinusConstantAlpha => Vec4::splat(1.0 - constant.w),
        Source1 => second,
        OneMinusSource1 => 1.0 - second,
        Source1Alpha => Vec4::splat(second.w),
        OneMinusSource1Alpha => Vec4::splat(1.0 - second.w),
    };
    let apply = |equation: BlendComponent| {
        let (new, old) = (source * fit(weight(equation.source)), destination * fit(weight(equation.destination)));
        match equation.operation {
            BlendOperation::Add => new + old,
            BlendOperation::Subtract => new - old,
            BlendOperation::ReverseSubtract => old - new,
            BlendOperation::Min => source.min(destination),
            BlendOperation::Max => source.max(destination),
        }
    };
    let result = fit(apply(target.blend.color).with_w(apply(target.blend.alpha).w));
    let channels = [ColorWrites::RED, ColorWrites::GREEN, ColorWrites::BLUE, ColorWrites::ALPHA];
    Vec4::select(BVec4A::from_array(channels.map(|channel| target.writes.contains(channel))), result, destination)
}
