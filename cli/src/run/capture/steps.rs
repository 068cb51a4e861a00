//! The requests that exploring makes up, sent one at a time.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result, anyhow};
use samediff_core::document::Json;
use samediff_core::explore::{Answer, Binding, Ending, Request, Values};
use samediff_core::observation::snapshot::{Entry, FailureKind, REFUSED, Snapshot};
use samediff_core::plan::{self, Mail, StepId};

use super::extract::values_of;
use super::observed::{Attempt, Observed, Sample};
use super::{Capture, Session, learn, record};
use crate::config::extraction::Extraction;
use crate::config::routes::Route;
use crate::kept_error::KeptError;
use crate::transport::variables::Variables;

/// Says of a route and its values whether it must not be sent.
pub type Guard<'g> = &'g (dyn Fn(&plan::Route, &Values) -> bool + Sync);

impl<'c> Session<'c> {
    /// A caller whose headers cannot be filled would be left out in silence, so that fails too.
    pub fn log_users_in(&mut self) -> Result<()> {
        let config = self.asker.config;
        config.users.iter().try_for_each(|user| self.asker.log_in(user))?;
        self.learn_from_logins();

        let users = config.users.iter().map(|user| Some(user.name.clone()));
        for user in users.chain(config.users.is_empty().then_some(None)) {
            self.asker.check_headers(&Route { user, path: "/".to_owned(), ..Route::default() })?;
        }
        Ok(())
    }

    /// Returns whether the user has a login, and that worked.
    pub fn log_in_again(&mut self, name: &str) -> bool {
        let user = self.asker.config.user(Some(name)).filter(|user| !user.login.is_empty());
        let is_in = user.is_some_and(|user| self.asker.log_in_again(user));
        self.learn_from_logins();
        is_in
    }

    pub fn step(&mut self, request: &Request, forbids: Guard<'_>) -> Answer {
        let mut variables =
            Variables::from_iter(request.values.iter().map(|(name, it)| (name.clone(), Ok(it.clone()))));
        variables.extend(
            request
                .bindings
                .iter()
                .map(|binding| (binding.variable.clone(), self.value_of(binding).map_err(KeptError::new))),
        );
        let values = Values::from_iter(
            variables.iter().filter_map(|(name, it)| Some((name.clone(), it.clone().ok()?))),
        );

        // This side's replies may lead where the other's did not.
        let route = match Route::try_from(&request.route) {
            Ok(_) if forbids(&request.route, &values) => Err(anyhow!("it is excluded")),
            route => route,
        };
        let mut observed = match route {
            Ok(route) => self.asker.observe(Cow::Owned(route), &variables),
            Err(reason) => {
                let route = Route {
                    name: request.route.name.clone(),
                    path: request.route.path.clone(),
                    ..Route::default()
                };
                Observed { route: Cow::Owned(route), outcome: Attempt::Unsent(reason.into()) }
            }
        };
        let answer = match &observed.outcome {
            Attempt::Asked(asked) => answer(asked.samples.last().unwrap_or(&asked.samples[0]), values),
            _ => Answer::default(),
        };
        if let Some(id) = request.id {
            self.asker.spool.take(&mut observed);
            self.steps.insert(id, observed);
        }
        answer
    }

    /// For a closer look at a few steps. Only their own secrets and those of the routes are masked, so it must not be saved.
    pub fn record_steps(&mut self, ids: &[StepId]) -> Snapshot<'static> {
        let mut secrets = self.secrets.clone();
        for id in ids {
            if let Some(step) = self.steps.get_mut(id) {
                self.asker.spool.lend(step, |step| learn::from_replies(&mut secrets, step));
            }
        }
        let (given, masker) = (self.given.masker(), secrets.tagging_masker(&self.settings.key));
        let mut entry = |id: &StepId| match self.steps.get_mut(id) {
            Some(step) => {
                self.asker.spool.lend(step, |step| record::entry(step, self.asker.config, &given, &masker))
            }
            None => Entry { error: Some("it was not sent".to_owned()), unsent: true, ..Entry::default() },
        };
        let routes = ids.iter().map(&mut entry).collect();
        Snapshot { routes, ..self.empty_snapshot(&masker) }
    }

    /// All steps, masked with all that was learned.
    pub fn capture_steps(&mut self) -> Capture {
        self.learn_from_steps();
        self.observed = std::mem::take(&mut self.steps).into_values().collect();
        self.capture()
    }

    /// What was made up is no secret, whatever its field is called. What the replies brought may be.
    pub fn learn_from_steps(&mut self) {
        for step in self.steps.values_mut() {
            self.asker.spool.lend(step, |step| learn::from_replies(&mut self.secrets, step));
        }
    }

    fn value_of(&mut self, Binding { step, extraction, .. }: &Binding) -> Result<Json> {
        let source = self.steps.get_mut(step).context("the step that gives it was not sent")?;
        let extraction = Extraction::try_from(serde_json::Value::from(extraction.as_str()))?;
        Ok(self.asker.spool.lend(source, |source| values_of(source, [&extraction].into_iter()).remove(0))?)
    }
}

fn answer(sample: &Sample, values: Values) -> Answer {
    let mut hasher = DefaultHasher::new();
    if !sample.effects.is_empty() {
        Json::of(&sample.effects).as_str().hash(&mut hasher);
    }
    let (ending, headers, body) = match &sample.reply {
        Ok(reply) => (
            Ending::Status(reply.status),
            reply.headers.clone(),
            String::from_utf8_lossy(&reply.body).into_owned(),
        ),
        Err(error) if FailureKind::of(error) == FailureKind::Timeout => {
            (Ending::TimedOut, Default::default(), String::new())
        }
        Err(error) => (
            if &**error == REFUSED { Ending::Refused } else { Ending::Closed },
            Default::default(),
            String::new(),
        ),
    };
    sample
        .reply
        .as_ref()
        .ok()
        .map(|reply| &reply.body)
        .filter(|bytes| ***bytes != body.as_bytes())
        .hash(&mut hasher);
    Answer {
        ending,
        headers,
        body,
        rest: hasher.finish(),
        mails: Mail::among(&sample.effects),
        values,
        trace: None,
    }
}
