//! Instructions that are newer than the installed GNU objdump, and that [`Raw`] cannot spell: llvm-objdump names them.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use itertools::Itertools;

use super::listing::Listing;
use crate::base::arch::Isa;
use crate::translate::asm::Raw;
use crate::translate::toolchain::{Cache, Compiler, Error, binutils_package, llvm_objdumps, tool};

/// `image` is what the file holds, and `base` was added to its addresses.
pub(super) fn name(
    isa: Isa,
    listing: &mut Listing,
    image: &[u8],
    base: u64,
    compiler: Option<&Compiler>,
    deadline: Option<Instant>,
) -> Result<(), Error> {
    if listing.unnamed.is_empty() {
        return Ok(());
    }
    for objdump in llvm_objdumps(compiler)? {
        let wanted = listing.unnamed.iter().map(|address| address.wrapping_sub(base)).collect_vec();
        let output = disassemble(&objdump, isa, image, &wanted, deadline)?;
        let named: BTreeMap<u64, &str> = output.lines().filter_map(instruction).collect();
        named.iter().for_each(|(address, text)| listing.rename(address.wrapping_add(base), text));
        listing.unnamed.retain(|address| !named.contains_key(&address.wrapping_sub(base)));
    }
    Ok(())
}

/// The lines for those of the `wanted` addresses that it knows. One that is too old for the file knows none.
fn disassemble(
    objdump: &Path,
    isa: Isa,
    image: &[u8],
    wanted: &[u64],
    deadline: Option<Instant>,
) -> Result<String, Error> {
    let (Some(first), Some(last)) = (wanted.first(), wanted.last()) else { return Ok(String::new()) };
    let command = tool(objdump)
        .args(["--disassemble", "--no-show-raw-insn", "-Mno-aliases"])
        // Assembly may use extensions that the executable's attributes do not name.
        .args((isa == Isa::Riscv64).then_some("--mattr=+v,+zfa"))
        .args([
            format!("--start-address={first:#x}"),
            format!("--stop-address={:#x}", last.saturating_add(4)),
        ])
        .deadline(deadline);
    let key = format!("{command} {wanted:?} {:?}", objdump.metadata().and_then(|it| it.modified()).ok());
    let cache = Cache::open()?;
    cache.text(&[key.as_bytes(), image], || {
        let output = command.arg(cache.executable(image)?).output()?.stdout;
        let is_wanted =
            |line: &&str| instruction(line).is_some_and(|(at, _)| wanted.binary_search(&at).is_ok());
        Ok(output.lines().filter(is_wanted).join("\n"))
    })
}

/// `   104ae:      \tvle64.v\tv8, (a0)`
fn instruction(line: &str) -> Option<(u64, &str)> {
    let (address, text) = line.trim_ascii().split_once(':')?;
    let text =
        Some(text.trim_ascii()).filter(|text| text.starts_with(|first: char| first.is_ascii_lowercase()))?;
    Some((u64::from_str_radix(address, 16).ok()?, text))
}

/// What to install, if no disassembler has named this instruction.
pub(super) fn advice(isa: Isa, text: &str) -> Option<String> {
    if isa == Isa::X86_64 {
        let advice = || format!("objdump does not know it, so install a newer {}", binutils_package(isa));
        return text.contains("(bad)").then(advice);
    }
    Raw::parse(text).map(|_| {
        "no disassembler here knows it. Install an llvm-objdump as new as the compiler (Debian's llvm-N), or name \
         one with LITMUS_LLVM_OBJDUMP"
            .to_owned()
    })
}
