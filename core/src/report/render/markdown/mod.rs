//! Markdown that fits a pull-request comment. Each list has a share of the room, and says what it left out.

mod codedecay;
mod escape;

use escape::{block, code, folded, sentence, words};

use super::excerpt::Caps;
use super::labels::{LINES_RAN, MOST_NAMED, UNSETTLED};
use crate::Report;
use crate::report::{Cause, Details, Findings, Harm, Item, Noise, Note, Verdict};
use crate::words::counted;

/// GitHub takes 65,536 characters. The rest is for a line that a workflow adds.
const COMMENT_BYTES: usize = 64_000;
/// The bytes of a shortened cause that are not its text, and the least of its text that still says something.
const BRIEF_MARKUP: usize = 40;
const SHORTEST_LINE: usize = 40;
/// The lines at each end of a log that are shown.
const LOG_END: usize = 10;
const WHERE_THE_REST_IS: &str = "`--all` or `--format html` shows more";

struct Comment<'r> {
    findings: &'r Findings,
    caps: Caps,
}

pub(super) fn render(report: &Report) -> String {
    let (findings, caps) = (&report.findings, Caps { all: report.all });
    let comment = Comment { findings, caps };
    let (title, results) = match &report.details {
        Details::Differential(details) => {
            (codedecay::opening(details, &comment), codedecay::results(details, &comment))
        }
        _ => (format!("## samediff: {}\n\n", findings.title()), String::new()),
    };
    let (first_notes, later_notes) = findings.notes_around_causes();
    let opening = [
        title,
        format!("**Result:** {}\n\n", words(&caps.line(&findings.headline, 500))),
        comment.at_a_glance(),
        comment.list(first_notes, 5000, |note| comment.note(note)),
        comment.unchecked(),
    ];
    let closing = [
        comment.list(later_notes, 2000, |note| comment.note(note)),
        comment.unsettled(),
        results,
        comment.accepted(),
        comment.noise(),
        comment.coverage(),
        comment.changed_lines(),
        comment.evidence(),
    ];
    let used: usize = opening.iter().chain(&closing).map(String::len).sum();
    let causes = comment.causes(caps.most(COMMENT_BYTES).saturating_sub(used));
    format!("{}{causes}{}", opening.concat(), closing.concat()).trim_end().to_owned() + "\n"
}

/// The blocks that fit in `room` bytes, from the first on.
fn fitting(blocks: impl Iterator<Item = String>, mut room: usize) -> Vec<String> {
    blocks.take_while(|block| room.checked_sub(block.len()).map(|left| room = left).is_some()).collect()
}

impl Comment<'_> {
    /// As many entries as fit in `room` bytes, then a count of the rest.
    fn list<T>(&self, entries: &[T], room: usize, entry: impl Fn(&T) -> String) -> String {
        let shown = fitting(entries.iter().map(entry), self.caps.most(room));
        match entries.len() - shown.len() {
            0 if shown.is_empty() => String::new(),
            0 => shown.concat() + "\n",
            cut => format!(
                "{}- … {cut} more were cut to fit a comment; {WHERE_THE_REST_IS}.\n\n",
                shown.concat()
            ),
        }
    }

    fn at_a_glance(&self) -> String {
        let findings = self.findings;
        let worst = findings.worst_ahead().map(|cause| cause.outline(findings.command));
        let lines = [("Coverage", findings.reached()), ("Worst", worst)].into_iter();
        lines
            .filter_map(|(label, text)| {
                Some(format!("**{label}:** {}\n\n", words(&self.caps.line(&text?, 400))))
            })
            .collect()
    }

    /// The first line of `text` in the list's entry, and the first and last of any others in a block under it.
    fn with_log(&self, lead: &str, text: &str) -> String {
        let mut lines = text.lines();
        let first = sentence(&self.caps.line(lines.next().unwrap_or_default(), 600));
        let mut log: Vec<_> = lines.map(|line| self.caps.line(line, 200)).collect();
        if log.len() > self.caps.most(2 * LOG_END) {
            log.splice(LOG_END..log.len() - LOG_END, ["…".to_owned()]);
        }
        let log = if log.is_empty() { String::new() } else { block("text", &log) };
        format!("- {lead} {first}\n{}", log.lines().map(|line| format!("  {line}\n")).collect::<String>())
    }

    fn note(&self, note: &Note) -> String {
        self.with_log(&format!("**{}:**", note.kind.label()), &note.text)
    }

    fn item(&self, item: &Item) -> String {
        let name = code(&self.caps.line(&item.name, 200));
        item.reasons().map(|reason| self.with_log(&name, reason)).collect()
    }

    fn unchecked(&self) -> String {
        match &self.findings.unchecked()[..] {
            [] => String::new(),
            items => format!("### Not checked\n\n{}", self.list(items, 10_000, |item| self.item(item))),
        }
    }

    /// Lines come before detail: a reviewer should see every cause before the places of any. Those that break
    /// something may take all the room, and are shortened before any is left out.
    fn causes(&self, room: usize) -> String {
        let causes = &self.findings.causes;
        if causes.is_empty() {
            return String::new();
        }
        let room = room.saturating_sub(300);
        let grave = causes.iter().rposition(|cause| cause.harm <= Harm::Breaking).map_or(0, |last| last + 1);
        let numbered = |at: usize, line: String| format!("**{}. {line}\n\n", at + 1);
        let full = |at: usize| numbered(at, self.cause_line(&causes[at]));
        let lines = match (0..grave).map(|at| full(at).len()).sum::<usize>() {
            needed if needed <= room => fitting((0..causes.len()).map(full), needed.max(room - room / 4)),
            _ => {
                let length = (room / grave).saturating_sub(BRIEF_MARKUP).max(SHORTEST_LINE);
                fitting((0..causes.len()).map(|at| numbered(at, self.brief_line(&causes[at], length))), room)
            }
        };
        let room = room - lines.iter().map(String::len).sum::<usize>();
        let details = fitting(causes.iter().take(lines.len()).map(|cause| self.cause_detail(cause)), room);
        let mut text = format!("### {}\n\n", counted(causes.len(), "cause"));
        for (index, line) in lines.iter().enumerate() {
            text.extend([line.as_str(), details.get(index).map_or("", String::as_str)]);
        }
        if details.len() < causes.len() {
            let (unlisted, bare) = (causes.len() - lines.len(), lines.len() - details.len());
            text += &format!(
                "_Cut to fit a comment: {}, and the detail of {bare} above; {WHERE_THE_REST_IS}._\n\n",
                counted(unlisted, "more cause")
            );
        }
        text
    }

    /// Closes the bold text that the caller opened.
    fn cause_line(&self, cause: &Cause) -> String {
        let reach = self.caps.line(&cause.named_reach(self.findings.command), 300);
        let mut parts = vec![words(&self.caps.line(&cause.summary, 400))];
        parts.extend((!reach.is_empty()).then(|| words(&reach)));
        parts.extend(cause.declaration().map(|declaration| format!("_{declaration}_")));
        parts.extend(cause.frequency());
        parts.extend(cause.remark_on_level().map(|remark| words(&self.caps.line(&remark, 200))));
        format!("{}** · {}", cause.label(), parts.join(" · "))
    }

    fn brief_line(&self, cause: &Cause, length: usize) -> String {
        format!(
            "{}** {}",
            cause.label(),
            code(&self.caps.line(&cause.outline(self.findings.command), length))
        )
    }

    fn cause_detail(&self, cause: &Cause) -> String {
        let lines = [cause.excerpt(self.caps, 6), cause.contract_lines(self.caps)].concat();
        let (mut content, names) = (block("diff", &lines), cause.item_names());
        if names.len() > MOST_NAMED {
            content += &format!("\nIt shows in {}\n", code(&self.caps.line(&names.join(", "), 2000)));
        }
        if let Some(lines) = cause.named_lines(self.caps.most(MOST_NAMED)) {
            content += &format!("\n{LINES_RAN}: {}\n", code(&self.caps.line(&lines, 600)));
        }
        for (title, language, lines) in cause.steps(self.caps) {
            content += &format!("\n{title}:\n\n{}", block(language, &lines));
        }
        let command =
            format!("{} {} --reason …", self.findings.command.accept_verb(), cause.accept_argument());
        content += &format!(
            "\nTo accept it: {}, or the rule {}\n",
            code(&command),
            code(&cause.suggested_accept_rule())
        );
        if let Some(rule) = &cause.rule {
            content += &format!("\nTo treat it as noise: {}\n", code(rule));
        }
        folded(&counted(cause.place_count(), "place"), &content)
    }

    fn unsettled(&self) -> String {
        let entry = |cause: &Cause| format!("- **{}\n", self.cause_line(cause));
        match &self.findings.unsettled[..] {
            [] => String::new(),
            causes => {
                format!("### Unsettled\n\n{}\n\n{}", sentence(UNSETTLED), self.list(causes, 3000, entry))
            }
        }
    }

    fn accepted(&self) -> String {
        let accepted = &self.findings.accepted;
        let entry = |cause: &Cause| {
            let reason = self.caps.line(cause.accepted_because.as_deref().unwrap_or_default(), 300);
            format!("- **{} · accepted: {}\n", self.cause_line(cause), words(&reason))
        };
        self.fold(&counted(accepted.len(), "accepted change"), accepted, 3000, entry)
    }

    fn noise(&self) -> String {
        let entry = |noise: &Noise| {
            let [path, before, after] =
                [&noise.path, &noise.before, &noise.after].map(|text| code(&self.caps.line(text, 80)));
            let (evidence, why) = (noise.evidence.label(), words(&self.caps.line(&noise.why, 200)));
            format!(
                "- **{evidence}** · {} {path} ×{}: {before} → {after} ({why})\n",
                noise.part.label(),
                noise.count
            )
        };
        let summary = format!("{} set aside as noise", counted(self.findings.noise_count(), "difference"));
        self.fold(&summary, &self.findings.noise, 4000, entry)
    }

    fn coverage(&self) -> String {
        let skipped = self.findings.items_with(Verdict::Skipped);
        let skipped =
            self.fold(&format!("{} skipped", skipped.len()), &skipped, 1500, |item| self.item(item));
        let Some(coverage) = &self.findings.coverage else { return skipped };
        let missed = self.fold(
            &format!("{} not reached", counted(coverage.missed.len(), "operation")),
            &coverage.missed,
            2000,
            |missed| {
                let remark = if missed.changed { " **changed**" } else { "" };
                let why = missed
                    .why
                    .as_ref()
                    .map(|why| format!(": {}", sentence(&self.caps.line(why, 200))))
                    .unwrap_or_default();
                format!("- {}{remark}{why}\n", code(&self.caps.line(&missed.operation, 200)))
            },
        );
        skipped + &missed
    }

    fn changed_lines(&self) -> String {
        let Some(lines) = &self.findings.changed_lines else { return String::new() };
        let gaps = self.list(&lines.gaps(), 4000, |gap| {
            let nearest = gap.nearest.map(|nearest| {
                let statement = code(&self.caps.line(&nearest.stopped_at.text, 200));
                format!(": {}: {statement}", words(&self.caps.line(&nearest.summary(), 300)))
            });
            format!("- {}{}\n", code(&self.caps.line(&gap.text, 300)), nearest.unwrap_or_default())
        });
        if gaps.is_empty() { gaps } else { format!("### Changed lines that were missed\n\n{gaps}") }
    }

    fn evidence(&self) -> String {
        let inputs = self.fold("Inputs", &self.findings.inputs, 3000, |input| {
            let ids = [("SHA-256", &input.sha256), ("commit", &input.commit)];
            let ids =
                ids.into_iter().filter_map(|(name, id)| Some(format!(", {name} {}", code(id.as_ref()?))));
            let name = code(&self.caps.line(&input.name, 300));
            format!("- {}: {name}{}\n", input.role.label(), ids.collect::<String>())
        });
        let time = self.findings.time.map(|time| format!("Time: {time}\n\n")).unwrap_or_default();
        let rerun = self.findings.rerun_command.iter();
        inputs
            + &time
            + &rerun
                .map(|command| format!("Rerun: {}\n", code(&self.caps.line(command, 1500))))
                .collect::<String>()
    }

    fn fold<T>(&self, summary: &str, entries: &[T], room: usize, entry: impl Fn(&T) -> String) -> String {
        if entries.is_empty() { String::new() } else { folded(summary, &self.list(entries, room, entry)) }
    }
}
