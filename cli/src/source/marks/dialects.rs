//! Where each language takes a mark, and how it spells one.
//!
//! In a template, `@NUMBER@` names the file, `@COUNT@` is how many marks it has and `@INDEX@` is one of them.

use samediff_core::observation::trace::Operator::{self, *};

pub struct Dialect {
    /// The grammar's kinds of node for each role, with spaces between them.
    pub roles: &'static [(Role, &'static str)],
    /// The kind and the field of each place where one statement stands in for a block.
    pub bare_bodies: &'static [(&'static str, &'static str)],
    /// The kind and the field of each clause that is marked where it is tested, and not where it is taken.
    pub tested_clauses: &'static [(&'static str, &'static str)],
    /// Methods that compare their receiver with their only argument.
    pub methods: &'static [(Operator, &'static str)],
    /// Functions that compare their first argument with their second.
    pub functions: &'static [(Operator, &'static str)],
    /// Methods that look their first argument up in a table. Without any, an index is not reported either.
    pub lookups: &'static str,
    /// Whether the receiver of a call may be a class, which is no value.
    pub has_static_calls: bool,
    /// Whether a text by itself is a docstring or a directive, which must keep its place.
    pub has_directives: bool,
    /// Whether a statement that holds others must start its line.
    pub is_indented: bool,

    /// An expression that reports once. Like `each_time`, it has a false value or none.
    pub once: &'static str,
    pub each_time: &'static str,
    /// Makes a block of a bare body.
    pub group: Around,
    /// Runs `@MARK@` before an expression, and keeps the expression's value.
    pub before_value: Option<Around>,
    pub operands: Operands,

    /// For the very top of the file, after a shebang.
    pub header: &'static str,
    /// For the place before the first statement, or after Go's package clause. `@QUOTED@` is the runtime as a text.
    pub prelude: &'static str,
    /// The code that writes reports. It ends the file unless the prelude quotes it.
    pub runtime: &'static str,
}

pub type Around = [&'static str; 2];

pub enum Operands {
    Passed {
        /// Reports an operand as `@SIDE@`, and keeps its value.
        operand: Around,
        /// Reports the subject of a switch against `@LITERAL@`, and keeps its value.
        subject: Around,
    },
    /// No function can keep every type, so the operands are read once more.
    Repeated {
        /// A true expression that reports `@FIRST@` and `@SECOND@`.
        report: &'static str,
        /// These two run `@REPORTS@` first.
        comparison: Around,
        subject: Around,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// Its children are statements.
    Block,
    /// A part of a statement that has a heading and a body, such as `catch`.
    Clause,
    /// A clause whose statements are its own children, after a colon.
    Case,
    /// A statement that decides whether its body runs.
    Branch,
    /// Any other statement after whose body the code may not go on.
    Compound,
    /// A statement that does not run where it stands.
    Declaration,
    /// A statement that must stay first in its block.
    Leading,
    /// No mark goes before it or into it.
    Opaque,
    Plain,
}

use Role::*;

pub const PYTHON: Dialect = Dialect {
    roles: &[
        (Block, "module block"),
        (Clause, "elif_clause except_clause case_clause"),
        (Branch, "if_statement for_statement while_statement match_statement"),
        (Compound, "try_statement with_statement"),
        (Leading, "future_import_statement"),
        (Opaque, "string type case_pattern"),
    ],
    bare_bodies: &[],
    tested_clauses: &[("elif_clause", "condition"), ("except_clause", "value")],
    methods: &[(Prefix, "startswith"), (Suffix, "endswith"), (Matches, "match search fullmatch")],
    functions: &[(Matches, "re.match re.search re.fullmatch")],
    lookups: "get",
    has_static_calls: false,
    has_directives: true,
    is_indented: true,

    // A name that ends with two underscores is not mangled in a class.
    once: "__samediff@NUMBER@__.new[@INDEX@] and __samediff@NUMBER@__.once(@INDEX@)",
    each_time: "__samediff@NUMBER@__.hit(@INDEX@)",
    group: ["", ""],
    before_value: Some(["@MARK@ or (", ")"]),
    operands: Operands::Passed {
        operand: ["__samediff@NUMBER@__.operand(@INDEX@, @SIDE@, (", "))"],
        subject: ["__samediff@NUMBER@__.subject(@INDEX@, @LITERAL@, (", "))"],
    },

    header: "",
    // The runtime has a scope of its own, because a module may give the name of a built-in to something else.
    prelude: "__samediff@NUMBER@__ = (lambda scope: (scope.get('File') or exec(@QUOTED@, scope) or scope['File'])\
              (@NUMBER@, @COUNT@))(__import__('sys').__dict__.setdefault('_samediff', {}))",
    runtime: include_str!("runtimes/python.in"),
};

pub const JAVASCRIPT: Dialect = Dialect {
    roles: &[
        (Block, "program statement_block"),
        (Clause, "catch_clause"),
        (Case, "switch_case switch_default"),
        (Branch, "if_statement for_statement for_in_statement while_statement do_statement switch_statement"),
        (Compound, "try_statement labeled_statement with_statement"),
        (Declaration, "function_declaration generator_function_declaration internal_module module"),
        (Leading, "hash_bang_line"),
        (Opaque, "import_statement import_alias empty_statement function_signature ambient_declaration"),
        (Opaque, "interface_declaration type_alias_declaration enum_declaration type_annotation"),
    ],
    bare_bodies: &[
        ("if_statement", "consequence"),
        ("else_clause", ""),
        ("for_statement", "body"),
        ("for_in_statement", "body"),
        ("while_statement", "body"),
        ("do_statement", "body"),
    ],
    tested_clauses: &[],
    methods: &[
        (Prefix, "startsWith"),
        (Suffix, "endsWith"),
        (Within, "includes has indexOf hasOwnProperty"),
        (Matches, "test exec match"),
    ],
    functions: &[(Within, "Object.hasOwn")],
    lookups: "get",
    has_static_calls: false,
    has_directives: true,
    is_indented: false,

    // A function may be turned into text and run elsewhere, where the runtime is unknown.
    once: "typeof __samediff@NUMBER@ == 'function' && __samediff@NUMBER@().once(@INDEX@)",
    each_time: "typeof __samediff@NUMBER@ == 'function' && __samediff@NUMBER@().hit(@INDEX@)",
    group: ["{", "}"],
    before_value: Some(["(@MARK@, ", ")"]),
    operands: Operands::Passed {
        operand: ["__samediff@NUMBER@().operand(@INDEX@, @SIDE@, (", "))"],
        subject: ["__samediff@NUMBER@().subject(@INDEX@, @LITERAL@, (", "))"],
    },

    // Marks undo the narrowing of types. The comment that turns checks off needs a line of its own.
    header: "/* eslint-disable */ // @ts-nocheck\n",
    prelude: "",
    runtime: include_str!("runtimes/javascript.in"),
};

pub const GO: Dialect = Dialect {
    roles: &[
        (Block, "block"),
        (Case, "expression_case type_case communication_case default_case"),
        (
            Branch,
            "if_statement for_statement expression_switch_statement type_switch_statement select_statement",
        ),
        (Compound, "labeled_statement"),
        (Opaque, "const_declaration type_declaration empty_statement"),
    ],
    bare_bodies: &[("if_statement", "alternative")],
    tested_clauses: &[],
    methods: &[],
    functions: &[
        (Equal, "strings.EqualFold"),
        (Prefix, "strings.HasPrefix"),
        (Suffix, "strings.HasSuffix"),
        (Within, "strings.Contains slices.Contains"),
    ],
    lookups: "",
    has_static_calls: false,
    has_directives: false,
    is_indented: false,

    once: "samediff@NUMBER@Once(@INDEX@)",
    each_time: "samediff@NUMBER@Hit(@INDEX@)",
    group: ["{", "}"],
    before_value: None,
    operands: Operands::Repeated {
        report: "samediff@NUMBER@Compare(@INDEX@, @FIRST@, @SECOND@)",
        // Only the result of a comparison fits a named boolean type.
        comparison: ["(@REPORTS@ == true && ", ")"],
        subject: ["_ = @REPORTS@; ", ""],
    },

    header: "",
    prelude: "; import (samediffJSON \"encoding/json\"; samediffOS \"os\"; samediffReflect \"reflect\"; \
              samediffStrconv \"strconv\"; samediffSync \"sync\"; samediffAtomic \"sync/atomic\")",
    runtime: include_str!("runtimes/go.in"),
};

pub const JAVA: Dialect = Dialect {
    roles: &[
        (Block, "block constructor_body"),
        (Clause, "catch_clause switch_rule"),
        (Case, "switch_block_statement_group"),
        (Branch, "if_statement for_statement enhanced_for_statement while_statement do_statement"),
        (Branch, "switch_expression"),
        (Compound, "try_statement try_with_resources_statement synchronized_statement labeled_statement"),
        (Declaration, "class_declaration record_declaration interface_declaration enum_declaration"),
        (Leading, "explicit_constructor_invocation"),
        (Opaque, "switch_label annotation annotation_type_declaration"),
    ],
    bare_bodies: &[
        ("if_statement", "consequence"),
        ("if_statement", "alternative"),
        ("for_statement", "body"),
        ("enhanced_for_statement", "body"),
        ("while_statement", "body"),
        ("do_statement", "body"),
        ("switch_rule", ""),
    ],
    tested_clauses: &[],
    methods: &[
        (Equal, "equals equalsIgnoreCase"),
        (Prefix, "startsWith"),
        (Suffix, "endsWith"),
        (Within, "contains containsKey"),
        (Matches, "matches"),
    ],
    functions: &[(Equal, "Objects.equals")],
    lookups: "get getOrDefault",
    has_static_calls: true,
    has_directives: false,
    is_indented: false,

    once: "Samediff@NUMBER@.once(@INDEX@)",
    each_time: "Samediff@NUMBER@.hit(@INDEX@)",
    group: ["{", "}"],
    before_value: Some(["Samediff@NUMBER@.second(@MARK@, ", ")"]),
    operands: Operands::Passed {
        operand: ["Samediff@NUMBER@.operand(@INDEX@, @SIDE@, ", ")"],
        subject: ["Samediff@NUMBER@.operand(Samediff@NUMBER@.label(@INDEX@, @LITERAL@), 0, ", ")"],
    },

    header: "",
    prelude: "",
    runtime: include_str!("runtimes/java.in"),
};

pub const RUBY: Dialect = Dialect {
    roles: &[
        (Block, "program body_statement block_body then else do begin ensure"),
        (Clause, "elsif when in_clause rescue"),
        (Branch, "if unless while until for case case_match"),
        (Branch, "if_modifier unless_modifier while_modifier until_modifier"),
        (Opaque, "empty_statement uninterpreted begin_block"),
    ],
    bare_bodies: &[("if_modifier", "body"), ("unless_modifier", "body")],
    tested_clauses: &[("elsif", "condition")],
    methods: &[
        (Equal, "eql? casecmp?"),
        (Prefix, "start_with?"),
        (Suffix, "end_with?"),
        (Within, "include? member? key? has_key?"),
        (Matches, "match match?"),
    ],
    functions: &[],
    lookups: "fetch",
    has_static_calls: false,
    has_directives: false,
    is_indented: false,

    // A global is found from every scope, even that of a `BasicObject`.
    once: "$samediff@NUMBER@.once(@INDEX@)",
    each_time: "$samediff@NUMBER@.hit(@INDEX@)",
    group: ["(", ")"],
    before_value: Some(["(@MARK@; ", ")"]),
    operands: Operands::Passed {
        operand: ["$samediff@NUMBER@.operand(@INDEX@, @SIDE@, (", "))"],
        subject: ["$samediff@NUMBER@.subject(@INDEX@, @LITERAL@, (", "))"],
    },

    header: "",
    prelude: "$samediff@NUMBER@ = ($samediff ||= ::Kernel.eval(@QUOTED@, ::TOPLEVEL_BINDING)).new(@NUMBER@)",
    runtime: include_str!("runtimes/ruby.in"),
};
