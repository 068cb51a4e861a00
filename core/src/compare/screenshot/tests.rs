use base64::Engine;

use super::*;

const WHITE: u8 = 0xff;

/// A white page of 200 × `height` with grey rectangles.
fn page(height: usize, rectangles: &[(Area, u8)]) -> Page {
    let shade = |x, y| {
        let covers = |([left, top, right, bottom], _): &&(Area, u8)| {
            (*left..*right).contains(&x) && (*top..*bottom).contains(&y)
        };
        rectangles.iter().rfind(covers).map_or(WHITE, |(_, shade)| *shade)
    };
    let pixels = (0..200 * height).map(|index| [shade(index % 200, index / 200); 3]).collect();
    Page { screenshot: Some(Picture { width: 200, height, pixels }.encode()), ..Page::default() }
}

struct Outcome {
    change: Option<Marked>,
    set_aside: usize,
}

fn compare(before: &Page, after: &Page, again: &[&Page]) -> Outcome {
    let mut shots = Shots::new(before).unwrap();
    again.iter().for_each(|page| shots.cover_variation(page).unwrap());
    let compared = shots.against(after, true).unwrap();
    Outcome { change: compared.differs().then(|| compared.marked()), set_aside: compared.covered_regions() }
}

#[test]
fn an_edge_that_is_smoothed_another_way_is_no_change() {
    let edge = |shade| page(100, &[([20, 20, 60, 40], 0), ([60, 20, 61, 40], shade)]);
    assert!(compare(&edge(100), &edge(150), &[]).change.is_none());
}

#[test]
fn a_shift_of_one_pixel_and_a_faint_new_colour_are_changes() {
    let button = |left, shade| page(100, &[([left, 20, left + 40, 40], shade)]);
    assert!(compare(&button(20, 0), &button(21, 0), &[]).change.is_some());
    let change = compare(&button(20, 0xf0), &button(20, 0xf8), &[]).change.unwrap();
    assert_eq!((&*change.summary, &*change.path), ("differs in 1 region", "at 20, 20"));
    assert_eq!(Picture::decode(&change.marked).unwrap().at(30, 30), Some(MARK));
}

#[test]
fn a_region_that_varied_is_noise_and_hides_nothing_beside_it() {
    let shot = |video, button| page(100, &[([10, 10, 50, 50], video), ([70, 10, 110, 30], button)]);
    let (before, again) = (shot(10, 0), shot(90, 0));
    let quiet = compare(&before, &shot(170, 0), &[&again]);
    assert_eq!((quiet.change.is_none(), quiet.set_aside), (true, 1));
    assert_eq!(compare(&before, &shot(170, WHITE), &[&again]).change.unwrap().path, "at 68, 8");
    assert!(compare(&before, &shot(170, 0), &[&before]).change.is_some());
}

#[test]
fn text_is_set_aside_only_when_the_dom_says_that_it_is_noise() {
    let clock = |text: &str, shade| Page {
        text_boxes: vec![TextBox(text.to_owned(), [10, 10, 50, 30])],
        ..page(100, &[([10, 10, 50, 30], shade)])
    };
    let (before, after) = (clock("a", 0), clock("b", 120));
    assert!(compare(&before, &after, &[]).change.is_none());
    assert!(Shots::new(&before).unwrap().against(&after, false).unwrap().differs());
    assert!(compare(&before, &clock("a", 120), &[]).change.is_some(), "the same words in another colour");
}

#[test]
fn text_that_only_a_style_sheet_moved_is_a_change() {
    let buttons = |first: u32, second: u32| Page {
        text_boxes: [("buy", first), ("cancel", second)]
            .map(|(text, left)| TextBox(text.to_owned(), [left, 10, left + 40, 30]))
            .into(),
        ..page(
            100,
            &[(first, 0), (second, 120)]
                .map(|(left, shade)| ([left as usize, 10, left as usize + 40, 30], shade)),
        )
    };
    assert!(compare(&buttons(10, 100), &buttons(100, 10), &[]).change.is_some());
}

#[test]
fn a_page_that_grew_is_a_change() {
    let change = compare(&page(100, &[]), &page(120, &[]), &[]).change.unwrap();
    assert!(change.summary.ends_with("its size 200 × 100 → 200 × 120"), "{}", change.summary);
}

#[test]
fn a_damaged_or_huge_picture_is_refused_before_it_is_unpacked() {
    let mut huge = Vec::new();
    let mut writer = png::Encoder::new(&mut huge, 60_000, 60_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0x78, 0x9c]).unwrap();
    drop(writer);
    let before = page(10, &[]);
    for (bytes, expected) in [(huge, "past the limit"), (b"no picture".to_vec(), "damaged")] {
        let after =
            Page { screenshot: Some(base64::prelude::BASE64_STANDARD.encode(bytes)), ..Page::default() };
        let fault = Shots::new(&before).unwrap().against(&after, true).err().unwrap().to_string();
        assert!(fault.contains(expected), "{fault}");
    }
}
