//! The sources of secrets in a capture: the config, the environment, the requests and the replies.

use std::sync::Arc;

use samediff_core::document::{Document, Json};
use samediff_core::observation::secrets::{
    Origin, Secrets, Sensitivity, looks_like_a_token, sensitivity, variable_sensitivity,
};
use samediff_core::observation::snapshot::Headers;

use super::observed::{Asked, Attempt, Observed};
use crate::config::capture::CaptureConfig;
use crate::config::routes::Route;
use crate::transport::body::{Decoded, decode};
use crate::transport::client::basic_credentials;
use crate::transport::request::{BaseUrl, Filled, configured_headers};
use crate::transport::variables::{Placeholder, environment, placeholders};

/// A host or a port from the environment is no secret: noise rules need to find it in links.
pub fn from_base_url(secrets: &mut Secrets, template: &str, base: &BaseUrl) {
    let is_key = |value: &str| looks_like_a_token(value) && !value.contains(['.', ':']);
    let is_secret = |name: &str| {
        variable_sensitivity(name).is_some_and(|it| it < Sensitivity::IfRandom)
            || environment(name).is_ok_and(|it| is_key(&it))
    };
    from_environment(secrets, template, is_secret);
    if let Some(credentials) = basic_credentials(&base.url) {
        secrets.learn("authorization", &credentials, Origin::Given);
    }
}

pub fn from_exchange(secrets: &mut Secrets, observed: &Observed<'_>) {
    if let Attempt::Asked(Asked { sent, .. }) = &observed.outcome {
        // What the config did not give came from a reply, through a variable.
        from_request(secrets, sent, Origin::Brought);
    }
    from_replies(secrets, observed);
}

pub fn from_replies(secrets: &mut Secrets, observed: &Observed<'_>) {
    let Attempt::Asked(Asked { samples, .. }) = &observed.outcome else { return };
    samples.iter().filter_map(|sample| sample.page.as_ref()).for_each(|page| page.learn(secrets));
    samples.iter().for_each(|sample| secrets.learn_effects(&sample.effects));
    let mut first_body = None;
    for reply in samples.iter().filter_map(|sample| sample.reply.as_ref().ok()) {
        for headers in reply.redirects.iter().map(|hop| &hop.headers).chain([&reply.headers]) {
            from_headers(secrets, headers, Origin::Brought);
        }
        if first_body.is_some_and(|first| Arc::ptr_eq(first, &reply.body)) {
            continue;
        }
        first_body.get_or_insert(&reply.body);
        match decode(&reply.body, &reply.content_type()) {
            Decoded::Json(document) => secrets.learn_json(document.root(), Origin::Brought),
            Decoded::Text(text) => secrets.learn("", &text, Origin::Brought),
            Decoded::Binary => {}
        }
    }
}

/// The secrets that the config and the environment put into one route.
pub fn given(route: &Route, config: &CaptureConfig) -> Secrets {
    let mut secrets = Secrets::default();
    let request = unfilled(route, config);
    from_request(&mut secrets, &request, Origin::Given);
    for template in request.headers.values().chain(&request.body).chain([&request.target]) {
        from_environment(&mut secrets, template, |_| true);
    }
    secrets
}

/// The route as the config spells it. A form is the JSON of its fields.
pub fn unfilled(route: &Route, config: &CaptureConfig) -> Filled {
    let body = route.body.as_ref().or(route.fields()).map(Json::to_text);
    Filled {
        target: route.path.clone(),
        headers: configured_headers(route, &config.headers_as(route.user.as_deref())),
        body: body.map(Into::into),
        upload: None,
    }
}

pub fn body_has_secret(request: &Filled) -> bool {
    let mut secrets = Secrets::default();
    secrets.learn_document(request.body.as_deref().unwrap_or_default(), Origin::Given);
    secrets.values().next().is_some()
}

/// The secrets that a refusal of this route may quote as whole values. One that is also the value
/// of an ordinary field, such as the user's name, is left out: its mask would give it away.
pub fn quotable(route: &Route, config: &CaptureConfig) -> Vec<String> {
    let body = unfilled(route, config).body.and_then(|body| Document::from_json(body).ok());
    let fields = body.iter().flat_map(|body| body.root().descendants()).flat_map(|node| node.entries());
    let ordinary: Vec<_> =
        fields.filter(|(name, _)| sensitivity(name).is_none()).map(|(_, value)| value.text()).collect();
    given(route, config).values().filter(|value| !ordinary.contains(value)).map(str::to_owned).collect()
}

fn from_environment(secrets: &mut Secrets, template: &str, is_secret: impl Fn(&str) -> bool) {
    for placeholder in placeholders(template) {
        if let Placeholder::Env(name) = placeholder
            && is_secret(name)
            && let Ok(value) = environment(name)
        {
            let mut found = Secrets::default();
            found.give(&value);
            // The value may be a whole header, such as `Bearer …` or a list of cookies.
            for header in ["authorization", "cookie"] {
                found.learn(header, &value, Origin::Given);
            }
            secrets.extend_from_variable(name, &value, &found);
        }
    }
}

fn from_request(secrets: &mut Secrets, request: &Filled, origin: Origin) {
    secrets.learn("", &request.target, origin);
    from_headers(secrets, &request.headers, origin);
    secrets.learn_document(request.body.as_deref().unwrap_or_default(), origin);
}

fn from_headers(secrets: &mut Secrets, headers: &Headers, origin: Origin) {
    headers.iter().for_each(|(name, value)| secrets.learn(name, value, origin));
}
