//! A file's `functions`, and the `name(parameters)` keys that they share with operations.

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{Block, Name, Parser};
use super::wide::Helper;
use super::{Callee, spelling, too_deep};
use crate::program::{Operation, Width};
use crate::read::input::yaml::{Fields, Node};
use crate::read::input::{ErrorKind, InputError, Source, Span, limits, suggestion};

/// A key such as `push(t)`.
pub(crate) struct Header {
    pub name: String,
    pub parameters: Vec<String>,
    pub span: Span,
}

impl Header {
    pub(crate) fn parse(key: &Node) -> Result<Header, InputError> {
        let mut budget = limits::TOKENS;
        let mut parser = Parser::new(key, "`name(parameters)`", &mut budget)?;
        let mut words = || {
            let name = parser.name("a name")?;
            let parameters = if parser.eat("(") {
                parser.list(")", |parser| parser.name("a parameter"))?
            } else {
                Vec::new()
            };
            parser.finish().map(|()| (name, parameters))
        };
        let (name, parameters) =
            words().map_err(|error| error.help("write the key as `name(a, b)`, with no types"))?;
        let mut seen = FxHashSet::default();
        if let Some(twice) = parameters.iter().find(|parameter| !seen.insert(parameter.text)) {
            let message = format!("two parameters are called `{}`", twice.text);
            return Err(key.source().error(ErrorKind::Duplicate, twice.span, message).help("rename one"));
        }
        let parameters =
            parameters.iter().map(|parameter| parameter.text.to_owned()).filter(|name| name != "void");
        Ok(Header { name: name.text.to_owned(), parameters: parameters.collect(), span: key.span })
    }

    /// The operation that it names, and the width in a name such as `read_u32`.
    pub(crate) fn sized_operation(&self, source: &Source) -> Result<(Operation, Option<Width>), InputError> {
        let split =
            self.name.rsplit_once('_').and_then(|(stem, width)| Some((stem, spelling::parse_width(width)?)));
        let Some((stem, width)) = split else { return Ok((self.operation(source)?, None)) };
        let bare = Header { name: stem.to_owned(), parameters: self.parameters.clone(), span: self.span };
        match bare.operation(source)? {
            operation if width == Width::U128 && !operation.has_wide_form() => {
                Err(no_wide_form(source, self.span, operation))
            }
            operation => Ok((operation, Some(width))),
        }
    }

    /// The operation that it names, with the right number of parameters.
    pub(super) fn operation(&self, source: &Source) -> Result<Operation, InputError> {
        let Ok(operation) = self.name.parse() else {
            let operations = || Callee::all().filter(|callee| matches!(callee, Callee::Operation(_)));
            let help = match spelling::foreign(&self.name) {
                Some(callee @ Callee::Operation(_)) => format!("here that is spelt `{}`", callee.usage()),
                _ => suggestion(&self.name, operations().map(Callee::name)),
            };
            return Err(source
                .error(ErrorKind::UnknownName, self.span, format!("unknown operation `{}`", self.name))
                .help(help));
        };
        let callee = Callee::Operation(operation);
        match callee.signature().arity() {
            arity if arity == self.parameters.len() => Ok(operation),
            arity => Err(wrong_arity(source, self.span, &callee.usage(), arity, self.parameters.len())),
        }
    }
}

pub(super) fn no_wide_form(source: &Source, span: Span, operation: Operation) -> InputError {
    source.error(ErrorKind::Invalid, span, format!("`{operation}` has no form for 128 bits")).help(
        "those that have one are `init`, the reads, the atomic writes, `fetch_*` as a full barrier, and `exchange` and \
         `compare_exchange` in every form",
    )
}

pub(super) fn wrong_arity(
    source: &Source,
    span: Span,
    usage: &str,
    takes: usize,
    given: usize,
) -> InputError {
    let name = usage.split('(').next().unwrap_or(usage);
    let message =
        format!("`{name}` takes {}, not {given}", crate::base::text::counted(takes as u64, "argument"));
    source.error(ErrorKind::Invalid, span, message).help(format!("write `{usage}`"))
}

pub(super) struct Function<'a> {
    pub header: Header,
    pub block: Block<'a>,
    /// For each parameter, whether the body might assign it.
    pub changes: Vec<bool>,
}

/// None of them calls itself, or anything unknown.
pub(super) struct Functions<'a> {
    source: &'a Source,
    all: Vec<Function<'a>>,
    by_name: FxHashMap<String, usize>,
}

impl<'a> Functions<'a> {
    pub(super) fn parse(
        source: &'a Source,
        fields: &Fields<'a, '_>,
        tokens: &mut usize,
    ) -> Result<Functions<'a>, InputError> {
        let mut functions = Functions { source, all: Vec::new(), by_name: FxHashMap::default() };
        for entry in fields.entries("functions", "functions, as `name(parameters): |` and a body")? {
            let header = Header::parse(&entry.key)?;
            let built_in = spelling::callee(&header.name).is_some_and(Callee::is_reserved);
            if built_in || functions.by_name.insert(header.name.clone(), functions.all.len()).is_some() {
                let message =
                    format!("`{}` is {}", header.name, if built_in { "built in" } else { "defined twice" });
                return Err(entry
                    .key
                    .error(ErrorKind::Duplicate, message)
                    .help("give this function another name"));
            }
            let block = Parser::new(&entry.value, "a function's code", tokens)?.body()?;
            let changed: FxHashSet<&str> = block.changed.iter().copied().collect();
            let changes = header.parameters.iter().map(|parameter| changed.contains(&**parameter)).collect();
            functions.all.push(Function { header, block, changes });
        }
        let mut finished = vec![false; functions.all.len()];
        (0..finished.len())
            .try_for_each(|index| functions.refuse_recursion(index, &mut Vec::new(), &mut finished))?;
        Ok(functions)
    }

    pub(super) fn get(&self, name: Name) -> Result<&Function<'a>, InputError> {
        self.index(name).map(|index| &self.all[index])
    }

    pub(super) fn defines(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    fn index(&self, name: Name) -> Result<usize, InputError> {
        self.by_name.get(name.text).copied().ok_or_else(|| {
            self.source
                .error(
                    ErrorKind::UnknownName,
                    name.span,
                    format!("unknown operation or function `{}`", name.text),
                )
                .help(spelling::callee_help(
                    name.text,
                    self.all.iter().map(|function| &*function.header.name),
                ))
        })
    }

    fn refuse_recursion(
        &self,
        index: usize,
        callers: &mut Vec<usize>,
        finished: &mut [bool],
    ) -> Result<(), InputError> {
        if finished[index] {
            return Ok(());
        }
        callers.push(index);
        for call in &self.all[index].block.calls {
            let is_built_in = spelling::callee(call.text).is_some() || Helper::called(call.text).is_some();
            if is_built_in && !self.defines(call.text) {
                continue;
            }
            let callee = self.index(*call)?;
            if let Some(first) = callers.iter().position(|caller| *caller == callee) {
                let cycle: Vec<&str> =
                    callers[first..].iter().map(|caller| &*self.all[*caller].header.name).collect();
                let message = format!("`{0}` is recursive: {1} -> {0}", call.text, cycle.join(" -> "));
                return Err(self
                    .source
                    .error(ErrorKind::Invalid, call.span, message)
                    .help("calls are inlined: use a loop"));
            }
            if callers.len() >= limits::NESTING {
                return Err(too_deep(self.source, call.span));
            }
            self.refuse_recursion(callee, callers, finished)?;
        }
        callers.pop();
        finished[index] = true;
        Ok(())
    }
}
