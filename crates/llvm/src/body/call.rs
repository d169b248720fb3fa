//! Calls: of functions, through pointers, of intrinsics and of inline assembly.

use super::panic::PanicFunction;
use super::{Body, Flow, intrinsic, libdevice, x86};
use crate::cursor::to_text;
use crate::error::Result;
use crate::global::parse_align;
use crate::index::SymbolKind;
use crate::linker::{Reader, SymbolId};
use crate::signature::{skip_argument_attributes, skip_to_result_type};
use crate::types::{Kind, TypeId};
use smallvec::SmallVec;
use warpsmith_ir::{Align, FuncId, HalfFormat, Op, Type, Value, Values};

/// What a call of a symbol means.
#[derive(Clone, Copy)]
pub(crate) enum Callee<'a> {
    Function {
        id: FuncId,
        is_variadic: bool,
    },
    /// By its name without `llvm.` and without its types: `uadd.sat`.
    Intrinsic(&'a [u8]),
    Panic(PanicFunction),
}

/// The operands of a call, flattened.
#[derive(Default)]
pub(super) struct Arguments {
    pub(super) values: SmallVec<[Value; 8]>,
    /// The alignment of the first two, which matters to `memcpy` and its kin.
    pub(super) aligns: [Align; 2],
    /// How many scalars the first one has.
    pub(super) lanes: usize,
    /// The format of the first one, if it is of 16-bit floats.
    pub(super) half_format: Option<HalfFormat>,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn callee(&mut self, id: SymbolId) -> Result<Callee<'a>> {
        if let Some(callee) = self.units[id.unit].callees[id.index] {
            return Ok(callee);
        }
        let callee = self.classify_callee(id)?;
        self.units[id.unit].callees[id.index] = Some(callee);
        Ok(callee)
    }

    fn classify_callee(&mut self, id: SymbolId) -> Result<Callee<'a>> {
        let name = self.symbol(id).name;
        if let Some(intrinsic) = intrinsic::base_name(name).or_else(|| x86::portable_equivalent(name)) {
            return Ok(Callee::Intrinsic(intrinsic));
        }
        let id = self.definition(id)?;
        if let Some(intrinsic) =
            libdevice::equivalent(name).filter(|_| self.symbol(id).kind == SymbolKind::Declaration)
        {
            return Ok(Callee::Intrinsic(intrinsic));
        }
        if self.symbol(id).kind == SymbolKind::Data {
            return Err(self.cursor_at(id).unsupported("a call of a global variable"));
        }
        let signature = self.parse_signature(id)?;
        if let Some(panic) = self.panic_function(id, &signature) {
            return Ok(Callee::Panic(panic));
        }
        let is_variadic = signature.is_variadic;
        let func = self.declare_function(id, signature)?;
        if self.module.functions[func].header.kernel.is_some() {
            return Err(self.cursor_at(id).unsupported("a call of a kernel"));
        }
        Ok(Callee::Function { id: func, is_variadic })
    }
}

impl<'a> Body<'_, 'a> {
    pub(super) fn call(&mut self, name: &'a [u8], is_invoke: bool) -> Result<Flow> {
        skip_to_result_type(&mut self.cursor)?;
        let type_start = self.cursor.position;
        let mut ty = self.parse_type()?;
        let mut is_variadic_type = false;
        if let Kind::Function { result } = self.types().layout(ty).kind {
            ty = result;
            is_variadic_type =
                self.cursor.text[type_start..self.cursor.position].trim_ascii_end().ends_with(b"...)");
        }
        let flow = match self.cursor.peek() {
            b'@' => {
                let symbol = self.reader.parse_symbol(&mut self.cursor)?;
                match self.reader.callee(symbol)? {
                    Callee::Panic(function) => return self.panic(function),
                    Callee::Intrinsic(intrinsic) => self.intrinsic(intrinsic, ty)?,
                    Callee::Function { id, is_variadic } => self.direct_call(id, is_variadic, ty)?,
                }
            }
            _ if self.cursor.eat_word("asm") => self.inline_assembly(ty)?,
            _ if is_variadic_type => return Err(self.start.unsupported("a variadic call through a pointer")),
            _ => {
                let callee = self.scalar_operand(TypeId::PTR, Type::PTR)?;
                let mut args = self.arguments(false)?.values;
                args.insert(0, callee);
                self.emit_call(Op::CallIndirect, &args, ty)?
            }
        };
        let (true, Flow::Value(ty, values)) = (is_invoke, &flow) else { return Ok(flow) };
        // Nothing unwinds on a GPU, so an `invoke` is a call and a jump.
        if !name.is_empty() {
            self.define(name, *ty, values)?;
        }
        self.cursor.expect_word("to")?;
        let next = self.parse_target()?;
        self.cursor.expect_word("unwind")?;
        self.parse_target()?;
        self.tail()?;
        self.jump(next)
    }

    /// Takes the arguments and all that follows them.
    pub(super) fn arguments(&mut self, wants_aligns: bool) -> Result<Arguments> {
        let mut args = Arguments::default();
        self.cursor.expect(b'(')?;
        let mut index = 0;
        while !self.cursor.eat(b')') {
            if index > 0 {
                self.cursor.expect(b',')?;
            }
            let ty = self.parse_type()?;
            let attributes = self.cursor;
            skip_argument_attributes(&mut self.cursor)?;
            if wants_aligns
                && index < 2
                && let text = &attributes.text[attributes.position..self.cursor.position]
                && let Some(offset) = text.windows(6).position(|window| window == b"align ")
            {
                args.aligns[index] = parse_align(&mut attributes.at(attributes.position + offset + 6))?;
            }
            match ty.scalar() {
                Some(scalar) => args.values.push(self.scalar_operand(ty, scalar)?),
                None => args.values.extend(self.operand(ty)?),
            }
            if index == 0 {
                (args.lanes, args.half_format) = (args.values.len(), self.types().half_format(ty));
            }
            index += 1;
        }
        // Function attributes and operand bundles, which share the line.
        while !matches!(self.cursor.peek(), b',' | b'%' | b'}')
            && !self.cursor.starts_line()
            && self.cursor.peek_word() != b"to"
        {
            self.cursor.skip_group()?;
        }
        if self.cursor.peek_word() == b"to" {
            self.locate_invoke();
        } else {
            self.tail()?;
        }
        Ok(args)
    }

    /// An `invoke` has its location on the line of its labels.
    fn locate_invoke(&mut self) {
        let start = self.start;
        if self.has_debug_info {
            self.start = self.cursor;
        }
        self.locate_unparsed();
        self.start = start;
    }

    fn direct_call(&mut self, callee: FuncId, is_variadic: bool, ty: TypeId) -> Result<Flow> {
        let mut args = self.arguments(false)?.values;
        let fixed = self.reader.module.functions[callee].header.params.len() - usize::from(is_variadic);
        if is_variadic && args.len() >= fixed {
            let buffer = self.pack_variadic(&args[fixed..]);
            args.truncate(fixed);
            args.push(buffer);
        }
        let leaves = self.leaves(ty)?;
        let header = &self.reader.module.functions[callee].header;
        if !header.params.iter().map(|param| param.ty).eq(args.iter().map(|&arg| self.func.ty(arg)))
            || !header.results.iter().eq(leaves.iter().map(|leaf| &leaf.0))
        {
            let name = to_text(header.name.as_bytes());
            return Err(self
                .start
                .error(format!("this call does not match the parameters and result of `@{name}`")));
        }
        if ty == TypeId::I8
            && args.len() == 2
            && header.name.contains("atomic_load")
            && self.is_feature_cache(args[0])
        {
            return Ok(Flow::Value(ty, Values::from_slice(&[self.func.constant(Type::I8, 0)])));
        }
        self.emit_call(Op::Call(callee), &args, ty)
    }

    fn emit_call(&mut self, op: Op, args: &[Value], ty: TypeId) -> Result<Flow> {
        let results: SmallVec<[Type; 4]> = self.leaves(ty)?.iter().map(|leaf| leaf.0).collect();
        let call = self.build().inst(op, args, &results);
        Ok(Flow::Value(ty, self.func.results(call).collect::<Values>()))
    }

    /// As in LLVM's NVPTX back end, the variable arguments go in a buffer whose address is passed last.
    fn pack_variadic(&mut self, args: &[Value]) -> Value {
        let mut size_bytes = 0_u32;
        let mut place = |&arg: &Value| {
            let align = Align::of(self.func.ty(arg));
            let offset = size_bytes.next_multiple_of(align.bytes());
            size_bytes = offset + align.bytes();
            (arg, offset, align)
        };
        let places: Vec<_> = args.iter().map(&mut place).collect();
        let Some(align) = places.iter().map(|place| place.2).max() else {
            return self.func.constant(Type::PTR, 0);
        };
        let slot =
            self.create_slot(size_bytes, align.max(Align::of(Type::I64)), b"arguments", true, self.loc);
        let buffer = self.func.slot_address(slot);
        for (arg, offset, align) in places {
            let address = self.build().field(buffer, offset.into());
            self.build().store(address, arg, align);
        }
        buffer
    }
}
