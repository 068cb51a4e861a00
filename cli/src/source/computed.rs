//! The routes whose paths only a marked start can tell, such as those in the constants of a dependency.

use samediff_core::document::{Document, Node};
use samediff_core::observation::source::{DeclaredRoute, Source};
use samediff_core::observation::trace::{Comparison, Mark, MarkKind, Trace};

use super::languages::Language;
use super::paths;

/// Each with its file.
pub fn routes(source: &Source, marks: &[Mark], traces: &[&Trace]) -> Vec<(usize, DeclaredRoute)> {
    let mut routes = Vec::new();
    for Comparison { mark, operands: [value, _] } in traces.iter().flat_map(|trace| &trace.comparisons) {
        let Mark { kind: MarkKind::RoutePath, file, lines, .. } = &marks[mark.0] else { continue };
        let Ok(value) = Document::from_json(value.as_str()) else { continue };
        // Express takes a list of paths too.
        let texts = value.root().items().chain([value.root()]).filter_map(Node::as_str);
        let forms = Vec::from_iter(texts.filter(|it| paths::is_absolute(it)).flat_map(paths::forms));

        let own = &source.files[*file];
        let keeps_slash = Language::of(&own.path).is_some_and(|it| it.keeps_slash);
        for (_, route) in own.computed_routes.iter().filter(|(path, _)| path.line == *lines.start()) {
            let joined = forms.iter().map(|form| paths::finish(&paths::join(&route.path, form, keeps_slash)));
            routes.extend(joined.map(|path| (*file, DeclaredRoute { path, ..route.clone() })));
        }
    }
    routes
}
