//! The types of the source: their sizes, and the field that some bytes of one are.

use gimli::{AttributeValue, DW_AT_byte_size, DW_AT_data_member_location};

use super::entries::{DEEPEST, Entries, Entry};

#[derive(Clone, Copy)]
pub(crate) struct Type<'a> {
    pub(super) entries: &'a Entries,
    pub(super) entry: Entry,
}

/// The smallest part of an object that holds some bytes.
pub(crate) struct Field<'a> {
    /// `.slots[2].next`, or nothing for the whole.
    pub path: String,
    pub kind: Type<'a>,
    /// Where the bytes start in it.
    pub offset: u64,
}

impl<'a> Type<'a> {
    fn inner(self) -> Option<Type<'a>> {
        Some(Type { entry: self.entries.type_of(self.entry)?, ..self })
    }

    fn tag(self) -> Option<gimli::DwTag> {
        self.entries.tag(self.entry)
    }

    /// Without aliases and qualifiers. None for `void`.
    fn bare(self) -> Option<Type<'a>> {
        use gimli::{
            DW_TAG_atomic_type, DW_TAG_const_type, DW_TAG_restrict_type, DW_TAG_typedef, DW_TAG_volatile_type,
        };
        let veils = [
            DW_TAG_typedef,
            DW_TAG_const_type,
            DW_TAG_volatile_type,
            DW_TAG_restrict_type,
            DW_TAG_atomic_type,
        ];
        let mut layers = std::iter::successors(Some(self), |it| it.inner()).take(DEEPEST);
        layers.find(|it| it.tag().is_some_and(|tag| !veils.contains(&tag)))
    }

    /// The tag of a structure, or the name of any other type.
    pub(crate) fn name(self) -> Option<String> {
        let mut layers = std::iter::successors(Some(self), |it| it.inner()).take(DEEPEST);
        layers
            .find(|it| it.is_pointer() || self.entries.name(it.entry).is_some())
            .and_then(|it| self.entries.name(it.entry))
    }

    pub(crate) fn is_pointer(self) -> bool {
        self.bare().and_then(Type::tag) == Some(gimli::DW_TAG_pointer_type)
    }

    pub(crate) fn pointee(self) -> Option<Type<'a>> {
        self.bare().filter(|it| it.is_pointer())?.inner()
    }

    pub(crate) fn is_signed(self) -> bool {
        let encoding = self.bare().and_then(|it| self.entries.own(it.entry, gimli::DW_AT_encoding));
        matches!(encoding, Some(AttributeValue::Encoding(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char)))
    }

    /// None unless it is known and not 0.
    pub(crate) fn bytes(self) -> Option<u64> {
        let (mut kind, mut count) = (self, 1_u64);
        for _ in 0..DEEPEST {
            kind = kind.bare()?;
            let own = self.entries.number(kind.entry, DW_AT_byte_size).or(kind.is_pointer().then_some(8));
            if let Some(bytes) = own {
                return bytes.checked_mul(count).filter(|&it| it > 0);
            }
            count = kind.lengths().into_iter().try_fold(count, |all, length| all.checked_mul(length?))?;
            kind = kind.inner()?;
        }
        None
    }

    /// Of an array, outermost first.
    fn lengths(self) -> Vec<Option<u64>> {
        let length = |(range, _)| {
            let last = || self.entries.number(range, gimli::DW_AT_upper_bound)?.checked_add(1);
            self.entries.number(range, gimli::DW_AT_count).or_else(last)
        };
        let children = self.entries.children(self.entry).into_iter();
        children.filter(|(_, tag)| *tag == gimli::DW_TAG_subrange_type).map(length).collect()
    }

    pub(crate) fn field(self, offset: u64, bytes: u64) -> Field<'a> {
        let mut field = Field { path: String::new(), kind: self, offset };
        for _ in 0..DEEPEST {
            let Some(kind) = field.kind.bare() else { break };
            let inner = match kind.tag() {
                Some(gimli::DW_TAG_array_type) => kind.element(field.offset, bytes),
                Some(gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type) => {
                    kind.member(field.offset, bytes)
                }
                _ => None,
            };
            let Some(inner) = inner else { break };
            field = Field { path: field.path + &inner.path, ..inner };
        }
        field
    }

    fn element(self, mut offset: u64, bytes: u64) -> Option<Field<'a>> {
        let kind = self.inner()?;
        let (mut stride, mut strides) = (kind.bytes()?, Vec::new());
        for length in self.lengths().into_iter().rev() {
            strides.push(stride);
            stride = stride.saturating_mul(length.unwrap_or(1).max(1));
        }
        let mut path = String::new();
        for stride in strides.into_iter().rev() {
            path += &format!("[{}]", offset / stride);
            offset %= stride;
        }
        (offset.saturating_add(bytes) <= kind.bytes()?).then_some(Field { path, kind, offset })
    }

    /// The insides of the C library's types are not named, nor is the one member that a C++ library's type wraps.
    fn member(self, offset: u64, bytes: u64) -> Option<Field<'a>> {
        let entries = self.entries;
        let is_stored = |&(member, tag): &(Entry, _)| {
            matches!(tag, gimli::DW_TAG_member | gimli::DW_TAG_inheritance)
                && entries.own(member, gimli::DW_AT_declaration).is_none()
        };
        let members: Vec<_> = entries.children(self.entry).into_iter().filter(is_stored).collect();
        let holding = members.iter().filter_map(|&(member, _)| {
            let kind = Type { entry: member, ..self }.inner()?;
            let start = entries.number(member, DW_AT_data_member_location).unwrap_or(0);
            let (offset, size) = (offset.checked_sub(start)?, kind.bytes().unwrap_or(u64::MAX));
            // Bit-fields share their bytes, so no one of them names an access.
            let fits =
                offset.saturating_add(bytes) <= size && entries.own(member, gimli::DW_AT_bit_size).is_none();
            fits.then_some((size, member, kind, offset))
        });
        let (_, member, kind, offset) = holding.min_by_key(|(size, ..)| *size)?;
        let path = match entries.name(member) {
            Some(name) if name.starts_with("__") => return None,
            Some(name) if !(name.starts_with("_M_") && members.len() == 1) => format!(".{name}"),
            _ => String::new(),
        };
        Some(Field { path, kind, offset })
    }
}
