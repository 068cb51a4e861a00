//! The requests that exploring makes up, sent one at a time.

use std::borrow::Cow;

use samediff_core::observation::secrets::Secrets;
use samediff_core::plan::explore::{Answer, Values};

use super::ask::{Observed, Outcome};
use super::extract::extracted;
use super::{Session, Settings, Site, learn};
use crate::config::routes::{CaptureConfig, Route};

impl<'c> Session<'c> {
    /// Asks the config's routes for what they leave behind, and logs every user in. Neither is recorded.
    pub fn ready_for_steps(
        config: &'c CaptureConfig,
        site: &Site,
        secrets: Secrets,
        settings: &'c Settings,
    ) -> Result<Self, String> {
        let mut session =
            Self::open(config, site, secrets, settings).map_err(|error| format!("{error:#}"))?;
        session.ask_routes();
        session.observed.clear();
        config.users.iter().try_for_each(|user| session.asker.log_in(user))?;

        // A caller whose headers cannot be filled would be left out in silence.
        let users = config.users.iter().map(|user| Some(user.name.clone()));
        for user in users.chain(config.users.is_empty().then_some(None)) {
            let route = Route { user, path: "/".to_owned(), ..Route::default() };
            session.asker.check_headers(&route)?;
        }
        Ok(session)
    }

    pub fn step(&mut self, route: &samediff_core::plan::Route, values: &Values) -> Answer {
        let observed = self.send(route, values);
        // What was made up is no secret, whatever its field is called.
        learn::from_replies(&mut self.secrets, &observed);
        let found = extracted(&observed).into_iter().filter_map(|(name, value)| Some((name, value.ok()?)));
        let answer = match observed.reply() {
            Err(_) => Answer { is_lost: matches!(observed.outcome, Outcome::Asked(_)), ..Answer::default() },
            Ok(reply) => Answer {
                status: Some(reply.status),
                is_lost: false,
                headers: reply.headers.clone(),
                body: String::from_utf8_lossy(&reply.body).into_owned(),
                extracted: found.collect(),
            },
        };
        self.observed.push(observed);
        answer
    }

    pub fn peek(&self, route: &samediff_core::plan::Route) -> Option<u16> {
        self.send(route, &Values::new()).reply().ok().map(|reply| reply.status)
    }

    fn send(&self, planned: &samediff_core::plan::Route, values: &Values) -> Observed<'c> {
        match Route::try_from(planned) {
            Ok(route) => {
                let variables =
                    values.iter().map(|(name, value)| (name.clone(), Ok(value.clone()))).collect();
                self.asker.observe(Cow::Owned(route), &variables)
            }
            Err(error) => {
                let route =
                    Route { name: planned.name.clone(), path: planned.path.clone(), ..Route::default() };
                Observed { route: Cow::Owned(route), outcome: Outcome::Unsent(error.to_string()) }
            }
        }
    }
}
