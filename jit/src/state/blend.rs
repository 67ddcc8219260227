//! How a fragment's colour, the source, combines with the stored one, the destination.

/// The blend equations of one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blend {
    /// For red, green and blue.
    pub color: BlendComponent,
    /// For alpha.
    pub alpha: BlendComponent,
}

impl Blend {
    /// The source alone.
    pub const REPLACE: Self = Self::both(BlendComponent::sum(BlendFactor::One, BlendFactor::Zero));
    /// The source over the destination, where the source's colour is not yet weighed by its alpha.
    pub const ALPHA: Self = Self {
        color: BlendComponent::sum(BlendFactor::SourceAlpha, BlendFactor::OneMinusSourceAlpha),
        ..Self::PREMULTIPLIED
    };
    /// The source over the destination, where the source's colour is already weighed by its alpha.
    pub const PREMULTIPLIED: Self = Self::both(BlendComponent::sum(BlendFactor::One, BlendFactor::OneMinusSourceAlpha));
    /// The source plus the destination.
    pub const ADD: Self = Self::both(BlendComponent::sum(BlendFactor::One, BlendFactor::One));

    /// One equation for colour and alpha.
    pub const fn both(component: BlendComponent) -> Self {
        Self { color: component, alpha: component }
    }

    /// Whether the result depends on what the target holds.
    pub fn reads_destination(self) -> bool {
        use BlendFactor::*;
        [self.color, self.alpha].iter().any(|BlendComponent { source, destination, operation }| {
            *destination != Zero
                || matches!(operation, BlendOperation::Min | BlendOperation::Max)
                || matches!(
                    source,
                    Destination
                        | OneMinusDestination
                        | DestinationAlpha
                        | OneMinusDestinationAlpha
                        | SourceAlphaSaturated
                )
        })
    }

    /// Whether a factor reads the shader's second output.
    pub fn has_second_source(self) -> bool {
        use BlendFactor::{OneMinusSource1, OneMinusSource1Alpha, Source1, Source1Alpha};
        [self.color.source, self.color.destination, self.alpha.source, self.alpha.destination]
            .iter()
            .any(|factor| matches!(factor, Source1 | OneMinusSource1 | Source1Alpha | OneMinusSource1Alpha))
    }
}

impl Default for Blend {
    fn default() -> Self {
        Self::REPLACE
    }
}

/// One blend equation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlendComponent {
    /// The weight of the source.
    pub source: BlendFactor,
    /// The weight of the destination.
    pub destination: BlendFactor,
    /// What is done with the two.
    pub operation: BlendOperation,
}

impl BlendComponent {
    /// The sum of the source and the destination under these weights.
    pub const fn sum(source: BlendFactor, destination: BlendFactor) -> Self {
        Self { source, destination, operation: BlendOperation::Add }
    }
}

/// A weight in a blend equation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlendFactor {
    /// 0, even for a value that is infinite or NaN.
    Zero,
    /// 1.
    One,
    /// The source's value in the same channel.
    Source,
    /// 1 less the source's value in the same channel.
    OneMinusSource,
    /// The source's alpha.
    SourceAlpha,
    /// 1 less the source's alpha.
    OneMinusSourceAlpha,
    /// The destination's value in the same channel.
    Destination,
    /// 1 less the destination's value in the same channel.
    OneMinusDestination,
    /// The destination's alpha.
    DestinationAlpha,
    /// 1 less the destination's alpha.
    OneMinusDestinationAlpha,
    /// For colour, the lesser of the source's alpha and 1 less the destination's. For alpha, 1.
    SourceAlphaSaturated,
    /// The draw's blend constant.
    Constant,
    /// 1 less the draw's blend constant.
    OneMinusConstant,
    /// The alpha of the draw's blend constant.
    ConstantAlpha,
    /// 1 less the alpha of the draw's blend constant.
    OneMinusConstantAlpha,
    /// The shader's second output in the same channel. The pipeline then has one target.
    Source1,
    /// 1 less the shader's second output in the same channel.
    OneMinusSource1,
    /// The alpha of the shader's second output.
    Source1Alpha,
    /// 1 less the alpha of the shader's second output.
    OneMinusSource1Alpha,
}

/// What a blend equation does with its two sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BlendOperation {
    /// Source plus destination.
    #[default]
    Add,
    /// Source less destination.
    Subtract,
    /// Destination less source.
    ReverseSubtract,
    /// The lesser, with no weights.
    Min,
    /// The greater, with no weights.
    Max,
}

/// A function of each bit of the source and the same bit of the destination.
///
/// The number is its truth table: bits 0 to 3 are the results for 1 and 1, 1 and 0, 0 and 1, and 0 and 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are those of OpenGL and Vulkan")]
pub enum LogicOp {
    Clear,
    And,
    AndReverse,
    Copy,
    AndInverted,
    NoOp,
    Xor,
    Or,
    Nor,
    Equivalent,
    Invert,
    OrReverse,
    CopyInverted,
    OrInverted,
    Nand,
    Set,
}

impl LogicOp {
    /// All of them, by number.
    pub const ALL: [Self; 16] = {
        use LogicOp::*;
        [
            Clear,
            And,
            AndReverse,
            Copy,
            AndInverted,
            NoOp,
            Xor,
            Or,
            Nor,
            Equivalent,
            Invert,
            OrReverse,
            CopyInverted,
            OrInverted,
            Nand,
            Set,
        ]
    };
}

bitflags::bitflags! {
    /// The channels of a target that a draw may change.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ColorWrites: u8 {
        /// The first channel.
        const RED = 1;
        /// The second channel.
        const GREEN = 2;
        /// The third channel.
        const BLUE = 4;
        /// The fourth channel.
        const ALPHA = 8;
    }
}

impl ColorWrites {
    /// Whether the channel with this index is among them.
    pub fn has(self, channel: usize) -> bool {
        self.bits() >> channel & 1 != 0
    }
}

impl Default for ColorWrites {
    fn default() -> Self {
        Self::all()
    }
}
