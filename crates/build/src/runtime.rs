//! Links the routines of `warpsmith-runtime` that a module needs. A module that needs none pays one scan.

use crate::Error;
use warpsmith_ir::{
    BinaryOp, Builder, CastOp, FuncId, Function, Header, Inline, Inst, Linkage, Module, Op, Origin, Symbol,
    Type, Value,
};
use warpsmith_llvm::{RUSTC_RELEASES, Source, Unsupported};

/// What the names of the runtime's routines start with.
pub(crate) const PREFIX: &str = "__warpsmith_";

/// The most used routines, the whole runtime, and the crate that it depends on. Each is indexed only when needed.
const UNITS: [(&str, &[u8]); 3] = [
    ("<warpsmith runtime>", include_bytes!(concat!(env!("OUT_DIR"), "/unit0.ll"))),
    ("<warpsmith runtime>", include_bytes!(concat!(env!("OUT_DIR"), "/unit1.ll"))),
    ("<warpsmith runtime: libm>", include_bytes!(concat!(env!("OUT_DIR"), "/unit2.ll"))),
];

/// Rows of equal length, sorted by name: the digit of a unit, a name that it exports, and padding.
const EXPORTS: &str = include_str!(concat!(env!("OUT_DIR"), "/exports.txt"));

/// Routines with these names fill in private data of `core`, so they serve only the release that compiled them,
/// and those that have been tested to lay it out alike.
const PRIVATE_LAYOUTS: [&str; 4] = ["StrSearcher", "WHITESPACE_MAP", "ToLowercase", "ToUppercase"];

/// Whether the runtime has a routine for this import, though perhaps not one that fits.
pub(crate) fn has_namesake(path: &str) -> bool {
    find_export(&format!("{PREFIX}{}", in_angle_brackets(path.into()))).is_some()
}

/// Turns the operations that PTX lacks into calls, and defines every import that the runtime has.
pub(crate) fn link(
    mut module: Module,
    unsupported: &mut Vec<Unsupported>,
    rustc_release: Option<u32>,
) -> Result<Module, Error> {
    name_as_in_c(&mut module);
    let releases = [rustc_release, env!("WARPSMITH_RUSTC_RELEASE").parse().ok()];
    let layouts_agree =
        releases.iter().all(|release| release.is_some_and(|release| RUSTC_RELEASES.contains(&release)));
    let mut unexpanded: Vec<FuncId> = module.functions.keys().collect();
    let (mut functions_seen, mut globals_seen) = (0, 0);
    loop {
        unexpanded.drain(..).for_each(|id| expand_operations(&mut module, id));
        let functions = module.functions.iter().skip(functions_seen).filter(|(_, func)| !func.has_body());
        let globals =
            module.globals.iter().skip(globals_seen).filter(|(_, data)| data.linkage == Linkage::Imported);
        let imports =
            functions.map(|(id, _)| Symbol::Function(id)).chain(globals.map(|(id, _)| Symbol::Global(id)));
        let wanted: Vec<_> = imports
            .filter_map(|import| Some((import, routine_for(module.symbol_name(import), layouts_agree)?)))
            .collect();
        if wanted.is_empty() {
            return Ok(module);
        }
        (functions_seen, globals_seen) = (module.functions.len(), module.globals.len());
        let is_needed = |unit| wanted.iter().any(|&(_, (_, needed))| needed == unit);
        // The first unit is a part of the second.
        let is_covered = |unit| unit == 0 && is_needed(1);
        let library: Vec<_> =
            (0..UNITS.len()).filter(|&unit| is_needed(unit) && !is_covered(unit)).map(unit_source).collect();
        let imports: Vec<_> = wanted.iter().map(|&(import, (name, _))| (import, name)).collect();
        let linked = warpsmith_llvm::link(module, &library, &imports)?;
        module = linked.module;
        unsupported.extend(linked.unsupported);
        unexpanded.extend(module.functions.keys().skip(functions_seen));
        for (import, _) in imports {
            let Symbol::Function(id) = import else { continue };
            unexpanded.push(id);
            // The user cannot ask for these to be inlined, and a call would keep the pointers' targets in memory.
            let header = &mut module.functions[id].header;
            if header.inline == Inline::Auto && header.params.iter().any(|param| param.ty.is_ptr()) {
                header.inline = Inline::Always;
            }
        }
    }
}

/// The optimiser knows the maths functions by their C names, so they get them unless the input has taken them.
fn name_as_in_c(module: &mut Module) {
    for id in module.functions.keys() {
        let func = &module.functions[id];
        let Some(name) = func.header.name.strip_prefix(PREFIX).filter(|_| !func.has_body()) else { continue };
        let is_free =
            module.find_function(name).is_none() && module.globals.values().all(|global| global.name != name);
        if is_free && find_export(&func.header.name).is_some() {
            module.functions[id].header.name = name.to_owned();
        }
    }
}

fn unit_source(unit: usize) -> Source<'static> {
    let mut source = Source::new(UNITS[unit].0, UNITS[unit].1);
    source.origin = Origin::Library;
    source
}

/// The export that defines an import, and its unit. Mangled names differ between releases, so paths are compared.
fn routine_for(import: &str, layouts_agree: bool) -> Option<(&'static str, usize)> {
    let by_path = || {
        // CUDA's libdevice has C's maths under a prefix, and Windows has `hypot` under another.
        let bare = import
            .strip_prefix("__nv_")
            .or(import.strip_prefix('_').filter(|name| name.starts_with("hypot")));
        let path = in_angle_brackets(format!("{:#}", rustc_demangle::demangle(bare.unwrap_or(import))));
        let fits = layouts_agree
            || import.contains(env!("WARPSMITH_CORE_ID"))
            || !PRIVATE_LAYOUTS.iter().any(|name| path.contains(name));
        find_export(&format!("{PREFIX}{path}")).filter(|_| fits)
    };
    find_export(import).or_else(by_path)
}

/// Spells a method's path as `<Type>::name`. Before 1.95, `core` had a mangling that does not.
fn in_angle_brackets(path: String) -> String {
    if let Some((header, name)) = path.split_once("::<impl ").and_then(|(_, rest)| rest.split_once(">::")) {
        return match header.split_once(" for ") {
            Some((of_trait, ty)) => format!("<{ty} as {of_trait}>::{name}"),
            None => format!("<{}>::{name}", header.replace("[T]", "[_]")),
        };
    }
    let is_type = |owner: &str| {
        !owner.starts_with('<')
            && owner.rsplit("::").next().is_some_and(|last| last.starts_with(char::is_uppercase))
    };
    match path.rsplit_once("::") {
        Some((owner, name)) if is_type(owner) => format!("<{owner}>::{name}"),
        _ => path,
    }
}

fn find_export(name: &str) -> Option<(&'static str, usize)> {
    let width = EXPORTS.find('\n')? + 1;
    let (mut low, mut high) = (0, EXPORTS.len() / width);
    while low < high {
        let middle = low.midpoint(high);
        let (unit, export) = EXPORTS[middle * width..][..width].trim_ascii_end().split_at(1);
        match export.cmp(name) {
            std::cmp::Ordering::Less => low = middle + 1,
            std::cmp::Ordering::Greater => high = middle,
            std::cmp::Ordering::Equal => return Some((export, unit.parse().ok()?)),
        }
    }
    None
}

fn needs_routine(func: &Function, inst: Inst) -> bool {
    let is_wide = |value| func.ty(value).bits() > 64;
    match func.op(inst) {
        Op::Binary(BinaryOp::FRem) => true,
        Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem) => {
            is_wide(func.result(inst))
        }
        Op::Cast(CastOp::FpToUi | CastOp::FpToSi) => is_wide(func.result(inst)),
        Op::Cast(CastOp::UiToFp | CastOp::SiToFp) => is_wide(func.args(inst)[0]),
        _ => false,
    }
}

fn expand_operations(module: &mut Module, id: FuncId) {
    let func = &module.functions[id];
    if !func.blocks().any(|block| func.insts(block).iter().any(|&inst| needs_routine(func, inst))) {
        return;
    }
    let mut func = module.take_function(id);
    for block in func.blocks() {
        for inst in std::mem::take(func.insts_mut(block)) {
            if !needs_routine(&func, inst) {
                func.insts_mut(block).push(inst);
                continue;
            }
            let (loc, old) = (func.loc(inst), func.result(inst));
            let new = Expander { module, build: Builder::at(&mut func, block, loc) }.expand(inst);
            func.replace(old, new);
        }
    }
    func.resolve_aliases();
    module.functions[id] = func;
}

struct Expander<'a> {
    module: &'a mut Module,
    build: Builder<'a>,
}

impl Expander<'_> {
    fn expand(&mut self, inst: Inst) -> Value {
        let func = &*self.build.func;
        let (op, args, ty) = (func.op(inst), func.args(inst).to_vec(), func.ty(func.result(inst)));
        match op {
            Op::Binary(BinaryOp::FRem) => {
                self.call(if ty == Type::F32 { "fmodf" } else { "fmod" }, &args, ty)
            }
            Op::Binary(op) => self.divide(op, args[0], args[1]),
            Op::Cast(op @ (CastOp::UiToFp | CastOp::SiToFp)) => {
                let is_signed = op == CastOp::SiToFp;
                let wide = self.widen(args[0], is_signed);
                self.call(&format!("{}128_to_{ty}", if is_signed { 'i' } else { 'u' }), &[wide], ty)
            }
            _ => self.saturate(args[0], ty, op == Op::Cast(CastOp::FpToSi)),
        }
    }

    fn divide(&mut self, op: BinaryOp, dividend: Value, divisor: Value) -> Value {
        let ty = self.build.func.ty(dividend);
        let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        let is_shift = |&bits: &u128| bits.is_power_of_two() && !(is_signed && bits == ty.sign_bit());
        let Some(power) = self.build.func.as_const(divisor).filter(is_shift) else {
            let args = [dividend, divisor].map(|arg| self.widen(arg, is_signed));
            let wide = self.call(&format!("{op}128"), &args, Type::I128);
            return self.build.resize(wide, ty);
        };
        let (build, shift, mask) = (&mut self.build, power.trailing_zeros().into(), (power - 1) as i128);
        if !is_signed {
            let (op, operand) =
                if op == BinaryOp::UDiv { (BinaryOp::LShr, shift) } else { (BinaryOp::And, mask) };
            return build.binary_const(op, dividend, operand);
        }
        // A shift rounds down, so a negative dividend is first raised by all but one of the divisor.
        let sign = build.binary_const(BinaryOp::AShr, dividend, (ty.bits() - 1).into());
        let bias = build.binary_const(BinaryOp::And, sign, mask);
        let biased = build.binary(BinaryOp::Add, dividend, bias);
        if op == BinaryOp::SDiv {
            return build.binary_const(BinaryOp::AShr, biased, shift);
        }
        let multiple = build.binary_const(BinaryOp::And, biased, !mask);
        build.binary(BinaryOp::Sub, dividend, multiple)
    }

    fn saturate(&mut self, mut float: Value, ty: Type, is_signed: bool) -> Value {
        if self.build.func.ty(float) == Type::F32 {
            float = self.build.cast(CastOp::FpExt, float, Type::F64);
        }
        let mut wide = self.call(if is_signed { "f64_to_i128" } else { "f64_to_u128" }, &[float], Type::I128);
        if ty != Type::I128 && is_signed {
            wide = self.build.binary_const(BinaryOp::SMin, wide, ty.sign_bit() as i128 - 1);
            wide = self.build.binary_const(BinaryOp::SMax, wide, -(ty.sign_bit() as i128));
        } else if ty != Type::I128 {
            wide = self.build.binary_const(BinaryOp::UMin, wide, ty.mask() as i128);
        }
        self.build.resize(wide, ty)
    }

    fn widen(&mut self, value: Value, is_signed: bool) -> Value {
        if is_signed && self.build.func.ty(value) != Type::I128 {
            return self.build.cast(CastOp::SExt, value, Type::I128);
        }
        self.build.resize(value, Type::I128)
    }

    fn call(&mut self, routine: &str, args: &[Value], result: Type) -> Value {
        let name = format!("{PREFIX}{routine}");
        let callee = self.module.find_function(&name).unwrap_or_else(|| {
            let params: Vec<_> = args.iter().map(|&arg| self.build.func.ty(arg)).collect();
            let mut header = Header::new(name, &params, &[result]);
            header.linkage = Linkage::Imported;
            self.module.functions.push(Function::new(header))
        });
        self.build.call(callee, args, &[result])[0]
    }
}
