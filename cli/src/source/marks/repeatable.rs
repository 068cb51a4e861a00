//! Which expressions of Go can be read once more, with no effect and no error from the compiler.

use tree_sitter::Node;

use super::nodes::{Span, only_part, parts};
use super::walk::Walk;
use crate::source::languages::Shape;
use crate::source::words::is_among;

/// A longer number may not fit the type that Go gives a constant by itself.
const LONGEST_NUMBER: usize = 10;
const DEEPEST: usize = 12;
/// A constant with one of these in its name may be too large for an `int`.
const LARGE_NAMES: [&str; 3] = ["uint", "u64", "maxfloat"];
const PURE_FUNCTIONS: &str = "len cap string int int32 int64 uint uint32 uint64 float64 utf8.RuneCountInString \
    strings.ToLower strings.ToUpper strings.TrimSpace strings.Count strings.Index strings.TrimPrefix \
    strings.TrimSuffix chi.URLParam";
/// With one literal key, these methods read a part of a request.
const READERS: &str =
    "Get Query QueryParam Param Params PathValue FormValue PostFormValue PostForm GetHeader";

impl<'a> Walk<'a> {
    pub fn can_repeat(&self, node: Node<'a>) -> bool {
        Span::of(node).lines().count() == 1 && self.is_pure(node, 0)
    }

    fn is_pure(&self, node: Node<'a>, depth: usize) -> bool {
        let are_pure =
            |holder| depth < DEEPEST && parts(holder).iter().all(|it| self.is_pure(*it, depth + 1));
        let sign = node.child_by_field_name("operator").map_or("", |it| it.kind());
        let text = self.text(Span::of(node));
        match self.language.shape(node) {
            Shape::Quoted => true,
            Shape::Number => text.len() <= LONGEST_NUMBER,
            Shape::Name => !self.may_be_large(text),
            Shape::Member | Shape::Index | Shape::Wrapper => are_pure(node),
            // A shift takes its type from where it stands, and `<-` receives.
            Shape::Binary | Shape::Unary => is_among(sign, "+ - * / %") && are_pure(node),
            Shape::Call => {
                let [function, arguments] = parts(node)[..] else { return false };
                let is_known = is_among(self.text(Span::of(function)), PURE_FUNCTIONS);
                are_pure(arguments)
                    && (is_known || (self.reads_request(function, arguments) && are_pure(function)))
            }
            _ => false,
        }
    }

    fn reads_request(&self, function: Node<'a>, arguments: Node<'a>) -> bool {
        let Some(method) = function.child_by_field_name("field") else { return false };
        let has_key = only_part(arguments).is_some_and(|it| self.language.shape(it) == Shape::Quoted);
        self.text(Span::of(function)).ends_with(".URL.Query")
            || (has_key && is_among(self.text(Span::of(method)), READERS))
    }

    /// As `http.MethodGet` is. The field of a variable is not, and its holder may be nil until its case is tested.
    pub fn is_imported(&self, node: Node<'a>) -> bool {
        let Some(package) = node.child_by_field_name("operand").map(|it| self.text(Span::of(it))) else {
            return false;
        };
        let imports = parts(self.root).into_iter().filter(|it| it.kind() == "import_declaration");
        let mut words = imports.flat_map(|it| self.text(Span::of(it)).split_whitespace());
        self.language.shape(node) == Shape::Member
            && words.any(|word| word.trim_matches('"').rsplit('/').next() == Some(package))
    }

    /// Whether a name may stand for a constant that only fits the type of the other operand.
    fn may_be_large(&self, name: &str) -> bool {
        let lower = name.to_lowercase();
        LARGE_NAMES.iter().any(|it| lower.contains(it)) || self.large_constants.contains(&name)
    }

    /// The constants of a file that are declared beside a number too large for an `int`.
    pub fn find_large_constants(&mut self, root: Node<'a>) {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if node.kind() != "const_declaration" {
                pending.extend(parts(node));
                continue;
            }

            let text = self.text(Span::of(node));
            let is_large = |word: &str| {
                let is_long = word.starts_with(|it: char| it.is_ascii_digit()) && word.len() >= 18;
                is_long || self.may_be_large(word) || (text.contains("<<") && is_among(word, "63 64 iota"))
            };
            if text.split(|it: char| !it.is_alphanumeric() && it != '_').any(is_large) {
                let names = parts(node).into_iter().flat_map(parts).filter(|it| it.kind() == "identifier");
                let names = Vec::from_iter(names.map(|it| self.text(Span::of(it))));
                self.large_constants.extend(names);
            }
        }
    }
}
