//! Statements. One ends at `;`, before `}`, or at the end of a line where it is complete.

use super::lexer::TokenKind;
use super::{Block, Expr, ExprKind, Parser, Statement, StatementKind};
use crate::read::input::InputError;
use crate::read::lang::spelling;

type Statements<'a> = Vec<Statement<'a>>;

impl<'a> Parser<'a> {
    /// All the tokens, as a body.
    pub(in crate::read::lang) fn body(mut self) -> Result<Block<'a>, InputError> {
        self.lines_matter = true;
        let mut statements = Vec::new();
        while !self.at_end() {
            self.statement(&mut statements)?;
        }
        Ok(Block { statements, ..self.block })
    }

    /// Braces make no scope, so a block adds its statements to the same list.
    fn statement(&mut self, into: &mut Statements<'a>) -> Result<(), InputError> {
        let first = self.peek();
        let kind = match first.text {
            ";" => return self.expect(";"),
            "{" => return self.nested(|parser| parser.braces(into)),
            "if" => self.conditional()?,
            "while" => self.while_loop()?,
            "do" => self.do_loop()?,
            "for" => self.for_loop(into)?,
            _ => {
                let kind = self.simple()?;
                self.terminator()?;
                kind
            }
        };
        into.push(Statement { kind, span: self.since(first.span) });
        Ok(())
    }

    fn braces(&mut self, into: &mut Statements<'a>) -> Result<(), InputError> {
        let open = self.advance().span;
        while !self.eat("}") {
            if self.at_end() {
                return Err(self
                    .error(open, "this `{` is never closed")
                    .help("add a `}`, indented like the rest of the body"));
            }
            self.statement(into)?;
        }
        Ok(())
    }

    fn terminator(&mut self) -> Result<(), InputError> {
        match self.continuation() {
            ";" => self.expect(";"),
            "" | "}" => Ok(()),
            _ => Err(self.unexpected("`;` or the end of the line")),
        }
    }

    /// What `if`, `else` or a loop governs.
    fn governed(&mut self) -> Result<Statements<'a>, InputError> {
        if self.at_end() || self.peek().text == "}" {
            return Err(self.unexpected("a statement").help("write `{}` for an empty one"));
        }
        let mut statements = Vec::new();
        match self.peek().text {
            "{" => self.nested(|parser| parser.braces(&mut statements))?,
            _ => self.nested(|parser| parser.statement(&mut statements))?,
        }
        Ok(statements)
    }

    /// A keyword and `(condition)`.
    fn condition(&mut self, keyword: &str) -> Result<Expr<'a>, InputError> {
        self.expect(keyword)?;
        self.expect("(").map_err(|error| error.help(format!("write `{keyword} (condition)`")))?;
        let condition = self.bracketed(Parser::expression)?;
        self.expect(")")?;
        Ok(condition)
    }

    fn conditional(&mut self) -> Result<StatementKind<'a>, InputError> {
        let (condition, then) = (self.condition("if")?, self.governed()?);
        let otherwise = if self.eat("else") { self.governed()? } else { Vec::new() };
        Ok(StatementKind::If { condition, then, otherwise })
    }

    fn while_loop(&mut self) -> Result<StatementKind<'a>, InputError> {
        let (condition, body) = (self.condition("while")?, self.governed()?);
        Ok(StatementKind::Loop { condition, body, step: Vec::new(), body_first: false })
    }

    fn do_loop(&mut self) -> Result<StatementKind<'a>, InputError> {
        self.advance();
        let (body, condition) = (self.governed()?, self.condition("while")?);
        self.terminator()?;
        Ok(StatementKind::Loop { condition, body, step: Vec::new(), body_first: true })
    }

    /// Its first clause goes into the list before it.
    fn for_loop(&mut self, into: &mut Statements<'a>) -> Result<StatementKind<'a>, InputError> {
        let keyword = self.advance().span;
        self.expect("(").map_err(|error| error.help("write `for (i = 0; i < 3; i++)`"))?;
        let (condition, step) = self.bracketed(|parser| {
            into.extend(parser.list(";", Parser::clause)?);
            let condition = match parser.peek().text {
                ";" => parser.node_at(keyword, ExprKind::Number(1))?,
                _ => parser.expression()?,
            };
            parser.expect(";")?;
            Ok((condition, parser.list(")", Parser::clause)?))
        })?;
        Ok(StatementKind::Loop { condition, body: self.governed()?, step, body_first: false })
    }

    fn clause(&mut self) -> Result<Statement<'a>, InputError> {
        let effect = self.effect()?;
        Ok(Statement { span: effect.span, kind: StatementKind::Evaluate(effect) })
    }

    fn simple(&mut self) -> Result<StatementKind<'a>, InputError> {
        if self.eat("break") {
            Ok(StatementKind::Break)
        } else if self.eat("continue") {
            Ok(StatementKind::Continue)
        } else if self.eat("return") {
            let bare = matches!(self.continuation(), "" | ";" | "}");
            Ok(StatementKind::Return(if bare { None } else { Some(self.expression()?) }))
        } else if self.peek().text == "assert" {
            self.condition("assert").map(StatementKind::Assert)
        } else {
            self.effect().map(StatementKind::Evaluate)
        }
    }

    /// An expression that is there for what it does.
    fn effect(&mut self) -> Result<Expr<'a>, InputError> {
        const CONTINUE_A_LINE: &str = "a statement ends with its line where it is complete: put the operator at the end of the line before";
        self.refuse_other_c()?;
        let first = self.peek();
        if first.starts_line
            && first.kind == TokenKind::Symbol
            && !matches!(first.text, "(" | "++" | "--" | "*" | "}" | "!")
        {
            return Err(self.unexpected("a statement").help(CONTINUE_A_LINE));
        }
        let effect = self.assignment()?;
        match effect.kind {
            ExprKind::Call { .. }
            | ExprKind::Assign(_)
            | ExprKind::And(..)
            | ExprKind::Or(..)
            | ExprKind::Conditional(..) => Ok(effect),
            _ if !matches!(self.continuation(), "" | ";" | "}" | ")" | ",") => {
                Err(self.unexpected("`=` or `(`"))
            }
            _ => Err(self
                .error(effect.span, "this statement does nothing")
                .help("assign with `=`, call with `name()`, or check with `assert(…)`")),
        }
    }

    fn refuse_other_c(&self) -> Result<(), InputError> {
        let (first, second) = (self.peek(), self.ahead(1));
        let declares = !second.starts_line && (second.kind == TokenKind::Name || second.text == "*");
        if declares && spelling::is_c_type(first.text) {
            let words = (1..)
                .map(|by| self.ahead(by))
                .take_while(|word| word.kind == TokenKind::Name || word.text == "*");
            let name = words.take_while(|word| !word.starts_line).last().map_or("r", |word| word.text);
            return Err(self.error(first.span, "locals need no declaration").help(format!(
                "leave out the type, and write `{name} = …`: a local is a u64 that starts at 0"
            )));
        }
        match first.text {
            "goto" | "switch" if declares || second.text == "(" => Err(self
                .error(first.span, format!("there is no `{}`", first.text))
                .help("use `if`, `while`, `break` and `return`")),
            _ => Ok(()),
        }
    }
}
