//! What differs between the two refs' configs, so that no change quietly silences its own check.

use std::collections::BTreeMap;

use samediff_core::document::Json;
use samediff_core::observation::secrets::{Origin, Secrets};
use samediff_core::report::{Note, NoteKind};
use samediff_core::sides::Sides;

use super::differential::{Config, each};
use super::project::Project;
use crate::checkout::repository::Repository;

const NAMED_AT_MOST: usize = 20;

/// Each setting's name for people, and its value.
type Settings = BTreeMap<String, String>;

pub fn notes(
    repository: &Repository,
    project: &Project,
    commits: Sides<&str>,
    secrets: &Secrets,
) -> Vec<Note> {
    let Sides { base, head } = commits.map(|commit| {
        project.config_at(repository, commit).map(|config| config.map(|config| settings(&config)))
    });
    let mut notes = Vec::new();
    let mut note = |text: String| {
        // A ref's config may hold a secret that the checkout's no longer does.
        let mut secrets = secrets.clone();
        secrets.learn("", &text, Origin::Given);
        notes.push(Note { kind: NoteKind::ConfigChanged, text: secrets.masker().text(&text).into_owned() });
    };
    match (&base, &head) {
        (None, None) => {}
        (Some(Err(error)), _) => note(format!("Base's config cannot be compared with head's: {error:#}")),
        (_, Some(Err(error))) => note(format!("Head's config cannot be compared with base's: {error:#}")),
        _ => {
            let Sides { base, head } = Sides::new(&base, &head)
                .map(|side| side.iter().flatten().next().cloned().unwrap_or_default());
            differences(&base, &head).for_each(|line| note(format!("Head's config {line}")));
        }
    }
    if let Some(Ok(head)) = &head {
        for line in differences(head, &settings(&project.config)) {
            note(format!("The checkout's config, which was used in place of head's, {line}"));
        }
    }
    notes
}

fn differences(before: &Settings, after: &Settings) -> impl Iterator<Item = String> + use<> {
    let only_in = |one: &Settings, other: &Settings| {
        one.keys().filter(|name| !other.contains_key(*name)).cloned().collect()
    };
    let changed = after.iter().filter(|(name, value)| before.get(*name).is_some_and(|old| old != *value));
    let groups: [(_, Vec<_>); 3] = [
        ("removes", only_in(before, after)),
        ("changes", changed.map(|(name, _)| name.clone()).collect()),
        ("adds", only_in(after, before)),
    ];
    groups.into_iter().filter(|(_, names)| !names.is_empty()).map(|(verb, mut names)| {
        // A policy can hide a change, so all of it is shown.
        let is_policy = |name: &String| name.starts_with("the rule") || name.starts_with("`failOn");
        names.sort_by_key(|name| !is_policy(name));
        let shown = NAMED_AT_MOST + names.iter().filter(|name| is_policy(name)).count();
        let rest = names.split_off(shown.min(names.len())).len();
        names.extend((rest > 0).then(|| format!("{rest} more")));
        format!("{verb} {}", names.join("; "))
    })
}

fn settings(config: &Config) -> Settings {
    let mut settings = Settings::new();
    let mut add = |name: String, value: &str| settings.entry(name).or_default().push_str(value);
    each(&config.setup).iter().for_each(|command| add("`setup`".to_owned(), command));
    add("`safety`".to_owned(), &format!("{:?}", config.safety));
    add("`require`".to_owned(), Json::of(&config.require).as_str());
    config.fail_on.iter().for_each(|level| add(format!("`failOn: {level}`"), ""));
    config.rules.iter().for_each(|rule| add(format!("the rule {rule}"), ""));
    config.contracts().iter().for_each(|path| add(format!("the contract {path}"), ""));
    config.probes.iter().for_each(|probe| add(format!("the probe `{}`", probe.name), &format!("{probe:?}")));
    for service in &config.services {
        let name = &service.name;
        add(format!("the service `{name}`"), Json::of(service).as_str());
        let Some(capture) = service.capture_config() else { continue };
        add(format!("the service `{name}`"), Json::of(&(&capture.headers, capture.cookies)).as_str());
        capture.fail_on.iter().for_each(|level| add(format!("`failOn: {level}` of `{name}`"), ""));
        capture.rules.iter().for_each(|rule| add(format!("the rule {rule} of `{name}`"), ""));
        capture.routes.iter().for_each(|route| {
            add(format!("the route {} of `{name}`", route.label()), Json::of(route).as_str())
        });
    }
    settings
}
