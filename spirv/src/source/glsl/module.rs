//! Finishes glslang's modules: gives back the source's names, and links the stages by name as OpenGL does.

use std::collections::{HashMap, HashSet};

use qlpipe_mir::StageKind;
use spirv::{Decoration, Op, StorageClass};

use super::dialect::GENERATED;
use crate::module::{HEADER_WORDS, Operands};

/// Each instruction's opcode and operands. glslang's modules are well formed.
fn instructions(words: &[u32]) -> impl Iterator<Item = (Option<Op>, &[u32])> {
    let mut rest = &words[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let instruction = rest.split_off(..(*rest.first()? >> 16) as usize)?;
        Some((Op::from_u32(instruction[0] & 0xffff), &instruction[1..]))
    })
}

fn encode(op: Op, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat()
}

/// The name that the user knows. A variable that only generated code has gets none.
fn source_name(name: &[u32]) -> Vec<u32> {
    let name = Operands(name).string().0;
    let name = if name.contains(&format!("{GENERATED}_")) { String::new() } else { name.replace(GENERATED, "") };
    let mut bytes = name.into_bytes();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// An input or output of a stage that is not built in.
struct Port {
    id: u32,
    /// A block goes by the name of its type.
    name: String,
    space: Space,
    location: Option<u32>,
    /// How many locations it takes.
    size: u32,
}

/// Each of these has locations of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Space {
    Attributes,
    Varyings,
    Colors,
}

fn ports(stage: StageKind, words: &[u32]) -> Vec<Port> {
    let (mut names, mut locations, mut constants) = (HashMap::new(), HashMap::new(), HashMap::new());
    let (mut placed, mut sizes, mut pointees) = (HashSet::new(), HashMap::new(), HashMap::new());
    let (mut blocks, mut ports) = (HashSet::new(), Vec::new());
    for instruction in instructions(words) {
        let size = |ty: &u32| sizes.get(ty).copied().unwrap_or(1u32);
        let is = |word: u32, decoration: Decoration| word == decoration as u32;
        match instruction {
            (Some(Op::Name), &[id, ref name @ ..]) => _ = names.insert(id, Operands(name).string().0),
            (Some(Op::Decorate), &[id, kind, at]) if is(kind, Decoration::Location) => _ = locations.insert(id, at),
            (Some(Op::Decorate), &[id, kind, _]) | (Some(Op::MemberDecorate), &[id, _, kind, _])
                if is(kind, Decoration::BuiltIn) || is(kind, Decoration::Location) =>
            {
                placed.insert(id);
            }
            (Some(Op::Decorate), &[id, kind]) if is(kind, Decoration::Block) => _ = blocks.insert(id),
            (Some(Op::Constant), &[_, id, value]) => _ = constants.insert(id, value),
            (Some(Op::TypeMatrix), &[id, _, columns]) => _ = sizes.insert(id, columns),
            (Some(Op::TypeArray), &[id, element, len]) => {
                sizes.insert(id, size(&element).saturating_mul(constants.get(&len).copied().unwrap_or(1)));
            }
            (Some(Op::TypeStruct), &[id, ref fields @ ..]) => {
                sizes.insert(id, fields.iter().map(size).fold(0, u32::saturating_add));
            }
            (Some(Op::TypePointer), &[id, _, pointee]) => _ = pointees.insert(id, pointee),
            (Some(Op::Variable), &[pointer, id, class, ..]) => {
                let ty = pointees.get(&pointer).copied().unwrap_or(pointer);
                let space = match (stage, StorageClass::from_u32(class)) {
                    _ if placed.contains(&id) || placed.contains(&ty) => continue,
                    (StageKind::Vertex, Some(StorageClass::Input)) => Space::Attributes,
                    (StageKind::Fragment, Some(StorageClass::Output)) => Space::Colors,
                    (_, Some(StorageClass::Input | StorageClass::Output)) => Space::Varyings,
                    _ => continue,
                };
                let name =
                    names.get(if blocks.contains(&ty) { &ty } else { &id }).map(|name| name.replace(GENERATED, ""));
                let location = locations.get(&id).copied();
                ports.push(Port { id, name: name.unwrap_or_default(), space, location, size: size(&ty) });
            }
            _ => {}
        }
    }
    ports
}

/// Gives a location to each port that has none. Varyings of one name get the same.
pub(super) fn finish(modules: &mut [(StageKind, Vec<u32>)]) {
    let ports: Vec<_> = modules.iter().map(|(stage, words)| ports(*stage, words)).collect();
    let (mut known, mut free) = (HashMap::new(), HashMap::<Space, u32>::new());
    for (port, location) in ports.iter().flatten().filter_map(|port| Some((port, port.location?))) {
        known.insert((port.space, &port.name), location);
        let free = free.entry(port.space).or_default();
        *free = location.saturating_add(port.size).max(*free);
    }
    for ((_, words), ports) in modules.iter_mut().zip(&ports) {
        let decorations = ports.iter().filter(|port| port.location.is_none()).flat_map(|port| {
            let location = known.entry((port.space, &port.name)).or_insert_with(|| {
                let free = free.entry(port.space).or_default();
                std::mem::replace(free, free.saturating_add(port.size))
            });
            encode(Op::Decorate, &[port.id, Decoration::Location as u32, *location])
        });
        *words = rewrite(words, decorations.collect());
    }
}

fn rewrite(words: &[u32], mut decorations: Vec<u32>) -> Vec<u32> {
    let (mut output, mut at) = (words[..HEADER_WORDS].to_vec(), HEADER_WORDS);
    for (op, operands) in instructions(words) {
        let whole = &words[at..=at + operands.len()];
        at += whole.len();
        match op {
            Some(op @ (Op::Name | Op::MemberName)) => {
                let (target, name) = operands.split_at(if op == Op::Name { 1 } else { 2 });
                output.extend(encode(op, &[target, &source_name(name)].concat()));
            }
            // The result of `main` is the first type, and types follow the decorations.
            Some(Op::TypeVoid) => output.extend(decorations.drain(..).chain(whole.iter().copied())),
            _ => output.extend(whole),
        }
    }
    output
}
