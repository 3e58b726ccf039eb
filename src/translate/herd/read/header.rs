//! The first line of a herd file, and the remarks between it and the initial state.

use super::cursor::{Cursor, Read, is_word};
use crate::base::arch::Isa;
use crate::read::input::ErrorKind;
use crate::translate::asm::Syntax;
use crate::translate::herd::one_word;

/// The variants that change nothing here. Mixed sizes are always modelled.
const HARMLESS_VARIANTS: [&str; 5] = ["mixed", "dontcheckmixed", "neon", "default", "s128"];

/// herd7 passes over a comment that is left open here, and published tests have them. Each costs a
/// search of the whole file.
const MAX_UNCLOSED: usize = 8;

/// What the remarks say about the meaning of the code.
#[derive(Clone, Copy, Default)]
pub(super) struct Dialect {
    /// Each thread is a compiled function, which its `ret` ends.
    pub returns_end: bool,
    /// An aligned pair of Arm's 64-bit registers is one access.
    pub has_lse2: bool,
    /// diy7 wrote the file. Its `lw.aq` and `sw.rl` are RVWMO's RCpc annotations, and not Zalasr's instructions.
    generated: bool,
    /// Whether those are RCpc, if a variant says.
    rcpc: Option<bool>,
}

impl Dialect {
    pub(super) fn is_rcpc(self) -> bool {
        self.rcpc.unwrap_or(self.generated)
    }
}

pub(super) struct Header {
    pub name: String,
    pub isa: Option<Isa>,
    pub syntax: Option<Syntax>,
    pub dialect: Dialect,
    /// An error if the file asks for other rules than the default ones.
    pub variant: Read<()>,
}

pub(super) fn read(cursor: &mut Cursor) -> Read<Header> {
    let (isa, syntax) = match cursor.peek_word() {
        word if word.eq_ignore_ascii_case("AArch64") => (Some(Isa::Aarch64), Some(Syntax::Aarch64)),
        word if word.eq_ignore_ascii_case("RISCV") => (Some(Isa::Riscv64), Some(Syntax::Riscv64)),
        word if word.eq_ignore_ascii_case("X86_64") => (Some(Isa::X86_64), Some(Syntax::X86Att)),
        word if word.eq_ignore_ascii_case("X86") => (Some(Isa::X86_64), Some(Syntax::X86Intel)),
        "C" => (None, None),
        _ => {
            return Err(cursor
                .error_here(ErrorKind::Unsupported, "expected an architecture that litmus has a model of")
                .help("a herd file starts with AArch64, RISCV, X86, X86_64 or C, and the test's name"));
        }
    };
    let line = cursor.line();
    cursor.take_while(is_word);
    if cursor.line() != line || matches!(cursor.peek(), None | Some(b'{' | b'"')) {
        return Err(cursor.expected("the test's name, after the architecture"));
    }
    let name = cursor.take_while(|byte| !byte.is_ascii_whitespace() && !b"{\"(;".contains(&byte));
    let name = one_word(name.strip_suffix(".litmus").unwrap_or(name));
    let mut dialect = Dialect::default();
    let variant = remarks(cursor, isa, &mut dialect)?;
    Ok(Header { name, isa, syntax, dialect, variant })
}

/// Moves to the `{`, and gives the verdict on the variants that it passes.
fn remarks(cursor: &mut Cursor, isa: Option<Isa>, dialect: &mut Dialect) -> Read<Read<()>> {
    let (mut variant, mut unclosed) = (Ok(()), 0);
    loop {
        let key = cursor.peek_word();
        let is_setting =
            !key.is_empty() && cursor.rest()[key.len()..].trim_start_matches([' ', '\t']).starts_with('=');
        match cursor.peek() {
            None => return Err(cursor.expected("the initial state, in `{` and `}`")),
            Some(b'{') => return Ok(variant),
            Some(b'"') if let Some(length) = cursor.rest()[1..].find('"') => _ = cursor.advance(length + 2),
            _ if is_setting => {
                if key.eq_ignore_ascii_case("variant") {
                    variant = variant.and(variants(cursor, isa, dialect));
                }
                dialect.generated |= key == "Generator" && values(cursor).any(|word| word.starts_with("diy"));
                cursor.skip_line();
            }
            _ => {
                unclosed += usize::from(cursor.at_unclosed_comment());
                if unclosed > MAX_UNCLOSED {
                    return Err(cursor.expected("the end of the comment"));
                }
                let ends: &[u8] = if cursor.peek() == Some(b'"') {
                    b"
{"
                } else {
                    b"
{\""
                };
                cursor.take_while(|byte| !ends.contains(&byte));
            }
        }
    }
}

/// The words after the `=` of the setting that is next.
fn values<'t>(cursor: &Cursor<'t>) -> impl Iterator<Item = &'t str> {
    let line = cursor.rest().lines().next().unwrap_or_default();
    line.split(['=', ',', ' ', '\t']).filter(|name| !name.is_empty()).skip(1)
}

fn variants(cursor: &Cursor, isa: Option<Isa>, dialect: &mut Dialect) -> Read<()> {
    for name in values(cursor) {
        match name.to_ascii_lowercase().as_str() {
            "telechat" => dialect.returns_end = true,
            "lse2" if isa == Some(Isa::Aarch64) => dialect.has_lse2 = true,
            known @ ("rcpc" | "zalasr") if isa == Some(Isa::Riscv64) => dialect.rcpc = Some(known == "rcpc"),
            known if HARMLESS_VARIANTS.contains(&known) => {}
            _ => {
                let message = format!("the variant `{}` is not modelled", name.escape_debug());
                return Err(cursor
                    .error_here(ErrorKind::Unsupported, message)
                    .help("litmus has the default user-level models: run this test with herd7"));
            }
        }
    }
    Ok(())
}
