//! A program's types, and the places of each type inside its variables.

use std::fmt;

use super::Generator;
use crate::rust::operations::INTEGERS;

#[derive(Clone, PartialEq)]
pub(super) enum Ty {
    /// With its width in bits.
    Int(&'static str, u32),
    Float(&'static str),
    Bool,
    Array(Box<Ty>, usize),
    Pair(Box<[Ty; 2]>),
    Option(Box<Ty>),
    /// An index into the definitions.
    Defined(usize),
}

#[derive(Clone)]
pub(super) enum Definition {
    Struct(Vec<Ty>),
    /// The fields of each variant.
    Enum(Vec<Vec<Ty>>),
}

/// A part of a variable.
pub(super) struct Place {
    pub(super) text: String,
    pub(super) ty: Ty,
    /// The variable's name.
    pub(super) root: String,
}

impl Ty {
    pub(super) const WORD: Self = Self::Int("u32", 32);
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(name, _) | Self::Float(name) => write!(out, "{name}"),
            Self::Bool => write!(out, "bool"),
            Self::Array(element, length) => write!(out, "[{element}; {length}]"),
            Self::Pair(pair) => write!(out, "({}, {})", pair[0], pair[1]),
            Self::Option(inner) => write!(out, "Option<{inner}>"),
            Self::Defined(index) => write!(out, "T{index}"),
        }
    }
}

pub(super) fn list<T>(items: impl IntoIterator<Item = T>, mut show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(&mut show).collect::<Vec<_>>().join(", ")
}

impl Generator<'_> {
    pub(super) fn any_integer(&mut self) -> Ty {
        let (name, width_bits) = self.rng.pick(&INTEGERS);
        Ty::Int(name, width_bits)
    }

    pub(super) fn favoured(&mut self) -> Ty {
        self.rng.pick(&self.palette)
    }

    pub(super) fn integer(&mut self) -> Ty {
        if self.rng.one_in(5) { self.any_integer() } else { self.rng.pick(&self.palette[..3]) }
    }

    /// Fills the palette: three integers, another scalar, and types made of those before them.
    pub(super) fn define_types(&mut self) -> String {
        let other = self.rng.pick(&[Ty::Bool, Ty::Float("f32"), Ty::Float("f64")]);
        self.palette = vec![Ty::WORD, self.any_integer(), self.any_integer(), other];
        let mut text = String::new();
        for _ in 0..self.rng.usize(2..5) {
            let ty = match self.rng.u8(..8) {
                0 => Ty::Pair([self.small(), self.small()].into()),
                1 => Ty::Option(self.small().into()),
                2..5 => Ty::Array(self.small().into(), self.rng.usize(2..6)),
                _ => {
                    text += &self.define();
                    Ty::Defined(self.definitions.len() - 1)
                }
            };
            self.palette.push(ty);
        }
        let array = Ty::Array(self.integer().into(), self.rng.usize(3..14));
        self.palette.push(array);
        text
    }

    /// A favoured type with few enough scalars to be part of another.
    fn small(&mut self) -> Ty {
        let ty = self.favoured();
        if self.scalars(&ty) <= 5 { ty } else { self.integer() }
    }

    fn scalars(&self, ty: &Ty) -> usize {
        let sum = |types: &[Ty]| types.iter().map(|ty| self.scalars(ty)).sum();
        match ty {
            Ty::Array(element, length) => length * self.scalars(element),
            Ty::Pair(pair) => sum(&pair[..]),
            Ty::Option(inner) => 1 + self.scalars(inner),
            Ty::Defined(index) => match &self.definitions[*index] {
                Definition::Struct(fields) => sum(fields),
                Definition::Enum(variants) => {
                    1 + variants.iter().map(|fields| sum(fields)).max().unwrap_or(0)
                }
            },
            _ => 1,
        }
    }

    fn define(&mut self) -> String {
        let name = Ty::Defined(self.definitions.len());
        let fields =
            |this: &mut Self, least| (0..this.rng.usize(least..least + 3)).map(|_| this.small()).collect();
        let names = |fields: &[Ty]| list(0..fields.len(), |index| format!("f{index}"));
        let hash = |start: usize, fields: &[Ty]| {
            (0..fields.len()).fold(start.to_string(), |hash, index| format!("join({hash}, f{index}.mix())"))
        };
        let (definition, item, arms) = if self.rng.bool() {
            let (fields, repr): (Vec<Ty>, _) = (fields(self, 2), self.rng.pick(&["", "", "#[repr(C)] "]));
            let item = format!("{repr}struct {name}({});", list(&fields, Ty::to_string));
            let arm = format!("Self({}) => {}", names(&fields), hash(0, &fields));
            (Definition::Struct(fields), item, arm)
        } else {
            let variants: Vec<Vec<Ty>> = (0..self.rng.usize(2..5)).map(|_| fields(self, 0)).collect();
            let numbered = || variants.iter().enumerate();
            let body =
                list(numbered(), |(index, fields)| format!("V{index}({})", list(fields, Ty::to_string)));
            let arms = list(numbered(), |(index, fields)| {
                format!("Self::V{index}({}) => {}", names(fields), hash(index, fields))
            });
            let item = format!("{}enum {name} {{ {body} }}", self.rng.pick(&["", "", "#[repr(u8)] "]));
            (Definition::Enum(variants), item, arms)
        };
        self.definitions.push(definition);
        format!(
            "#[derive(Clone, Copy, PartialEq)]\n{item}\nimpl Mix for {name} {{ fn mix(self) -> u32 {{ match self {{ {arms} }} }} }}\n"
        )
    }

    /// Some place whose type is `wanted`. Its indices are expressions up to this `depth`.
    pub(super) fn place(&mut self, writes: bool, depth: u32, wanted: impl Fn(&Ty) -> bool) -> Option<Place> {
        // A path holds `[#N]` for an index into an array of length N.
        let usable = self.variables.iter().filter(|variable| variable.is_mutable || !writes);
        let mut all: Vec<_> = usable.map(|variable| (variable, String::new(), variable.ty.clone())).collect();
        let mut next = 0;
        while let Some((variable, path, ty)) = all.get(next).cloned() {
            next += 1;
            let fields = match ty {
                Ty::Array(element, length) => {
                    all.push((variable, format!("{path}[#{length}]"), *element));
                    continue;
                }
                Ty::Pair(pair) => pair.to_vec(),
                Ty::Defined(index) => match &self.definitions[index] {
                    Definition::Struct(fields) => fields.clone(),
                    Definition::Enum(_) => continue,
                },
                _ => continue,
            };
            all.extend(
                fields.into_iter().enumerate().map(|(index, ty)| (variable, format!("{path}.{index}"), ty)),
            );
        }
        all.retain(|(_, _, ty)| wanted(ty));
        let (variable, path, ty) = self.rng.choice(all)?;
        let (root, mut pieces) = (variable.name.clone(), path.split('#'));
        let mut text = root.clone() + pieces.next().unwrap_or_default();
        for (length, rest) in pieces.filter_map(|piece| piece.split_once(']')) {
            text += &format!("{}]{rest}", self.index(length.parse().expect("it is a length"), depth));
        }
        Some(Place { text, ty, root })
    }

    /// A `usize` below `count`.
    pub(super) fn index(&mut self, count: usize, depth: u32) -> String {
        if depth == 0 || self.rng.one_in(3) {
            return self.rng.usize(..count).to_string();
        }
        let ty = self.integer();
        format!("({} as usize % {count})", self.expression(&ty, depth - 1))
    }

    /// A slice of some array, with bounds that may vary. Its type is that of the elements.
    pub(super) fn slice(&mut self, writes: bool, wanted: impl Fn(&Ty) -> bool) -> Option<Place> {
        let array = self.place(writes, 1, |ty| matches!(ty, Ty::Array(element, _) if wanted(element)))?;
        let Ty::Array(element, length) = array.ty else { return None };
        let middle = self.rng.usize(..length);
        let range = match self.rng.u8(..5) {
            0 => format!("{}..", self.index(length + 1, 1)),
            1 => format!("..{}", self.index(length + 1, 1)),
            2 => format!("{}..{middle} + {}", self.index(middle + 1, 1), self.index(length - middle + 1, 1)),
            _ => "..".into(),
        };
        // The bounds may read the array, so they come before the loan.
        let borrow = if writes { "&mut " } else { "&" };
        Some(Place {
            text: format!("({{ let range = {range}; {borrow}{}[range] }})", array.text),
            ty: *element,
            root: array.root,
        })
    }
}
