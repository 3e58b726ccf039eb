//! States and propositions, spelled as herd7 spells them.

use std::fmt::Write;

use crate::program::{Width, join_halves};
use crate::translate::herd::{Column, HerdTest, Proposition, Type};

/// How a herd file's numbers are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Radix {
    #[default]
    Decimal,
    /// Without a sign, as under herd7's `-hexa true`.
    Hexadecimal,
}

#[derive(Clone, Copy)]
pub(super) struct Printer<'a> {
    pub test: &'a HerdTest,
    pub radix: Radix,
}

impl Printer<'_> {
    /// It ends every field with `"; "`.
    pub(super) fn state(self, out: &mut String, mut values: &[u64]) {
        let question = &self.test.question;
        for column in question.shown.iter().map(|&column| &question.columns[column]) {
            let own = values.split_off(..column.slots.len()).unwrap_or_default();
            self.field(out, column, own, column.ty);
            out.push_str("; ");
        }
    }

    fn name<'c>(&'c self, column: &'c Column) -> &'c str {
        column.name.as_deref().unwrap_or_else(|| &self.test.program.observed[column.slots.start].name)
    }

    /// `[x]=1` or `t={1,2}`.
    fn field(self, out: &mut String, column: &Column, words: &[u64], ty: Type) {
        out.push_str(self.name(column));
        out.push_str(if column.is_array { "={" } else { "=" });
        for (index, value) in words.chunks(ty.words()).enumerate() {
            out.extend((index > 0).then_some(','));
            self.value(out, value, ty);
        }
        out.extend(column.is_array.then_some('}'));
    }

    fn value(self, out: &mut String, words: &[u64], ty: Type) {
        let (low, high) = (words[0], words.get(1).copied());
        let whole = join_halves([ty.width.cut(low), high.unwrap_or(0)]);
        let _ = match (self.radix, high) {
            (Radix::Decimal, None) if low < 10 => return out.push(char::from(b'0' + low as u8)),
            (_, None | Some(0)) if let Some(symbol) = self.test.symbol(low) => write!(out, "{symbol}"),
            (Radix::Hexadecimal, _) => write!(out, "{whole:#x}"),
            (_, None) if ty.signed => write!(out, "{}", low as i64),
            (_, Some(_)) if ty.signed => write!(out, "{}", whole as i128),
            _ => write!(out, "{whole}"),
        };
    }

    /// With the parentheses that herd7 puts around a part of `whole`.
    pub(super) fn proposition(
        self,
        out: &mut String,
        proposition: &Proposition,
        whole: Option<&Proposition>,
    ) {
        use Proposition::{All, Any, Implies, Is, Not, Same};
        let columns = &self.test.question.columns;
        let (parts, separator) = match proposition {
            Is(column, literals) => {
                // A literal is shown as it was written, whatever its column's type cuts off.
                let column = &columns[*column];
                let ty = Type { width: Width::U64, signed: column.ty.signed || !column.ty.wide, ..column.ty };
                return self.field(out, column, literals, ty);
            }
            Same(a, b) => return out.extend([self.name(&columns[*a]), "=", self.name(&columns[*b])]),
            Not(part) => {
                out.push_str("not (");
                self.proposition(out, part, None);
                return out.push(')');
            }
            All(parts) if parts.is_empty() => return out.push_str("true"),
            Any(parts) if parts.is_empty() => return out.push_str("false"),
            All(parts) => (&parts[..], " /\\ "),
            Any(parts) => (&parts[..], " \\/ "),
            Implies(parts) => (&parts[..], " => "),
        };
        let bracketed = matches!(
            (whole, proposition),
            (Some(Implies(_)), All(_) | Any(_))
                | (Some(All(_)), Any(_) | Implies(_))
                | (Some(Any(_)), Implies(_))
        );
        out.extend(bracketed.then_some('('));
        for (index, part) in parts.iter().enumerate() {
            out.push_str(if index > 0 { separator } else { "" });
            self.proposition(out, part, Some(proposition));
        }
        out.extend(bracketed.then_some(')'));
    }
}
