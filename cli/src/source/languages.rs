//! What is known of each language: one row of a table.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::marks::dialects::{self, Dialect};

/// The parser reports its progress every hundred steps. Only a file of errors takes this many for a byte.
const MOST_REPORTS_PER_BYTE: usize = 1;

pub struct Language {
    endings: &'static str,
    pub grammar: fn() -> tree_sitter::Language,
    /// The grammar's kinds of node for each shape, with spaces between them.
    shapes: &'static [(Shape, &'static str)],
    /// The name of a constructor, where it is not that of its class.
    constructor: Option<&'static str>,
    /// Whether the route `/` under the prefix `/a` is `/a/`, and not `/a`.
    pub keeps_slash: bool,
    /// Whether its test clients send an object as a form unless they are told otherwise.
    pub posts_forms: bool,
    /// Whether its frameworks fill a handler's plain arguments from the request.
    pub binds_arguments: bool,
    /// How its code is marked for tracing.
    pub dialect: &'static Dialect,
}

/// What a kind of node is, in terms that all languages share.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Function,
    Class,
    Decorator,
    Parameter,
    Call,
    Member,
    Index,
    Assignment,
    Pair,
    Binary,
    Unary,
    Switch,
    Case,
    List,
    Object,
    /// The left side of `const { a, b } = c`.
    Destructuring,
    Name,
    Number,
    /// A text between quotes, which may have computed parts.
    Quoted,
    /// A text without quotes, such as a symbol.
    Word,
    Regex,
    Interpolation,
    Import,
    /// It stands for its only child.
    Wrapper,
    /// Its children count as those of its parent.
    Transparent,
    Ignored,
    Other,
}

use Shape::*;

const JAVASCRIPT: Language = Language {
    endings: "js mjs cjs jsx",
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    shapes: &[
        (Function, "function_declaration function_expression arrow_function method_definition"),
        (Function, "generator_function generator_function_declaration"),
        (Class, "class class_declaration abstract_class_declaration interface_declaration enum_declaration"),
        (Decorator, "decorator"),
        (Parameter, "required_parameter optional_parameter"),
        (Call, "call_expression new_expression"),
        (Member, "member_expression"),
        (Index, "subscript_expression"),
        (Assignment, "variable_declarator assignment_expression field_definition public_field_definition"),
        (Assignment, "object_assignment_pattern assignment_pattern property_signature"),
        (Pair, "pair pair_pattern"),
        (Binary, "binary_expression augmented_assignment_expression"),
        (Unary, "unary_expression"),
        (Switch, "switch_statement"),
        (Case, "switch_case"),
        (List, "array"),
        (Object, "object"),
        (Destructuring, "object_pattern"),
        (Name, "identifier property_identifier private_property_identifier type_identifier this"),
        (Name, "shorthand_property_identifier shorthand_property_identifier_pattern"),
        (Number, "number"),
        (Quoted, "string template_string"),
        (Regex, "regex"),
        (Interpolation, "template_substitution"),
        (Import, "import_statement"),
        (Wrapper, "parenthesized_expression await_expression non_null_expression expression_statement"),
        (Wrapper, "spread_element"),
        (Transparent, "export_statement lexical_declaration variable_declaration formal_parameters"),
        (Transparent, "switch_body as_expression satisfies_expression"),
        (Ignored, "comment literal_type predefined_type"),
    ],
    constructor: Some("constructor"),
    keeps_slash: false,
    posts_forms: false,
    binds_arguments: false,
    dialect: &dialects::JAVASCRIPT,
};

static LANGUAGES: [Language; 7] = [
    Language {
        endings: "py",
        grammar: || tree_sitter_python::LANGUAGE.into(),
        shapes: &[
            (Function, "function_definition lambda"),
            (Class, "class_definition"),
            (Decorator, "decorator"),
            (Parameter, "default_parameter typed_parameter typed_default_parameter"),
            (Call, "call"),
            (Member, "attribute"),
            (Index, "subscript"),
            (Assignment, "assignment named_expression"),
            (Pair, "pair keyword_argument"),
            (Binary, "binary_operator comparison_operator boolean_operator augmented_assignment"),
            (Unary, "unary_operator"),
            (Switch, "match_statement"),
            (Case, "case_clause"),
            (List, "list tuple set union_pattern"),
            (Object, "dictionary"),
            (Name, "identifier"),
            (Number, "integer float"),
            (Quoted, "string"),
            (Interpolation, "interpolation"),
            (Import, "import_statement import_from_statement"),
            (Wrapper, "parenthesized_expression await expression_statement case_pattern"),
            (Transparent, "decorated_definition parameters"),
            (Ignored, "comment future_import_statement line_continuation"),
        ],
        constructor: Some("__init__"),
        keeps_slash: true,
        posts_forms: true,
        binds_arguments: true,
        dialect: &dialects::PYTHON,
    },
    JAVASCRIPT,
    Language {
        endings: "ts mts cts",
        grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        ..JAVASCRIPT
    },
    Language { endings: "tsx", grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(), ..JAVASCRIPT },
    Language {
        endings: "go",
        grammar: || tree_sitter_go::LANGUAGE.into(),
        shapes: &[
            (Function, "function_declaration method_declaration func_literal"),
            (Class, "type_spec"),
            (Call, "call_expression"),
            (Member, "selector_expression"),
            (Index, "index_expression"),
            (Assignment, "short_var_declaration assignment_statement var_spec const_spec"),
            (Pair, "keyed_element"),
            (Binary, "binary_expression"),
            (Unary, "unary_expression"),
            (Switch, "expression_switch_statement"),
            (Case, "expression_case"),
            (List, "expression_list"),
            (Object, "literal_value"),
            (Name, "identifier field_identifier type_identifier"),
            (Number, "int_literal float_literal"),
            (Quoted, "interpreted_string_literal raw_string_literal"),
            (Wrapper, "parenthesized_expression literal_element expression_statement"),
            (Transparent, "const_declaration var_declaration var_spec_list type_declaration"),
            (Ignored, "comment import_declaration package_clause"),
        ],
        constructor: None,
        keeps_slash: true,
        posts_forms: false,
        binds_arguments: false,
        dialect: &dialects::GO,
    },
    Language {
        endings: "java",
        grammar: || tree_sitter_java::LANGUAGE.into(),
        shapes: &[
            (Function, "method_declaration constructor_declaration compact_constructor_declaration"),
            (Function, "lambda_expression"),
            (Class, "class_declaration interface_declaration enum_declaration record_declaration"),
            (Decorator, "annotation marker_annotation"),
            (Parameter, "formal_parameter"),
            (Call, "method_invocation object_creation_expression"),
            (Member, "field_access method_reference"),
            (Index, "array_access"),
            (Assignment, "variable_declarator assignment_expression"),
            (Pair, "element_value_pair"),
            (Binary, "binary_expression"),
            (Unary, "unary_expression"),
            (Switch, "switch_expression"),
            (Case, "switch_label"),
            (List, "array_initializer element_value_array_initializer"),
            (Name, "identifier type_identifier this"),
            (Number, "decimal_integer_literal hex_integer_literal decimal_floating_point_literal"),
            (Quoted, "string_literal"),
            (Wrapper, "parenthesized_expression expression_statement"),
            (Transparent, "modifiers formal_parameters enum_body_declarations"),
            (Transparent, "switch_block switch_block_statement_group switch_rule"),
            (Ignored, "line_comment block_comment import_declaration package_declaration"),
        ],
        constructor: None,
        keeps_slash: true,
        posts_forms: false,
        binds_arguments: false,
        dialect: &dialects::JAVA,
    },
    Language {
        endings: "rb",
        grammar: || tree_sitter_ruby::LANGUAGE.into(),
        shapes: &[
            (Function, "method singleton_method block do_block"),
            (Class, "class module singleton_class"),
            (Call, "call"),
            (Member, "scope_resolution"),
            (Index, "element_reference"),
            (Assignment, "assignment operator_assignment"),
            (Pair, "pair"),
            (Binary, "binary"),
            (Unary, "unary"),
            (Switch, "case"),
            (Case, "when"),
            (List, "array string_array symbol_array"),
            (Object, "hash"),
            (Name, "identifier constant instance_variable class_variable global_variable self"),
            (Number, "integer float"),
            (Quoted, "string delimited_symbol"),
            (Word, "simple_symbol hash_key_symbol bare_string bare_symbol heredoc_content"),
            (Regex, "regex"),
            (Interpolation, "interpolation"),
            (Wrapper, "parenthesized_statements pattern lambda"),
            (Ignored, "comment"),
        ],
        constructor: Some("initialize"),
        keeps_slash: false,
        posts_forms: true,
        binds_arguments: false,
        dialect: &dialects::RUBY,
    },
];

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let (_, ending) = path.rsplit_once('.')?;
        LANGUAGES.iter().find(|language| language.endings.split(' ').any(|known| known == ending))
    }

    /// The tree may hold errors. There is none if the parser takes too many steps.
    pub fn parse(&self, source: &str) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&(self.grammar)()).ok()?;

        let mut reports = 0;
        let mut on_progress = |_: &ParseState| {
            reports += 1;
            match reports > source.len() * MOST_REPORTS_PER_BYTE {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        };
        parser.parse_with_options(
            &mut |at, _| source.as_bytes().get(at..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut on_progress)),
        )
    }

    pub fn shape(&self, node: Node<'_>) -> Shape {
        static BY_KIND: [OnceLock<Vec<Shape>>; LANGUAGES.len()] = [const { OnceLock::new() }; _];

        let row = LANGUAGES.iter().position(|it| std::ptr::eq(it, self)).unwrap_or_default();
        let shapes = BY_KIND[row].get_or_init(|| {
            let grammar = (self.grammar)();
            let shape_of = |id| {
                let kind = grammar.node_kind_for_id(id).filter(|_| grammar.node_kind_is_named(id))?;
                self.shapes.iter().find(|(_, kinds)| kinds.split(' ').any(|it| it == kind)).map(|it| it.0)
            };
            (0..grammar.node_kind_count() as u16).map(|id| shape_of(id).unwrap_or(Other)).collect()
        });
        shapes.get(usize::from(node.kind_id())).copied().unwrap_or(Other)
    }

    /// What other code calls a function or a class, or nothing. `ancestors` ends with the node's parent.
    pub fn name_of<'s>(&self, node: Node<'_>, ancestors: &[Node<'_>], source: &'s str) -> &'s str {
        let text = |node: Node<'_>| source.get(node.byte_range()).unwrap_or_default();
        let own = node.child_by_field_name("name").map(text);
        if own.is_some() && own == self.constructor {
            let class = ancestors.iter().rposition(|it| self.shape(*it) == Class);
            return class.map_or("", |at| self.name_of(ancestors[at], &ancestors[..at], source));
        }

        let holder = ancestors.iter().rev().find(|it| {
            self.shape(**it) != Wrapper && (it.kind() != "expression_list" || it.named_child_count() > 1)
        });
        let target = holder.filter(|it| matches!(self.shape(**it), Assignment | Pair)).and_then(|holder| {
            ["left", "name", "key", "property"].iter().find_map(|field| holder.child_by_field_name(field))
        });
        let is_in_name = |it: char| it.is_alphanumeric() || "_$?!#".contains(it);
        let name = own.or(target.map(text)).unwrap_or_default();
        name.rsplit(|it| !is_in_name(it)).find(|it| !it.is_empty()).unwrap_or_default()
    }
}
