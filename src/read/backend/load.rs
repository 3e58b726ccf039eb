//! Finding a backend, and following its `extends`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use strum::VariantArray;

use super::file::{self, Layer};
use super::{Backend, CSection, Flag, built_in, cycles, flag};
use crate::base::arch::Arch;
use crate::base::files;
use crate::read::input::{ErrorKind, InputError, Source, limits, suggestion};

impl Backend {
    /// What `--backend` takes: the name of a built-in backend, or else a file.
    pub(crate) fn find(name: &str) -> Result<Backend, InputError> {
        if let Some(source) = built_in::source(name) {
            return Ok(Backend::parse(source)?.embedded());
        }
        if looks_like_path(name) || Path::new(name).is_file() {
            return Backend::read(Path::new(name));
        }
        Err(unknown(name))
    }

    pub(crate) fn read(path: &Path) -> Result<Backend, InputError> {
        Backend::parse(Source::read(path)?)
    }

    /// Its `extends` names a built-in backend, or a file relative to the source's path.
    pub(crate) fn parse(source: Source) -> Result<Backend, InputError> {
        let mut layers = vec![file::parse(&source)?];
        while let Some(parent) = parent(&layers)? {
            layers.push(file::parse(&parent)?);
        }
        let backend = layers.into_iter().try_rfold(Backend::empty(), Backend::with_layer)?;
        // Only the compiler reads them, and they are inputs all the same.
        backend.c.values().flat_map(CSection::headers).for_each(|header| drop(files::open_input(&header)));
        Ok(backend)
    }

    /// Builds a backend from its [`Backend::sources`], without reading a file.
    pub(crate) fn from_sources(sources: &[Source]) -> Result<Backend, InputError> {
        sources.iter().try_rfold(Backend::empty(), |parent, source| parent.with_layer(file::parse(source)?))
    }

    /// The backend that `source` describes with this one as its parent, whatever its `extends` says.
    pub(crate) fn extended_by(&self, source: Source) -> Result<Backend, InputError> {
        self.clone().with_layer(file::parse(&source)?)
    }

    fn empty() -> Backend {
        let composed = built_in::COMPOSED.iter().map(|definition| (definition.operation, definition.clone()));
        Backend {
            name: String::new(),
            about: String::new(),
            sources: Vec::new(),
            built_in: false,
            flag: Flag::default(),
            known: Vec::new(),
            wraps_header: false,
            definitions: BTreeMap::from_iter(composed),
            wide: BTreeMap::new(),
            c: Arch::VARIANTS.iter().map(|arch| (*arch, CSection::default())).collect(),
        }
    }

    fn with_layer(mut self, mut layer: Layer) -> Result<Backend, InputError> {
        if built_in::source(&layer.name).is_none_or(|built_in| built_in.text() != layer.source.text()) {
            layer.c.claim();
        }
        let flag = flag::of(&layer, &self)?;
        if self.sources.is_empty() {
            self.wraps_header = layer.definitions.is_empty();
        }
        for (arch, section) in &mut self.c {
            // Else the engines that compile would run the parent's operation, and the others the child's.
            layer.definitions.iter().for_each(|definition| section.forget(definition));
            layer.c.apply(*arch, section);
        }
        // A parent's operation for 128 bits must not pass for one that the child has changed.
        self.wide.retain(|operation, _| layer.definition(*operation).is_none());
        for definition in &layer.definitions {
            let known = if definition.wide { &mut self.wide } else { &mut self.definitions };
            known.insert(definition.operation, definition.clone());
        }
        layer.definitions.iter().try_for_each(|definition| cycles::check(&self, definition))?;
        self.sources.insert(0, layer.source);
        Ok(Backend {
            name: layer.name,
            about: layer.about,
            known: layer.known,
            built_in: false,
            flag,
            ..self
        })
    }

    fn embedded(mut self) -> Backend {
        self.known.iter_mut().for_each(|known| known.built_in = true);
        Backend { built_in: true, ..self }
    }
}

/// The source of what the last of these extends.
fn parent(layers: &[Layer]) -> Result<Option<Source>, InputError> {
    let Some(Layer { extends: Some((name, span)), source: child, .. }) = layers.last() else {
        return Ok(None);
    };
    if layers.len() >= limits::EXTENDS {
        let message = format!("`extends` goes past the limit of {} backends", limits::EXTENDS);
        return Err(child.error(ErrorKind::Limit, *span, message).help("merge some of these files"));
    }
    if let Some(source) = built_in::source(name) {
        return Ok(Some(source));
    }
    let directory = child.path().parent().unwrap_or(Path::new(""));
    let mut candidates =
        ["", ".yaml", ".yml"].into_iter().map(|ending| directory.join(format!("{name}{ending}")));
    let Some(path) = candidates.find(|path| path.is_file()) else {
        return Err(unknown(name).at(child, *span));
    };
    let same_file = |layer: &Layer| identity(layer.source.path()) == identity(&path);
    let Some(first) = layers.iter().position(same_file) else {
        return Source::read(&path).map(Some);
    };
    let cycle: Vec<&str> = layers[first..].iter().chain([&layers[first]]).map(|layer| &*layer.name).collect();
    Err(child
        .error(ErrorKind::Invalid, *span, format!("`extends` goes round in a cycle: {}", cycle.join(" -> ")))
        .help("let one of them extend a built-in backend, or nothing"))
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn looks_like_path(name: &str) -> bool {
    name.contains('/') || name.ends_with(".yaml") || name.ends_with(".yml")
}

fn unknown(name: &str) -> InputError {
    let error = InputError::new(ErrorKind::UnknownName, format!("unknown backend `{name}`"));
    match looks_like_path(name) {
        true => error.help("there is no such file; the path is relative to this file's directory"),
        false => error.help(suggestion(name, Backend::built_in_names())),
    }
}
