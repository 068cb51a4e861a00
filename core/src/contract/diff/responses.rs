//! The responses of an operation: which statuses there are, and what each one holds.

use super::declared::Declared;
use super::{Differ, Finding, Origin, Site, Where};
use crate::contract::model::{Direction, Response};
use crate::contract::schema::listing;
use crate::contract::unmodelled::Part;
use crate::kinds::contract::Fact;
use crate::sides::Sides;

impl<'d> Differ<'_, 'd> {
    pub(super) fn responses(
        &mut self,
        Sides { base, head }: Sides<&'d [Response<'d>]>,
        direction: Direction,
        site: Where<'_>,
    ) {
        let site_of = |status: &str| Site {
            status: Some(status.to_owned()),
            part: format!("{status} response"),
            ..site().inside(format_args!("responses.{status}"))
        };
        let exact =
            |all: &'d [Response<'d>], one: &Response<'_>| all.iter().find(|other| other.status == one.status);
        let range = |all: &'d [Response<'d>], one: &Response<'_>| {
            let default = || all.iter().find(|other| other.is_default_for(&one.status));
            all.iter().find(|other| other.is_range_of(&one.status)).or_else(default)
        };
        for old in base {
            let site = || site_of(&old.status);
            if let Some(new) = exact(head, old) {
                self.response(Sides::new(old, new), direction, &site);
                continue;
            }
            let codes = head.iter().filter(|new| old.is_range_of(&new.status) && exact(base, new).is_none());
            let mut heirs: Vec<_> = codes.collect();
            let wider = range(head, old).filter(|new| heirs.is_empty() || new.status != "default");
            heirs.splice(..0, wider);
            let statuses: Vec<_> = heirs.iter().map(|new| &new.status).collect();
            let finding = match heirs.first() {
                None => Finding::new(
                    Fact::StatusRemoved,
                    Origin::base(old.listed_at),
                    "removed",
                    Sides::new("present", "missing"),
                ),
                Some(new) => Finding::changed(
                    Fact::StatusRangeChanged,
                    Origin::head(new.listed_at),
                    "status",
                    Sides::new(&old.status, &listing(&statuses)),
                ),
            };
            self.report(finding, direction, site());
            for new in heirs {
                self.response(Sides::new(old, new), direction, &site);
            }
        }
        for new in head.iter().filter(|new| exact(base, new).is_none()) {
            let (site, within) = (|| site_of(&new.status), range(base, new));
            let is_gone = |old: &Response<'_>| exact(head, old).is_none();
            let is_heir = within.is_some_and(|old| is_gone(old) && old.status != "default")
                || base
                    .iter()
                    .any(|old| is_gone(old) && range(head, old).is_some_and(|it| it.status == new.status));
            if !is_heir {
                let finding = Finding::new(
                    Fact::StatusAdded,
                    Origin::head(new.at).if_shared(site().part),
                    "added",
                    Sides::new("missing", "present"),
                );
                self.report(finding, direction, site());
                if let Some(old) = within {
                    self.response(Sides::new(old, new), direction, &site);
                }
            }
        }
    }

    fn response(&mut self, sides: Sides<&'d Response<'d>>, direction: Direction, site: Where<'_>) {
        let is_complete = sides.all(|side| !side.incomplete);
        if is_complete {
            self.unmodelled(Part::Response, sides.map(|side| Some(side.at)), direction, site);
        }
        self.parameters(
            sides.map(|side| Declared { all: &side.headers, path: "", is_complete }),
            direction,
            site,
        );
        match sides.map(|side| side.content.is_empty()) {
            Sides { base: false, head: false } => {
                self.content(sides.map(|side| &side.content[..]), direction, site)
            }
            Sides { base: true, head: true } => {}
            _ if !is_complete => {}
            Sides { base: true, head: false } => {
                let finding = Finding::new(
                    Fact::OptionalBodyAdded,
                    Origin::head(sides.head.at),
                    "body added",
                    Sides::new("missing", "present"),
                );
                self.report(finding, direction, site());
            }
            Sides { base: false, head: true } => {
                let types: Vec<_> = sides.base.content.iter().map(|media| media.name).collect();
                let detail = format!("body removed ({})", listing(&types));
                self.report(
                    Finding::new(
                        Fact::BodyRemoved,
                        Origin::base(sides.base.at),
                        detail,
                        Sides::new("present", "missing"),
                    ),
                    direction,
                    site(),
                );
            }
        }
    }
}
