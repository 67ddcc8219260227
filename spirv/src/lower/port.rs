//! What each scalar of an input or output variable means: a built-in, or a component at a location.

use qlpipe_mir::{Interpolation, Sampling, Scalar, Shader};
use spirv::{BuiltIn, Decoration};

use super::types::{Kind, Type};
use super::variable::Variable;
use crate::Module;
use crate::error::{Result, invalid, too_large, unsupported};
use crate::module::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Location {
    pub location: u32,
    pub component: u32,
}

impl Location {
    /// The component so many words on, which may be in a later location.
    pub fn after(self, words: u32) -> Self {
        let component = self.component + words;
        Self { location: self.location.saturating_add(component / 4), component: component % 4 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Port {
    /// The scalar at this position in a built-in.
    BuiltIn(BuiltIn, u8),
    User(Location, Interpolation, Sampling),
}

/// The type in which a scalar crosses to or from the pipeline. Between stages, 64 bits cross as two words.
pub(super) fn interface_type(ty: Scalar) -> Result<Scalar> {
    match ty {
        _ if ty.bits() > 32 => Err(unsupported("a 64-bit attribute or colour")),
        _ if ty.is_float() => Ok(Scalar::F32),
        _ if ty.is_signed() => Ok(Scalar::I32),
        _ => Ok(Scalar::U32),
    }
}

/// One for each scalar of the variable.
pub(super) fn ports(module: &Module, variable: &Variable) -> Result<Vec<Port>> {
    variable.ty.check_data()?;
    if variable.ty.scalars as usize > Shader::MAX_STAGE_SCALARS {
        return Err(too_large(format!("an input or output has more than {} scalars", Shader::MAX_STAGE_SCALARS)));
    }
    let mut walk = PortCollector { module, location: None, ports: Vec::new() };
    let defaults = Qualifiers { component: 0, interpolation: Interpolation::Perspective, sampling: Sampling::Center };
    walk.decorated(variable.id.into(), &variable.ty, defaults)?;
    Ok(walk.ports)
}

/// What a part inherits from the variable or member around it.
#[derive(Clone, Copy)]
struct Qualifiers {
    component: u32,
    interpolation: Interpolation,
    sampling: Sampling,
}

struct PortCollector<'m> {
    module: &'m Module,
    /// The next free location.
    location: Option<u32>,
    ports: Vec<Port>,
}

impl PortCollector<'_> {
    fn decorated(&mut self, target: Target, ty: &Type, outer: Qualifiers) -> Result {
        let decoration = |decoration| self.module.decoration(target, decoration);
        if let Some(number) = decoration(Decoration::BuiltIn) {
            let built_in = BuiltIn::from_u32(number).ok_or_else(|| unsupported(format!("the built-in {number}")))?;
            self.ports.extend((0..ty.scalars).map(|position| Port::BuiltIn(built_in, position as u8)));
            return Ok(());
        }
        let interpolation = decoration(Decoration::Flat).map(|_| Interpolation::Flat);
        let interpolation = interpolation.or(decoration(Decoration::NoPerspective).map(|_| Interpolation::Linear));
        let sampling = decoration(Decoration::Sample).map(|_| Sampling::Sample);
        let sampling = sampling.or(decoration(Decoration::Centroid).map(|_| Sampling::Centroid));
        let own = Qualifiers {
            component: decoration(Decoration::Component).unwrap_or(0),
            interpolation: interpolation.unwrap_or(outer.interpolation),
            sampling: sampling.unwrap_or(outer.sampling),
        };
        self.location = decoration(Decoration::Location).or(self.location);
        self.part(ty, own)
    }

    fn part(&mut self, ty: &Type, own: Qualifiers) -> Result {
        match &ty.kind {
            Kind::Scalar(_) | Kind::Vector(..) => {
                let location = self.location.ok_or_else(|| invalid("an input or output has no location"))?;
                let (scalar, first) = (ty.component()?, Location { location, component: own.component });
                let words = ty.scalars * scalar.words();
                if own.component > 4 - words.min(4) {
                    return Err(invalid("an input or output does not fit in its location"));
                }
                let interpolation = if scalar.is_float() { own.interpolation } else { Interpolation::Flat };
                let port = |at| Port::User(first.after(at * scalar.words()), interpolation, own.sampling);
                self.ports.extend((0..ty.scalars).map(port));
                self.location = location.checked_add(words.div_ceil(4));
                Ok(())
            }
            Kind::Struct { id, members } => (0..)
                .zip(members)
                .try_for_each(|(index, member)| self.decorated(Target(*id, Some(index)), &member.ty, own)),
            _ => ty.parts().try_for_each(|(part, _)| self.part(part, own)),
        }
    }
}
