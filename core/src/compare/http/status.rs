//! Statuses and errors, and which samples have enough in common to compare further.

use crate::compare::finding::{Change, Finding, Outcome};
use crate::compare::samples::Samples;
use crate::document::Json;
use crate::noise::{Excuse, Seen, without_fresh_values};
use crate::observation::snapshot::Reply;
use crate::report::{Evidence, Part};

const FLAKY: Excuse =
    Excuse::new(Evidence::Varied, "flaky: before gave more than one status, and after gave no other");
/// All that behavior-diff says of any failure but a timeout.
const OLD_ERROR: &str = "fetch failed";

pub(super) struct Answers<'s> {
    pub outcome: Outcome,
    /// On each side, the replies that have one status. `None` if a side has no reply.
    pub comparable: Option<Samples<'s, Reply<'s>>>,
}

type Sample<'s> = Seen<'s, Reply<'s>>;

fn words(sample: &Sample<'_>) -> String {
    sample.value.answer().map_or_else(
        |error| without_fresh_values(error, &sample.scene.run.places),
        |status| status.to_string(),
    )
}

fn agree(a: &Sample<'_>, b: &Sample<'_>) -> bool {
    match [a.value.answer(), b.value.answer()] {
        [Err(OLD_ERROR), Err(other)] | [Err(other), Err(OLD_ERROR)] => !other.starts_with("timeout"),
        [Err(_), Err(_)] => words(a) == words(b),
        [a, b] => a == b,
    }
}

pub(super) fn compare<'s>(samples: Samples<'s, Reply<'s>>, strict: bool) -> Answers<'s> {
    let first_new = samples.first_new(strict, agree);
    let Samples { base, head } = samples;
    let mut outcome = Outcome::default();
    if let Some(at) = first_new {
        let mut finding = changed(&base[0], &head[at]);
        if base.iter().all(|sample| agree(sample, &base[0]))
            && head.iter().any(|sample| agree(sample, &base[0]))
        {
            finding.subject = "status (now flaky)".to_owned();
        }
        outcome.findings.push(finding);
    } else if let Some(other) = base.iter().find(|other| !strict && !agree(other, &base[0])) {
        outcome.noise.push(changed(&base[0], other).set_aside(FLAKY));
    }

    let answered = |sample: &&Sample<'s>| sample.value.answer().is_ok();
    let pair = match first_new {
        Some(0) => Some([&base[0], &head[0]]).filter(|pair| pair.iter().all(answered)),
        _ => {
            head.iter().filter(answered).find_map(|new| Some([base.iter().find(|old| agree(old, new))?, new]))
        }
    };
    if pair.is_none() && outcome.findings.is_empty() {
        outcome.unchecked =
            head[0].value.answer().err().map(|error| format!("unreachable in both snapshots ({error})"));
    }
    let like = |samples: &[Sample<'s>], record: &Sample<'s>| {
        samples.iter().filter(|it| agree(it, record)).copied().collect()
    };
    Answers {
        outcome,
        comparable: pair.map(|[old, new]| Samples { base: like(&base, old), head: like(&head, new) }),
    }
}

fn changed(before: &Sample<'_>, after: &Sample<'_>) -> Finding {
    let answers = [before, after].map(|sample| sample.value.answer());
    let (change, subject) =
        if answers.iter().all(Result::is_ok) { (Change::Status, "status") } else { (Change::Error, "error") };
    let mut finding = Finding::new(Part::Status, change, subject, [words(before), words(after)]);
    [finding.place.before, finding.place.after] =
        answers.map(|answer| Some(answer.map_or_else(Json::of, |status| Json::of(&status))));
    finding
}
