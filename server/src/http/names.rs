//! The names under which the server may be reached. They keep web pages from calling it.

use std::net::IpAddr;

use axum::http::{Uri, uri::Authority};

use crate::error::{Code, Result};

pub struct Names {
    listed: Vec<String>,
    /// A team reaches a shared server by names that it cannot know.
    takes_any_host: bool,
}

impl Names {
    pub fn new(bound: IpAddr, allowed: &[String]) -> Result<Self> {
        let name = |entry: &String| match entry.parse::<Uri>().as_ref().map(Uri::host) {
            Ok(Some(host)) if !host.contains('*') => Ok(host.to_lowercase()),
            _ => Err(Code::InvalidSetting
                .error(format!("The allowed host `{entry}` is not a host name."))),
        };
        Ok(Self {
            listed: allowed.iter().map(name).collect::<Result<_>>()?,
            takes_any_host: allowed.is_empty() && !bound.is_loopback(),
        })
    }

    pub fn allows_host(&self, host: &Authority) -> bool {
        self.takes_any_host || self.is_listed(host) || is_beyond_dns(host)
    }

    /// Only our own pages pass. Behind a proxy that rewrites `Host`, they have a listed name.
    pub fn allows_origin(&self, origin: &Uri, host: &Authority) -> bool {
        let Some(page) = origin.authority().filter(|_| origin.scheme().is_some()) else {
            return false;
        };
        self.is_listed(page) || (page == host && is_beyond_dns(page))
    }

    fn is_listed(&self, authority: &Authority) -> bool {
        self.listed.iter().any(|name| name.eq_ignore_ascii_case(authority.host()))
    }
}

/// Nobody can point such a name at us from their own DNS server.
fn is_beyond_dns(authority: &Authority) -> bool {
    let host = authority.host();
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared(allowed: &[String]) -> Names {
        Names::new([0, 0, 0, 0].into(), allowed).unwrap()
    }

    #[test]
    fn a_shared_server_answers_to_any_name_but_not_to_that_names_pages() {
        let (names, host) = (shared(&[]), Authority::from_static("devbox.test:3000"));
        assert!(names.allows_host(&host));
        assert!(!names.allows_origin(&Uri::from_static("http://devbox.test:3000"), &host));
    }

    #[test]
    fn a_list_narrows_a_shared_server_to_those_names_and_its_addresses() {
        let names = shared(&["https://DevBox.test".into()]);
        for (host, is_allowed) in
            [("devbox.test:1", true), ("192.0.2.7", true), ("[::1]:1", true), ("other.test", false)]
        {
            assert_eq!(names.allows_host(&Authority::from_static(host)), is_allowed, "{host}");
        }
    }
}
