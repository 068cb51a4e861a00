//! behavior-diff stored secrets as they came. They are masked when its snapshots are read.
//!
//! Such a snapshot has no requests, so it cannot say what was sent as a secret. A fresh capture
//! beside it can: where that has a mask, the old value in the same spot is a secret too.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::mask::{Mask, Scheme};
use super::values::is_distinctive;
use super::{MaskKey, MaskToken, Masker, Origin, Secret, Secrets, Sensitivity, jwt};
use crate::document::{Document, Json, Kind, Node};
use crate::observation::snapshot::{BodyKind, Entry, Snapshot, is_same};

/// What a mask keeps from being held against an old snapshot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hidden {
    /// The secret itself, whose mask cannot be held against a value.
    Value,
    /// All of a text body, of which the old snapshot has only a hash.
    Body,
}

/// Masks those of `snapshots` that are old. Returns what that hides, by the key of each route.
pub(crate) fn mask_old_snapshots<'s, 'a: 's>(
    snapshots: impl Iterator<Item = &'s mut Snapshot<'a>>,
) -> FxHashMap<String, Hidden> {
    let (mut old, fresh): (Vec<_>, Vec<_>) =
        snapshots.partition(|snapshot| snapshot.format_version.is_none());
    let fresh = fresh.first().filter(|_| !old.is_empty()).map(|snapshot| &**snapshot);
    let mut secrets = Secrets::default();
    old.iter_mut().for_each(|snapshot| mask_paths(snapshot, fresh, &mut secrets));

    let keys: Vec<_> = old.iter().map(|snapshot| snapshot.keys()).collect();
    let shown = if fresh.is_some() { None } else { Some(differing(&old, &keys)) };
    let is_shown = |key: &str| shown.as_ref().is_none_or(|shown| shown[key]);
    let counterparts: FxHashMap<_, _> =
        fresh.iter().flat_map(|fresh| fresh.keys().into_iter().zip(&fresh.routes)).collect();
    let beside = fresh.map(|fresh| Beside { key: key_of(&old), tokens: &fresh.tokens });

    let mut hidden = FxHashMap::default();
    for (key, route) in routes(&mut old, &keys).filter(|(key, _)| is_shown(key)) {
        let pair = counterparts.get(key).zip(beside.as_ref());
        if let Some(part) = pair.and_then(|(fresh, beside)| follow(route, fresh, beside, &mut secrets)) {
            hidden.insert(key.clone(), part);
        }
        if let Some(body) = json_body(route) {
            secrets.learn_json(body.root(), Origin::Brought);
        }
    }

    let mut tokens = fresh.map(|fresh| fresh.tokens.clone()).unwrap_or_default();
    // The key costs a hash over both files, and most have no secret.
    if secrets.values().next().is_some() {
        let masker = secrets.tagging_masker(&beside.map_or_else(|| key_of(&old), |beside| beside.key));
        routes(&mut old, &keys)
            .filter(|(key, _)| is_shown(key))
            .for_each(|(_, route)| mask_body(route, &masker));
        tokens.extend(masker.tokens().clone());
    }
    old.iter_mut().for_each(|snapshot| snapshot.tokens.clone_from(&tokens));
    hidden
}

/// What following a fresh capture needs, besides its routes.
struct Beside<'b> {
    key: MaskKey,
    /// The fresh capture's.
    tokens: &'b BTreeMap<String, Json>,
}

/// Equal in every comparison of these files, and known only to someone who has them, secrets and all.
fn key_of(old: &[&mut Snapshot<'_>]) -> MaskKey {
    let parts = old.iter().flat_map(|snapshot| {
        let bodies = snapshot.routes.iter().filter_map(|route| route.body.as_deref());
        bodies.chain(snapshot.captured_at.as_deref())
    });
    MaskKey::from_parts(parts.map(str::as_bytes))
}

fn routes<'r, 'a>(
    snapshots: &'r mut [&mut Snapshot<'a>],
    keys: &'r [Vec<String>],
) -> impl Iterator<Item = (&'r String, &'r mut Entry<'a>)> {
    snapshots.iter_mut().zip(keys).flat_map(|(snapshot, keys)| keys.iter().zip(&mut snapshot.routes))
}

/// For each key, whether its route differs among the snapshots. The others are never shown, and
/// parsing them would cost more than the whole comparison.
fn differing<'k>(snapshots: &[&mut Snapshot<'_>], keys: &'k [Vec<String>]) -> FxHashMap<&'k str, bool> {
    let mut seen = FxHashMap::default();
    for (key, route) in
        keys.iter().zip(snapshots).flat_map(|(keys, snapshot)| keys.iter().zip(&snapshot.routes))
    {
        let (first, alike) = seen.entry(key.as_str()).or_insert((route, 0));
        let [old, new] = [*first, route].map(|route| route.body.as_deref().unwrap_or_default());
        let is_alike = (first.status, &first.content_type) == (route.status, &route.content_type);
        *alike += usize::from(is_alike && is_same(old, new));
    }
    seen.into_iter().map(|(key, (_, alike))| (key, alike < snapshots.len())).collect()
}

fn mask_paths(old: &mut Snapshot<'_>, fresh: Option<&Snapshot<'_>>, secrets: &mut Secrets) {
    old.routes
        .iter()
        .filter_map(|route| route.path.as_ref())
        .for_each(|path| secrets.learn("", path, Origin::Given));
    let masker = secrets.masker();
    for (index, route) in old.routes.iter_mut().enumerate() {
        let Some(path) = &mut route.path else { continue };
        let template = fresh.and_then(|fresh| fresh.routes.get(index)?.path.as_ref());
        *path = match template.filter(|template| hidden_values(template, path).is_some()) {
            Some(template) => template.clone(),
            None => masker.text(path).into_owned(),
        };
    }
}

fn json_body<'r>(route: &'r Entry<'_>) -> Option<Document<'r>> {
    Document::from_json(route.body.as_deref()?).ok()
}

fn mask_body(route: &mut Entry<'_>, masker: &Masker) {
    if let Some(masked) =
        json_body(route).filter(|_| !masker.is_empty()).and_then(|body| masker.json(body.root(), &[]))
    {
        route.body = Some(masked.into());
    }
}

/// Takes over the masks of `fresh` that cannot be derived from `old` alone. Returns what they
/// hide, unless each was shown to stand for the very value that `old` holds.
fn follow<'a>(
    old: &mut Entry<'a>,
    fresh: &Entry<'a>,
    beside: &Beside<'_>,
    secrets: &mut Secrets,
) -> Option<Hidden> {
    let content = fresh.content.as_ref().filter(|content| content.masked)?;
    let (ours, theirs) = (json_body(old)?, json_body(fresh)?);
    if content.kind != BodyKind::Json {
        let hash = ours.root().get("textHash")?.text().to_owned();
        if content.unmasked_tag.as_ref().is_none_or(|tag| hash.starts_with(tag)) {
            old.body.clone_from(&fresh.body);
        }
        return content.unmasked_tag.is_none().then_some(Hidden::Body);
    }
    let mut follower = Follower {
        secrets,
        beside,
        is_refusal: fresh.status >= Some(400),
        taken: FxHashMap::default(),
        verified: true,
    };
    follower.walk("", ours.root(), theirs.root());
    let followed = ours.root().to_json_replacing(|_, node| follower.taken.remove(&node.id()));
    old.body = Some(followed.into());
    (!follower.verified).then_some(Hidden::Value)
}

struct Follower<'s> {
    secrets: &'s mut Secrets,
    beside: &'s Beside<'s>,
    is_refusal: bool,
    /// The fresh text for values of the old body.
    taken: FxHashMap<usize, String>,
    verified: bool,
}

impl Follower<'_> {
    fn walk(&mut self, name: &str, old: Node<'_>, fresh: Node<'_>) {
        old.items().zip(fresh.items()).for_each(|(old, fresh)| self.walk(name, old, fresh));
        let members: FxHashMap<_, _> = fresh.entries().collect();
        for (key, old) in old.entries() {
            if let Some(fresh) = members.get(key) {
                self.walk(key, old, *fresh);
            }
        }
        let is_number = fresh.text().starts_with("[secret:number");
        if fresh.kind() == Kind::String && old.kind() == if is_number { Kind::Number } else { Kind::String } {
            self.scalar(name, old, fresh.text());
        }
    }

    fn scalar(&mut self, name: &str, old: Node<'_>, template: &str) {
        let Some(hidden) = hidden_values(template, old.text()) else { return };
        let at_source = super::sources::candidates(name, old.text());
        let (mut masked, mut rest) = (String::new(), template);
        for (mask, value) in hidden {
            let Some((literal, after)) = rest.split_once(mask) else { return };
            let could_be_masked = is_distinctive(value)
                || self.is_refusal
                || at_source.iter().any(|(range, _)| &old.text()[range.clone()] == value);
            let replacement = match MaskToken::parse(mask).filter(|_| could_be_masked) {
                Some(token) => self.mask_for(value, mask, token),
                None => value.to_owned(),
            };
            masked.extend([literal, &replacement]);
            rest = after;
        }
        masked.push_str(rest);
        if masked != old.text() {
            self.taken.insert(old.id(), masked);
        }
    }

    /// The mask for an old `value` that stands where the fresh capture has `mask`, which is `token`.
    fn mask_for(&mut self, value: &str, mask: &str, token: MaskToken<'_>) -> String {
        let secret = Secret { origin: Origin::Brought, sensitivity: Sensitivity::Token };
        let mut own = Mask::of(value, secret, Some(&self.beside.key));
        if !matches!(token.scheme, Scheme::Untagged | Scheme::Variable) {
            self.secrets.add(value, secret);
        }

        match token.stands_for(value) {
            Some(true) => return mask.to_owned(),
            Some(false) => own.tag = Some(token.tag_for_other(value, &self.beside.key)),
            None if self.is_plainly_another(value, &own, mask, token) => {}
            None => {
                self.verified = false;
                return mask.to_owned();
            }
        }
        if token.shape() == "number" { own.spelled_as("number") } else { own.spelled() }
    }

    /// Without the key, a shape and a JWT's claims can still tell two secrets apart.
    fn is_plainly_another(&self, value: &str, own: &Mask, mask: &str, token: MaskToken<'_>) -> bool {
        let tells_shape = !matches!(token.shape(), "text" | "number" | "base64");
        let claims = self.beside.tokens.get(mask).zip(jwt::decoded(value));
        (tells_shape && token.shape() != own.shape)
            || claims.is_some_and(|(new, old)| new.as_str() != old.as_str())
    }
}

/// Each mask of `template` with the part of `text` in its place, if all around the masks is equal.
fn hidden_values<'t>(template: &'t str, text: &'t str) -> Option<Vec<(&'t str, &'t str)>> {
    const OPENING: &str = "[secret:";
    let start = template.find(OPENING)?;
    let (mut template, mut text) = (&template[start..], text.strip_prefix(&template[..start])?);
    let mut hidden = Vec::new();
    while !template.is_empty() {
        let (mask, rest) = template.split_at(template.find(']')? + 1);
        let (literal, rest) = rest.split_at(rest.find(OPENING).unwrap_or(rest.len()));
        let (value, after) =
            if rest.is_empty() { (text.strip_suffix(literal)?, "") } else { text.split_once(literal)? };
        hidden.push((mask, Some(value).filter(|value| !value.is_empty())?));
        (template, text) = (rest, after);
    }
    Some(hidden)
}
