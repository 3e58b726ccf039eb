//! Loads, stores and updates. One of private memory happens at once, and one of shared memory is an action
//! for each of its cells.

use std::ops::Range;

use super::action::{Action, By, Choice, Crash, Datum, Form, Life, Obstacle, Piece, Read, Step, Write};
use super::layout;
use super::locate::Span;
use super::ordering::{Kind, Ordering, Suspect};
use super::sharing::{CellId, Home};
use super::state::{Cpu, Own, Reservation};
use super::value::{Doubt, Value, Wide};
use super::views::{Ordinal, View};
use super::world::{Dependencies, World};
use crate::program::{Chance, Order};

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub address: Value,
    /// Up to 16.
    pub bytes: u64,
    pub order: Order,
    /// That of an update's read, if it writes nothing.
    pub failure: Order,
    pub form: Form,
    pub by: By,
    /// It is an update that may write nothing for no reason.
    pub is_weak: bool,
}

/// What an update writes.
pub(super) struct Change {
    pub bits: u128,
    pub view: View,
    pub origin: Origin,
}

/// What an update's own read has to do with what it writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Unrelated,
    /// Nor does anything else use the read, as when gcc 12 stores with a RISC-V swap. So a simulation may put the
    /// write anywhere, and find out later what it read.
    Blind,
    /// As in a compare-and-swap, whose expected value depends on these.
    Picked(View),
    /// As in a fetch-and-add.
    Computed,
}

pub(super) struct Updated {
    pub old: u128,
    pub read: View,
    pub write: Option<View>,
    /// The earlier reads of the same bytes.
    pub earlier: View,
    pub pieces: u32,
}

/// The bytes of an access, as cells. Private ones have none.
type Cells = Range<CellId>;

impl Access {
    pub(super) fn new(address: Value, bytes: u64, order: Order, form: Form, by: By) -> Access {
        Access { address, bytes, order, failure: order, form, by, is_weak: false }
    }

    fn kind(&self, world: &World, order: Order) -> Kind {
        Kind {
            model: world.model,
            order,
            form: self.form,
            by_library: self.by != By::Machine,
            is_conditional: false,
        }
    }

    #[inline]
    pub(super) fn is_bare(&self) -> bool {
        self.form == Form::Ordinary && matches!(self.order, Order::Plain | Order::Relaxed)
    }

    /// To C, a machine's own loads and stores are plain.
    fn order_in(&self, world: &World, order: Order) -> Order {
        if self.by == By::Machine && world.model.is_language() { Order::Plain } else { order }
    }

    pub(super) fn part(&self, offset: u64, bytes: u64) -> Access {
        Access { address: self.address.plus(offset), bytes, ..*self }
    }
}

impl Cpu {
    /// Its cells, or else the size of the parts in which to make it.
    #[inline]
    fn cells(&self, world: &mut World, access: &Access, writes: bool) -> Step<Result<Cells, u64>> {
        let (address, bytes) = (world.known(access.address), access.bytes);
        if address & (bytes - 1) != 0 {
            return if access.is_bare() { Ok(Err(1)) } else { Err(world.crash(Crash::Misaligned)) };
        }
        if bytes > 8 {
            return self.wide_cells(world, address, writes).map(Ok);
        }
        let atomic = !access.is_bare() || access.order_in(world, access.order) != Order::Plain;
        let atomic = atomic || (access.by == By::Machine && !world.model.is_language());
        let bounded = if access.form == Form::Ordinary { bytes } else { 1 };
        match self.locate(world, Span { address, bytes, writes, atomic }, bounded)? {
            Home::Private => Ok(Ok(0..0)),
            Home::Cells(_) if world.model.is_language() && access.by == By::Machine && !access.is_bare() => {
                Err(world.obstacle(Obstacle::Assembly))
            }
            Home::Cells(cells) => Ok(Ok(cells)),
            Home::Halves => Ok(Err(4)),
            Home::Unsettled => Err(world.stop(Action::Unsettled)),
        }
    }

    pub(super) fn wide_cells(&self, world: &mut World, address: u64, writes: bool) -> Step<Cells> {
        let mut word = |address| self.locate(world, Span { address, bytes: 8, writes, atomic: true }, 8);
        match (word(address)?, word(address + 8)?) {
            (Home::Private, Home::Private) => Ok(0..0),
            (Home::Cells(low), Home::Cells(high)) => match world.shape(address, 16).transpose()? {
                Some(Home::Cells(pair)) => Ok(pair),
                _ => Ok(low.start..high.end),
            },
            _ => {
                world.share(address, 8);
                world.share(address + 8, 8);
                Err(world.stop(Action::Unsettled))
            }
        }
    }

    #[inline]
    pub(super) fn load(&mut self, world: &mut World, access: &Access) -> Step<Value> {
        let cells = match self.cells(world, access, false)? {
            Ok(cells) => cells,
            Err(part) => return self.load_parts(world, access, part),
        };
        let (value, life) = if cells.is_empty() && access.is_bare() {
            let (value, life) = self.load_private(world, access.address.bits, access.bytes);
            self.ordering.note_private_read(world, access.address.bits);
            (Value { view: world.views.union(value.view, access.address.view), ..value }, life)
        } else {
            let (seen, first) = (self.see(world, access, &cells)?, self.ordering.reads);
            // What it orders, it orders after what the value depends on.
            world.mask_doubt(Value { view: seen.before, doubt: seen.doubt, bits: 0 });
            let mut ordering = self.ordering;
            let view = self.add_read(world, &mut ordering, access, &cells, access.order, seen.before);
            self.remember_read(world, &cells, first, view);
            self.ordering = ordering;
            self.done();
            if access.form == Form::Exclusive {
                let (address, bytes, read) =
                    (access.address.bits, access.bytes, (!cells.is_empty()).then_some(first));
                self.reservation = Some(Reservation { address, bytes, value: seen.bits, read, view });
            }
            let view = self.with_computed(world, &cells, view);
            (Value { bits: seen.bits as u64, view, doubt: seen.doubt }, seen.life)
        };
        self.ordering.address(&mut world.views, access.address.view);
        if life == Life::Unwritten {
            self.read_unwritten(world, access)?;
        }
        Ok(value)
    }

    #[cold]
    fn load_parts(&mut self, world: &mut World, access: &Access, part: u64) -> Step<Value> {
        let mut whole = Value::default();
        for offset in (0..access.bytes).step_by(part as usize) {
            // A part of it may be padding.
            let by = if offset > 0 && access.by == By::Library { By::Copy } else { access.by };
            let value = self.once(|cpu| cpu.load(world, &Access { by, ..access.part(offset, part) }))?;
            whole.bits |= value.bits << (8 * offset);
            whole.view = world.views.union(whole.view, value.view);
            whole.doubt = whole.doubt.or(value.doubt.spread());
        }
        Ok(whole)
    }

    #[inline]
    pub(super) fn store(&mut self, world: &mut World, access: &Access, value: Value) -> Step<()> {
        let cells = match self.cells(world, access, true)? {
            Ok(cells) => cells,
            Err(part) => return self.store_parts(world, access, value, part),
        };
        let stored = u8::MAX >> (8 - access.bytes);
        if value.doubt.bytes != 0 && value.doubt.bytes & stored != stored {
            world.mask_doubt(value);
        }
        let value = Value { doubt: value.doubt.within(stored), ..value };
        if cells.is_empty() && access.is_bare() {
            let view = world.views.union(value.view, access.address.view);
            self.ordering.address(&mut world.views, access.address.view);
            return self.store_private(world, access.address.bits, access.bytes, Value { view, ..value });
        }
        let stored = Stored { bits: world.known(value).into(), data: value.view, paired: None };
        self.write(world, self.ordering, access, &cells, stored).map(drop)
    }

    #[cold]
    fn store_parts(&mut self, world: &mut World, access: &Access, value: Value, part: u64) -> Step<()> {
        for offset in (0..access.bytes).step_by(part as usize) {
            let (access, value) = (access.part(offset, part), value.map(|bits| bits >> (8 * offset)));
            self.once(|cpu| cpu.store(world, &access, value).map(|()| Value::default()))?;
        }
        Ok(())
    }

    /// One atomic store of 16 bytes.
    pub(super) fn store_wide(
        &mut self,
        world: &mut World,
        access: &Access,
        bits: u128,
        data: View,
    ) -> Step<()> {
        let cells = self.cells(world, access, true)?.map_err(|_| world.crash(Crash::Misaligned))?;
        let stored = Stored { bits, data, paired: None };
        self.write(world, self.ordering, access, &cells, stored).map(drop)
    }

    /// A store-exclusive that succeeds. It gives its write.
    pub(super) fn store_reserved(
        &mut self,
        world: &mut World,
        access: &Access,
        value: Wide,
        reserved: Reservation,
    ) -> Step<View> {
        let cells = self.cells(world, access, true)?.unwrap_or_default();
        let paired = Some(Paired { first: reserved.read, view: reserved.view, origin: Origin::Unrelated });
        let stored = Stored { bits: value.bits, data: value.view, paired };
        self.write(world, self.ordering, access, &cells, stored)
    }

    /// One of the ordinary form is an atomic load of up to 16 bytes, and has no change.
    pub(super) fn update(
        &mut self,
        world: &mut World,
        access: &Access,
        change: impl FnOnce(u128) -> Option<Change>,
    ) -> Step<Updated> {
        let cells = self.cells(world, access, access.form != Form::Ordinary)?.unwrap_or_default();
        let seen = self.see(world, access, &cells)?;
        world.known(Value { doubt: seen.doubt, ..Value::default() });
        if seen.life == Life::Unwritten {
            self.read_unwritten(world, access)?;
        }
        let earlier = cells.clone().next().map_or(View::EMPTY, |cell| self.own.get(cell).reads);
        let (mut change, first, mut ordering) = (change(seen.bits), self.ordering.reads, self.ordering);
        let is_loose = !world.solo && world.doubts.is_loose(world.code.instruction(self.at).address);
        let excuse = is_loose.then_some(Choice::Pretence);
        if let Some(choice) = access.is_weak.then_some(Choice::Spurious(Chance::Failure)).or(excuse)
            && change.is_some()
            && self.ask(world, Action::Choose(choice))?.bits != 0
        {
            change = None;
        }
        // What more an instruction orders by writing, its write passes on.
        let order = if change.is_some() && access.by != By::Machine { access.order } else { access.failure };
        let read = self.add_read(world, &mut ordering, access, &cells, order, seen.before);
        let result = self.with_computed(world, &cells, read);
        let write = match change {
            Some(Change { bits, view, origin }) => {
                let paired = Paired { first: (!cells.is_empty()).then_some(first), view: read, origin };
                Some(self.write(
                    world,
                    ordering,
                    access,
                    &cells,
                    Stored { bits, data: view, paired: Some(paired) },
                )?)
            }
            None => {
                ordering.address(&mut world.views, access.address.view);
                self.remember_read(world, &cells, first, read);
                self.ordering = ordering;
                self.done();
                None
            }
        };
        Ok(Updated { old: seen.bits, read: result, write, earlier, pieces: cells.len() as u32 })
    }

    /// Finds what a read sees, and changes nothing yet.
    fn see(&mut self, world: &mut World, access: &Access, cells: &Cells) -> Step<Seen> {
        let (address, kind) = (access.address.bits, access.kind(world, access.failure));
        let mut seen =
            Seen { bits: 0, before: access.address.view, doubt: Doubt::NONE, life: Life::Unwritten };
        if cells.is_empty() {
            self.ordering.note_private_read(world, address);
            for offset in (0..access.bytes).step_by(8) {
                let (value, life) = self.load_private(world, address + offset, access.bytes.min(8));
                seen.add(offset, Datum { bits: value.bits, life });
                (seen.before, seen.doubt) =
                    (world.views.union(seen.before, value.view), seen.doubt.or(value.doubt));
            }
        }
        for cell in cells.clone() {
            let own = self.own_of(world, cell);
            let acquired = if kind.acquires() { own.acquired } else { View::EMPTY };
            seen.before = world.views.all([seen.before, own.forwarded, acquired]);
        }
        seen.before = self.ordering.before(&mut world.views, kind, false, seen.before);
        let (data, control) = (View::EMPTY, self.ordering.control);
        world.dependencies = Dependencies { address: access.address.view, data, control };
        for cell in cells.clone() {
            let piece = self.piece(world, access, cells, cell, seen.before);
            let datum = self
                .ask(world, Action::Read(Read { piece, failure: access.order_in(world, access.failure) }))?;
            seen.add(world.cells()[cell as usize].address - address, datum);
        }
        Ok(seen)
    }

    /// What the value of a read with this view depends on.
    fn with_computed(&self, world: &mut World, cells: &Cells, view: View) -> View {
        cells.clone().fold(view, |all, cell| {
            let computed = self.own_of(world, cell).computed;
            world.views.union(all, computed)
        })
    }

    fn piece(&self, world: &World, access: &Access, cells: &Cells, cell: CellId, before: View) -> Piece {
        Piece {
            cell,
            order: access.order_in(world, access.order),
            form: access.form,
            before,
            continues: cell > cells.start,
            is_part: cells.len() > 1,
            unannounced: world.model.is_language() && !self.is_announced(access),
        }
    }

    fn is_announced(&self, access: &Access) -> bool {
        access.by != By::Machine || self.announced.iter().any(|range| range.contains(&access.address.bits))
    }

    fn add_read(
        &self,
        world: &mut World,
        ordering: &mut Ordering,
        access: &Access,
        cells: &Cells,
        order: Order,
        before: View,
    ) -> View {
        let kind = access.kind(world, order);
        ordering.add(&mut world.views, kind, false, cells.len() as u32, before)
    }

    fn remember_read(&mut self, world: &mut World, cells: &Cells, first: Ordinal, view: View) {
        if world.model.has_dependencies() {
            let read = world.views.run(first..first + cells.len() as u32);
            for cell in cells.clone() {
                let own = self.own.get_mut(cell);
                own.reads = world.views.union(own.reads, read);
                own.overwritten = world.views.union(own.overwritten, view);
            }
        }
    }

    /// Makes a write after `ordering`, which then becomes the thread's. It gives the write.
    fn write(
        &mut self,
        world: &mut World,
        mut ordering: Ordering,
        access: &Access,
        cells: &Cells,
        stored: Stored,
    ) -> Step<View> {
        let (address, kind) = (access.address.bits, access.kind(world, access.order));
        let paired = stored.paired.map_or(View::EMPTY, |paired| paired.view);
        let carried = world.views.union(access.address.view, stored.data);
        let inputs = cells.clone().fold(world.views.union(carried, paired), |all, cell| {
            let earlier = self.own_of(world, cell).overwritten;
            world.views.union(all, earlier)
        });
        let before = ordering.before(&mut world.views, kind, true, inputs);
        let obscured =
            if world.code.instruction(self.at).body.obscures() { ordering.reads } else { self.obscured };
        let obscured = world.views.run(0..obscured);
        let conditions =
            world.views.all([access.address.view, ordering.control, ordering.addresses, obscured]);
        world.dependencies =
            Dependencies { address: access.address.view, data: stored.data, control: ordering.control };
        let origin = stored.paired.map_or(Origin::Unrelated, |paired| paired.origin);
        let read = stored.paired.and_then(|paired| paired.first).filter(|_| origin != Origin::Blind);
        for cell in cells.clone() {
            let place = world.cells()[cell as usize];
            let datum = place.width.cut((stored.bits >> (8 * (place.address - address))) as u64).into();
            let paired = read.map(|first| first + cell - cells.start);
            let piece = self.piece(world, access, cells, cell, before);
            self.ask(world, Action::Write(Write { piece, datum, paired, conditions }))?;
        }
        self.done();
        // A simulation guesses no value, so a success is never in question.
        if let (Origin::Picked(expected), true) =
            (origin, world.model.has_dependencies() && !world.is_simulated())
        {
            let deciders = world.views.union(paired, expected);
            let here = world.code.instruction(self.at).address;
            let suspect = (!world.solo && !world.doubts.is_loose(here)).then(|| Suspect::new(here, address));
            ordering.decide(&mut world.views, deciders, suspect);
        }
        let kind = Kind { is_conditional: matches!(origin, Origin::Picked(_)), ..kind };
        let view = ordering.add(&mut world.views, kind, true, cells.len() as u32, before);
        // The read is there whether it writes or not.
        let view = world.views.union(view, paired);
        ordering.address(&mut world.views, access.address.view);
        self.ordering = ordering;

        // RISC-V orders an atomic write before a read that sees it. Arm orders its read, before one that acquires.
        let forwarded = match stored.paired {
            Some(_) if world.model.is_riscv() => view,
            Some(_) if origin != Origin::Unrelated => {
                let picked = world.views.picked(paired);
                let carried =
                    if kind.is_conditional { ordering.owed(&mut world.views, carried) } else { carried };
                world.views.union(carried, picked)
            }
            _ => carried,
        };
        if cells.is_empty() {
            for offset in (0..access.bytes).step_by(8) {
                let value = Value { view: forwarded, ..Value::from((stored.bits >> (8 * offset)) as u64) };
                self.store_private(world, address + offset, access.bytes.min(8), value)?;
            }
            return Ok(view);
        }
        self.standing.has_threads |= !layout::survives_fork(address);
        self.standing.undrained = world.uses.sends_events;
        let computed = match origin {
            Origin::Computed => self.with_computed(world, cells, paired),
            _ => View::EMPTY,
        };
        for cell in cells.clone().filter(|_| world.model.has_dependencies()) {
            let own = Own { forwarded, computed, acquired: paired, reads: View::EMPTY, overwritten: view };
            self.set_own(world, cell, own);
        }
        Ok(view)
    }

    /// To C that is a failure, unless a bit-field is being set.
    #[cold]
    fn read_unwritten(&mut self, world: &mut World, access: &Access) -> Step<()> {
        if !world.model.is_language() || access.by == By::Copy || !self.is_announced(access) {
            return Ok(());
        }
        // Only a structure is wider than a word, and C lets one be copied with members that have no value.
        let [read, written] = &self.announced;
        let is_copy = read.contains(&access.address.bits) && read.end - read.start > 8;
        // gcc announces the write of a bit-field before it loads the neighbours, and clang after.
        if access.by == By::Machine && (is_copy || written.contains(&access.address.bits)) {
            return Ok(());
        }
        let executable = world.code.image.executable().filter(|_| access.by == By::Machine);
        let here = world.code.instruction(self.at).address;
        let mut following = (here..here + 32).filter_map(|address| executable?.text(address));
        if following
            .any(|text| ["and", "or", "bf", "bic", "c.and", "c.or"].iter().any(|name| text.starts_with(name)))
        {
            self.unwritten = Some(access.address.bits);
            return Ok(());
        }
        Err(world.unwritten(access.address.bits))
    }

    /// Tells these cells that their block has begun, or that it or their stack has ended.
    pub(super) fn tell_cells(
        &mut self,
        world: &mut World,
        cells: Cells,
        order: Order,
        life: Life,
    ) -> Step<()> {
        for cell in cells {
            self.once(|cpu| {
                let kind = Kind {
                    model: world.model,
                    order,
                    form: Form::Ordinary,
                    by_library: true,
                    is_conditional: false,
                };
                let before = cpu.ordering.before(&mut world.views, kind, true, cpu.own.get(cell).overwritten);
                let (form, conditions) = (Form::Ordinary, cpu.ordering.control);
                let piece =
                    Piece { cell, order, form, before, continues: false, is_part: false, unannounced: false };
                let garbage =
                    world.cells()[cell as usize].width.cut(u64::from_ne_bytes([layout::GARBAGE; 8]));
                let datum = Datum { bits: if life == Life::Freed { 0 } else { garbage }, life };
                world.dependencies = Dependencies { control: conditions, ..Dependencies::default() };
                cpu.ask(world, Action::Write(Write { piece, datum, paired: None, conditions }))?;
                cpu.done();
                cpu.ordering.add(&mut world.views, kind, true, 1, before);
                Ok(Value::default())
            })?;
        }
        Ok(())
    }
}

struct Seen {
    bits: u128,
    before: View,
    doubt: Doubt,
    /// It is unwritten only if all of it is.
    life: Life,
}

impl Seen {
    fn add(&mut self, offset: u64, datum: Datum) {
        self.bits |= u128::from(datum.bits) << (8 * offset);
        if datum.life != Life::Unwritten {
            self.life = Life::Written;
        }
    }
}

#[derive(Clone, Copy)]
struct Stored {
    bits: u128,
    data: View,
    paired: Option<Paired>,
}

/// The read of a read-modify-write.
#[derive(Clone, Copy)]
struct Paired {
    first: Option<Ordinal>,
    view: View,
    origin: Origin,
}
