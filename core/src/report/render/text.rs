//! The report for a terminal. Routes keep behavior-diff's marks: `+`, `-`, `~` and `!`.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::excerpt::Caps;
use super::labels::UNSETTLED;
use crate::Report;
use crate::document::Json;
use crate::report::{Cause, Command, Details, Findings, Harm, Item, Note, NoteKind, Place, Verdict};
use crate::sides::{Side, Sides};
use crate::words::{counted, printable, revealed, shortened};

const MOST_CAUSES: usize = 100;
const MOST_ITEMS: usize = 200;
/// Lines under one cause, or under one of its places.
const MOST_LINES: usize = 8;
const LONGEST_VALUE: usize = 70;

const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "31";
const GREEN: &str = "32";
const YELLOW: &str = "33";

pub fn cause_as_text(report: &Report, cause: &Cause, colour: bool) -> String {
    let mut page = Page::new(report, colour);
    page.cause("", cause);
    page.out
}

pub(super) fn render(report: &Report, colour: bool) -> String {
    let (findings, mut page) = (&report.findings, Page::new(report, colour));
    let opening = match &report.details {
        // Scripts read this line as behavior-diff prints it, with `1 routes` too.
        Details::Compare(result) => result.headline(findings, |count| format!("{count} routes")),
        _ => format!("{}. {}", findings.title(), findings.headline),
    };
    page.line(BOLD, 0, &opening);
    if let Some(reached) = findings.reached() {
        page.line("", 0, &format!("Coverage: {reached}"));
    }
    if let Some(worst) = findings.worst_ahead() {
        page.line("", 0, &format!("Worst: {}", worst.outline(findings.command)));
    }
    let (first, later) = findings.notes_around_causes();
    first.iter().for_each(|note| page.note(note));
    page.unchecked();
    page.causes();
    page.other_changed_items();
    let follows_a_list = !findings.causes.is_empty() || !findings.unchecked().is_empty();
    if follows_a_list && !later.is_empty() {
        page.out.push('\n');
    }
    later.iter().for_each(|note| page.note(note));
    page.skipped();
    page.unsettled();
    page.accepted();
    page.coverage();
    page.changed_lines();
    page.noise();
    if let Some(command) = &findings.rerun_command {
        page.heading(DIM, &format!("Run again: {command}"));
    }
    if let Some(time) = &findings.time {
        page.line(DIM, 0, &format!("Time: {time}"));
    }
    page.out
}

struct Page<'r> {
    out: String,
    colour: bool,
    all: bool,
    findings: &'r Findings,
    /// The items that some cause has named.
    named: FxHashSet<&'r str>,
}

impl<'r> Page<'r> {
    fn new(report: &'r Report, colour: bool) -> Self {
        Self {
            out: String::new(),
            colour,
            all: report.all,
            findings: &report.findings,
            named: FxHashSet::default(),
        }
    }

    /// All text passes through here, so none of it can act on the terminal, or read as a command to CI.
    fn line(&mut self, style: &str, indent: usize, text: &str) {
        let mut text = printable(text);
        if text.trim_start().starts_with("::") {
            text = format!("| {text}").into();
        }
        _ = match self.colour && !style.is_empty() {
            true => writeln!(self.out, "{:indent$}\x1b[{style}m{text}\x1b[0m", ""),
            false => writeln!(self.out, "{:indent$}{text}", ""),
        };
    }

    fn note(&mut self, note: &Note) {
        let style = if note.kind == NoteKind::Info { DIM } else { YELLOW };
        note.text.lines().for_each(|line| self.line(style, 0, line));
    }

    fn heading(&mut self, style: &str, text: &str) {
        self.out.push('\n');
        self.line(style, 0, text);
    }

    /// Shows up to `most` of `entries`, and says how many of `total` that leaves out.
    fn list<T>(&mut self, entries: Vec<T>, total: usize, most: usize, mut show: impl FnMut(&mut Self, T)) {
        let shown = if self.all { entries.len() } else { entries.len().min(most) };
        entries.into_iter().take(shown).for_each(|entry| show(self, entry));
        if total > shown {
            self.line(DIM, 2, &format!("… and {} more (--all shows them)", total - shown));
        }
    }

    fn items(&mut self, wanted: impl Fn(&Item) -> bool, title: &str, show: impl FnMut(&mut Self, &'r Item)) {
        let items: Vec<_> = self.findings.items.iter().filter(|item| wanted(item)).collect();
        if !items.is_empty() {
            self.heading(BOLD, title);
            self.list(items.clone(), items.len(), MOST_ITEMS, show);
        }
    }

    fn unchecked(&mut self) {
        self.items(
            |item| item.verdict >= Verdict::Changed && item.reason.is_some(),
            "Not checked",
            |page, item| {
                for reason in item.reasons() {
                    let mut lines = reason.lines();
                    page.line(RED, 2, &format!("! {}: {}", item.name, lines.next().unwrap_or_default()));
                    lines.for_each(|line| page.line(DIM, 6, line));
                }
            },
        );
    }

    fn skipped(&mut self) {
        self.items(
            |item| item.verdict == Verdict::Skipped,
            "Skipped",
            |page, item| {
                page.line(DIM, 2, &format!("{}: {}", item.name, item.reason.as_deref().unwrap_or("skipped")));
            },
        );
    }

    fn causes(&mut self) {
        let causes = &self.findings.causes;
        self.list(causes.iter().enumerate().collect(), causes.len(), MOST_CAUSES, |page, (index, cause)| {
            page.cause(&format!("{}. ", index + 1), cause)
        });
        if let Some(first) = causes.first() {
            let rule = first.suggested_accept_rule();
            let how = match self.findings.command {
                Command::Differential => "run `samediff accept`, or add a rule with its fingerprint",
                _ => "put a rule with its fingerprint in a file for `--rules`",
            };
            self.heading(DIM, &format!("To accept a change, {how}: {rule}"));
        }
    }

    fn cause(&mut self, number: &str, cause: &'r Cause) {
        let style = match cause.harm {
            Harm::Failure | Harm::Breaking => RED,
            Harm::Value => YELLOW,
            Harm::Addition => GREEN,
        };
        let tags = self.tags(cause).join(", ");
        self.heading(&format!("{BOLD};{style}"), &format!("{number}{}  [{tags}]", cause.summary));
        self.evidence(cause);
    }

    fn tags(&self, cause: &Cause) -> Vec<String> {
        let verdict = match cause.harm {
            Harm::Failure | Harm::Breaking => "breaking",
            Harm::Value => "needs review",
            Harm::Addition => "compatible",
        };
        let part = if cause.contract.is_some() { verdict } else { cause.part.label() }.to_owned();
        let noun = cause.noun(self.findings.command);
        let reach = match by_item(cause).len() {
            count if self.is_everywhere(cause) => Some(format!("all {}", counted(count, noun))),
            count => (count > 1).then(|| counted(count, noun)),
        };
        let declared =
            cause.declared.map(|declared| if declared { "declared" } else { "UNDECLARED" }.to_owned());
        let part = (self.findings.command != Command::Json).then_some(part);
        [part, reach, declared, cause.frequency(), cause.remark_on_level(), Some(cause.fingerprint.clone())]
            .into_iter()
            .flatten()
            .collect()
    }

    fn is_everywhere(&self, cause: &Cause) -> bool {
        let count = by_item(cause).len();
        count > MOST_LINES && count == self.findings.items.len()
    }

    fn evidence(&mut self, cause: &'r Cause) {
        if let Some(contract) = &cause.contract {
            self.line(DIM, 2, &format!("at {}:{}", contract.location.file, contract.location.line));
            if let Some(witness) = &contract.witness {
                self.line("", 2, &format!("for example {}", self.cut(witness.as_str())));
            }
            for line in contract.value_lines(Caps { all: self.all }) {
                self.line("", 2, &line);
            }
        }
        let items = by_item(cause);
        let everywhere = self.is_everywhere(cause);
        if everywhere {
            self.named.extend(items.iter().map(|places| places[0].item.as_str()));
        }
        // One place stands for each item, unless there is room for all.
        let every_place = self.all || items.len() == 1 || cause.places.len() <= MOST_LINES;
        let entries: Vec<_> = match every_place {
            true => cause.places.iter().map(|place| (place, 0)).collect(),
            false => items.iter().map(|places| (&places[0], places.len() - 1)).collect(),
        };
        let total = cause.total_places.filter(|_| every_place).unwrap_or(entries.len());
        self.list(entries, total, if everywhere { 2 } else { MOST_LINES }, |page, (place, more)| {
            page.place(cause, place, more)
        });
        if let Some(lines) = cause.lines_that_ran(Caps { all: self.all }) {
            self.line("", 2, &lines);
        }
        for (title, _, lines) in cause.steps(Caps { all: self.all }) {
            if cause.reproducer.is_some() {
                self.line(DIM, 2, &format!("{title}:"));
            }
            lines
                .iter()
                .for_each(|line| self.line(if cause.reproducer.is_some() { "" } else { DIM }, 4, line));
        }
        if let Some(rule) = cause.rule.as_ref().filter(|_| self.all) {
            self.line(DIM, 2, &format!("if it is noise: {rule}"));
        }
    }

    fn place(&mut self, cause: &Cause, place: &'r Place, more: usize) {
        self.named.insert(&place.item);
        let is_document = self.findings.command == Command::Json;
        let (mark, values) = match (cause.kind.as_str(), &place.before, &place.after) {
            ("route-removed", ..) => ('-', "route removed (present in before, absent in after)".to_owned()),
            ("route-added", _, reply) => {
                let reply =
                    reply.as_ref().map(|it| format!(": {}", self.cut(&it.to_text()))).unwrap_or_default();
                ('+', format!("route added (absent in before, present in after){reply}"))
            }
            (_, Some(before), Some(after)) => ('~', self.edit(place, Sides::new(before, after))),
            (_, Some(before), None) if is_document => ('-', self.cut(before.as_str())),
            (_, None, Some(after)) if is_document => ('+', self.cut(after.as_str())),
            // A flag such as HttpOnly has no value to show.
            (_, Some(flag), None) if flag.to_text().is_empty() => ('~', "removed".to_owned()),
            (_, None, Some(flag)) if flag.to_text().is_empty() => ('~', "added".to_owned()),
            (_, Some(before), None) => ('~', format!("removed {}", self.cut(before.as_str()))),
            (_, None, Some(after)) => ('~', format!("added {}", self.cut(after.as_str()))),
            (_, None, None) => ('~', String::new()),
        };
        let item = if is_document { "" } else { &place.item };
        let pieces: Vec<_> =
            [item, &place.path, &values].into_iter().filter(|piece| !piece.is_empty()).collect();
        let more = if more > 0 { format!(" (and {more} more)") } else { String::new() };
        self.line("", 2, &format!("{mark} {}{more}", pieces.join(": ")));
        self.list(place.folded.iter().collect(), place.folded.len(), MOST_LINES, |page, line| {
            page.line(DIM, 6, line)
        });
    }

    fn edit(&self, place: &Place, values: Sides<&Json>) -> String {
        let contexts = Sides::BOTH.map(|side| place.shown_context(side));
        let is_bare = contexts.all(|context| *context == ("", ""));
        let texts = values.map(|value| if is_bare { value.as_str().into() } else { value.to_text() });
        let texts = Sides::BOTH.map(|side| revealed(&texts[side], &texts[side.other()]));
        let texts = texts.as_ref().map(|text| &**text);
        let shown = if self.all { texts.map(str::to_owned) } else { from_first_difference(texts) };
        let shown = shown.map(|text| self.cut(&text));
        let within = |side: Side, middle: &str| {
            format!("{}[{middle}]{}", contexts[side].0.trim_start(), contexts[side].1.trim_end())
        };
        let both = format!("{} → {}", shown.base, shown.head);
        match contexts.agree() {
            true if is_bare => both,
            true => within(Side::Base, &both),
            false => format!("{} → {}", within(Side::Base, &shown.base), within(Side::Head, &shown.head)),
        }
    }

    fn cut(&self, text: &str) -> String {
        shortened(text, if self.all { usize::MAX } else { LONGEST_VALUE }).into_owned()
    }

    /// Every changed route is named somewhere, for scripts that look for it.
    fn other_changed_items(&mut self) {
        let named = std::mem::take(&mut self.named);
        let is_left = |item: &Item| item.verdict == Verdict::Changed && !named.contains(item.name.as_str());
        if self.findings.command != Command::Openapi {
            self.items(is_left, "Also changed by these causes", |page, item| {
                page.line("", 2, &format!("~ {}:", item.name))
            });
        }
    }

    fn unsettled(&mut self) {
        let unsettled = &self.findings.unsettled;
        if !unsettled.is_empty() {
            self.heading(BOLD, &format!("Unsettled: {UNSETTLED}"));
            self.list(unsettled.iter().collect(), unsettled.len(), MOST_LINES, |page, cause| {
                let remarks = [Some(cause.reach(page.findings.command)), cause.frequency()];
                let remarks: Vec<_> = remarks.into_iter().flatten().filter(|it| !it.is_empty()).collect();
                page.line(YELLOW, 2, &format!("? {}  [{}]", cause.summary, remarks.join(", ")));
            });
        }
    }

    fn accepted(&mut self) {
        let accepted = &self.findings.accepted;
        if !accepted.is_empty() {
            self.heading(BOLD, "Accepted");
            self.list(accepted.iter().collect(), accepted.len(), MOST_CAUSES, |page, cause| {
                let reason = cause.accepted_because.as_deref().unwrap_or_default();
                page.line("", 2, &format!("{}  [{}]: {reason}", cause.summary, page.tags(cause).join(", ")));
            });
        }
    }

    fn coverage(&mut self) {
        let Some(coverage) = self.findings.coverage.as_ref().filter(|it| !it.missed.is_empty()) else {
            return;
        };
        self.heading(BOLD, "Operations that were missed");
        self.list(coverage.missed.iter().collect(), coverage.missed.len(), MOST_LINES, |page, missed| {
            let (style, note) =
                if missed.changed { (YELLOW, ", and its contract changed") } else { ("", "") };
            let why = missed.why.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
            page.line(style, 2, &format!("{}: not reached{why}{note}", missed.operation));
        });
    }

    fn changed_lines(&mut self) {
        let Some(lines) = &self.findings.changed_lines else { return };
        let gaps = lines.gaps();
        if !gaps.is_empty() {
            self.heading(BOLD, "Changed lines that were missed");
        }
        let caps = Caps { all: self.all };
        self.list(gaps.iter().collect(), gaps.len(), MOST_ITEMS, |page, gap| {
            page.line(YELLOW, 2, &gap.text);
            let Some(nearest) = gap.nearest else { return };
            page.line("", 4, &nearest.line(caps));
            if page.all {
                nearest.curl_lines(caps).iter().for_each(|line| page.line(DIM, 6, line));
            }
        });
    }

    fn noise(&mut self) {
        let noise = &self.findings.noise;
        if noise.is_empty() {
            return;
        }
        let kinds = noise.chunk_by(|a, b| a.evidence == b.evidence).map(|same| {
            let count: usize = same.iter().map(|entry| entry.count).sum();
            let evidence = Json::of(&same[0].evidence);
            match same.iter().filter(|entry| entry.assumed).map(|entry| entry.count).sum() {
                0 => format!("{count} {}", evidence.to_text()),
                assumed @ 1_usize.. => format!("{count} {} ({assumed} assumed)", evidence.to_text()),
            }
        });
        let hint = if self.all { "" } else { "; --all shows the evidence" };
        self.heading(DIM, &format!("Set aside as noise: {}{hint}", kinds.collect::<Vec<_>>().join(", ")));
        for entry in if self.all { &noise[..] } else { &[] } {
            let items =
                if let [only] = &entry.items[..] { only.clone() } else { counted(entry.items.len(), "item") };
            self.line(
                "",
                2,
                &format!("{} ({items}): {} → {}: {}", entry.path, entry.before, entry.after, entry.why),
            );
        }
    }
}

fn by_item(cause: &Cause) -> Vec<&[Place]> {
    cause.places.chunk_by(|a, b| a.item == b.item).collect()
}

/// Two long values without the start that they share, so that cutting them keeps the difference.
fn from_first_difference(values: Sides<&str>) -> Sides<String> {
    let shared = values.base.bytes().zip(values.head.bytes()).take_while(|(a, b)| a == b).count();
    let start = if shared > LONGEST_VALUE * 2 / 3 {
        values.base.floor_char_boundary(shared - LONGEST_VALUE / 3)
    } else {
        0
    };
    values.map(|value| format!("{}{}", if start > 0 { "…" } else { "" }, &value[start..]))
}
