//! Parses the statements that define one material in an MTL file.

use glam::{Vec2, Vec3};

use crate::error::Result;
use crate::model::scanner::Scanner;

/// How many words of a map's line are tried as the start of its options.
const MAX_OPTIONS: usize = 16;

/// What follows one `newmtl`.
#[derive(Default)]
pub(super) struct Definition {
    /// The position of its file in the library.
    pub(super) file: usize,
    pub(super) diffuse: Option<Vec3>,
    pub(super) emissive: Option<Vec3>,
    pub(super) opacity: Option<f32>,
    pub(super) transparency: Option<f32>,
    pub(super) shininess: Option<f32>,
    pub(super) roughness: Option<f32>,
    pub(super) metallic: Option<f32>,
    pub(super) diffuse_map: Option<Map>,
    pub(super) emissive_map: Option<Map>,
    pub(super) normal_map: Option<Map>,
    pub(super) opacity_map: Option<Map>,
}

/// A texture statement.
pub(super) struct Map {
    pub(super) name: Vec<u8>,
    /// In the text of the file.
    pub(super) offset: usize,
    pub(super) scale: Vec2,
    pub(super) shift: Vec2,
    pub(super) strength: f32,
    pub(super) clamp: bool,
}

impl Definition {
    pub(super) fn set(&mut self, keyword: &[u8], words: &mut Scanner<'_>) -> Result<()> {
        match &keyword.to_ascii_lowercase()[..] {
            b"kd" => self.diffuse = Some(color(words)?),
            b"ke" => self.emissive = Some(color(words)?),
            b"d" => self.opacity = Some(finite(words)?),
            b"tr" => self.transparency = Some(finite(words)?),
            b"ns" => self.shininess = Some(finite(words)?),
            b"pr" => self.roughness = Some(finite(words)?),
            b"pm" => self.metallic = Some(finite(words)?),
            b"map_kd" => self.diffuse_map = Map::parse(words)?,
            b"map_ke" => self.emissive_map = Map::parse(words)?,
            b"map_d" => self.opacity_map = Map::parse(words)?,
            b"norm" | b"map_kn" => self.normal_map = Map::parse(words)?,
            b"bump" | b"map_bump" if self.normal_map.is_none() => self.normal_map = Map::parse(words)?,
            _ => {}
        }
        Ok(())
    }
}

fn finite(words: &mut Scanner<'_>) -> Result<f32> {
    let value = words.number()? as f32;
    if value.is_finite() { Ok(value) } else { Err(words.error("expected a finite number")) }
}

/// One number is a grey.
fn color(words: &mut Scanner<'_>) -> Result<Vec3> {
    let red = finite(words)?;
    Ok(if words.has_word() { Vec3::new(red, finite(words)?, finite(words)?) } else { Vec3::splat(red) })
}

/// The file that a texture statement names.
pub(in crate::model) fn map_name(words: &mut Scanner<'_>) -> Option<Vec<u8>> {
    Some(Map::parse(words).ok()??.name)
}

impl Map {
    /// Options may come before and after the file's name, which may hold blanks.
    fn parse(words: &mut Scanner<'_>) -> Result<Option<Self>> {
        let mut map =
            Self { name: Vec::new(), offset: 0, scale: Vec2::ONE, shift: Vec2::ZERO, strength: 1.0, clamp: false };
        map.read_options(words)?;
        let rest = words.rest();
        map.offset = words.mark();
        // The name ends where only options are left, so `wall -o old.png` is a name.
        let with_options = |end: usize| {
            let (name, options) = rest.split_at(end);
            let (mut map, mut words) = (Self { name: name.trim_ascii_end().to_owned(), ..map }, Scanner::new(options));
            (map.read_options(&mut words).is_ok() && !words.has_word()).then_some(map)
        };
        let starts = (1..rest.len()).filter(|&at| matches!(rest[at - 1..=at], [b' ' | b'\t', b'-']));
        let map = starts.take(MAX_OPTIONS).find_map(with_options).unwrap_or(Self { name: rest.clone(), ..map });
        // Some exporters write `.` or nothing for a map that the material lacks.
        Ok(map.name.iter().any(|byte| !b"./".contains(byte)).then_some(map))
    }

    /// Stops before the first word that is no option.
    fn read_options(&mut self, words: &mut Scanner<'_>) -> Result<()> {
        loop {
            let before = words.clone();
            match &words.word().unwrap_or_default().to_ascii_lowercase()[..] {
                b"-s" => self.scale = numbers(words, self.scale)?,
                b"-o" => self.shift = numbers(words, self.shift)?,
                b"-t" | b"-mm" => drop(numbers(words, Vec2::ZERO)?),
                b"-bm" => self.strength = finite(words)?,
                b"-clamp" => self.clamp = words.word().is_some_and(|word| word.eq_ignore_ascii_case(b"on")),
                b"-blendu" | b"-blendv" | b"-boost" | b"-cc" | b"-imfchan" | b"-texres" | b"-type" | b"-colorspace" => {
                    words.word();
                }
                _ => {
                    *words = before;
                    return Ok(());
                }
            }
        }
    }
}

/// The first two of one to three numbers.
fn numbers(words: &mut Scanner<'_>, default: Vec2) -> Result<Vec2> {
    let mut values = default.extend(0.0).with_x(finite(words)?);
    for index in 1..3 {
        let Some(value) = words.clone().word().and_then(|word| fast_float2::parse::<f32, _>(word).ok()) else { break };
        words.word();
        values[index] = value;
    }
    Ok(values.truncate())
}
