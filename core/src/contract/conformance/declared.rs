//! Whether the contracts announce a change that the replies show.

use std::rc::Rc;

use super::{Answer, Exchange};
use crate::contract::Severity;
use crate::contract::model::Direction;
use crate::contract::schema::{ANY, NOTHING, ObjectShape, Shape};
use crate::document::{Kind, Node, pointer_steps};
use crate::sides::Sides;

/// A change of status or shape. A pointer is into base's body, or into head's for what was added.
#[derive(Clone, Copy)]
pub(crate) enum Observed<'o> {
    Status,
    ContentType,
    HeaderAdded(&'o str),
    HeaderRemoved(&'o str),
    FieldAdded(&'o str),
    FieldRemoved(&'o str),
    /// With head's value.
    Type(&'o str, Node<'o>),
    Format(&'o str),
}

/// What a contract says of one place in a body.
#[derive(Default)]
struct Said<'d> {
    /// Empty if it does not declare the place.
    shapes: Vec<Rc<Shape<'d>>>,
    required: bool,
}

impl<'d> Exchange<'_, 'd> {
    /// No answer for a header that neither contract mentions: few contracts list them all.
    pub(crate) fn declares(&self, observed: Observed<'_>) -> Option<bool> {
        let Sides { base, head } = &self.sides;
        let both_at = |pointer, body: &Answer<'_, '_>| {
            self.sides.as_ref().map(|side| side.said_at(pointer, body.body.as_ref().map(|body| body.root())))
        };
        let header = |side: &Answer<'_, '_>, name: &str| {
            side.response()?
                .headers
                .iter()
                .find(|header| header.name.eq_ignore_ascii_case(name))
                .map(|header| header.required)
        };
        Some(match observed {
            Observed::Status => self.declares_status(),
            Observed::ContentType => head.media().is_some(),
            Observed::HeaderAdded(name) => header(head, name).map(|_| true)?,
            Observed::HeaderRemoved(name) => header(head, name) < Some(header(base, name)?),
            Observed::FieldAdded(pointer) => !both_at(pointer, head).head.shapes.is_empty(),
            Observed::FieldRemoved(pointer) => {
                let Sides { base: old, head: new } = both_at(pointer, base);
                !old.shapes.is_empty() && (new.shapes.is_empty() || (old.required && !new.required))
            }
            Observed::Type(pointer, value) => {
                both_at(pointer, base).head.shapes.iter().any(|shape| match value.kind() {
                    _ if shape.is_any => false,
                    Kind::Null => shape.null.is_allowed(),
                    kind => shape.types().allows(kind, value.text()),
                })
            }
            Observed::Format(pointer) => {
                let Sides { base: old, head: new } = both_at(pointer, base).map(|said| {
                    said.shapes.iter().flat_map(|shape| shape.strings.clone()).collect::<Vec<_>>()
                });
                !new.is_empty() && old != new
            }
        })
    }

    /// A status that the contract always listed is no announcement: 200 may not turn into its 404.
    fn declares_status(&self) -> bool {
        let Sides { base, head } = &self.sides;
        let is_absent = |status| matches!(status, 404 | 405 | 410);
        let lists = |side: &Answer<'_, '_>, status| {
            side.response_for(status).is_some_and(|response| response.status != "default")
        };
        match (base.operation, head.operation, (base.status, head.status)) {
            (_, None, _) => is_absent(head.status),
            (None, _, _) => is_absent(base.status),
            // The request is judged anew, and the contract says that its rules changed that way.
            (_, _, (..400, 400..500)) if self.request_change == Some(Severity::Breaking) => true,
            (_, _, (400..500, ..400)) if self.request_change.is_some() => true,
            _ => {
                lists(head, head.status)
                    && (!lists(base, head.status) || (lists(base, base.status) && !lists(head, base.status)))
            }
        }
    }
}

impl<'d> Answer<'_, 'd> {
    /// `value` is a body that has the place. Its tags choose between the branches of a union.
    fn said_at(&self, pointer: &str, mut value: Option<Node<'_>>) -> Said<'d> {
        let mut said = Said {
            shapes: Vec::from_iter(self.media().map(|media| self.shapes.shape(media.schema))),
            required: true,
        };
        for step in pointer_steps(pointer) {
            let shapes = said.shapes.iter().filter(|shape| !shape.is_any);
            let mut schemas = Vec::new();
            said.required = false;
            match (value.map(Node::kind), step.parse()) {
                (Some(Kind::Array), Ok(index)) => {
                    schemas.extend(shapes.flat_map(|shape| &shape.arrays).map(|array| array.item(index)))
                }
                _ => {
                    for object in shapes
                        .flat_map(|shape| &shape.objects)
                        .filter(|object| self.has_tags_of(object, value))
                    {
                        let field = object.field(&step, Direction::Response);
                        let in_map = || {
                            Some(object.undeclared(&step, self.shapes))
                                .filter(|rest| ![ANY, NOTHING].contains(rest))
                        };
                        said.required |= field.is_some_and(|field| field.is_required());
                        schemas.extend(field.map(|field| field.schema).or_else(in_map));
                    }
                }
            }
            schemas.sort_unstable();
            schemas.dedup();
            said.shapes = schemas.into_iter().map(|schema| self.shapes.shape(schema)).collect();
            value = value.and_then(|value| value.child(&step));
        }
        said
    }

    fn has_tags_of(&self, object: &ObjectShape<'d>, value: Option<Node<'_>>) -> bool {
        value.into_iter().flat_map(Node::entries).filter(|(_, member)| member.kind() == Kind::String).all(
            |(name, member)| {
                let shape = object.fields.get(name).map(|field| self.shapes.shape(field.schema));
                shape
                    .filter(|shape| shape.is_listed() && shape.values.len() == 1)
                    .is_none_or(|shape| shape.values[0].text == member.text())
            },
        )
    }
}
