//! Expressions of each type. Each comes out as one operand, which needs no brackets around it.

use super::types::{Definition, Ty, list};
use super::{Generator, Variable};
use crate::choices::edgy;

/// `A` and `B` are operands of the result's type, and `N` is a `u32`.
const OF_INTEGERS: &[&str] = &[
    "A.wrapping_add(B)",
    "A.wrapping_add(B)",
    "A.wrapping_sub(B)",
    "A.wrapping_mul(B)",
    "(A ^ B)",
    "(A ^ B)",
    "(A & B)",
    "(A | B)",
    "(!A)",
    "A.wrapping_neg()",
    "A.wrapping_shl(N)",
    "A.wrapping_shr(N)",
    "A.rotate_left(N)",
    "A.swap_bytes()",
    "A.min(B)",
    "A.max(B)",
    "A.saturating_add(B)",
    "A.saturating_sub(B)",
    "A.checked_add(B).unwrap_or(3)",
    "A.checked_mul(B).unwrap_or(3)",
    "A.checked_div(B).unwrap_or(3)",
    "A.wrapping_rem(B | 1)",
    "(A / 10)",
    "(A % 8)",
];

const OF_FLOATS: &[&str] =
    &["(A + B)", "(A - B)", "(A * B)", "(A / B)", "(-A)", "A.abs()", "A.sqrt()", "A.floor()"];

impl Generator<'_> {
    pub(super) fn expression(&mut self, ty: &Ty, depth: u32) -> String {
        self.part(|this| this.operation(ty, depth)).unwrap_or_else(|| self.plainest(ty))
    }

    fn plainest(&self, ty: &Ty) -> String {
        match ty {
            Ty::Int(..) | Ty::Float(_) => format!("1{ty}"),
            Ty::Bool => "true".into(),
            Ty::Array(element, length) => format!("[{}; {length}]", self.plainest(element)),
            Ty::Pair(pair) => format!("({})", list(&pair[..], |ty| self.plainest(ty))),
            Ty::Option(inner) => format!("None::<{inner}>"),
            Ty::Defined(index) => match &self.definitions[*index] {
                Definition::Struct(fields) => format!("{ty}({})", list(fields, |ty| self.plainest(ty))),
                Definition::Enum(variants) => {
                    format!("{ty}::V0({})", list(&variants[0], |ty| self.plainest(ty)))
                }
            },
        }
    }

    fn operation(&mut self, ty: &Ty, depth: u32) -> String {
        if (depth == 0 && !self.rng.one_in(6) || self.rng.one_in(4))
            && let Some(place) = self.place(false, depth, |other| other == ty)
        {
            return place.text;
        }
        if depth == 0 {
            return self.construct(ty, 0);
        }
        let chosen = match self.rng.u8(..16) {
            0 => {
                let cond = self.expression(&Ty::Bool, depth);
                let [first, second] = [(); 2].map(|()| self.expression(ty, depth - 1));
                Some(format!("(if {cond} {{ {first} }} else {{ {second} }})"))
            }
            1 => {
                self.take_apart(false, |this| this.expression(ty, depth - 1)).map(|text| format!("({text})"))
            }
            2 => self.slice(false, |element| element == ty).map(|slice| {
                let (index, otherwise) = (self.index(6, depth), self.expression(ty, 0));
                format!("(*{}.get({index}).unwrap_or(&{otherwise}))", slice.text)
            }),
            3 if matches!(ty, Ty::Int(..)) => self.reduce(ty),
            _ => None,
        };
        chosen.unwrap_or_else(|| self.construct(ty, depth))
    }

    fn construct(&mut self, ty: &Ty, depth: u32) -> String {
        let below = depth.saturating_sub(1);
        match ty {
            Ty::Int(..) | Ty::Float(_) if depth == 0 => self.leaf(ty),
            Ty::Int(..) => match self.rng.u8(..12) {
                0..2 => self.cast(ty, below),
                2 => {
                    let (from, count) =
                        (self.integer(), self.rng.pick(&["leading_zeros", "trailing_zeros", "count_ones"]));
                    format!("({}.{count}() as {ty})", self.expression(&from, below))
                }
                3 => {
                    let (from, index) = (self.integer(), self.index(16, depth));
                    let bytes = self.rng.pick(&["to_le_bytes", "to_be_bytes"]);
                    format!(
                        "({}.{bytes}()[{index} % size_of::<{from}>()] as {ty})",
                        self.expression(&from, below)
                    )
                }
                _ => self.fill_in(OF_INTEGERS, ty, below),
            },
            Ty::Float(_) if self.rng.one_in(3) => self.cast(ty, below),
            Ty::Float(_) => self.fill_in(OF_FLOATS, ty, below),
            Ty::Bool => match self.rng.u8(..8) {
                0 if depth > 0 => self.fill_in(&["(A && B)", "(A || B)", "(A ^ B)", "(!A)"], ty, below),
                1 if depth > 0 => {
                    let compared = self.favoured();
                    self.fill_in(&["(A == B)", "(A != B)"], &compared, 0)
                }
                2..4 => self.fill_in(&["(A & 1 == 0)", "(A % 3 == 1)"], &Ty::WORD, below),
                _ => {
                    let compared = self.integer();
                    self.fill_in(&["(A < B)", "(A <= B)", "(A > B)", "(A != B)"], &compared, below)
                }
            },
            Ty::Array(element, length) => match self.rng.u8(..4) {
                0 => format!("[{}; {length}]", self.expression(element, below)),
                1 if depth > 0 => {
                    let name = self.fresh_name();
                    let index = [Variable::fixed(&name, &Ty::Int("usize", 64))];
                    let body = self.scoped(&index, None, |this| this.expression(element, 1));
                    format!("core::array::from_fn::<_, {length}, _>(|{name}: usize| {body})")
                }
                _ => format!("[{}]", list(0..*length, |_| self.expression(element, 0))),
            },
            Ty::Pair(pair) => format!("({})", list(&pair[..], |ty| self.expression(ty, below))),
            Ty::Option(inner) => {
                format!("{}.then_some({})", self.expression(&Ty::Bool, 0), self.expression(inner, below))
            }
            Ty::Defined(index) => match self.definitions[*index].clone() {
                Definition::Struct(fields) => {
                    format!("{ty}({})", list(&fields, |ty| self.expression(ty, below)))
                }
                Definition::Enum(variants) => {
                    let [first, second] = [(); 2].map(|()| {
                        let index = self.rng.usize(..variants.len());
                        format!("{ty}::V{index}({})", list(&variants[index], |ty| self.expression(ty, below)))
                    });
                    format!("(if {} {{ {first} }} else {{ {second} }})", self.expression(&Ty::Bool, 0))
                }
            },
        }
    }

    fn leaf(&mut self, ty: &Ty) -> String {
        if !self.rng.one_in(3)
            && let Some(place) = self.place(false, 0, |ty| matches!(ty, Ty::Int(..)))
        {
            return format!("({} as {ty})", place.text);
        }
        match ty {
            Ty::Int(_, width_bits) => format!("{:#x}{ty}", edgy(self.rng, *width_bits)),
            _ => format!("({}{ty})", self.rng.pick(&["0.0", "-0.0", "1.0", "0.1", "-2.5", "1e30"])),
        }
    }

    fn cast(&mut self, ty: &Ty, depth: u32) -> String {
        match self.favoured() {
            from @ Ty::Float(_) => format!("({} as {ty})", self.expression(&from, depth)),
            Ty::Bool => format!("({} as u8 as {ty})", self.expression(&Ty::Bool, depth)),
            _ => {
                let from = self.any_integer();
                format!("({} as {ty})", self.expression(&from, depth))
            }
        }
    }

    fn fill_in(&mut self, patterns: &[&str], ty: &Ty, depth: u32) -> String {
        let pattern = self.rng.pick(patterns);
        let expand = |letter| match letter {
            'A' | 'B' => self.expression(ty, depth),
            'N' => self.expression(&Ty::WORD, 0),
            _ => letter.to_string(),
        };
        pattern.chars().map(expand).collect()
    }

    /// A `match` on an enum or an option, whose arms `arm` makes. If it `writes`, they may assign the fields.
    pub(super) fn take_apart(
        &mut self,
        writes: bool,
        mut arm: impl FnMut(&mut Self) -> String,
    ) -> Option<String> {
        let definitions = self.definitions.clone();
        let variants_of = |ty: &Ty| match ty {
            Ty::Option(inner) => Some(vec![("Some".to_owned(), vec![(**inner).clone()])]),
            Ty::Defined(index) => match &definitions[*index] {
                Definition::Enum(variants) => Some(
                    (0..)
                        .zip(variants)
                        .map(|(index, fields)| (format!("{ty}::V{index}"), fields.clone()))
                        .collect(),
                ),
                Definition::Struct(_) => None,
            },
            _ => None,
        };
        let place = self.place(writes, 1, |ty| variants_of(ty).is_some())?;
        let mut text = format!("match {}{} {{ ", if writes { "&mut " } else { "" }, place.text);
        for (variant, fields) in variants_of(&place.ty)? {
            let names: Vec<String> = fields.iter().map(|_| self.fresh_name()).collect();
            let bind = |(name, ty): (&String, _)| match writes {
                true => Variable::mutable(&format!("(*{name})"), ty),
                false => Variable::fixed(name, ty),
            };
            let bound: Vec<Variable> = names.iter().zip(&fields).map(bind).collect();
            let body = self.scoped(&bound, writes.then_some(&place.root), &mut arm);
            text += &format!("{variant}({}) => {{ {body} }} ", names.join(", "));
        }
        if let Ty::Option(_) = place.ty {
            text += &format!("None => {{ {} }} ", arm(self));
        }
        Some(text + "}")
    }

    /// A chain of iterator adapters over a slice, which ends in an integer.
    fn reduce(&mut self, ty: &Ty) -> Option<String> {
        let slice = self.slice(false, |_| true)?;
        let closure = |this: &mut Self, result: &Ty| {
            let name = this.fresh_name();
            let item = [Variable::fixed(&format!("(*{name})"), &slice.ty)];
            format!("|{name}| {}", this.scoped(&item, None, |this| this.expression(result, 1)))
        };
        let mut text = format!("{}.iter()", slice.text);
        if self.rng.one_in(5) {
            return Some(format!("({text}.position({}).unwrap_or(99) as {ty})", closure(self, &Ty::Bool)));
        }
        text += match self.rng.u8(..10) {
            0 => ".rev()".into(),
            1 => format!(".skip({})", self.index(4, 1)),
            2 => format!(".take({})", self.index(6, 1)),
            3 => format!(".step_by(1 + {})", self.index(3, 1)),
            4 => format!(".filter(|&{})", &closure(self, &Ty::Bool)[1..]),
            5 => format!(".chain({})", slice.text),
            _ => String::new(),
        }
        .as_str();
        text += &format!(".map({})", closure(self, ty));
        Some(match self.rng.u8(..6) {
            0 => format!("{text}.max().unwrap_or(3)"),
            1 => format!(
                "{text}.enumerate().fold(0{ty}, |sum, (at, next)| sum.wrapping_add(next ^ at as {ty}))"
            ),
            _ => format!("{text}.fold(1{ty}, |hash, next| hash.rotate_left(3) ^ next)"),
        })
    }
}
