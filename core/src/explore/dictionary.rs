//! The words and numbers that are worth sending: those of the code, weighted by how near it is to the change.

use std::collections::{BTreeMap, BTreeSet};

use super::harmless::is_inert;
use super::tuning::{LONGEST_WORD, MOST_CHANGED_WORDS, MOST_MEMBERS, MOST_WORDS, weight};
use crate::catalog::Operation;
use crate::nouns::{has_word, words};
use crate::observation::nearness::Nearness;
use crate::observation::patch::{Edit, File, Patch};
use crate::observation::source::{DeclaredRoute, Function, FunctionId, Role, Source};
use crate::plan::step::OperationId;

/// A changed line with such a word treats these values in a way of its own. They are JSON.
const TELLING: [(&[&str], &[&str]); 6] = [
    (&["bool", "boolean"], &["true"]),
    (&["null", "none", "nil", "undefined"], &["null"]),
    (&["list", "array", "dict"], &["[]", "{}"]),
    (&["escape", "regex", "regexp", "quote", "sanitize", "pattern"], &[r#""a(b""#, r#""*""#, r#""a\"b""#]),
    (&["valid", "invalid", "validate"], &[r#""*""#, "-1"]),
    (&["strip", "trim", "lower", "upper", "casefold"], &[MIXED_CASE]),
];
pub(super) const MIXED_CASE: &str = r#"" Ab ""#;

const PARSERS: [&str; 6] = ["loads", "parse", "Unmarshal", "readValue", "readTree", "fromJson"];

/// Each with its weight, from 0 to about 1.
#[derive(Default, Clone)]
pub(super) struct Words(BTreeMap<(Role, String), f64>);

impl Words {
    pub fn add(&mut self, role: Role, text: &str, weight: f64) {
        if !text.is_empty() && text.len() <= LONGEST_WORD && is_inert(text) {
            let known = self.0.entry((role, text.to_owned())).or_default();
            *known = known.max(weight);
        }
    }

    pub fn add_function(&mut self, function: &Function, weight: f64) {
        // A table of a hundred words says little for each.
        let share = (MOST_WORDS as f64 / 4.0 / function.literals.len() as f64).sqrt().min(1.0);
        for literal in &function.literals {
            self.add(
                literal.role,
                &literal.text,
                if literal.role == Role::Key { weight } else { weight * share },
            );
        }
    }

    pub fn merge(&mut self, other: &Self, factor: f64) {
        for (word, weight) in &other.0 {
            let known = self.0.entry(word.clone()).or_default();
            *known = known.max(weight * factor);
        }
    }

    fn ranked(self) -> Ranked {
        let mut ranked = BTreeMap::<Role, Vec<_>>::new();
        for ((role, text), weight) in self.0 {
            ranked.entry(role).or_default().push((text, weight));
        }
        for words in ranked.values_mut() {
            words.sort_by(|a, b| b.1.total_cmp(&a.1));
            words.truncate(MOST_WORDS);
        }
        Ranked(ranked)
    }
}

/// The heaviest words of each role, the heaviest first.
#[derive(Default)]
pub(super) struct Ranked(BTreeMap<Role, Vec<(String, f64)>>);

impl Ranked {
    pub fn of(&self, role: Role) -> impl Iterator<Item = (&str, f64)> + Clone {
        self.0.get(&role).into_iter().flatten().map(|(text, weight)| (text.as_str(), *weight))
    }
}

#[derive(Default)]
pub(super) struct Dictionary {
    /// Those of the change and the code around it.
    pub near: Words,
    /// What any code reads from a request.
    general: Words,
    /// Those of the code that an operation runs.
    by_operation: BTreeMap<OperationId, Words>,
    /// The stems of the words and names at the change.
    topics: BTreeMap<String, f64>,
    pub telling: BTreeSet<&'static str>,
    /// A changed function reads a text as JSON.
    pub parses_json: bool,
    /// How near the handler of an operation is to the change.
    handlers: BTreeMap<OperationId, u8>,
}

impl Dictionary {
    /// The lines of a file that was not parsed still have quoted texts and numbers.
    pub fn from_patch(patch: &Patch) -> Self {
        let mut dictionary = Self::default();
        for line in patch.files.iter().filter(|file| file.is_code()).flat_map(|file| &file.lines) {
            let weight =
                if line.edit == Edit::Kept { weight::CHANGED_FUNCTION / 2.0 } else { weight::CHANGED_LINE };
            dictionary.add_topics(&line.text, weight);
            let telling =
                TELLING.iter().filter(|(words, _)| line.edit != Edit::Kept && has_word(&line.text, words));
            dictionary.telling.extend(telling.flat_map(|(_, values)| *values));
            for (at, piece) in line.text.split(['"', '\'']).enumerate() {
                if at % 2 == 1 && !piece.contains('\\') {
                    dictionary.near.add(Role::Text, piece, weight);
                }
                let tokens = piece.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '_');
                for number in tokens
                    .map(|it| it.replace('_', ""))
                    .filter(|it| it.starts_with(|c: char| c.is_ascii_digit()))
                {
                    if number.parse::<f64>().is_ok() {
                        dictionary.near.add(Role::Number, &number, weight);
                    }
                }
            }
        }
        for file in patch.files.iter().filter(|file| file.is_code()) {
            dictionary.add_changed_words(file);
        }
        dictionary
    }

    /// The words that only one side's changed lines have, where they are quoted or are the keys of a table.
    fn add_changed_words(&mut self, file: &File) {
        let [removed, added] = [Edit::Removed, Edit::Added].map(|edit| {
            let lines = file.lines.iter().filter(|line| line.edit == edit);
            BTreeSet::from_iter(lines.flat_map(|line| {
                let pieces = line.text.split_inclusive(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
                pieces
                    .filter_map(|it| it.strip_suffix([':', '"', '\'']))
                    .filter(|it| it.len() > 1 && !["else", "try", "finally", "default"].contains(it))
            }))
        });
        let changed = Vec::from_iter(removed.symmetric_difference(&added));
        for word in changed.iter().filter(|_| changed.len() <= MOST_CHANGED_WORDS) {
            self.near.add(Role::Text, word, weight::CHANGED_WORD);
        }
    }

    pub fn add_source(&mut self, source: &Source, nearness: &Nearness) {
        let changed = nearness.distances.iter().filter(|(_, distance)| **distance == 0);
        let used = BTreeSet::from_iter(changed.flat_map(|(id, _)| &source[*id].uses));
        for (id, function) in source.functions() {
            match nearness.distances.get(&id) {
                Some(distance) => {
                    let weight = weight::CHANGED_FUNCTION * weight::EACH_CALL.powi(i32::from(*distance));
                    self.near.add_function(function, weight);
                    self.add_topics(&function.name, weight);
                    self.parses_json |=
                        *distance == 0 && function.uses.iter().any(|it| PARSERS.contains(&it.as_str()));
                }
                // A constant that the change uses is as good as written there.
                None if used.contains(&function.name) && function.uses.len() < 2 => {
                    self.near.add_function(function, weight::CHANGED_FUNCTION)
                }
                None if used.contains(&function.name) => self.near.add_function(function, weight::CALLED),
                None => {}
            }
            for literal in &function.literals {
                if nearness.lines.contains(&(id.file, literal.line)) {
                    self.near.add(literal.role, &literal.text, weight::CHANGED_LINE);
                } else if matches!(literal.role, Role::Key | Role::Header) {
                    self.general.add(literal.role, &literal.text, weight::ANY_KEY);
                }
            }
        }
    }

    pub fn add_handlers(
        &mut self,
        routes: &[(OperationId, usize, &DeclaredRoute)],
        source: &Source,
        nearness: &Nearness,
    ) {
        let mut by_name = BTreeMap::<&str, Vec<FunctionId>>::new();
        source.functions().for_each(|(id, function)| by_name.entry(&function.name).or_default().push(id));
        let named = |name: &String| {
            by_name.get(name.as_str()).filter(|all| all.len() < 4).into_iter().flatten().copied()
        };
        for (operation, file, route) in routes {
            for handler in route.handlers.iter().flat_map(named).chain(source.function_at(*file, route.line))
            {
                self.note_run(*operation, &source[handler], weight::HANDLER);
                for called in source[handler].uses.iter().flat_map(named) {
                    self.note_run(*operation, &source[called], weight::HANDLER * weight::EACH_CALL);
                }
                if let Some(distance) = nearness.distances.get(&handler) {
                    let known = self.handlers.entry(*operation).or_insert(*distance);
                    *known = *distance.min(known);
                }
            }
        }
    }

    pub fn note_run(&mut self, operation: OperationId, function: &Function, weight: f64) {
        self.by_operation.entry(operation).or_default().add_function(function, weight);
    }

    /// Those of the code that an operation runs, the likeliest first.
    pub fn keys_read_by(&self, operation: OperationId) -> Vec<String> {
        let own = self.by_operation.get(&operation).cloned().unwrap_or_default().ranked();
        own.of(Role::Key).take(MOST_MEMBERS).map(|(key, _)| key.to_owned()).collect()
    }

    /// A block reports only for the first request that runs it, and other operations may run it too.
    pub fn share_affixes(&mut self, function: &Function) {
        for literal in function.literals.iter().filter(|it| matches!(it.role, Role::Affix | Role::Key)) {
            self.general.add(literal.role, &literal.text, weight::RUN);
        }
    }

    /// The words of the change count most for a request that comes close to it. `own` are those of one request.
    pub fn words_for(&self, operation: OperationId, closeness: f64, own: &Words) -> Ranked {
        let mut words = self.general.clone();
        words.merge(own, 1.0);
        words.merge(&self.near, weight::FROM_AFAR + (1.0 - weight::FROM_AFAR) * closeness);
        if let Some(own) = self.by_operation.get(&operation) {
            words.merge(own, 1.0);
        }
        words.ranked()
    }

    /// From 0 to 1, as far as the source alone tells.
    pub fn closeness(&self, id: OperationId, operation: &Operation) -> f64 {
        let inputs = operation.parameters.iter().flat_map(|it| {
            let fields = it.field.domain.fields_for(&crate::plan::value::Value::Object(Vec::new()));
            fields.iter().chain([&it.field]).map(|field| field.name.as_str())
        });
        let topic = |word: &String| self.topics.get(word).copied().unwrap_or(0.0);
        let of_path = words(&operation.path).iter().map(topic).sum::<f64>() / 2.0;
        let of_inputs = inputs.flat_map(words).map(|it| topic(&it)).fold(0.0, f64::max);
        let of_handler = self.handlers.get(&id).map_or(0.0, |distance| 1.0 - 0.2 * f64::from(*distance));
        of_handler.max(0.3 * (of_path.min(1.0) + of_inputs))
    }

    fn add_topics(&mut self, text: &str, weight: f64) {
        for word in words(text).into_iter().filter(|word| word.len() > 2) {
            let known = self.topics.entry(word).or_default();
            *known = known.max(weight);
        }
    }
}
