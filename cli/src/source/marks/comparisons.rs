//! Finds the comparisons near the change, and makes each report its operands.

use samediff_core::observation::trace::{MarkKind, Operator};
use tree_sitter::Node;

use super::dialects::{Operands, Role};
use super::nodes::{Span, fields, first_field, only_part, parts};
use super::walk::Walk;
use crate::source::languages::Shape;
use crate::source::words::{self, is_among};

/// Each case nests the subject in one more call, and Python allows only so many.
const MOST_CASES: usize = 24;
/// Kinds of node that are no value by themselves, or that take their type from where they stand.
const NOT_VALUES: &str = "super self this private_property_identifier spread_element list_splat dictionary_splat \
    keyword_argument splat_argument hash_splat_argument block_argument forward_argument pair lambda_expression \
    method_reference slice";
/// A request cannot be made to match one of these.
const ABSENT: &str = "null undefined none nil null_literal";

impl<'a> Walk<'a> {
    pub fn compare(&mut self, node: Node<'a>) {
        let shape = self.language.shape(node);
        let is_near = match shape {
            Shape::Binary | Shape::Call | Shape::Index => self.is_near(Span::of(node)),
            Shape::Switch => self.is_near(self.heading(node)),
            _ => false,
        };
        // The value of a Java field may have to stay a constant.
        if !is_near || !self.is_in_code_that_runs() {
            return;
        }

        match shape {
            Shape::Binary => self.compare_by_operator(node),
            Shape::Call => _ = self.compare_by_function(node).or_else(|| self.compare_by_method(node)),
            Shape::Index => _ = self.compare_with_keys(node),
            _ => _ = self.compare_with_cases(node),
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

    /// As in `strings.HasPrefix(name, "a")`.
    fn compare_by_function(&mut self, call: Node<'a>) -> Option<()> {
        let arguments = call.child_by_field_name("arguments")?;
        let name = self.source.get(call.start_byte()..arguments.start_byte())?;
        let (operator, _) = self.dialect.functions.iter().find(|(_, names)| is_among(name, names))?;
        let [whole, sought, ..] = parts(arguments)[..] else { return None };
        self.report(call, Span::of(call), *operator, [sought, whole]);
        Some(())
    }

    fn compare_by_method(&mut self, call: Node<'a>) -> Option<()> {
        let member = call.child_by_field_name("function").unwrap_or(call);
        let name = self.text(Span::of(first_field(member, &["attribute", "property", "method", "name"])?));
        let receiver = first_field(member, &["object", "receiver"])?;
        let arguments = call.child_by_field_name("arguments")?;
        if !is_among(arguments.kind(), "arguments argument_list") {
            return None;
        }
        if is_among(name, self.dialect.lookups) {
            return self.look_up(call, *parts(arguments).first()?, receiver);
        }

        let (operator, _) = self.dialect.methods.iter().find(|(_, names)| is_among(name, names))?;
        let argument = only_part(arguments)?;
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

    /// As in `RATES[code]`.
    fn compare_with_keys(&mut self, index: Node<'a>) -> Option<()> {
        let named = Vec::from_iter(parts(index).into_iter().filter(|it| !is_optional_chain(*it)));
        let [table, key] = named[..] else { return None };
        // In `new KINDS[name]()`, a call would take the place of the class. `TABLE[key,]` has another key.
        let is_created = self.source[..index.start_byte()].trim_end().ends_with("new");
        if is_created || fields(index).iter().any(|(_, it)| it.kind() == ",") {
            return None;
        }
        self.look_up(index, key, table)
    }

    /// Only a constant and the input of a request count as tables. Any other collection holds data, and is read too often.
    fn look_up(&mut self, node: Node<'a>, key: Node<'a>, table: Node<'a>) -> Option<()> {
        let name = self.text(Span::of(table));
        let is_constant = name.contains(char::is_uppercase)
            && name.chars().all(|it| it.is_uppercase() || it.is_ascii_digit() || it == '_');
        let is_value = || !self.dialect.has_static_calls || self.source.contains(&format!(" {name} ="));
        let is_table = (is_constant && is_value()) || is_an_input(name);
        (!self.dialect.lookups.is_empty() && is_table && !self.is_literal(key))
            .then(|| self.report(node, Span::of(node), Operator::Within, [key, table]))
    }

    fn report(&mut self, node: Node<'a>, span: Span<'a>, operator: Operator, operands: [Node<'a>; 2]) {
        let is_useless = |it: &Node<'a>| {
            is_among(it.kind(), NOT_VALUES)
                || is_among(it.kind(), ABSENT)
                || self.may_follow_a_variable(*it)
                || it.child(0).is_some_and(|first| first.kind() == "typeof")
        };
        if operands.iter().any(is_useless) || operands.iter().all(|it| self.is_literal(*it)) {
            return;
        }

        let kind = MarkKind::Comparison(operator);
        match self.dialect.operands {
            Operands::Passed { operand: around, .. } => {
                let index = self.list(kind, span.lines(), self.excerpt(span));
                for (side, operand) in ["0", "1"].into_iter().zip(operands) {
                    self.wrap(operand, around, &[("@INDEX@", &index), ("@SIDE@", side)]);
                }
            }
            Operands::Repeated { report, comparison, .. }
                if operands.iter().all(|it| self.can_repeat(*it)) =>
            {
                let index = self.list(kind, span.lines(), self.excerpt(span));
                self.wrap(node, comparison, &[("@REPORTS@", &self.repeat(report, &index, operands))]);
            }
            Operands::Repeated { .. } => {}
        }
    }

    fn repeat(&self, report: &str, index: &str, operands: [Node<'a>; 2]) -> String {
        let [first, second] = operands.map(|it| self.text(Span::of(it)));
        self.fill(report, &[("@INDEX@", index), ("@FIRST@", first), ("@SECOND@", second)])
    }

    fn compare_with_cases(&mut self, switch: Node<'a>) -> Option<()> {
        let mut subject = first_field(switch, &["subject", "value", "condition"])?;
        if switch.children_by_field_name("subject", &mut switch.walk()).count() > 1 {
            return None;
        }

        let mut labels = Vec::new();
        for part in parts(switch.child_by_field_name("body").unwrap_or(switch)) {
            // Java's arms hold their labels.
            for case in [part].into_iter().chain(parts(part)) {
                if self.language.shape(case) == Shape::Case {
                    self.collect_labels(case, &mut labels);
                }
            }
        }
        labels.truncate(MOST_CASES);

        match self.dialect.operands {
            Operands::Passed { subject: around, .. } => {
                if subject.kind() == "parenthesized_expression" {
                    subject = only_part(subject)?;
                }
                for label in labels {
                    let index = self.list_case(switch, subject, label);
                    self.wrap(
                        subject,
                        around,
                        &[("@INDEX@", &index), ("@LITERAL@", self.text(Span::of(label)))],
                    );
                }
            }
            Operands::Repeated { report, subject: around, .. } => {
                // The reports take the place of the statement that a switch may start with.
                if labels.is_empty()
                    || !self.can_repeat(subject)
                    || switch.child_by_field_name("initializer").is_some()
                {
                    return None;
                }
                let mut reports = Vec::new();
                for label in labels {
                    let index = self.list_case(switch, subject, label);
                    reports.push(self.repeat(report, &index, [subject, label]));
                }
                self.wrap(subject, around, &[("@REPORTS@", &reports.join(" && "))]);
            }
        }
        Some(())
    }

    fn list_case(&mut self, switch: Node<'a>, subject: Node<'a>, label: Node<'a>) -> String {
        let text = [subject, label].map(|it| self.excerpt(Span::of(it))).join(" == ");
        self.list(MarkKind::Comparison(Operator::Equal), self.heading(switch).lines(), text)
    }

    /// Those that can be read before their case is tested.
    fn collect_labels(&self, case: Node<'a>, labels: &mut Vec<Node<'a>>) {
        for (_, child) in fields(case) {
            if child.kind() == ":" || self.role(child) == Role::Block {
                break;
            }

            let is_label = match self.dialect.operands {
                Operands::Passed { .. } => self.is_literal(child) && Span::of(child).lines().count() == 1,
                Operands::Repeated { .. } => {
                    let is_named = |it: Node<'_>| self.language.shape(it) == Shape::Name;
                    let is_constant = self.is_literal(child) || is_named(child) || self.is_imported(child);
                    is_constant && self.can_repeat(child)
                }
            };
            // Python spells a negative pattern as two nodes.
            if child.kind() == "-" {
                break;
            } else if is_label {
                labels.push(child);
            } else if is_among(child.kind(), "pattern case_pattern union_pattern expression_list") {
                self.collect_labels(child, labels);
            }
        }
    }

    /// Ruby reads `size -1` as a subtraction if `size` is a variable, but the grammar always sees a call.
    fn may_follow_a_variable(&self, operand: Node<'a>) -> bool {
        let arguments = self.ancestors.iter().rfind(|it| it.kind() == "argument_list");
        arguments.is_some_and(|it| it.start_byte() == operand.start_byte())
            && self.text(Span::of(operand)).starts_with(['-', '+', '[', '/', '%', '?', '<', ':'])
    }

    fn is_literal(&self, node: Node<'_>) -> bool {
        matches!(self.language.shape(node), Shape::Number | Shape::Quoted | Shape::Word)
            && parts(node).iter().all(|it| self.language.shape(*it) != Shape::Interpolation)
    }
}

fn is_optional_chain(node: Node<'_>) -> bool {
    is_among(node.kind(), "optional_chain ?.")
}

/// As `request.args` is.
fn is_an_input(name: &str) -> bool {
    let mut names = name.rsplit('.');
    let (last, holder) = (names.next().unwrap_or_default(), names.next());
    match holder {
        Some(holder) => {
            is_among(holder, words::REQUESTS)
                && (is_among(last, words::INPUTS) || is_among(last, words::WHOLE_INPUTS))
        }
        None => is_among(last, "query params"),
    }
}
