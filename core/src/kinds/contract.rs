//! The one table of contract changes: what was found, and what that means in each direction.
//! `docs/contract-kinds.md` is generated from it.

use crate::sides::Side;

/// Who sends a message. It decides whether accepting fewer values, or more, breaks a client.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    /// A client sends it: a request, or the answer to a webhook or callback.
    Request,
    /// The API sends it: a response, or the payload of a webhook or callback.
    Response,
}

impl Direction {
    /// The side that a client was written for sends a request, and must accept a response.
    pub fn sender(self) -> Side {
        match self {
            Self::Request => Side::Base,
            Self::Response => Side::Head,
        }
    }

    /// The side that must accept what the other sends.
    pub fn receiver(self) -> Side {
        self.sender().other()
    }

    pub fn opposite(self) -> Self {
        match self {
            Self::Request => Self::Response,
            Self::Response => Self::Request,
        }
    }
}

/// Earlier is worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Breaking,
    /// Engineers disagree about it, or it cannot be decided.
    Review,
    Safe,
}

/// These two stand in for the kind of a removal that base announced, and keep its severity.
pub const REMOVED_DEPRECATED: &str = "removed-deprecated";
pub const REMOVED_BEFORE_SUNSET: &str = "removed-before-sunset";

macro_rules! facts {
    (@response $request:expr) => { $request };
    (@response $request:expr, $response:expr) => { $response };
    ($($section:literal { $($fact:ident $meaning:literal $kind:literal $severity:ident $(, $response_kind:literal $response_severity:ident)?;)* })*) => {
        /// A difference between two contracts, before its direction gives it a verdict.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Fact { $($($fact,)*)* }

        impl Fact {
            /// The kind that reports give it, and its severity.
            pub fn verdict(self, direction: Direction) -> (&'static str, Severity) {
                match (self, direction) {$($(
                    (Self::$fact, Direction::Request) => ($kind, Severity::$severity),
                    (Self::$fact, Direction::Response) => facts!(
                        @response ($kind, Severity::$severity) $(, ($response_kind, Severity::$response_severity))?
                    ),
                )*)*}
            }
        }

        pub(super) const NAMES: &[&str] = &[$($($kind, $($response_kind,)?)*)* REMOVED_DEPRECATED, REMOVED_BEFORE_SUNSET];

        #[cfg(test)]
        const SECTIONS: &[(&str, &[(Fact, &str)])] = &[$(($section, &[$((Fact::$fact, $meaning),)*]),)*];
    };
}

// A row is a fact, its meaning, then its kind and severity in a request and, where they differ, in a response.
facts! {
    "Operations" {
        PathRemoved "A path is gone, with all its methods." "removed-path" Breaking;
        PathAdded "A path is new." "added-path" Safe;
        MethodRemoved "A path lost a method." "removed-method" Breaking;
        MethodAdded "A path gained a method." "added-method" Safe;
        WebhookRemoved "A webhook is gone." "removed-webhook" Breaking;
        WebhookAdded "A webhook is new." "added-webhook" Safe;
        WebhookRenamed "A webhook is gone, and a new one has the same payload." "webhook-renamed" Review;
        CallbackRemoved "A callback is gone, or goes to another URL." "removed-callback" Breaking;
        CallbackAdded "A callback is new." "added-callback" Safe;
        BasePathChanged "No base path leads to the operation's old URL." "base-path-changed" Breaking;
        ServerChanged "A host, a scheme or one of several base paths is gone." "server-changed" Review;
        OperationIdChanged "An `operationId` changed or is gone." "operation-id-changed" Review;
        Deprecated "An operation, parameter or schema became deprecated." "deprecated" Safe;
        Undeprecated "It is no longer deprecated." "no-longer-deprecated" Safe;
    }
    "Security" {
        SecurityTightened "Credentials or scopes that were enough no longer are."
            "security-tightened" Breaking, "callback-security-tightened" Safe;
        SecurityRelaxed "Credentials that were not enough now are."
            "security-relaxed" Safe, "callback-security-relaxed" Breaking;
        SecurityChanged "Both at once, as when a key moves to another header." "security-changed" Breaking;
    }
    "Parameters and headers" {
        RequiredParameterAdded "A required one is new."
            "required-request-parameter-added" Breaking, "added-response-header" Safe;
        OptionalParameterAdded "An optional one is new."
            "optional-request-parameter-added" Safe, "added-response-header" Safe;
        ParameterRemoved "One is gone." "removed-request-parameter" Review, "removed-response-header" Breaking;
        ParameterBecameRequired "One became required."
            "request-parameter-became-required" Breaking, "response-header-became-required" Safe;
        ParameterBecameOptional "One became optional."
            "request-parameter-became-optional" Safe, "response-header-became-optional" Breaking;
        SerializationChanged "`style`, `explode` or a part's `contentType` gives other bytes."
            "serialization-changed" Breaking;
        SerializationUnclear "A single value became a list, or `allowReserved` or a part's headers changed."
            "serialization-may-differ" Review;
    }
    "Bodies, media types and statuses" {
        RequiredBodyAdded "A required body is new."
            "required-request-body-added" Breaking, "added-response-body" Safe;
        OptionalBodyAdded "An optional body is new."
            "optional-request-body-added" Safe, "added-response-body" Safe;
        BodyRemoved "A body is gone." "removed-request-body" Review, "removed-response-body" Breaking;
        BodyBecameRequired "A body became required."
            "request-body-became-required" Breaking, "response-body-became-required" Safe;
        BodyBecameOptional "A body became optional."
            "request-body-became-optional" Safe, "response-body-became-optional" Breaking;
        MediaTypeRemoved "A media type is gone."
            "removed-request-media-type" Breaking, "removed-response-media-type" Breaking;
        MediaTypeAdded "A media type is new." "added-request-media-type" Safe, "added-response-media-type" Safe;
        MediaRangeNarrowed "A range such as `image/*` became a narrower one, or one type."
            "request-media-type-narrowed" Breaking, "response-media-type-narrowed" Safe;
        MediaRangeWidened "A media type became a range that includes it."
            "request-media-type-widened" Safe, "response-media-type-widened" Review;
        CharsetStated "`charset=utf-8` came or went." "media-type-charset-stated" Safe;
        MediaParameterChanged "Another parameter of a media type came or went." "media-type-parameter-changed" Review;
        StatusRemoved "A status code is gone, and neither a range such as `4XX` nor `default` stands for it." "removed-status-code" Breaking;
        StatusAdded "A status code is new." "added-status-code" Safe;
        StatusRangeChanged "A status code became its range or `default`, or a range became codes." "status-range-changed" Safe;
    }
    "Properties" {
        RequiredFieldAdded "A required property is new."
            "required-request-field-added" Breaking, "response-required-field-added" Safe;
        OptionalFieldAdded "An optional property is new."
            "optional-request-field-added" Safe, "added-response-field" Safe;
        FieldRemoved "A property is gone, or `readOnly` or `writeOnly` now drops it."
            "removed-request-field" Review, "removed-response-field" Breaking;
        FieldRefused "A property is gone from an object that allows no others."
            "request-field-refused" Breaking, "removed-response-field" Breaking;
        FieldBecameRequired "A property became required."
            "request-field-became-required" Breaking, "response-required-field-added" Safe;
        FieldBecameOptional "A property became optional."
            "request-field-became-optional" Safe, "response-required-field-removed" Breaking;
        ObjectClosed "An object no longer allows undeclared properties."
            "request-object-closed" Breaking, "response-object-closed" Safe;
        ObjectOpened "An object now allows undeclared properties."
            "request-object-opened" Safe, "response-object-opened" Safe;
    }
    "Values" {
        TypeNarrowed "Fewer types, such as `number` to `integer`." "request-type-narrowed" Breaking, "response-type-narrowed" Safe;
        TypeWidened "More types." "request-type-widened" Safe, "response-type-widened" Breaking;
        TypeChanged "Other types." "request-type-changed" Breaking, "response-type-changed" Breaking;
        NullRemoved "`null` is no longer allowed." "request-null-removed" Breaking, "response-null-removed" Safe;
        NullAdded "`null` is now allowed." "request-null-added" Safe, "response-null-added" Breaking;
        ValuesRemoved "An `enum` lost values." "request-enum-value-removed" Breaking, "response-enum-value-removed" Safe;
        ValuesAdded "An `enum` gained values." "request-enum-value-added" Safe, "response-enum-value-added" Review;
        ValuesReplaced "A `const` changed, or an `enum` kept none of its values."
            "request-enum-replaced" Breaking, "response-enum-replaced" Breaking;
        Narrowed "A bound, length, `multipleOf`, `uniqueItems`, `format` or new `pattern` or `enum` allows less."
            "request-constraint-narrowed" Breaking, "response-constraint-narrowed" Safe;
        Widened "One of those allows more, or is gone." "request-constraint-widened" Safe, "response-constraint-widened" Breaking;
        Shifted "One of those allows other values." "request-constraint-changed" Breaking, "response-constraint-changed" Breaking;
        VariantRemoved "A `oneOf` or `anyOf` lost a branch." "request-variant-removed" Breaking, "response-variant-removed" Safe;
        VariantAdded "A `oneOf` or `anyOf` gained a branch." "request-variant-added" Safe, "response-variant-added" Breaking;
        VariantsCollide "A value that was valid fits two branches of a `oneOf`, which refuses it." "variants-overlap" Breaking;
        VariantsMayCollide "Branches of a `oneOf` changed, and a value may fit two of them." "variants-may-overlap" Review;
        MayBeNarrowed "A `format`, `pattern`, `type`, `nullable` or `x-extensible-enum` allows less, if it is enforced."
            "request-possibly-narrowed" Review, "response-possibly-narrowed" Safe;
        MayBeWidened "One of those allows more, if it was enforced."
            "request-possibly-widened" Safe, "response-possibly-widened" Review;
        SuggestionAdded "An `x-extensible-enum` gained values." "extensible-enum-value-added" Safe;
        PatternChanged "A `pattern` changed." "pattern-changed" Review;
        DefaultChanged "A `default` came, went or changed." "default-changed" Review;
        Undecidable "A keyword such as `not`, `if` or `contains` changed, to an effect that cannot be decided."
            "undecidable-change" Review;
        Unmodelled "A key whose meaning samediff does not model changed, in a schema or anywhere else." "unmodelled-change" Review;
    }
}

#[cfg(test)]
mod tests {
    use super::{Direction, SECTIONS, Severity};

    const INTRODUCTION: &str = "# Contract kinds

Every change that `samediff openapi` reports has one of these kinds. [OpenAPI](openapi.md) explains how they are found.

A **request** is whatever a client sends, and a **response** is whatever the API sends. So the payload of a webhook or
callback counts as a response, and the answer to it as a request.

| Verdict | In JSON | Exits 2 with `--fail-on` |
| --- | --- | --- |
| breaking | under `breakingChanges` | `breaking`, `review` or `any` |
| review | under `nonBreakingChanges`, with `needsReview` | `review` or `any` |
| safe | under `nonBreakingChanges` | `any` |

Removing an operation, a parameter, a header or a property keeps the verdict that is listed below, but has a kind of its
own if base announced it: `removed-deprecated` if it was marked `deprecated`, and `removed-before-sunset` if its
`x-sunset` date has not come, or is no date.

<!-- Generated from core/src/kinds/contract.rs by `UPDATE_DOCS=1 cargo test -p samediff-core kinds`. -->
";

    fn page() -> String {
        let mut page = INTRODUCTION.to_owned();
        for (section, facts) in SECTIONS {
            page += &format!(
                "\n## {section}\n\n| Change | In a request | In a response |\n| --- | --- | --- |\n"
            );
            for (fact, meaning) in *facts {
                let [request, response] =
                    [Direction::Request, Direction::Response].map(|direction| {
                        match fact.verdict(direction) {
                            (kind, Severity::Breaking) => format!("`{kind}`: **breaking**"),
                            (kind, Severity::Review) => format!("`{kind}`: review"),
                            (kind, Severity::Safe) => format!("`{kind}`: safe"),
                        }
                    });
                let response = if response == request { "the same" } else { &response };
                page += &format!("| {meaning} | {request} | {response} |\n");
            }
        }
        page
    }

    #[test]
    fn the_docs_list_every_kind() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/contract-kinds.md");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, page()).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == page(), "run this test with UPDATE_DOCS=1");
    }
}
