//! Where a barrier can go: around a statement, between a value and its `return`, and around a macro's body.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use itertools::Itertools;

use super::super::syntax::{Placing, Scope, ScopeKind, Statement, Token};
use super::edit::{Body, Form};
use super::{ORDERS, Site};
use crate::program::Order;
use crate::tools::search::fix::form::Kind;

const JUMPS: [&str; 5] = ["return", "break", "continue", "goto", "throw"];
const ASSEMBLY: [&str; 3] = ["asm", "__asm", "__asm__"];
/// How much of a statement is quoted.
const QUOTED_CHARS: usize = 48;

struct Finder<'a> {
    unit: usize,
    scope: &'a Scope,
    text: &'a [u8],
    is_cpp: bool,
}

/// Those of one function or macro. `text` is its file's.
pub(crate) fn barriers(unit: usize, scope: &Scope, text: &[u8], is_cpp: bool) -> Vec<Site> {
    let finder = Finder { unit, scope, text, is_cpp };
    // What is at the top of a macro must stay one statement.
    let statements = || scope.statements.iter().filter(|it| scope.opener(it.tokens.start).is_some());
    let mut before: BTreeMap<usize, Site> =
        statements().filter_map(|it| Some((it.tokens.start, finder.before(it)?))).collect();
    let mut others = finder.around_body();
    for statement in statements() {
        let next = statement.tokens.end;
        let is_adjacent =
            scope.tokens.get(next).is_some_and(|it| !it.follows_directive) && before.contains_key(&next);
        if !is_adjacent {
            others.extend(finder.after(statement));
        }
        others.extend(finder.returning(statement));
        for start in statement.bodies.iter().chain(is_adjacent.then_some(&next)) {
            before
                .get_mut(start)
                .into_iter()
                .for_each(|site| site.anchors.push((unit, scope.lines(&statement.head))));
        }
    }
    before.into_values().chain(others).collect()
}

impl Finder<'_> {
    fn site(&self, lines: RangeInclusive<u32>, label: String, awkwardness: u32, form: Form) -> Site {
        // A barrier belongs beside atomics, and not in their callers.
        let is_atomic =
            |word: &str| word.contains("atomic") || word.contains("memory_order") || word.contains("fence");
        let is_caller = !self.scope.words().any(is_atomic);
        Site {
            unit: self.unit,
            line: *lines.start(),
            kind: Kind::Fence,
            current: Order::Relaxed,
            legal: ORDERS.into(),
            anchors: vec![(self.unit, lines)],
            label,
            awkwardness: 2 + awkwardness + 2 * u32::from(is_caller),
            form,
        }
    }

    fn beside(&self, statement: &Statement, side: &str, awkwardness: u32, form: Form) -> Site {
        let label = format!("{side} `{}`", self.quote(&statement.head));
        self.site(self.scope.lines(&statement.head), label, awkwardness + 3 * statement.context.loops, form)
    }

    fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        self.scope.tokens[tokens.start].start..self.scope.tokens[tokens.end - 1].end
    }

    fn quote(&self, tokens: &Range<usize>) -> String {
        let text = String::from_utf8_lossy(&self.text[self.span(tokens)]);
        let text = text.split_whitespace().filter(|&word| word != "\\").join(" ");
        let text = text.trim_end_matches(';');
        match text.char_indices().nth(QUOTED_CHARS) {
            Some((cut, _)) => format!("{}...", &text[..cut]),
            None => text.to_owned(),
        }
    }

    /// Whether all of it is there, whichever way each `#if` goes.
    fn is_whole(&self, statement: &Statement) -> bool {
        let tokens = &self.scope.tokens[statement.tokens.clone()];
        let is_closed = tokens.last().is_some_and(|last| matches!(&*last.text, ";" | "}"));
        is_closed && !tokens[0].is_doubtful && !tokens[1..].iter().any(|token| token.follows_directive)
    }

    fn before(&self, statement: &Statement) -> Option<Site> {
        let (braces, first) =
            (statement.placing == Placing::Alone, &self.scope.tokens[statement.tokens.start]);
        if first.is_doubtful || (braces && !self.is_whole(statement)) {
            return None;
        }
        let form = Form::Before { statement: self.span(&statement.tokens), braces };
        Some(Site { line: first.line, ..self.beside(statement, "before", 2 * u32::from(braces), form) })
    }

    fn after(&self, statement: &Statement) -> Option<Site> {
        let (scope, Range { start, end }) = (self.scope, statement.tokens.clone());
        let gives_the_value =
            statement.context.is_in_expression && (scope.text(end), scope.text(end + 1)) == ("}", ")");
        let is_open = statement.placing == Placing::InBlock
            && !JUMPS.contains(&scope.text(start))
            && scope.text(end) != "else";
        let form = Form::After { statement: self.span(&statement.tokens) };
        (is_open && !gives_the_value && self.is_whole(statement))
            .then(|| self.beside(statement, "after", 1, form))
    }

    /// `return load(x);` keeps its value in a variable, until after the barrier.
    fn returning(&self, statement: &Statement) -> Option<Site> {
        let (scope, start) = (self.scope, statement.tokens.start);
        if scope.text(start) != "return" || statement.tokens.len() <= 3 || !self.is_whole(statement) {
            return None;
        }
        let declared = match &scope.kind {
            ScopeKind::Function(result) if !statement.context.is_in_expression => result.as_deref(),
            _ => None,
        };
        let form = Form::Return {
            statement: self.span(&statement.tokens),
            braces: statement.placing == Placing::Alone || scope.before(start, 1) == ":",
            c_type: declared.unwrap_or(self.deduced()).to_owned(),
            variable: self.fresh_name(),
        };
        Some(self.beside(statement, "after the value of", 2, form))
    }

    fn deduced(&self) -> &'static str {
        if self.is_cpp { "auto &&" } else { "__auto_type " }
    }

    /// In a macro it must differ from the names in the arguments too.
    fn fresh_name(&self) -> String {
        let scope = self.scope;
        let mut name = if scope.is_macro() {
            format!("{}_result_", scope.name.to_lowercase())
        } else {
            "result".to_owned()
        };
        while scope.words().any(|word| word == name) || scope.parameters.contains(&name) {
            name.push('_');
        }
        name
    }

    /// In a body that has no statements, or around one that is an expression.
    fn around_body(&self) -> Vec<Site> {
        let (scope, name) = (self.scope, &self.scope.name);
        let site = |side: &str, form| self.site(scope.line..=scope.line, format!("{side} {name}"), 2, form);
        let texts = scope.tokens.iter().map(|it| &*it.text).collect_vec();
        let is_barrier = ["barrier", "fence", "mb"].iter().any(|part| name.to_lowercase().contains(part));
        let inside = |at: usize| Form::Inside { at: scope.tokens[at].end, end: "; " };
        let is_access = |token: &Token| {
            ASSEMBLY.contains(&&*token.text)
                || ["atomic", "__sync_", "volatile", "->"].iter().any(|it| token.text.contains(it))
        };
        let body = match texts[..] {
            ["{", "}"] if is_barrier => return vec![site("to", inside(0))],
            ["do", "{", "}", ..] if is_barrier => return vec![site("to", inside(1))],
            [] if is_barrier => return vec![site("to", Form::Inside { at: scope.start, end: "" })],
            _ if scope.kind != (ScopeKind::Macro { takes_arguments: true }) => return Vec::new(),
            _ if texts.iter().any(|it| matches!(*it, ";" | "{" | "#")) => return Vec::new(),
            ["(", "(", "void", ..] | ["(", "void", ..] if is_barrier => Body::Void,
            _ if !scope.tokens.iter().any(is_access) => return Vec::new(),
            [first, ..] if ASSEMBLY.contains(&first) => Body::Statement,
            ["(", "(", "void", ..] | ["(", "void", ..] => Body::Void,
            [callee, "(", ..] | ["(", callee, "(", ..]
                if ["store", "clear", "fence", "synchronize", "lock_release"]
                    .iter()
                    .any(|it| callee.contains(it)) =>
            {
                Body::Void
            }
            _ => Body::Value {
                variable: self.fresh_name(),
                c_type: if self.is_cpp { "auto " } else { self.deduced() },
            },
        };
        let span = self.span(&(0..texts.len()));
        let form = |is_after| Form::Around { span: span.clone(), body: body.clone(), is_after };
        vec![site("at the start of", form(false)), site("at the end of", form(true))]
    }
}
