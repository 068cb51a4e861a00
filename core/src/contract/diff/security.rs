//! Whether the credentials that were enough still are.

use super::unmodelled::differences;
use super::{Finding, Origin};
use crate::contract::model::{Credential, Operation, Scheme, Security};
use crate::contract::unmodelled::Part;
use crate::kinds::contract::Fact;
use crate::sides::Sides;

pub(super) fn compare<'d>(sides: Sides<&Operation<'d>>) -> Option<Finding<'d>> {
    if sides.any(|side| side.gaps.security) {
        return None;
    }
    let Sides { base, head } = sides.map(|side| &side.security);
    let fact = match (admits_all(head, base), admits_all(base, head)) {
        (true, true) => return None,
        (true, false) => Fact::SecurityRelaxed,
        (false, true) => Fact::SecurityTightened,
        (false, false) => Fact::SecurityChanged,
    };
    let origin = match redefined(base, head) {
        Some(origin) => origin,
        None => Origin::of(Sides::new(base.at, head.at))?,
    };
    Some(Finding::changed(fact, origin, "needs", Sides::new(describe(base), describe(head))))
}

/// What else changed about the credentials that both sides ask for, such as where a token is renewed.
pub(super) fn surroundings<'d>(sides: Sides<&Operation<'d>>) -> Vec<Finding<'d>> {
    let Sides { base, head } = sides.map(|side| side.security.alternatives.iter().flatten());
    let mut findings = Vec::new();
    for old in base {
        let Some(new) =
            head.clone().filter(|new| new.scheme == old.scheme).min_by_key(|new| new.name != old.name)
        else {
            continue;
        };
        let pair = Sides::new(old, new);
        findings.extend(differences(Part::SecurityScheme, pair.map(|it| it.defined_at)));
        // Swagger's scheme is its own flow.
        let flows = pair.map(|it| it.flow_at.filter(|at| at.get("flow").is_none()));
        findings.extend(differences(Part::OauthFlow, flows));
        let offered = |scope: &str| pair.map(|it| it.flow_at.and_then(|flow| flow.get("scopes")?.get(scope)));
        for scope in &new.scopes {
            if let Sides { base: Some(at), head: None } = offered(scope) {
                let detail = "no longer offered, but still needed";
                findings.push(Finding::new(
                    Fact::Unmodelled,
                    Origin::base(at),
                    detail,
                    Sides::new(*scope, "missing"),
                ));
            }
        }
    }
    findings
}

/// Whether a caller who satisfies any alternative of `held` satisfies `demanded`.
fn admits_all(demanded: &Security<'_>, held: &Security<'_>) -> bool {
    held.alternatives
        .iter()
        .all(|held| demanded.alternatives.iter().any(|demanded| satisfies(held, demanded)))
}

fn satisfies(held: &[Credential<'_>], demanded: &[Credential<'_>]) -> bool {
    demanded.iter().all(|need| {
        held.iter().any(|have| have.scheme == need.scheme && have.scopes.is_superset(&need.scopes))
    })
}

/// The scheme whose definition changed, where the requirement names the same schemes and scopes.
fn redefined<'d>(base: &Security<'d>, head: &Security<'d>) -> Option<Origin<'d>> {
    let credentials = |security: &Security<'d>| security.alternatives.concat();
    let (old, new) = (credentials(base), credentials(head));
    let lacks = |all: &[Credential<'_>], one: &Credential<'_>| {
        all.iter().all(|other| (other.name, &other.scopes) != (one.name, &one.scopes))
    };
    if old.iter().any(|one| lacks(&new, one)) || new.iter().any(|one| lacks(&old, one)) {
        return None;
    }
    let is_new =
        |all: &[Credential<'_>], one: &Credential<'_>| all.iter().all(|other| other.scheme != one.scheme);
    let changed =
        new.iter().find(|one| is_new(&old, one)).or_else(|| old.iter().find(|one| is_new(&new, one)))?;
    new.iter().find(|one| one.name == changed.name)?.defined_at.map(Origin::head)
}

fn describe(security: &Security<'_>) -> String {
    let credential = |credential: &Credential<'_>| {
        let what = match &credential.scheme {
            Scheme::ApiKey { location, name } => format!("{location} {name}"),
            Scheme::Http(word) => format!("HTTP {word}"),
            Scheme::Oauth { flow, urls } => format!("OAuth {flow} flow at {}", urls.join(" and ")),
            Scheme::OpenIdConnect { url } => format!("OpenID Connect at {url}"),
            Scheme::Other(what) => what.clone(),
        };
        let scopes = Vec::from_iter(credential.scopes.iter().copied()).join(" ");
        format!(
            "{}{} ({what})",
            credential.name,
            if scopes.is_empty() { scopes } else { format!(" [{scopes}]") }
        )
    };
    let alternative = |all: &Vec<Credential<'_>>| {
        let mut credentials: Vec<_> = all.iter().map(credential).collect();
        credentials.sort();
        if all.is_empty() { "no credentials".to_owned() } else { credentials.join(" and ") }
    };
    let mut alternatives: Vec<_> = security.alternatives.iter().map(alternative).collect();
    alternatives.sort();
    alternatives.join(" or ")
}
