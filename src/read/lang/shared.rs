//! The declarations under `shared`, such as `readonly atomic u32[2] = {1, 2}`.

use rustc_hash::FxHashMap;

use super::syntax::{Expr, ExprKind, Parser};
use super::wide::Helper;
use super::{Shared, SharedKind, fold, identifier, parse_width, spelling, too_many};
use crate::program::{LocationId, Width};
use crate::read::input::yaml::Entry;
use crate::read::input::{ErrorKind, InputError, Source, limits, suggestion};

#[derive(Default)]
pub(super) struct Locations {
    pub all: Vec<Shared>,
    by_name: FxHashMap<String, LocationId>,
}

impl Locations {
    pub(super) fn parse(entries: &[Entry], tokens: &mut usize) -> Result<Locations, InputError> {
        let mut locations = Locations::default();
        let mut elements = 0;
        for entry in entries {
            if locations.all.len() == limits::LOCATIONS {
                return Err(too_many(entry.key.source(), entry.key.span, limits::LOCATIONS, "locations"));
            }
            let shared = declaration(entry, tokens)?;
            elements += shared.initial.len();
            if elements > limits::ELEMENTS {
                return Err(too_many(entry.key.source(), entry.value.span, limits::ELEMENTS, "elements"));
            }
            locations.by_name.insert(shared.name.clone(), LocationId(locations.all.len() as u32));
            locations.all.push(shared);
        }
        Ok(locations)
    }

    pub(super) fn find(&self, name: &str) -> Option<LocationId> {
        self.by_name.get(name).copied()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|shared| shared.name.as_str())
    }
}

const FORMS: &str = "write `atomic u32`, `plain u64[3]`, `atomic u8 = 1` or `flag`";

fn declaration(entry: &Entry, tokens: &mut usize) -> Result<Shared, InputError> {
    let source = entry.key.source();
    let name = identifier(entry, "location")?;
    let mut parser = Parser::new(&entry.value, "a type such as `atomic u32`", tokens)
        .map_err(|error| error.help(FORMS))?;
    let read_only = parser.eat("readonly") || parser.eat("const");
    let kind = kind(source, &mut parser)?;
    let length = parser.eat("[").then(|| length(source, &mut parser)).transpose()?;
    let mut initial = vec![0; length.unwrap_or(1) * kind.words()];
    if parser.eat("=") {
        let (SharedKind::Atomic(width) | SharedKind::Plain(width)) = kind else {
            return Err(entry
                .value
                .error(ErrorKind::Invalid, "a flag always starts free")
                .help("take it in a thread"));
        };
        initialise(source, &mut parser, width, &mut initial)?;
    }
    parser.eat(";");
    parser.finish().map_err(|error| error.help(FORMS))?;
    Ok(Shared { name, kind, array: length.is_some(), initial, read_only })
}

fn kind(source: &Source, parser: &mut Parser) -> Result<SharedKind, InputError> {
    let word = parser.name("`atomic`, `plain` or `flag`").map_err(|error| error.help(FORMS))?;
    let kind = match word.text {
        "flag" => return Ok(SharedKind::Flag),
        "atomic" => SharedKind::Atomic,
        "plain" => SharedKind::Plain,
        other => {
            let near = crate::read::input::nearest(other, ["atomic", "plain", "flag", "readonly"]);
            return Err(source
                .error(
                    ErrorKind::UnknownName,
                    word.span,
                    format!("expected `atomic`, `plain` or `flag`, found `{other}`"),
                )
                .help(near.map_or(FORMS.to_owned(), |near| format!("did you mean `{near}`?"))));
        }
    };
    let word = parser.name("a width").map_err(|error| error.help(FORMS))?;
    parse_width(word.text).map(kind).ok_or_else(|| {
        let help = match spelling::is_c_type(word.text) {
            true => "values are unsigned: use `u8`, `u16`, `u32`, `u64` or `u128`".to_owned(),
            false => suggestion(word.text, ["u8", "u16", "u32", "u64", "u128"]),
        };
        source.error(ErrorKind::UnknownName, word.span, format!("unknown width `{}`", word.text)).help(help)
    })
}

fn length(source: &Source, parser: &mut Parser) -> Result<usize, InputError> {
    let written = parser.expression()?;
    parser.expect("]")?;
    match constant(source, &written)? {
        0 => Err(source
            .error(ErrorKind::Invalid, written.span, "an array cannot be empty")
            .help("give it a length of 1 or more")),
        length if length > limits::ELEMENTS as u64 => {
            Err(too_many(source, written.span, limits::ELEMENTS, "elements"))
        }
        length => Ok(length as usize),
    }
}

/// One value is for every element. A list is for the first ones, as in C.
fn initialise(
    source: &Source,
    parser: &mut Parser,
    width: Width,
    initial: &mut [u64],
) -> Result<(), InputError> {
    let words = SharedKind::Plain(width).words();
    let fill = |element: &mut [u64], written: &Expr| {
        element.copy_from_slice(&halves(source, written, width)?[..words]);
        Ok(())
    };
    let Some((_, close)) = [("{", "}"), ("[", "]")].into_iter().find(|(open, _)| parser.eat(open)) else {
        let written = parser.expression()?;
        return initial.chunks_mut(words).try_for_each(|element| fill(element, &written));
    };
    let values = parser.list(close, Parser::expression)?;
    if let Some(extra) = values.get(initial.len() / words) {
        return Err(source
            .error(ErrorKind::Invalid, extra.span, "there are more values than elements")
            .help(format!("make it an array of {}", values.len())));
    }
    initial.chunks_mut(words).zip(&values).try_for_each(|(element, written)| fill(element, written))
}

/// An initial value, which must fit.
fn halves(source: &Source, written: &Expr, width: Width) -> Result<[u64; 2], InputError> {
    if let ExprKind::Call { name, arguments, .. } = &written.kind
        && let (Some(Helper::Pair), [low, high], Width::U128) =
            (Helper::called(name.text), &arguments[..], width)
    {
        return Ok([constant(source, low)?, constant(source, high)?]);
    }
    match constant(source, written)? {
        value if width.cut(value) == value || width.sign_extend(value) == value => Ok([width.cut(value), 0]),
        value => Err(source
            .error(ErrorKind::Invalid, written.span, format!("{value} does not fit in {} bits", width.bits()))
            .help(format!("use a wider location, or a value up to {}", width.cut(u64::MAX)))),
    }
}

/// The value of arithmetic on numbers.
pub(super) fn constant(source: &Source, expr: &Expr) -> Result<u64, InputError> {
    let value = match &expr.kind {
        ExprKind::Number(value) => Some(*value),
        ExprKind::Complement(operand) => Some(!constant(source, operand)?),
        ExprKind::Binary(op, a, b) => fold(*op, constant(source, a)?, constant(source, b)?),
        _ => None,
    };
    value.ok_or_else(|| {
        source.error(ErrorKind::Invalid, expr.span, "this is not a constant").help("write a number")
    })
}
