//! What exploring is told of a service's config.

use std::num::NonZeroUsize;

use samediff_core::explore::{NOBODY, Settings, Writes};

use crate::config::capture::CaptureConfig;
use crate::config::differential::Service;
use crate::config::explore::Explore;

impl Explore {
    pub fn settings(
        &self,
        routes: &CaptureConfig,
        contract_route: Option<&str>,
        service: &Service,
    ) -> Settings {
        let mut callers = Vec::from_iter(routes.users.iter().map(|user| Some(user.name.clone())));
        // Without users, the routes' shared headers and cookies are someone, if they differ from nobody's.
        let is_someone = routes.cookies || routes.headers_as(Some(NOBODY)).len() < routes.headers.len();
        let has_nobody = !callers.is_empty() || is_someone;
        callers.extend(callers.is_empty().then_some(None));
        callers.extend(has_nobody.then(|| Some(NOBODY.to_owned())));
        let Self { requests, seed, writes, exclude, values, .. } = self.clone();
        let (requests, contract_route) = (requests.map(NonZeroUsize::get), contract_route.map(str::to_owned));
        let writes = match writes {
            Some(false) => Writes::Nothing,
            None if service.reset.is_none() => Writes::OwnData,
            _ => Writes::Anything,
        };
        let has_jar = |name: &Option<String>| match name {
            Some(name) => routes.user(Some(name)).is_some_and(|user| !user.login.is_empty()),
            None => routes.cookies,
        };
        let with_jars = (0..callers.len()).filter(|at| has_jar(&callers[*at])).collect();
        Settings {
            requests,
            seed,
            is_second_try: false,
            is_quick: false,
            writes,
            exclude,
            contract_route,
            graphql: None,
            has_mail: service.upstreams.iter().any(|upstream| upstream.smtp),
            ready: service.ready.clone(),
            values,
            with_jars,
            callers,
        }
    }
}
