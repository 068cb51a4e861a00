//! Pointing a service's mail at an `smtp` upstream.

use super::service::Service;
use super::settings::Settings;
use super::stacks::Framework;

const PORT: &str = "{{upstreams.mail.port}}";
/// A variable is about mail if its name has one of these words.
const SUBJECTS: [&str; 4] = ["SMTP", "MAIL", "EMAIL", "MAILER"];
const SIGNS_OF_MAIL: [&str; 6] =
    ["smtplib", "nodemailer", "net/smtp", "smtp_settings", "flask_mail", "lettre::"];

impl Service {
    pub fn take_mail(&mut self, settings: &Settings<'_>) {
        let mut env =
            Vec::from_iter(settings.variables.iter().filter_map(|name| Some((name.as_str(), value(name)?))));
        match self.framework {
            Some(Framework::Django)
                if ["django.core.mail", "EMAIL_HOST", "EMAIL_BACKEND"]
                    .iter()
                    .any(|it| settings.code.contains(it)) =>
            {
                self.overrides.extend(
                    [
                        "EMAIL_BACKEND = \"django.core.mail.backends.smtp.EmailBackend\"",
                        "EMAIL_HOST, EMAIL_PORT = \"127.0.0.1\", int(os.environ[\"EMAIL_PORT\"])",
                        "EMAIL_USE_TLS = EMAIL_USE_SSL = False",
                    ]
                    .map(str::to_owned),
                );
                env.push(("EMAIL_PORT", PORT.to_owned()));
            }
            Some(Framework::Rails)
                if [".deliver_", "smtp_settings"].iter().any(|it| settings.code.contains(it)) =>
            {
                self.overrides.extend(
                    [
                        "ActiveSupport.on_load(:action_mailer) do",
                        "  self.delivery_method = :smtp",
                        "  self.smtp_settings = {address: \"127.0.0.1\", port: ENV[\"SMTP_PORT\"].to_i}",
                        "end",
                    ]
                    .map(str::to_owned),
                );
                env.push(("SMTP_PORT", PORT.to_owned()));
            }
            Some(Framework::Spring) if settings.depends_on(&["spring-boot-starter-mail"]).is_some() => {
                env.extend([
                    ("SPRING_MAIL_HOST", "127.0.0.1".to_owned()),
                    ("SPRING_MAIL_PORT", PORT.to_owned()),
                ]);
            }
            _ if env.iter().any(|(_, value)| value == "127.0.0.1" || value.starts_with("smtp:")) => {}
            // A port alone would lead to the real host.
            _ => env.clear(),
        }

        self.has_mail = env.iter().any(|(_, value)| value.contains(PORT));
        if self.has_mail {
            self.env.extend(env.into_iter().map(|(name, value)| (name.to_owned(), value)));
            self.notes
                .push("Its mail goes to an `smtp` upstream, where it is compared and never sent.".to_owned());
        } else if SIGNS_OF_MAIL.iter().any(|sign| settings.code.contains(sign)) {
            self.notes.push(
                "warning: it sends mail, and no variable gives the host and port. A run may send real mail until you point it at an `smtp` upstream."
                    .to_owned(),
            );
        }
    }
}

/// What a variable must hold to lead to the upstream.
fn value(variable: &str) -> Option<String> {
    let words = Vec::from_iter(variable.split('_'));
    let (last, subject) = words.split_last()?;
    // Not `EMAIL_LOGO_URL`.
    if !SUBJECTS.contains(subject.iter().rfind(|word| !["USE", "SERVER"].contains(word))?) {
        return None;
    }
    Some(match *last {
        "URL" | "DSN" => format!("smtp://127.0.0.1:{PORT}"),
        "HOST" | "HOSTNAME" | "SERVER" => "127.0.0.1".to_owned(),
        "ADDRESS" if subject.contains(&"SMTP") => "127.0.0.1".to_owned(),
        "PORT" => PORT.to_owned(),
        "TLS" | "SSL" | "SECURE" | "STARTTLS" => "false".to_owned(),
        _ => return None,
    })
}
