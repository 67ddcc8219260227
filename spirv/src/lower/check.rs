//! Lowering with [`Options::checks`](crate::Options::checks): a line is printed for each access out of range, and for
//! each NaN in an output. A `Print` changes no value, so the checked shader gives the same bits as the plain one.

use qlpipe_mir::build::{Term, constant};
use qlpipe_mir::{self as mir, Expression, Format, FormatPiece, Scalar, Statement, Storage};

use super::Lowerer;
use super::pointer::{ByteMemory, Place, Pointer};
use super::value::Image;
use crate::error::Result;

impl<'a> Lowerer<'a> {
    fn print_unless(&mut self, holds: Term<'a>, text: String, values: &[Term<'a>]) {
        if holds.operand == constant(true) {
            return;
        }
        let mut pieces = vec![FormatPiece::Text(text)];
        for (index, value) in values.iter().enumerate() {
            pieces.extend((index > 0).then(|| FormatPiece::Text(",".into())));
            pieces.push(FormatPiece::Value(mir::Type::Scalar(value.scalar())));
        }
        let span = self.span();
        let format = self.shared.result.shader.module.formats.push(Format { pieces, span });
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

    pub(super) fn check_output(&mut self, name: &str, channels: &[Term<'a>]) {
        if self.options.checks && channels[0].scalar() == Scalar::F32 {
            let are_numbers = channels.iter().fold(self.constant(true), |all, &it| all & it.equals(it));
            self.print_unless(are_numbers, format!("the output `{name}` has a NaN: "), channels);
        }
    }
}
