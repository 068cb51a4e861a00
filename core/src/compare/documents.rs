//! Any two JSON or YAML documents.

use super::causes::{Compared, explain};
use super::walk::{Context, Walk};
use crate::document::Dialect;
use crate::document::{Document, Node};
use crate::limits::SIDE_BYTES;
use crate::noise::{Judge, Minted, Rulebook, Run, Scene, Seen, Subject};
use crate::report::behavior_diff::JsonChanges;
use crate::report::{Command, Details, Findings, Item, Part, Role, Verdict};
use crate::sides::Sides;
use crate::words::counted;
use crate::{Error, Input, Options, Report};

/// Compares two JSON or YAML documents: numbers by exact value, arrays aligned.
///
/// ```
/// use samediff_core::{Input, Options, Verdict, compare_json};
///
/// let before = Input::new("before.json", br#"{"price": 1.50}"#);
/// let after = Input::new("after.yaml", b"price: 1.5");
/// assert_eq!(compare_json(before, after, &Options::default())?.verdict(), Verdict::Same);
/// # Ok::<(), samediff_core::Error>(())
/// ```
pub fn compare_json(before: Input<'_>, after: Input<'_>, options: &Options) -> Result<Report, Error> {
    let read = |&(input, role): &(_, Role)| {
        Document::read(input).map(|document| (document, options.digest(input, role)))
    };
    let Sides { base: old, head: new } =
        options.both(Sides::new((before, Role::Before), (after, Role::After)), read);
    let ((old, old_digest), (new, new_digest)) = (old?, new?);
    let roots = [old.root(), new.root()];

    let (rulebook, minted, run) = (Rulebook::new(options.active_rules()), Minted::default(), Run::default());
    let rules = rulebook.scope(Subject::Document);
    let judge = Judge { minted: &minted, history: None, is_write: false, lenient: false };
    let context = Context { judge, rules: &rules, strict: options.strict, rounded: false };
    let sides = roots.map(|value| Seen { value, scene: Scene { run: &run, window: None } });
    let outcome = Walk::run(context, &rules.mark(roots.into_iter()), (Part::Body, Dialect::Json), sides, &[]);

    let mut items = [Compared { name: after.name.to_owned(), outcome }];
    let mut report = Findings { inputs: vec![old_digest, new_digest], ..Findings::new(Command::Json) };
    explain(&mut report, &mut items, options.active_rules(), options);
    report.notes.extend(rulebook.unused());
    let [compared] = items;
    let (item, outcome) = (compared.item(), &compared.outcome);
    let changed = item.verdict == Verdict::Changed;
    report.verdict = item.verdict;
    report.headline = match outcome.open_findings().count() {
        0 if item.verdict == Verdict::NotChecked => "Not checked in full".to_owned(),
        0 => "No differences".to_owned(),
        count => format!("{}, from {}", counted(count, "difference"), counted(report.causes.len(), "cause")),
    };
    let is_small = before.bytes.len().max(after.bytes.len()) <= SIDE_BYTES;
    report.items.push(Item {
        sides: (changed && is_small).then(|| Sides::new(old.root(), new.root()).map(Node::to_indented_json)),
        ..item
    });
    let changes = match changed && outcome.noise.is_empty() && report.accepted.is_empty() {
        true => JsonChanges::between(roots[0], roots[1], options.all),
        false => JsonChanges::of(outcome.open_findings(), options.all),
    };
    let exit_code = if report.verdict >= Verdict::Changed { 2 } else { 0 };
    Ok(Report::new(report, Details::Json(changes), exit_code, options.all))
}
