//! Two documents. They carry no evidence, so only rules can set a difference aside.

use super::classifier::{Classifier, Memory, Mode};
use super::rulebook::Rulebook;
use super::{Judged, Judgement, Part};
use crate::document::{Dialect, Node};
use crate::observation::sample::{Samples, Scene, Seen, Start};
use crate::rules::{Rule, Subject};
use crate::sides::Sides;

pub(crate) fn weigh_documents(name: &str, roots: Sides<Node<'_>>, rules: &[Rule]) -> Judgement {
    let (rulebook, mut memory) = (Rulebook::new(rules), Memory::default());
    let starts = Sides::BOTH.map(Start::bare);
    let scenes = starts.as_ref().map(|start| Scene { start, turn: 0, window: None });
    let roots = Samples::pair(roots.zip(scenes.as_ref()).map(|(value, scene)| Seen { value, scene }));

    let mut classifier = Classifier::new(Mode::Bare, Subject::Document(name), &rulebook, &mut memory);
    let outcome = classifier.roots(Part::Body, Dialect::Json, &roots);
    memory.conclude(vec![Judged { name: name.to_owned(), outcome }], &rulebook)
}
