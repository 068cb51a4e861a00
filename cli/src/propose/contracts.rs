//! The route at which a framework serves its contract. A wrong route fails a run, while exploring needs none, so there
//! is no guess where the source computes it.

use super::settings::Settings;
use super::sources::captures;

/// With the dependency that serves it.
pub fn served(settings: &Settings<'_>) -> Option<(&'static str, String)> {
    type Finder = fn(&Settings<'_>) -> Option<String>;
    let finders: [(&str, Finder); 8] = [
        ("fastapi", |it| option(it, "openapi_url=", "/openapi.json")),
        ("apiflask", |it| option(it, "spec_path=", "/openapi.json")),
        ("litestar", |it| (!it.code.contains("OpenAPIConfig(")).then(|| "/schema/openapi.json".to_owned())),
        ("drf-spectacular", |it| django_route(it, "SpectacularAPIView")),
        ("django-ninja", |it| {
            Some(
                django_route(it, r"[a-z_0-9]*api[a-z_0-9]*\.urls")?
                    + &option(it, "openapi_url=", "/openapi.json")?,
            )
        }),
        ("@nestjs/swagger", nest_route),
        ("@fastify/swagger-ui", |it| Some(option(it, "routePrefix:", "/documentation")? + "/json")),
        ("springdoc-openapi", spring_route),
    ];
    let (dependency, route) = finders.into_iter().find_map(|(dependency, find)| {
        let is_used = settings.dependencies.iter().any(|name| name.starts_with(dependency));
        Some((dependency, is_used.then(|| find(settings))??))
    })?;
    Some((dependency, format!("/{}", route.trim_start_matches('/').replace("//", "/"))))
}

/// The literal text that follows `name` in the source, or `default` where the name is not there.
fn option(settings: &Settings<'_>, name: &str, default: &str) -> Option<String> {
    let Some((_, rest)) = settings.code.split_once(name) else { return Some(default.to_owned()) };
    let literal = *captures(r#"^[[:space:]]*f?["']([^"']+)["'][[:space:]]*[,)}]"#, rest).first()?;
    let Some(template) = literal.strip_prefix('{') else {
        return (!literal.contains('{')).then(|| literal.to_owned());
    };

    // As in `f"{settings.PREFIX}/openapi.json"`.
    let (variable, end) = template.split_once('}')?;
    let constant = regex::escape(variable.rsplit('.').next()?);
    let start =
        *captures(&format!(r#"(?m)^ *{constant}(?:: str)? = ["']([^"']*)["']"#), &settings.code).first()?;
    Some(format!("{start}{end}"))
}

/// Only the root's routes have no prefix.
fn django_route(settings: &Settings<'_>, view: &str) -> Option<String> {
    let module = *captures(r#"ROOT_URLCONF *= *["']([^"']+)"#, &settings.code).first()?;
    let routes = settings.project.text(&format!("{}.py", module.replace('.', "/")));
    let pattern = format!(r#"[ \[]path\([[:space:]]*["']([^"'<]*)["'],[[:space:]]*{view}"#);
    Some((*captures(&pattern, &routes).first()?).to_owned())
}

fn nest_route(settings: &Settings<'_>) -> Option<String> {
    let page = *captures(r#"SwaggerModule\.setup\([[:space:]]*["']([^"']+)["'],"#, &settings.code).first()?;
    if settings.code.contains("useGlobalPrefix") {
        return None;
    }
    option(settings, "jsonDocumentUrl:", &format!("{}-json", page.trim_end_matches('/')))
}

fn spring_route(settings: &Settings<'_>) -> Option<String> {
    if settings.spring("springdoc.api-docs.enabled").as_deref() == Some("false") {
        return None;
    }
    let prefix = settings.spring("server.servlet.context-path").unwrap_or_default();
    let route = settings.spring("springdoc.api-docs.path").unwrap_or_else(|| "/v3/api-docs".to_owned());
    Some(prefix + &route).filter(|route| !route.contains('$'))
}
