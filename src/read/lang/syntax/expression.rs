//! Expressions, with C's precedence.

use super::lexer::TokenKind;
use super::{Assignment, Expr, ExprKind, Name, Parser};
use crate::program::BinOp;
use crate::read::input::{InputError, Span, limits};
use crate::read::lang::{spelling, too_deep};

type Parsed<'a> = Result<Expr<'a>, InputError>;
type Join<'a> = fn(Box<Expr<'a>>, Box<Expr<'a>>) -> ExprKind<'a>;

/// An operator and how tightly it binds.
fn binary_operator(text: &str) -> Option<(BinOp, u8)> {
    Some(match text {
        "|" => (BinOp::Or, 1),
        "^" => (BinOp::Xor, 2),
        "&" => (BinOp::And, 3),
        "==" => (BinOp::Eq, 4),
        "!=" => (BinOp::Ne, 4),
        "<" => (BinOp::Lt, 5),
        "<=" => (BinOp::Le, 5),
        ">" => (BinOp::Gt, 5),
        ">=" => (BinOp::Ge, 5),
        "<<" => (BinOp::Shl, 6),
        ">>" => (BinOp::Shr, 6),
        "+" => (BinOp::Add, 7),
        "-" => (BinOp::Sub, 7),
        "*" => (BinOp::Mul, 8),
        "/" => (BinOp::Div, 8),
        "%" => (BinOp::Rem, 8),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    fn node(&self, start: Span, kind: ExprKind<'a>) -> Parsed<'a> {
        self.node_at(self.since(start), kind)
    }

    pub(super) fn node_at(&self, span: Span, kind: ExprKind<'a>) -> Parsed<'a> {
        match kind.height() {
            height if height as usize > limits::NESTING => Err(too_deep(self.source, span)),
            height => Ok(Expr { kind, span, height }),
        }
    }

    /// An assignment, or any other expression.
    pub(super) fn assignment(&mut self) -> Parsed<'a> {
        let target = self.expression()?;
        let Some(operator) = self.continuation().strip_suffix('=') else { return Ok(target) };
        let op = binary_operator(operator).map(|(op, _)| op);
        self.advance();
        let value = self.nested(Parser::assignment)?;
        self.assign(target.span, Assignment { target, op, value, gives_old: false })
    }

    fn assign(&mut self, start: Span, assignment: Assignment<'a>) -> Parsed<'a> {
        if let ExprKind::Name(name) = assignment.target.kind {
            self.block.changed.push(name.text);
        }
        self.node(start, ExprKind::Assign(Box::new(assignment)))
    }

    pub(in crate::read::lang) fn expression(&mut self) -> Parsed<'a> {
        let conjunction = |parser: &mut Self| parser.chain("&&", ExprKind::And, |parser| parser.binary(0));
        let condition = self.chain("||", ExprKind::Or, conjunction)?;
        if self.continuation() != "?" {
            return Ok(condition);
        }
        self.advance();
        let then = self.bracketed(Parser::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(Parser::expression)?;
        self.node(condition.span, ExprKind::Conditional(condition.into(), then.into(), otherwise.into()))
    }

    /// `&&` and `||` are associative, so a long list of cases becomes a balanced tree, and is not deep.
    fn chain(
        &mut self,
        symbol: &str,
        join: Join<'a>,
        operand: impl Fn(&mut Self) -> Parsed<'a>,
    ) -> Parsed<'a> {
        let first = operand(self)?;
        if self.continuation() != symbol {
            return Ok(first);
        }
        let mut operands = vec![first];
        while self.continuation() == symbol {
            self.advance();
            operands.push(operand(self)?);
        }
        self.balance(operands, join)
    }

    fn balance(&self, mut operands: Vec<Expr<'a>>, join: Join<'a>) -> Parsed<'a> {
        if operands.len() == 1 {
            return Ok(operands.remove(0));
        }
        let right = operands.split_off(operands.len() / 2);
        let (left, right) = (self.balance(operands, join)?, self.balance(right, join)?);
        self.node_at(left.span.to(right.span), join(left.into(), right.into()))
    }

    fn binary(&mut self, looser: u8) -> Parsed<'a> {
        let mut left = self.unary()?;
        while let Some((op, binding)) =
            binary_operator(self.continuation()).filter(|(_, binding)| *binding > looser)
        {
            self.advance();
            let right = self.nested(|parser| parser.binary(binding))?;
            left = self.node(left.span, ExprKind::Binary(op, left.into(), right.into()))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<'a> {
        let token = self.peek();
        if !matches!(token.text, "!" | "~" | "-" | "+" | "&" | "++" | "--") {
            return self.postfix();
        }
        self.advance();
        let operand = self.nested(Parser::unary)?;
        let number = |value| self.node_at(token.span, ExprKind::Number(value)).map(Box::new);
        let kind = match token.text {
            "!" => ExprKind::Not(operand.into()),
            "~" => ExprKind::Complement(operand.into()),
            "-" => ExprKind::Binary(BinOp::Sub, number(0)?, operand.into()),
            "+" => ExprKind::Binary(BinOp::Add, number(0)?, operand.into()),
            "&" => ExprKind::AddressOf(operand.into()),
            symbol => return self.step(token.span, symbol, operand, false),
        };
        self.node(token.span, kind)
    }

    fn postfix(&mut self) -> Parsed<'a> {
        let operand = self.primary()?;
        let symbol @ ("++" | "--") = self.continuation() else { return Ok(operand) };
        self.advance();
        self.step(operand.span, symbol, operand, true)
    }

    fn step(&mut self, start: Span, symbol: &str, target: Expr<'a>, gives_old: bool) -> Parsed<'a> {
        let op = Some(if symbol == "++" { BinOp::Add } else { BinOp::Sub });
        let value = self.node(start, ExprKind::Number(1))?;
        self.assign(start, Assignment { target, op, value, gives_old })
    }

    fn primary(&mut self) -> Parsed<'a> {
        let token = self.peek();
        match (token.kind, token.text) {
            (TokenKind::Number(value), _) => {
                self.advance();
                self.node(token.span, ExprKind::Number(value))
            }
            (TokenKind::Name, _) => self.named(),
            (_, "(") => self.parenthesised(),
            (_, "*") => Err(self.error(token.span, "there are no pointers").help(
                "use a plain location by its name, an atomic one as in `read(x)`, and an index for a pointer",
            )),
            _ => Err(self.unexpected("an expression")),
        }
    }

    fn parenthesised(&mut self) -> Parsed<'a> {
        let open = self.advance().span;
        let (first, second) = (self.peek(), self.ahead(1));
        if spelling::is_c_type(first.text) && (second.text == ")" || second.kind == TokenKind::Name) {
            return Err(self.error(first.span, "there are no casts").help(
                "every value is a u64: leave the cast out, or cut with a mask such as `& 0xffffffff`",
            ));
        }
        let inner = self.bracketed(Parser::assignment)?;
        self.expect(")")?;
        Ok(Expr { span: self.since(open), ..inner })
    }

    fn named(&mut self) -> Parsed<'a> {
        let name = self.name("a name")?;
        let kind = match self.continuation() {
            "(" => self.call(name)?,
            "[" => {
                self.advance();
                let index = self.bracketed(Parser::expression)?;
                self.expect("]")?;
                ExprKind::Index(name, index.into())
            }
            "." => {
                self.advance();
                ExprKind::Member(name, self.name("the name of a local")?)
            }
            _ => ExprKind::Name(name),
        };
        self.node(name.span, kind)
    }

    fn call(&mut self, name: Name<'a>) -> Result<ExprKind<'a>, InputError> {
        self.advance();
        let arguments = self.bracketed(|parser| parser.list(")", Parser::expression))?;
        let built_in = spelling::callee(name.text);
        let reserved = built_in.filter(|callee| callee.is_reserved());
        let by_reference = match reserved {
            None => &arguments[..],
            Some(callee) if callee.signature().expected => arguments.get(1..2).unwrap_or_default(),
            Some(_) => &[],
        };
        for argument in by_reference {
            if let ExprKind::Name(name) = argument.referent().kind {
                self.block.changed.push(name.text);
            }
        }
        self.block.calls.extend(reserved.is_none().then_some(name));
        Ok(ExprKind::Call { name, built_in, arguments })
    }
}
