//! The rows that a step wrote, and the columns of the tables.

use std::collections::{BTreeMap, BTreeSet};

use super::Replies;
use crate::document::{Dialect, Document, Json, Kind, Node, tokenize};
use crate::evidence::classifier::Classifier;
use crate::evidence::facts::clock::{self, TOLERANCE};
use crate::evidence::facts::shape::without_any_values;
use crate::evidence::{Outcome, Part};
use crate::observation::sample::{Samples, Seen};
use crate::observation::snapshot::{Columns, Reply, Row, Write};

/// A row with its values read.
struct Read<'r> {
    row: &'r Row,
    values: Document<'r>,
    /// The columns that the step changed.
    changed: Vec<String>,
}

fn rows<'r>(reply: &Reply<'r>) -> &'r [Row] {
    reply.effects().map_or(&[], |effects| &effects.rows)
}

/// As the table was when its side had started.
fn columns<'r>(reply: &Seen<'r, Reply<'r>>, table: &str) -> Option<&'r Columns> {
    reply.scene.start.watched?.start_up.as_ref()?.effects.as_ref()?.tables.get(table)
}

impl Classifier<'_> {
    pub(super) fn tables(&mut self, replies: &Replies<'_>) -> Outcome {
        let all = replies.map(|reply| reply.effects().map(|it| &it.tables).filter(|it| !it.is_empty()));
        if all.values().all(Option::is_none) {
            return Outcome::default();
        }
        let trees = all.map(|tables| Json::of(tables.unwrap_or(&BTreeMap::new())));
        let outcome = self.trees(Part::Database, Dialect::Json, &trees.map(Json::as_str)).unwrap_or_default();
        outcome.titled(|| "Tables".to_owned())
    }

    pub(super) fn rows(&mut self, replies: &Replies<'_>) -> Outcome {
        let mut outcome = Outcome::default();
        for (table, was) in BTreeSet::from_iter(replies.values().flat_map(rows).map(|it| (&it.table, it.was)))
        {
            // A table or a column that one side lacks is one cause, at start-up.
            let known = replies.records().map(|reply| columns(reply, table));
            if !known.map(|columns| columns.is_some()).agree() {
                continue;
            }
            let is_shared =
                |column: &str| known.map(|it| it.is_some_and(|it| it.contains_key(column))).agree();
            let read = replies.map_seen(|reply| {
                let own = rows(&reply.value).iter().filter(|row| row.table == *table && row.was == was);
                let own = own.filter_map(|row| Read::new(row, reply, is_shared));
                Vec::from_iter(own.filter(|read| was != Write::Changed || !read.changed.is_empty()))
            });
            let tell = |is_lost, row: &str| {
                format!("a row is {} {}: {row}", if is_lost { "no longer" } else { "now" }, was.verb())
            };
            let of_table = self.records(Part::Database, table, &compared(&read, is_shared), tell);
            outcome.extend(of_table.titled(|| format!("Rows {} in {table}", was.verb())));
        }
        outcome
    }
}

impl<'r> Read<'r> {
    fn new(row: &'r Row, reply: &Seen<'_, Reply<'_>>, is_shared: impl Fn(&str) -> bool) -> Option<Self> {
        let values = Document::from_json(row.values.as_str()).ok()?;
        let before = row.before.as_ref().and_then(|before| Document::from_json(before.as_str()).ok());
        let is_news = |(column, old): &(&str, Node<'_>)| {
            is_shared(column)
                && values.root().get(column).is_none_or(|new| !has_only_ticked(*old, new, reply))
        };
        let changed = before.iter().flat_map(|before| before.root().entries()).filter(is_news);
        let changed = changed.map(|(column, _)| column.to_owned()).collect();
        Some(Self { row, values, changed })
    }
}

/// A time that moved with the clock shows as a change only if the clock happened to tick since the last write.
fn has_only_ticked(old: Node<'_>, new: Node<'_>, reply: &Seen<'_, Reply<'_>>) -> bool {
    let read = |node: Node<'_>| match tokenize(node.text(), &[])[..] {
        [token] => clock::read(&reply.with(token)).filter(clock::is_near).map(|time| time.value),
        _ => None,
    };
    let age =
        reply.scene.window.zip(reply.scene.start.since).map_or(0, |((_, received), since)| received - since);
    read(old)
        .zip(read(new))
        .is_some_and(|(old, new)| (0..=age + TOLERANCE).contains(&(new.millis - old.millis)))
}

/// Each row with the columns that say what this step did, and not what an earlier one did.
fn compared<'s>(
    read: &Samples<'s, Vec<Read<'_>>>,
    is_shared: impl Fn(&str) -> bool,
) -> Samples<'s, Vec<Json>> {
    let changed = BTreeSet::from_iter(read.values().flatten().flat_map(|it| &it.changed).map(String::as_str));
    let cut = |Read { row, values, .. }: &Read<'_>| {
        let is_key = |column: &str| row.key.iter().any(|key| key == column);
        let counts = |(column, value): &(&str, Node<'_>)| match row.was {
            // One more row would renumber all that come after it.
            Write::Added => !(row.key.len() == 1 && is_key(column) && value.kind() == Kind::Number),
            Write::Changed => is_key(column) || changed.contains(column),
            Write::Removed => is_key(column) || row.key.is_empty(),
        };
        let kept = values.root().entries().filter(|(column, _)| is_shared(column)).filter(counts);
        Json::object(kept.map(|(column, value)| (column, value.to_json())))
    };
    read.map(|rows| {
        let mut rows = Vec::from_iter(rows.iter().map(cut));
        if rows.len() > 1 {
            rows.sort_by_cached_key(|row| (without_any_values(row.as_str()), row.as_str().to_owned()));
        }
        rows
    })
}
