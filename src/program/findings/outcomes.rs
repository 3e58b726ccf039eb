//! A table of outcomes. A large test has hundreds of thousands, so it is packed, and holds each
//! value's name once although JSON repeats it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::packing::{pack, unpack};
use crate::program::Condition;

/// A large table is judged on all cores, in pieces of this many rows.
const ROWS_PER_TASK: usize = 512;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outcomes {
    names: Arc<[String]>,
    /// Each row's values, count and marks.
    packed: Vec<u8>,
    rows: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Outcome {
    /// In the order of [`Outcomes::names`].
    pub values: Vec<u64>,
    pub count: u64,
    pub forbidden: bool,
    /// It satisfies the test's `allow`.
    pub allowed: bool,
}

impl Outcomes {
    /// From each outcome's values and count.
    pub(crate) fn judged(
        names: Arc<[String]>,
        forbid: Option<&Condition>,
        allow: Option<&Condition>,
        rows: impl IntoIterator<Item = (Vec<u64>, u64)>,
    ) -> Outcomes {
        let holds =
            |condition: Option<&Condition>, values: &[u64]| condition.is_some_and(|c| c.holds(values));
        let packed = |rows: &[(Vec<u64>, u64)]| {
            let mut bytes = Vec::new();
            for (values, count) in rows {
                pack_row(values, *count, [holds(forbid, values), holds(allow, values)], &mut bytes);
            }
            bytes
        };
        let mut outcomes = Outcomes { names, packed: Vec::new(), rows: 0 };
        for batch in &rows.into_iter().chunks(16 * ROWS_PER_TASK) {
            let batch = batch.collect_vec();
            let parts: Vec<Vec<u8>> = batch.par_chunks(ROWS_PER_TASK).map(packed).collect();
            outcomes.packed.extend(parts.into_iter().flatten());
            outcomes.rows += batch.len();
        }
        outcomes
    }

    pub(crate) fn new(names: Arc<[String]>, rows: impl IntoIterator<Item = Outcome>) -> Outcomes {
        let mut outcomes = Outcomes { names, packed: Vec::new(), rows: 0 };
        rows.into_iter().for_each(|row| outcomes.push(&row));
        outcomes
    }

    /// A program's, from each outcome's values and count. One that observes nothing has none.
    pub(crate) fn observed(names: Arc<[String]>, rows: impl Iterator<Item = (Vec<u64>, u64)>) -> Outcomes {
        let rows = rows.filter(|(values, _)| !values.is_empty());
        let rows = rows.map(|(values, count)| Outcome { values, count, forbidden: false, allowed: false });
        Outcomes::new(Arc::clone(&names), []).plus(&Outcomes::new(names, rows))
    }

    /// The same table under `names`, of which those that it lacks have the value 0.
    pub(crate) fn widened_to(&self, names: &Arc<[String]>) -> Outcomes {
        let columns = names.iter().map(|name| self.names.iter().position(|own| own == name)).collect_vec();
        let widen = |row: Outcome| Outcome {
            values: columns.iter().map(|column| column.map_or(0, |at| row.values[at])).collect(),
            ..row
        };
        Outcomes::new(Arc::clone(names), self.iter().map(widen))
    }

    fn push(&mut self, row: &Outcome) {
        debug_assert_eq!(row.values.len(), self.names.len());
        pack_row(&row.values, row.count, [row.forbidden, row.allowed], &mut self.packed);
        self.rows += 1;
    }

    pub(crate) fn names(&self) -> &Arc<[String]> {
        &self.names
    }

    pub(crate) fn len(&self) -> usize {
        self.rows
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Outcome> + '_ {
        let mut numbers = unpack(&self.packed);
        std::iter::from_fn(move || {
            let mut values = Vec::with_capacity(self.names.len());
            values.extend(numbers.by_ref().take(self.names.len()));
            let (count, marks) = numbers.next_tuple()?;
            Some(Outcome { values, count, forbidden: marks & 1 != 0, allowed: marks & 2 != 0 })
        })
    }

    /// The same table with its columns in the order of `names`, if those are its names.
    pub(crate) fn ordered_as(&self, names: &Arc<[String]>) -> Option<Outcomes> {
        let column = |name: &String| self.names.iter().position(|own| own == name);
        let columns: Vec<usize> =
            names.iter().map(column).collect::<Option<_>>().or((self.rows == 0).then(Vec::new))?;
        let reorder =
            |row: Outcome| Outcome { values: columns.iter().map(|&at| row.values[at]).collect(), ..row };
        Some(Outcomes::new(Arc::clone(names), self.iter().map(reorder)))
    }

    /// The counts of two tables with the same names, added up.
    pub(crate) fn plus(&self, other: &Outcomes) -> Outcomes {
        let rows = self.iter().chain(other.iter()).sorted_by(|a, b| a.values.cmp(&b.values));
        let rows = rows.coalesce(|a, b| {
            if a.values == b.values {
                Ok(Outcome { count: a.count.saturating_add(b.count), ..a })
            } else {
                Err((a, b))
            }
        });
        Outcomes::new(Arc::clone(&self.names), rows)
    }

    /// `a.r=0, b.r=1`.
    pub(crate) fn describe(&self, values: &[u64]) -> String {
        self.names.iter().zip(values).map(|(name, value)| format!("{name}={value}")).join(", ")
    }
}

fn pack_row(values: &[u64], count: u64, [forbidden, allowed]: [bool; 2], bytes: &mut Vec<u8>) {
    let marks = u64::from(forbidden) | u64::from(allowed) << 1;
    pack(values.iter().copied().chain([count, marks]), bytes);
}

/// The final values of everything that the test observes.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Outcome")]
struct Row<Values> {
    values: Values,
    forbidden: bool,
    /// The executions or iterations that ended in it.
    count: u64,
    /// It satisfies the test's `allow`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    allowed: bool,
}

type OwnedRow = Row<BTreeMap<String, u64>>;

struct Named<'a>(&'a [String], Vec<u64>);

impl Serialize for Named<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(&self.1))
    }
}

impl Serialize for Outcomes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|Outcome { values, count, forbidden, allowed }| Row {
            values: Named(&self.names, values),
            forbidden,
            count,
            allowed,
        }))
    }
}

/// The names come back sorted: a JSON object has no order.
impl<'de> Deserialize<'de> for Outcomes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Outcomes, D::Error> {
        deserializer.deserialize_seq(Outcomes::default())
    }
}

impl<'de> Visitor<'de> for Outcomes {
    type Value = Outcomes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of outcomes")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<Outcomes, A::Error> {
        while let Some(OwnedRow { values, forbidden, count, allowed }) = rows.next_element()? {
            if self.rows == 0 {
                self.names = values.keys().cloned().collect();
            } else if !values.keys().eq(self.names.iter()) {
                return Err(de::Error::custom("the outcomes do not all name the same values"));
            }
            self.push(&Outcome { values: values.into_values().collect(), count, forbidden, allowed });
        }
        Ok(self)
    }
}

impl JsonSchema for Outcomes {
    fn schema_name() -> Cow<'static, str> {
        "Outcomes".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Vec::<OwnedRow>::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_survives_packing_and_json() {
        let row = |values: [u64; 2], count, forbidden| Outcome {
            values: values.to_vec(),
            count,
            forbidden,
            allowed: !forbidden,
        };
        let rows = [row([0, 127], 1, false), row([128, u64::MAX], 1 << 40, true)];
        let outcomes = Outcomes::new(["a.r".to_owned(), "x".to_owned()].into(), rows.clone());
        assert_eq!(outcomes.iter().collect_vec(), rows);
        let json = serde_json::to_string(&outcomes).unwrap();
        assert!(
            json.contains(r#"{"values":{"a.r":128,"x":18446744073709551615},"forbidden":true,"#),
            "{json}"
        );
        assert_eq!(serde_json::from_str::<Outcomes>(&json).unwrap(), outcomes);
    }
}
