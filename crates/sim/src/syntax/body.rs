//! Parses a function, and binds the names of registers and variables to their declarations.

use rustc_hash::FxHashMap;

use super::items::Parser;
use super::lexer::Token;
use super::{Function, Instruction, Label, Literal, Loc, Operand, Parsed, Register, Space, Symbol, Type};
use crate::Dim3;

/// Each name is looked up through all open scopes; compilers nest two or three.
const MAX_SCOPE_DEPTH: usize = 256;
/// In one module. An instruction takes far more memory than its text may.
const MAX_INSTRUCTIONS: usize = 4_000_000;

#[derive(Default)]
struct Scope {
    id: u32,
    names: FxHashMap<String, Operand>,
    /// `%r<9>`. A member enters `names` when it is first mentioned, so the count costs nothing.
    families: FxHashMap<String, (u64, Type)>,
}

struct BodyParser<'p, 'a> {
    parser: &'p mut Parser<'a>,
    function: Function,
    scopes: Vec<Scope>,
    loc: Option<u32>,
}

/// Parses from after `.entry` or `.func`.
pub(super) fn function(parser: &mut Parser<'_>, is_kernel: bool) -> Parsed {
    let function = Function { is_kernel, scope_parents: vec![0], ..Function::default() };
    let mut body = BodyParser { parser, function, scopes: vec![Scope::default()], loc: None };
    body.signature()?;
    if body.parser.lexer.token == Token::Mark('{') {
        body.statements()?;
    } else {
        body.parser.lexer.expect(';')?;
    }
    let (function, unit) = (body.function, &mut parser.unit);
    match unit.symbols.get(&function.name) {
        None => {
            unit.symbols.insert(function.name.clone(), Symbol::Function(unit.functions.len()));
            unit.functions.push(function);
        }
        Some(Symbol::Function(_)) if !function.has_body => {}
        Some(&Symbol::Function(index)) if !unit.functions[index].has_body => unit.functions[index] = function,
        Some(_) => return Err(function.at.error(format!("`{}` is defined twice", function.name))),
    }
    Ok(())
}

impl BodyParser<'_, '_> {
    fn signature(&mut self) -> Parsed {
        if !self.function.is_kernel {
            self.function.results = self.parameters()?;
        }
        self.function.at = self.parser.lexer.at;
        self.function.name = self.parser.lexer.word("a function's name")?.to_owned();
        self.function.params = self.parameters()?;
        let lexer = &mut self.parser.lexer;
        while let Token::Directive(directive) = lexer.token {
            let at = lexer.at;
            lexer.advance()?;
            let mut sizes = [1; 3];
            for size in &mut sizes {
                if let Token::Number(_) = lexer.token {
                    *size = lexer.integer()?;
                    lexer.eat(',')?;
                }
            }
            match directive {
                "maxntid" => self.function.max_block = Some(Dim3::from(sizes)),
                "reqntid" => self.function.required_block = Some(Dim3::from(sizes)),
                "pragma" => lexer.skip_past(';')?,
                "minnctapersm" | "maxnctapersm" | "maxnreg" | "noreturn" | "maxclusterrank" => {}
                _ => return Err(at.error(format!("`.{directive}` is not supported on a function"))),
            }
        }
        Ok(())
    }

    fn parameters(&mut self) -> Parsed<Vec<Operand>> {
        let mut parameters = Vec::new();
        if !self.parser.lexer.eat('(')? {
            return Ok(parameters);
        }
        while !self.parser.lexer.eat(')')? {
            if !parameters.is_empty() {
                self.parser.lexer.expect(',')?;
            }
            if !self.function.is_kernel && self.parser.lexer.eat_token(Token::Directive("reg"))? {
                let ty = self.register_type()?;
                let name = self.parser.lexer.word("a register's name")?;
                parameters.push(self.add_register(0, name, ty));
            } else if self.parser.lexer.eat_token(Token::Directive("param"))? {
                let declaration = self.parser.declaration(Space::Param, false)?;
                let variable = self.parser.variable(declaration)?;
                parameters.push(self.add_variable(variable)?);
            } else {
                return Err(self.parser.lexer.expected("`.param`"));
            }
        }
        Ok(parameters)
    }

    fn statements(&mut self) -> Parsed {
        self.function.has_body = true;
        loop {
            let lexer = &mut self.parser.lexer;
            let at = lexer.at;
            match lexer.token {
                Token::Mark('{') if self.scopes.len() > MAX_SCOPE_DEPTH => {
                    return Err(at.error(format!("braces nest past the limit of {MAX_SCOPE_DEPTH}")));
                }
                Token::Mark('{') => {
                    lexer.advance()?;
                    let id = self.function.scope_parents.len() as u32;
                    self.function.scope_parents.push(self.scope_id());
                    self.scopes.push(Scope { id, ..Scope::default() });
                }
                Token::Mark('}') => {
                    lexer.advance()?;
                    self.scopes.pop();
                    if self.scopes.len() == 1 {
                        return Ok(());
                    }
                }
                Token::Mark(';') => drop(lexer.advance()?),
                Token::Directive(directive) => {
                    lexer.advance()?;
                    match (directive, Space::named(directive)) {
                        ("reg", _) => self.registers()?,
                        ("loc", _) => self.loc()?,
                        ("file", _) => self.parser.file()?,
                        ("pragma", _) => lexer.skip_past(';')?,
                        (_, Some(space)) => self.variables(space)?,
                        _ => return Err(at.error(format!("`.{directive}` is not supported in a function"))),
                    }
                }
                _ => self.instruction_or_label()?,
            }
        }
    }

    fn scope_id(&self) -> u32 {
        self.scopes[self.scopes.len() - 1].id
    }

    fn register_type(&mut self) -> Parsed<Type> {
        let lexer = &mut self.parser.lexer;
        let ty = if let Token::Directive(name) = lexer.token { Type::named(name) } else { None };
        let ty = ty.ok_or_else(|| lexer.expected("a scalar type"))?;
        lexer.advance()?;
        Ok(ty)
    }

    fn registers(&mut self) -> Parsed {
        let (ty, depth) = (self.register_type()?, self.scopes.len() - 1);
        loop {
            let lexer = &mut self.parser.lexer;
            let at = lexer.at;
            let name = lexer.word("a register's name")?;
            if lexer.eat('<')? {
                self.scopes[depth].families.insert(name.to_owned(), (lexer.integer()?, ty));
                lexer.expect('>')?;
            } else if self.scopes[depth].names.contains_key(name) {
                return Err(at.error(format!("`{name}` is defined twice")));
            } else {
                self.add_register(depth, name, ty);
            }
            if !self.parser.lexer.eat(',')? {
                return self.parser.lexer.expect(';');
            }
        }
    }

    fn add_register(&mut self, depth: usize, name: &str, ty: Type) -> Operand {
        let register = Operand::Register(self.function.registers.len());
        self.function.registers.push(Register { name: name.to_owned(), ty });
        self.scopes[depth].names.insert(name.to_owned(), register.clone());
        register
    }

    fn variables(&mut self, space: Space) -> Parsed {
        let declaration = self.parser.declaration(space, false)?;
        loop {
            let variable = self.parser.variable(declaration)?;
            self.add_variable(variable)?;
            if !self.parser.lexer.eat(',')? {
                return self.parser.lexer.expect(';');
            }
        }
    }

    fn add_variable(&mut self, variable: super::Variable) -> Parsed<Operand> {
        let (list, operand): (_, fn(usize, i64) -> Operand) = match variable.space {
            Space::Local | Space::Param => (&mut self.function.variables, Operand::Own),
            _ => (&mut self.parser.unit.variables, Operand::Variable),
        };
        let (operand, depth) = (operand(list.len(), 0), self.scopes.len() - 1);
        if self.scopes[depth].names.insert(variable.name.clone(), operand.clone()).is_some() {
            return Err(variable.at.error(format!("`{}` is defined twice", variable.name)));
        }
        list.push(variable);
        Ok(operand)
    }

    fn loc(&mut self) -> Parsed {
        let Parser { lexer, unit, latest_locs, .. } = &mut *self.parser;
        let mut add = |[file, line, column]: [u32; 3], inlined_at| {
            unit.locs.push(Loc { file, line, column, inlined_at });
            unit.locs.len() as u32 - 1
        };
        let (place, mut inlined_at) = ([lexer.integer()?, lexer.integer()?, lexer.integer()?], None);
        while lexer.eat(',')? {
            if lexer.word("`function_name` or `inlined_at`")? == "inlined_at" {
                let caller = [lexer.integer()?, lexer.integer()?, lexer.integer()?];
                inlined_at = Some(latest_locs.get(&caller).copied().unwrap_or_else(|| add(caller, None)));
            } else {
                lexer.advance()?;
                lexer.offset()?;
            }
        }
        let index = add(place, inlined_at);
        latest_locs.insert(place, index);
        self.loc = Some(index);
        Ok(())
    }

    fn instruction_or_label(&mut self) -> Parsed {
        let guard = if self.parser.lexer.eat('@')? { Some(self.scalar()?) } else { None };
        let (at, scope) = (self.parser.lexer.at, self.scope_id());
        let word = self.parser.lexer.word("an instruction")?.to_owned();
        if guard.is_none() && self.parser.lexer.eat(':')? {
            let label = self.label()?;
            return match self.function.labels.insert((scope, word.clone()), label) {
                Some(_) => Err(at.error(format!("label `{word}` is defined twice"))),
                None => Ok(()),
            };
        }
        self.parser.instructions += 1;
        if self.parser.instructions > MAX_INSTRUCTIONS {
            return Err(at.error(format!("the module is past the limit of {MAX_INSTRUCTIONS} instructions")));
        }
        let operands = self.sequence(';', Self::operand)?;
        self.function.instructions.push(Instruction {
            at,
            loc: self.loc,
            scope,
            guard,
            opcode: word,
            operands,
        });
        Ok(())
    }

    fn label(&mut self) -> Parsed<Label> {
        match self.parser.lexer.token {
            Token::Directive("branchtargets") => {
                self.parser.lexer.advance()?;
                self.parser.names("a label").map(Label::BranchTargets)
            }
            Token::Directive("calltargets") => {
                self.parser.lexer.advance()?;
                self.parser.names("a function's name").map(Label::CallTargets)
            }
            Token::Directive("callprototype") => {
                // `(result) _ (parameters);`, where each parameter is named `_` too.
                let (mut types, mut is_in_list) = (Vec::new(), false);
                loop {
                    match self.parser.lexer.advance()? {
                        Token::Mark(mark @ ('(' | ')')) => is_in_list = mark == '(',
                        Token::Word(_) if !is_in_list => types.clear(),
                        Token::Directive(name) => types.extend(Type::named(name)),
                        Token::Mark(';') | Token::End => return Ok(Label::Prototype(types)),
                        _ => {}
                    }
                }
            }
            _ => Ok(Label::Code(self.function.instructions.len())),
        }
    }

    /// Parses items between commas, and the `end` mark.
    fn sequence(&mut self, end: char, item: fn(&mut Self) -> Parsed<Operand>) -> Parsed<Vec<Operand>> {
        let mut items = Vec::new();
        while !self.parser.lexer.eat(end)? {
            if !items.is_empty() && !self.parser.lexer.eat(',')? {
                return Err(self.parser.lexer.expected(&format!("`,` or `{end}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn operand(&mut self) -> Parsed<Operand> {
        if self.parser.lexer.eat('(')? {
            return self.sequence(')', Self::scalar).map(Operand::List);
        }
        if self.parser.lexer.eat('[')? {
            let address = Operand::Address(Box::new(self.scalar()?), self.parser.lexer.offset()?);
            if self.parser.lexer.eat(',')? {
                // The coordinates of a texture or tensor instruction, which decoding refuses.
                return self.parser.lexer.skip_past(']').map(|()| Operand::List(vec![address]));
            }
            return self.parser.lexer.expect(']').map(|()| address);
        }
        let first = if self.parser.lexer.eat('{')? {
            Operand::Vector(self.sequence('}', Self::scalar)?)
        } else {
            self.scalar()?
        };
        Ok(if self.parser.lexer.eat('|')? { Operand::Pair(Box::new([first, self.scalar()?])) } else { first })
    }

    fn scalar(&mut self) -> Parsed<Operand> {
        let lexer = &mut self.parser.lexer;
        let at = lexer.at;
        if matches!(lexer.token, Token::Number(_) | Token::Mark('-')) {
            return lexer.literal().map(Operand::Literal);
        }
        let negated = lexer.eat('!')?;
        let name = lexer.word("an operand")?;
        Ok(match self.resolve(name) {
            Operand::Register(register) if negated => Operand::Not(register),
            _ if negated => return Err(at.error(format!("`{name}` is not a declared predicate"))),
            Operand::Own(index, _) => Operand::Own(index, self.parser.lexer.offset()?),
            Operand::Variable(index, _) => Operand::Variable(index, self.parser.lexer.offset()?),
            other => other,
        })
    }

    fn resolve(&mut self, name: &str) -> Operand {
        let (family, digits) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        for (depth, scope) in self.scopes.iter().enumerate().rev() {
            if let Some(found) = scope.names.get(name) {
                return found.clone();
            }
            if let Some(&(count, ty)) = scope.families.get(family)
                && digits.parse().is_ok_and(|number: u64| number < count)
            {
                return self.add_register(depth, name, ty);
            }
        }
        match (name, self.parser.unit.symbols.get(name)) {
            ("_", _) => Operand::Sink,
            ("WARP_SZ", _) => Operand::Literal(Literal::Integer(32)),
            (_, Some(&Symbol::Variable(index))) => Operand::Variable(index, 0),
            _ => Operand::Name(name.to_owned()),
        }
    }
}
