//! Giving a service a database server of its own.

use super::engines::{Engine, PORT};
use super::service::Service;
use super::settings::Settings;
use super::stacks::Framework;

/// Stores for which `init` has no companion.
#[rustfmt::skip]
const OTHER_DRIVERS: [&str; 9] = [
    "redis", "ioredis", "django-redis", "mongodb", "mongoose", "pymongo", "mongoid", "spring-boot-starter-data-redis",
    "spring-boot-starter-data-mongodb",
];

impl Service {
    pub fn take_database(&mut self, settings: &Settings<'_>) {
        if let Some(driver) = settings.depends_on(&OTHER_DRIVERS) {
            self.notes.push(format!("warning: it depends on {driver}. Add a companion for that store, or a run may write to yours."));
        }
        let Some(engine) = Engine::find(settings, self.framework) else { return };
        self.database = Some(engine);
        self.notes.push(format!(
            "Each start gets an empty {} of its own. That needs {}.",
            engine.name, engine.programs
        ));

        let mut names = Vec::from_iter(
            engine.variables.iter().copied().chain(settings.variables.iter().map(String::as_str)),
        );
        // A host alone leads to the usual port, where the user's own server listens.
        let takes_port =
            |name: &String| engine.value(name, settings).is_some_and(|value| value.contains(PORT));
        let reads_port = settings.variables.iter().any(takes_port);
        let is_led_away = match self.framework {
            Some(Framework::Django) => {
                self.overrides.extend([
                    "for database in DATABASES.values():".to_owned(),
                    "    if \"sqlite\" not in database[\"ENGINE\"]:".to_owned(),
                    format!(
                        "        database.update(HOST=\"127.0.0.1\", PORT=os.environ[\"DB_PORT\"], NAME=\"{0}\", USER=\"{0}\", OPTIONS={{}})",
                        engine.owner
                    ),
                ]);
                names.push("DB_PORT");
                true
            }
            Some(Framework::Spring) => {
                names.extend(["SPRING_DATASOURCE_URL", "SPRING_DATASOURCE_USERNAME"]);
                for (tool, variable) in
                    [("flyway", "SPRING_FLYWAY_URL"), ("liquibase", "SPRING_LIQUIBASE_URL")]
                {
                    if settings.spring(&format!("spring.{tool}.url")).is_some() {
                        self.env.insert(variable.to_owned(), engine.url_for(settings));
                    }
                }
                !settings.code.contains("r2dbc") && !settings.code.contains("DataSourceBuilder")
            }
            Some(Framework::Rails) => follows_database_url(&settings.project.text("config/database.yml")),
            None => reads_port || !engine.signs_of_address.iter().any(|sign| settings.code.contains(sign)),
        };

        for name in names.into_iter().chain(["DATABASE_URL"]) {
            self.env.extend(engine.value(name, settings).map(|value| (name.to_owned(), value)));
        }
        if !is_led_away {
            self.leave_out("its files may fix the address of your own database");
        } else if self.migrate.is_none() && self.framework.is_none() {
            self.notes
                .push("If it does not make its own tables, put your migration before `command`.".to_owned());
        }
    }
}

/// Rails gives `DATABASE_URL` to the first database only, and not to one that has a `url`.
fn follows_database_url(file: &str) -> bool {
    let mut section = "";
    for line in file.lines().filter(|line| !line.trim_start().starts_with('#')) {
        if line.starts_with(|c: char| c.is_ascii_alphabetic()) {
            section = line;
        } else if !["test:", "production:", "staging:"].iter().any(|other| section.starts_with(other)) {
            let has_own_url = line.trim_start().starts_with("url:") && !line.contains("DATABASE_URL");
            let has_several = line.starts_with("    ") && line.trim_start().starts_with("database:");
            if has_own_url || has_several {
                return false;
            }
        }
    }
    true
}
