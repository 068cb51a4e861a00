//! Finds the comparisons near the change, and makes each report its operands.

use samediff_core::observation::trace::{MarkKind, Operator};
use tree_sitter::Node;

use super::dialects::{Operands, Role};
use super::nodes::{Span, fields, first_field, only_part, parts};
use super::walk::Walk;
use crate::source::languages::Shape;
use crate::source::words::is_among;

/// Each case nests the subject in one more call, and Python allows only so many.
const MOST_CASES: usize = 24;
/// A longer number may not fit the type that Go gives a constant by itself.
const LONGEST_NUMBER: usize = 10;
/// Kinds of node that are no value by themselves, or that take their type from where they stand.
const NOT_VALUES: &str = "super self this private_property_identifier spread_element list_splat dictionary_splat \
    keyword_argument splat_argument hash_splat_argument block_argument forward_argument pair lambda_expression \
    method_reference";
/// A request cannot be made to match one of these.
const ABSENT: &str = "null undefined none nil null_literal";

impl<'a> Walk<'a> {
    pub fn compare(&mut self, node: Node<'a>) {
        match self.language.shape(node) {
            Shape::Binary if self.is_near(Span::of(node)) => self.compare_by_operator(node),
            Shape::Call if self.is_near(Span::of(node)) => _ = self.compare_by_method(node),
            Shape::Switch if self.is_near(self.heading(node)) => _ = self.compare_with_cases(node),
            _ => {}
        }
    }

    /// Python chains comparisons, as in `1 <= page < last`.
    fn compare_by_operator(&mut self, node: Node<'a>) {
        for window in fields(node).windows(3) {
            let [(_, left), (_, sign), (_, right)] = *window else { continue };
            let operator = match sign.kind() {
                "==" | "!=" | "===" | "!==" => Operator::Equal,
                "<" | "<=" | ">" | ">=" => Operator::Order,
                "in" | "not in" => Operator::Within,
                _ => continue,
            };
            self.report(node, Span::between(left, right), operator, [left, right]);
        }
    }

    fn compare_by_method(&mut self, call: Node<'a>) -> Option<()> {
        let member = call.child_by_field_name("function").unwrap_or(call);
        let name = self.text(Span::of(first_field(member, &["attribute", "property", "method", "name"])?));
        let (operator, _) = self.dialect.methods.iter().find(|(_, names)| is_among(name, names))?;
        let receiver = first_field(member, &["object", "receiver"])?;
        let arguments = call.child_by_field_name("arguments")?;
        let argument =
            only_part(arguments).filter(|_| is_among(arguments.kind(), "arguments argument_list"))?;

        let source = self.text(Span::of(receiver));
        // In `a?.b.has(c)`, a missing `a` skips the call too, but not once `a?.b` is an argument.
        let is_skipped =
            source.contains("?.") && !fields(member).iter().any(|(_, it)| is_optional_chain(*it));
        let last_name = source.rsplit('.').next()?;
        let is_class = last_name.starts_with(char::is_uppercase)
            && last_name.contains(char::is_lowercase)
            && last_name.chars().all(char::is_alphanumeric);
        if !is_skipped && !is_class {
            self.report(call, Span::of(call), *operator, [argument, receiver]);
        }
        Some(())
    }

    fn report(&mut self, node: Node<'a>, span: Span<'a>, operator: Operator, operands: [Node<'a>; 2]) {
        let is_useless = |it: &Node<'_>| {
            is_among(it.kind(), NOT_VALUES)
                || is_among(it.kind(), ABSENT)
                || it.child(0).is_some_and(|first| first.kind() == "typeof")
        };
        if operands.iter().any(is_useless) || operands.iter().all(|it| self.is_literal(*it)) {
            return;
        }

        let kind = MarkKind::Comparison(operator);
        match self.dialect.operands {
            Operands::Passed(around) => {
                let index = self.list(kind, span.lines(), self.text(span));
                for (side, operand) in ["0", "1"].into_iter().zip(operands) {
                    self.wrap(operand, around, &[("@INDEX@", &index), ("@SIDE@", side)]);
                }
            }
            Operands::Repeated(around) => {
                let [first, second] = operands.map(|it| self.text(Span::of(it)));
                let can_repeat = operands.iter().any(|it| self.is_literal(*it))
                    && operands.iter().all(|it| self.has_no_effect(*it))
                    && span.lines().count() == 1;
                if can_repeat {
                    let index = self.list(kind, span.lines(), self.text(span));
                    self.wrap(node, around, &[("@INDEX@", &index), ("@FIRST@", first), ("@SECOND@", second)]);
                }
            }
        }
    }

    fn has_no_effect(&self, mut node: Node<'a>) -> bool {
        loop {
            let inner = match self.language.shape(node) {
                Shape::Name | Shape::Quoted => return true,
                Shape::Number => {
                    return node.kind() == "float_literal" || node.byte_range().len() <= LONGEST_NUMBER;
                }
                Shape::Member => node.child_by_field_name("operand"),
                Shape::Call if self.text(Span::of(node)).starts_with("len(") => {
                    node.child_by_field_name("arguments").and_then(only_part)
                }
                _ => None,
            };
            let Some(inner) = inner else { return false };
            node = inner;
        }
    }

    fn compare_with_cases(&mut self, switch: Node<'a>) -> Option<()> {
        let around = self.dialect.subject?;
        let mut subject = first_field(switch, &["subject", "value", "condition"])?;
        if switch.children_by_field_name("subject", &mut switch.walk()).count() > 1 {
            return None;
        }
        if subject.kind() == "parenthesized_expression" {
            subject = only_part(subject)?;
        }

        let mut literals = Vec::new();
        for part in parts(switch.child_by_field_name("body").unwrap_or(switch)) {
            // Java's arms hold their labels.
            for case in [part].into_iter().chain(parts(part)) {
                if self.language.shape(case) == Shape::Case {
                    self.collect_literals(case, &mut literals);
                }
            }
        }

        let lines = self.heading(switch).lines();
        for literal in literals.into_iter().take(MOST_CASES) {
            let source = format!("{} == {literal}", self.text(Span::of(subject)));
            let index = self.list(MarkKind::Comparison(Operator::Equal), lines.clone(), &source);
            self.wrap(subject, around, &[("@INDEX@", &index), ("@LITERAL@", literal)]);
        }
        Some(())
    }

    fn collect_literals(&self, case: Node<'a>, literals: &mut Vec<&'a str>) {
        for (_, child) in fields(case) {
            if child.kind() == ":" || self.role(child) == Role::Block {
                break;
            }
            if self.is_literal(child) && Span::of(child).lines().count() == 1 {
                literals.push(self.text(Span::of(child)));
            } else if is_among(child.kind(), "pattern case_pattern union_pattern") {
                self.collect_literals(child, literals);
            }
        }
    }

    fn is_literal(&self, node: Node<'_>) -> bool {
        matches!(self.language.shape(node), Shape::Number | Shape::Quoted | Shape::Word)
            && parts(node).iter().all(|it| self.language.shape(*it) != Shape::Interpolation)
    }
}

fn is_optional_chain(node: Node<'_>) -> bool {
    is_among(node.kind(), "optional_chain ?.")
}
