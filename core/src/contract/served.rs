//! A contract that a service serves may name the port that samediff gave it.

use std::borrow::Cow;

use regex_lite::Regex;

/// `contract` with `PORT` for `port`, where that follows a host or is a whole string, as a server's variable is.
pub fn without_own_port(contract: &str, port: u16) -> Cow<'_, str> {
    let pattern = format!(r#"(?<lead>[\w\]]:){port}\b|(?<quote>["']){port}(?<end>["'])"#);
    Regex::new(&pattern).map_or(contract.into(), |it| it.replace_all(contract, "${lead}${quote}PORT${end}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_that_only_equals_the_port_stays() {
        let contract =
            r#"{"url":"http://localhost:40001/v1","default":"40001","maximum":40001,"a":"x:400011"}"#;
        assert_eq!(
            super::without_own_port(contract, 40001),
            r#"{"url":"http://localhost:PORT/v1","default":"PORT","maximum":40001,"a":"x:400011"}"#
        );
    }
}
