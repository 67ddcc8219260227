//! Changes the values of a JSON or TOML document and leaves its syntax whole, which changing bytes seldom does.

use fastrand::Rng;
use serde_json::{Value, json};

/// A libFuzzer mutator that mostly takes what `mutate` makes of the input, and otherwise changes its bytes.
pub fn mutate_or_fall_back(
    bytes: &mut [u8],
    size: usize,
    room: usize,
    seed: u32,
    mutate: fn(&[u8], &mut Rng) -> Option<Vec<u8>>,
) -> usize {
    let mut random = Rng::with_seed(seed.into());
    match (random.u8(..3) > 0).then(|| mutate(&bytes[..size], &mut random)).flatten() {
        Some(new) if new.len() <= room => {
            bytes[..new.len()].copy_from_slice(&new);
            new.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(bytes, size, room),
    }
}

/// Replaces, copies or removes a few of the values in `document`.
pub fn mutate_document(document: &mut Value, random: &mut Rng) {
    for _ in 0..random.usize(1..4) {
        let mut pointers = Vec::new();
        list(document, String::new(), &mut pointers);
        let (Some(target), Some(other)) = (random.choice(&pointers), random.choice(&pointers)) else { return };
        let name = |pointer: &str| pointer.rsplit('/').next().unwrap_or_default().to_owned();
        let namesakes: Vec<_> = pointers.iter().filter(|pointer| name(pointer) == name(target)).collect();
        let copy = |pointer: &str| document.pointer(pointer).cloned().unwrap_or_default();
        let (stranger, namesake) = (copy(other), copy(namesakes[random.usize(..namesakes.len())]));
        let Some(value) = document.pointer_mut(target) else { return };
        match (value, random.u8(..8)) {
            (value, 0) => *value = stranger,
            (value, 1) => *value = namesake,
            (Value::Array(items), 2..5) if !items.is_empty() => drop(items.remove(random.usize(..items.len()))),
            (Value::Array(items), _) => items.push(random.choice(&*items).cloned().unwrap_or(stranger)),
            (Value::Object(entries), 2..5) => {
                let key = random.choice(entries.keys()).cloned().unwrap_or_default();
                entries.remove(&key);
            }
            (Value::Object(entries), 5) => drop(entries.insert(name(other), stranger)),
            (Value::Object(entries), _) => entries.extend(namesake.as_object().cloned().unwrap_or_default()),
            (Value::Number(old), _) => *document.pointer_mut(target).unwrap() = number(old.as_i64(), random),
            (Value::Bool(old), _) => *old ^= true,
            (value, _) => *value = namesake,
        }
    }
}

/// The JSON pointers of everything under `value`.
fn list(value: &Value, pointer: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().zip(0..).for_each(|(item, at)| list(item, format!("{pointer}/{at}"), all)),
        Value::Object(entries) => entries.iter().for_each(|(key, item)| list(item, format!("{pointer}/{key}"), all)),
        _ => {}
    }
    all.push(pointer);
}

fn number(whole: Option<i64>, random: &mut Rng) -> Value {
    const INTEGERS: [i64; 10] = [-1, 255, 256, 16384, 65535, 65537, 1 << 31, (1 << 32) - 1, 1 << 32, i64::MAX];
    const FLOATS: [f64; 12] = [0.0, -0.0, 0.5, -1.0, 1e-45, 1e-300, 1e-20, 1e7, 1e20, 3e38, -3e38, 1e308];
    match (whole, random.u8(..8)) {
        (Some(_), 0..3) => json!(random.u8(..16)),
        (Some(old), 3..6) => json!(old.wrapping_add(random.i64(-4..=4))),
        (Some(_), 6) => json!(random.choice(INTEGERS)),
        _ => json!(random.choice(FLOATS)),
    }
}
