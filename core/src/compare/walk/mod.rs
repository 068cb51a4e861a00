//! Walks a tree of base beside one of head. It descends only where they differ, and brings along
//! the values at the same place in base's other samples.

mod arrays;
mod edits;
mod objects;
mod strings;
mod trail;

pub(super) use trail::{Step, Trail};

use super::finding::{Change, Finding, Outcome};
use crate::document::{Dialect, source_of};
use crate::document::{Json, Kind, Node};
use crate::limits::DIFFERENCES;
use crate::noise::{Excuse, Judge, Marks, Scene, Scope, Seen, SetAside, without_fresh_values};
use crate::report::{Evidence, Part};

/// What holds for all parts of one item.
#[derive(Clone, Copy)]
pub(crate) struct Context<'c> {
    pub judge: Judge<'c>,
    pub rules: &'c Scope<'c>,
    pub strict: bool,
    /// One side's numbers went through JavaScript.
    pub rounded: bool,
}

/// The same value in base's other samples.
type Others<'a, 'w> = &'a [Seen<'w, Node<'w>>];

pub(super) struct Walk<'w> {
    context: Context<'w>,
    marks: &'w Marks<'w>,
    part: Part,
    base: Scene<'w>,
    head: Scene<'w>,
    trail: Trail<'w>,
    out: Outcome,
    /// Inside a second attempt, which must not start a third.
    retrying: bool,
}

impl<'w> Walk<'w> {
    pub(super) fn run(
        context: Context<'w>,
        marks: &'w Marks<'w>,
        (part, dialect): (Part, Dialect),
        [base, head]: [Seen<'w, Node<'w>>; 2],
        others: Others<'_, 'w>,
    ) -> Outcome {
        let (trail, out) = (Trail::new(dialect), Outcome::default());
        let mut walk =
            Self { context, marks, part, base: base.scene, head: head.scene, trail, out, retrying: false };
        walk.value(base.value, head.value, others);
        walk.out
    }

    fn value(&mut self, base: Node<'w>, head: Node<'w>, others: Others<'_, 'w>) {
        if base.equals(head) || self.is_full() {
            return;
        }
        if let Some(excuse) = self.marks.ignoring(&[base, head]) {
            return self.set_aside(excuse, [Some(base), Some(head)]);
        }
        let alike: Vec<_> =
            others.iter().filter(|other| other.value.kind() == head.kind()).copied().collect();
        match head.kind() {
            kind if kind != base.kind() => self.retyped(base, head, others, &alike),
            Kind::Object => self.object(base, head, &alike),
            Kind::Array => self.array(base, head, &alike),
            Kind::Number => match self.tolerated(base, head) {
                Some(excuse) => self.set_aside(excuse, [Some(base), Some(head)]),
                None => self.scalar(base, head, &alike),
            },
            _ => self.scalar(base, head, &alike),
        }
    }

    fn retyped(&mut self, base: Node<'w>, head: Node<'w>, others: Others<'_, 'w>, alike: Others<'_, 'w>) {
        if let [first, rest @ ..] = alike {
            self.set_aside(Excuse::VARIED, [Some(base), Some(head)]);
            return self.against_sample(*first, head, rest);
        }
        let mut finding = self.finding(Change::Type, [Some(base), Some(head)], others);
        finding.edit = [base, head].map(|node| node.kind().name().to_owned());
        self.out.findings.push(finding);
    }

    /// Compares head with one of base's other samples, where the record has nothing like it.
    fn against_sample(&mut self, sample: Seen<'w, Node<'w>>, head: Node<'w>, others: Others<'_, 'w>) {
        let record = std::mem::replace(&mut self.base, sample.scene);
        self.value(sample.value, head, others);
        self.base = record;
    }

    fn tolerated(&self, base: Node<'_>, head: Node<'_>) -> Option<Excuse> {
        let (a, b) = (base.text().parse::<f64>().ok()?, head.text().parse::<f64>().ok()?);
        if self.context.rounded && a == b && a.is_finite() {
            return Some(Excuse::new(Evidence::Protocol, "behavior-diff stored this number rounded"));
        }
        let entry = self.marks.find(&[base, head], |rule| rule.number.is_some())?;
        let tolerance = entry.rule.tolerance.filter(|&tolerance| tolerance > 0.0)?;
        // The margin lets 0.305 - 0.3 pass a tolerance of 0.005, as it does on paper.
        let margin = (a.abs() * 4.0 * f64::EPSILON).min(tolerance / 1000.0);
        ((a - b).abs() <= tolerance + margin).then(|| entry.excuse())
    }

    /// Past the limit the rest is not checked, so accepting all that was found cannot pass the run.
    fn is_full(&mut self) -> bool {
        let is_full = self.out.findings.len() >= DIFFERENCES;
        if is_full && self.out.unchecked.is_none() {
            self.out.unchecked = Some(format!(
                "there are more than the limit of {DIFFERENCES} differences, and the rest were not looked at"
            ));
        }
        is_full
    }

    fn at<T>(&mut self, step: Step<'w>, work: impl FnOnce(&mut Self) -> T) -> T {
        self.trail.steps.push(step);
        let result = work(self);
        self.trail.steps.pop();
        result
    }

    /// Does `work`, and keeps what it set aside only if it found nothing.
    fn is_only_noise(&mut self, work: impl FnOnce(&mut Self)) -> bool {
        let kept = std::mem::take(&mut self.out);
        let was_retrying = std::mem::replace(&mut self.retrying, true);
        work(self);
        self.retrying = was_retrying;
        let tried = std::mem::replace(&mut self.out, kept);
        let quiet = tried.findings.is_empty();
        if quiet {
            self.out.extend(tried);
        }
        quiet
    }

    fn shown(&self, node: Node<'_>) -> Json {
        if self.trail.dialect.is_markup() { Json::of(&source_of(node)) } else { node.to_json() }
    }

    fn set_aside(&mut self, excuse: Excuse, nodes: [Option<Node<'_>>; 2]) {
        let [before, after] =
            nodes.map(|node| node.map(|node| self.shown(node).to_text().into_owned()).unwrap_or_default());
        self.set_aside_text(excuse, [&before, &after]);
    }

    fn set_aside_text(&mut self, excuse: Excuse, values: [&str; 2]) {
        self.out.noise.push(SetAside::new(excuse, self.part, self.trail.subject(), values));
    }

    /// A finding here about whole values.
    fn finding(&self, change: Change, nodes: [Option<Node<'_>>; 2], others: Others<'_, 'w>) -> Finding {
        let values = nodes.map(|node| node.map(|node| self.shown(node)));
        let stable = |side: usize, scene: Scene<'_>| {
            values[side]
                .as_ref()
                .map(|value| without_fresh_values(&value.to_text(), &scene.run.places))
                .unwrap_or_default()
        };
        let edit = [stable(0, self.base), stable(1, self.head)];
        let base_varied = nodes[0].is_some_and(|base| others.iter().any(|other| !other.value.equals(base)));
        let detail = if base_varied { String::new() } else { edit.join("\n") };
        let mut finding = self.trail.finding(self.part, change, edit);
        [finding.place.before, finding.place.after] = values;
        Finding { base_varied, detail, ..finding }
    }

    /// Reports a value that only one side has, unless a rule ignores it.
    fn one_sided(&mut self, change: Change, nodes: [Option<Node<'w>>; 2], others: Others<'_, 'w>) {
        match nodes.into_iter().flatten().find_map(|node| self.marks.ignoring(&[node])) {
            Some(excuse) => self.set_aside(excuse, nodes),
            None if self.is_full() => {}
            None => self.out.findings.push(self.finding(change, nodes, others)),
        }
    }
}
