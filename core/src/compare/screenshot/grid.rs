//! A picture's area as small square cells, each marked or not. Regions are made of cells, not of pixels.

use super::picture::Picture;

/// The side of a cell in pixels.
const CELL: usize = 4;
/// Marked cells that lie this many cells apart, or fewer, are one region, as the words of a label are.
const REACH: usize = 3;
/// Glyphs reach this many pixels past their box.
const MARGIN: usize = 2;

/// Left, top, right and bottom, in pixels.
pub(super) type Area = [usize; 4];

#[derive(Clone)]
pub(super) struct Grid {
    width: usize,
    height: usize,
    columns: usize,
    cells: Vec<bool>,
}

impl Grid {
    pub fn new(width: usize, height: usize) -> Self {
        let columns = width.div_ceil(CELL);
        Self { width, height, columns, cells: vec![false; columns * height.div_ceil(CELL)] }
    }

    pub fn of_differences(one: &Picture, other: &Picture, width: usize, height: usize) -> Self {
        let mut grid = Self::new(width, height);
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let cell = &mut grid.cells[y / CELL * grid.columns + x / CELL];
            *cell = *cell || one.differs_at(other, x, y);
        }
        grid
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    pub fn cover(&mut self, [left, top, right, bottom]: Area) {
        let cells = |start: usize, end: usize, most: usize| {
            let end = end.saturating_add(MARGIN).min(most).div_ceil(CELL);
            (start.saturating_sub(MARGIN) / CELL).min(end)..end
        };
        for row in cells(top, bottom, self.height) {
            self.cells[row * self.columns..][cells(left, right, self.width)].fill(true);
        }
    }

    pub fn without(&self, other: &Self) -> Self {
        let cells = self.cells.iter().zip(&other.cells).map(|(ours, theirs)| *ours && !theirs).collect();
        Self { cells, ..*self }
    }

    fn area(&self, cell: usize) -> Area {
        let (left, top) = (cell % self.columns * CELL, cell / self.columns * CELL);
        [left, top, (left + CELL).min(self.width), (top + CELL).min(self.height)]
    }

    /// The pixels of the marked cells.
    pub fn pixels(&self) -> impl Iterator<Item = (usize, usize)> {
        let areas = (0..self.cells.len()).filter(|&cell| self.cells[cell]).map(|cell| self.area(cell));
        areas.flat_map(|[left, top, right, bottom]| {
            (top..bottom).flat_map(move |y| (left..right).map(move |x| (x, y)))
        })
    }

    /// The bounds of each group of marked cells, from the top down.
    pub fn regions(&self) -> Vec<Area> {
        let (mut left_over, mut regions) = (self.cells.clone(), Vec::new());
        let near = |at: usize, count: usize| at.saturating_sub(REACH)..(at + REACH + 1).min(count);
        for start in 0..left_over.len() {
            if !std::mem::take(&mut left_over[start]) {
                continue;
            }
            let (mut pending, mut bounds) = (vec![start], self.area(start));
            while let Some(cell) = pending.pop() {
                let [left, top, right, bottom] = self.area(cell);
                bounds =
                    [bounds[0].min(left), bounds[1].min(top), bounds[2].max(right), bounds[3].max(bottom)];
                for row in near(cell / self.columns, self.height.div_ceil(CELL)) {
                    let cells =
                        near(cell % self.columns, self.columns).map(|column| row * self.columns + column);
                    pending.extend(cells.filter(|&cell| std::mem::take(&mut left_over[cell])));
                }
            }
            regions.push(bounds);
        }
        regions
    }
}
