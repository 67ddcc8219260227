//! Lowering with [`Options::checks`](crate::Options::checks): a line is printed for each access out of range, and for
//! each NaN in an output or an image. A `Print` changes no value, so the checked shader gives the same bits as the plain one.

use qlpipe_mir::build::{Term, constant};
use qlpipe_mir::{
    self as mir, Expression, Format, FormatId, FormatPiece, Local, Scalar, StageKind, Statement, Storage,
};
use spirv::StorageClass;

use super::Lowerer;
use super::pointer::{ByteMemory, Place, Pointer};
use super::value::Image;
use crate::error::Result;
use crate::module::{Id, InstructionId};

/// The stores to one output variable.
#[derive(Clone)]
pub(super) struct OutputStores {
    /// Holds the position in `instructions` of the last that stored a NaN.
    last_nan: Local,
    instructions: Vec<InstructionId>,
}

impl<'a> Lowerer<'a> {
    /// The text, and then values of these types with commas between them.
    fn line_format(&mut self, text: String, values: impl Iterator<Item = Scalar>) -> FormatId {
        let mut pieces = vec![FormatPiece::Text(text)];
        for (index, scalar) in values.enumerate() {
            pieces.extend((index > 0).then(|| FormatPiece::Text(",".into())));
            pieces.push(FormatPiece::Value(mir::Type::Scalar(scalar)));
        }
        let span = self.span();
        self.shared.result.shader.module.formats.push(Format { pieces, span })
    }

    fn print_unless(&mut self, holds: Term<'a>, text: String, values: &[Term<'a>]) {
        if holds.operand == constant(true) {
            return;
        }
        let format = self.line_format(text, values.iter().map(|value| value.scalar()));
        let otherwise = vec![Statement::Print(format, values.iter().map(|it| it.operand).collect())];
        self.code.push(Statement::If { condition: holds.operand, then: Vec::new(), otherwise });
    }

    /// `access` says what is done there, such as `a load`.
    pub(super) fn check_pointer(&mut self, pointer: &Pointer<'a>, access: &str) -> Result {
        if !self.options.checks {
            return Ok(());
        }
        self.print_unless(pointer.in_range, format!("{access} has an index out of range"), &[]);
        let Place::Bytes(bytes) = pointer.place else { return Ok(()) };
        let size = match bytes.memory {
            ByteMemory::Words(_, words) => words * words.number(4),
            ByteMemory::Storage(Storage::Buffer(buffer)) => self.compute(Expression::BufferSize(buffer)),
            ByteMemory::Storage(Storage::Workgroup) => return Ok(()),
        };
        let mut fits = self.constant(true);
        self.for_each_scalar(pointer, &mut |_, place, ty| {
            if let Place::Bytes(scalar) = place {
                fits = fits & (scalar.address() + size.number(ty.in_buffer().bytes() - 1)).less(size);
            }
            Ok(())
        })?;
        let is_fine = pointer.in_range.select(fits, self.constant(true));
        self.print_unless(is_fine, format!("{access} passes the end of its buffer, at byte "), &[bytes.address()]);
        Ok(())
    }

    /// `texel` has three coordinates and a layer.
    pub(super) fn check_texel(
        &mut self,
        image: Image<'a>,
        [texel, level, sample]: [&[Term<'a>]; 3],
        access: &str,
    ) -> Result {
        if self.options.checks {
            let in_range = self.has_texel(image, [texel, level, sample])?;
            let shown = &texel[..image.ty.dimension.axes()];
            self.print_unless(in_range, format!("{access} is outside its image, at texel "), shown);
        }
        Ok(())
    }

    fn has_no_nan(&self, scalars: &[Term<'a>]) -> Term<'a> {
        scalars.iter().filter(|it| it.scalar() == Scalar::F32).fold(self.constant(true), |all, &it| all & it.equals(it))
    }

    /// A store out of range writes nothing, and has its own report.
    pub(super) fn check_stored_color(
        &mut self,
        image: Image<'a>,
        at: [&[Term<'a>]; 3],
        channels: &[Term<'a>],
    ) -> Result {
        if self.options.checks {
            let is_fine = self.has_texel(image, at)?.select(self.has_no_nan(channels), self.constant(true));
            let shown = &at[0][..image.ty.dimension.axes()];
            self.print_unless(is_fine, "a store gives a NaN to its image, at texel ".into(), shown);
        }
        Ok(())
    }

    /// The [`blend_check`](mir::Output::blend_check) of an output. It is shown at the last store in the source.
    pub(super) fn blend_check(&mut self, variable: Id, name: &str) -> Option<FormatId> {
        if !self.options.checks {
            return None;
        }
        let declaration = self.current;
        let last_store = self.state.output_stores.get(&variable).and_then(|stores| stores.instructions.last());
        self.current = last_store.copied().unwrap_or(declaration);
        let format =
            self.line_format(format!("blending the output `{name}` makes a NaN: "), [Scalar::F32; 4].into_iter());
        self.current = declaration;
        Some(format)
    }

    /// Keeps track of which store last put a NaN into a fragment stage's output.
    pub(super) fn check_store(&mut self, pointer: &Pointer<'a>, scalars: &[Term<'a>]) {
        let (true, Place::Leaves(leaves)) = (self.options.checks, &pointer.place) else { return };
        let is_output = self.state.globals.get(&leaves.variable).is_some_and(|it| it.class == StorageClass::Output);
        if !is_output || self.kind() != StageKind::Fragment {
            return;
        }
        let (code, current) = (self.code, self.current);
        let new = || OutputStores { last_nan: code.local(Scalar::U32), instructions: Vec::new() };
        let OutputStores { last_nan, instructions } =
            self.state.output_stores.entry(leaves.variable).or_insert_with(new);
        let position = instructions.iter().position(|&it| it == current).unwrap_or_else(|| {
            instructions.push(current);
            instructions.len() - 1
        });
        let last_nan = *last_nan;
        let number = self.has_no_nan(scalars).select(self.read_local(last_nan), self.constant(position as u32));
        code.push(Statement::Store(last_nan, number.operand));
    }

    /// A NaN counts only if the output still has it at the end, and is then shown at the store that put it there.
    pub(super) fn check_output(&mut self, variable: Id, subject: &str, channels: &[Term<'a>]) {
        if !self.options.checks {
            return;
        }
        let (has_no_nan, text, declaration) =
            (self.has_no_nan(channels), format!("{subject} has a NaN: "), self.current);
        let Some(OutputStores { last_nan, instructions }) = self.state.output_stores.get(&variable).cloned() else {
            return self.print_unless(has_no_nan, text, channels);
        };
        for (position, store) in (0u32..).zip(instructions) {
            self.current = store;
            let is_other = !self.read_local(last_nan).equals(self.constant(position));
            self.print_unless(has_no_nan | is_other, text.clone(), channels);
        }
        self.current = declaration;
    }
}
