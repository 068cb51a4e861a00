//! One thing that a service can be asked.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::domain::{Domain, Field};
use super::kinds::{kind_in_path, segment_noun};
use crate::contract::model::{template, template_names};
use crate::nouns::is_named_destructive;
use crate::observation::snapshot::is_read;
use crate::plan::location::{Location, Media};
use crate::plan::step::{Pointer, Step};
use crate::plan::wire::Encoding;

const ADDING: [&str; 4] = ["add", "new", "create", "insert"];

#[derive(Debug, Clone, Default)]
pub(crate) struct Operation {
    /// Such as `GET /orders/{id}`. One from a contract is without the base path.
    pub name: String,
    pub method: String,
    /// With `{name}` for each parameter.
    pub path: String,
    /// The body is one, and has no name.
    pub parameters: Vec<Parameter>,
    pub media: Media,
    pub encoding: Arc<Encoding>,
    pub origins: BTreeSet<Origin>,
    /// The service has not shown yet that it has it.
    pub is_guess: bool,
    /// The kind of resource that its reply is about.
    pub kind: String,
    pub is_read: bool,
    /// It reads many of its kind.
    pub is_list: bool,
    /// It reads one thing that has no id, such as the settings.
    pub is_singular: bool,
    /// It does something to the resource in its path, as `POST /loans/{id}/renew` does.
    pub is_action: bool,
    /// Its reply is the contract, which has a comparison of its own.
    pub is_the_contract: bool,
    /// Only head has it, so there is nothing to compare it with.
    pub is_new: bool,
    /// Why it is never asked, if it is not.
    pub left_out: Option<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Parameter {
    pub location: Location,
    pub field: Field,
}

/// Where an operation was found, the surest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Contract,
    Routes,
    Replies,
    Declaration,
    Tests,
    /// What services usually have beside an operation that this one has.
    Convention,
    /// A text in the source that looks like a path.
    Literal,
}

impl Origin {
    pub fn words(self) -> &'static str {
        match self {
            Self::Contract => "contract",
            Self::Routes => "config",
            Self::Replies => "replies",
            Self::Declaration | Self::Literal => "source",
            Self::Tests => "tests",
            Self::Convention => "guessed",
        }
    }
}

impl Operation {
    /// With what its method and its path suggest.
    pub fn guess(method: &str, path: &str, origin: Origin) -> Self {
        let last = path.split('/').rfind(|it| !it.is_empty()).unwrap_or_default();
        let last = last.split('.').next().unwrap_or_default();
        let within = template_names(path).last().map(|name| kind_in_path(path, name));
        let is_plural = last.ends_with('s') && !last.ends_with("status") && !last.ends_with("ss");
        // Some applications delete by a link.
        let is_read = is_read(method) && !(is_named_destructive(last) && is_named_destructive(path));
        // A form posts to `/members/add` where an API would post to `/members`.
        let is_adding = method == "POST" && ADDING.contains(&last);
        let is_action = !is_read && within.is_some() && !last.ends_with('}') && !is_plural && !is_adding;
        let is_a_noun = |it: &&str| !(it.is_empty() || it.starts_with('{') || (is_adding && *it == last));
        let without_verb = |segment| match str::split_once(segment, ['-', '_']) {
            Some((verb, rest)) if ADDING.contains(&verb) => rest,
            _ => segment,
        };
        let named = || path.split('/').rfind(is_a_noun).map(without_verb).map(segment_noun);
        let kind = match within {
            Some(within) if is_action || last.starts_with('{') => within,
            _ => named().unwrap_or_default(),
        };
        let parameter = |name: &str| Parameter {
            location: Location::Path,
            field: Field { name: name.to_owned(), is_required: true, domain: Domain::default().into() },
        };
        Self {
            name: format!("{method} {path}"),
            method: method.to_owned(),
            path: path.to_owned(),
            parameters: template_names(path).map(parameter).collect(),
            origins: [origin].into(),
            is_guess: origin != Origin::Contract,
            kind,
            is_read,
            is_list: is_read && !last.contains('{') && is_plural,
            is_action,
            ..Self::default()
        }
    }

    /// What it shares with the same operation from another source.
    pub(super) fn shape(&self) -> String {
        let fragment = self.name.find('#').map_or("", |at| &self.name[at..]);
        template(&self.path) + fragment
    }

    pub(super) fn absorb(&mut self, other: Self) {
        // Base has shown it, whatever head's source says.
        self.is_new &=
            self.origins.contains(&Origin::Contract) || other.origins.first() != Some(&Origin::Replies);
        self.origins.extend(other.origins);
        for parameter in other.parameters.into_iter().filter(|it| it.location != Location::Path) {
            if let super::domain::Form::Object(fields) = &parameter.field.domain.form {
                let files = fields.iter().filter(|it| it.domain.format == "binary");
                Arc::make_mut(&mut self.encoding).files.extend(files.map(|it| it.name.clone()));
            }
            if self.parameter(parameter.location, &parameter.field.name).is_none() {
                if parameter.location == Location::Body {
                    self.media = other.media.clone();
                }
                self.parameters.push(parameter);
            }
        }
    }

    pub fn parameter(&self, location: Location, name: &str) -> Option<&Field> {
        self.parameters.iter().find(|it| it.location == location && it.field.name == name).map(|it| &it.field)
    }

    /// Of the value at a place in one of its steps.
    pub fn domain_at(&self, step: &Step, pointer: &Pointer) -> Option<&Domain> {
        let input = step.inputs.get(pointer.input)?;
        self.parameter(input.location, &input.name)?.domain.below(&input.value, &pointer.below)
    }

    /// The kinds of resource that its path names, the outermost first.
    pub fn kinds_in_path(&self) -> Vec<String> {
        template_names(&self.path).map(|name| kind_in_path(&self.path, name)).collect()
    }

    pub fn is_delete(&self) -> bool {
        self.method == "DELETE" || (!self.is_read && is_named_destructive(&self.path))
    }

    /// The parameter that its path ends in.
    pub fn own_parameter(&self) -> Option<&str> {
        let last = self.path.split('/').rfind(|it| !it.is_empty())?;
        template_names(last).last()
    }

    pub fn may_create(&self) -> bool {
        match self.method.as_str() {
            "POST" => !self.is_action && self.own_parameter().is_none() && !self.is_delete(),
            method => method == "PUT" && self.own_parameter().is_some(),
        }
    }

    pub fn depth(&self) -> usize {
        template_names(&self.path).count()
    }
}
