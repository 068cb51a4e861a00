//! Replies that refuse a caller for who it is. They are equal on both sides, whatever lies behind them.

use super::snapshot::{Entry, is_read};

const LOGIN_WORDS: [&str; 8] =
    ["login", "signin", "logon", "auth", "authorize", "authenticate", "sso", "oauth"];
const LOGOUT_WORDS: [&str; 3] = ["logout", "signout", "logoff"];
const ACCOUNT_WORDS: [&str; 10] =
    ["account", "user", "me", "password", "session", "token", "role", "auth", "key", "member"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Denial {
    Unauthorized,
    /// It may also be the right answer to a user who is logged in.
    Forbidden,
    LoginRedirect,
}

impl Denial {
    /// `location` is the reply's header, or empty.
    pub fn of(method: &str, target: &str, status: u16, location: &str) -> Option<Self> {
        match status {
            401 | 407 => Some(Self::Unauthorized),
            403 => Some(Self::Forbidden),
            300..=399 if leads_to_login(method, target, location) => Some(Self::LoginRedirect),
            _ => None,
        }
    }

    /// Of a route's first reply. A redirect that was followed counts too.
    pub fn of_route(route: &Entry<'_>) -> Option<Self> {
        let (reply, target) = (route.replies().next()?, route.path.as_deref().unwrap_or_default());
        let hops = reply.redirects().iter().map(|hop| (hop.status, hop.location()));
        let location = reply.headers().find(|(name, _)| *name == "location").map_or("", |(_, value)| value);
        let mut all = hops.chain(reply.answer().ok().map(|status| (status, location)));
        all.find_map(|(status, location)| Self::of(reply.method(), target, status, location))
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Unauthorized => "401",
            Self::Forbidden => "403",
            Self::LoginRedirect => "a redirect to the login page",
        }
    }
}

/// A sign-up or a logout that worked leads there too, but names no page to come back to.
fn leads_to_login(method: &str, target: &str, location: &str) -> bool {
    let (page, query) = location.split_once('?').unwrap_or((location, ""));
    let is_of_the_target = |pair: &str| {
        pair.split_once('=')
            .is_some_and(|(_, value)| !value.is_empty() && target.split('/').any(|it| it == value))
    };
    let names_a_way_back =
        query.contains('/') || query.to_lowercase().contains("%2f") || query.split('&').any(is_of_the_target);
    let is_own_subject = is_logout(target) || has_segment(target, &LOGIN_WORDS);
    let is_login =
        has_segment(page, &LOGIN_WORDS) || page.ends_with("session/new") || page.ends_with("sessions/new");
    is_login && !is_own_subject && (names_a_way_back || is_read(method))
}

/// Whether a path is named for ending a session.
pub fn is_logout(target: &str) -> bool {
    has_segment(target, &LOGOUT_WORDS)
}

/// Whether a write to a path may lock a user out.
pub fn is_about_accounts(target: &str) -> bool {
    let path = target.to_lowercase();
    path.split(|c: char| !c.is_alphabetic()).any(|word| ACCOUNT_WORDS.contains(&word.trim_end_matches('s')))
}

fn has_segment(target: &str, words: &[&str]) -> bool {
    let path = target.split('?').next().unwrap_or_default().to_lowercase().replace(['-', '_'], "");
    path.split(['/', '.']).any(|segment| words.contains(&segment))
}

#[cfg(test)]
mod tests {
    use super::Denial;

    #[test]
    fn a_redirect_is_a_denial_only_if_it_asks_for_a_login() {
        let is_denial = |method, target, location| Denial::of(method, target, 302, location).is_some();
        assert!(is_denial("GET", "/orders", "/users/sign_in"));
        assert!(is_denial("POST", "/orders", "/accounts/login/?next=%2Forders"));
        assert!(is_denial("GET", "/me", "https://id.example.com/oauth/authorize?client=1"));
        assert!(is_denial("POST", "/teams/blue/edit", "/login?team=blue"));
        assert!(!is_denial("POST", "/register", "/login?done=1"));
        assert!(!is_denial("GET", "/log-out", "/login"));
        assert!(!is_denial("GET", "/books", "/authors/1"));
    }
}
