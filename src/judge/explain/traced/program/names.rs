//! Names for the threads of a trace, and for the objects and fields that it touches.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::blocks::{self, Contents};
use super::sources::{Sources, plain};
use super::threads;
use crate::base::text::counted;
use crate::engines::unfold::{Awaited, Block, Failure, GARBAGE, HEADER_BYTES, Trace, behind_kernel_word};
use crate::translate::executable::{Executable, Frame, Type, Variable, demangle};

/// How many pointers are followed from a variable, to find the type of a heap block.
const MOST_POINTERS: usize = 8;
/// How many addresses on stacks are looked up, and in how many frames each.
const MOST_LOOKUPS: usize = 256;

#[derive(Clone)]
enum Home<'a> {
    Global,
    /// With the object that `std::make_shared` has put in it, and where that starts.
    Heap(&'a Block, Option<(u64, Type<'a>)>),
    Stack {
        thread: usize,
        at: u64,
    },
    ThreadLocal {
        thread: usize,
    },
}

struct Object<'a> {
    name: String,
    bytes: u64,
    kind: Option<Type<'a>>,
    home: Home<'a>,
}

pub(super) struct Names<'a> {
    trace: &'a Trace,
    executable: &'a Executable,
    sources: &'a Sources<'a>,
    pub threads: Vec<String>,
    /// By their first address.
    blocks: BTreeMap<u64, &'a Block>,
    objects: BTreeMap<u64, Object<'a>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(trace: &'a Trace, executable: &'a Executable, sources: &'a Sources) -> Names<'a> {
        let threads = threads::names(trace, sources);
        let blocks = trace.blocks.iter().map(|it| (it.addresses.start, it)).collect();
        let mut names = Names { trace, executable, sources, threads, blocks, objects: BTreeMap::new() };
        let awaited = match &trace.failure {
            Failure::Hang { waiting } => &waiting[..],
            _ => &[],
        };
        let awaited = awaited.iter().flat_map(|waiter| match &waiter.awaited {
            Awaited::Cells(cells) => &cells[..],
            Awaited::Thread(_) => &[],
        });
        let accesses =
            awaited.chain(trace.events.iter().rev().filter_map(|event| event.access())).collect_vec();
        let faulty = if let Failure::Crash { address, .. } = trace.failure { address } else { None };
        let touched = accesses.iter().map(|it| names.meant(it.address)).collect_vec();
        let faulty = faulty.map(|address| names.meant(address));
        let mut lookups = 0;
        for address in faulty.into_iter().chain(touched).chain(accesses.iter().map(|it| it.value)).unique() {
            if names.object(address).is_none() {
                let block = names
                    .blocks
                    .range(..=address)
                    .next_back()
                    .filter(|(_, it)| it.addresses.contains(&address));
                let found = block.map(|(&start, block)| (start, names.block(block)));
                names.objects.extend(found.or_else(|| names.variable(address, &mut lookups)));
            }
        }
        let pointers = accesses.iter().filter(|it| it.width.bytes() == 8).map(|it| (it.address, it.value));
        let pointers = pointers.unique().collect_vec();
        for _ in 0..MOST_POINTERS {
            pointers.iter().for_each(|&(cell, target)| _ = names.follow(cell, target));
        }
        names.number();
        names
    }

    /// The program's own address that one of the kernel's or of the allocator's stands for.
    fn meant(&self, address: u64) -> u64 {
        let next = self.blocks.range(address..).next().filter(|(start, _)| **start - address <= HEADER_BYTES);
        let is_inside =
            self.blocks.range(..=address).next_back().is_some_and(|(_, it)| it.addresses.contains(&address));
        next.filter(|_| !is_inside)
            .map(|(start, _)| *start)
            .or(behind_kernel_word(address))
            .unwrap_or(address)
    }

    fn block(&self, block: &'a Block) -> Object<'a> {
        let Contents { name, kind, payload } = blocks::contents(block, self.executable, self.sources);
        Object {
            name,
            bytes: block.addresses.end - block.addresses.start,
            kind,
            home: Home::Heap(block, payload),
        }
    }

    fn variable(&self, address: u64, lookups: &mut usize) -> Option<(u64, Object<'a>)> {
        let (trace, variables) = (self.trace, self.executable.variables());
        let object = |Variable { name, start, kind }: Variable<'a>, home| {
            Some((start, Object { name, bytes: kind.bytes()?, kind: Some(kind), home }))
        };
        if let Some(thread) = trace.threads.iter().position(|it| it.thread_local.contains(&address)) {
            let block = trace.threads[thread].thread_local.start;
            // For AArch64, the debugging information does not say where they are.
            let (name, offsets) = self.executable.thread_local_at(address - block)?;
            let bytes = offsets.end - offsets.start;
            let kind = variables.and_then(|it| it.named(&name, None)).filter(|it| it.bytes() == Some(bytes));
            let object = Object { name: plain(&name), bytes, kind, home: Home::ThreadLocal { thread } };
            return Some((block + offsets.start, object));
        }
        if let Some(thread) = trace.threads.iter().position(|it| it.stack.contains(&address)) {
            *lookups += 1;
            let own = trace.events.iter().filter(|event| event.thread == thread && *lookups <= MOST_LOOKUPS);
            // Calls take turns at one address: that in which its thread touches it comes first.
            let own = own.sorted_by_key(|event| event.access().is_none_or(|it| it.address != address));
            let holds =
                |frame: &&Frame| (frame.stack_pointer.saturating_sub(128)..frame.top).contains(&address);
            let mut frames = own.flat_map(|event| &event.frames).filter(holds).unique().take(MOST_LOOKUPS);
            return frames
                .find_map(|it| object(variables?.local(it, address)?, Home::Stack { thread, at: it.at }));
        }
        variables.and_then(|it| object(it.global(address)?, Home::Global)).or_else(|| {
            let (name, addresses) = self.executable.variable_at(address)?;
            let bytes = addresses.end - addresses.start;
            Some((addresses.start, Object { name: plain(&name), bytes, kind: None, home: Home::Global }))
        })
    }

    /// A block that has no type yet takes that of a pointer to it.
    fn follow(&mut self, cell: u64, target: u64) -> Option<()> {
        let bytes = self
            .objects
            .get(&target)
            .filter(|it| it.kind.is_none() && matches!(it.home, Home::Heap(..)))?
            .bytes;
        let kind =
            self.part(cell, 8)?.1?.pointee().filter(|it| it.bytes().is_some_and(|size| size <= bytes))?;
        self.objects.get_mut(&target)?.kind = Some(kind);
        Some(())
    }

    /// Tells apart the objects of one name: by their thread's number if that is enough, or else by their order.
    fn number(&mut self) {
        for object in self.objects.values_mut().filter(|it| it.name.is_empty()) {
            let name = object.kind.and_then(Type::name).filter(|name| !name.contains([' ', '<']));
            object.name = name.unwrap_or_else(|| "block".to_owned());
        }
        for mut group in self.objects.values_mut().into_group_map_by(|it| it.name.clone()).into_values() {
            // A global pointer to a block keeps its name.
            if group.iter().filter(|it| matches!(it.home, Home::Global)).count() == 1 {
                group.retain(|it| !matches!(it.home, Home::Global));
            } else if group.len() == 1 {
                continue;
            }
            let thread = |object: &Object| match object.home {
                Home::Global => 0,
                Home::Heap(block, _) => block.allocated.0,
                Home::Stack { thread, .. } | Home::ThreadLocal { thread } => thread,
            };
            let by_thread = group.len() > 1 && group.iter().map(|it| thread(it)).all_unique();
            for (number, object) in (1..).zip(group) {
                object.name += &format!("#{}", if by_thread { thread(object) } else { number });
            }
        }
    }

    fn object(&self, address: u64) -> Option<(u64, &Object<'a>)> {
        let (start, object) = self.objects.range(..=address).next_back()?;
        (address - start < object.bytes).then(|| (address - start, object))
    }

    /// The name of some bytes, and their type if they are the whole of something.
    fn part(&self, address: u64, bytes: u64) -> Option<(String, Option<Type<'a>>)> {
        let (mut offset, object) = self.object(address)?;
        let (mut name, is_heap) = (object.name.clone(), matches!(object.home, Home::Heap(..)));
        let (kind, room) = match object.home {
            Home::Heap(_, Some((start, payload))) if offset >= start => {
                offset -= start;
                (Some(payload), payload.bytes()?)
            }
            _ => (object.kind, object.bytes),
        };
        let Some((kind, size)) = kind.and_then(|kind| Some((kind, kind.bytes()?))) else {
            return Some((if offset == 0 { name } else { format!("{name}+{offset}") }, None));
        };
        // A larger block has an array, unless its one structure ends in one, or is the base of a larger class.
        let is_array = room > size && room % size == 0 && kind.field(size, 1).path.is_empty();
        let is_array = is_array && !kind.field(0, 8).path.contains("_vptr");
        if is_array {
            name += &format!("[{}]", offset / size);
            offset %= size;
        }
        let mut field = kind.field(offset, bytes);
        // One access to several neighbours is named by the first and the last.
        let (first, last) = (kind.field(offset, 1), kind.field(offset + bytes - 1, 1));
        if let (1.., 0, Some(last)) = (field.offset, first.offset, last.path.strip_prefix(&field.path)) {
            (field.path, field.offset) = (format!("{}..{}", first.path, last.trim_start_matches('.')), 0);
        }
        name = match field.path.strip_prefix('.') {
            Some(path) if is_heap && !is_array => format!("{name}->{path}"),
            None if is_heap && !is_array && field.path.is_empty() && (offset, bytes) == (0, size) => {
                format!("*{name}")
            }
            _ => name + &field.path,
        };
        let is_whole = field.offset == 0 && field.kind.bytes() == Some(bytes);
        Some((
            if field.offset == 0 { name } else { format!("{name}+{}", field.offset) },
            is_whole.then_some(field.kind),
        ))
    }

    /// `ring->slots[2].next`.
    pub(super) fn memory(&self, address: u64, bytes: u64) -> String {
        let address = self.meant(address);
        self.part(address, bytes).map(|(name, _)| name).unwrap_or_else(|| {
            match self.trace.threads.iter().enumerate().find(|(_, it)| it.stack.contains(&address)) {
                Some((thread, it)) => format!("stack-{} of {}", it.stack.end - address, self.threads[thread]),
                None => format!("{address:#x}"),
            }
        })
    }

    /// The smallest variable or field that starts at an address.
    pub(super) fn scalar(&self, address: u64) -> String {
        let whole =
            [1, 2, 4, 8].into_iter().filter_map(|bytes| self.part(address, bytes)).find(|it| it.1.is_some());
        whole.map_or_else(|| self.memory(address, 1), |(name, _)| name)
    }

    /// The block that holds an address, if these calls allocate it.
    pub(super) fn allocated_at(&self, address: u64, calls: &[u64]) -> Option<&str> {
        let (_, object) = self.object(self.meant(address))?;
        matches!(object.home, Home::Heap(block, _) if block.allocated.1 == calls).then_some(&object.name)
    }

    pub(super) fn is_on_stack(&self, address: u64) -> bool {
        self.object(address).is_some_and(|(_, it)| matches!(it.home, Home::Stack { .. }))
    }

    /// The object that holds an address, as a whole.
    pub(super) fn whole(&self, address: u64) -> Option<&str> {
        Some(&self.object(self.meant(address))?.1.name)
    }

    pub(super) fn is_on_heap(&self, address: u64) -> bool {
        self.object(self.meant(address)).is_some_and(|(_, it)| matches!(it.home, Home::Heap(..)))
    }

    /// Whether it is the C library's own, or in a variable of a library that has no debugging information.
    pub(super) fn is_foreign(&self, address: u64) -> bool {
        let address = self.meant(address);
        match self.object(address) {
            Some((_, Object { kind: None, home: Home::Global, .. })) => {
                self.objects.values().any(|it| it.kind.is_some())
            }
            Some(_) => false,
            None => !self
                .trace
                .threads
                .iter()
                .any(|it| it.stack.contains(&address) || it.thread_local.contains(&address)),
        }
    }

    /// What some bytes hold, as their type reads it.
    pub(super) fn value(&self, address: u64, bytes: u64, value: u64) -> String {
        let kind = self.part(address, bytes).and_then(|(_, kind)| kind);
        let unused = 64 - 8 * bytes.clamp(1, 8) as u32;
        let signed = (value << unused) as i64 >> unused;
        let is_pointer = kind.map_or(bytes == 8 && value >= 1 << 32, Type::is_pointer);
        match value {
            _ if bytes > 1 && value == u64::from_le_bytes([GARBAGE; 8]) >> unused => "garbage".to_owned(),
            0 if is_pointer => "NULL".to_owned(),
            _ if is_pointer && let Some(pointer) = self.pointer(value, kind.and_then(Type::pointee)) => {
                pointer
            }
            _ if kind.is_some_and(Type::is_signed) => signed.to_string(),
            ..0x1_0000 => value.to_string(),
            _ => format!("{value:#x}"),
        }
    }

    fn pointer(&self, to: u64, kind: Option<Type>) -> Option<String> {
        match self.object(to) {
            Some((0, Object { name, home: Home::Heap(..), .. })) => Some(name.clone()),
            Some((offset, Object { name, home: Home::Heap(_, Some((start, _))), .. }))
                if offset == *start =>
            {
                Some(name.clone())
            }
            Some((0, Object { name, .. })) if kind.and_then(Type::bytes).is_none() => {
                Some(format!("&{name}"))
            }
            Some(_) => Some(format!("&{}", self.memory(to, kind.and_then(Type::bytes).unwrap_or(1)))),
            None => self.executable.functions_at(to).next().map(|name| plain(&demangle(name))),
        }
    }

    /// A sentence for each object at these addresses that `text` names, and that its name alone does not find.
    pub(super) fn legend(&self, addresses: impl Iterator<Item = u64>, text: &str) -> Vec<String> {
        let by = |(thread, calls): &(usize, Vec<u64>)| {
            let place = self.sources.place(calls).map_or_else(String::new, |place| format!(" ({place})"));
            format!("by {}{place}", self.threads[*thread])
        };
        let sentence = |Object { name, bytes, home, .. }: &Object| match *home {
            Home::Global => None,
            Home::Heap(block, _) => {
                let freed =
                    block.freed.as_ref().map_or_else(String::new, |it| format!(" and freed {}", by(it)));
                Some(format!(
                    "{name} is {} allocated {}{freed}",
                    counted(*bytes, "byte"),
                    by(&block.allocated)
                ))
            }
            Home::Stack { thread, at } => {
                let function = self.sources.lines(&[at]).pop().and_then(|line| line.function);
                let function = function.map_or_else(String::new, |it| format!(", in {it}"));
                Some(format!("{name} is on the stack of {}{function}", self.threads[thread]))
            }
            Home::ThreadLocal { thread } => {
                Some(format!("{name} is local to the thread {}", self.threads[thread]))
            }
        };
        let objects = addresses.filter_map(|it| self.object(self.meant(it)));
        objects
            .map(|(_, object)| object)
            .unique_by(|it| &it.name)
            .filter(|it| text.contains(&it.name))
            .filter_map(sentence)
            .collect()
    }
}
