//! What a compose file can start, and what of it lies outside a compose project.

use samediff_core::document::Node;

use super::sources::Sources;

const STEMS: [&str; 2] = ["compose", "docker-compose"];

/// Each start is a project of its own, whose volumes go when it ends. Compose shares a volume that has a `name` or is
/// `external` between projects, so every volume of the ref at hand is defined anew before anything is started.
const COMMAND: &str = "export COMPOSE_PROJECT_NAME=samediff-$PORT; \
    docker compose config > .samediff-compose.yml && volumes=$(docker compose config --volumes) || exit; \
    own=; for name in $volumes; do own=\"$own '$name': !override {name: samediff-$PORT-$name},\"; done; \
    echo \"volumes: {$own}\" > .samediff-volumes.yml || exit; \
    export COMPOSE_PATH_SEPARATOR=: COMPOSE_FILE=.samediff-compose.yml:.samediff-volumes.yml; \
    trap 'docker compose down -v -t 0' EXIT; trap : TERM; \
    docker compose run --build --rm --publish 127.0.0.1:$PORT:{port} {entry}";

#[derive(Default)]
pub struct Compose {
    pub file: String,
    /// The service that is built from the project.
    pub own: Option<Service>,
    /// The names of the others.
    pub others: Vec<String>,
    /// Volumes that other projects use too. A start gets empty ones in their place.
    pub shared_volumes: Vec<String>,
    /// Host folders and networks through which a start would reach the user's own data.
    pub outside: Vec<String>,
}

pub struct Service {
    pub name: String,
    /// Inside its container.
    port: u16,
}

impl Service {
    pub fn command(&self) -> String {
        let name = super::quoted(std::slice::from_ref(&self.name));
        COMMAND.replace("{port}", &self.port.to_string()).replace("{entry}", &name)
    }
}

impl Compose {
    pub fn find(sources: &Sources) -> Option<Self> {
        let present = |infix: &'static str| {
            let names = STEMS
                .into_iter()
                .flat_map(move |stem| ["yaml", "yml"].map(|end| format!("{stem}{infix}.{end}")));
            names.filter(|name| sources.has(name))
        };
        let file = present("").next()?;
        let mut compose = sources.tree(&file, |root| {
            let services = root.get("services")?.entries();
            let own = services.clone().find_map(|(name, service)| built_service(name, service));
            let others = services.filter(|(_, service)| service.get("build").is_none());
            let others = others.map(|(name, _)| name.to_owned()).collect();
            Some(Self { file: file.clone(), own, others, ..Self::default() })
        })?;
        for file in [file].into_iter().chain(present(".override")) {
            sources.tree(&file, |root| {
                compose.shared_volumes.extend(shared(root, "volumes"));
                compose.outside.extend(shared(root, "networks").map(|name| format!("the network {name}")));
                let mounts = members(root, "services").filter_map(|(_, service)| service.get("volumes"));
                compose.outside.extend(mounts.flat_map(Node::items).filter_map(written_host_path));
                Some(())
            });
        }
        Some(compose)
    }
}

fn members<'d>(root: Node<'d>, key: &str) -> impl Iterator<Item = (&'d str, Node<'d>)> + use<'d> {
    root.get(key).into_iter().flat_map(Node::entries)
}

fn built_service(name: &str, service: Node<'_>) -> Option<Service> {
    let port = service.get("build").and(service.get("ports").or(service.get("expose")))?.items().next()?;
    let port = port.get("target").unwrap_or(port).text().rsplit(':').next()?.split('/').next()?;
    Some(Service { name: name.to_owned(), port: port.parse().ok()? })
}

/// The names of the volumes or networks before which compose puts no project's name.
fn shared<'d>(root: Node<'d>, key: &str) -> impl Iterator<Item = String> + use<'d> {
    members(root, key).filter_map(|(key, definition)| {
        let external = definition.get("external").filter(|external| external.text() != "false");
        let name = definition.get("name").or_else(|| external?.get("name"));
        name.map(Node::text).or(external.map(|_| key)).map(str::to_owned)
    })
}

/// The source of a mount, if it may be written and may lie outside the worktree.
fn written_host_path(mount: Node<'_>) -> Option<String> {
    let (source, is_read_only) = match mount.as_str() {
        Some(short) => {
            (short.split_once(':')?.0, short.rsplit(':').next()?.split(',').any(|mode| mode == "ro"))
        }
        None => (mount.get("source")?.text(), mount.get("read_only").is_some_and(|it| it.text() == "true")),
    };
    let is_outside = source.starts_with(['/', '~', '$']) || source.split('/').any(|step| step == "..");
    (is_outside && !is_read_only).then(|| source.to_owned())
}
