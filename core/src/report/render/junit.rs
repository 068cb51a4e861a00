//! JUnit XML: one test case for each route, probe, operation or document.

use maud::{Markup, PreEscaped, html};
use rustc_hash::FxHashMap;

use super::excerpt::{Caps, printable_lines};
use crate::Report;
use crate::report::{Cause, Findings, Item, Place, Verdict};
use crate::words::{counted, printable};

const BREAK: PreEscaped<&str> = PreEscaped("\n");

/// The causes that an item shows, each with its places there.
type Shown<'r> = Vec<(&'r Cause, Vec<&'r Place>)>;

struct Case<'r> {
    name: &'r str,
    verdict: Verdict,
    /// One line for a list of failures.
    message: String,
    detail: String,
}

pub(super) fn render(report: &Report) -> String {
    let (findings, caps) = (&report.findings, Caps { all: report.all });
    let mut shown = causes_by_item(findings);
    let mut cases: Vec<_> = (findings.items.iter())
        .map(|item| case(item, &shown.remove(item.name.as_str()).unwrap_or_default(), caps))
        .collect();
    cases.extend(whole_run(findings, &cases, caps));
    let count = |verdict| cases.iter().filter(|case| case.verdict == verdict).count();
    let [failures, errors, skipped] = [Verdict::Changed, Verdict::NotChecked, Verdict::Skipped].map(count);
    let suite = format!("samediff.{}", findings.command.name());
    let xml = html! {
        testsuites name="samediff" tests=(cases.len()) failures=(failures) errors=(errors) {
            (BREAK)
            testsuite name=(suite) tests=(cases.len()) failures=(failures) errors=(errors) skipped=(skipped) time="0" {
                (BREAK) (properties(findings)) (BREAK)
                @for case in &cases { (testcase(case, &suite)) (BREAK) }
                system-out {
                    (printable(&findings.headline))
                    @if let Some(reached) = findings.reached() { "\nCoverage: " (printable(&reached)) }
                    @for note in &findings.notes { "\n" (note.kind.label()) ": " (printable_lines(&note.text)) }
                    @for cause in caps.first(&findings.unsettled, 50).0 { "\nUnsettled: " (heading(cause, caps)) }
                    @for gap in findings.changed_lines.iter().flat_map(|lines| lines.gaps()) {
                        "\n" (printable(&gap.text))
                        @if let Some(nearest) = gap.nearest { ": " (nearest.line(caps)) }
                    }
                }
            }
            (BREAK)
        }
    };
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", xml.into_string())
}

fn causes_by_item(findings: &Findings) -> FxHashMap<&str, Shown<'_>> {
    let mut by_item = FxHashMap::<_, Shown<'_>>::default();
    for cause in findings.causes.iter().chain(&findings.accepted) {
        for place in &cause.places {
            let shown = by_item.entry(place.item.as_str()).or_default();
            match shown.last_mut() {
                Some((last, places)) if std::ptr::eq(*last, cause) => places.push(place),
                _ => shown.push((cause, vec![place])),
            }
        }
    }
    by_item
}

fn case<'r>(item: &'r Item, shown: &Shown<'_>, caps: Caps) -> Case<'r> {
    let mut lines: Vec<_> = item.reason.iter().map(|reason| printable_lines(reason)).collect();
    let (listed, hidden) = caps.first(shown, 50);
    for (cause, places) in listed {
        lines.push(heading(cause, caps));
        let (places, hidden) = caps.first(places, 5);
        lines.extend(places.iter().flat_map(|place| place.excerpt(caps)));
        lines.extend((hidden > 0).then(|| format!("… and {}", counted(hidden, "more place"))));
        lines.extend(cause.lines_that_ran(caps));
        lines.extend(cause.contract_lines(caps).into_iter().chain(cause.curl_lines(caps)));
        if cause.accepted_because.is_none() {
            lines.push(format!("to accept: {}\n", printable(&cause.suggested_accept_rule())));
        }
    }
    lines.extend((hidden > 0).then(|| format!("… and {}; --all lists them", counted(hidden, "more cause"))));
    let reason = item.reason.as_deref().and_then(|reason| reason.lines().next());
    let message = reason.or(shown.first().map(|(cause, _)| cause.summary.as_str()));
    let message = caps.line(message.unwrap_or(item.verdict.label()), 300);
    Case { name: &item.name, verdict: item.verdict, message, detail: lines.join("\n") }
}

fn heading(cause: &Cause, caps: Caps) -> String {
    let accepted = cause.accepted_because.as_ref().map(|reason| format!("accepted: {reason}"));
    let accepted = accepted.or(cause.remark_on_level());
    let remark = accepted.as_deref().or(cause.declaration()).map(|remark| format!(" ({remark})"));
    let frequency = cause.frequency().map(|frequency| format!(", {frequency}"));
    let remarks: String = [frequency, remark].into_iter().flatten().collect();
    caps.line(&format!("{}: {}{remarks}", cause.label(), cause.summary), 500)
}

/// A run that fails must show a failing case, even when no single item is to blame.
fn whole_run(findings: &Findings, cases: &[Case<'_>], caps: Caps) -> Option<Case<'static>> {
    let fails = findings.verdict >= Verdict::Changed;
    let unexplained = fails && cases.iter().all(|case| case.verdict != findings.verdict);
    (unexplained || cases.is_empty()).then(|| {
        let headings = caps.first(&findings.causes, 50).0.iter().map(|cause| heading(cause, caps));
        let (message, detail) = (caps.line(&findings.headline, 300), headings.collect::<Vec<_>>().join("\n"));
        Case { name: "the whole run", verdict: findings.verdict, message, detail }
    })
}

fn properties(findings: &Findings) -> Markup {
    html! {
        properties {
            @for input in &findings.inputs {
                @let role = format!("{:?}", input.role).to_lowercase();
                property name=(role) value=(printable(&input.name)) {}
                @if let Some(hash) = &input.sha256 { property name={ (role) ".sha256" } value=(printable(hash)) {} }
                @if let Some(id) = &input.commit { property name={ (role) ".commit" } value=(printable(id)) {} }
            }
            property name="noise" value=(findings.noise_count()) {}
        }
    }
}

fn testcase(case: &Case<'_>, suite: &str) -> Markup {
    html! {
        testcase name=(printable(case.name)) classname=(suite) time="0" {
            @match case.verdict {
                Verdict::Changed => failure type="changed" message=(case.message) { (case.detail) },
                Verdict::NotChecked => error type="not-checked" message=(case.message) { (case.detail) },
                Verdict::Skipped => skipped message=(case.message) {},
                Verdict::Same | Verdict::Compatible => @if !case.detail.is_empty() { system-out { (case.detail) } },
            }
        }
    }
}
