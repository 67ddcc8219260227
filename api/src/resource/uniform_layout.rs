//! Checks a value against a uniform's type, and lays it out as the words that generated code reads.

use crate::error::require;
use crate::{Error, Literal, Result, Scalar, Type, Value, did_you_mean};
use qlpipe_jit::abi::Words;
use qlpipe_mir::Field;

impl Value {
    /// What a uniform of plain data holds when it has no default: zeros, `false`, and the first variant of each enum.
    pub fn zero(ty: &Type) -> Self {
        Self::unflatten(ty, &vec![0; ty.words() as usize])
    }

    /// Undoes [`flatten`](Self::flatten).
    pub(crate) fn unflatten(ty: &Type, words: &[u32]) -> Self {
        Reader { starts: &leaf_starts(ty), words }.read(ty, &mut 0, 0)
    }

    /// The words of the uniform `name`, which is plain data of type `ty`.
    pub(crate) fn flatten(&self, name: &str, ty: &Type) -> Result<Vec<u32>> {
        let mut words = vec![0; ty.words() as usize];
        Writer { starts: &leaf_starts(ty), words: &mut words }.write(&|| name.to_owned(), ty, self, 0, 0)?;
        Ok(words)
    }

    /// The words of the slice `name`: its length, and then each element.
    pub(crate) fn flatten_slice(&self, name: &str, element: &Type) -> Result<Words> {
        let elements = match self {
            Self::List(elements) => elements,
            Self::Buffer(buffer) => return buffer.to_slice(name, element),
            _ => return Err(self.mismatch(&|| name.to_owned(), &Type::Slice(Box::new(element.clone())))),
        };
        let (starts, stride) = (leaf_starts(element), element.words() as usize);
        let words = Words::zeroed(stride.saturating_mul(elements.len()).saturating_add(1));
        let mut words = words.ok_or_else(|| Error::OutOfMemory(format!("the slice `{name}`")))?;
        words[0] = elements.len() as u32;
        for (index, value) in elements.iter().enumerate() {
            let mut writer = Writer { starts: &starts, words: &mut words[1 + index * stride..] };
            writer.write(&|| format!("{name}[{index}]"), element, value, 0, 0)?;
        }
        Ok(words)
    }
}

fn leaf_starts(ty: &Type) -> Vec<usize> {
    let starts =
        ty.leaves().into_iter().scan(0, |next, leaf| Some(std::mem::replace(next, *next + leaf.words() as usize)));
    starts.collect()
}

/// Puts a value's scalars where [`Type::leaves`] says.
struct Writer<'a> {
    /// The first word of each leaf.
    starts: &'a [usize],
    words: &'a mut [u32],
}

impl Writer<'_> {
    /// Writes element `position` of consecutive leaves from `leaf` on, and returns the next leaf.
    fn scalars(&mut self, scalars: impl Iterator<Item = Literal>, leaf: usize, position: usize) -> usize {
        scalars.fold(leaf, |leaf, literal| {
            let (size, bits) = (literal.ty().words() as usize, literal.bits());
            self.words[self.starts[leaf] + position * size..][..size]
                .copy_from_slice(&[bits as u32, (bits >> 32) as u32][..size]);
            leaf + 1
        })
    }

    /// The same for a whole value. `position` counts the elements of the arrays around it.
    fn write(
        &mut self,
        path: &dyn Fn() -> String,
        ty: &Type,
        value: &Value,
        leaf: usize,
        position: usize,
    ) -> Result<usize> {
        Ok(match (ty, value) {
            (Type::Scalar(scalar), Value::Scalar(literal)) if *scalar == literal.ty() => {
                self.scalars([*literal].into_iter(), leaf, position)
            }
            (Type::Vector(scalar, size), Value::Vector(own_scalar, own_size, bits))
                if (scalar, size) == (own_scalar, own_size) =>
            {
                self.scalars(
                    bits[..usize::from(*size)].iter().map(|&bits| Literal::from_bits(*scalar, bits.into())),
                    leaf,
                    position,
                )
            }
            (Type::Matrix(size), Value::Matrix(elements)) if elements.len() == usize::from(size * size) => {
                self.scalars(elements.iter().map(|&element| element.into()), leaf, position)
            }
            (Type::Array(element, len), Value::List(values)) if values.len() == *len as usize => {
                values.iter().enumerate().try_fold(leaf, |_, (index, value)| {
                    self.write(
                        &|| format!("{}[{index}]", path()),
                        element,
                        value,
                        leaf,
                        position * values.len() + index,
                    )
                })?
            }
            (Type::Tuple(types), Value::List(values)) if values.len() == types.len() => {
                types.iter().zip(values).enumerate().try_fold(leaf, |leaf, (index, (ty, value))| {
                    self.write(&|| format!("{}[{index}]", path()), ty, value, leaf, position)
                })?
            }
            (Type::Struct(_, fields), Value::Struct(values)) => self.fields(path, fields, values, leaf, position)?,
            (Type::Enum(_, variants), Value::Variant(name, values)) => {
                let Some(index) = variants.iter().position(|variant| variant.name == *name) else {
                    let hint = did_you_mean(name, variants.iter().map(|variant| variant.name.as_str()));
                    return Err(Error::Invalid(format!("`{}` has no variant `{name}`{hint}", path())));
                };
                let earlier =
                    variants[..index].iter().flat_map(|variant| &variant.fields).map(|field| field.ty.leaves().len());
                let own =
                    self.scalars([Literal::from(index as u32)].into_iter(), leaf, position) + earlier.sum::<usize>();
                self.fields(path, &variants[index].fields, values, own, position)?;
                leaf + ty.leaves().len()
            }
            _ => return Err(value.mismatch(path, ty)),
        })
    }

    fn fields(
        &mut self,
        path: &dyn Fn() -> String,
        fields: &[Field],
        values: &[(String, Value)],
        leaf: usize,
        position: usize,
    ) -> Result<usize> {
        let names = || fields.iter().map(|field| field.name.as_str());
        for (name, _) in values {
            require!(
                names().any(|own| own == name),
                "`{}` has no field `{name}`{}",
                path(),
                did_you_mean(name, names())
            );
        }
        fields.iter().try_fold(leaf, |leaf, field| match values.iter().find(|(name, _)| *name == field.name) {
            Some((name, value)) => self.write(&|| format!("{}.{name}", path()), &field.ty, value, leaf, position),
            None => Err(Error::Invalid(format!("the value for `{}` lacks the field `{}`", path(), field.name))),
        })
    }
}

/// Finds a value's scalars where a [`Writer`] puts them.
struct Reader<'a> {
    starts: &'a [usize],
    words: &'a [u32],
}

impl Reader<'_> {
    /// Reads element `position` of a leaf, and moves on to the next leaf.
    fn scalar(&self, scalar: Scalar, leaf: &mut usize, position: usize) -> Literal {
        let size = scalar.words() as usize;
        let words = &self.words[self.starts[*leaf] + position * size..][..size];
        *leaf += 1;
        Literal::from_bits(scalar, words.iter().rfold(0, |high, &word| high << 32 | u64::from(word)))
    }

    fn read(&self, ty: &Type, leaf: &mut usize, position: usize) -> Value {
        let mut word = |scalar| self.scalar(scalar, leaf, position).bits() as u32;
        match ty {
            Type::Scalar(scalar) => self.scalar(*scalar, leaf, position).into(),
            Type::Vector(scalar, size) => {
                Value::Vector(*scalar, *size, [0, 1, 2, 3].map(|at| if at < *size { word(*scalar) } else { 0 }))
            }
            Type::Matrix(size) => Value::Matrix((0..size * size).map(|_| f32::from_bits(word(Scalar::F32))).collect()),
            Type::Array(element, len) => {
                let (first, len) = (*leaf, *len as usize);
                let elements = (0..len).map(|index| {
                    *leaf = first;
                    self.read(element, leaf, position * len + index)
                });
                Value::List(elements.collect())
            }
            Type::Tuple(types) => Value::List(types.iter().map(|ty| self.read(ty, leaf, position)).collect()),
            Type::Struct(_, fields) => Value::Struct(self.fields(fields, leaf, position)),
            Type::Enum(_, variants) => {
                let tag = word(Scalar::U32) as usize;
                let all =
                    variants.iter().map(|it| Value::Variant(it.name.clone(), self.fields(&it.fields, leaf, position)));
                all.collect::<Vec<_>>().into_iter().nth(tag).unwrap_or(Value::List(Vec::new()))
            }
            Type::Texture(_) | Type::Slice(_) => Value::List(Vec::new()),
        }
    }

    fn fields(&self, fields: &[Field], leaf: &mut usize, position: usize) -> Vec<(String, Value)> {
        fields.iter().map(|field| (field.name.clone(), self.read(&field.ty, leaf, position))).collect()
    }
}
