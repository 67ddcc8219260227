//! The storage buffers of a scene file: how they are declared, which shaders have them, and what they start with.
//!
//! A declaration gives no type. That comes from the shaders, so a buffer is made only once one of them has been seen.

use std::path::Path;

use qlpipe_api::{Buffer, Scalar, Shader, Type, did_you_mean};
use qlpipe_lang::mir::Stages;
use qlpipe_lang::{Code, Diagnostic};

use super::value;
use crate::error::{Error, Result};
use crate::load::Session;
use crate::node::{Keys, Kind, Node};
use crate::npy;
use crate::scene::{BufferBinding, BufferId, SceneBuffer, SceneTarget, shader_error};

/// Keeps the search for a buffer by name, which is linear, quick.
const MAX_BUFFERS: usize = 1024;

/// The most memory that a scene's buffers may take together.
const MAX_BYTES: usize = 8 << 30;

const CONTENTS: &[&str] = &["length", "values", "file"];
const REFERENCES: &[&str] = &["buffer", "copy_of"];

struct Declaration {
    name: Option<String>,
    /// A file's name, a list of values, or a table.
    node: Node,
    is_kept: bool,
    /// The type that the first shader to bind it declares.
    element: Option<Type>,
    made: Option<SceneBuffer>,
}

#[derive(Default)]
pub(crate) struct Buffers {
    declarations: Vec<Declaration>,
    bytes: usize,
    /// Whether shaders may change them. The scene must then [take them over](Self::finish).
    allows_stores: bool,
}

/// The keys of a buffer that is written as a table.
fn keys(node: &Node) -> Result<Keys<'_>> {
    let keys = if node.is_table() { node.keys(&[CONTENTS, &["keep"]].concat())? } else { Keys::default() };
    keys.at_most_one(CONTENTS).map(|()| keys)
}

fn is_reference(node: &Node) -> bool {
    REFERENCES.iter().any(|key| node.get(key).is_some())
}

/// What the settings give for a name.
fn overriding<'a>(session: &Session<'a>, name: &str) -> Option<&'a Node> {
    session.settings.uniforms.iter().rfind(|given| given.name == name).map(|given| &given.value)
}

/// The elements in the `.npy` file that `name` names, and their shape.
pub(super) fn read_file(session: &Session, name: &Node, element: &Type) -> Result<(Buffer, Vec<usize>)> {
    let path: &Path = &name.path()?;
    session.note(path);
    npy::read_buffer(path, session.settings.held(path), element).map_err(|error| name.place.locate(error))
}

impl Buffers {
    /// Each `[buffer.NAME]`, with the contents that the settings give it instead.
    pub(super) fn declare(session: &Session, root: Keys, targets: &[SceneTarget]) -> Result<Self> {
        let mut buffers = Self { allows_stores: true, ..Self::default() };
        for (name, node) in root.entries("buffer")? {
            if targets.iter().any(|target| target.name == *name) {
                return Err(node.key_error(format_args!("`{name}` is already the name of a target")));
            }
            let is_kept = keys(node)?.read("keep", Node::bool)?;
            let contents = overriding(session, name).filter(|given| !is_reference(given));
            buffers.add(Some(name), contents.unwrap_or(node), is_kept)?;
        }
        Ok(buffers)
    }

    fn add(&mut self, name: Option<&str>, node: &Node, is_kept: Option<bool>) -> Result<BufferId> {
        if self.declarations.len() == MAX_BUFFERS {
            return Err(node.key_error(format_args!("the scene is over the limit of {MAX_BUFFERS} buffers")));
        }
        let is_kept = keys(node)?.read("keep", Node::bool)?.or(is_kept).unwrap_or(true);
        self.declarations.push(Declaration {
            name: name.map(str::to_owned),
            node: node.clone(),
            is_kept,
            element: None,
            made: None,
        });
        Ok(BufferId(self.declarations.len() - 1))
    }

    fn named(&self, name: &str) -> Option<BufferId> {
        self.declarations.iter().position(|own| own.name.as_deref() == Some(name)).map(BufferId)
    }

    fn find(&self, node: &Node) -> Result<BufferId> {
        let name = node.text()?;
        self.named(name).ok_or_else(|| {
            let hint = did_you_mean(name, self.declarations.iter().filter_map(|own| own.name.as_deref()));
            node.error(format_args!("there is no buffer `{name}`{hint}"))
        })
    }

    /// The buffer that a shader's declaration `name` stands for, and whether the shader gets a copy of it.
    fn resolve(&mut self, session: &Session, name: &str, written: Option<&Node>) -> Result<Option<(BufferId, bool)>> {
        let given = overriding(session, name);
        let (id, is_copy) = match given.or(written) {
            Some(node) if is_reference(node) => {
                let keys = node.keys(REFERENCES)?;
                keys.at_most_one(REFERENCES)?;
                let copied = keys.get("copy_of");
                (self.find(copied.map_or_else(|| keys.require("buffer"), Ok)?)?, copied.is_some())
            }
            Some(node) => {
                let known = self.declarations.iter().position(|own| own.node.place == node.place).map(BufferId);
                (known.map_or_else(|| self.add(given.and(Some(name)), node, None), Ok)?, false)
            }
            None => return Ok(self.named(name).map(|id| (id, false))),
        };
        Ok(Some((id, is_copy)))
    }

    /// [`resolve`](Self::resolve) for each buffer of a shader, which gives it its type or must agree with that.
    pub(super) fn resolve_all(
        &mut self,
        session: &Session,
        shader: &Shader,
        written: &[(String, Node)],
    ) -> Result<Vec<Option<(BufferId, bool)>>> {
        let mut resolved = Vec::new();
        for declared in shader.mir().buffers.values() {
            let written = written.iter().find(|(name, _)| *name == declared.name).map(|(_, node)| node);
            let found = self.resolve(session, &declared.name, written)?;
            if let Some((BufferId(at), _)) = found {
                let (own, first) =
                    (&declared.element, self.declarations[at].element.get_or_insert_with(|| declared.element.clone()));
                if first != own
                    && (first.buffer_size(), first.buffer_scalars()) != (own.buffer_size(), own.buffer_scalars())
                {
                    let message =
                        format!("`{}` is bound to a buffer of {first}, which is laid out differently", declared.name);
                    let diagnostic = Diagnostic::error(Code::Stage, declared.span, message);
                    let help = "give the buffer the same type in every shader that has it";
                    return Err(shader_error(shader, diagnostic.with_help(help)));
                }
            }
            resolved.push(found);
        }
        Ok(resolved)
    }

    /// What each buffer of a shader is bound to, by name. One that `stages` do not use needs no binding.
    pub(super) fn bind(
        &mut self,
        session: &Session,
        (shader, stages): (&Shader, Stages),
        written: &[(String, Node)],
    ) -> Result<Vec<(String, BufferBinding)>> {
        let mut bindings = Vec::new();
        for ((slot, declared), found) in shader.mir().buffers.iter().zip(self.resolve_all(session, shader, written)?) {
            let name = &declared.name;
            let refuse = |message: String, help: String| {
                let diagnostic = Diagnostic::error(Code::Stage, declared.span, message).with_help(help);
                Err(shader_error(shader, diagnostic))
            };
            let Some((id, is_copy)) = found else {
                if !declared.stages.intersects(stages) {
                    continue;
                }
                let help = format!("declare `[buffer.{name}]` in a scene file, or give `--set {name}=FILE.npy`");
                return refuse(format!("nothing is bound to the Buffer[{}] `{name}`", declared.element), help);
            };
            let is_written = !is_copy && shader.mir().may_store_to(slot, stages);
            if (is_written || is_copy) && !self.allows_stores {
                return refuse(
                    format!("a model's shader can only read `{name}`"),
                    "draw the model as a `mesh` in a scene file".to_owned(),
                );
            }
            let buffer = self.make(session, id)?;
            buffer.mark_bound();
            if is_written {
                buffer.mark_written()?;
            }
            bindings.push((
                name.clone(),
                if is_copy { BufferBinding::CopyOf(id) } else { BufferBinding::Shared(buffer.memory.clone()) },
            ));
        }
        Ok(bindings)
    }

    /// A whole number, or `{ buffer = "NAME" }` for the length of one.
    pub(super) fn count(&mut self, session: &Session, node: &Node) -> Result<u32> {
        if !node.is_table() {
            return node.count();
        }
        let id = self.find(node.keys(&["buffer"])?.require("buffer")?)?;
        Ok(self.make(session, id)?.length())
    }

    /// The element that gets a draw's occlusion count: `"NAME"`, or `{ buffer = "NAME", index = N }`.
    pub(super) fn counter(&mut self, session: &Session, node: &Node) -> Result<(BufferId, u32)> {
        let keys = if node.is_table() { node.keys(&["buffer", "index"])? } else { Keys::default() };
        let name = if node.is_table() { keys.require("buffer")? } else { node };
        let (id, index) = (self.find(name)?, keys.read("index", Node::count)?.unwrap_or(0));
        let element = self.declarations[id.0].element.get_or_insert(Type::Scalar(Scalar::U64));
        if !matches!(element, Type::Scalar(scalar) if scalar.is_integer()) {
            return Err(name.error(format_args!("a count needs a buffer of integers, but this one holds {element}")));
        }
        let buffer = self.make(session, id)?;
        if index >= buffer.length() {
            let cause = format!("there is no element {index} in a buffer of {}", buffer.length());
            return Err(keys.get("index").unwrap_or(name).error(cause));
        }
        buffer.mark_written().map(|()| (id, index))
    }

    fn make(&mut self, session: &Session, BufferId(at): BufferId) -> Result<&mut SceneBuffer> {
        let made = match self.declarations[at].made.take() {
            Some(made) => made,
            None => {
                let Declaration { name, node, is_kept, element, .. } = &self.declarations[at];
                let element =
                    element.clone().ok_or_else(|| node.key_error("no shader has this buffer, so it has no type"))?;
                let (name, node, is_kept) = (name.clone(), node.clone(), *is_kept);
                let (contents, shape) = self.contents(session, &node, &element)?;
                let made = SceneBuffer::new(name, element, shape, contents, is_kept)
                    .map_err(|error| node.place.locate(error))?;
                self.bytes += made.memory.size();
                if self.bytes > MAX_BYTES {
                    return Err(
                        node.key_error(format_args!("the buffers are over the limit of {} GiB", MAX_BYTES >> 30))
                    );
                }
                made
            }
        };
        Ok(self.declarations[at].made.insert(made))
    }

    /// What a buffer starts with, unless that is zeros, and its shape.
    fn contents(&mut self, session: &Session, node: &Node, element: &Type) -> Result<(Option<Buffer>, Vec<usize>)> {
        let keys = keys(node)?;
        let (file, values) = match node.kind {
            Kind::Text(_) => (Some(node), None),
            Kind::List(_) => (None, Some(node)),
            Kind::Table(_) => (keys.get("file"), keys.get("values")),
            _ => return Err(node.expected("the name of a .npy file, a list of values, or `{ length = N }`")),
        };
        if let Some(name) = file {
            return read_file(session, name, element).map(|(buffer, shape)| (Some(buffer), shape));
        }
        if let Some(list) = values {
            let values = list.list()?.iter().map(|item| value::read(item, element)).collect::<Result<Vec<_>>>()?;
            let buffer = Buffer::from_values("values", element, &values).map_err(|error| list.place.locate(error))?;
            return Ok((Some(buffer), vec![values.len()]));
        }
        let missing = || keys.locate(Error::msg("a buffer needs a `length`, `values` or a `file`"));
        let length = keys.get("length").ok_or_else(missing)?;
        let shape = if length.is_table() {
            let name = length.keys(&["buffer"])?.require("buffer")?;
            let id = self.find(name)?;
            if self.declarations[id.0].node.get("length").is_some_and(Node::is_table) {
                return Err(name.error("this buffer takes its own length from another; name that one"));
            }
            self.make(session, id)?.shape.clone()
        } else {
            length.one_or_more().iter().map(|side| Ok(side.count()? as usize)).collect::<Result<_>>()?
        };
        let bytes = shape.iter().fold(element.buffer_size() as usize, |bytes, &side| bytes.saturating_mul(side));
        if bytes > Buffer::MAX_BYTES {
            let limit = Buffer::MAX_BYTES;
            return Err(
                length.error(format_args!("so many of {element} take {bytes} bytes, over the limit of {limit}"))
            );
        }
        Ok((None, shape))
    }

    /// Every buffer, in the order of their ids.
    pub(super) fn finish(mut self, session: &Session) -> Result<Vec<SceneBuffer>> {
        (0..self.declarations.len()).try_for_each(|at| self.make(session, BufferId(at)).map(drop))?;
        Ok(self.declarations.into_iter().filter_map(|declaration| declaration.made).collect())
    }
}
