//! Data that base starts with and head does not, as after a migration in `setup` or `reset` that destroys it.
//! More data is no change: a new seed or a new migration adds rows all the time.

use super::Replies;
use crate::evidence::classifier::Classifier;
use crate::evidence::{Change, Outcome, Part};
use crate::observation::snapshot::{Effects, Write};

impl Classifier<'_> {
    pub(super) fn starting_rows(&mut self, replies: &Replies<'_>) -> Outcome {
        let mut outcome = Outcome::default();
        let Some(effects) = replies.part(|reply| reply.effects()) else { return outcome };
        for table in effects.records().base.value.starting_rows.keys() {
            let Some(rows) = effects.part(|it| it.starting_rows.get(table)) else { continue };
            let first = rows.records().map(|it| it.value);
            // Rows that the service destroyed as it started are reported one by one.
            let is_told = |was: Write| {
                let head: &Effects = effects.records().head.value;
                head.rows.iter().any(|row| row.table == *table && row.was == was)
            };

            if first.head.count < first.base.count && !is_told(Write::Removed) {
                let counts = rows.map(|it| it.count.to_string());
                let subject = format!("{table} (starting rows)");
                outcome.extend(self.word(
                    &counts.map(String::as_str),
                    Part::Database,
                    Change::Value,
                    &subject,
                ));
            }

            let had_values = |column: &&String| {
                let columns = effects.records().base.value.tables.get(table);
                first.base.count > 0
                    && columns.is_some_and(|columns| columns.contains_key(*column))
                    && !first.base.null_columns.contains(column)
            };
            for column in
                first.head.null_columns.iter().filter(had_values).filter(|_| !is_told(Write::Changed))
            {
                let states =
                    rows.map(|it| if it.null_columns.contains(column) { "all null" } else { "filled" });
                let subject = format!("{table}.{column} (starting rows)");
                outcome.extend(self.word(&states, Part::Database, Change::Value, &subject));
            }
        }
        outcome
    }
}
