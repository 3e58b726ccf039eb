//! The tree of entries in the debugging information. What is missing or damaged gives none.

use gimli::{AttributeValue, DwAt, DwTag, Dwarf, Operation, Reader as _, Unit, UnitOffset, UnitRef};

use super::debug::Reader;

/// How far references are followed. In a damaged file they may go round.
pub(super) const DEEPEST: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    unit: usize,
    offset: UnitOffset,
}

pub(super) struct Entries {
    dwarf: Dwarf<Reader>,
    units: Vec<Unit<Reader>>,
}

impl Entries {
    pub(super) fn new(dwarf: Dwarf<Reader>) -> Entries {
        let mut headers = dwarf.units();
        let units = std::iter::from_fn(|| headers.next().ok()?).filter_map(|it| dwarf.unit(it).ok());
        Entries { units: units.collect(), dwarf }
    }

    pub(super) fn unit(&self, entry: Entry) -> UnitRef<'_, Reader> {
        self.units[entry.unit].unit_ref(&self.dwarf)
    }

    /// Every entry that has this attribute, with its tag.
    pub(super) fn having(&self, wanted: &[DwAt]) -> Vec<(Entry, DwTag)> {
        let mut found = Vec::new();
        for (unit, entries) in self.units.iter().enumerate() {
            let mut cursor = entries.entries();
            while let Ok(Some(it)) = cursor.next_dfs() {
                if wanted.iter().any(|&name| it.attr(name).is_some()) {
                    found.push((Entry { unit, offset: it.offset() }, it.tag()));
                }
            }
        }
        found
    }

    /// What each unit has at its top.
    pub(super) fn outermost(&self) -> impl Iterator<Item = (Entry, DwTag)> {
        let roots =
            self.units.iter().enumerate().map(|(unit, it)| Entry { unit, offset: it.header.root_offset() });
        roots.flat_map(|root| self.children(root))
    }

    pub(super) fn tag(&self, entry: Entry) -> Option<DwTag> {
        Some(self.units[entry.unit].entry(entry.offset).ok()?.tag())
    }

    pub(super) fn children(&self, entry: Entry) -> Vec<(Entry, DwTag)> {
        let mut found = Vec::new();
        let Ok(mut tree) = self.units[entry.unit].entries_tree(Some(entry.offset)) else { return found };
        let Ok(mut children) = tree.root().map(|root| root.children()) else { return found };
        while let Ok(Some(child)) = children.next() {
            found.push((Entry { offset: child.entry().offset(), ..entry }, child.entry().tag()));
        }
        found
    }

    pub(super) fn own(&self, entry: Entry, name: DwAt) -> Option<AttributeValue<Reader>> {
        self.units[entry.unit].entry(entry.offset).ok()?.attr_value(name)
    }

    /// From the entry, or else from the declaration that it is an instance of, which is given too.
    fn inherited(&self, entry: Entry, name: DwAt) -> Option<(Entry, AttributeValue<Reader>)> {
        let declaration = |&entry: &Entry| {
            let links = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
            self.follow(entry, links.into_iter().find_map(|link| self.own(entry, link))?)
        };
        let mut line = std::iter::successors(Some(entry), declaration).take(DEEPEST);
        line.find_map(|entry| Some((entry, self.own(entry, name)?)))
    }

    /// The function or scope that an inlined or optimised one is an instance of.
    pub(super) fn origin(&self, entry: Entry) -> Option<Entry> {
        self.follow(entry, self.own(entry, gimli::DW_AT_abstract_origin)?)
    }

    fn follow(&self, from: Entry, reference: AttributeValue<Reader>) -> Option<Entry> {
        match reference {
            AttributeValue::UnitRef(offset) => Some(Entry { offset, ..from }),
            AttributeValue::DebugInfoRef(offset) => (self.units.iter().enumerate())
                .find_map(|(unit, it)| Some(Entry { unit, offset: offset.to_unit_offset(&it.header)? })),
            _ => None,
        }
    }

    pub(super) fn type_of(&self, entry: Entry) -> Option<Entry> {
        self.inherited(entry, gimli::DW_AT_type).and_then(|(from, reference)| self.follow(from, reference))
    }

    pub(super) fn name(&self, entry: Entry) -> Option<String> {
        let (entry, name) = self.inherited(entry, gimli::DW_AT_name)?;
        Some(self.unit(entry).attr_string(name).ok()?.to_string_lossy().ok()?.into_owned())
    }

    pub(super) fn number(&self, entry: Entry, name: DwAt) -> Option<u64> {
        self.own(entry, name)?.udata_value()
    }

    /// Whether a function, or a scope in one, has the instruction at an address of the file.
    pub(super) fn covers(&self, entry: Entry, address: u64) -> bool {
        self.ranges(entry).iter().any(|range| (range.begin..range.end).contains(&address))
    }

    pub(super) fn ranges(&self, entry: Entry) -> Vec<gimli::Range> {
        let unit = self.unit(entry);
        let Ok(mut ranges) = unit.entry(entry.offset).and_then(|it| unit.die_ranges(&it)) else {
            return Vec::new();
        };
        std::iter::from_fn(|| ranges.next().ok()?).collect()
    }

    /// A location, as it is at an address of the file. Without one, only a location that never changes.
    pub(super) fn location(
        &self,
        entry: Entry,
        name: DwAt,
        address: Option<u64>,
    ) -> Option<Vec<Operation<Reader>>> {
        let (unit, value) = (self.unit(entry), self.own(entry, name)?);
        let listed = || {
            let (address, mut list) = (address?, unit.attr_locations(value.clone()).ok()??);
            let mut list = std::iter::from_fn(|| list.next().ok()?);
            list.find(|it| (it.range.begin..it.range.end).contains(&address)).map(|it| it.data)
        };
        let mut operations = value.exprloc_value().or_else(listed)?.operations(unit.encoding());
        Some(std::iter::from_fn(|| operations.next().ok()?).collect())
    }
}
