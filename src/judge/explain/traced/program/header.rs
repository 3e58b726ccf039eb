//! A backend's own C within a YAML test, told as a program is: by file, line and function, and in its own names.

use std::cmp::Reverse;

use itertools::Itertools;

use super::ending;
use super::scene::Scene;
use super::sources::{Owner, Sources};
use crate::engines::compiled::MEMORY;
use crate::engines::unfold::{Access, Awaited, Crash, Failure, Job, Waiter};
use crate::judge::explain::gloss::{Gloss, Inside};
use crate::judge::explain::story::Story;
use crate::judge::explain::traced::examined::Examined;
use crate::program::execution::{self, Cell, EventIndex};
use crate::translate::executable::Type;

/// How many elements before an access are tried as the start of its structure, besides the first.
const MOST_STARTS: usize = 64;

/// The first `named` locations are the test's own.
pub(in crate::judge::explain::traced) fn gloss(job: &Job, examined: &Examined, named: usize) -> Gloss {
    let (sources, story) = (Sources::of_test(job.executable), examined.story());
    let mut scene = Scene::new(job, examined, &sources);
    scene
        .names
        .threads
        .iter_mut()
        .zip(&story.program.threads)
        .for_each(|(name, it)| name.clone_from(&it.name));
    let (mut gloss, trace) = (Gloss::default(), examined.trace);
    let events =
        story.events.iter().zip(&trace.events).map(|(it, traced)| ((it.thread, it.pc), &traced.calls));
    let ends = match (story.failure, &trace.failure) {
        (&execution::Failure::Fault { thread, pc, .. }, Failure::Crash { calls, .. }) => {
            vec![((thread, pc), calls)]
        }
        (execution::Failure::Hang { waiting }, Failure::Hang { waiting: traced }) => {
            waiting.iter().zip(traced).map(|(it, traced)| ((it.thread, it.pc), &traced.calls)).collect()
        }
        _ => Vec::new(),
    };
    gloss.inside =
        events.chain(ends).filter_map(|(at, calls)| Some((at, inside(&sources, calls)?))).collect();

    for (event, traced) in trace.events.iter().enumerate() {
        let (Some(cell), Some(access)) = (story.cell(event), traced.access()) else { continue };
        if access.freed && !story.is_write(event) {
            gloss.deeds.insert(event, format!("load {} = {}", scene.memory(event), scene.value(event)));
        } else if cell.location >= named && (access.freed || scene.library(event).is_some()) {
            gloss.deeds.insert(event, scene.deed(event));
        }
        let is_pointer = scene.names.is_on_heap(access.value) || scene.names.is_on_stack(access.value);
        let value = (is_pointer || cell.location >= named)
            .then(|| scene.names.value(access.address, access.width.bytes(), access.value));
        gloss.values.extend(value.filter(|it| !it.contains(MEMORY)).map(|it| ((cell, access.value), it)));
        if gloss.names.contains_key(&cell) {
            continue;
        }
        if cell.location < named {
            let is_inside = gloss.inside.contains_key(&(traced.thread, story.events[event].pc));
            let Some(mut name) = is_inside.then(|| field(&scene, &story, event, cell)).flatten() else {
                continue;
            };
            if gloss.names.values().contains(&name) {
                name = format!("{name} at {}", story.place(cell));
            } else {
                gloss.legend.push(format!("{name} is the test's {}", story.place(cell)));
            }
            gloss.names.insert(cell, name);
        } else if job.executable.variable_at(access.address).is_some_and(|(name, _)| name.starts_with(MEMORY))
        {
            gloss.padding.insert(cell.location);
            let before = story.program.locations[..named].iter().rfind(|it| it.address < access.address);
            gloss.names.extend(before.map(|it| (cell, format!("the bytes after {}", it.name))));
        } else {
            gloss.names.insert(cell, scene.names.memory(access.address, access.width.bytes()));
        }
    }
    gloss.endings = endings(&scene, &Story { gloss: &gloss, ..story });
    let accesses = trace.events.iter().filter_map(|it| it.access()).flat_map(|it| [it.address, it.value]);
    let faulty = if let Failure::Crash { address, .. } = trace.failure { address } else { None };
    let said = gloss
        .names
        .values()
        .chain(gloss.values.values())
        .chain(gloss.endings.iter().map(|it| &it.1))
        .join(" ");
    gloss.legend.extend(scene.names.legend(faulty.into_iter().chain(accesses), &said));
    gloss
}

fn inside(sources: &Sources, calls: &[u64]) -> Option<Inside> {
    if !sources.lines(calls).iter().any(|it| matches!(it.owner, Owner::Installed | Owner::Header)) {
        return None;
    }
    let (line, _) = sources.telling(calls)?;
    Some(Inside {
        place: sources.place(calls)?,
        line: line.file_name().zip(line.number()).map(|(file, number)| (file, number, sources.text(&line))),
        calls: sources.calls(calls),
    })
}

/// `ring->tail`, where the C takes some of the test's memory for a structure.
///
/// Optimised code does not keep its pointers. So this is a field that has the access's size and place, through a
/// pointer in scope. Either the source spells it there, or the structure has the size of the whole location.
fn field(scene: &Scene, story: &Story, event: EventIndex, cell: Cell) -> Option<String> {
    let (location, bytes) = (&story.program.locations[cell.location], cell.width.bytes());
    let variables = scene.job.executable.variables().filter(|_| bytes < location.bytes())?;
    let calls = &scene.trace.events[event].calls;
    let text = scene.sources.calls(calls).into_iter().map(|[_, text]| text).join(" ");
    let nearest = (1..=cell.offset).rev().step_by(bytes as usize).take(MOST_STARTS);
    let through = |((pointer, kind), start): ((String, Type), u64)| {
        let size = kind.bytes().filter(|&size| size > bytes && start + size <= location.bytes())?;
        let field = kind.field(cell.offset - start, bytes);
        let path = field
            .path
            .strip_prefix('.')
            .filter(|_| field.offset == 0 && field.kind.bytes() == Some(bytes))?;
        let name = format!("{pointer}->{path}");
        let parts = name.match_indices(['.', '[']).map(|(end, _)| end).chain([name.len()]);
        let spelt = parts.take_while(|&end| spells(&text, &name[..end])).count();
        (spelt > 0 || size == location.bytes())
            .then(|| ((Reverse(spelt), start != 0, start % size != 0), name))
    };
    let pointers = calls.iter().flat_map(|&at| variables.pointers(at));
    let found = pointers.cartesian_product(nearest.chain([0]).collect_vec()).filter_map(through);
    let best = found.min_set_by_key(|(rank, _)| *rank);
    // Two pointers to one field are as good as one.
    let is_clear = best.iter().map(|(_, name)| name.split_once("->").map(|it| it.1)).all_equal();
    best.into_iter().next().filter(|_| is_clear).map(|(_, name)| name)
}

fn spells(text: &str, name: &str) -> bool {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word))
}

/// A crash in the backend's own C, and the values that a wait is left with.
fn endings(scene: &Scene, story: &Story) -> Vec<(usize, String)> {
    let stays = |&Access { address, width, value, .. }: &Access| {
        let mut locations = story.program.locations.iter().enumerate();
        let Some((location, whole)) =
            locations.find(|(_, it)| (it.address..it.address + it.bytes()).contains(&address))
        else {
            let name = Some(scene.names.memory(address, width.bytes())).filter(|it| !it.contains(MEMORY))?;
            return Some(format!("{name} stays {}", scene.names.value(address, width.bytes(), value)));
        };
        let cell = Cell { location, offset: address - whole.address, width };
        (!story.gloss.padding.contains(&location))
            .then(|| format!("{} stays {}", story.place(cell), story.spell(cell, value)))
    };
    let wait = |waiter: &Waiter| {
        let Awaited::Cells(cells) = &waiter.awaited else { return None };
        let values = cells.iter().filter_map(stays).join(", ");
        (!values.is_empty()).then(|| (waiter.thread, format!("waits for ever: {values}")))
    };
    match &scene.trace.failure {
        Failure::Crash { crash: Crash::Check(_), .. } => Vec::new(),
        Failure::Crash { crash: Crash::Wild { .. }, .. } if story.gloss.inside.is_empty() => Vec::new(),
        Failure::Crash { thread, crash, address, .. } => {
            vec![(*thread, ending::fault(scene, crash, *address))]
        }
        Failure::Hang { waiting } => waiting.iter().filter_map(wait).collect(),
        Failure::Race { .. } | Failure::Forbidden { .. } => Vec::new(),
    }
}
