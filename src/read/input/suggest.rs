//! The name that a user probably meant.

use itertools::Itertools;

use super::limits;

/// The candidate that `name` is most likely a misspelling of, if any is close.
pub(crate) fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    if name.len() > limits::NAME_BYTES {
        return None;
    }
    let name = name.to_lowercase();
    let tolerance = name.len().div_ceil(3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance && *distance < name.len().max(1))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// A next step for an unknown name: the nearest candidate, or else the first few of them.
pub(crate) fn suggestion<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> String {
    const LISTED: usize = 12;
    let candidates: Vec<S> = candidates.into_iter().collect();
    if let Some(near) = nearest(name, &candidates) {
        return format!("did you mean `{}`?", near.as_ref());
    }
    let listed = candidates.iter().take(LISTED).map(|name| format!("`{}`", name.as_ref())).join(", ");
    match candidates.len() {
        0 => "there is none to choose from".to_owned(),
        1 => format!("the only one is {listed}"),
        2..=LISTED => format!("choose from {listed}"),
        all => format!("choose from {listed} and {} more", all - LISTED),
    }
}
