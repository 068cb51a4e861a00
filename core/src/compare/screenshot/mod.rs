//! Screenshots compared by pixel, apart from the regions that the caller has covered.

mod grid;
mod picture;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use grid::{Area, Grid};
use picture::{Picture, check_size};

use crate::align::common;
use crate::document::{Json, mix};
use crate::input::sha256_hex;
use crate::observation::snapshot::{Page, TextBox};
use crate::sides::Sides;
use crate::words::counted;
pub(crate) use picture::PictureError;

/// Ink that lies closer to its ground than this, in every channel, cannot be read.
const LEGIBLE: i32 = 24;
const MARK: picture::Colour = [0xd6, 0x00, 0x6e];

/// Base's record, to hold other screenshots against. Each step fails for a damaged picture, or one past the limit.
pub(crate) struct Shots<'p> {
    page: &'p Page,
    picture: Picture,
    covered: Vec<Area>,
    seen: FxHashSet<&'p str>,
}

/// Where another screenshot differs from the record.
pub(crate) struct Compared<'s> {
    shots: &'s Shots<'s>,
    page: &'s Page,
    picture: Picture,
    /// All cells that differ, those that are not covered, and those that show no rewritten text either.
    differing: Grid,
    changed: Grid,
    beside_text: Grid,
}

pub(crate) struct Marked {
    pub summary: String,
    /// Where the first region is.
    pub path: String,
    /// The same for the same change, whatever a clock shows beside it.
    pub identity: String,
    /// How head sets its text, which `identity` leaves out where the words changed too.
    pub lettering: String,
    /// PNG files in base64.
    pub pictures: Sides<String>,
    pub marked: String,
}

fn png(page: &Page) -> &str {
    page.screenshot.as_deref().unwrap_or_default()
}

impl<'p> Shots<'p> {
    pub fn new(page: &'p Page) -> Result<Self, PictureError> {
        let seen = FxHashSet::from_iter([png(page)]);
        Ok(Self { page, picture: Picture::decode(png(page))?, covered: Vec::new(), seen })
    }

    /// Covers the regions in which `other` differs from the record.
    pub fn cover_variation(&mut self, other: &'p Page) -> Result<(), PictureError> {
        if self.seen.insert(png(other)) {
            let regions = self.differences(&Picture::decode(png(other))?)?.regions();
            self.covered.extend(regions.into_iter().chain(rewritten(self.page, other)));
        }
        Ok(())
    }

    /// With `cover_text`, text that reads differently in the two pages is covered too.
    pub fn against(&'p self, page: &'p Page, cover_text: bool) -> Result<Compared<'p>, PictureError> {
        let picture = Picture::decode(png(page))?;
        let differing = self.differences(&picture)?;
        let (width, height) = differing.size();
        let mut covered = Grid::new(width, height);
        self.covered.iter().for_each(|area| covered.cover(*area));
        let uncovered = differing.without(&covered);

        rewritten(self.page, page).into_iter().for_each(|area| covered.cover(area));
        let beside_text = differing.without(&covered);
        let changed = if cover_text { beside_text.clone() } else { uncovered };
        Ok(Compared { shots: self, page, picture, differing, changed, beside_text })
    }

    fn differences(&self, other: &Picture) -> Result<Grid, PictureError> {
        let (width, height) = (self.picture.width.max(other.width), self.picture.height.max(other.height));
        check_size(width, height)?;
        Ok(Grid::of_differences(&self.picture, other, width, height))
    }
}

impl Compared<'_> {
    pub fn differs(&self) -> bool {
        self.changed.pixels().next().is_some()
    }

    /// How many regions differ under cover.
    pub fn covered_regions(&self) -> usize {
        self.differing.without(&self.changed).regions().len()
    }

    pub fn marked(&self) -> Marked {
        let (before, after, regions) = (&self.shots.picture, &self.picture, self.changed.regions());
        Marked {
            summary: summary(before, after, regions.len()),
            path: regions.first().map(|[left, top, ..]| format!("at {left}, {top}")).unwrap_or_default(),
            identity: identity(before, after, &self.beside_text),
            lettering: lettering(after, self.page),
            pictures: Sides::new(self.shots.page, self.page).map(|page| png(page).to_owned()),
            marked: marked(before, after, &self.changed).encode(),
        }
    }
}

/// The areas of text that the two documents do not share, and of the text that it pushed aside. Text that
/// only a style sheet moved or restyled is not among them.
fn rewritten(one: &Page, other: &Page) -> Vec<Area> {
    let texts = |page: &Page| Vec::from_iter(page.text_boxes.iter().map(|TextBox(text, _)| mix(text)));
    let shared = common(&texts(one), &texts(other));
    let kept_in_one: FxHashSet<_> = shared.iter().map(|pair| pair.0).collect();
    let kept_in_other: FxHashSet<_> = shared.iter().map(|pair| pair.1).collect();
    let new = |page: &Page, kept: &FxHashSet<usize>| {
        let boxes = page.text_boxes.iter().enumerate().filter(|(at, _)| !kept.contains(at));
        Vec::from_iter(boxes.map(|(_, TextBox(_, area))| *area))
    };
    let mut areas = [new(one, &kept_in_one), new(other, &kept_in_other)].concat();

    // Within one line, or between an item's old place and its new one, other text has to make room.
    let lines: FxHashSet<_> = areas.iter().map(|area| area[1]).collect();
    let lost = |page: &Page, kept: &FxHashSet<usize>| {
        FxHashSet::from_iter(
            texts(page).into_iter().enumerate().filter(|(at, _)| !kept.contains(at)).map(|it| it.1),
        )
    };
    let order_differs = !lost(one, &kept_in_one).is_disjoint(&lost(other, &kept_in_other));
    let pairs = shared.iter().map(|&(i, j)| (one.text_boxes[i].1, other.text_boxes[j].1));
    let is_pushed = |(old, new): &([u32; 4], [u32; 4])| {
        old != new && ((old[1] == new[1] && lines.contains(&old[1])) || order_differs)
    };
    areas.extend(pairs.filter(is_pushed).flat_map(|(old, new)| [old, new]));
    areas.into_iter().map(|area| area.map(|edge| edge as usize)).collect()
}

fn summary(before: &Picture, after: &Picture, regions: usize) -> String {
    let [old, new] = [before, after].map(|picture| format!("{} × {}", picture.width, picture.height));
    let resized = if old == new { String::new() } else { format!(", and its size {old} → {new}") };
    format!("differs in {}{resized}", counted(regions, "region"))
}

fn identity(before: &Picture, after: &Picture, cells: &Grid) -> String {
    let colours = cells.pixels().flat_map(|(x, y)| [before.at(x, y), after.at(x, y)]);
    sha256_hex(&colours.flat_map(Option::unwrap_or_default).collect::<Vec<_>>())
}

/// The heights and inks of all text on a page, which are the same whatever digits a clock shows.
fn lettering(picture: &Picture, page: &Page) -> String {
    let look = |TextBox(_, area): &TextBox| {
        let [left, top, right, bottom] = area.map(|edge| edge as usize);
        let ground = picture.at(left, top)?;
        let points = (top..bottom.min(picture.height))
            .flat_map(|y| (left..right.min(picture.width)).map(move |x| (x, y)));
        let offsets = points
            .filter_map(|(x, y)| picture.at(x, y))
            .map(|ink| [0, 1, 2].map(|at| i32::from(ink[at]) - i32::from(ground[at])));
        let strength = |offset: &[i32; 3]| offset.iter().map(|it| it.abs()).max().unwrap_or(0);
        let ink = offsets.max_by_key(strength)?;
        // A thin stroke is paler than its ink, but lies in the same direction from its ground.
        Some((
            bottom - top,
            (strength(&ink) >= LEGIBLE).then(|| ink.map(|it| (5 * it / strength(&ink) + it.signum()) / 2)),
        ))
    };
    Json::of(&BTreeSet::from_iter(page.text_boxes.iter().filter_map(look))).as_str().to_owned()
}

/// After, faded, with the changed pixels in one strong colour and a frame around each region.
fn marked(before: &Picture, after: &Picture, changed: &Grid) -> Picture {
    let (width, height) = changed.size();
    let faded = |index| {
        after.at(index % width, index / width).unwrap_or([0xff; 3]).map(|value| 0xb3 + value / 4 + value / 20)
    };
    let mut pixels: Vec<_> = (0..width * height).map(faded).collect();
    for (x, y) in changed.pixels().filter(|&(x, y)| before.differs_at(after, x, y)) {
        pixels[y * width + x] = MARK;
    }
    for [left, top, right, bottom] in changed.regions() {
        let (left, top) = (left.saturating_sub(4), top.saturating_sub(4));
        let (right, bottom) = ((right + 4).min(width), (bottom + 4).min(height));
        let rows = (left..right).flat_map(|x| [(x, top), (x, bottom - 1)]);
        for (x, y) in rows.chain((top..bottom).flat_map(|y| [(left, y), (right - 1, y)])) {
            pixels[y * width + x] = MARK;
        }
    }
    Picture { width, height, pixels }
}
