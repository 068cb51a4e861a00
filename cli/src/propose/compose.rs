//! What a compose file can start, and what of it lies outside a compose project.

use samediff_core::document::Node;

use super::sources::Project;

const STEMS: [&str; 2] = ["compose", "docker-compose"];

/// Each start is a project of its own. Compose would still share published ports, the names of containers and built
/// images, and volumes that have a `name` or are `external`, so those of the ref at hand are defined anew. `run` is in
/// the background so that a signal leads to `down` at once.
const COMMAND: &str = r#"export COMPOSE_PROJECT_NAME=samediff-$PORT
docker compose config > .samediff-compose.yml || exit
services=$(docker compose config --services) && volumes=$(docker compose config --volumes) || exit
{
  echo 'services:'
  for name in $services; do
    image=
    case $name in {images}esac
    echo "  '$name': {ports: !reset [], container_name: !reset null$image}"
  done
  [ -z "$volumes" ] || echo 'volumes:'
  for name in $volumes; do echo "  '$name': !override {name: samediff-$PORT-$name}"; done
} > .samediff-own.yml || exit
export COMPOSE_PATH_SEPARATOR=: COMPOSE_FILE=.samediff-compose.yml:.samediff-own.yml
trap 'trap "" TERM INT; SAMEDIFF_CLEANUP=1 docker compose down -v -t 0 --remove-orphans --rmi local' EXIT
trap exit TERM INT
docker compose run --build --rm -T --publish 127.0.0.1:$PORT:{port} {entry} &
wait $!"#;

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
    image_users: Vec<ImageUser>,
}

/// A service whose `image` is built from the project, by itself or by another.
struct ImageUser {
    name: String,
    builder: String,
}

pub struct Service {
    pub name: String,
    /// Inside its container.
    port: u16,
}

impl Compose {
    pub fn command(&self, service: &Service) -> String {
        let quoted = |name: &String| super::sources::quoted(std::slice::from_ref(name));
        let mut images = String::new();
        for ImageUser { name, builder } in &self.image_users {
            // The name that compose gives an image by itself is the only one that `down` removes.
            let image =
                if name == builder { "!reset null".to_owned() } else { format!("samediff-$PORT-{builder}") };
            images += &format!("{}) image=\", image: {image}\";; ", quoted(name));
        }
        let command = COMMAND.replace("{port}", &service.port.to_string());
        command.replace("{images}", &images).replace("{entry}", &quoted(&service.name))
    }

    pub fn find(project: Project<'_>) -> Option<Self> {
        let present = |infix: &'static str| {
            let names = STEMS
                .into_iter()
                .flat_map(move |stem| ["yaml", "yml"].map(|end| format!("{stem}{infix}.{end}")));
            names.filter(|name| project.has(name))
        };
        let file = present("").next()?;
        let mut compose = project.tree(&file, |root| {
            let services = root.get("services")?.entries();
            let own = services.clone().find_map(|(name, service)| built_service(name, service));
            let others = services.filter(|(_, service)| service.get("build").is_none());
            let others = others.map(|(name, _)| name.to_owned()).collect();
            Some(Self { file: file.clone(), own, others, ..Self::default() })
        })?;
        for file in [file].into_iter().chain(present(".override")) {
            project.tree(&file, |root| {
                compose.shared_volumes.extend(shared(root, "volumes"));
                compose.outside.extend(shared(root, "networks").map(|name| format!("the network {name}")));
                compose.image_users.extend(image_users(root));
                for (name, service) in members(root, "services") {
                    if service.get("network_mode").is_some_and(|mode| mode.text() == "host") {
                        compose.outside.push(format!("the host's network, through {name},"));
                    }
                }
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

fn image_users(root: Node<'_>) -> Vec<ImageUser> {
    let is_word = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let mut users = Vec::new();
    for (name, service) in members(root, "services") {
        let Some(image) = service.get("image").map(Node::text) else { continue };
        let builds_it = |(_, other): &(&str, Node<'_>)| {
            other.get("build").and(other.get("image")).map(Node::text) == Some(image)
        };
        let builder = [(name, service)].into_iter().chain(members(root, "services")).find(builds_it);
        if let Some((builder, _)) = builder.filter(|(builder, _)| is_word(builder)) {
            users.push(ImageUser { name: name.to_owned(), builder: builder.to_owned() });
        }
    }
    users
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
