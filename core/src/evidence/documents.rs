//! Two documents. They carry no evidence, so only rules can set a difference aside.

use super::classifier::{Classifier, Memory, Mode};
use super::rulebook::Rulebook;
use super::{Judged, Judgement, Outcome, Part};
use crate::document::{Dialect, Document, Node};
use crate::limits::KEPT_TREES_BYTES;
use crate::observation::sample::{Samples, Scene, Seen, Start};
use crate::rules::{Rule, Subject};
use crate::sides::Sides;

/// With `is_shown`, the outcome keeps what it takes to show them side by side.
pub(crate) fn weigh_documents(
    name: &str,
    roots: Sides<Node<'_>>,
    rules: &[Rule],
    is_shown: bool,
) -> Judgement {
    let memory = Memory::with_room_for_trees(if is_shown { KEPT_TREES_BYTES } else { 0 });
    weigh(name, roots, Dialect::Json, rules, memory)
}

/// Line by line. Every difference is a change.
pub(crate) fn weigh_texts(texts: Sides<&str>) -> Option<Outcome> {
    let documents = texts.map(|text| Dialect::Lines.read(text)).both()?;
    let (roots, memory) =
        (documents.as_ref().map(Document::root), Memory::with_room_for_trees(KEPT_TREES_BYTES));
    Some(weigh("", roots, Dialect::Lines, &[], memory).items.pop()?.outcome)
}

fn weigh(
    name: &str,
    roots: Sides<Node<'_>>,
    dialect: Dialect,
    rules: &[Rule],
    mut memory: Memory,
) -> Judgement {
    let rulebook = Rulebook::new(rules);
    let starts = Sides::BOTH.map(Start::bare);
    let scenes = starts.as_ref().map(|start| Scene { start, turn: 0, window: None });
    let roots = Samples::pair(roots.zip(scenes.as_ref()).map(|(value, scene)| Seen { value, scene }));

    let mut classifier = Classifier::new(Mode::Bare, Subject::Document(name), &rulebook, &mut memory);
    let outcome = classifier.roots(Part::Body, dialect, &roots);
    memory.conclude(vec![Judged { name: name.to_owned(), outcome }], &rulebook)
}
