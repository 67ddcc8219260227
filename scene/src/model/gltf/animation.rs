//! Samples a document's animations at one time.

use std::collections::HashSet;

use glam::DVec4;
use gltf_json::animation::{Animation, Channel, Interpolation, Property};
use gltf_json::validation::Checked;

use super::accessor::Buffers;
use super::document::{Item, Transform, unit_quaternion};
use crate::error::Parsed;

/// What animation may change, for each node.
pub(super) struct Pose {
    pub(super) transforms: Vec<Transform>,
    /// Morph weights that replace the node's own.
    pub(super) weights: Vec<Option<Vec<f64>>>,
    pub(super) duration: f32,
}

/// The keys of one channel.
struct Track {
    times: Vec<f64>,
    /// `width` numbers for each key; a cubic spline has an in-tangent, a value and an out-tangent.
    values: Vec<f64>,
    width: usize,
    interpolation: Interpolation,
}

impl Pose {
    /// A file holds either clips of one character or an animation for each object. Playing each animation that moves
    /// nothing that an earlier one moves gives the first clip, or all the objects.
    pub(super) fn at(time: Option<f32>, transforms: Vec<Transform>, buffers: &Buffers<'_>) -> Parsed<Self> {
        let mut pose = Self { weights: vec![None; transforms.len()], transforms, duration: 0.0 };
        let mut moved = HashSet::new();
        for (index, animation) in buffers.root.animations.iter().enumerate() {
            let channels = animation.channels.iter().filter_map(|channel| match channel.target.path {
                Checked::Valid(property) => Some((channel, property)),
                Checked::Invalid => None,
            });
            let targets = channels.clone().map(|(channel, property)| (channel.target.node.value(), property as u8));
            if targets.clone().any(|target| moved.contains(&target)) {
                continue;
            }
            moved.extend(targets);
            for (channel, property) in channels {
                let item = Item("animations", index);
                item.follow(buffers.root, "target node", channel.target.node)?;
                let track = Track::read(buffers, item, animation, channel, property)?;
                pose.duration = pose.duration.max(track.times[track.times.len() - 1] as f32);
                if let Some(time) = time {
                    let value = track.sample(time.into(), property == Property::Rotation);
                    pose.set(channel.target.node.value(), property, value);
                }
            }
        }
        Ok(pose)
    }

    fn set(&mut self, node: usize, property: Property, value: Vec<f64>) {
        let transform = &mut self.transforms[node];
        match property {
            Property::Translation => transform.translation = value.try_into().ok(),
            Property::Rotation => transform.rotation = value.try_into().ok(),
            Property::Scale => transform.scale = value.try_into().ok(),
            Property::MorphTargetWeights => self.weights[node] = Some(value),
        }
    }
}

impl Track {
    fn read(
        buffers: &Buffers<'_>,
        item: Item,
        animation: &Animation,
        channel: &Channel,
        property: Property,
    ) -> Parsed<Self> {
        let absent = || item.fault(format_args!("its sampler {} does not exist", channel.sampler));
        let sampler = animation.samplers.get(channel.sampler.value()).ok_or_else(absent)?;
        let interpolation = item.valid("interpolation", &sampler.interpolation)?;
        let times = buffers.accessor(item, "input", sampler.input, 1..=1)?.all(|[time]| time)?;
        let output = |width| buffers.accessor(item, "output", sampler.output, width..=width);
        let (values, width) = match property {
            Property::Translation | Property::Scale => {
                (output(3)?.all(|value: [f64; 3]| value)?.into_flattened(), Some(3))
            }
            Property::Rotation => (output(4)?.fractional().all(|value: [f64; 4]| value)?.into_flattened(), Some(4)),
            Property::MorphTargetWeights => (output(1)?.fractional().all(|[value]| value)?, None),
        };
        let slots = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let width = width.unwrap_or(values.len() / slots.max(1));
        if slots == 0 || width == 0 || values.len() < slots * width {
            return Err(item.fault(format_args!("sampler {} has too few values for its keys", channel.sampler)));
        }
        if !times.is_sorted() || times.iter().any(|time| !time.is_finite()) {
            return Err(item.fault(format_args!("the times of sampler {} do not rise", channel.sampler)));
        }
        Ok(Self { times, values, width, interpolation })
    }

    fn slot(&self, slot: usize) -> &[f64] {
        &self.values[slot * self.width..][..self.width]
    }

    fn value(&self, key: usize) -> &[f64] {
        self.slot(if self.interpolation == Interpolation::CubicSpline { 3 * key + 1 } else { key })
    }

    fn sample(&self, time: f64, is_rotation: bool) -> Vec<f64> {
        let next = self.times.partition_point(|&key| key <= time);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.len() {
            return self.value(key).to_vec();
        }
        let span = self.times[next] - self.times[key];
        let t = (time - self.times[key]) / span;
        let (from, to) = (self.value(key), self.value(next));
        match self.interpolation {
            Interpolation::Step => from.to_vec(),
            Interpolation::Linear if is_rotation => {
                let [from, to] = [from, to].map(|value| unit_quaternion(DVec4::from_slice(value).into()));
                from.slerp(to, t).to_array().to_vec()
            }
            Interpolation::Linear => from.iter().zip(to).map(|(from, to)| from + (to - from) * t).collect(),
            Interpolation::CubicSpline => {
                let (leaving, arriving, s) = (self.slot(3 * key + 2), self.slot(3 * next), 1.0 - t);
                let hermite = |lane: usize| {
                    let start = from[lane] * (1.0 + 2.0 * t) + leaving[lane] * span * t;
                    let end = to[lane] * (1.0 + 2.0 * s) - arriving[lane] * span * s;
                    start * s * s + end * t * t
                };
                (0..self.width).map(hermite).collect()
            }
        }
    }
}
