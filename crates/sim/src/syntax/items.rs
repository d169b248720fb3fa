//! Parses what stands at the top level: the header, variables and their initial values.

use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Token, unescape};
use super::{Literal, Parsed, Position, Relocation, Space, Symbol, Type, Unit, Variable, body};

/// Keeps every sum of sizes far from overflow.
const MAX_VARIABLE_BYTES: u64 = u32::MAX as u64;
const MAX_ALIGN_BYTES: u64 = 1 << 16;

pub(super) struct Parser<'a> {
    pub(super) lexer: Lexer<'a>,
    pub(super) unit: Unit,
    /// The latest `.loc` for each file, line and column, which is what `inlined_at` refers to.
    pub(super) latest_locs: FxHashMap<[u32; 3], u32>,
    /// The bytes that the initial values so far take.
    initial_bytes: u64,
    /// How many instructions there have been so far.
    pub(super) instructions: usize,
}

/// What the names of one declaration have in common.
#[derive(Clone, Copy)]
pub(super) struct Declaration {
    space: Space,
    ty: Type,
    elements: u64,
    align_bytes: u64,
    is_extern: bool,
}

pub(crate) fn parse(text: &str) -> Parsed<Unit> {
    let mut parser = Parser {
        lexer: Lexer::new(text)?,
        unit: Unit::default(),
        latest_locs: <_>::default(),
        initial_bytes: 0,
        instructions: 0,
    };
    if parser.lexer.token != Token::Directive("version") {
        return Err(parser.lexer.expected("`.version`, with which PTX begins"));
    }
    while parser.lexer.token != Token::End {
        parser.item()?;
    }
    Ok(parser.unit)
}

impl Parser<'_> {
    fn item(&mut self) -> Parsed {
        let is_extern = self.lexer.eat_token(Token::Directive("extern"))?;
        let at = self.lexer.at;
        let Token::Directive(directive) = self.lexer.token else {
            return Err(self.lexer.expected("a directive"));
        };
        self.lexer.advance()?;
        match directive {
            "visible" | "weak" | "common" => Ok(()),
            "version" => self.lexer.literal().map(drop),
            "target" => self.names("a target").map(drop),
            "address_size" => match self.lexer.integer::<u64>()? {
                64 => Ok(()),
                _ => Err(at.error("only `.address_size 64` is supported")),
            },
            "file" => self.file(),
            "pragma" => self.lexer.skip_past(';'),
            "section" => self.lexer.skip_past('}'),
            "alias" => self.alias(at),
            "entry" | "func" => body::function(self, directive == "entry"),
            _ => match Space::named(directive) {
                Some(space @ (Space::Global | Space::Const | Space::Shared)) => {
                    self.variables(space, is_extern)
                }
                _ => Err(at.error(format!("`.{directive}` is not supported outside a function"))),
            },
        }
    }

    pub(super) fn names(&mut self, what: &str) -> Parsed<Vec<String>> {
        let mut names = vec![self.lexer.word(what)?.to_owned()];
        while self.lexer.eat(',')? {
            names.push(self.lexer.word(what)?.to_owned());
        }
        Ok(names)
    }

    pub(super) fn file(&mut self) -> Parsed {
        let index = self.lexer.integer()?;
        let mut path = std::path::PathBuf::new();
        while let Token::Text(part) = self.lexer.token {
            path.push(unescape(part));
            self.lexer.advance()?;
        }
        while self.lexer.eat(',')? {
            self.lexer.literal()?;
        }
        self.unit.files.insert(index, path.to_string_lossy().into_owned());
        Ok(())
    }

    fn alias(&mut self, at: Position) -> Parsed {
        let Ok([alias, target]) = <[String; 2]>::try_from(self.names("a function's name")?) else {
            return Err(at.error("`.alias` takes two names"));
        };
        let symbol = self.unit.symbols.get(&target).copied();
        self.unit
            .symbols
            .insert(alias, symbol.ok_or_else(|| at.error(format!("`{target}` is not declared")))?);
        self.lexer.expect(';')
    }

    fn variables(&mut self, space: Space, is_extern: bool) -> Parsed {
        let declaration = self.declaration(space, is_extern)?;
        loop {
            let variable = self.variable(declaration)?;
            match self.unit.symbols.get(&variable.name) {
                None => {
                    let symbol = Symbol::Variable(self.unit.variables.len());
                    self.unit.symbols.insert(variable.name.clone(), symbol);
                    self.unit.variables.push(variable);
                }
                Some(Symbol::Variable(_)) if is_extern => {}
                Some(&Symbol::Variable(index)) if self.unit.variables[index].is_extern => {
                    self.unit.variables[index] = variable;
                }
                Some(_) => return Err(variable.at.error(format!("`{}` is defined twice", variable.name))),
            }
            if !self.lexer.eat(',')? {
                return self.lexer.expect(';');
            }
        }
    }

    /// Parses from after the state space up to the first name.
    pub(super) fn declaration(&mut self, space: Space, is_extern: bool) -> Parsed<Declaration> {
        let (mut ty, mut elements, mut align_bytes, mut describes_pointee) = (None, 1, None, false);
        while let Token::Directive(word) = self.lexer.token {
            let at = self.lexer.at;
            self.lexer.advance()?;
            match word {
                "align" => {
                    let bytes: u64 = self.lexer.integer()?;
                    if !bytes.is_power_of_two() || bytes > MAX_ALIGN_BYTES {
                        return Err(
                            at.error(format!("an alignment is a power of two up to {MAX_ALIGN_BYTES}"))
                        );
                    }
                    align_bytes = if describes_pointee { align_bytes } else { Some(bytes) };
                }
                "v2" => elements = 2,
                "v4" => elements = 4,
                "ptr" => describes_pointee = true,
                "attribute" => self.lexer.skip_past(')')?,
                _ if describes_pointee && Space::named(word).is_some() => {}
                _ => ty = Some(Type::named(word).ok_or_else(|| at.error(format!("unknown type `.{word}`")))?),
            }
        }
        let ty = ty.ok_or_else(|| self.lexer.expected("a type"))?;
        let align_bytes = align_bytes.unwrap_or(u64::from(ty.bytes()) * elements);
        Ok(Declaration { space, ty, elements, align_bytes, is_extern })
    }

    /// Parses `name[4][2] = {…}`.
    pub(super) fn variable(&mut self, declaration: Declaration) -> Parsed<Variable> {
        let Declaration { space, ty, elements, align_bytes, is_extern } = declaration;
        let at = self.lexer.at;
        let name = self.lexer.word("a name")?.to_owned();
        // An omitted length is 0 here.
        let mut lengths = Vec::new();
        while self.lexer.eat('[')? {
            lengths.push(if self.lexer.token == Token::Mark(']') {
                0
            } else {
                self.lexer.integer::<u64>()?
            });
            self.lexer.expect(']')?;
        }
        lengths.extend((elements > 1).then_some(elements));
        // The bytes that a pair of braces covers at each depth, innermost first; entry 0 is one element.
        let mut spans = vec![u64::from(ty.bytes())];
        for length in lengths.iter().rev() {
            let span = spans[spans.len() - 1].checked_mul(*length).filter(|&span| span <= MAX_VARIABLE_BYTES);
            spans.push(span.ok_or_else(|| at.error(format!("`{name}` is past the limit of 4 GiB")))?);
        }
        let size_bytes = spans[lengths.len()];
        let (bytes, relocations) = <_>::default();
        let mut variable =
            Variable { name, at, space, ty, size_bytes, align_bytes, is_extern, bytes, relocations };
        if self.lexer.eat('=')? {
            if !matches!(space, Space::Global | Space::Const) {
                return Err(at.error("only `.global` and `.const` variables can have an initial value"));
            }
            let covered_bytes = self.initial_value(&mut variable, &spans)?;
            if size_bytes == 0 {
                variable.size_bytes = covered_bytes;
            } else if covered_bytes > size_bytes {
                return Err(at.error(format!("`{}` has more initial values than elements", variable.name)));
            }
        }
        Ok(variable)
    }

    /// Returns how many bytes the value covers.
    fn initial_value(&mut self, variable: &mut Variable, spans: &[u64]) -> Parsed<u64> {
        /// A few braces must not be able to ask for gigabytes of padding.
        const MAX_INITIAL_BYTES: u64 = 1 << 28;
        let (mut open_starts, mut end) = (Vec::new(), 0u64);
        loop {
            while open_starts.len() + 1 < spans.len() && self.lexer.eat('{')? {
                open_starts.push(end);
            }
            if self.lexer.token != Token::Mark('}') {
                if self.initial_bytes + end > MAX_INITIAL_BYTES {
                    return Err(self.lexer.at.error("the initial values are past the limit of 256 MiB"));
                }
                variable.bytes.resize(end as usize, 0);
                let bits = u128::from(self.element(variable)?);
                variable.bytes.extend(&bits.to_le_bytes()[..spans[0] as usize]);
                end += spans[0];
            }
            while !open_starts.is_empty() && self.lexer.eat('}')? {
                let span = spans[spans.len() - open_starts.len()];
                end = end.max(open_starts.pop().unwrap_or_default() + span);
            }
            if open_starts.is_empty() {
                self.initial_bytes += variable.bytes.len() as u64;
                return Ok(end);
            }
            self.lexer.expect(',')?;
        }
    }

    /// Parses a number, an address, or `0xFF00(…)`, which picks one byte of either.
    fn element(&mut self, variable: &mut Variable) -> Parsed<u64> {
        let at = self.lexer.at;
        if let Token::Word(_) = self.lexer.token {
            return self.address(variable, variable.ty.bytes().min(8) as usize, 0);
        }
        let literal = self.lexer.literal()?;
        if !self.lexer.eat('(')? {
            return literal.bits(variable.ty).ok_or_else(|| at.error("this number does not fit the type"));
        }
        let shift_bits = (0..64).step_by(8).find(|shift| literal == Literal::Integer(0xFF << shift));
        let shift_bits = shift_bits.ok_or_else(|| at.error("a mask picks one whole byte"))?;
        let byte = match self.lexer.token {
            Token::Word(_) => self.address(variable, 1, shift_bits)?,
            _ => self.lexer.integer::<u64>()? >> shift_bits & 0xFF,
        };
        self.lexer.expect(')')?;
        Ok(byte)
    }

    fn address(&mut self, variable: &mut Variable, size_bytes: usize, shift_bits: u32) -> Parsed<u64> {
        let at = self.lexer.at;
        let mut name = self.lexer.word("a name")?;
        let is_generic = name == "generic" && self.lexer.eat('(')?;
        if is_generic {
            name = self.lexer.word("a name")?;
            self.lexer.expect(')')?;
        }
        let (name, addend, offset_bytes) = (name.to_owned(), self.lexer.offset()?, variable.bytes.len());
        variable.relocations.push(Relocation {
            at,
            offset_bytes,
            size_bytes,
            name,
            addend,
            is_generic,
            shift_bits,
        });
        Ok(0)
    }
}
