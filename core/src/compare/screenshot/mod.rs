//! Two screenshots compared by pixel, apart from the regions that there is evidence of noise for.

mod grid;
mod picture;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use grid::{Area, Grid};
use picture::{Picture, check_size};

use crate::input::sha256_hex;
use crate::observation::snapshot::{Page, TextBox};
use crate::report::Images;
use crate::words::counted;

const MARK: picture::Colour = [0xd6, 0x00, 0x6e];

/// The screenshots of one route.
pub(crate) struct Shots<'a> {
    pub before: &'a Page,
    pub after: &'a Page,
    /// Further samples of before.
    pub again: &'a [&'a Page],
    /// Whether text that differs between the two DOMs was all set aside as noise.
    pub text_is_noise: bool,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub change: Option<Change>,
    /// How many regions differed where there is evidence of noise.
    pub set_aside: usize,
}

pub(crate) struct Change {
    pub summary: String,
    /// Where the first region is.
    pub path: String,
    /// The same for the same change, whatever a clock shows beside it.
    pub identity: String,
    pub images: Images,
}

impl Shots<'_> {
    /// Fails for a damaged picture, or one past the limit.
    pub fn compare(&self) -> Result<Outcome, String> {
        let (Some(old), Some(new)) = (&self.before.screenshot, &self.after.screenshot) else {
            return Ok(Outcome::default());
        };
        if old == new {
            return Ok(Outcome::default());
        }
        let [before, after] = [Picture::decode(old)?, Picture::decode(new)?];
        let (width, height) = (before.width.max(after.width), before.height.max(after.height));
        check_size(width, height)?;
        let differing = Grid::of_differences(&before, &after, width, height);

        let mut varied = Grid::new(width, height);
        for sample in self.again {
            let Some(png) = sample.screenshot.as_ref().filter(|png| *png != old) else { continue };
            let regions = Grid::of_differences(&before, &Picture::decode(png)?, width, height).regions();
            regions.into_iter().chain(rewritten(self.before, sample)).for_each(|area| varied.cover(area));
        }
        let mut explained = varied.clone();
        rewritten(self.before, self.after).into_iter().for_each(|area| explained.cover(area));

        let noise = if self.text_is_noise { &explained } else { &varied };
        let changed = differing.without(noise);
        let set_aside = differing.without(&changed).regions().len();
        let regions = changed.regions();
        let change = regions.first().map(|[left, top, ..]| Change {
            summary: summary(&before, &after, regions.len()),
            path: format!("at {left}, {top}"),
            identity: identity(&before, &after, &differing.without(&explained)),
            images: Images {
                before: old.clone(),
                after: new.clone(),
                marked: marked(&before, &after, &changed).encode(),
            },
        });
        Ok(Outcome { change, set_aside })
    }
}

/// The areas of text that reads differently in the two pages, and of the text that it pushed along its line.
fn rewritten(one: &Page, other: &Page) -> Vec<Area> {
    let mut areas = Vec::new();
    for (ours, theirs) in [(one, other), (other, one)] {
        let unmoved: FxHashSet<_> = theirs.text_boxes.iter().collect();
        let on_line: FxHashSet<_> =
            theirs.text_boxes.iter().map(|TextBox(text, area)| (text, area[1])).collect();
        let known: FxHashSet<_> = theirs.text_boxes.iter().map(|TextBox(text, _)| text).collect();
        let taken: FxHashSet<_> =
            theirs.text_boxes.iter().map(|TextBox(_, area)| (area[0], area[1])).collect();
        let differing = ours.text_boxes.iter().filter(|text_box| !unmoved.contains(text_box));
        let (new, moved): (Vec<_>, Vec<_>) = differing
            .partition(|TextBox(text, area)| !known.contains(text) || taken.contains(&(area[0], area[1])));
        let lines: FxHashSet<_> = new.iter().map(|TextBox(_, area)| area[1]).collect();
        let pushed = moved
            .iter()
            .filter(|TextBox(text, area)| lines.contains(&area[1]) && on_line.contains(&(text, area[1])));
        areas.extend(new.iter().chain(pushed).map(|TextBox(_, area)| area.map(|edge| edge as usize)));
    }
    areas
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
