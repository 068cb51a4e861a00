//! The host behind an upstream's proxy. Its address is replaced by the proxy's in all that a service is told, so
//! that a service which follows a link or a redirect stays with the proxy.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use url::Url;
use url::form_urlencoded::byte_serialize;

use crate::transport::client::Reply;
use crate::transport::proxy::ProxiedRequest;
use crate::transport::request::BaseUrl;

/// The proxy's `/` stands for the path of the upstream's `url`. This path stands for the host's own `/`.
const ROOT: &str = "/.samediff-root";

/// A URL up to its path. JSON may escape its slashes.
static ORIGIN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?:[Hh][Tt][Tt][Pp][Ss]?:)?(?<slash>\\?/)\\?/(?:[0-9A-Za-z._~%:+-]*@)?(?<host>[0-9A-Za-z._-]*[0-9A-Za-z]|\[[0-9A-Fa-f:]+\])(?::(?<port>[0-9]+))?";
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Clone)]
pub struct Host {
    /// As the config gives it.
    address: String,
    url: Url,
    proxy: String,
}

impl Host {
    pub fn new(address: &str, proxy: String) -> anyhow::Result<Self> {
        Ok(Self { url: BaseUrl::parse(address)?.url, address: address.to_owned(), proxy })
    }

    fn prefix(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }

    /// Either scheme counts, since a host behind a gateway often writes its links with `http`.
    fn is_at(&self, name: &str, port: Option<&str>) -> bool {
        let is_unusual = |port: &u16| ![80, 443].contains(port);
        self.url.host_str().is_some_and(|own| own.eq_ignore_ascii_case(name))
            && port.and_then(|port| port.parse().ok()).filter(is_unusual)
                == self.url.port().filter(is_unusual)
    }

    /// For a text that starts with a path of the host: the text after the prefix, if the path has it.
    fn below_prefix<'t>(&self, text: &'t str, slash: &str) -> Option<&'t str> {
        let rest = text.strip_prefix(&self.prefix().replace('/', slash))?;
        let goes_on = rest.starts_with(|c: char| c.is_alphanumeric() || "-_.~%".contains(c));
        (self.prefix().is_empty() || !goes_on).then_some(rest)
    }

    /// A `Location` that starts at the host's root would be read from the proxy's.
    pub fn relocate(&self, reply: &mut Reply) {
        if let Some(location) = reply.headers.get_mut("location")
            && location.starts_with('/')
            && !location.starts_with("//")
        {
            *location = match self.below_prefix(location, "/") {
                Some(rest) if rest.starts_with('/') => rest.to_owned(),
                _ => format!("{ROOT}{location}"),
            };
        }
    }

    /// The request as the host is to get it, with where to send it. Some APIs take their own links as ids.
    pub fn onward(&self, request: &ProxiedRequest) -> anyhow::Result<(BaseUrl, ProxiedRequest)> {
        let mut origin = self.url.clone();
        origin.set_path("");
        let (base, target) = match request.target.strip_prefix(ROOT) {
            Some(target) => (origin.as_str(), target),
            None => (self.address.as_str(), request.target.as_str()),
        };

        let mut onward = ProxiedRequest { target: self.restore_links(target), ..request.clone() };
        onward.headers.remove("host");
        if let Ok(body) = str::from_utf8(&request.body) {
            onward.body = self.restore_links(body).into();
        }
        Ok((BaseUrl::parse(base)?, onward))
    }

    fn restore_links(&self, text: &str) -> String {
        let origin = self.url.origin().ascii_serialization();
        let whole = format!("{origin}{}", self.prefix());
        let encoded = |url: &str| String::from_iter(byte_serialize(url.as_bytes()));
        let mut text = text.to_owned();
        for (own, real) in [(&format!("{}{ROOT}", self.proxy), &origin), (&self.proxy, &whole)] {
            text = text.replace(own, real).replace(&encoded(own), &encoded(real));
        }
        text
    }
}

/// `text` with each address of one of the hosts leading to that host's proxy.
pub fn through_proxies(text: &str, hosts: &[Host]) -> String {
    let (mut rewritten, mut done) = (String::new(), 0);
    for found in ORIGIN.captures_iter(text) {
        let (whole, slash) = (found.get_match(), &found["slash"]);
        // After a colon, the slashes belong to another scheme.
        if whole.start() < done || (whole.as_str().starts_with(slash) && text[..whole.start()].ends_with(':'))
        {
            continue;
        }
        let (after, port) = (&text[whole.end()..], found.name("port").map(|port| port.as_str()));
        let named = hosts.iter().filter(|host| host.is_at(&found["host"], port));
        let routes = named.map(|host| match host.below_prefix(after, slash) {
            Some(rest) => (rest.len(), "", host),
            None => (after.len(), ROOT, host),
        });
        // Several upstreams may share a host, and the longest prefix says which is meant.
        if let Some((left, root, host)) = routes.min_by_key(|(left, root, _)| (*left, root.len())) {
            rewritten += &text[done..whole.start()];
            rewritten += &format!("{}{root}", host.proxy).replace('/', slash);
            done = text.len() - left;
        }
    }
    rewritten + &text[done..]
}

pub fn reply_through_proxies(mut reply: Reply, hosts: &[Host]) -> Reply {
    for value in reply.headers.values_mut() {
        *value = through_proxies(value, hosts);
    }
    // A binary format may hold lengths, which a new address would break.
    if !reply.body.contains(&0) {
        let mut body = Vec::with_capacity(reply.body.len());
        for chunk in reply.body.utf8_chunks() {
            body.extend(through_proxies(chunk.valid(), hosts).as_bytes());
            body.extend(chunk.invalid());
        }
        reply.body = Arc::new(body);
    }
    reply
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_of_the_host_are_rewritten_in_each_spelling() {
        let hosts = [Host::new("https://crm.example/v1", "http://proxy".to_owned()).unwrap()];
        for (text, expected) in [
            ("<https://crm.example/v1/a?page=2>; rel=next", "<http://proxy/a?page=2>; rel=next"),
            (r"https:\/\/crm.example\/v1\/a", r"http:\/\/proxy\/a"),
            ("http://CRM.example:80/v1 //crm.example/v1", "http://proxy http://proxy"),
            ("https://crm.example/v10", "http://proxy/.samediff-root/v10"),
        ] {
            assert_eq!(through_proxies(text, &hosts), expected);
        }
        for other in
            ["https://crm.example.org/v1", "https://crm.example:8443/v1", "postgres://crm.example/v1"]
        {
            assert_eq!(through_proxies(other, &hosts), other);
        }
    }

    #[test]
    fn a_link_that_is_sent_back_names_the_host_again() {
        let host = Host::new("https://crm.example/v1", "http://proxy".to_owned()).unwrap();
        let request = ProxiedRequest {
            method: hyper::Method::POST,
            target: format!("{ROOT}/files?owner=http%3A%2F%2Fproxy%2Fada"),
            headers: Default::default(),
            body: "http://proxy/ada".into(),
        };
        let (base, onward) = host.onward(&request).unwrap();
        assert_eq!(
            base.join(&onward.target).unwrap().url.as_str(),
            "https://crm.example/files?owner=https%3A%2F%2Fcrm.example%2Fv1%2Fada"
        );
        assert_eq!(onward.body, "https://crm.example/v1/ada");
    }
}
