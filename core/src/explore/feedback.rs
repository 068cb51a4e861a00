//! Whether a reply gave something new.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use rustc_hash::FxHashSet;

use super::executor::Answer;
use super::tuning::{DEEPEST_FIELD, LONGEST_REFUSAL, MOST_FIELDS, MOST_ITEMS};
use crate::document::{Kind, Node};
use crate::plan::step::Step;
use crate::plan::value::is_steady;

const WORDS_OF_A_GIST: usize = 16;

/// Hashes stand for what they were made of, so a leading zero must count, which it does not for FxHash.
pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Novelty {
    #[default]
    None,
    /// Another operation has given it.
    ToTheOperation,
    ToTheService,
}

#[derive(Default)]
pub(super) struct Feedback {
    seen: FxHashSet<u64>,
    /// The names of inputs that were made up. A reply that only stores them has no new form.
    pub made_up: BTreeSet<String>,
}

impl Feedback {
    /// `state` stands for what came before the step, such as the stage of its resource. `lead` is the input that
    /// was mutated, which the reply to a write may only repeat.
    pub fn judge(
        &mut self,
        step: &Step,
        answer: &Answer,
        json: Option<Node<'_>>,
        state: &[u64],
        lead: &str,
    ) -> Novelty {
        let status = answer.meant_status().unwrap_or(0);
        let mut features =
            vec![hash((status, answer.header("content-type"))), hash((status / 100, step.caller))];
        features.extend(answer.headers.keys().map(hash));
        features.extend(state.iter().map(|state| hash((state, status))));
        match json {
            _ if status >= 400 => features.push(hash((status, gist(step, &answer.body)))),
            Some(root) => {
                // A reply may have a member for a value that was sent, or repeat the input of a write.
                let mut echoed = Vec::from_iter(
                    step.slots()
                        .iter()
                        .filter(|it| it.value.children().is_empty())
                        .map(|it| it.value.to_text()),
                );
                echoed.retain(|it| step.method == "GET" && !it.is_empty());
                echoed.extend((step.method != "GET").then(|| lead.to_owned()));
                self.add_form(root, &echoed, 0, 0, &mut features)
            }
            None => features.extend(answer.body.split('<').skip(1).filter_map(element).map(hash)),
        }

        let mut novelty = Novelty::None;
        for feature in features {
            if self.is_new((step.operation, feature)) && novelty != Novelty::ToTheService {
                novelty = Novelty::ToTheOperation;
            }
            if self.is_new(feature) {
                novelty = Novelty::ToTheService;
            }
        }
        novelty
    }

    pub fn is_new(&mut self, feature: impl Hash) -> bool {
        self.seen.insert(hash(feature))
    }

    fn add_form(&self, node: Node<'_>, echoed: &[String], path: u64, depth: usize, features: &mut Vec<u64>) {
        let detail = match node.kind() {
            Kind::Array => node.count().min(2),
            Kind::Boolean => usize::from(node.as_bool() == Some(true)),
            Kind::Null => 1,
            _ => 0,
        };
        features.push(hash((path, node.kind().is_container(), detail)));
        if depth < DEEPEST_FIELD {
            let is_own = |name: &str| {
                !echoed.iter().any(|it| it == name)
                    && !self.made_up.contains(name)
                    && !name.contains(|c: char| c.is_ascii_digit())
            };
            for (name, inner) in node.entries().take(MOST_FIELDS).filter(|(name, _)| is_own(name)) {
                self.add_form(inner, echoed, hash((path, name)), depth + 1, features);
            }
            for item in node.items().take(MOST_ITEMS / 4) {
                self.add_form(item, echoed, hash(path), depth + 1, features);
            }
        }
    }
}

/// The name and the class of the tag that a text starts with.
fn element(text: &str) -> Option<(&str, &str)> {
    let tag = text.split('>').next().filter(|tag| tag.starts_with(|c: char| c.is_ascii_alphabetic()))?;
    let class = tag.split_once("class=\"").and_then(|(_, rest)| rest.split(['"', ' ', '-']).next());
    Some((tag.split(char::is_whitespace).next()?, class.unwrap_or_default()))
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '.')
        .map(|it| it.trim_matches('.'))
        .filter(|it| !it.is_empty())
}

/// The words of a step, which a reply may only repeat.
fn echo(step: &Step) -> BTreeSet<String> {
    let texts = step.slots().into_iter().flat_map(|slot| [slot.name.to_owned(), slot.value.to_text()]);
    texts
        .chain([step.path.clone()])
        .flat_map(|text| Vec::from_iter(tokens(&text).map(str::to_owned)))
        .collect()
}

/// The head of a page is the same whatever the page says.
fn without_page_head(reply: &str) -> &str {
    reply.find("<body").map_or(reply, |at| &reply[at..])
}

/// Equal for two refusals that have one reason.
pub(super) fn gist(step: &Step, refusal: &str) -> u64 {
    let (echo, shown) = (echo(step), without_page_head(refusal));
    let words = tokens(shown).take(LONGEST_REFUSAL).filter(|it| it.chars().all(|c| c.is_ascii_alphabetic()));
    let words = BTreeSet::from_iter(words.filter(|it| it.len() > 3 && is_steady(it) && !echo.contains(*it)));
    let most = if shown.len() < refusal.len() { LONGEST_REFUSAL } else { WORDS_OF_A_GIST };
    hash(Vec::from_iter(words.into_iter().take(most)))
}

/// Equal for two answers that differ only in times, in drawn ids, and in repeating the name of an input.
pub(super) fn fingerprint(answer: &Answer, input: &str) -> u64 {
    let echo = Vec::from_iter(tokens(input));
    let is_drawn = |it: &str| it.len() > 3 && it.contains(|c: char| c.is_ascii_digit());
    let words = tokens(&answer.body).filter(|it| !is_drawn(it) && !echo.contains(it));
    words.fold(hash((answer.ending, Vec::from_iter(answer.headers.keys()))), |all, word| hash((all, word)))
}
