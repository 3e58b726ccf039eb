//! The `c:` section: what the engines that compile need in order to use a backend's own C.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::{Schema, json_schema};
use strum::VariantArray;

use crate::base::arch::Arch;
use crate::program::{Operation, Width};
use crate::read::input::yaml::{Entry, Fields, Node};
use crate::read::input::{ErrorKind, InputError, suggestion};
use crate::read::lang::{Definition, Header, parse_width};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CSection {
    /// The Debian package that brings the header.
    pub package: Option<String>,
    /// For `-I`. They are absolute, and those of a backend come before those of its parent.
    pub include_dirs: Vec<PathBuf>,
    /// For `-idirafter`.
    pub host_include_dirs: Vec<PathBuf>,
    pub cflags: Vec<String>,
    /// C that goes before the includes.
    pub prelude: String,
    pub includes: Vec<String>,
    /// C that goes after the includes.
    pub code: String,
    /// Names that the headers may lack. A spelling that uses one which they do lack does not count.
    pub if_declared: Vec<String>,
    /// The C type of an atomic of each width.
    pub types: BTreeMap<Width, String>,
    pub flag_type: Option<String>,
    /// With no width, it is for every width up to 64 bits.
    spellings: BTreeMap<(Operation, Option<Width>), Spelling>,
    /// Some of it is a user's.
    pub(super) own: bool,
    /// A user's headers, code, types or flags are around every operation, and may change what any of them means.
    pub own_surroundings: bool,
    /// A directory that was to hide inherited ones, and does not exist.
    pub absent_dir: Option<PathBuf>,
}

/// An operation as the body of a C function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Spelling {
    /// One identifier for each argument of the operation.
    pub parameters: Vec<String>,
    pub body: String,
    /// It is a user's. A built-in backend's C is held against its `ops` by this project's tests.
    pub own: bool,
}

impl CSection {
    /// Flags and barriers have no width.
    pub(crate) fn spelling(&self, operation: Operation, width: Option<Width>) -> Option<&Spelling> {
        let general = || self.spellings.get(&(operation, None)).filter(|_| width != Some(Width::U128));
        self.spellings.get(&(operation, width)).or_else(general)
    }

    /// The included files that are in its own directories.
    pub(super) fn headers(&self) -> impl Iterator<Item = PathBuf> {
        let names = self.includes.iter().map(|name| name.trim_matches(['<', '>', '"']));
        let paths =
            names.flat_map(|name| self.include_dirs.iter().map(move |directory| directory.join(name)));
        paths.filter(|path| path.is_file())
    }

    /// Drops the spellings that would hide `definition`.
    pub(super) fn forget(&mut self, definition: &Definition) {
        let is_replaced = |width: Option<Width>| !definition.wide || width == Some(Width::U128);
        self.spellings.retain(|&(spelt, width), _| spelt != definition.operation || !is_replaced(width));
    }

    fn claim(&mut self) {
        let CSection { package, if_declared, spellings, .. } = self.clone();
        self.own_surroundings = *self != CSection { package, if_declared, spellings, ..CSection::default() };
        self.own = *self != CSection::default();
        self.spellings.values_mut().for_each(|spelling| spelling.own = true);
    }

    fn overlay(&mut self, over: &CSection) {
        self.own |= over.own;
        self.own_surroundings |= over.own_surroundings;
        if over.own && !self.include_dirs.is_empty() && !over.include_dirs.is_empty() {
            let all_absent = !over.include_dirs.iter().any(|directory| directory.is_dir());
            self.absent_dir = over.include_dirs.first().filter(|_| all_absent).cloned();
        }
        self.package = over.package.clone().or(self.package.take());
        self.include_dirs.splice(0..0, over.include_dirs.iter().cloned());
        self.host_include_dirs.splice(0..0, over.host_include_dirs.iter().cloned());
        self.cflags.extend_from_slice(&over.cflags);
        self.prelude += &over.prelude;
        self.includes.extend_from_slice(&over.includes);
        self.code += &over.code;
        self.if_declared.extend_from_slice(&over.if_declared);
        self.types.extend(over.types.clone());
        self.flag_type = over.flag_type.clone().or(self.flag_type.take());
        self.spellings.retain(|(operation, _), _| !over.spellings.contains_key(&(*operation, None)));
        self.spellings.extend(over.spellings.clone());
    }
}

/// One file's `c:`, as written.
#[derive(Default)]
pub(super) struct Sections {
    general: CSection,
    by_arch: BTreeMap<Arch, CSection>,
}

const KEYS: [&str; 10] = [
    "package",
    "include_dirs",
    "host_include_dirs",
    "cflags",
    "prelude",
    "includes",
    "code",
    "if_declared",
    "types",
    "ops",
];
const TYPES: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "flag"];

impl Sections {
    pub(super) fn parse(node: &Node, directory: &Path) -> Result<Sections, InputError> {
        let mut by_arch = BTreeMap::new();
        let mut keys = KEYS.to_vec();
        keys.extend(Arch::VARIANTS.iter().map(|arch| -> &str { arch.into() }));
        for entry in node.entries("C settings")? {
            let Ok(arch) = entry.name().parse::<Arch>() else { continue };
            keys.push(entry.name());
            if by_arch.insert(arch, section(&entry.value.fields("C settings", &KEYS)?, directory)?).is_some()
            {
                return Err(entry
                    .key
                    .error(ErrorKind::Duplicate, format!("a second section for {arch}"))
                    .help("merge the two"));
            }
        }
        Ok(Sections { general: section(&node.fields("C settings", &keys)?, directory)?, by_arch })
    }

    /// Marks them as a user's.
    pub(super) fn claim(&mut self) {
        self.by_arch.values_mut().chain([&mut self.general]).for_each(CSection::claim);
    }

    /// Lays the general section over `onto`, then that of each target in the architecture's lineage.
    pub(super) fn apply(&self, arch: Arch, onto: &mut CSection) {
        let specific = arch.lineage().iter().filter_map(|arch| self.by_arch.get(arch));
        [&self.general].into_iter().chain(specific).for_each(|section| onto.overlay(section));
    }
}

fn section(fields: &Fields, directory: &Path) -> Result<CSection, InputError> {
    let text = |key| fields.get(key).map(|node| node.text("text").map(str::to_owned)).transpose();
    let lines = |key| text(key).map(|code| code.map_or(String::new(), |code| code + "\n"));
    let list = |key| -> Result<Vec<String>, InputError> {
        fields.items(key).iter().map(|item| item.text("text").map(str::to_owned)).collect()
    };
    let absolute = |path: String| std::path::absolute(directory.join(&path)).unwrap_or_else(|_| path.into());
    let mut section = CSection {
        package: text("package")?,
        include_dirs: list("include_dirs")?.into_iter().map(absolute).collect(),
        host_include_dirs: list("host_include_dirs")?.into_iter().map(absolute).collect(),
        cflags: list("cflags")?,
        prelude: lines("prelude")?,
        includes: list("includes")?,
        code: lines("code")?,
        if_declared: fields.items("if_declared").iter().map(c_name).collect::<Result<_, _>>()?,
        ..CSection::default()
    };
    section.include_dirs.extend(take_include_flags(&mut section.cflags));
    for entry in fields.entries("types", "a C type for each width")? {
        let c_type = entry.value.text("a C type")?.to_owned();
        match parse_width(entry.name()) {
            Some(width) => drop(section.types.insert(width, c_type)),
            None if entry.name() == "flag" => section.flag_type = Some(c_type),
            None => {
                let message = format!("unknown type `{}`", entry.name());
                return Err(entry
                    .key
                    .error(ErrorKind::UnknownName, message)
                    .help(suggestion(entry.name(), TYPES)));
            }
        }
    }
    for entry in fields.entries("ops", "operations with their C")? {
        let (key, spelling) = spelling(entry)?;
        if section.spellings.insert(key, spelling).is_some() {
            return Err(entry
                .key
                .error(ErrorKind::Duplicate, format!("`{}` is spelt twice", key.0))
                .help("remove one"));
        }
    }
    Ok(section)
}

fn c_name(node: &Node) -> Result<String, InputError> {
    let text = node.text("a C name")?;
    let name = text.replace("{bits}", "8");
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_name.then(|| text.to_owned()).ok_or_else(|| {
        node.error(ErrorKind::Invalid, "this is no C name")
            .help("name one function or macro, with `{bits}` for its width")
    })
}

/// Among the flags, a directory would come after those of every parent.
fn take_include_flags(cflags: &mut Vec<String>) -> Vec<PathBuf> {
    let mut directories = Vec::new();
    let mut flags = std::mem::take(cflags).into_iter();
    while let Some(flag) = flags.next() {
        match flag.strip_prefix("-I") {
            Some("") => directories.extend(flags.next()),
            Some(directory) => directories.push(directory.trim_start().to_owned()),
            None => cflags.push(flag),
        }
    }
    directories.into_iter().map(|path| std::path::absolute(&path).unwrap_or_else(|_| path.into())).collect()
}

/// Reads `read(x): …`, or for one width, `read_u32(x): …`.
fn spelling(entry: &Entry) -> Result<((Operation, Option<Width>), Spelling), InputError> {
    let header = Header::parse(&entry.key)?;
    let key = header.sized_operation(entry.key.source())?;
    let body = entry.value.text("C code")?.to_owned();
    Ok((key, Spelling { parameters: header.parameters, body, own: false }))
}

pub(super) fn schema() -> Schema {
    let text = |about: &str| json_schema!({ "type": "string", "description": about });
    let list = |about: &str| json_schema!({ "type": ["array", "string"], "items": { "type": "string" }, "description": about });
    let strings = json_schema!({ "type": ["string", "null"] });
    let settings = json_schema!({
        "description": "The C that the `compiled` and `hardware` engines use.",
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "package": text("The Debian package that brings the header."),
            "include_dirs": list("Directories for -I, relative to this file."),
            "host_include_dirs": list("Directories to search after the target's own."),
            "cflags": list("More flags for the compiler."),
            "prelude": text("C that goes before the includes."),
            "includes": list("The headers to include."),
            "code": text("C that goes after the includes."),
            "if_declared": list("Functions or macros that the headers may lack. An operation that uses one is then left out."),
            "types": {
                "description": "The C type of an atomic of each width, and of a flag.",
                "type": "object", "propertyNames": { "enum": TYPES }, "additionalProperties": strings
            },
            "ops": {
                "description": "`read(x)` or `read_u32(x)`, and the body of a C function that does it.",
                "type": "object", "additionalProperties": strings
            }
        }
    });
    let mut schema = settings.clone();
    if let Some(properties) = schema.get_mut("properties").and_then(|properties| properties.as_object_mut()) {
        properties.extend(Arch::VARIANTS.iter().map(|arch| (arch.to_string(), settings.clone().to_value())));
    }
    schema
}
