//! LLVM's types: parsing, interning, layout, and flattening into scalars.
//!
//! A typed pointer such as `i32*` is read as `ptr`, so two types are equal exactly when their ids are.

use crate::cursor::{Cursor, parse_decimal};
use crate::error::Result;
use crate::linker::Reader;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;
use warpsmith_ir::{Align, HalfFormat, Type};

/// How deeply types and constants may nest, which bounds the reader's recursion.
pub(crate) const MAX_NESTING: usize = 200;
/// The most scalars that one value may flatten into. Front ends copy larger ones with `memcpy`.
const MAX_LEAVES: u64 = 16_384;
/// No type may be larger, so that sums of offsets cannot overflow.
const MAX_SIZE_BYTES: u64 = 1 << 62;

/// An interned type. Ids 1 to 128 are the integers of that width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeId(u32);

impl TypeId {
    pub(crate) const VOID: Self = Self(0);
    pub(crate) const I1: Self = Self(1);
    pub(crate) const I8: Self = Self(8);
    pub(crate) const F32: Self = Self(129);
    pub(crate) const F64: Self = Self(130);
    /// Every pointer is a generic one, as the back end infers address spaces.
    pub(crate) const PTR: Self = Self(131);
    /// These two are held as `i16`.
    const HALF: Self = Self(132);
    const BFLOAT: Self = Self(133);
    const FIRST_COMPOSITE: u32 = Self::BFLOAT.0 + 1;

    #[inline]
    pub(crate) fn scalar(self) -> Option<Type> {
        match self.0 {
            1..=128 => Some(Type::Int(self.0 as u8)),
            129 => Some(Type::F32),
            130 => Some(Type::F64),
            131 => Some(Type::PTR),
            132 | 133 => Some(Type::I16),
            _ => None,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Void,
    Scalar(Type),
    Array(TypeId, u64),
    Vector(TypeId, u64),
    Struct {
        fields: Rc<[TypeId]>,
        packed: bool,
    },
    /// What stands before the callee in a call with an explicit signature.
    Function {
        result: TypeId,
    },
    /// A type whose values we cannot hold, with its size if it has one.
    Foreign(Rc<str>, Option<u64>),
}

pub(crate) struct Layout {
    pub(crate) kind: Kind,
    /// The distance between array elements; `None` for a type with no size.
    pub(crate) size_bytes: Option<u64>,
    pub(crate) align: Align,
    /// How many scalars a value flattens into; saturates.
    pub(crate) leaf_count: u64,
    /// For each field of a struct, its byte offset and the index of its first scalar.
    fields: Vec<(u64, u64)>,
    depth: usize,
}

/// The scalars of a value, each with its byte offset.
pub(crate) type Leaves = SmallVec<[(Type, u64); 4]>;

/// The types of one module.
pub(crate) struct Types {
    layouts: Vec<Layout>,
    ids: FxHashMap<Kind, TypeId>,
}

/// One field or element of an aggregate.
pub(crate) struct Member {
    pub(crate) ty: TypeId,
    pub(crate) offset: u64,
    pub(crate) first_leaf: u64,
}

impl Types {
    pub(crate) fn new(has_narrow_i128: bool) -> Self {
        let max_align = if has_narrow_i128 { Align::of(Type::I64) } else { Align::of(Type::I128) };
        let layout = |id| {
            let scalar = TypeId(id).scalar();
            let align = scalar.map_or(Align::ONE, Align::of).min(max_align);
            Layout {
                kind: scalar.map_or(Kind::Void, Kind::Scalar),
                size_bytes: scalar.map(|ty| ty.bytes().next_multiple_of(align.bytes()).into()),
                align,
                leaf_count: scalar.is_some().into(),
                fields: Vec::new(),
                depth: 0,
            }
        };
        Self { layouts: (0..TypeId::FIRST_COMPOSITE).map(layout).collect(), ids: FxHashMap::default() }
    }

    #[inline]
    pub(crate) fn layout(&self, ty: TypeId) -> &Layout {
        &self.layouts[ty.0 as usize]
    }

    #[inline]
    pub(crate) fn size(&self, ty: TypeId, at: &Cursor) -> Result<u64> {
        self.layout(ty)
            .size_bytes
            .ok_or_else(|| at.error(format!("`{}` has no size, or is too large", self.name(ty))))
    }

    pub(crate) fn intern(&mut self, kind: Kind) -> TypeId {
        if let Some(&id) = self.ids.get(&kind) {
            return id;
        }
        let id = TypeId(self.layouts.len() as u32);
        self.layouts.push(self.lay_out(kind.clone()));
        self.ids.insert(kind, id);
        id
    }

    fn lay_out(&self, kind: Kind) -> Layout {
        let natural =
            |size: u64| Align::new(size.clamp(1, 1 << 30).next_power_of_two()).unwrap_or(Align::ONE);
        let mut layout =
            Layout { kind, size_bytes: None, align: Align::ONE, leaf_count: 1, fields: Vec::new(), depth: 0 };
        match &layout.kind {
            &Kind::Array(element, count) | &Kind::Vector(element, count) => {
                let inner = self.layout(element);
                (layout.align, layout.depth) = (inner.align, inner.depth + 1);
                layout.leaf_count = inner.leaf_count.saturating_mul(count);
                layout.size_bytes = inner.size_bytes.and_then(|size| size.checked_mul(count));
                if let (Kind::Vector(..), Some(lane)) = (&layout.kind, element.scalar()) {
                    layout.align = natural(count.saturating_mul(lane.bits().into()).div_ceil(8));
                    layout.size_bytes = Some(layout.align.bytes().into());
                }
            }
            Kind::Struct { fields, packed } => {
                let mut end = Some(0_u64);
                layout.leaf_count = 0;
                for inner in fields.iter().map(|&field| self.layout(field)) {
                    let align = if *packed { Align::ONE } else { inner.align };
                    let offset = end.and_then(|end| end.checked_next_multiple_of(align.bytes().into()));
                    layout.fields.push((offset.unwrap_or(0), layout.leaf_count));
                    end = offset.zip(inner.size_bytes).and_then(|(offset, size)| offset.checked_add(size));
                    layout.leaf_count = layout.leaf_count.saturating_add(inner.leaf_count);
                    (layout.align, layout.depth) =
                        (layout.align.max(align), layout.depth.max(inner.depth + 1));
                }
                layout.size_bytes =
                    end.and_then(|end| end.checked_next_multiple_of(layout.align.bytes().into()));
            }
            &Kind::Foreign(_, size) => {
                (layout.size_bytes, layout.align) = (size, natural(size.unwrap_or(1).min(16)))
            }
            Kind::Void | Kind::Scalar(_) | Kind::Function { .. } => {}
        }
        layout.size_bytes = layout.size_bytes.filter(|&size| size <= MAX_SIZE_BYTES);
        layout
    }

    pub(crate) fn member_count(&self, ty: TypeId) -> Option<u64> {
        match &self.layout(ty).kind {
            Kind::Array(_, count) | Kind::Vector(_, count) => Some(*count),
            Kind::Struct { fields, .. } => Some(fields.len() as u64),
            _ => None,
        }
    }

    pub(crate) fn member(&self, ty: TypeId, index: u64) -> Option<Member> {
        let layout = self.layout(ty);
        match &layout.kind {
            &Kind::Array(ty, count) | &Kind::Vector(ty, count) if index < count => {
                let element = self.layout(ty);
                let offset = index.wrapping_mul(element.size_bytes.unwrap_or(0));
                Some(Member { ty, offset, first_leaf: index.saturating_mul(element.leaf_count) })
            }
            Kind::Struct { fields, .. } => {
                let &(offset, first_leaf) = layout.fields.get(index as usize)?;
                Some(Member { ty: fields[index as usize], offset, first_leaf })
            }
            _ => None,
        }
    }

    /// The type of a vector's lanes, or of a scalar itself.
    #[inline]
    pub(crate) fn lane(&self, ty: TypeId) -> Option<Type> {
        ty.scalar().or_else(|| match self.layout(ty).kind {
            Kind::Vector(lane, _) => lane.scalar(),
            _ => None,
        })
    }

    /// The format of a 16-bit float, or of the lanes of a vector of them.
    #[inline]
    pub(crate) fn half_format(&self, ty: TypeId) -> Option<HalfFormat> {
        match if let Kind::Vector(lane, _) = self.layout(ty).kind { lane } else { ty } {
            TypeId::HALF => Some(HalfFormat::F16),
            TypeId::BFLOAT => Some(HalfFormat::BF16),
            _ => None,
        }
    }

    /// The type with as many lanes as `shape`, each a `lane`.
    #[inline]
    pub(crate) fn with_lane(&mut self, shape: TypeId, lane: TypeId) -> TypeId {
        match self.layout(shape).kind {
            Kind::Vector(_, count) => self.intern(Kind::Vector(lane, count)),
            _ => lane,
        }
    }

    /// Whether this is a vector whose lanes lie bit by bit in memory, as in `<8 x i1>`.
    pub(crate) fn is_bit_packed(&self, ty: TypeId) -> bool {
        matches!(self.layout(ty).kind, Kind::Vector(..))
            && self.lane(ty).is_some_and(|lane| lane.bits() < 8 || !lane.bits().is_power_of_two())
    }

    #[inline]
    pub(crate) fn leaves(&self, ty: TypeId, at: &Cursor) -> Result<Leaves> {
        let mut leaves = Leaves::new();
        match ty.scalar() {
            Some(scalar) => leaves.push((scalar, 0)),
            None if self.layout(ty).leaf_count > MAX_LEAVES => {
                return Err(at.unsupported(format!("a value of more than {MAX_LEAVES} scalars")));
            }
            None => self.push_leaves(ty, 0, false, &mut leaves, at)?,
        }
        Ok(leaves)
    }

    fn push_leaves(
        &self,
        ty: TypeId,
        offset: u64,
        nested: bool,
        leaves: &mut Leaves,
        at: &Cursor,
    ) -> Result<()> {
        match (ty.scalar(), self.member_count(ty)) {
            _ if self.layout(ty).leaf_count == 0 => {}
            (Some(scalar), _) => leaves.push((scalar, offset)),
            // Inside an aggregate, the lanes of a bit-packed vector would get wrong offsets.
            (_, Some(count)) if !(nested && self.is_bit_packed(ty)) => {
                for member in (0..count).filter_map(|index| self.member(ty, index)) {
                    self.push_leaves(member.ty, offset.wrapping_add(member.offset), true, leaves, at)?;
                }
            }
            _ => return Err(at.unsupported(format!("a value of type `{}`", self.name(ty)))),
        }
        Ok(())
    }

    /// The type as LLVM writes it, with inner aggregates left out.
    pub(crate) fn name(&self, ty: TypeId) -> String {
        let inner = |ty| if self.layout(ty).depth == 0 { self.name(ty) } else { "…".to_owned() };
        match &self.layout(ty).kind {
            _ if ty == TypeId::HALF => "half".to_owned(),
            _ if ty == TypeId::BFLOAT => "bfloat".to_owned(),
            Kind::Void => "void".to_owned(),
            Kind::Scalar(Type::F32) => "float".to_owned(),
            Kind::Scalar(Type::F64) => "double".to_owned(),
            Kind::Scalar(scalar) => scalar.to_string(),
            &Kind::Array(element, count) => format!("[{count} x {}]", inner(element)),
            &Kind::Vector(element, count) => format!("<{count} x {}>", inner(element)),
            Kind::Struct { fields, .. } => {
                format!("{{ {} }}", fields.iter().map(|&field| inner(field)).collect::<Vec<_>>().join(", "))
            }
            Kind::Function { .. } => "function".to_owned(),
            Kind::Foreign(name, _) => name.to_string(),
        }
    }
}

/// The size of a built-in type that we cannot compute with: `None` if it is not one, `Some(None)` if it has none.
fn foreign_size(word: &[u8]) -> Option<Option<u64>> {
    match word {
        b"x86_mmx" => Some(Some(8)),
        b"fp128" | b"x86_fp80" | b"ppc_fp128" => Some(Some(16)),
        b"label" | b"metadata" | b"token" | b"opaque" | b"x86_amx" => Some(None),
        [b'i', digits @ ..] => {
            parse_decimal(digits).filter(|&bits| bits > 0).map(|bits| Some(bits.div_ceil(128) * 16))
        }
        _ => None,
    }
}

#[inline]
pub(crate) fn is_type_word(word: &[u8]) -> bool {
    matches!(word, [b'i', b'0'..=b'9', ..] | b"ptr" | b"void" | b"float" | b"double" | b"half" | b"bfloat")
        || foreign_size(word).is_some()
}

/// Reads `addrspace(N)` if it is next.
#[inline]
pub(crate) fn address_space(cursor: &mut Cursor) -> Result<u64> {
    if cursor.peek() != b'a' || !cursor.eat_word("addrspace") {
        return Ok(0);
    }
    cursor.expect(b'(')?;
    let number = cursor.number()?;
    cursor.expect(b')').map(|()| number)
}

/// If the type that is written between two cursors is a pointer into a window, whose addresses as integers are not
/// generic ones, that window.
pub(crate) fn window_between(start: &Cursor, end: &Cursor) -> Option<warpsmith_ir::Space> {
    use warpsmith_ir::Space;
    let text = start.text[start.position..end.position].trim_ascii_end();
    let (_, number) = text.strip_suffix(b"*").unwrap_or(text).strip_suffix(b")")?.split_last_chunk::<11>()?;
    match number {
        b"addrspace(3" => Some(Space::Shared),
        b"addrspace(4" => Some(Space::Const),
        b"addrspace(5" => Some(Space::Local),
        _ => None,
    }
}

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn types(&self, cursor: &Cursor) -> &Types {
        &self.units[cursor.unit].types
    }

    #[inline]
    pub(crate) fn parse_type(&mut self, cursor: &mut Cursor<'a>) -> Result<TypeId> {
        let (ty, length) = match cursor.rest() {
            [b'p', b't', b'r', b' ', b'%' | b'@', ..] | [b'p', b't', b'r', b',', ..] => (TypeId::PTR, 3),
            [b'i', b'6', b'4', b' ', b'%' | b'0'..=b'9', ..] | [b'i', b'6', b'4', b',', ..] => {
                (TypeId(64), 3)
            }
            [b'i', b'3', b'2', b' ', b'%' | b'0'..=b'9', ..] | [b'i', b'3', b'2', b',', ..] => {
                (TypeId(32), 3)
            }
            _ => return self.parse_nested_type(cursor, 0),
        };
        cursor.advance_to(cursor.position + length);
        Ok(ty)
    }

    fn parse_nested_type(&mut self, cursor: &mut Cursor<'a>, depth: usize) -> Result<TypeId> {
        let at = *cursor;
        let too_deep = || at.error(format!("types nest more than {MAX_NESTING} deep"));
        if depth > MAX_NESTING {
            return Err(too_deep());
        }
        let mut ty = match cursor.peek() {
            b'%' => self.parse_named_type(cursor, depth)?,
            b'[' | b'<' | b'{' => {
                let kind = self.parse_aggregate_type(cursor, depth + 1)?;
                let types = &mut self.units[at.unit].types;
                let ty = types.intern(kind);
                if types.layout(ty).depth > MAX_NESTING {
                    return Err(too_deep());
                }
                ty
            }
            _ => match cursor.word() {
                b"ptr" => address_space(cursor).map(|_| TypeId::PTR)?,
                b"void" => TypeId::VOID,
                b"float" => TypeId::F32,
                b"double" => TypeId::F64,
                b"half" => TypeId::HALF,
                b"bfloat" => TypeId::BFLOAT,
                [b'i', digits @ ..] if let Some(bits @ 1..=128) = parse_decimal(digits) => {
                    TypeId(bits as u32)
                }
                word => {
                    let size = foreign_size(word).ok_or_else(|| at.expected("a type"))?;
                    self.units[at.unit]
                        .types
                        .intern(Kind::Foreign(String::from_utf8_lossy(word).into(), size))
                }
            },
        };
        loop {
            match cursor.peek() {
                b'(' => {
                    cursor.skip_group()?;
                    ty = self.units[at.unit].types.intern(Kind::Function { result: ty });
                }
                b'*' | b'a' if is_pointer_suffix(*cursor) => {
                    address_space(cursor)?;
                    ty = TypeId::PTR;
                    cursor.expect(b'*')?;
                }
                _ => return Ok(ty),
            }
        }
    }

    fn parse_named_type(&mut self, cursor: &mut Cursor<'a>, depth: usize) -> Result<TypeId> {
        let at = *cursor;
        let name = cursor.name(b'%')?;
        let unit = &mut self.units[at.unit];
        if let Some(&ty) = unit.named_types.get(name) {
            return Ok(ty);
        }
        let undefined = || at.error(format!("the type `%{}` is not defined", name.escape_ascii()));
        let mut definition = at.at(*unit.index.types.get(name).ok_or_else(undefined)?);
        if is_pointer_suffix(*cursor) {
            return Ok(TypeId::VOID);
        }
        definition.expect_word("type")?;
        // While it is being defined a type has no size, which ends cycles.
        let incomplete = unit.types.intern(Kind::Foreign("a type that contains itself".into(), None));
        unit.named_types.insert(name, incomplete);
        let ty = self.parse_nested_type(&mut definition, depth + 1);
        let named_types = &mut self.units[at.unit].named_types;
        named_types.remove(name);
        ty.inspect(|&ty| _ = named_types.insert(name, ty))
    }

    fn parse_aggregate_type(&mut self, cursor: &mut Cursor<'a>, depth: usize) -> Result<Kind> {
        let at = *cursor;
        let is_array = cursor.eat(b'[');
        let is_angled = !is_array && cursor.eat(b'<');
        if !is_array && cursor.eat(b'{') {
            let mut fields = SmallVec::<[TypeId; 8]>::new();
            while !cursor.eat(b'}') {
                if !fields.is_empty() {
                    cursor.expect(b',')?;
                }
                fields.push(self.parse_nested_type(cursor, depth)?);
            }
            if is_angled {
                cursor.expect(b'>')?;
            }
            return Ok(Kind::Struct { fields: fields[..].into(), packed: is_angled });
        }
        if cursor.eat_word("vscale") {
            return Err(at.unsupported("a scalable vector"));
        }
        let count = cursor.number()?;
        cursor.expect_word("x")?;
        let element = self.parse_nested_type(cursor, depth)?;
        cursor.expect(if is_array { b']' } else { b'>' })?;
        if is_array {
            return Ok(Kind::Array(element, count));
        }
        if !(1..=MAX_LEAVES).contains(&count)
            || self.types(&at).layout(element).depth > 0
            || element == TypeId::VOID
        {
            return Err(at.error(format!("a vector has 1 to {MAX_LEAVES} lanes, each a scalar")));
        }
        Ok(Kind::Vector(element, count))
    }
}

fn is_pointer_suffix(cursor: Cursor) -> bool {
    cursor.peek() == b'*'
        || cursor.rest().starts_with(b"addrspace(") && {
            let mut after = cursor;
            address_space(&mut after).is_ok() && after.peek() == b'*'
        }
}
