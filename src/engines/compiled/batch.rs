//! Builds many tests with few runs of the compiler, and keeps one test's error from the others.

use std::sync::Arc;

use rayon::prelude::*;

use super::unit::{self, Placed, Unit};
use super::{Compiled, Error, Image, Source};
use crate::engines::explore::Options;
use crate::engines::unfold::{Threads, Watch};
use crate::program::{Location, Program, Width};
use crate::read::backend::{Backend, Flag};
use crate::read::lang::{SharedKind, Test};
use crate::translate::emit::Layer;
use crate::translate::toolchain::Toolchain;

/// Starting a compiler and a linker costs as much as compiling about ten tests. The more tests there
/// are, the larger a batch can be with every core still busy.
const SMALLEST_BATCH: usize = 32;
const LARGEST_BATCH: usize = 512;
const BATCHES: usize = 16;

/// What the toolchain makes of each test, in order. The work spreads over rayon's current pool.
pub(crate) fn build(
    tests: &[&Test],
    backend: &Backend,
    toolchain: &Toolchain,
) -> Vec<Result<Compiled, Error>> {
    let layer = Layer::for_toolchain(backend, toolchain);
    let builder = match Builder::new(&layer, toolchain) {
        Ok(builder) => builder,
        Err(error) => return vec![Err(error); tests.len()],
    };
    let size = (tests.len() / BATCHES).next_power_of_two().clamp(SMALLEST_BATCH, LARGEST_BATCH);
    tests.par_chunks(size).flat_map_iter(|batch| builder.batch(batch)).collect()
}

pub(super) struct Builder<'a> {
    layer: &'a Layer,
    toolchain: &'a Toolchain,
    /// As the compiled header has it, if it can be modelled.
    flag: Option<Flag>,
}

impl<'a> Builder<'a> {
    /// Builds the backend alone, so that a header or a compiler at fault is met once and not per batch.
    pub(super) fn new(layer: &'a Layer, toolchain: &'a Toolchain) -> Result<Builder<'a>, Error> {
        let mut unit = Unit::new(layer);
        unit.variable("lit_flag", "probed_flag");
        unit.function("reset_flag", "void reset_flag(void)", "{ lit_flag_reset(&probed_flag); }");
        let image = unit.build(toolchain).map_err(|error| blame_backend(error, layer))?;
        Ok(Builder { layer, toolchain, flag: probe_flag(&image)? })
    }

    fn batch(&self, tests: &[&Test]) -> Vec<Result<Compiled, Error>> {
        let mut unit = Unit::new(self.layer);
        let add = |test: &&Test| {
            self.layer.supports(test)?;
            unit.add_test(test, self.flag_for(test)?)
        };
        let placed: Vec<Result<Placed, Error>> = tests.iter().map(add).collect();
        let image = unit.build(self.toolchain);
        if tests.len() > 1 && matches!(&image, Err(Error::Toolchain(error)) if error.rejection().is_some()) {
            let (first, second) = tests.split_at(tests.len() / 2);
            let (first, second) = rayon::join(|| self.batch(first), || self.batch(second));
            return first.into_iter().chain(second).collect();
        }
        let find = |(placed, test): (Result<Placed, Error>, &&Test)| {
            let placed = placed?;
            let compiled = unit::compiled(image.as_ref().map_err(Error::clone)?, test, &placed)?;
            let source = Source { arch: self.toolchain.arch, is_spelt: self.layer.spells_any(test) };
            Ok(Compiled { source: Some(source), ..compiled })
        };
        placed.into_par_iter().zip(tests).map(find).collect()
    }

    pub(super) fn flag_for(&self, test: &Test) -> Result<Flag, Error> {
        let has_none = test.shared.iter().all(|shared| shared.kind != SharedKind::Flag);
        let flag = self.flag.or(has_none.then(Flag::default));
        flag.ok_or_else(|| Error::Flag { backend: self.layer.backend().name.clone() })
    }
}

/// A flag's size, and the value that it has once the compiled code has reset it.
fn probe_flag(image: &Arc<Image>) -> Result<Option<Flag>, Error> {
    let bytes = image.symbol("probed_flag")?;
    let Some(width) = Width::from_bytes(bytes.end - bytes.start) else { return Ok(None) };
    let (name, address) = ("flag".to_owned(), bytes.start);
    let locations =
        vec![Location { name, address, width, initial: vec![0], read_only: false, paired: false }];
    let marked = Threads { observed: vec![Watch::Memory { address, width }], ..unit::marks(image)? };
    let (frame, functions) = (Program { locations, ..Program::default() }, vec![image.symbol("reset_flag")?]);
    let reset = Compiled::new(Arc::clone(image), frame, functions, marked);
    let found = reset.search(reset.model(), &Options::default());
    Ok(match &found.report.outcomes[..] {
        [only] if !found.is_cut_short() => Some(Flag { width, free: only.values[0] }),
        _ => None,
    })
}

/// Adds the next step to an error from compiling nothing but the backend.
fn blame_backend(error: Error, layer: &Layer) -> Error {
    let Error::Toolchain(reason) = &error else { return error };
    let Some(output) = reason.rejection() else { return error };
    let c = layer.section();
    let not_found = output.contains("No such file") || output.contains("file not found");
    let advice = match &c.package {
        _ if c.includes.is_empty() => {
            "Check --cc, --cflags and any `c:` section, and that the target's C library is installed."
                .to_owned()
        }
        Some(package) if not_found => {
            format!("Install {package}, or name a source tree with --cflags -I/its/include.")
        }
        None if not_found => {
            "Name the header's directory under `include_dirs`, or with --cflags -I/its/path.".to_owned()
        }
        _ => "Check the header, the backend's `c:` section and --cflags.".to_owned(),
    };
    Error::Backend { backend: layer.backend().name.clone(), reason: reason.clone(), advice }
}
