//! Constants and constant expressions, for operands and for the initial values of globals.

use crate::cursor::{Cursor, parse_decimal, unescape};
use crate::error::Result;
use crate::linker::Reader;
use crate::types::{Kind, MAX_NESTING, TypeId, window_between};
use smallvec::SmallVec;
use warpsmith_ir::{GlobalData, Relocation, Space, Symbol, Type};

/// The initial values of all globals may hold this much, trailing zeros aside. As PTX a byte takes up to five.
const MAX_INITIALISER_BYTES: u64 = 128 << 20;

pub(crate) fn check_initialiser_bytes(bytes: u64, at: &Cursor) -> Result<()> {
    if bytes > MAX_INITIALISER_BYTES {
        return Err(at.error(
            "the initial values of globals are over the limit of 128 MiB; pass such data in a buffer",
        ));
    }
    Ok(())
}

/// One scalar of a constant.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scalar {
    Undef,
    Bits(u128),
    /// A generic address, as a pointer or as an `i64`.
    Address(Symbol, i64),
    /// An address as an integer that counts from the start of its state space.
    InWindow(Space, Symbol, i64),
    /// An address less that of a table: an entry of one of LLVM's relative lookup tables.
    Relative(Symbol, i64),
}

/// Where the scalars of a constant go.
pub(crate) enum Sink<'s> {
    Operand(&'s mut SmallVec<[(Type, Scalar); 4]>),
    Initialiser(&'s mut GlobalData),
}

impl Sink<'_> {
    fn put(&mut self, ty: Type, offset: u64, scalar: Scalar, at: &Cursor) -> Result<()> {
        let Sink::Initialiser(global) = self else {
            if let Sink::Operand(scalars) = self {
                scalars.push((ty, scalar));
            }
            return Ok(());
        };
        match scalar {
            Scalar::Undef | Scalar::Bits(0) => {}
            Scalar::Bits(bits) => {
                write_bytes(global, offset, &bits.to_le_bytes()[..ty.bytes() as usize], at)?
            }
            Scalar::Address(target, addend) if matches!(ty, Type::I64 | Type::PTR) => {
                global.relocations.push(Relocation { offset, target, addend });
            }
            // PTX has no relative relocation, so such a table becomes one of whole addresses, twice the size.
            // `llvm.load.relative`, its only reader, doubles its offset to match.
            Scalar::Relative(target, addend)
                if ty == Type::I32 && offset == 4 * global.relocations.len() as u64 =>
            {
                global.relocations.push(Relocation { offset: 2 * offset, target, addend });
                global.size_bytes += 4;
                global.align = global.align.max(warpsmith_ir::Align::of(Type::PTR));
            }
            _ => return Err(at.unsupported("this kind of address in a global's initial value")),
        }
        Ok(())
    }
}

fn write_bytes(global: &mut GlobalData, offset: u64, bytes: &[u8], at: &Cursor) -> Result<()> {
    check_initialiser_bytes(offset.saturating_add(bytes.len() as u64), at)?;
    global.bytes.resize(offset as usize, 0);
    global.bytes.extend_from_slice(bytes);
    Ok(())
}

/// Whether a word starts a value rather than a parameter attribute.
#[inline]
pub(crate) fn is_value_word(word: &[u8]) -> bool {
    matches!(
        word,
        [] | [b'0'..=b'9' | b'-', ..]
            | [b'u' | b's' | b'f', b'0', b'x', ..]
            | b"true"
            | b"false"
            | b"null"
            | b"undef"
            | b"poison"
            | b"zeroinitializer"
            | b"splat"
            | b"c"
            | b"none"
            | b"getelementptr"
            | b"bitcast"
            | b"addrspacecast"
            | b"inttoptr"
            | b"ptrtoint"
            | b"ptrtoaddr"
            | b"trunc"
            | b"zext"
            | b"sext"
            | b"add"
            | b"sub"
            | b"mul"
            | b"shl"
            | b"lshr"
            | b"and"
            | b"or"
            | b"xor"
            | b"icmp"
            | b"select"
            | b"blockaddress"
            | b"dso_local_equivalent"
            | b"no_cfi"
    )
}

/// The bits of a decimal integer, wrapped to 128.
#[inline]
pub(crate) fn parse_integer(word: &[u8]) -> Option<u128> {
    let (digits, is_negative) = word.strip_prefix(b"-").map_or((word, false), |digits| (digits, true));
    let wide = || str::from_utf8(digits).ok()?.parse().ok();
    let magnitude = parse_decimal(digits).map(u128::from).or_else(wide)?;
    Some(if is_negative { magnitude.wrapping_neg() } else { magnitude })
}

/// LLVM writes a `float` as the `double` of the same value, in decimal or as that `double`'s bits.
fn parse_float(cursor: &mut Cursor, ty: Type) -> Option<u128> {
    let length = cursor.rest().iter().take_while(|c| c.is_ascii_alphanumeric() || b".+-".contains(c)).count();
    let text = str::from_utf8(&cursor.rest()[..length]).ok()?;
    cursor.skip(text.as_bytes());
    if let Some(own_bits) = text.strip_prefix("f0x") {
        return u128::from_str_radix(own_bits, 16).ok().filter(|&bits| bits <= ty.mask());
    }
    let bits = match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => text.parse::<f64>().ok()?.to_bits(),
    };
    let value = f64::from_bits(bits);
    Some(match ty {
        Type::F64 => bits.into(),
        // A conversion would quieten a signalling NaN.
        _ if value.is_nan() => (bits >> 63 << 31 | 0x7F80_0000 | bits >> 29 & 0x7F_FFFF).into(),
        _ => (value as f32).to_bits().into(),
    })
}

impl<'a> Reader<'a> {
    /// Reads a constant of type `ty` that lies `offset` bytes into the sink's value.
    pub(crate) fn parse_constant(
        &mut self,
        cursor: &mut Cursor<'a>,
        ty: TypeId,
        offset: u64,
        sink: &mut Sink,
    ) -> Result<()> {
        let at = *cursor;
        if let Some(scalar_type) = ty.scalar() {
            let scalar = self.parse_scalar(cursor, scalar_type, 0)?;
            return sink.put(scalar_type, offset, scalar, &at);
        }
        let is_initialiser = matches!(sink, Sink::Initialiser(_));
        let fill = match cursor.word() {
            b"zeroinitializer" | b"undef" | b"poison" if is_initialiser => return Ok(()),
            b"zeroinitializer" => Scalar::Bits(0),
            b"undef" | b"poison" => Scalar::Undef,
            _ if is_initialiser && self.types(&at).is_bit_packed(ty) => {
                return Err(at.unsupported("a vector of odd-sized lanes in a global"));
            }
            b"splat" => {
                cursor.expect(b'(')?;
                let (lane, scalar) = self.parse_typed_scalar(cursor, 0)?;
                cursor.expect(b')')?;
                if self.types(&at).lane(ty) != Some(lane) {
                    return Err(at.error("`splat` needs a vector of its operand's type"));
                }
                scalar
            }
            b"c" => return self.parse_string_constant(cursor, ty, offset, sink),
            [] => return self.parse_members(cursor, ty, offset, sink),
            _ => return Err(at.unsupported(format!("this constant of type `{}`", self.types(&at).name(ty)))),
        };
        let leaves = self.types(&at).leaves(ty, &at)?;
        leaves.into_iter().try_for_each(|(leaf, inner)| sink.put(leaf, offset.wrapping_add(inner), fill, &at))
    }

    fn parse_string_constant(
        &self,
        cursor: &mut Cursor<'a>,
        ty: TypeId,
        offset: u64,
        sink: &mut Sink,
    ) -> Result<()> {
        let at = *cursor;
        let bytes = unescape(cursor.string()?);
        if self.types(&at).layout(ty).kind != Kind::Array(TypeId::I8, bytes.len() as u64) {
            return Err(at.error(format!(
                "a string of {} bytes is no `{}`",
                bytes.len(),
                self.types(&at).name(ty)
            )));
        }
        match sink {
            Sink::Initialiser(global) => write_bytes(global, offset, &bytes, &at),
            Sink::Operand(_) => {
                bytes.iter().try_for_each(|&byte| sink.put(Type::I8, 0, Scalar::Bits(byte.into()), &at))
            }
        }
    }

    fn parse_members(
        &mut self,
        cursor: &mut Cursor<'a>,
        ty: TypeId,
        offset: u64,
        sink: &mut Sink,
    ) -> Result<()> {
        let (open, close): (&[u8], &[u8]) = match self.types(cursor).layout(ty).kind {
            Kind::Array(..) => (b"[", b"]"),
            Kind::Vector(..) => (b"<", b">"),
            Kind::Struct { packed: false, .. } => (b"{", b"}"),
            Kind::Struct { packed: true, .. } => (b"<{", b"}>"),
            _ => return Err(cursor.unsupported(format!("a value of type `{}`", self.types(cursor).name(ty)))),
        };
        open.iter().try_for_each(|&byte| cursor.expect(byte))?;
        for index in 0.. {
            let Some(member) = self.types(cursor).member(ty, index) else { break };
            if index > 0 {
                cursor.expect(b',')?;
            }
            let at = *cursor;
            if self.parse_type(cursor)? != member.ty {
                return Err(at.expected(&format!("`{}`", self.types(&at).name(member.ty))));
            }
            self.parse_constant(cursor, member.ty, offset.wrapping_add(member.offset), sink)?;
        }
        close.iter().try_for_each(|&byte| cursor.expect(byte))
    }

    fn parse_scalar_type(&mut self, cursor: &mut Cursor<'a>) -> Result<Type> {
        let at = *cursor;
        self.parse_type(cursor)?
            .scalar()
            .ok_or_else(|| at.unsupported("a constant expression that is not a scalar"))
    }

    fn parse_typed_scalar(&mut self, cursor: &mut Cursor<'a>, depth: usize) -> Result<(Type, Scalar)> {
        let ty = self.parse_scalar_type(cursor)?;
        Ok((ty, self.parse_scalar(cursor, ty, depth)?))
    }

    pub(crate) fn parse_scalar(&mut self, cursor: &mut Cursor<'a>, ty: Type, depth: usize) -> Result<Scalar> {
        let at = *cursor;
        let mismatch = || at.expected(&format!("a value of type `{ty}`"));
        let word = cursor.peek_word();
        let scalar = match word {
            [] if cursor.peek() == b'@' && ty.is_ptr() => {
                return Ok(Scalar::Address(self.address_of(cursor)?, 0));
            }
            b"undef" | b"poison" => Scalar::Undef,
            b"zeroinitializer" => Scalar::Bits(0),
            b"null" if ty.is_ptr() => Scalar::Bits(0),
            b"true" | b"false" if ty == Type::I1 => Scalar::Bits((word == b"true").into()),
            _ if ty.is_float() && word != b"bitcast" => {
                return parse_float(cursor, ty).map(Scalar::Bits).ok_or_else(mismatch);
            }
            [b'0', b'x', b'H' | b'R', hex @ ..] if ty == Type::I16 => Scalar::Bits(
                u16::from_str_radix(&String::from_utf8_lossy(hex), 16).map_err(|_| mismatch())?.into(),
            ),
            [b'0'..=b'9' | b'-', ..] if ty.is_int() => {
                Scalar::Bits(parse_integer(word).ok_or_else(mismatch)? & ty.mask())
            }
            [b'u', b'0', b'x', hex @ ..] if ty.is_int() => {
                let bits = u128::from_str_radix(&String::from_utf8_lossy(hex), 16).map_err(|_| mismatch())?;
                Scalar::Bits(bits & ty.mask())
            }
            _ if depth > MAX_NESTING => {
                return Err(at.error(format!("constants nest more than {MAX_NESTING} deep")));
            }
            [b'a'..=b'z', ..]
                if is_value_word(word) && !matches!(word, b"null" | b"true" | b"false" | b"c") =>
            {
                return self.parse_expression(cursor, ty, depth + 1);
            }
            _ => return Err(mismatch()),
        };
        cursor.skip(word);
        Ok(scalar)
    }

    fn parse_expression(&mut self, cursor: &mut Cursor<'a>, ty: Type, depth: usize) -> Result<Scalar> {
        use Scalar::{Address, Bits, Relative, Undef};
        let at = *cursor;
        let operation = cursor.word();
        let unsupported =
            || at.unsupported(format!("this constant `{}` expression", operation.escape_ascii()));
        if let b"dso_local_equivalent" | b"no_cfi" = operation {
            return self.parse_scalar(cursor, ty, depth);
        }
        while let word @ (b"inbounds" | b"nuw" | b"nsw" | b"nusw" | b"exact" | b"inrange") =
            cursor.peek_word()
        {
            cursor.skip_attribute(word)?;
        }
        if let b"icmp" | b"select" | b"blockaddress" | b"splat" | b"none" = operation {
            return Err(unsupported());
        }
        cursor.expect(b'(')?;
        let pointee = if operation == b"getelementptr" { Some(self.parse_type(cursor)?) } else { None };
        if pointee.is_some() {
            cursor.expect(b',')?;
        }
        let start = *cursor;
        let from = self.parse_scalar_type(cursor)?;
        let window = window_between(&start, cursor);
        let left = self.parse_scalar(cursor, from, depth)?;
        let result = if let Some(pointee) = pointee {
            match (left, self.parse_constant_indices(cursor, pointee, depth)?) {
                _ if from != ty || !ty.is_ptr() => {
                    return Err(at.error(format!("this is not of type `{ty}`")));
                }
                (Address(symbol, addend), offset) => Address(symbol, addend.wrapping_add(offset)),
                (Bits(bits), offset) => Bits(bits.wrapping_add(offset as u128)),
                _ => Undef,
            }
        } else if cursor.eat_word("to") {
            if self.parse_scalar_type(cursor)? != ty {
                return Err(at.error(format!("this is not of type `{ty}`")));
            }
            match (operation, left) {
                (b"sext", Bits(bits)) => Bits(from.signed(bits) as u128),
                (_, Address(symbol, addend)) if let (Some(space), true) = (window, ty.is_int()) => {
                    Scalar::InWindow(space, symbol, addend)
                }
                (b"trunc", Scalar::InWindow(..)) => left,
                (_, Scalar::InWindow(..)) => return Err(unsupported()),
                (_, Address(..)) if ty.is_ptr() || ty == Type::I64 => left,
                (_, Address(..)) => return Err(unsupported()),
                _ => left,
            }
        } else {
            cursor.expect(b',')?;
            match (operation, left, self.parse_typed_scalar(cursor, depth)?.1) {
                _ if from != ty || !ty.is_int() => {
                    return Err(at.error(format!("this is not of type `{ty}`")));
                }
                (b"add", Bits(a), Bits(b)) => Bits(a.wrapping_add(b)),
                (b"sub", Bits(a), Bits(b)) => Bits(a.wrapping_sub(b)),
                (b"mul", Bits(a), Bits(b)) => Bits(a.wrapping_mul(b)),
                (b"xor", Bits(a), Bits(b)) => Bits(a ^ b),
                (b"add", Address(symbol, a), Bits(b)) => Address(symbol, a.wrapping_add(b as i64)),
                (b"sub", Address(symbol, a), Bits(b)) => Address(symbol, a.wrapping_sub(b as i64)),
                (b"sub", Address(x, a), Address(y, b)) if x == y => Bits(a.wrapping_sub(b) as u128),
                (b"sub", Address(symbol, a), Address(table, 0)) if Some(table) == self.initialising => {
                    Relative(symbol, a)
                }
                _ => return Err(unsupported()),
            }
        };
        cursor.expect(b')')?;
        Ok(if let Bits(bits) = result { Bits(bits & ty.mask()) } else { result })
    }

    /// The byte offset that the indices of a constant `getelementptr` add up to.
    fn parse_constant_indices(
        &mut self,
        cursor: &mut Cursor<'a>,
        pointee: TypeId,
        depth: usize,
    ) -> Result<i64> {
        let mut walk = IndexWalk::new(pointee);
        let mut offset = 0_i64;
        while cursor.eat(b',') {
            cursor.eat_word("inrange");
            let at = *cursor;
            let (ty, Scalar::Bits(bits)) = self.parse_typed_scalar(cursor, depth)? else {
                return Err(at.unsupported("a constant index that is not a number"));
            };
            let index = ty.signed(bits) as i64;
            offset = offset.wrapping_add(match walk.step(self, Some(index), &at)? {
                Step::Field(bytes) => bytes as i64,
                Step::Stride(bytes) => index.wrapping_mul(bytes as i64),
            });
        }
        Ok(offset)
    }
}

/// Follows the indices of a `getelementptr` through its type.
pub(crate) struct IndexWalk {
    ty: TypeId,
    is_first: bool,
}

/// What one index adds to an address.
pub(crate) enum Step {
    /// This many bytes.
    Field(u64),
    /// The index times this many bytes.
    Stride(u64),
}

impl IndexWalk {
    pub(crate) fn new(pointee: TypeId) -> Self {
        Self { ty: pointee, is_first: true }
    }

    #[inline]
    pub(crate) fn step(&mut self, reader: &Reader, constant: Option<i64>, at: &Cursor) -> Result<Step> {
        let types = reader.types(at);
        if !std::mem::take(&mut self.is_first) {
            if let Kind::Array(element, _) | Kind::Vector(element, _) = types.layout(self.ty).kind {
                self.ty = element;
            } else {
                let member = constant.and_then(|index| types.member(self.ty, index as u64));
                let member =
                    member.ok_or_else(|| at.error(format!("`{}` has no such field", types.name(self.ty))))?;
                self.ty = member.ty;
                return Ok(Step::Field(member.offset));
            }
        }
        types.size(self.ty, at).map(Step::Stride)
    }
}
