//! A config's routes and users in the form that core shows to a reviewer, which holds no secret.

use std::collections::BTreeSet;

use samediff_core::document::{Document, Json};
use samediff_core::observation::secrets::Masker;
use samediff_core::plan::{Route, Standalone};

use crate::config::capture::CaptureConfig;
use crate::config::routes::{self};
use crate::config::users::User;
use crate::transport::request::configured_headers;

const MASK: &str = "[secret:text]";

pub fn standalone(routes: &[Route], config: &CaptureConfig, masker: &Masker) -> Standalone {
    let routes = Vec::from_iter(routes.iter().map(|route| without_secrets(route.clone(), masker)));
    let (mut requests, mut logged_in) = (Vec::new(), BTreeSet::new());
    for route in &routes {
        let user = config.user(route.user.as_deref());
        let login = user
            .filter(|user| logged_in.insert(&user.name))
            .into_iter()
            .flat_map(|user| user.login.iter().map(|login| planned(&user.login_route(login), config)));
        let mut own = route.clone();
        let shared = configured_headers(&routes::Route::default(), &config.headers_as(route.user.as_deref()));
        let is_left = |name: &String| !route.headers.keys().any(|own| own.eq_ignore_ascii_case(name));
        own.headers.extend(shared.into_iter().filter(|(name, _)| {
            is_left(name)
                && (route.form.as_ref().or(route.multipart.as_ref()).is_none() || name != "content-type")
        }));

        let keeps_cookies =
            user.map_or(config.cookies && route.user.is_none(), |user| !user.login.is_empty());
        for request in login.chain([own]) {
            let request = without_secrets(Route { user: route.user.clone(), ..request }, masker);
            let jar = keeps_cookies.then(|| route.user.clone().unwrap_or_else(|| "shared".to_owned()));
            requests.push(Route { user: jar, ..with_own_variables(request, user) });
        }
    }
    Standalone { routes, requests }
}

/// A configured route with all its headers.
pub fn planned(route: &routes::Route, config: &CaptureConfig) -> Route {
    Route {
        method: route.method.0.to_string(),
        path: route.path.clone(),
        headers: configured_headers(route, &config.headers_as(route.user.as_deref())),
        body: route.body.clone(),
        base64: route.base64.clone(),
        form: route.form.clone(),
        multipart: route.multipart.clone(),
        extract: route
            .extract
            .iter()
            .map(|(name, extraction)| (name.clone(), extraction.clone().into()))
            .collect(),
        ..Route::default()
    }
}

/// A secret that the config spells out becomes a variable, named after its user and its field.
pub fn without_secrets(route: Route, masker: &Masker) -> Route {
    let prefix = route.user.as_ref().map(|user| format!("{user}_")).unwrap_or_default();
    let hide = |name: &str, text: &str| {
        let variable =
            format!("{prefix}{name}").to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        masker.field(name, text).replace(MASK, &format!("{{{{env.{variable}}}}}"))
    };
    let in_json = |json: &Json| {
        let document = Document::from_json(json.as_str()).ok()?;
        Some(document.root().to_json_replacing(|name, node| {
            Some(hide(name.unwrap_or("secret"), node.text())).filter(|hidden| hidden != node.text())
        }))
    };
    Route {
        path: hide("in_path", &route.path),
        headers: route.headers.iter().map(|(name, value)| (name.clone(), hide(name, value))).collect(),
        body: route.body.as_ref().and_then(in_json),
        form: route.form.as_ref().and_then(in_json),
        multipart: route.multipart.as_ref().and_then(in_json),
        ..route
    }
}

/// Two users' logins may extract the same name, and a shell has one set of variables.
fn with_own_variables(mut request: Route, user: Option<&User>) -> Route {
    let Some(user) = user else { return request };
    for name in user.login.iter().flat_map(|login| login.extract.keys()) {
        let own = format!("{}_{name}", user.name);
        let rename =
            |text: &str| text.replace(&format!("{{{{vars.{name}}}}}"), &format!("{{{{vars.{own}}}}}"));
        request.headers.values_mut().chain([&mut request.path]).for_each(|text| *text = rename(text));
        for json in request.body.iter_mut().chain(&mut request.form) {
            *json = serde_json::from_str(&rename(json.as_str())).unwrap_or_else(|_| json.clone());
        }
        if let Some(extraction) = request.extract.remove(name) {
            request.extract.insert(own, extraction);
        }
    }
    request
}
