//! A program's failure as plain text: a few lines, or a screen.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::ending::{self, Ending};
use super::scene::Scene;
use super::{moved, steps};
use crate::base::table::Table;
use crate::base::text::counted;
use crate::engines::unfold::{Action, Failure, Form};
use crate::judge::explain::chain::{Chain, Link};
use crate::judge::explain::change::Remedy;
use crate::judge::explain::deciding::Decision;
use crate::judge::explain::edit::{Edit, machine_fence};
use crate::judge::explain::layout::{self, Row, clipped, section};
use crate::judge::explain::story::Wording;
use crate::judge::explain::tear::Tear;
use crate::judge::explain::timeline::{Step, Timeline};
use crate::judge::explain::traced::spot::Spot;
use crate::judge::explain::{cause, reason, text};
use crate::program::Chance;
use crate::program::execution::EventIndex;
use crate::program::findings::{Cause, CauseKind};

/// How many steps, objects and lines of output each form has room for.
struct Room {
    steps: usize,
    objects: usize,
    output: usize,
}

const SHORT: Room = Room { steps: 8, objects: 3, output: 2 };
const FULL: Room = Room { steps: 20, objects: 8, output: 10 };

/// All that is known about one failure.
pub(super) struct Account<'a> {
    pub scene: &'a Scene<'a>,
    pub chain: Chain,
    remedy: Remedy,
    pub timeline: Timeline,
    pub decision: Option<Decision>,
    pub endings: Vec<Ending<'a>>,
}

impl<'a> Account<'a> {
    pub(super) fn new(scene: &'a Scene<'a>, chain: Chain, remedy: Remedy) -> Account<'a> {
        let story = scene.examined.story();
        let timeline = Timeline::new(&story);
        let decision = if chain.links.is_empty() { Decision::find(&story, &timeline) } else { None };
        Account { scene, chain, remedy, timeline, decision, endings: ending::endings(scene) }
    }

    pub(super) fn cause(&self) -> Option<Cause> {
        let scene = self.scene;
        if let Some(summary) = self.moved() {
            return Some(Cause { kind: CauseKind::Emitted, summary: any_instance(&summary) });
        }
        let name = |event: EventIndex| match scene.trace.events[event].access() {
            Some(_) => format!("the {}", any_instance(&scene.access(event))),
            None => format!("the call{}", scene.at(&scene.trace.events[event].calls)),
        };
        cause::of(&scene.examined.story(), &self.chain, self.decision.as_ref(), self.tear(), &name)
    }

    fn tear(&self) -> Option<Tear> {
        Tear::find(&self.scene.examined.story(), false)
    }

    fn moved(&self) -> Option<String> {
        moved::sentence(self.scene, self.decision.as_ref()?)
    }

    /// The read that decides an interleaving, and what the compiler has to do with it.
    fn decision(&self, shown: &BTreeSet<usize>) -> Vec<String> {
        let sentence =
            self.decision.map(|it| it.sentence(self.scene, |event| self.timeline.number(shown, event)));
        sentence.into_iter().chain(self.moved()).collect()
    }

    /// What the names in the long form's steps stand for.
    pub(super) fn full_legend(&self, shown: &BTreeSet<usize>) -> Vec<String> {
        let mentioned = shown.iter().flat_map(|&position| self.timeline.steps[position].clone());
        let events = ending::events(self.scene).into_iter().chain(mentioned).collect_vec();
        self.legend(&events, &self.table(shown, false), &FULL)
    }

    /// The steps of the long form, as positions in the timeline.
    pub(super) fn shown(&self) -> BTreeSet<usize> {
        self.excerpt(&FULL)
    }

    fn excerpt(&self, room: &Room) -> BTreeSet<usize> {
        let (scene, events) = (self.scene, &self.scene.trace.events);
        let is_fence = |&event: &EventIndex| matches!(events[event].action, Action::Fence(_));
        let fences =
            self.chain.links.iter().filter(|link| events[link.from].thread == events[link.to].thread);
        let fences = fences.flat_map(|link| (link.from..link.to).filter(is_fence).take(2));
        let links = self.chain.links.iter().flat_map(|link| [link.from, link.to]);
        let needed = ending::events(scene)
            .into_iter()
            .chain(links)
            .chain(fences)
            .chain(self.by_chance())
            .chain(ending::last_words(scene))
            .chain(self.decision.iter().flat_map(Decision::events))
            .collect_vec();
        let last = |ending: &Ending| events.iter().rposition(|event| event.thread == ending.thread);
        let ends = self.endings.iter().filter_map(last).collect_vec();

        // Memory matters where one thread writes what another uses.
        let mut users = HashMap::<u64, (BTreeSet<usize>, bool)>::new();
        for (event, access) in events.iter().filter_map(|event| Some((event, event.access()?))) {
            let (threads, is_written) = users.entry(access.address).or_default();
            threads.extend((!access.freed).then_some(event.thread));
            *is_written |= matches!(event.action, Action::Write { .. }) && !access.freed;
        }
        let is_busy = |address| matches!(&users[&address], (threads, true) if threads.len() > 1);
        let is_worth = |step: &Step| {
            events[step.clone()]
                .iter()
                .filter_map(|it| it.access())
                .any(|it| !it.freed && is_busy(it.address) && !scene.names.is_foreign(it.address))
        };
        self.timeline.excerpt(&needed, &ends, room.steps, is_worth)
    }

    /// The last few things that happen spuriously.
    fn by_chance(&self) -> impl Iterator<Item = EventIndex> {
        (0..self.scene.trace.events.len()).filter(|&event| steps::chance(self.scene, event).is_some()).tail(2)
    }

    pub(super) fn races(&self, step: &Step) -> bool {
        matches!(self.scene.trace.failure, Failure::Race { first, second } if step.contains(&first) || step.contains(&second))
    }

    pub(super) fn short(&self) -> String {
        let (scene, story) = (self.scene, self.scene.examined.story());
        let path = |(who, calls): &(String, &[u64])| layout::path(who, &scene.sources.calls(calls));
        let mut lines = self.places().iter().filter_map(path).unique().collect_vec();
        let mut mentioned = ending::events(scene);
        if self.chain.links.is_empty() {
            let shown = self.excerpt(&SHORT);
            if shown.len() > ending::events(scene).len()
                || (!self.is_race() && !shown.is_empty())
                || self.is_hang()
            {
                lines.extend(self.table(&shown, false));
                lines.extend(self.decision(&shown));
            }
            mentioned.extend(shown.iter().map(|&position| self.timeline.steps[position].start));
        } else {
            lines.extend(text::communication(scene, &self.chain));
            let waits = self.endings.iter().filter(|it| self.is_hang() && !it.is_bystander);
            lines.extend(
                waits.map(|it| {
                    format!("{}{} {}", scene.names.threads[it.thread], scene.at(it.calls), it.action)
                }),
            );
            lines.extend(text::reorderings(scene, &story, &self.chain, |link| self.clauses(link)));
            mentioned.extend(self.chain.links.iter().map(|link| link.from));
        }
        lines.extend(self.tear().map(|tear| tear.sentence(scene)));
        lines.extend(self.legend(&mentioned, &lines, &SHORT));
        lines.extend(self.output(&SHORT).iter().map(|line| format!("printed: {line}")));
        let (verdict, changes) = self.remedy();
        lines.extend(verdict.map(|verdict| format!("{verdict} {}", changes.join("; "))));
        layout::finish(&lines)
    }

    pub(super) fn full(&self) -> String {
        let (scene, story, shown) = (self.scene, self.scene.examined.story(), self.shown());
        let mut parts: Vec<Vec<String>> = self
            .places()
            .iter()
            .map(|(who, calls)| layout::calls(who, &scene.sources.calls(calls)))
            .collect();
        let order =
            if scene.examined.is_interleaving { "Nothing is reordered" } else { "It is no interleaving" };
        let heading = format!("The execution, replayed and consistent under {}. {order}:", scene.job.model);
        let mut table = self.table(&shown, !self.chain.links.is_empty());
        let is_said = |step: &&Step| {
            !matches!(scene.trace.events[step.start].action, Action::Spurious { happens: false, .. })
                || step.len() > 1
        };
        let hidden = self.timeline.steps.iter().filter(is_said).count().saturating_sub(shown.len());
        table.extend((hidden > 0).then(|| format!("({} left out)", counted(hidden as u64, "other step"))));
        table.extend(self.decision(&shown));
        parts.extend([section(&heading, table), self.full_legend(&shown)]);
        parts.push(section("It printed:", self.output(&FULL)));

        let number = |event: EventIndex| self.timeline.number(&shown, event);
        let link =
            |link: &Link| [format!("{} -> {}", number(link.from), number(link.to)), text::step(scene, link)];
        let links = self.chain.links.iter().filter(|it| number(it.from) != number(it.to)).map(link);
        parts.push(section(text::chain_heading(&self.chain), Table::new(links).lines()));
        parts.extend(
            self.chain
                .loose_pairs()
                .map(|link| text::reordering_in_full(scene, &story, link, &self.clauses(link))),
        );
        parts.extend(self.tear().map(|tear| vec![layout::capital(&tear.sentence(scene)) + "."]));
        let (verdict, changes) = self.remedy();
        parts.extend(verdict.map(|verdict| text::remedy_in_full(&verdict, changes)));
        layout::paragraphs(&parts)
    }

    fn is_race(&self) -> bool {
        matches!(self.scene.trace.failure, Failure::Race { .. })
    }

    fn ends_an_object(&self) -> bool {
        ending::events(self.scene)
            .iter()
            .any(|&it| self.scene.trace.events[it].access().is_some_and(|it| it.freed))
    }

    fn is_hang(&self) -> bool {
        matches!(self.scene.trace.failure, Failure::Hang { .. })
    }

    fn clauses(&self, link: &Link) -> Vec<String> {
        reason::clauses_under(self.scene.job.model, None, &self.scene.examined.story(), link)
    }

    /// Who is where when it fails. Threads that are at the same place are told together.
    fn places(&self) -> Vec<(String, &[u64])> {
        let scene = self.scene;
        if let Failure::Race { first, second } = scene.trace.failure {
            let place = |it| {
                (format!("{}'s {}", scene.thread_name(it), scene.deed(it)), &scene.trace.events[it].calls[..])
            };
            return vec![place(first), place(second)];
        }
        let own = self.endings.iter().filter(|it| !it.is_bystander);
        let who = |calls| {
            self.endings
                .iter()
                .filter(|it| it.calls == calls)
                .map(|it| &scene.names.threads[it.thread])
                .join(", ")
        };
        own.map(|it| it.calls).unique().take(3).map(|calls| (who(calls), calls)).collect()
    }

    /// The steps, numbered, and then how each thread that fails ends.
    fn table(&self, shown: &BTreeSet<usize>, with_instructions: bool) -> Vec<String> {
        let scene = self.scene;
        let number = |event: EventIndex| {
            shown.iter().position(|&it| it == self.timeline.positions[event]).map(|it| it + 1)
        };
        let places = scene.trace.events.iter().map(|it| &it.calls[..]).unique().collect_vec();
        let place = |calls: &[u64]| scene.sources.place_among(calls, &places).unwrap_or_default();
        let row = |&position: &usize| {
            let step = &self.timeline.steps[position];
            let is_load = matches!(scene.trace.events[step.start].action, Action::Read { .. })
                && scene.library(step.start).is_none();
            let source = match scene.trace.source(step.start).map(number) {
                _ if !is_load || scene.examined.is_interleaving => String::new(),
                None => ", initial".to_owned(),
                Some(write) => write.map_or_else(String::new, |write| format!(", from {write}")),
            };
            let action =
                steps::action(scene, step) + &source + if self.races(step) { " (races)" } else { "" };
            let how = if with_instructions { steps::how(scene, step) } else { String::new() };
            let thread = steps::thread(scene, step).to_owned();
            Row { thread, place: place(&scene.trace.events[step.start].calls), action, how }
        };
        let ending = |it: &Ending| Row {
            thread: scene.names.threads[it.thread].clone(),
            place: place(it.calls),
            action: it.action.clone(),
            how: String::new(),
        };
        layout::steps(&shown.iter().map(row).collect_vec(), &self.endings.iter().map(ending).collect_vec())
    }

    fn legend(&self, events: &[EventIndex], lines: &[String], room: &Room) -> Vec<String> {
        let trace = self.scene.trace;
        let faulty = if let Failure::Crash { address, .. } = trace.failure { address } else { None };
        let accesses = events.iter().filter_map(|&event| trace.events[event].access());
        let addresses = faulty
            .into_iter()
            .chain(accesses.clone().map(|it| it.address))
            .chain(accesses.map(|it| it.value));
        let text = ending::headline(self.scene) + &lines.join("\n");
        self.scene.names.legend(addresses, &text).into_iter().take(room.objects).collect()
    }

    /// Its last lines.
    fn output(&self, room: &Room) -> Vec<String> {
        let lines = self.scene.trace.output.lines();
        let earlier = lines.clone().count().checked_sub(room.output).filter(|&it| it > 0);
        let earlier = earlier.map(|count| format!("({} before these)", counted(count as u64, "line")));
        earlier.into_iter().chain(lines.tail(room.output).map(clipped)).collect()
    }

    /// A verdict, and the changes that it introduces. A program that fails with one thread needs none.
    fn remedy(&self) -> (Option<String>, &[String]) {
        let (scene, none) = (self.scene, &[] as &[String]);
        let spurious = self.by_chance().filter_map(|event| {
            let at = scene.at(&scene.trace.events[event].calls);
            match scene.trace.events[event].action {
                Action::Spurious { chance: Chance::Wake, .. } => Some(format!(
                    "a spurious wake-up{at} leads here. Wait in a loop that checks the condition"
                )),
                Action::Spurious { chance: Chance::Failure, .. } if scene.library(event).is_some() => {
                    Some(format!("a try at a lock fails spuriously{at}, as C11 lets it"))
                }
                Action::Spurious { chance: Chance::Failure, .. } => Some(text::weak_failure(&at)),
                _ => None,
            }
        });
        let verdict = match &self.remedy {
            _ if self.is_race() && self.chain.links.is_empty() && self.ends_an_object() => {
                "nothing keeps the object alive until the other thread is done with it".to_owned()
            }
            _ if self.is_race() && self.chain.links.is_empty() => text::UNGUARDED.to_owned(),
            Remedy::Checked { changes, .. } => return (Some(text::CHECKED.to_owned()), changes),
            Remedy::Unchecked { changes } => return (Some(text::UNCHECKED.to_owned()), changes),
            Remedy::NotFound if self.chain.links.is_empty() => {
                "too many accesses are reordered to name a pair".to_owned()
            }
            Remedy::NotFound => "no fence between these accesses removes every failure".to_owned(),
            _ => match spurious.last() {
                Some(spurious) => format!("no barrier helps: {spurious}"),
                None if scene.trace.threads.len() == 1 => return (None, none),
                None if !scene.job.model.is_language() => text::IN_ORDER.to_owned(),
                None => "no barrier helps: the program fails even when nothing is reordered".to_owned(),
            },
        };
        (Some(verdict), none)
    }
}

/// An edit in words, and a line by which to sort it.
pub(super) fn change(scene: &Scene, edit: Edit<Spot>) -> (u32, String) {
    let Spot { event, address, .. } = edit.site();
    let calls = &scene.trace.events[event].calls;
    // The change was checked for every caller of the function that it is in.
    let calls = if scene.sources.is_own(address) { &[address] } else { &calls[..] };
    let mut deed = scene.deed(event);
    if scene.trace.events[event].access().is_some_and(|it| it.form != Form::Ordinary)
        && scene.library(event).is_none()
    {
        deed = format!("update of {}", scene.memory(event));
    }
    let access = format!("the {}{}", any_instance(&deed), scene.at(calls));
    let words = match edit {
        Edit::Strengthen { order, .. } => format!("make {access} {order}"),
        Edit::Fence { order, .. } if scene.job.model.is_language() => {
            format!("put `atomic_thread_fence(memory_order_{order})` before {access}")
        }
        Edit::Fence { order, .. } => {
            format!("put `{}` before {access}", machine_fence(scene.job.executable.isa, order).1)
        }
    };
    (scene.sources.telling(calls).and_then(|(line, _)| line.number()).unwrap_or(0), words)
}

/// `node->slots[]` for `node#2->slots[0]`: a change to the code holds for all.
fn any_instance(name: &str) -> String {
    let mut text = String::new();
    let mut is_number = false;
    for letter in name.chars() {
        if !(letter == '#' || (is_number && letter.is_ascii_digit())) {
            text.push(letter);
        }
        is_number = matches!(letter, '#' | '[') || (is_number && letter.is_ascii_digit());
    }
    text
}
