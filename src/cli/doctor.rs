//! `litmus doctor`.

use itertools::Itertools;
use rayon::prelude::*;

use super::options::{Arches, Compilers};
use super::terminal;
use crate::base::arch::{Arch, Isa};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::table::Table;
use crate::engines::compiled::{self, Locking, Survey};
use crate::program::Width;
use crate::read::backend::Backend;
use crate::report::style::HEADING;
use crate::translate::emit::Layer;
use crate::translate::toolchain::{self, Compiler, Family, Toolchain};

/// List the compilers, emulators and headers found, and probe that atomics are lock-free
#[derive(Debug, clap::Args)]
#[command(after_help = "\
It exits with 1 if some width takes a lock, and with 4 if a probe cannot be built. A tool or a header
that is not installed is no failure. Without --backend and --arch, it probes every one.

Examples:
  litmus doctor
  litmus doctor --backend my-header.yaml --arch riscv64 --cc gcc,clang")]
pub(super) struct Args {
    /// Backends to probe, by name or file, separated by commas [default: all that are built in]
    #[arg(long = "backend", short = 'b', value_name = "BACKEND", value_delimiter = ',')]
    backends: Vec<String>,
    #[command(flatten)]
    arches: Arches,
    #[command(flatten)]
    compilers: Compilers,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let backends: Vec<Backend> = match &args.backends[..] {
        [] => Backend::all_built_in()?,
        names => names.iter().map(|name| Backend::find(name)).try_collect()?,
    };
    let named = args.arches.named();
    let arches = if named.is_empty() { Arch::ALL } else { &named };
    let mut toolchains = Vec::new();
    for &arch in arches {
        match Toolchain::matrix(&[arch], &args.compilers.cc, &args.compilers.cflags) {
            Err(toolchain::Error::NoCompiler(_)) => {}
            Err(toolchain::Error::WrongTarget { .. }) if named.is_empty() => {}
            found => toolchains.extend(found?),
        }
    }
    let tools = arches.iter().unique_by(|arch| arch.isa()).flat_map(|&arch| tools(arch));
    print_table("Tools", &["target", "tool", "found"], tools)?;
    let (headers, backends) = headers(backends, &toolchains);
    print_table("Headers", &["backend", "header", "found"], headers)?;
    toolchains
        .retain(|toolchain| toolchain::objdump(toolchain.arch.isa(), Some(&toolchain.compiler)).is_ok());
    probe(&backends, &toolchains)
}

/// Rows for the compilers, the disassembler and the emulator of one instruction set.
fn tools(arch: Arch) -> Vec<Vec<String>> {
    let isa = arch.isa();
    let compilers = Compiler::installed(isa).collect_vec();
    let mut rows = Vec::new();
    for (family, package) in [(Family::Gcc, toolchain::gcc_package(isa)), (Family::Clang, clang_package(isa))]
    {
        let found = compilers.iter().filter(|compiler| compiler.family == family);
        let found = found.map(|compiler| format!("{} ({})", compiler.name, compiler.version)).join(", ");
        rows.push((family.to_string(), if found.is_empty() { missing(&package) } else { found }));
    }
    let objdump = toolchain::objdump(isa, None).ok().map(|path| path.display().to_string());
    rows.push(("objdump".to_owned(), objdump.unwrap_or_else(|| missing(&toolchain::binutils_package(isa)))));
    if isa != Isa::X86_64 {
        let found = match toolchain::llvm_objdumps(None).map(|found| found.into_iter().next()) {
            Ok(Some(path)) => path.display().to_string(),
            Ok(None) => "not found, and only needed for the newest extensions: install llvm".to_owned(),
            Err(error) => error.to_string(),
        };
        rows.push(("llvm-objdump".to_owned(), found));
    }
    let emulator = match toolchain::emulator(arch) {
        _ if toolchain::is_host(isa) => "not needed on this machine".to_owned(),
        Ok(command) => command.join(" "),
        Err(_) => missing("qemu-user"),
    };
    rows.push(("emulator".to_owned(), emulator));
    rows.into_iter().map(|(tool, found)| vec![isa.to_string(), tool, found]).collect()
}

/// For another machine, clang needs the linker and the libraries that come with gcc.
fn clang_package(isa: Isa) -> String {
    if toolchain::is_host(isa) {
        "clang".to_owned()
    } else {
        format!("clang and {}", toolchain::gcc_package(isa))
    }
}

fn missing(package: &str) -> String {
    format!("missing: install {package}")
}

/// A row for each backend that includes a header, and the backends whose headers are all there.
fn headers(mut backends: Vec<Backend>, toolchains: &[Toolchain]) -> (Vec<Vec<String>>, Vec<Backend>) {
    let mut rows = Vec::new();
    backends.retain(|backend| {
        let toolchain = toolchains.first();
        let layer = Layer::new(backend, toolchain.map_or(Arch::X86_64, |toolchain| toolchain.arch));
        let Some(header) = layer.section().includes.first() else { return true };
        let path = toolchain.and_then(|toolchain| compiled::header_path(&layer, toolchain));
        let package = layer.section().package.as_deref();
        let found = match &path {
            Some(path) => path.display().to_string(),
            None if toolchain.is_none() => {
                format!("unknown without a compiler; it is in {}", package.unwrap_or("your project"))
            }
            None => package.map_or("missing: check the backend's `include_dirs`".to_owned(), missing),
        };
        rows.push(vec![backend.name.clone(), header.clone(), found]);
        path.is_some()
    });
    (rows, backends)
}

fn probe(backends: &[Backend], toolchains: &[Toolchain]) -> Result<Exit, Error> {
    let pairs = backends.iter().cartesian_product(toolchains).collect_vec();
    let bar = terminal::progress("Probing", pairs.len() as u64);
    let surveys = pairs.par_iter().map(|(backend, toolchain)| compiled::survey(backend, toolchain));
    let surveys: Vec<_> = surveys.inspect(|_| bar.inc(1)).collect();
    drop(bar);
    let (mut rows, mut locks, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for ((backend, toolchain), survey) in pairs.iter().zip(surveys) {
        let mut row = vec![backend.name.clone(), toolchain.arch.to_string(), toolchain.label()];
        match survey {
            Ok(widths) => {
                row.extend(cells(&widths));
                locks.extend(widths.into_iter().flatten().map(|width| (&backend.name, width.locking)));
            }
            Err(error) => {
                row.push("error".to_owned());
                errors.push(error.to_string());
            }
        }
        rows.push(row);
    }
    let columns = ["backend", "target", "compiler", "u8", "u16", "u32", "u64", "-latomic", "atomics"];
    print_table("Lock-freedom", &columns, rows)?;
    errors.iter().unique().for_each(terminal::error);
    for (backend, locking) in locks.iter().sorted().dedup() {
        match locking {
            Locking::Free => {}
            Locking::Unknown(text) => {
                terminal::warning(format!("`{backend}` reaches `{text}`, which is not followed"))
            }
            Locking::Locked(lock) => terminal::error(format!(
                "`{backend}` takes a lock ({lock}). Each process has its own, so memory shared between \
                 processes is silently corrupted"
            )),
        }
    }
    let locked = locks.iter().any(|(_, locking)| matches!(locking, Locking::Locked(_)));
    Ok(if locked {
        Exit::Broken
    } else if errors.is_empty() {
        Exit::Success
    } else {
        Exit::Tool
    })
}

/// One for each width, then those that need libatomic, then the flavour.
fn cells(widths: &[Option<Survey>]) -> Vec<String> {
    let locking = widths.iter().map(|survey| match survey.as_ref().map(|survey| &survey.locking) {
        None => "-",
        Some(Locking::Free) => "lock-free",
        Some(Locking::Unknown(_)) => "unknown",
        Some(Locking::Locked(_)) => "LOCKED",
    });
    let linked =
        Width::WORDS.iter().zip(widths).filter(|(_, survey)| survey.as_ref().is_some_and(|s| s.libatomic));
    let linked = linked.map(|(width, _)| format!("u{}", width.bits())).join(", ");
    let linked = if linked.is_empty() { "not needed".to_owned() } else { format!("needed for {linked}") };
    let flavour = widths.iter().flatten().filter_map(|survey| survey.flavour).dedup().join(", ");
    locking.map(str::to_owned).chain([linked, flavour]).collect()
}

fn print_table(
    title: &str,
    columns: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Result<(), Error> {
    let printable =
        |row: Vec<String>| row.iter().map(|cell| cell.replace(char::is_control, " ")).collect_vec();
    let header = columns.iter().map(|&column| column.to_owned()).collect();
    let rows = [header].into_iter().chain(rows).map(printable).collect_vec();
    if rows.len() == 1 {
        return Ok(());
    }
    let table = Table::new(rows).inset().within(terminal::width());
    terminal::print(format!("{HEADING}{title}{HEADING:#}\n{table}\n"))
}
