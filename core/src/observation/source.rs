//! Plain facts about one side's source code. The CLI parses it, and any of them may be a wrong guess.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::document::Json;

#[derive(Debug, Clone, Default)]
pub struct Source {
    pub files: Vec<SourceFile>,
}

#[derive(Debug, Clone, Default)]
pub struct SourceFile {
    /// From the top of the repository.
    pub path: String,
    /// Both sides share those of a file that did not change. A test has none.
    pub functions: Arc<[Function]>,
    pub routes: Vec<DeclaredRoute>,
    /// Those whose path is known only once the code runs. Each has its prefixes for a path.
    pub computed_routes: Vec<(Expression, DeclaredRoute)>,
    /// Those that a test sends.
    pub requests: Vec<TestRequest>,
}

/// A function, or a statement outside of any, such as one that defines a constant. Lines count from 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Function {
    /// What other code calls it, or empty. A constructor has the name of its class.
    pub name: String,
    pub lines: RangeInclusive<usize>,
    /// Without those of the functions in it.
    pub literals: Vec<Literal>,
    /// The names that it calls or reads, each once.
    pub uses: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Literal {
    /// With its escapes resolved.
    pub text: String,
    pub line: usize,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// What the code reads from a request's query, form or body.
    Key,
    /// A header that it reads from a request.
    Header,
    /// What it looks for in a longer text, or joins to one: a prefix, a suffix, or a plain piece of a pattern.
    Affix,
    Number,
    Text,
}

#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredRoute {
    /// In capitals. `None` for all methods, or where the declaration does not say.
    pub method: Option<String>,
    /// With its prefixes, and `{name}` for each parameter.
    pub path: String,
    /// A function that spans this line may be its handler.
    pub line: usize,
    /// The names of other functions or classes that may be.
    pub handlers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Expression {
    pub line: usize,
    /// As it is written.
    pub source: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TestRequest {
    pub method: String,
    /// With its query, and `{name}` for what the test computes.
    pub path: String,
    /// Its literal members.
    pub body: Option<Json>,
    pub is_form: bool,
}

/// A place in a [`Source`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId {
    pub file: usize,
    pub function: usize,
}

impl Source {
    pub fn functions(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.files.iter().enumerate().flat_map(|(file, it)| {
            it.functions.iter().enumerate().map(move |(function, it)| (FunctionId { file, function }, it))
        })
    }

    /// The innermost one.
    pub fn function_at(&self, file: usize, line: usize) -> Option<FunctionId> {
        let around = self.files[file].functions.iter().enumerate().filter(|(_, it)| it.lines.contains(&line));
        let (function, _) = around.rev().min_by_key(|(_, it)| it.lines.end() - it.lines.start())?;
        Some(FunctionId { file, function })
    }
}

impl std::ops::Index<FunctionId> for Source {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.files[id.file].functions[id.function]
    }
}
