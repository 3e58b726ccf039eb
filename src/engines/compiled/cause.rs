//! Whether a failure or an outcome of compiled code is the compiler's doing.

use rustc_hash::FxHashSet;

use crate::engines::checked;
use crate::engines::dependency::{rests_on_dependency, without_dependencies};
use crate::engines::explore::{Options, explore};
use crate::engines::standards::Reliance;
use crate::program::Program;
use crate::program::findings::{Engine, EngineResult, Status};
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::translate::emit::Layer;
use crate::translate::expand::expand;
use crate::translate::mapping;
use crate::translate::toolchain::Toolchain;

/// For a test that is broken when compiled: a sentence on the cause, if the same backend passes under
/// the standard mapping. Otherwise the backend or the test is at fault, and there is nothing to add.
pub(crate) fn cause(
    test: &Test,
    backend: &Backend,
    toolchain: &Toolchain,
    options: &Options,
) -> Option<String> {
    let program = expand(test, backend).ok()?;
    let options = Options { first_failure: true, ..*options };
    let passes = |program: &Program, model| checked::explore(program, model, &options).passes();
    let (arch, compiler) = (toolchain.arch, toolchain.label());
    if !mapping::standard(&program, arch).iter().all(|standard| passes(standard, arch.model())) {
        return None;
    }
    let start = format!("the test passes under the standard mapping for {arch}");
    Some(if Layer::new(backend, arch).spells_any(test) {
        format!("the cause is the backend's `c:` spelling, or what {compiler} made of it: {start}")
    } else if rests_on_dependency(&program, arch, &options) {
        format!(
            "the compiler is the cause: {start} only by a dependency, which {compiler} may remove. Order \
             the accesses with a barrier, or with acquire and release"
        )
    } else if passes(&program, options.c_model.model())
        && !Reliance::BanOnLoadBuffering.of(&program, &options)
    {
        format!(
            "the compiler is the cause: {start} and under C11, and {compiler} emitted weaker code than \
             C11 asks for. Try another compiler or version with --cc"
        )
    } else {
        format!(
            "the compiler is the cause: {start}, and {compiler} emitted something weaker. C11 does not \
             promise what the test relies on, so the compiler may do that"
        )
    })
}

/// For compiled code that passes: a sentence on an outcome that it has beyond those of `c11` and `isa`
/// together, if both are among `earlier` and finished.
pub(crate) fn surplus(
    test: &Test,
    backend: &Backend,
    toolchain: &Toolchain,
    options: &Options,
    found: &EngineResult,
    earlier: &[EngineResult],
) -> Option<String> {
    let finished = |engine| earlier.iter().find(|result| result.engine == engine && result.is_exhaustive());
    let models = [finished(Engine::C11)?, finished(Engine::Isa)?];
    let known: FxHashSet<_> =
        models.iter().flat_map(|model| model.outcomes.iter()).map(|seen| seen.values).collect();
    let mut outcomes = found.outcomes.iter().filter(|_| found.status == Status::Ok);
    let extra = outcomes.find(|outcome| !known.contains(&outcome.values))?.values;
    let (arch, options) = (toolchain.arch, without_dependencies(options));
    let has_it = |standard: &Program| {
        explore(standard, arch.model(), &options).outcomes.iter().any(|outcome| outcome.values == extra)
    };
    let why = if mapping::standard(&expand(test, backend).ok()?, arch).iter().any(has_it) {
        "a dependency that the source writes no longer orders the accesses"
    } else if models[0].status == Status::Broken {
        "it moved accesses that race, or its atomics are weaker than C11's"
    } else {
        "its atomics are weaker than C11's"
    };
    Some(format!(
        "{} allows {}, which neither `c11` nor `isa` does: {why}. Forbid that outcome to have it explained",
        toolchain.label(),
        found.outcomes.describe(&extra),
    ))
}
