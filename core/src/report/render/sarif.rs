//! SARIF 2.1.0: one result for each cause, for each item that was not checked, and for changed lines that never ran.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::excerpt::{Caps, printable_lines};
use crate::Report;
use crate::input::sha256_hex;
use crate::report::{
    Cause, Details, Findings, Harm, InputDigest, Item, LineRange, Location, NoteKind, Role, Verdict,
};
use crate::sides::Side;
use crate::words::{counted, printable};

const NOT_CHECKED: &str = "not-checked";
const NEVER_RAN: &str = "never-ran";
/// Code scanning shows this many, and refuses a log with five times as many.
const MOST_RESULTS: usize = 5000;
/// Code scanning shows this many locations of one result.
const MOST_RELATED: usize = 100;
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

struct Log<'r> {
    findings: &'r Findings,
    caps: Caps,
    /// Code scanning drops a result that has no file, so one without a line of its own points here.
    home: Option<String>,
}

pub(super) fn render(report: &Report) -> String {
    let findings = &report.findings;
    let log = Log { findings, caps: Caps { all: report.all }, home: home(report) };
    let causes = || findings.causes.iter().chain(&findings.accepted);
    let unchecked = findings.unchecked();
    let mut rules: BTreeMap<_, _> = causes().map(|cause| (cause.kind.as_str(), rule(&cause.kind))).collect();
    rules.extend(unchecked.first().map(|_| (NOT_CHECKED, rule(NOT_CHECKED))));
    let missed = findings.changed_lines.as_ref().map_or(&[][..], |lines| &lines.missed);
    rules.extend(missed.first().map(|_| (NEVER_RAN, rule(NEVER_RAN))));
    let results =
        unchecked.iter().map(|item| log.unchecked(item)).chain(causes().map(|cause| log.result(cause)));
    let results: Vec<_> = results
        .chain(missed.iter().map(|range| log.never_ran(range)))
        .take(log.caps.most(MOST_RESULTS))
        .collect();
    let left_out = unchecked.len() + causes().count() + missed.len() - results.len();
    let sarif = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "samediff",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_values().collect::<Vec<_>>(),
            }},
            "invocations": [invocation(report, left_out)],
            "results": results,
            "properties": {
                "verdict": findings.verdict,
                "headline": printable(&findings.headline),
                "noise": findings.noise_count(),
                "inputs": findings.inputs.iter().map(input).collect::<Vec<_>>(),
            },
        }],
    });
    format!("{sarif:#}\n")
}

/// The new file or, where the inputs are git refs, the config that names what was run.
fn home(report: &Report) -> Option<String> {
    if let Details::Differential(details) = &report.details {
        return details.config_path.clone();
    }
    report.findings.inputs.iter().find(|input| input.role == Role::After).map(|input| input.name.clone())
}

impl Log<'_> {
    fn result(&self, cause: &Cause) -> Value {
        let reach = cause.reach(self.findings.command);
        let frequency = cause.frequency().unwrap_or_default();
        let pieces = [&cause.summary, &reach, &frequency, cause.declaration().unwrap_or_default()];
        let pieces: Vec<_> = pieces.into_iter().filter(|piece| !piece.is_empty()).collect();
        let mut lines = vec![self.caps.line(&pieces.join(" · "), 1000)];
        lines.extend(cause.contract_lines(self.caps).into_iter().chain(cause.lines_that_ran(self.caps)));
        lines.extend(cause.excerpt(self.caps, 3).into_iter().chain(cause.curl_lines(self.caps)));
        // A line that only base has, or one of a contract that a service serves, is none of head's files.
        let in_contract = cause.contract.as_ref().map(|contract| &contract.location);
        let is_in_head = |it: &&Location| it.side == Side::Head.into() && !it.file.starts_with(".codedecay/");
        let spot = in_contract
            .filter(is_in_head)
            .or(cause.near.as_ref())
            .or(in_contract)
            .map(|it| (&*it.file, it.line));
        let mut result = json!({
            "ruleId": printable(&cause.kind),
            "level": match cause.harm {
                // GitHub does not read `suppressions`, and would fail its check on an error.
                _ if cause.accepted_because.is_some() => "note",
                _ if cause.remark_on_level().is_some() => if cause.fails() { "error" } else { "note" },
                Harm::Failure | Harm::Breaking => "error",
                Harm::Value => "warning",
                Harm::Addition => "note",
            },
            "message": message(&lines.join("\n")),
            "locations": [self.location(spot, self.caps.first(&cause.item_names(), 100).0)],
            "partialFingerprints": fingerprints(&cause.fingerprint),
        });
        let on_head = cause.lines.iter().filter(|lines| lines.side == Role::After);
        let related = Vec::from_iter(on_head.take(self.caps.most(MOST_RELATED)).map(|lines| {
            let mut location = lines_in(&lines.file, lines.first, lines.last);
            location["message"] = message("Its requests ran this changed code.");
            location
        }));
        if !related.is_empty() {
            result["relatedLocations"] = related.into();
        }
        // A log in which one result lists suppressions must list them for every result.
        let suppressions = (cause.accepted_because.iter()).map(
            |reason| json!({"kind": "external", "status": "accepted", "justification": printable(reason)}),
        );
        result["suppressions"] = suppressions.collect();
        result
    }

    fn unchecked(&self, item: &Item) -> Value {
        let reason = item.reason.as_deref().unwrap_or("no reason was recorded");
        json!({
            "ruleId": NOT_CHECKED,
            "level": "error",
            "message": message(&format!("{} was not checked: {reason}", item.name)),
            "locations": [self.location(None, &[&item.name])],
            "partialFingerprints": fingerprints(&sha256_hex(item.name.as_bytes())[..12]),
            "suppressions": [],
        })
    }

    fn never_ran(&self, LineRange { file, first, last, nearest }: &LineRange) -> Value {
        let mut lines = vec!["No request ran this changed code.".to_owned()];
        if let Some(nearest) = nearest {
            lines.push(nearest.line(self.caps));
            lines.extend(nearest.curl_lines(self.caps));
        }
        json!({
            "ruleId": NEVER_RAN,
            "level": "warning",
            "message": message(&lines.join("\n")),
            "locations": [lines_in(file, *first, *last)],
            "partialFingerprints": fingerprints(&sha256_hex(format!("{file}:{first}").as_bytes())[..12]),
            "suppressions": [],
        })
    }

    fn location(&self, spot: Option<(&str, usize)>, items: &[&str]) -> Value {
        let items =
            items.iter().map(|name| json!({"fullyQualifiedName": printable(name), "kind": "resource"}));
        let mut location = json!({"logicalLocations": items.collect::<Vec<_>>()});
        if let Some((file, line)) = spot.or(self.home.as_deref().map(|file| (file, 1))) {
            location["physicalLocation"] =
                json!({"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line.max(1)}});
        }
        location
    }
}

fn lines_in(file: &str, first: usize, last: usize) -> Value {
    let region = json!({"startLine": first.max(1), "endLine": last.max(first).max(1)});
    json!({"physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": region}})
}

/// GitHub tells alerts apart by its own key alone, and would merge those that point at one line.
fn fingerprints(fingerprint: &str) -> Value {
    json!({"samediff/v1": printable(fingerprint), "primaryLocationLineHash": printable(fingerprint)})
}

fn rule(kind: &str) -> Value {
    let mut words = printable(kind).replace('-', " ");
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    let help = match kind {
        NEVER_RAN => "The verdict says nothing about these lines. Add a route that reaches them.",
        NOT_CHECKED => "This could not be compared, so nothing is known about it. The message says why.",
        _ => {
            "A caller can see this change. If it is intended, run `samediff accept` with the result's fingerprint."
        }
    };
    json!({
        "id": printable(kind),
        "shortDescription": message(&words),
        "fullDescription": message(&format!("{words}.")),
        "help": message(help),
    })
}

fn invocation(report: &Report, left_out: usize) -> Value {
    let notes = report.findings.notes.iter().map(|note| {
        let level = if note.kind == NoteKind::Info { "note" } else { "warning" };
        json!({"level": level, "message": message(&note.text)})
    });
    let cut = format!("{} left out; --all lists them", counted(left_out, "more result"));
    let notes = notes.chain((left_out > 0).then(|| json!({"level": "warning", "message": message(&cut)})));
    json!({
        // GitHub refuses all results of an unsuccessful run, so this is false only if none of them tells the fault.
        "executionSuccessful": report.findings.verdict != Verdict::NotChecked || !report.findings.unchecked().is_empty(),
        "exitCode": report.exit_code,
        "toolExecutionNotifications": notes.collect::<Vec<_>>(),
    })
}

fn input(input: &InputDigest) -> Value {
    json!(InputDigest { name: printable(&input.name).into_owned(), ..input.clone() })
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
fn message(text: &str) -> Value {
    let mut text = printable_lines(text).replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    }
    json!({"text": text})
}

/// A path as a URI reference. A relative one stays relative, which code scanning reads from the repository's root.
fn uri(file: &str) -> String {
    let path = file.replace('\\', "/");
    let encoded = |path| utf8_percent_encode(path, ESCAPED_IN_PATHS).to_string();
    match path.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("file:///{}:/{}", encoded(drive), encoded(rest)),
        _ if path.starts_with('/') => format!("file://{}", encoded(&path)),
        // A file from git is named `REV:path`.
        _ => encoded(path.split_once(':').map_or(&*path, |(_, inside)| inside).trim_start_matches("./")),
    }
}
