//! An object whose tag is an `enum` equals a union with one branch for each tag. This spells it out.

use std::rc::Rc;

use crate::contract::schema::{ObjectShape, Shape, Shapes};
use crate::sides::{Side, Sides};

/// The most alternatives that a split may give.
const MOST: usize = 256;

/// Splits the alternatives of either side on a required property by which the other side tells its own apart.
pub(super) fn split_by_tag<'d>(
    shapes: &Sides<Shapes<'d>>,
    sides: Sides<&[Rc<ObjectShape<'d>>]>,
) -> Sides<Vec<Rc<ObjectShape<'d>>>> {
    let unsplit = || sides.map(<[_]>::to_vec);
    let Some(first) =
        sides.base.first().filter(|_| sides.base.len() != sides.head.len() && !sides.head.is_empty())
    else {
        return unsplit();
    };
    let split = first.fields.keys().find_map(|tag| {
        let tags_of = |side: Side| {
            let listed = |object: &Rc<ObjectShape<'d>>| {
                let shape =
                    shapes[side].shape(object.fields.get(tag).filter(|field| field.is_required())?.schema);
                (shape.is_listed() && !shape.null.is_allowed()).then_some(shape)
            };
            sides[side].iter().map(listed).collect::<Option<Vec<_>>>()
        };
        let tags = Sides::new(tags_of(Side::Base)?, tags_of(Side::Head)?);
        let is_small =
            tags.iter().all(|side| side.iter().map(|shape| shape.values.len()).sum::<usize>() <= MOST);
        (is_small && (is_spread(&tags.base, &tags.head) || is_spread(&tags.head, &tags.base))).then(|| {
            Sides::BOTH.map(|side| {
                let objects = sides[side].iter().zip(&tags[side]);
                let each =
                    objects.flat_map(|(object, shape)| shape.values.iter().map(move |value| (object, value)));
                each.map(|(object, value)| Rc::new(shapes[side].with_tag(object, tag, value))).collect()
            })
        })
    });
    split.unwrap_or_else(unsplit)
}

/// Whether one of `own` has tags that no single one of `others` takes, but that several share out.
fn is_spread(own: &[Rc<Shape<'_>>], others: &[Rc<Shape<'_>>]) -> bool {
    own.iter().any(|own| {
        let taken = |other: &Rc<Shape<'_>>| {
            own.values.iter().filter(|value| other.values.binary_search(value).is_ok()).count()
        };
        let counts: Vec<_> = others.iter().map(taken).filter(|count| *count > 0).collect();
        counts.len() > 1 && !counts.contains(&own.values.len())
    })
}
