//! The instructions, as slices of what objdump prints.

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use crate::base::arch::Isa;
use crate::translate::asm;
use crate::translate::toolchain::{self, Cache, objdump, tool};

/// From this size of executable on, objdump is slow enough for its listing to be cached.
const WORTH_KEEPING: usize = 1 << 17;

#[derive(Default)]
pub(super) struct Listing {
    /// objdump's output, and then the text that was given to the instructions that it could not name.
    text: String,
    /// In the order of their addresses.
    rows: Vec<Row>,
    /// The addresses of the instructions that are still only numbers, in order.
    pub unnamed: Vec<u64>,
}

struct Row {
    address: u64,
    text: Range<u32>,
    starts_function: bool,
}

impl Listing {
    /// `image` is what the file holds, and `base` is added to every address.
    pub(super) fn of(
        isa: Isa,
        path: &Path,
        image: &[u8],
        base: u64,
        deadline: Option<Instant>,
    ) -> Result<Listing, toolchain::Error> {
        let command = tool(&objdump(isa, None)?)
            .args(["--disassemble", "--disassemble-zeroes", "--no-show-raw-insn"])
            .arg(format!("--adjust-vma={base:#x}"))
            .args((isa != Isa::X86_64).then_some("-Mno-aliases"))
            .deadline(deadline);
        // objdump takes a name that starts with `-` for a flag, and one with `@` for a file of flags.
        let list = |path: &Path| Ok(command.clone().arg(Path::new(".").join(path)).run()?.stdout);
        if image.len() < WORTH_KEEPING {
            return list(path).map(|text| Listing::parse(isa, text));
        }
        // The user's file may be built again meanwhile, and the cache's copy cannot.
        let cache = Cache::open()?;
        let make = || list(&cache.executable(image)?);
        cache.text(&[command.to_string().as_bytes(), image], make).map(|text| Listing::parse(isa, text))
    }

    /// Lines of no known form are passed over. Code that leads to one finds no instruction there.
    pub(super) fn parse(isa: Isa, text: String) -> Listing {
        let (mut rows, mut end, mut starts_function) = (Vec::new(), 0, true);
        // The lines before the first section have the file's name, which could be anything.
        let heading = text.rfind(":     file format elf64-").unwrap_or(0);
        for line in text.split_inclusive('\n') {
            end += line.len();
            let row = line.trim_ascii_end();
            if let Some((address, instruction)) = instruction(row).filter(|_| end > heading) {
                let stop = (end - (line.len() - row.len())) as u32;
                let starts_function = std::mem::take(&mut starts_function);
                rows.push(Row { address, text: stop - instruction.len() as u32..stop, starts_function });
            } else if row.ends_with(">:") && !row.contains(" <.L") {
                starts_function = true;
            }
        }
        rows.sort_by_key(|row| row.address);
        let mut listing = Listing { text, rows, unnamed: Vec::new() };
        for index in 0..listing.rows.len() {
            let (address, text) = (listing.rows[index].address, listing.text(&listing.rows[index]));
            match asm::Raw::parse(text).map(|raw| (raw.spell(isa), raw.is_data)) {
                Some((Some(spelt), _)) => listing.rename(address, &spelt),
                Some((None, false)) if isa != Isa::X86_64 => listing.unnamed.push(address),
                _ => {}
            }
        }
        listing
    }

    /// Gives the instruction at `address` another text.
    pub(super) fn rename(&mut self, address: u64, text: &str) {
        if let Some(index) = self.index(address) {
            let start = self.text.len() as u32;
            self.text.push_str(text);
            self.rows[index].text = start..self.text.len() as u32;
        }
    }

    #[cfg(test)]
    pub(super) fn addresses(&self) -> impl Iterator<Item = u64> {
        self.rows.iter().map(|row| row.address)
    }

    fn index(&self, address: u64) -> Option<usize> {
        self.rows.binary_search_by_key(&address, |row| row.address).ok()
    }

    fn text(&self, row: &Row) -> &str {
        &self.text[row.text.start as usize..row.text.end as usize]
    }

    /// The instruction at `address`, and the address of the next.
    pub(super) fn at(&self, address: u64) -> Option<(&str, u64)> {
        let index = self.index(address)?;
        let next = self.rows.get(index + 1).map_or(address.wrapping_add(4), |next| next.address);
        Some((self.text(&self.rows[index]), next))
    }

    /// The address and the text of each instruction of the function around the one at `address`.
    pub(super) fn function_around(&self, address: u64) -> Vec<(u64, &str)> {
        let Some(index) = self.index(address) else { return Vec::new() };
        let start = self.rows[..=index].iter().rposition(|row| row.starts_function).unwrap_or(0);
        let rest = self.rows[start + 1..].iter().take_while(|row| !row.starts_function);
        [&self.rows[start]].into_iter().chain(rest).map(|row| (row.address, self.text(row))).collect()
    }
}

/// `   104ae:\tlr.w a5,(a6)`
fn instruction(row: &str) -> Option<(u64, &str)> {
    let (address, text) = row.trim_ascii_start().split_once(':')?;
    Some((u64::from_str_radix(address, 16).ok()?, text.strip_prefix('\t')?))
}
