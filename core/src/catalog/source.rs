//! Guesses from the source code: declared routes, the requests of its tests, and texts that look like paths.

use std::collections::BTreeSet;

use super::{Catalog, Operation, Origin};
use crate::contract::model::template;
use crate::observation::nearness::Nearness;
use crate::observation::source::{DeclaredRoute, Source};
use crate::plan::Route;
use crate::plan::step::OperationId;

const MOST_DECLARED: usize = 2000;
const MOST_TEST_REQUESTS: usize = 300;
const MOST_LITERALS: usize = 60;
const LONGEST_PATH: usize = 100;

/// Returns each declaration with its file and its operation. A path is also tried under `prefix`.
/// `is_new` says that the source is head's.
pub(crate) fn add_routes<'s>(
    catalog: &mut Catalog,
    source: &'s Source,
    computed: &'s [(usize, DeclaredRoute)],
    prefix: &str,
    is_new: bool,
) -> Vec<(OperationId, usize, &'s DeclaredRoute)> {
    let declared =
        source.files.iter().enumerate().flat_map(|(at, it)| it.routes.iter().map(move |it| (at, it)));
    let declared = declared.chain(computed.iter().map(|(file, route)| (*file, route)));
    let mut found = Vec::new();
    for (file, route) in declared.filter(|(_, it)| is_plain(&it.path)).take(MOST_DECLARED) {
        let paths = spellings(catalog, &route.path, prefix);
        for path in &paths {
            for method in route.method.as_deref().map_or(vec!["GET", "POST"], |method| vec![method]) {
                let origin = if route.method.is_none() && method == "POST" {
                    Origin::Convention
                } else {
                    Origin::Declaration
                };
                let id = catalog.add(Operation { is_new, ..Operation::guess(method, path, origin) });
                if paths.len() > 1 {
                    catalog.spellings.insert(id, (source.files[file].path.clone(), *path != route.path));
                }
                found.push((id, file, route));
            }
        }
    }
    found
}

pub(crate) fn add_tests(catalog: &mut Catalog, source: &Source, prefix: &str) {
    let mut seen = BTreeSet::new();
    let requests = source.files.iter().flat_map(|file| &file.requests).filter(|it| is_plain(&it.path));
    let is_first =
        |it: &&crate::observation::source::TestRequest| seen.insert((it.method.clone(), template(&it.path)));
    for request in requests.filter(is_first).take(MOST_TEST_REQUESTS) {
        // What the test computes is likely an id, which is filled in later.
        let path = template(&request.path).replace("{}", "1");
        let prefixed = format!("{prefix}{path}");
        let is_prefixed = catalog.template_of(prefixed.split('?').next().unwrap_or_default()).is_some();
        let (body, form) =
            if request.is_form { (None, request.body.clone()) } else { (request.body.clone(), None) };
        let (method, path) = (request.method.clone(), if is_prefixed { prefixed } else { path });
        let step = catalog.step_of(
            &Route { method, path, body, form, ..Route::default() },
            &request.method,
            Origin::Tests,
        );
        catalog.add_example(step);
    }
}

/// Those nearest to the change come first.
pub(crate) fn add_literals(catalog: &mut Catalog, source: &Source, nearness: &Nearness, prefix: &str) {
    let mut paths = Vec::new();
    for (id, function) in source.functions() {
        let distance = nearness.distances.get(&id).copied().unwrap_or(u8::MAX);
        let is_a_path = |text: &&str| {
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "/-_.".contains(c);
            text.starts_with('/') && text.contains(char::is_alphabetic) && text.chars().all(is_allowed)
        };
        let own = function.literals.iter().map(|it| it.text.as_str()).filter(is_a_path);
        paths.extend(own.filter(|path| is_plain(path)).map(|path| (distance, path.len(), path)));
    }
    paths.sort_unstable();

    let most = catalog.operations.len() + MOST_LITERALS;
    for (.., path) in paths {
        for path in spellings(catalog, path, prefix) {
            if catalog.operations.len() < most && catalog.operations.iter().all(|it| it.path != path) {
                catalog.add(Operation::guess("GET", &path, Origin::Literal));
            }
        }
    }
}

fn is_plain(path: &str) -> bool {
    path.starts_with('/') && path.len() <= LONGEST_PATH && !path.contains("{{") && !path.contains("..")
}

/// A path that is known under the prefix needs no try without it.
fn spellings(catalog: &Catalog, path: &str, prefix: &str) -> Vec<String> {
    let prefixed = format!("{prefix}{path}");
    let is_known = |path: &str| {
        ["GET", "POST"].iter().any(|it| catalog.get(it, path).is_some_and(|id| !catalog[id].is_guess))
    };
    if path.starts_with(prefix) || is_known(path) {
        vec![path.to_owned()]
    } else if is_known(&prefixed) {
        vec![prefixed]
    } else {
        vec![prefixed, path.to_owned()]
    }
}
