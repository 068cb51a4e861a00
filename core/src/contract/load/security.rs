//! Security requirements, with each scheme's label replaced by what a client presents.

use super::Loader;
use crate::contract::addresses::is_scheme_reference;
use crate::contract::model::{Credential, Scheme, Security};
use crate::contract::source::Spot;

/// The most combinations of OAuth flows in one requirement.
const MOST_COMBINATIONS: usize = 256;

impl<'d> Loader<'d> {
    /// Reads a `security` list. A scheme with several OAuth flows gives one alternative for each.
    pub(super) fn security(&mut self, at: Option<Spot<'d>>) -> Security<'d> {
        let mut alternatives = Vec::new();
        for requirement in at.into_iter().flat_map(Spot::items) {
            let mut combinations = vec![Vec::new()];
            for (name, scopes) in requirement.entries() {
                let choices = self.credentials(name, scopes);
                if combinations.len() * choices.len() > MOST_COMBINATIONS {
                    let limit = format!(
                        "this requirement is past the limit of {MOST_COMBINATIONS} combinations of flows"
                    );
                    self.problems.push(requirement.error(limit).to_string());
                    break;
                }
                let extended = |start: &Vec<_>| {
                    choices
                        .iter()
                        .map(|choice| [&start[..], std::slice::from_ref(choice)].concat())
                        .collect::<Vec<_>>()
                };
                combinations = combinations.iter().flat_map(extended).collect();
            }
            alternatives.extend(combinations);
        }
        alternatives.extend(alternatives.is_empty().then(Vec::new));
        Security { at, alternatives }
    }

    fn credentials(&mut self, name: &'d str, scopes: Spot<'d>) -> Vec<Credential<'d>> {
        let all = self
            .root
            .get("securityDefinitions")
            .or_else(|| self.root.get("components")?.get("securitySchemes"));
        // Since 3.2, what is no scheme's name is a reference to one.
        let named = all.and_then(|all| self.resolver.member(all, name));
        let defined_at = named.or_else(|| self.scheme_by_uri(name, scopes)).and_then(|at| self.follow(at));
        let mut schemes = defined_at.map(schemes).unwrap_or_default();
        schemes.extend(schemes.is_empty().then(|| (Scheme::Other(name.to_owned()), None)));
        let scopes = || scopes.items().map(|scope| scope.node.text()).collect();
        let credential =
            |(scheme, flow_at)| Credential { name, defined_at, flow_at, scheme, scopes: scopes() };
        schemes.into_iter().map(credential).collect()
    }

    /// A URI that leads nowhere is a problem of the operation in hand. A mere name is compared as a name.
    fn scheme_by_uri(&mut self, uri: &str, from: Spot<'d>) -> Option<Spot<'d>> {
        let found = self.resolver.look_up_text(from, uri);
        if let Some(why) = found.as_ref().err().filter(|_| is_scheme_reference(uri)) {
            self.problems
                .push(from.error(format!("cannot find the security scheme `{uri}`: {why}")).to_string());
        }
        found.ok()
    }
}

/// For OAuth, one for each flow, with that flow.
fn schemes(at: Spot<'_>) -> Vec<(Scheme, Option<Spot<'_>>)> {
    let text = |key| at.text(key).unwrap_or_default();
    let scheme = match text("type").to_ascii_lowercase().as_str() {
        "apikey" => {
            let location = text("in").to_ascii_lowercase();
            let name = if location == "header" {
                text("name").to_ascii_lowercase()
            } else {
                text("name").to_owned()
            };
            Scheme::ApiKey { location, name }
        }
        "basic" => Scheme::Http("basic".to_owned()),
        "http" => Scheme::Http(text("scheme").to_ascii_lowercase()),
        "openidconnect" => Scheme::OpenIdConnect { url: text("openIdConnectUrl").to_owned() },
        "oauth2" if at.get("flow").is_some() => return vec![(flow(text("flow"), at), Some(at))],
        "oauth2" => {
            let flows = at.map("flows").filter(|(name, _)| !name.starts_with("x-"));
            return flows.map(|(name, at)| (flow(name, at), Some(at))).collect();
        }
        other => Scheme::Other(other.to_owned()),
    };
    vec![(scheme, None)]
}

fn flow(name: &str, at: Spot<'_>) -> Scheme {
    let (name, keys): (_, &[&str]) = match name {
        "implicit" => (name, &["authorizationUrl"]),
        "accessCode" | "authorizationCode" => ("authorizationCode", &["authorizationUrl", "tokenUrl"]),
        "application" => ("clientCredentials", &["tokenUrl"]),
        _ => (name, &["deviceAuthorizationUrl", "tokenUrl"]),
    };
    let urls = keys.iter().filter_map(|key| at.text(key)).map(str::to_owned).collect();
    Scheme::Oauth { flow: name.to_owned(), urls }
}
