//! Each way to undo or weaken one change of a patch, worked out from the two texts alone.

use similar::{Algorithm, DiffTag};

/// Each order, with those that are weaker. A relaxed fence is none.
const WEAKER: [(&str, &[&str]); 4] = [
    ("acquire", &["relaxed"]),
    ("release", &["relaxed"]),
    ("acq_rel", &["relaxed", "acquire", "release"]),
    ("seq_cst", &["relaxed", "acquire", "release", "acq_rel"]),
];

fn words(text: &str) -> Vec<&str> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let words = text.as_bytes().chunk_by(|a, b| is_in_word(a) && is_in_word(b));
    words.map(|word| std::str::from_utf8(word).expect("it is cut at ASCII")).collect()
}

/// The new text, with one order that the old lacks made weaker in a way that C allows.
pub fn weakenings(old: &str, new: &str) -> Vec<String> {
    let (old, new) = (words(old), words(new));
    let changes = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let added = changes.iter().filter(|it| it.tag() != DiffTag::Equal).flat_map(|it| it.new_range());
    let mut all = Vec::new();
    for at in added {
        let lower = new[at].to_lowercase();
        let is_order = lower.starts_with("memory_order_") || lower.starts_with("__atomic_");
        let Some((order, weaker)) = WEAKER.iter().find(|it| is_order && lower.ends_with(it.0)) else {
            continue;
        };
        let kinds = ["load", "store", "fence", "exchange", "fetch"];
        let kind = new[..at].iter().rev().find_map(|word| kinds.into_iter().find(|kind| word.contains(kind)));
        for &weaker in *weaker {
            if *order == "seq_cst"
                && matches!(
                    (kind, weaker),
                    (Some("load"), "release" | "acq_rel") | (Some("store"), "acquire" | "acq_rel")
                )
            {
                continue;
            }
            let name = if lower == new[at] { weaker.to_owned() } else { weaker.to_uppercase() };
            all.push(
                [&new[..at].concat(), &new[at][..lower.len() - order.len()], &name, &new[at + 1..].concat()]
                    .concat(),
            );
        }
    }
    all
}
