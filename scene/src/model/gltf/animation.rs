//! Decodes a document's animations once, and samples them at any time.

use std::collections::{HashMap, HashSet};

use glam::DVec4;
use gltf_json::Root;
use gltf_json::animation::{Interpolation, Property, Sampler};
use gltf_json::validation::Checked;
use qlpipe_api::did_you_mean;

use super::accessor::Buffers;
use super::document::{Item, Transform, unit_quaternion};
use crate::error::{Error, Result};

/// How many samples stand for a span between two keys whose extremes may lie within it.
const CURVE_STEPS: u8 = 12;

/// Two unit quaternions whose dot product is above this are less than 15 degrees of rotation apart.
const SLIGHT_TURN: f64 = 0.992;

/// A long track is cut into this many windows, each of which is represented by its extremes.
const WINDOWS: usize = 16;

/// A long track is also sampled at this many times, since a path such as a circle lies outside the hull of its extremes.
const SPREAD_TIMES: u8 = 128;

/// The fractional part of the golden ratio. Its multiples never fall in step with a periodic motion.
const GOLDEN_STEP: f64 = 0.618_033_988_749_895;

/// The channels that play.
pub(super) struct Animation {
    /// Channels with the same keys share a track.
    tracks: Vec<Track>,
    /// For each node, what is animated and the position of its track.
    channels: Vec<Vec<(Property, usize)>>,
    pub(super) duration: f32,
}

/// What animation may change, for each node.
pub(super) struct Pose {
    pub(super) transforms: Vec<Transform>,
    /// Morph weights that replace the node's own.
    pub(super) weights: Vec<Option<Vec<f64>>>,
}

/// The keyframes of one sampler.
pub(super) struct Track {
    times: Vec<f64>,
    /// `width` numbers for each key; a cubic spline has an in-tangent, a value and an out-tangent.
    values: Vec<f64>,
    width: usize,
    interpolation: Interpolation,
    is_rotation: bool,
}

impl Animation {
    /// A file holds either clips of one character or an animation for each object. Playing each animation that moves
    /// nothing that an earlier one moves gives the first clip, or all the objects. A `chosen` one plays alone.
    pub(super) fn read(buffers: &Buffers<'_>, chosen: Option<&str>) -> Result<Self> {
        let chosen = chosen.map(|name| find(buffers.root, name)).transpose()?;
        let mut all = Self { tracks: Vec::new(), channels: vec![Vec::new(); buffers.root.nodes.len()], duration: 0.0 };
        let (mut moved, mut known) = (HashSet::new(), HashMap::new());
        for (index, animation) in buffers.root.animations.iter().enumerate() {
            let channels = animation.channels.iter().filter_map(|channel| match channel.target.path {
                Checked::Valid(property) => Some((channel, property)),
                Checked::Invalid => None,
            });
            let targets = channels.clone().map(|(channel, property)| (channel.target.node.value(), property as u8));
            if chosen.is_some_and(|chosen| chosen != index) || targets.clone().any(|target| moved.contains(&target)) {
                continue;
            }
            moved.extend(targets);
            for (channel, property) in channels {
                let (item, number) = (Item("animations", index), channel.sampler.value());
                item.follow(buffers.root, "target node", channel.target.node)?;
                let absent = || item.error(format_args!("its sampler {number} does not exist"));
                let sampler = animation.samplers.get(number).ok_or_else(absent)?;
                let interpolation = item.valid("interpolation", &sampler.interpolation)?;
                let key = (sampler.input.value(), sampler.output.value(), interpolation as u8, property as u8);
                let track = *known.entry(key).or_insert(all.tracks.len());
                if track == all.tracks.len() {
                    let new = Track::read(buffers, item, (number, sampler), interpolation, property)?;
                    all.duration = all.duration.max(new.times[new.times.len() - 1] as f32);
                    all.tracks.push(new);
                }
                let own = &mut all.channels[channel.target.node.value()];
                own.retain(|&(earlier, _)| earlier != property);
                own.push((property, track));
            }
        }
        Ok(all)
    }

    /// Every node at a time, or as in `rest` without one.
    pub(super) fn pose(&self, time: Option<f32>, rest: &[Transform]) -> Pose {
        let Some(time) = time.map(f64::from) else {
            return Pose { transforms: rest.to_vec(), weights: vec![None; rest.len()] };
        };
        Pose {
            transforms: rest.iter().enumerate().map(|(node, rest)| self.transform(node, rest, time)).collect(),
            weights: (0..rest.len()).map(|node| self.weights(node).map(|track| track.sample(time))).collect(),
        }
    }

    pub(super) fn transform(&self, node: usize, rest: &Transform, time: f64) -> Transform {
        let mut transform = rest.clone();
        for &(property, track) in &self.channels[node] {
            let track = &self.tracks[track];
            match property {
                Property::Translation => track.sample_into(time, transform.translation.get_or_insert_default()),
                Property::Rotation => track.sample_into(time, transform.rotation.get_or_insert_default()),
                Property::Scale => track.sample_into(time, transform.scale.get_or_insert_default()),
                Property::MorphTargetWeights => {}
            }
        }
        transform
    }

    /// The track of a node's morph weights.
    pub(super) fn weights(&self, node: usize) -> Option<&Track> {
        let found = self.channels[node].iter().find(|&&(property, _)| property == Property::MorphTargetWeights);
        found.map(|&(_, track)| &self.tracks[track])
    }

    /// For each node, times that show how far its own transform goes. There are none if it is not animated.
    pub(super) fn extreme_times(&self) -> Vec<Vec<f64>> {
        let mut known = HashMap::new();
        let mut of_node = |channels: &Vec<(Property, usize)>| {
            let mut times = Vec::new();
            for &(_, track) in channels.iter().filter(|&&(property, _)| property != Property::MorphTargetWeights) {
                times.extend_from_slice(known.entry(track).or_insert_with(|| self.tracks[track].extreme_times()));
            }
            times
        };
        self.channels.iter().map(&mut of_node).collect()
    }
}

/// The position of the animation that has this name, or else this number.
fn find(root: &Root, name: &str) -> Result<usize> {
    let (names, count) = (root.animations.iter().map(|animation| animation.name.as_deref()), root.animations.len());
    let found = names.clone().position(|own| own == Some(name)).or(name.parse().ok().filter(|&index| index < count));
    found.ok_or_else(|| {
        let label =
            |(index, own): (usize, Option<&str>)| own.map_or(index.to_string(), |own| format!("{index} `{own}`"));
        let hint = match count {
            0 => ", nor any other".to_owned(),
            1..=16 => format!(", only {}", Vec::from_iter(names.enumerate().map(label)).join(", ")),
            _ => format!(" among its {count}{}", did_you_mean(name, names.flatten())),
        };
        Error::msg(format_args!("it has no animation `{name}`{hint}"))
    })
}

impl Track {
    fn read(
        buffers: &Buffers<'_>,
        item: Item,
        (number, sampler): (usize, &Sampler),
        interpolation: Interpolation,
        property: Property,
    ) -> Result<Self> {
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
            return Err(item.error(format_args!("sampler {number} has too few values for its keys")));
        }
        if !times.is_sorted() || times.iter().any(|time| !time.is_finite()) {
            return Err(item.error(format_args!("the times of sampler {number} do not rise")));
        }
        Ok(Self { times, values, width, interpolation, is_rotation: property == Property::Rotation })
    }

    fn slot(&self, slot: usize) -> &[f64] {
        &self.values[slot * self.width..][..self.width]
    }

    fn value(&self, key: usize) -> &[f64] {
        self.slot(if self.interpolation == Interpolation::CubicSpline { 3 * key + 1 } else { key })
    }

    pub(super) fn sample(&self, time: f64) -> Vec<f64> {
        let mut value = vec![0.0; self.width];
        self.sample_into(time, &mut value);
        value
    }

    fn sample_into(&self, time: f64, value: &mut [f64]) {
        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() {
            return value.copy_from_slice(self.value(next.saturating_sub(1)));
        }
        let (start, end) = (self.times[next - 1], self.times[next]);
        self.interpolate(next - 1, (time - start) / (end - start), value);
    }

    /// The value at the share `t` of the way from a key to the next.
    fn interpolate(&self, key: usize, t: f64, value: &mut [f64]) {
        let (from, to) = (self.value(key), self.value(key + 1));
        match self.interpolation {
            Interpolation::Step => value.copy_from_slice(from),
            Interpolation::Linear if self.is_rotation => {
                let [from, to] = [from, to].map(|value| unit_quaternion(DVec4::from_slice(value).into()));
                from.slerp(to, t).write_to_slice(value);
            }
            Interpolation::Linear => {
                (0..self.width).for_each(|lane| value[lane] = from[lane] + (to[lane] - from[lane]) * t);
            }
            Interpolation::CubicSpline => {
                let (leaving, arriving, s) = (self.slot(3 * key + 2), self.slot(3 * (key + 1)), 1.0 - t);
                let span = self.times[key + 1] - self.times[key];
                for lane in 0..self.width {
                    let start = from[lane] * (1.0 + 2.0 * t) + leaving[lane] * span * t;
                    let end = to[lane] * (1.0 + 2.0 * s) - arriving[lane] * span * s;
                    value[lane] = start * s * s + end * t * t;
                }
            }
        }
    }

    /// Whether the motion from a key to the next can leave the straight line between them.
    fn is_curved(&self, key: usize) -> bool {
        let quaternion = |key| DVec4::from_slice(self.value(key));
        match self.interpolation {
            Interpolation::Step => false,
            Interpolation::Linear => self.is_rotation && quaternion(key).dot(quaternion(key + 1)).abs() < SLIGHT_TURN,
            Interpolation::CubicSpline => true,
        }
    }

    /// Hands over the time and value of each key in `keys`, and of samples along the curves that follow them.
    fn trace(&self, keys: std::ops::Range<usize>, mut visit: impl FnMut(f64, &[f64])) {
        let mut value = vec![0.0; self.width];
        for key in keys {
            visit(self.times[key], self.value(key));
            if key + 1 < self.times.len() && self.is_curved(key) {
                for t in (1..CURVE_STEPS).map(|step| f64::from(step) / f64::from(CURVE_STEPS)) {
                    self.interpolate(key, t, &mut value);
                    visit(self.times[key] + t * (self.times[key + 1] - self.times[key]), &value);
                }
            }
        }
    }

    /// For each component, the time and value of its minimum and of its maximum over `keys`.
    fn extremes_over(&self, keys: std::ops::Range<usize>) -> Vec<[(f64, f64); 2]> {
        let start = self.times[keys.start];
        let mut extremes = vec![[(start, f64::INFINITY), (start, f64::NEG_INFINITY)]; self.width];
        self.trace(keys, |time, value| {
            for ([least, greatest], &component) in extremes.iter_mut().zip(value) {
                if component < least.1 {
                    *least = (time, component);
                }
                if component > greatest.1 {
                    *greatest = (time, component);
                }
            }
        });
        extremes
    }

    /// The same over the whole track.
    pub(super) fn extremes(&self) -> Vec<[(f64, f64); 2]> {
        self.extremes_over(0..self.times.len())
    }

    /// A bounded number of times that include the extremes of each window, however brief they are.
    fn extreme_times(&self) -> Vec<f64> {
        let (keys, mut times) = (self.times.len(), Vec::new());
        if keys <= WINDOWS {
            self.trace(0..keys, |time, _| times.push(time));
            return times;
        }
        let windows =
            (0..WINDOWS).map(|window| self.extremes_over(window * keys / WINDOWS..(window + 1) * keys / WINDOWS));
        let (start, end) = (self.times[0], self.times[keys - 1]);
        let spread = (0..SPREAD_TIMES).map(|step| start + (end - start) * (f64::from(step) * GOLDEN_STEP).fract());
        windows.flatten().flatten().map(|(time, _)| time).chain(spread).collect()
    }
}
