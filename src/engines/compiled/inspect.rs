//! Compiles operations and threads one by one, to show their instructions and to see how they work.

use std::collections::BTreeSet;

use itertools::Itertools;
use strum::VariantArray;

use super::batch::Builder;
use super::effects::{self, Flavour, Locking};
use super::lift::{Entry, Layout, lift};
use super::listing::Listing;
use super::unit::{self, Unit};
use super::{Error, Image, Variant};
use crate::base::arch::Isa;
use crate::program::{Location, Operation, Width};
use crate::read::backend::Backend;
use crate::read::lang::{Returns, Signature, Subject, Test};
use crate::translate::emit::{self, Layer, Missing};
use crate::translate::toolchain::{Mnemonics, Toolchain};

/// Where an operation is told that its location and its `expected` are.
const LOCATION: u64 = 0x5000_0000_0000;
const EXPECTED: u64 = LOCATION + 4096;

/// One function of an executable, with all that it calls.
pub(super) struct Code {
    entry: u64,
    variants: Vec<Variant>,
}

/// An executable, and the code of each function asked for.
pub(super) struct Inspection {
    image: Image,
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
        Width::VARIANTS.iter().flat_map(|&width| atomic.clone().map(move |op| (op, width))).collect_vec();
    let inspection =
        Inspection::of_operations(&Layer::for_toolchain(backend, toolchain), toolchain, &wanted)?;
    let of_width = |pieces: &[Result<Code, Missing>]| {
        let variants = pieces.iter().flatten().flat_map(|code| &code.variants);
        let locking = variants.clone().map(|variant| Locking::of(variant, 1)).max()?;
        let mut functions =
            variants.flat_map(|v| &v.reached).filter_map(|&at| inspection.image.listing.function_at(at));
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
        let flag = Builder::new(layer, toolchain)?.flag.unwrap_or_default();
        let mut unit = Unit::new(layer);
        let add = |&(operation, width): &(Operation, Width)| {
            layer.require(operation, width).map(|()| add_caller(&mut unit, operation, width))
        };
        let names = wanted.iter().map(add).collect_vec();
        let image = unit.build(toolchain)?;
        let mut pieces = Vec::new();
        for (name, &(operation, width)) in names.into_iter().zip(wanted) {
            let signature = Signature::of(operation);
            let width = if signature.subject == Subject::Flag { flag.width } else { width };
            let code = name.map(|name| Code::new(&image, &call_layout(&image, &name, signature, width)?));
            pieces.push(code.map_or_else(|missing| Ok(Err(missing)), |code| code.map(Ok))?);
        }
        Ok(Inspection { image, pieces })
    }

    /// A piece for each thread.
    pub(super) fn of_test(layer: &Layer, toolchain: &Toolchain, test: &Test) -> Result<Inspection, Error> {
        let mut unit = Unit::new(layer);
        let placed = unit.add_test(test, Builder::new(layer, toolchain)?.flag_for(test)?)?;
        let image = unit.build(toolchain)?;
        let (layout, _) = unit::layout(&image, test, &placed)?;
        let alone =
            |entry: &Entry| Code::new(&image, &Layout { threads: vec![entry.clone()], ..layout.clone() });
        let pieces = layout.threads.iter().map(|entry| alone(entry).map(Ok)).collect::<Result<_, _>>()?;
        Ok(Inspection { image, pieces })
    }

    /// Only aarch64 has flavours.
    pub(super) fn flavour(&self, pieces: &[Result<Code, Missing>]) -> Option<Flavour> {
        let flavours = pieces.iter().flatten().filter_map(|code| Flavour::of(&code.variants));
        Flavour::together(flavours).filter(|_| self.image.isa == Isa::Aarch64)
    }

    /// The executable in the spelling that people know.
    pub(super) fn listing(&self, toolchain: &Toolchain) -> Result<Listing, Error> {
        Ok(Listing::parse(&toolchain.disassemble(&self.image.path, Mnemonics::Usual)?.1))
    }
}

impl Code {
    fn new(image: &Image, layout: &Layout) -> Result<Code, Error> {
        Ok(Code { entry: image.symbol(&layout.threads[0].function)?.start, variants: lift(image, layout)? })
    }

    pub(super) fn writes(&self) -> bool {
        self.variants.iter().flat_map(effects::code).any(|instruction| instruction.op.may_write())
    }

    /// What it does, in a line for each way that it can go.
    pub(super) fn summary(&self) -> Vec<String> {
        let line = |variant: &Variant| {
            let effects = Some(effects::summary(variant).join("; ")).filter(|effects| !effects.is_empty());
            let path = variant.path.map(|path| format!("{path}: ")).unwrap_or_default();
            path + effects.as_deref().unwrap_or("no access or fence")
        };
        self.variants.iter().map(line).collect()
    }

    /// Its own instructions and then each callee's, with numbered labels for the targets of jumps.
    pub(super) fn instructions(&self, listing: &Listing) -> Vec<String> {
        let own = listing.function_at(self.entry);
        let reached: BTreeSet<u64> =
            self.variants.iter().flat_map(|variant| &variant.reached).copied().collect();
        let lines = (reached.iter().sorted_by_key(|&&address| listing.function_at(address) != own))
            .filter_map(|&address| Some((address, listing.at(address)?.0.split_target())))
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
                text.push(format!("{}:", function.unwrap_or_default()));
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

fn call_layout(image: &Image, function: &str, signature: Signature, width: Width) -> Result<Layout, Error> {
    let mut layout = unit::empty_layout(image)?;
    let name = "x".to_owned();
    layout.locations.push(Location { name, address: LOCATION, width, initial: vec![0], read_only: false });
    layout.private.push(EXPECTED..EXPECTED + 8);
    let arguments = [LOCATION].into_iter().chain(signature.expected.then_some(EXPECTED)).collect();
    layout.threads.push(Entry { arguments, ..Entry::new(function, function) });
    Ok(layout)
}
