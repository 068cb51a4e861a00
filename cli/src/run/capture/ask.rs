//! The order of a capture: samples of a route in a row, and neighbouring reads side by side.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use hyper::header::{HeaderName, HeaderValue};
use jiff::Timestamp;

use super::extract::extracted;
use super::observed::{Asked, Attempt, Observed, Sample};
use super::spool::Spool;
use super::{Settings, Site, learn, until};
use crate::config::capture::CaptureConfig;
use crate::config::routes::Route;
use crate::config::users::User;
use crate::kept_error::KeptError;
use crate::parallel;
use crate::timing::{self, Activity};
use crate::transport::browser::{Browser, Visit};
use crate::transport::client::{Client, Outgoing};
use crate::transport::cookies::Jar;
use crate::transport::request::{BaseUrl, Filled};
use crate::transport::variables::{Filler, Variables};

const TOO_MANY_REQUESTS: u16 = 429;

/// What a user has gathered.
#[derive(Default)]
struct Wallet {
    jar: Jar,
    variables: Variables,
}

pub struct Asker<'c> {
    pub config: &'c CaptureConfig,
    pub base: BaseUrl,
    pub site: Site,
    settings: &'c Settings,
    client: Client,
    browser: Browser,
    pub spool: Spool,
    /// Of the routes that name no user.
    shared: Wallet,
    /// For each user whose login was tried: what it has, or why that failed.
    wallets: BTreeMap<&'c str, Result<Wallet, KeptError>>,
    /// These are not recorded, but their secrets may be echoed.
    pub logins: Vec<Observed<'c>>,
}

impl<'c> Asker<'c> {
    pub fn new(
        config: &'c CaptureConfig,
        base: BaseUrl,
        site: Site,
        settings: &'c Settings,
    ) -> anyhow::Result<Self> {
        let client = Client::new(config.client_certificate.as_ref().map(|files| files.read()).transpose()?)?;
        let (browser, spool, shared, wallets, logins) = Default::default();
        Ok(Self { config, base, site, settings, client, browser, spool, shared, wallets, logins })
    }

    pub fn ask_all(&mut self, after_each: &(dyn Fn() + Sync)) -> Vec<Observed<'c>> {
        let config = self.config;
        // With a jar, any read may set a cookie that the next one needs.
        let is_independent = |route: &Route| {
            (route.is_read() || route.is_skipped())
                && route.extract.is_empty()
                && !config.cookies
                && route.user.is_none()
        };
        let mut observed = Vec::with_capacity(config.routes.len());
        for batch in config.routes.chunk_by(|first, second| is_independent(first) && is_independent(second)) {
            if let Some(user) = config.user(batch[0].user.as_deref()) {
                // A failure is told by each route that it keeps from being sent.
                _ = self.log_in(user);
            }
            let ask = |route| {
                let mut route = self.observe(Cow::Borrowed(route), &Variables::new());
                after_each();
                let variables = extracted(&route);
                self.spool.take(&mut route);
                (route, variables)
            };
            for (route, variables) in parallel::map(batch, self.settings.jobs, ask) {
                self.shared.variables.extend(variables);
                observed.push(route);
            }
        }
        observed
    }

    /// Does nothing for a user who has been logged in.
    pub fn log_in(&mut self, user: &'c User) -> Result<()> {
        if !self.wallets.contains_key(user.name.as_str()) {
            let wallet = self
                .new_wallet(user)
                .map_err(|fault| anyhow!("the login of `{}` failed: {fault}", user.name));
            self.wallets.insert(&user.name, wallet.map_err(KeptError::new));
        }
        self.wallets[user.name.as_str()].as_ref().map(drop).map_err(|error| error.clone().into())
    }

    /// The user keeps what it had if that fails.
    #[cfg(unix)]
    pub fn log_in_again(&mut self, user: &'c User) -> bool {
        self.new_wallet(user).map(|wallet| self.wallets.insert(&user.name, Ok(wallet))).is_ok()
    }

    fn new_wallet(&mut self, user: &User) -> Result<Wallet> {
        let mut wallet = Wallet::default();
        for route in &user.login {
            let route = Route { repeat: route.repeat.or(Some(NonZeroU32::MIN)), ..user.login_route(route) };
            let known = self.shared.variables.clone().into_iter().chain(wallet.variables.clone()).collect();
            let outcome = self
                .ask(&route, &known, Some(&wallet.jar))
                .map_err(KeptError::new)
                .map_or_else(Attempt::Unsent, Attempt::Asked);
            let observed = Observed { route: Cow::Owned(route), outcome };
            let (label, expected, variables) =
                (observed.route.label(), &observed.route.expect.0, extracted(&observed));
            let fault = match observed.reply().map(|reply| reply.status) {
                Err(error) => Some(anyhow!("{label}: {error}")),
                Ok(status) if expected.contains(&status) || (expected.is_empty() && status < 400) => {
                    variables.values().find_map(|value| value.clone().err()).map(Into::into)
                }
                Ok(status) => Some(anyhow!("{label} answered {status}")),
            };
            self.logins.push(observed);
            wallet.variables.extend(variables);
            fault.map_or(Ok(()), Err)?;
        }
        Ok(wallet)
    }

    /// `own` are variables for this route alone.
    pub fn observe(&self, route: Cow<'c, Route>, own: &Variables) -> Observed<'c> {
        let outcome = match route.is_skipped() {
            true => Attempt::Skipped,
            false => self
                .belongings(&route, own)
                .and_then(|(variables, jar)| self.ask(&route, &variables, jar))
                .map_err(KeptError::new)
                .map_or_else(Attempt::Unsent, Attempt::Asked),
        };
        self.settings.progress.inc(1);
        Observed { route, outcome }
    }

    /// Says which variable a route's headers lack, if any, and sends nothing.
    #[cfg(unix)]
    pub fn check_headers(&self, route: &Route) -> Result<()> {
        let (variables, _) = self.belongings(route, &Variables::new())?;
        let filler = Filler { variables: &variables, ..Filler::of(&self.site.environment) };
        Filled::new(route, &self.config.headers_as(route.user.as_deref()), filler).map(drop)
    }

    /// The variables and the cookies that a route's user has.
    fn belongings(&self, route: &Route, own: &Variables) -> Result<(Cow<'_, Variables>, Option<&Jar>)> {
        let wallet = route.user.as_deref().and_then(|name| self.wallets.get(name));
        let wallet = wallet.map(|wallet| wallet.as_ref().map_err(KeptError::clone)).transpose()?;
        let shared_jar = (self.config.cookies && route.user.is_none()).then_some(&self.shared.jar);
        let mut variables = Cow::Borrowed(&self.shared.variables);
        for (name, value) in wallet.into_iter().flat_map(|wallet| &wallet.variables).chain(own) {
            variables.to_mut().insert(name.clone(), value.clone());
        }
        Ok((variables, wallet.map(|wallet| &wallet.jar).or(shared_jar)))
    }

    fn ask(&self, route: &Route, variables: &Variables, jar: Option<&Jar>) -> Result<Asked> {
        let headers = self.config.headers_as(route.user.as_deref());
        let environment = &self.site.environment;
        let fill = |hide_env| Filled::new(route, &headers, Filler { variables, environment, hide_env });
        let (mut sent, shown) = (fill(false)?, Filled { upload: None, ..fill(true)? });
        for (name, value) in &sent.headers {
            HeaderName::try_from(name).map_err(|_| anyhow!("`{name}` is not a header name"))?;
            HeaderValue::from_bytes(value.as_bytes())
                .map_err(|_| anyhow!("the header `{name}` holds a line break or a control character"))?;
        }
        let request = Outgoing {
            method: route.method.0.clone(),
            address: self.base.join(&sent.target)?,
            headers: sent.headers.clone(),
            body: sent.upload.take().or_else(|| sent.body.clone().map(Into::into)).map(Into::into),
            body_has_secret: sent.body != shown.body || learn::body_has_secret(&sent),
            follows_redirects: route.follow.unwrap_or(true),
            events: route.events,
            timeout: route.timeout(),
        };
        let mut samples = self.samples(route, &sent, &request, jar);
        samples.shrink_to_fit();
        self.render(route, &request, jar, &mut samples);
        Ok(Asked { sent, shown, samples })
    }

    /// Shows the route in a browser once for each reply, until that fails.
    fn render(&self, route: &Route, request: &Outgoing, jar: Option<&Jar>, samples: &mut [Sample]) {
        let Some(render) = &route.render else { return };
        let headers = &request.headers_with_credentials(jar);
        let visit = Visit { url: &request.address.url, headers, render, timeout: route.page_timeout() };
        let _timer = timing::begin(Activity::Command);
        for sample in samples.iter_mut().take_while(|sample| sample.reply.is_ok()) {
            if sample.page.insert(self.browser.see(&visit)).failed() {
                break;
            }
        }
    }

    fn samples(&self, route: &Route, sent: &Filled, request: &Outgoing, jar: Option<&Jar>) -> Vec<Sample> {
        let count =
            route.repeat.map_or(if route.is_read() { self.settings.samples } else { 1 }, NonZeroU32::get);
        let mut samples: Vec<Sample> = Vec::new();
        for _ in 0..count {
            self.site.observer.iter().for_each(|observer| observer.before(route, sent));
            let timer = timing::begin(Activity::Request);
            let (mut sent_at, mut received_at) = (0, 0);
            let mut reply = until::poll(route.until.as_ref(), || {
                sent_at = Timestamp::now().as_millisecond();
                let reply = self.client.fetch(request, jar);
                received_at = Timestamp::now().as_millisecond();
                reply
            });
            let worked = reply.as_ref().is_ok_and(|reply| reply.status < 400);
            let effects =
                self.site.observer.as_ref().map(|observer| observer.after(worked)).unwrap_or_default();
            drop(timer);
            let is_throttled = reply.as_ref().is_ok_and(|reply| reply.status == TOO_MANY_REQUESTS);
            if let (Some(Sample { reply: Ok(first), .. }), Ok(later)) = (samples.first(), &mut reply)
                && first.body == later.body
            {
                later.body = Arc::clone(&first.body);
            }
            let is_last = is_throttled || reply.is_err();
            samples.push(Sample {
                sent_at,
                received_at,
                reply: reply.map_err(KeptError::new),
                page: None,
                effects,
                shelf: None,
            });
            if is_last {
                break;
            }
        }
        samples
    }
}
