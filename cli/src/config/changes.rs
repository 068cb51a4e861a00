//! What differs between the two refs' configs, so that no change quietly silences its own check.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use samediff_core::document::Json;
use samediff_core::observation::secrets::{Origin, Secrets};
use samediff_core::report::differential::{LeftOut, Require};
use samediff_core::report::{Note, NoteKind};
use samediff_core::sides::Sides;

use super::differential::{Config, Safety, each};
use super::left_out::{left_out, shorter_time};
use super::of_base::OfBase;
use super::policy;
use super::project::Project;
use crate::checkout::repository::Repository;

const NAMED_AT_MOST: usize = 20;

/// Each setting's name for people, and its value.
type Settings = BTreeMap<String, String>;

#[derive(Default)]
pub struct Changes {
    pub notes: Vec<Note>,
    /// What base's config checks, and neither head's nor the checkout's does.
    pub left_out: Vec<LeftOut>,
    /// The time limit in use, if head's commits shortened it.
    pub shorter_time: Option<LeftOut>,
    pub of_base: OfBase,
    /// The names of the services whose config the change edits, or may edit.
    pub edited_services: BTreeSet<String>,
    /// Base's config, which may hold secrets of its own.
    pub base: Option<Config>,
}

impl Changes {
    /// Also takes from the project's config the rules and levels by which head would pass its own changes.
    pub fn review(
        repository: &Repository,
        project: &mut Project,
        commits: Sides<&str>,
        secrets: &Secrets,
    ) -> Result<Self> {
        let committed = repository.without_edits(commits.head)?;
        let [base, head] = [commits.base, &committed].map(|commit| project.config_at(repository, commit));
        let (mut texts, mut omissions) = (Vec::new(), Vec::new());
        match (&base, &head) {
            (Err(error), _) => texts.push(format!("Base's config cannot be compared with head's: {error:#}")),
            (_, Err(error)) => texts.push(format!("Head's config cannot be compared with base's: {error:#}")),
            (Ok(base), Ok(head)) => {
                let [base, head] = [base, head].map(|it| it.as_ref().map(settings).unwrap_or_default());
                texts.extend(differences(&base, &head).map(|line| format!("Head's config {line}")));
            }
        }
        if let Ok(Some(head)) = &head {
            let lines = differences(&settings(head), &settings(&project.config));
            texts.extend(
                lines.map(|it| format!("The checkout's config, which was used in place of head's, {it}")),
            );
        }

        let mut time = None;
        if let Ok(Some(base)) = &base {
            // Where git finds no config in head, the checkout's speaks for head, unless the user wrote it.
            let head = head.as_ref().ok().and_then(Option::as_ref);
            if head.is_some() || !project.has_uncommitted_config(repository) {
                omissions = left_out(base, &project.config);
                let of_head = head.map(|head| left_out(base, head));
                omissions.retain(|it| of_head.as_ref().is_none_or(|all| all.contains(it)));
                time = shorter_time(base, &project.config)
                    .filter(|_| head.is_none_or(|head| head.time_limit == project.config.time_limit));

                let waiting = policy::hold_to_base(&mut project.config, base, head);
                texts.extend((!waiting.is_empty()).then(|| {
                    format!(
                        "Base's policy judges this change, so these take effect once merged: {}",
                        waiting.join("; ")
                    )
                }));
            }
        }

        let of_base = match (&base, &head) {
            (Ok(base), Ok(Some(head))) => OfBase::new(base.as_ref(), head, &project.config),
            _ => OfBase::default(),
        };

        let mut edited_services = edited(&project.config, &base, &head);
        if committed != commits.head {
            edited_services.extend(edited(
                &project.config,
                &base,
                &project.config_at(repository, commits.head),
            ));
        }

        // A ref's config may hold a secret that the checkout's no longer does.
        let masked = |text: &str| {
            let mut secrets = secrets.clone();
            secrets.learn("", text, Origin::Given);
            secrets.learn_document(text, Origin::Given);
            secrets.masker().text(text).into_owned()
        };
        let note = |text: &String| Note { kind: NoteKind::ConfigChanged, text: masked(text) };
        let omission = |it: &LeftOut| LeftOut { check: masked(&it.check), settings: masked(&it.settings) };
        Ok(Self {
            notes: texts.iter().map(note).collect(),
            left_out: omissions.iter().map(omission).collect(),
            shorter_time: time,
            of_base,
            edited_services,
            base: base.ok().flatten(),
        })
    }
}

/// The top-level `setup` is a part of each service's config.
fn edited(used: &Config, base: &Result<Option<Config>>, head: &Result<Option<Config>>) -> BTreeSet<String> {
    let names = used.services.iter().map(|service| service.name.clone());
    let (Ok(base), Ok(head)) = (base, head) else { return names.collect() };
    let own = |config: &Option<Config>, name: &str| {
        let (config, service) = (config.as_ref()?, config.as_ref()?.service(name)?);
        Some(format!("{:?}", (&config.setup, service)))
    };
    names.filter(|name| own(base, name) != own(head, name)).collect()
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
    if config.safety != Safety::default() {
        add("`safety`".to_owned(), &format!("{:?}", config.safety));
    }
    if config.require != Require::default() {
        add("`require`".to_owned(), Json::of(&config.require).as_str());
    }
    if let Some(limit) = config.time_limit {
        add("`timeLimit`".to_owned(), &limit.to_string());
    }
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
