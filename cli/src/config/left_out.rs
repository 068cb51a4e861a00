//! What one config checks and another does not.
//!
//! Those checks are named and not run: head may have dropped one because it does harm, or can no longer work.

use samediff_core::document::Json;
use samediff_core::report::differential::LeftOut;
use serde::Serialize;

use super::differential::{Config, Service};
use super::routes::Route;

pub fn left_out(old: &Config, new: &Config) -> Vec<LeftOut> {
    let mut all = missing(checks(old), checks(new));
    for (key, before, after) in old.require.loosened_by(&new.require) {
        all.push(check(format!("`require.{key}: {before}`"), &after));
    }
    for old in &old.services {
        let own = match new.services.iter().find(|it| it.name == old.name) {
            Some(new) => [missing(checks_of(old), checks_of(new)), narrowed(old, new)].concat(),
            None => continue,
        };
        all.extend(
            own.into_iter().map(|it| LeftOut { check: format!("{} of `{}`", it.check, old.name), ..it }),
        );
    }
    all
}

/// It leaves something out only in a run whose exploring it cuts short.
pub fn shorter_time(old: &Config, new: &Config) -> Option<LeftOut> {
    let limit = new.time_limit.filter(|new| old.time_limit.is_none_or(|old| *new < old))?;
    Some(check(format!("the exploring past `timeLimit: {limit}`"), &limit.to_string()))
}

fn check(check: String, settings: &(impl Serialize + ?Sized)) -> LeftOut {
    LeftOut { check, settings: Json::of(settings).as_str().to_owned() }
}

/// A check is known by its settings, so it may get another name. One that `old` makes twice is needed twice.
fn missing(mut old: Vec<LeftOut>, mut new: Vec<LeftOut>) -> Vec<LeftOut> {
    old.retain(|own| {
        let same = new.iter().position(|other| other.settings == own.settings);
        same.map(|at| new.swap_remove(at)).is_none()
    });
    old
}

fn checks(config: &Config) -> Vec<LeftOut> {
    let mut all = Vec::new();
    if config.safety.allow_commands {
        all.push(check("`safety.allowCommands`".to_owned(), "commands"));
    }
    for Service { name, .. } in &config.services {
        all.push(check(format!("the service `{name}`"), &("service", name)));
    }
    for probe in &config.probes {
        all.push(check(format!("the probe `{}`", probe.name), &("probe", &probe.command)));
    }
    for path in config.contracts() {
        all.push(check(format!("the contract {path}"), &("contract", path.trim_start_matches("./"))));
    }
    all
}

fn checks_of(service: &Service) -> Vec<LeftOut> {
    let served = service.openapi.as_ref().filter(|path| path.starts_with('/'));
    let parts = [
        served.map(|path| check(format!("the contract {path}"), &("contract", path))),
        service.explore.as_ref().map(|_| check("`explore`".to_owned(), "explore")),
        service.coverage.as_ref().map(|_| check("`coverage`".to_owned(), "coverage")),
        service
            .record
            .as_ref()
            .map(|command| check("the tests under `record`".to_owned(), &("record", command))),
    ];
    let mut all = Vec::from_iter(parts.into_iter().flatten());

    let named = |noun: &str, name: &String| check(format!("the {noun} `{name}`"), &(noun, name));
    all.extend(service.users.iter().map(|it| named("user", &it.name)));
    all.extend(service.upstreams.iter().map(|it| named("upstream", &it.name)));
    all.extend(service.databases.iter().map(|it| named("database", &it.name)));

    if let Some(config) = service.capture_config() {
        all.extend(config.cookies.then(|| check("`cookies`".to_owned(), "cookies")));
        for name in config.headers.keys() {
            all.push(check(format!("the header {name}"), &("header", name.to_lowercase())));
        }
        all.extend(config.routes.iter().filter(|route| !route.is_skipped()).flat_map(checks_of_route));
    }
    all
}

fn checks_of_route(route: &Route) -> Vec<LeftOut> {
    let Route { user, method, path, headers, body, form, multipart, follow, events, until, .. } = route;
    let request = (user, method, path, headers, body, form, multipart, follow, events, until, &route.base64);
    let mut all = vec![check(format!("the route {}", route.label()), &request)];
    if let Some(render) = &route.render {
        all.push(check(format!("`render` of the route {}", route.label()), &(request, render)));
    }
    if !route.expect.0.is_empty() {
        all.push(check(format!("`expect` of the route {}", route.label()), &(request, &route.expect)));
    }
    all
}

/// The checks that both make, and `new` on less.
fn narrowed(old: &Service, new: &Service) -> Vec<LeftOut> {
    let mut all = Vec::new();
    let asks_contract = |it: &Service| it.routes.is_none() && it.record.is_none();
    if asks_contract(old) && old.explore.is_none() && !asks_contract(new) && new.explore.is_none() {
        all.push(check("the reads made from the contract".to_owned(), "reads"));
    }
    if new.rerun.most_starts() < old.rerun.most_starts() {
        all.push(check(format!("the starts past `rerun: {}`", new.rerun.most_starts()), &old.rerun));
    }

    match (&old.paths, &new.paths) {
        (None, Some(paths)) => all.push(check("the changes outside the `paths`".to_owned(), paths)),
        (Some(old), Some(new)) => {
            let dropped = old.iter().filter(|pattern| !new.contains(pattern));
            all.extend(dropped.map(|pattern| check(format!("`{pattern}` from the `paths`"), new)));
        }
        (_, None) => {}
    }

    let mut exclude = |part: String, old: &[String], new: &[String]| {
        for pattern in new.iter().filter(|pattern| !old.contains(pattern)) {
            all.push(check(format!("`{pattern}` from {part}"), "exclude"));
        }
    };
    for (old, new) in old
        .upstreams
        .iter()
        .filter_map(|old| Some((old, new.upstreams.iter().find(|it| it.name == old.name)?)))
    {
        exclude(format!("the upstream `{}`", old.name), &old.exclude, &new.exclude);
    }
    for (old, new) in old
        .databases
        .iter()
        .filter_map(|old| Some((old, new.databases.iter().find(|it| it.name == old.name)?)))
    {
        exclude(format!("the database `{}`", old.name), &old.exclude, &new.exclude);
    }
    if let (Some(old), Some(new)) = (&old.explore, &new.explore) {
        exclude("the exploring".to_owned(), &old.exclude, &new.exclude);
        if old.may_write() && !new.may_write() {
            all.push(check("the explored writes".to_owned(), "writes"));
        }
        // Without a number, the budget follows from the contract, and may be below any.
        if new.requests != old.requests && new.requests.zip(old.requests).is_none_or(|(new, old)| new < old) {
            all.push(check("the former budget for exploring".to_owned(), &(old.requests, new.requests)));
        }
    }
    all
}
