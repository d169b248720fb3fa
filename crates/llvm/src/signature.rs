//! The first line of a function: its types, parameter attributes and function attributes.

use crate::constant::is_value_word;
use crate::cursor::{Cursor, parse_decimal};
use crate::error::Result;
use crate::global::parse_align;
use crate::index::SymbolKind;
use crate::linker::{Reader, SymbolId};
use crate::types::{TypeId, is_type_word};
use warpsmith_ir::{Align, Header, Inline, Kernel, Param, Type};

pub(crate) struct Signature<'a> {
    pub(crate) result: TypeId,
    pub(crate) parameters: Vec<Parameter<'a>>,
    pub(crate) is_variadic: bool,
    pub(crate) attributes: Attributes,
    /// The number of its `DISubprogram`.
    pub(crate) subprogram: Option<u64>,
    /// Just inside the body's opening brace.
    pub(crate) body: usize,
}

pub(crate) struct Parameter<'a> {
    pub(crate) ty: TypeId,
    /// Empty if it has none.
    pub(crate) name: &'a [u8],
    /// What a pointer's attributes promise.
    pub(crate) promises: Param,
    /// The pointer is to a copy, of this size, that belongs to the callee.
    pub(crate) by_value_bytes: Option<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Attributes {
    pub(crate) inline: Inline,
    pub(crate) no_return: bool,
    pub(crate) is_cold: bool,
    pub(crate) fast_math: bool,
    pub(crate) kernel: bool,
    pub(crate) max_threads: Option<u32>,
    min_blocks: Option<u32>,
    max_registers: Option<u32>,
}

impl Attributes {
    const NONE: Self = Self {
        inline: Inline::Auto,
        no_return: false,
        is_cold: false,
        fast_math: false,
        kernel: false,
        max_threads: None,
        min_blocks: None,
        max_registers: None,
    };

    fn merge(&mut self, other: Self) {
        if other.inline != Inline::Auto {
            self.inline = other.inline;
        }
        self.no_return |= other.no_return;
        self.is_cold |= other.is_cold;
        self.kernel |= other.kernel;
        self.max_threads = self.max_threads.or(other.max_threads);
        self.limit_registers(other.min_blocks.map(u64::from), other.max_registers.map(u64::from));
    }

    /// Zero asks for nothing, and no thread has more than 255 registers.
    pub(crate) fn limit_registers(&mut self, min_blocks: Option<u64>, max_registers: Option<u64>) {
        let bounded =
            |limit: Option<u64>| limit.filter(|&limit| limit > 0).map(|limit| limit.min(255) as u32);
        self.min_blocks = self.min_blocks.or(bounded(min_blocks));
        self.max_registers = self.max_registers.or(bounded(max_registers));
    }

    /// Reads one attribute; those that we do not know change nothing.
    fn parse_one(&mut self, cursor: &mut Cursor) -> Result<()> {
        if cursor.peek() == b'"' {
            let key = cursor.string()?;
            let at = *cursor;
            let value = if cursor.eat(b'=') { cursor.string()? } else { b"" };
            if let b"nvvm.maxntid" | b"nvvm.reqntid" = key {
                let product =
                    |product: u64, part: &[u8]| product.checked_mul(parse_decimal(part.trim_ascii())?);
                self.max_threads =
                    Some(thread_bound(value.split(|&byte| byte == b',').try_fold(1, product), &at)?);
            }
            let number_if = |name: &[u8]| (key == name).then(|| parse_decimal(value)).flatten();
            self.limit_registers(number_if(b"nvvm.minctasm"), number_if(b"nvvm.maxnreg"));
            self.kernel |= key == b"nvvm.kernel";
            return Ok(());
        }
        match cursor.peek_word() {
            b"alwaysinline" => self.inline = Inline::Always,
            b"inlinehint" if self.inline == Inline::Auto => self.inline = Inline::Hint,
            b"noinline" => self.inline = Inline::Never,
            // clang marks every function `noinline optnone` at -O0, whatever the source says.
            b"optnone" if self.inline == Inline::Never => self.inline = Inline::Auto,
            b"noreturn" => self.no_return = true,
            b"cold" => self.is_cold = true,
            _ => {}
        }
        cursor.skip_group()
    }
}

pub(crate) fn thread_bound(threads: Option<u64>, at: &Cursor) -> Result<u32> {
    let bound = threads.filter(|threads| (1..=1024).contains(threads));
    bound.map(|threads| threads as u32).ok_or_else(|| at.error("a block has 1 to 1024 threads"))
}

/// Steps over linkage, calling convention, flags and attributes up to a result type.
/// True if the convention is that of a kernel.
#[inline]
pub(crate) fn skip_to_result_type(cursor: &mut Cursor) -> Result<bool> {
    let mut is_kernel = false;
    loop {
        match cursor.peek_word() {
            // A declaration's metadata comes first.
            [] if cursor.peek() == b'!' => (0..4).try_for_each(|_| cursor.skip_group())?,
            word if word.is_empty() || is_type_word(word) => return Ok(is_kernel),
            word => {
                is_kernel |= word == b"ptx_kernel";
                cursor.skip_attribute(word)?;
            }
        }
    }
}

/// Steps over the attributes between an argument's type and its value.
#[inline]
pub(crate) fn skip_argument_attributes(cursor: &mut Cursor) -> Result<()> {
    while cursor.peek().is_ascii_lowercase() {
        match cursor.peek_word() {
            word @ b"align" => {
                cursor.skip(word);
                cursor.skip_group()?;
            }
            word if is_value_word(word) => break,
            word => cursor.skip_attribute(word)?,
        }
    }
    Ok(())
}

impl<'a> Reader<'a> {
    pub(crate) fn parse_signature(&mut self, id: SymbolId) -> Result<Signature<'a>> {
        let is_definition = self.symbol(id).kind == SymbolKind::Definition;
        let mut cursor = self.cursor_at(id);
        let kernel = skip_to_result_type(&mut cursor)?;
        let mut signature = Signature {
            result: self.parse_type(&mut cursor)?,
            parameters: Vec::new(),
            is_variadic: false,
            attributes: Attributes { kernel, ..Attributes::NONE },
            subprogram: None,
            body: 0,
        };
        cursor.name(b'@')?;
        cursor.expect(b'(')?;
        while !cursor.eat(b')') {
            if !signature.parameters.is_empty() {
                cursor.expect(b',')?;
            }
            if cursor.eat_word("...") {
                signature.is_variadic = true;
                cursor.expect(b')')?;
                break;
            }
            signature.parameters.push(self.parse_parameter(&mut cursor)?);
        }
        while if is_definition { cursor.peek() != b'{' } else { !cursor.starts_line() } {
            if cursor.eat(b'#') {
                signature.attributes.merge(self.attribute_group(&mut cursor)?);
            } else if cursor.eat_word("!dbg") {
                cursor.expect(b'!')?;
                signature.subprogram = Some(cursor.number()?);
            } else {
                signature.attributes.parse_one(&mut cursor)?;
            }
        }
        signature.body = cursor.position + 1;
        Ok(signature)
    }

    fn parse_parameter(&mut self, cursor: &mut Cursor<'a>) -> Result<Parameter<'a>> {
        let ty = self.parse_type(cursor)?;
        let mut parameter =
            Parameter { ty, name: b"", promises: Param::new(Type::PTR), by_value_bytes: None };
        let promises = &mut parameter.promises;
        let (mut natural_align, mut stated_align) = (Align::ONE, None);
        loop {
            let at = *cursor;
            match cursor.peek_word() {
                [] if cursor.peek() == b'"' || cursor.peek() == b'=' => cursor.skip_group()?,
                [] => break,
                word @ b"align" => {
                    cursor.skip(word);
                    stated_align = Some(parse_align(cursor)?);
                }
                word @ b"dereferenceable" => {
                    cursor.skip(word);
                    cursor.expect(b'(')?;
                    promises.dereferenceable_bytes = cursor.number()?;
                    promises.non_null |= promises.dereferenceable_bytes > 0 && ty == TypeId::PTR;
                    cursor.expect(b')')?;
                }
                word @ b"byval" => {
                    cursor.skip(word);
                    cursor.expect(b'(')?;
                    let pointee = self.parse_type(cursor)?;
                    cursor.expect(b')')?;
                    let size = u32::try_from(self.types(&at).size(pointee, &at)?).ok();
                    let size = size.filter(|_| ty.scalar().is_some_and(Type::is_ptr));
                    parameter.by_value_bytes =
                        Some(size.ok_or_else(|| at.unsupported("this `byval` parameter"))?);
                    natural_align = self.types(&at).layout(pointee).align;
                }
                b"inalloca" | b"preallocated" => {
                    return Err(at.unsupported("this way of passing a parameter"));
                }
                word => {
                    promises.no_alias |= word == b"noalias";
                    promises.non_null |= word == b"nonnull";
                    promises.read_only |= matches!(word, b"readonly" | b"readnone");
                    cursor.skip_attribute(word)?;
                }
            }
        }
        promises.align = stated_align.unwrap_or(natural_align);
        if cursor.peek() == b'%' {
            parameter.name = cursor.name(b'%')?;
        }
        Ok(parameter)
    }

    fn attribute_group(&mut self, cursor: &mut Cursor<'a>) -> Result<Attributes> {
        let number = cursor.number()?;
        let unit = &mut self.units[cursor.unit];
        if let Some(&attributes) = unit.attribute_groups.get(&number) {
            return Ok(attributes);
        }
        let mut attributes = Attributes::NONE;
        // Like LLVM, take a group that is not defined as empty: people paste functions without them.
        if let Some(position) = unit.index.attributes.get(number) {
            let mut group = cursor.at(position);
            group.expect(b'{')?;
            while !group.eat(b'}') {
                attributes.parse_one(&mut group)?;
            }
        }
        unit.attribute_groups.insert(number, attributes);
        Ok(attributes)
    }

    /// The header in our IR, with aggregates flattened. The caller gives it its name and linkage.
    pub(crate) fn header(&self, signature: &Signature, at: &Cursor) -> Result<Header> {
        let types = self.types(at);
        let attributes = signature.attributes;
        let mut header = Header::new(String::new(), &[], &[]);
        (header.inline, header.fast_math) = (attributes.inline, attributes.fast_math);
        header.results = types.leaves(signature.result, at)?.iter().map(|leaf| leaf.0).collect();
        header.params.reserve(signature.parameters.len());
        for parameter in &signature.parameters {
            let by_value = |bytes: u64, align| {
                let mut param = Param::new(Type::PTR);
                let bytes = u32::try_from(bytes).ok().filter(|&bytes| bytes > 0);
                param.by_value_bytes =
                    Some(bytes.ok_or_else(|| at.unsupported("a kernel parameter of this size"))?);
                param.align = align;
                Ok::<_, Box<_>>(param)
            };
            match (parameter.ty.scalar(), parameter.by_value_bytes) {
                (_, Some(bytes)) if attributes.kernel => {
                    header.params.push(by_value(bytes.into(), parameter.promises.align)?)
                }
                (None, _) if attributes.kernel => {
                    header
                        .params
                        .push(by_value(types.size(parameter.ty, at)?, types.layout(parameter.ty).align)?);
                }
                (Some(Type::PTR), None) => header.params.push(parameter.promises),
                _ => header
                    .params
                    .extend(types.leaves(parameter.ty, at)?.iter().map(|leaf| Param::new(leaf.0))),
            }
        }
        if signature.is_variadic {
            header.params.push(Param::new(Type::PTR));
        }
        if attributes.kernel {
            if signature.result != TypeId::VOID || signature.is_variadic {
                return Err(at.error("a kernel returns `void` and has a fixed number of parameters"));
            }
            let mut kernel = Kernel::default();
            kernel.max_threads = attributes.max_threads;
            (kernel.min_blocks, kernel.max_registers) = (attributes.min_blocks, attributes.max_registers);
            header.kernel = Some(kernel);
        }
        Ok(header)
    }
}
