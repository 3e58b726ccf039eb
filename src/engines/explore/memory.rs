//! A program's locations, cut into cells: pieces that every access touches wholly or not at all.
//!
//! Each location starts as one cell per element. When the search meets a smaller access, it starts
//! again with that location cut finer, so mixed sizes need no flag.

use std::ops::Range;

use crate::engines::model::CellId;
use crate::program::execution::Cell;
use crate::program::{Address, Fault, Location, Program, Width};

/// The cells of one access, lowest address first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Span {
    pub first: CellId,
    pub pieces: u32,
}

impl Span {
    pub(super) fn cells(self) -> Range<CellId> {
        self.first..self.first + self.pieces as usize
    }
}

/// Why an instruction cannot be carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Miss {
    Fault(Fault),
    /// No model says what it does. It may be misaligned, for one.
    Unsupported,
    /// The location's cells must be no larger than this.
    TooCoarse {
        location: usize,
        grain: Width,
    },
    /// It writes where the search has taken it not to.
    Stray(Span),
}

/// A set of cells that may hold others too: cells 128 apart share a bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct CellMask(u128);

impl CellMask {
    pub(super) const BITS: usize = u128::BITS as usize;

    pub(super) fn only(cell: CellId) -> CellMask {
        CellMask(1 << (cell % Self::BITS))
    }

    pub(super) fn of(cells: Range<CellId>) -> CellMask {
        CellMask(cells.take(Self::BITS).fold(0, |mask, cell| mask | 1 << (cell % Self::BITS)))
    }

    pub(super) fn contains(self, cell: CellId) -> bool {
        self.0 >> (cell % Self::BITS) & 1 == 1
    }

    /// Takes out `cell`, and any other that shares its bit.
    pub(super) fn remove(&mut self, cell: CellId) {
        self.0 &= !CellMask::only(cell).0;
    }

    pub(super) fn meets(self, other: CellMask) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOrAssign for CellMask {
    fn bitor_assign(&mut self, other: CellMask) {
        self.0 |= other.0;
    }
}

pub(super) struct Memory<'a> {
    locations: &'a [Location],
    /// By location, the size of its cells.
    grains: &'a [Width],
    /// By location.
    first_cells: Vec<CellId>,
    /// The locations by address, which is also the order of their cells.
    by_address: Vec<usize>,
    pub cells: Vec<Cell>,
}

impl<'a> Memory<'a> {
    pub(super) fn new(program: &'a Program, grains: &'a [Width]) -> Memory<'a> {
        let locations = &program.locations;
        let mut by_address: Vec<usize> = (0..locations.len()).collect();
        by_address.sort_by_key(|location| locations[*location].address);
        let mut first_cells = vec![0; locations.len()];
        let mut cells = Vec::with_capacity(locations.len());
        for &location in &by_address {
            first_cells[location] = cells.len();
            let width = grains[location];
            let offsets = (0..locations[location].bytes()).step_by(width.bytes() as usize);
            cells.extend(offsets.map(|offset| Cell { location, offset, width }));
        }
        Memory { locations, grains, first_cells, by_address, cells }
    }

    pub(super) fn initial_values(&self) -> impl Iterator<Item = u64> {
        self.cells.iter().map(|cell| cell.initial_value(self.locations))
    }

    /// The cells of an access, when the computed part of its address is `value`.
    #[inline]
    pub(super) fn resolve(
        &self,
        address: Address,
        value: u64,
        width: Width,
        writes: bool,
    ) -> Result<Span, Miss> {
        let (location, offset) = match address {
            Address::Element { location, .. } => {
                let array = &self.locations[location.index()];
                let stride = if width == Width::U128 { width } else { array.width };
                if value >= array.bytes() >> stride as u32 {
                    return Err(Miss::Fault(Fault::IndexOutOfRange));
                }
                (location.index(), value * stride.bytes())
            }
            Address::Pointer { offset, .. } => {
                let found = self.find(value.wrapping_add_signed(offset))?;
                if !address.is_aligned(value, width) {
                    return Err(Miss::Unsupported);
                }
                found
            }
        };
        self.span(location, offset, width.bytes(), writes)
    }

    /// The same for each half of 128 bits.
    pub(super) fn resolve_halves(
        &self,
        address: Address,
        value: u64,
        writes: bool,
    ) -> [Result<Span, Miss>; 2] {
        [0, 1].map(|half| {
            let value = match address {
                Address::Element { .. } => value.saturating_mul(2) | half,
                Address::Pointer { .. } => value.wrapping_add(half * Width::U64.bytes()),
            };
            self.resolve(address, value, Width::U64, writes)
        })
    }

    /// The cells of one element.
    pub(super) fn element(&self, location: usize, index: usize) -> Span {
        let pieces = 1 << (self.locations[location].width as u32 - self.grains[location] as u32);
        Span { first: self.first_cells[location] + index * pieces as usize, pieces }
    }

    pub(super) fn whole(&self, location: usize) -> Range<CellId> {
        self.first_cells[location]..self.element(location, self.locations[location].initial.len()).first
    }

    /// In which half of the value of `span` the bits of `cell` are, and how far up.
    #[inline]
    pub(super) fn place(&self, span: Span, cell: CellId) -> (usize, u32) {
        let below: u32 = self.cells[span.first..cell].iter().map(|lower| lower.width.bits()).sum();
        (usize::from(below >= u64::BITS), below % u64::BITS)
    }

    /// The part of a value that goes to `cell`.
    #[inline]
    pub(super) fn piece(&self, span: Span, cell: CellId, halves: [u64; 2]) -> u64 {
        let (half, shift) = self.place(span, cell);
        self.cells[cell].width.cut(halves[half] >> shift)
    }

    fn find(&self, pointer: u64) -> Result<(usize, u64), Miss> {
        let after = self.by_address.partition_point(|location| self.locations[*location].address <= pointer);
        let location = self.by_address[..after].last().ok_or(Miss::Fault(Fault::BadAddress))?;
        let offset = pointer - self.locations[*location].address;
        if offset >= self.locations[*location].bytes() {
            return Err(Miss::Fault(Fault::BadAddress));
        }
        Ok((*location, offset))
    }

    #[inline]
    fn span(&self, location: usize, offset: u64, bytes: u64, writes: bool) -> Result<Span, Miss> {
        let (variable, grain) = (&self.locations[location], self.grains[location]);
        if writes && variable.read_only {
            return Err(Miss::Fault(Fault::ReadOnly));
        }
        let here = bytes.min(variable.bytes() - offset);
        let alignment = 1 << (offset | here).trailing_zeros();
        if let Some(grain) = Width::from_bytes(alignment).filter(|needed| *needed < grain) {
            return Err(Miss::TooCoarse { location, grain });
        }
        let first = self.first_cells[location] + (offset >> grain as u32) as usize;
        let mut pieces = (here >> grain as u32) as u32;
        if here < bytes {
            let (neighbour, offset) = self.find(variable.address.wrapping_add(variable.bytes()))?;
            pieces += self.span(neighbour, offset, bytes - here, writes)?.pieces;
        }
        Ok(Span { first, pieces })
    }
}
