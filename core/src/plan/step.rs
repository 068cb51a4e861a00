//! One made-up request, in a form that can be changed and sent again.

use percent_encoding::percent_decode_str;

use super::value::{Link, Value};
use super::{Route, split_at_placeholder, wire};
use crate::document::Json;

/// An operation's place in the catalog.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OperationId(pub usize);

/// A place among the callers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Caller(pub usize);

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Step {
    pub operation: OperationId,
    pub caller: Caller,
    pub method: String,
    /// Percent-encoded, with `{name}` for each input of the path.
    pub path: String,
    pub inputs: Vec<Input>,
    pub media: Media,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Input {
    pub location: Location,
    pub name: String,
    pub value: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Location {
    /// A link to a whole URL that stands for the path and the query, such as that of the next page.
    Url,
    Path,
    Query,
    Header,
    Body,
}

/// How the body is written.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Media {
    /// A text goes as it is, and any other value as JSON.
    #[default]
    Plain,
    Form,
    Multipart,
}

/// Where in a step a value is: an input, and the way down through its objects and lists.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pointer {
    pub input: usize,
    pub below: Vec<usize>,
}

/// One value of a step, with the nearest name above it.
pub(crate) struct Slot<'s> {
    pub pointer: Pointer,
    pub location: Location,
    pub name: &'s str,
    pub value: &'s Value,
}

impl Input {
    pub fn new(location: Location, name: &str, value: Value) -> Self {
        Self { location, name: name.to_owned(), value }
    }
}

impl Step {
    /// `link` gives what a variable of the route stands for. `template` names the parts of its path, if it fits.
    pub fn from_route(route: &Route, template: &str, link: &dyn Fn(&str) -> Option<Value>) -> Self {
        let value = |text: &str| match split_at_placeholder(text) {
            Some(("", name, "")) => link(name).unwrap_or_else(|| Value::text(text)),
            _ => Value::text(text),
        };
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (path, query) = route.path.split_once('?').unwrap_or((&route.path, ""));
        let mut step = Self { method: route.method.clone(), path: path.to_owned(), ..Self::default() };
        if let Value::Link(url) = value(&route.path) {
            step.inputs.push(Input::new(Location::Url, "url", Value::Link(url)));
        } else if let Some((template, parts)) = parts_of(path, template) {
            step.path = template;
            step.inputs.extend(
                parts.iter().map(|(name, text)| Input::new(Location::Path, name, value(&decoded(text)))),
            );
        }
        for pair in query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.replace('+', " ")) {
            let (name, text) = pair.split_once('=').unwrap_or((&pair, ""));
            step.inputs.push(Input::new(Location::Query, &decoded(name), value(&decoded(text))));
        }
        step.inputs
            .extend(route.headers.iter().map(|(name, text)| Input::new(Location::Header, name, value(text))));

        let bodies =
            [(&route.body, Media::Plain), (&route.form, Media::Form), (&route.multipart, Media::Multipart)];
        if let Some((mut body, media)) =
            bodies.into_iter().find_map(|(json, media)| Some((Value::parse(json.as_ref()?.as_str())?, media)))
        {
            body.for_each_leaf_mut("", &mut |_, leaf| {
                if let linked @ Value::Link(_) = value(&leaf.to_text()) {
                    *leaf = linked;
                }
            });
            step.inputs.push(Input::new(Location::Body, "", body));
            step.media = media;
        }
        step
    }

    /// `variable` names the variable of a link. It is without a name and a user.
    pub fn to_route(&self, variable: &dyn Fn(&Link) -> String) -> Route {
        let placeholder = |link: &Link| format!("{{{{vars.{}}}}}", variable(link));
        let piece = |value: &Value| match value {
            Value::Link(link) => placeholder(link),
            other => wire::percent_encoded(&other.to_text()),
        };
        // A redirect could lead to what is excluded, or to another host.
        let mut route = Route {
            method: self.method.clone(),
            path: self.path.clone(),
            follow: Some(false),
            ..Route::default()
        };
        let mut query = Vec::new();
        for Input { location, name, value } in &self.inputs {
            let json = || value.to_json_with(&|link| Json::of(&placeholder(link)));
            match (location, &self.media) {
                (Location::Url, _) => route.path = piece(value),
                (Location::Path, _) => {
                    route.path = route.path.replacen(&format!("{{{name}}}"), &piece(value), 1)
                }
                (Location::Query, _) => {
                    query.push(format!("{}={}", wire::percent_encoded(name), piece(value)))
                }
                (Location::Header, _) => {
                    _ = route.headers.insert(name.clone(), json().to_text().into_owned())
                }
                (Location::Body, Media::Plain) => route.body = Some(json()),
                (Location::Body, Media::Form) => route.form = Some(json()),
                (Location::Body, Media::Multipart) => route.multipart = Some(json()),
            }
        }
        if !query.is_empty() {
            route.path = format!("{}?{}", route.path, query.join("&"));
        }
        route
    }

    /// Every value, each before those in it.
    pub fn slots(&self) -> Vec<Slot<'_>> {
        let top = |(input, it): (usize, &'_ Input)| (Pointer { input, below: Vec::new() }, it.location);
        let mut due = Vec::from_iter(self.inputs.iter().enumerate().rev().map(|(at, input)| {
            let (pointer, location) = top((at, input));
            Slot { pointer, location, name: &input.name, value: &input.value }
        }));
        let mut slots = Vec::new();
        while let Some(slot) = due.pop() {
            for (index, (name, value)) in slot.value.children().into_iter().enumerate().rev() {
                let pointer = Pointer {
                    input: slot.pointer.input,
                    below: [&slot.pointer.below[..], &[index]].concat(),
                };
                due.push(Slot { pointer, location: slot.location, name: name.unwrap_or(slot.name), value });
            }
            slots.push(slot);
        }
        slots
    }

    pub fn links(&self) -> Vec<&Link> {
        let values = self.slots().into_iter().map(|slot| slot.value);
        values.filter_map(|value| if let Value::Link(link) = value { Some(&**link) } else { None }).collect()
    }

    pub fn for_each_leaf_mut(&mut self, mut visit: impl FnMut(Location, &str, &mut Value)) {
        for Input { location, name, value } in &mut self.inputs {
            value.for_each_leaf_mut(name, &mut |name, leaf| visit(*location, name, leaf));
        }
    }

    pub fn value_mut(&mut self, input: usize, below: &[usize]) -> Option<&mut Value> {
        below.iter().try_fold(&mut self.inputs.get_mut(input)?.value, |value, index| value.child_mut(*index))
    }

    #[must_use]
    pub fn without(&self, pointer: &Pointer) -> Self {
        let mut step = self.clone();
        match pointer.below.split_last().map(|(last, above)| (*last, step.value_mut(pointer.input, above))) {
            None => _ = step.inputs.remove(pointer.input),
            Some((last, Some(Value::Object(members)))) => _ = members.remove(last),
            Some((last, Some(Value::List(items)))) => _ = items.remove(last),
            Some(_) => {}
        }
        step
    }
}

/// The template with whatever stands before it in the path, and the text of each of its `{names}`.
pub(crate) fn parts_of<'p>(path: &'p str, template: &str) -> Option<(String, Vec<(String, &'p str)>)> {
    let (segments, wanted) = (Vec::from_iter(path.split('/')), Vec::from_iter(template.split('/').skip(1)));
    let (before, own) = segments.split_at(segments.len().checked_sub(wanted.len())?);
    let mut parts = Vec::new();
    for (mut text, mut pattern) in own.iter().copied().zip(wanted) {
        while let Some((start, rest)) = pattern.split_once('{') {
            let (name, after) = rest.split_once('}')?;
            text = text.strip_prefix(start)?;
            let next = after.split('{').next().unwrap_or_default();
            let skipped = split_at_placeholder(text).map_or(0, |(_, _, rest)| text.len() - rest.len());
            let end = if next.is_empty() { text.len() } else { skipped + text[skipped..].rfind(next)? };
            parts.push((name.to_owned(), Some(&text[..end]).filter(|part| !part.is_empty())?));
            (text, pattern) = (&text[end..], after);
        }
        if text != pattern {
            return None;
        }
    }
    Some((format!("{}{template}", before.join("/")), parts))
}
