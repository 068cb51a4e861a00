//! One made-up request, in a form that can be changed and sent again.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

use super::location::{Location, Media};
use super::value::{Link, Value};
use super::wire::{self, Draft, Encoding};
use super::{Route, split_at_placeholder};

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
    /// The name of the object or list that it lies in.
    pub holder: &'s str,
    pub value: &'s Value,
}

impl Slot<'_> {
    /// A path that loses a segment is another operation's, which may be excluded.
    pub fn can_carry(&self, value: &Value) -> bool {
        let text = || value.to_text();
        match self.location {
            Location::Path => !text().trim_matches('.').is_empty() && !text().contains(['/', '\\']),
            Location::Header | Location::Cookie => text().bytes().all(|byte| (b' '..=b'~').contains(&byte)),
            _ => true,
        }
    }
}

impl Input {
    pub fn new(location: Location, name: &str, value: Value) -> Self {
        Self { location, name: name.to_owned(), value }
    }
}

impl Step {
    /// `template` names the parts of its path, if it fits.
    pub fn from_route(route: &Route, template: &str) -> Self {
        let value = Value::text;
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (path, query) = route.path.split_once('?').unwrap_or((&route.path, ""));
        let mut step = Self { method: route.method.clone(), path: path.to_owned(), ..Self::default() };
        if let Some((template, parts)) = parts_of(path, template) {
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
        if let Some((body, media)) =
            bodies.into_iter().find_map(|(json, media)| Some((Value::parse(json.as_ref()?.as_str())?, media)))
        {
            step.inputs.push(Input::new(Location::Body, "", body));
            step.media = media;
        }
        if step.media == Media::Multipart {
            // The path of a file to upload is read only as the config gave it.
            step.for_each_leaf_mut(|location, name, leaf| {
                if location == Location::Body && name == "file" {
                    leaf.trust();
                }
            });
        }
        step
    }

    /// `variable` names the variable of a link. It is without a name and a user.
    pub fn to_route(&self, encoding: &Encoding, variable: &dyn Fn(&Link) -> String) -> Route {
        let call = encoding.graphql.as_ref();
        let (method, path) = call.map_or((&*self.method, &self.path), |call| ("POST", &call.endpoint));
        let mut draft = Draft::new(method, path, encoding, variable);
        for Input { location, name, value } in &self.inputs {
            match location {
                Location::Header | Location::Cookie => draft.add(*location, name, value),
                _ if call.is_some() => {}
                Location::Body => draft.set_body(&self.media, value),
                _ => draft.add(*location, name, value),
            }
        }
        if let Some(call) = call {
            draft.set_body(&Media::Plain, &call.body(&self.inputs));
        }
        // A redirect could lead to what is excluded, or to another host.
        Route { follow: Some(false), ..draft.finish() }
    }

    /// Where among the inputs the path's last parameter is.
    pub fn last_path_input(&self) -> Option<usize> {
        self.inputs.iter().rposition(|input| input.location == Location::Path)
    }

    /// Every value, each before those in it.
    pub fn slots(&self) -> Vec<Slot<'_>> {
        let top = |(input, it): (usize, &'_ Input)| (Pointer { input, below: Vec::new() }, it.location);
        let mut due = Vec::from_iter(self.inputs.iter().enumerate().rev().map(|(at, input)| {
            let (pointer, location) = top((at, input));
            Slot { pointer, location, name: &input.name, holder: "", value: &input.value }
        }));
        let mut slots = Vec::new();
        while let Some(slot) = due.pop() {
            for (index, (name, value)) in slot.value.children().into_iter().enumerate().rev() {
                let pointer = Pointer {
                    input: slot.pointer.input,
                    below: [&slot.pointer.below[..], &[index]].concat(),
                };
                let holder = if name.is_some() { slot.name } else { slot.holder };
                due.push(Slot {
                    pointer,
                    location: slot.location,
                    name: name.unwrap_or(slot.name),
                    holder,
                    value,
                });
            }
            slots.push(slot);
        }
        slots
    }

    pub fn links(&self) -> Vec<&Link> {
        let values = self.slots().into_iter().map(|slot| slot.value);
        values.filter_map(|value| if let Value::Link(link) = value { Some(&**link) } else { None }).collect()
    }

    pub fn mail_links(&self) -> impl Iterator<Item = &Link> {
        self.links().into_iter().filter(|link| link.extraction.starts_with("mail:"))
    }

    pub fn for_each_leaf_mut(&mut self, mut visit: impl FnMut(Location, &str, &mut Value)) {
        for Input { location, name, value } in &mut self.inputs {
            value.for_each_leaf_mut(name, &mut |name, leaf| visit(*location, name, leaf));
        }
    }

    pub fn value_mut(&mut self, input: usize, below: &[usize]) -> Option<&mut Value> {
        below.iter().try_fold(&mut self.inputs.get_mut(input)?.value, |value, index| value.child_mut(*index))
    }

    pub fn set(&mut self, pointer: &Pointer, value: Value) {
        if let Some(own) = self.value_mut(pointer.input, &pointer.below) {
            *own = value;
        }
    }

    /// Adds a member to the object there.
    pub fn insert(&mut self, pointer: &Pointer, name: &str, value: Value) {
        if let Some(Value::Object(members)) = self.value_mut(pointer.input, &pointer.below) {
            members.push((name.to_owned(), value));
        }
    }

    /// Adds a member to the object named `holder` in the body, or to the body itself. Both are made if they are missing.
    pub fn insert_in_body(&mut self, holder: &str, name: &str, value: Value) {
        let find = |step: &Self, name: &str| {
            let is_it = |it: &Slot<'_>| {
                it.location == Location::Body && it.name == name && matches!(it.value, Value::Object(_))
            };
            step.slots().into_iter().find(is_it).map(|slot| slot.pointer)
        };
        let member = || Value::Object(vec![(name.to_owned(), value.clone())]);
        match find(self, holder) {
            Some(object) => self.insert(&object, name, value),
            None if holder.is_empty() => {
                self.inputs.retain(|input| input.location != Location::Body);
                self.inputs.push(Input::new(Location::Body, "", member()));
            }
            None => self.insert_in_body("", holder, member()),
        }
    }

    /// With all its literals as given ones.
    #[must_use]
    pub fn trusted(mut self) -> Self {
        self.inputs.iter_mut().for_each(|input| input.value.trust());
        self
    }

    pub fn cookies(&self) -> Vec<Input> {
        self.inputs.iter().filter(|input| input.location == Location::Cookie).cloned().collect()
    }

    pub fn input_names(&self) -> BTreeSet<String> {
        self.slots().into_iter().map(|slot| slot.name.to_owned()).collect()
    }

    /// As base was sent it.
    pub fn filled_path(&self) -> String {
        let in_path = self.inputs.iter().filter(|input| input.location == Location::Path);
        let fill = |path: String, it: &Input| {
            path.replacen(&format!("{{{}}}", it.name), &wire::percent_encoded(&it.value.to_text()), 1)
        };
        in_path.fold(self.path.clone(), fill)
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
