//! What a heap block is called and what it holds, as far as the place of its allocation tells.

use itertools::Itertools;

use super::sources::Sources;
use crate::engines::unfold::Block;
use crate::translate::executable::{Executable, Type};

#[derive(Default)]
pub(super) struct Contents<'a> {
    pub name: String,
    pub kind: Option<Type<'a>>,
    /// The object that `std::make_shared` puts after the counts, and where it starts.
    pub payload: Option<(u64, Type<'a>)>,
}

/// A block is named after the variable that it is assigned to, where it is allocated.
pub(super) fn contents<'a>(block: &Block, executable: &'a Executable, sources: &Sources) -> Contents<'a> {
    let bytes = block.addresses.end - block.addresses.start;
    let mut contents = shared(block, executable).unwrap_or_default();
    for line in sources.lines(&block.allocated.1) {
        let text = sources.text(&line);
        if text.starts_with("return") {
            continue;
        }
        let Some(name) = assigned(&text) else { break };
        if contents.payload.is_some() {
            contents.name = name.to_owned();
            break;
        }
        let pointer = executable.variables().and_then(|it| it.named(name, Some(line.address)));
        let Some(pointer) = pointer.filter(|it| it.is_pointer()) else { break };
        contents.name = name.to_owned();
        contents.kind = pointer.pointee().filter(|it| it.bytes().is_some_and(|size| size <= bytes));
        // A wrapper of `malloc` keeps it in a `void *`.
        if contents.kind.is_some() {
            break;
        }
    }
    contents
}

/// The functions that allocate it have the type of its object in their names.
fn shared<'a>(block: &Block, executable: &'a Executable) -> Option<Contents<'a>> {
    let bytes = block.addresses.end - block.addresses.start;
    let functions =
        block.allocated.1.iter().flat_map(|&at| executable.places(at)).filter_map(|it| it.function);
    let functions = functions.filter(|it| it.contains("_shared") || it.contains("_Sp_counted")).join(" ");
    let variables = executable.variables().filter(|_| !functions.is_empty())?;
    let sized = variables.shared_blocks().filter(|(whole, _)| whole.bytes() == Some(bytes));
    let named = sized.filter_map(|(whole, object)| Some((object.name()?, whole, object))).collect_vec();
    let is_only = named.iter().map(|it| &it.0).all_equal();
    let (name, whole, object) =
        named.into_iter().filter(|it| is_only || functions.contains(&it.0)).max_by_key(|it| it.0.len())?;
    Some(Contents {
        name: name.split([' ', '<']).next()?.to_owned(),
        kind: Some(whole),
        payload: Some((bytes.checked_sub(object.bytes()?)? / 8 * 8, object)),
    })
}

/// The variable that a statement assigns to, unless it assigns to a part of one.
fn assigned(statement: &str) -> Option<&str> {
    // Of two assignments on one line, either may be the one.
    let left = statement.split_once('=').filter(|(_, right)| !right.contains(" = "))?.0.trim_end();
    let before = left.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    let is_part = before.trim_end().ends_with(['.', '>']) || before.trim() == "*";
    Some(&left[before.len()..]).filter(|name| !name.is_empty() && !is_part)
}
