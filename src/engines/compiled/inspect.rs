//! Compiles operations and threads one by one, to show their instructions and to see how they work.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use strum::VariantArray;

use super::batch::Builder;
use super::effects::{self, Flavour, Locking};
use super::outline::{self, OWN};
use super::unit::Unit;
use super::{Error, Image, Outline};
use crate::base::arch::Isa;
use crate::program::{Operation, Width};
use crate::read::backend::Backend;
use crate::read::lang::{Returns, Signature, Subject, Test};
use crate::translate::emit::{self, Layer, Missing};
use crate::translate::toolchain::{Mnemonics, Toolchain};

/// Where an operation is told that its location and its `expected` are.
const LOCATION: u64 = 0x5000_0000_0000;
const EXPECTED: u64 = OWN.start;

/// One function of an executable, with all that it calls.
pub(super) struct Code {
    entry: u64,
    outlines: Vec<Outline>,
}

/// An executable, and the code of each function asked for.
pub(super) struct Inspection {
    image: Arc<Image>,
    pub pieces: Vec<Result<Code, Missing>>,
}

/// How a backend's operations of one width work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Survey {
    pub locking: Locking,
    /// Linking them needs `-latomic`.
    pub libatomic: bool,
    pub flavour: Option<Flavour>,
}

/// For each width in turn, or none where the backend has no operation of that width.
pub(crate) fn survey(backend: &Backend, toolchain: &Toolchain) -> Result<Vec<Option<Survey>>, Error> {
    let atomic =
        Operation::VARIANTS.iter().copied().filter(|&op| Signature::of(op).subject == Subject::Atomic);
    let wanted =
        Width::WORDS.iter().flat_map(|&width| atomic.clone().map(move |op| (op, width))).collect_vec();
    let inspection =
        Inspection::of_operations(&Layer::for_toolchain(backend, toolchain), toolchain, &wanted)?;
    let of_width = |pieces: &[Result<Code, Missing>]| {
        let (image, outlines) = (&inspection.image, pieces.iter().flatten().flat_map(|code| &code.outlines));
        let locking = outlines.clone().map(|it| Locking::of(image, it, LOCATION..LOCATION + 8)).max()?;
        let mut functions =
            outlines.flat_map(|it| &it.reached).filter_map(|&at| image.executable.function_at(at));
        let libatomic = functions.any(|name| name.starts_with("__atomic_") || name.starts_with("libat_"));
        Some(Survey { locking, libatomic, flavour: inspection.flavour(pieces) })
    };
    Ok(inspection.pieces.chunks(atomic.count()).map(of_width).collect())
}

impl Inspection {
    pub(super) fn of_operations(
        layer: &Layer,
        toolchain: &Toolchain,
        wanted: &[(Operation, Width)],
    ) -> Result<Inspection, Error> {
        Builder::new(layer, toolchain)?;
        let mut unit = Unit::new(layer);
        let add = |&(operation, width): &(Operation, Width)| {
            layer.require(operation, width).map(|()| add_caller(&mut unit, operation, width))
        };
        let names = wanted.iter().map(add).collect_vec();
        let image = unit.build(toolchain)?;
        let mut pieces = Vec::new();
        for (name, &(operation, _)) in names.into_iter().zip(wanted) {
            let arguments = &[LOCATION, EXPECTED][..1 + usize::from(Signature::of(operation).expected)];
            let code = name.map(|name| Code::new(&image, &name, arguments));
            pieces.push(code.map_or_else(|missing| Ok(Err(missing)), |code| code.map(Ok))?);
        }
        Ok(Inspection { image, pieces })
    }

    /// A piece for each thread.
    pub(super) fn of_test(layer: &Layer, toolchain: &Toolchain, test: &Test) -> Result<Inspection, Error> {
        let mut unit = Unit::new(layer);
        let placed = unit.add_test(test, Builder::new(layer, toolchain)?.flag_for(test)?)?;
        let image = unit.build(toolchain)?;
        let pieces = placed.threads.iter().map(|name| Code::new(&image, name, &[]).map(Ok)).try_collect()?;
        Ok(Inspection { image, pieces })
    }

    /// Only aarch64 has flavours.
    pub(super) fn flavour(&self, pieces: &[Result<Code, Missing>]) -> Option<Flavour> {
        let flavours = pieces.iter().flatten().filter_map(|code| Flavour::of(&code.outlines));
        Flavour::together(flavours).filter(|_| self.image.executable.isa == Isa::Aarch64)
    }

    /// The executable in the spelling that people know.
    pub(super) fn listing(&self, toolchain: &Toolchain) -> Result<Image, Error> {
        Image::open(toolchain, &self.image.executable.path, Mnemonics::Usual)
    }
}

impl Code {
    fn new(image: &Image, function: &str, arguments: &[u64]) -> Result<Code, Error> {
        let entry = image.symbol(function)?.start;
        Ok(Code { entry, outlines: outline::of(image, entry, arguments) })
    }

    pub(super) fn writes(&self) -> bool {
        self.outlines.iter().flat_map(Outline::ops).any(|op| op.may_write())
    }

    /// What it does, in a line for each way that it can go.
    pub(super) fn summary(&self) -> Vec<String> {
        let line = |outline: &Outline| {
            let effects = Some(effects::summary(outline).join("; ")).filter(|effects| !effects.is_empty());
            let cpu = outline.cpu.map(|cpu| format!("{cpu}: ")).unwrap_or_default();
            cpu + effects.as_deref().unwrap_or("no access or fence")
        };
        self.outlines.iter().map(line).collect()
    }

    /// Its own instructions and then each callee's, with numbered labels for the targets of jumps.
    pub(super) fn instructions(&self, listing: &Image) -> Vec<String> {
        let listing = &listing.executable;
        let own = listing.function_at(self.entry);
        let reached: BTreeSet<u64> =
            self.outlines.iter().flat_map(|outline| &outline.reached).copied().collect();
        let lines = (reached.iter().sorted_by_key(|&&address| listing.function_at(address) != own))
            .filter_map(|&address| Some((address, split_target(listing.text(address)?))))
            .collect_vec();
        let is_local = |from: u64, to: u64| {
            reached.contains(&to) && listing.function_at(from) == listing.function_at(to)
        };
        let targets = lines
            .iter()
            .filter_map(|(from, (_, target))| target.map(|(to, _)| to).filter(|&to| is_local(*from, to)));
        let targets: BTreeSet<u64> = targets.collect();
        let labels =
            lines.iter().map(|(address, _)| *address).filter(|at| targets.contains(at)).collect_vec();
        let label = |address| labels.iter().position(|&labelled| labelled == address).map(|index| index + 1);
        let (mut text, mut function) = (Vec::new(), own);
        for (address, (start, target)) in &lines {
            if std::mem::replace(&mut function, listing.function_at(*address)) != function {
                // Of its several names, the one by which it is called.
                let called = lines.iter().find_map(|(_, (_, target))| target.filter(|(to, _)| to == address));
                let name = called.map(|(_, name)| name).or(function.as_deref());
                text.push(format!("{}:", name.unwrap_or_default()));
            }
            let target = target.map(|(to, name)| match label(to).filter(|_| is_local(*address, to)) {
                Some(number) => format!("{number}{}", if to <= *address { 'b' } else { 'f' }),
                None if start.starts_with("adr") => "page".to_owned(),
                None => name.to_owned(),
            });
            let mark = label(*address).map(|number| format!("{number}:")).unwrap_or_default();
            text.push(format!("{mark:3}{start}{}", target.unwrap_or_default()));
        }
        text
    }
}

/// Adds a function that only calls the operation, and gives its name.
fn add_caller(unit: &mut Unit<'_>, operation: Operation, width: Width) -> String {
    let (signature, callee) = (Signature::of(operation), emit::function_name(operation, width));
    let name = format!("call_{callee}");
    let give = if signature.returns == Returns::Nothing { "" } else { "return " };
    let body = format!("{{ {give}{callee}({}); }}", signature.parameters().join(", "));
    unit.function(&name, &emit::prototype(&name, operation, width, &signature.parameters()), &body);
    name
}

/// The text up to any final `1048a <name+0x6>`, without comments, and that address and name.
fn split_target(text: &str) -> (String, Option<(u64, &str)>) {
    let before = |text, mark| str::split_once(text, mark).map_or(text, |(code, _)| code);
    let code = [" # ", "\t# ", "//"].into_iter().fold(text, before).trim_end();
    let target = code.strip_suffix('>').and_then(|code| code.split_once(" <")).and_then(|(text, name)| {
        let start = text.trim_end_matches(|c: char| c.is_ascii_hexdigit());
        Some((start, (u64::from_str_radix(&text[start.len()..], 16).ok()?, name)))
    });
    let start = target.map_or(code, |(start, _)| start);
    let space = if start.ends_with(char::is_whitespace) { " " } else { "" };
    (start.split_whitespace().join(" ") + space, target.map(|(_, target)| target))
}
