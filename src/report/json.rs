//! Results as JSON. Beside each graph goes its picture, for programs that cannot draw one.

use std::io::{self, Write};
use std::sync::Arc;

use super::svg;
use crate::judge::results::Results;

pub(crate) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let mut results = results.clone();
    let engines = results.results.iter_mut().flat_map(|result| &mut result.engines);
    let failures = engines.flat_map(|engine| &mut engine.failures);
    for explanation in failures.filter_map(|failure| failure.explanation.as_mut()) {
        if let Some(picture) = explanation.graph.as_ref().map(svg::draw) {
            Arc::make_mut(explanation).svg = picture;
        }
    }
    // serde_json writes in tiny pieces, too many for a dynamic call each.
    let mut out = io::BufWriter::new(out);
    serde_json::to_writer(&mut out, &results)?;
    out.flush()
}
