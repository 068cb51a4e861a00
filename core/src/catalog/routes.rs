//! Requests that are known to work: the config's routes, recorded tests and logins.

use super::{Catalog, Origin};
use crate::plan::Route;
use crate::plan::location::Location;
use crate::plan::step::{OperationId, Step};
use crate::plan::value::Value;

/// Returns each write with the one after it, since the team knows which opens the way for which.
pub(crate) fn add(catalog: &mut Catalog, routes: &[Route]) -> Vec<(OperationId, OperationId)> {
    let mut writes = Vec::new();
    for route in routes.iter().filter(|route| route.path.starts_with('/')) {
        let mut step = step_of(catalog, route);
        // The user's own headers are added when it is sent.
        step.inputs.retain(|input| input.location != Location::Header);
        writes.extend((!catalog[step.operation].is_read).then_some(step.operation));
        catalog.add_example(step);
    }
    writes.windows(2).map(|pair| (pair[0], pair[1])).collect()
}

/// `None` for one that needs a value from an earlier reply.
pub(crate) fn login(catalog: &mut Catalog, route: &Route) -> Option<Step> {
    if route.variables().next().is_some() || !route.path.starts_with('/') {
        return None;
    }
    let mut step = catalog.step_of(route, &route.method, Origin::Routes).trusted();
    step.inputs.retain(|input| {
        input.location != Location::Header || !input.name.eq_ignore_ascii_case("content-type")
    });
    Some(step)
}

/// With a plain value in place of each variable and secret.
fn step_of(catalog: &mut Catalog, route: &Route) -> Step {
    let (mut path, mut rest) = (String::new(), route.path.as_str());
    while let Some((before, _, after)) = crate::plan::split_at_placeholder(rest) {
        (path, rest) = (path + before + "1", after);
    }
    let mut step =
        catalog.step_of(&Route { path: path + rest, ..route.clone() }, &route.method, Origin::Routes);
    step.for_each_leaf_mut(|_, _, leaf| {
        if ["{{", "[secret:"].iter().any(|mark| leaf.to_text().contains(mark)) {
            *leaf = Value::text("1");
        }
    });
    step
}
