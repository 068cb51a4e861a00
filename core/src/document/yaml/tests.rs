//! The quick reader against the general parser.

use super::{Builder, Kind, Tape, read_events};

/// Each value's kind and text, with the line of each container.
fn outline(source: &str, builder: Builder<'_>) -> Vec<(Kind, String)> {
    let tape: Tape = builder.into_tape().unwrap();
    let text = |slot: &super::Slot| match slot.kind.is_container() {
        true => format!("{} at line {}", slot.len, slot.line),
        false => tape.text(source, slot).to_owned(),
    };
    tape.slots.iter().map(|slot| (slot.kind, text(slot))).collect()
}

/// Whether the quick reader takes `source`. If it does, it must agree with the general parser.
fn is_read_alike(source: &str) -> bool {
    let Some(quick) = super::block::read(source) else { return false };
    let general =
        read_events(super::Builder::new(source)).unwrap_or_else(|error| panic!("{error} in {source:?}"));
    assert!(outline(source, quick) == outline(source, general), "{:?}", crate::words::shortened(source, 400));
    true
}

#[test]
fn random_lines_are_read_as_the_general_parser_reads_them() {
    const STARTS: [&str; 12] =
        ["a: ", "b:", "c: ", "- ", "- d: ", "", "", "'e f': ", "? ", ": ", "<<: ", "- - "];
    const ENDS: [&str; 34] = [
        "",
        "",
        "",
        "x",
        "x y ",
        "1.0",
        "null",
        "é:z",
        "x # c",
        "# c",
        "x#y",
        "|",
        ">",
        ">-",
        "|+",
        "|2",
        ">1-",
        "'q'",
        "'q''r'",
        "\"q\\n\"",
        "\"open",
        "shut\"",
        "[]",
        "{k: [1, x]}",
        "[a,",
        "b]",
        "&n",
        "&n x",
        "*n",
        "-1",
        "x: y",
        "\tx",
        "---",
        "'q' z",
    ];
    let mut state = 1_u64;
    let mut roll = |sides: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % sides
    };
    let rounds = std::env::var("SAMEDIFF_SEEDS").map_or(30_000, |count| count.parse().unwrap());
    let mut taken = 0;
    for _ in 0..rounds {
        let mut source = format!("top: {}\n", ENDS[roll(ENDS.len())]);
        for _ in 0..roll(5) {
            source.extend([
                &"    "[[4, 4, 3, 2, 2, 0][roll(6)]..],
                STARTS[roll(STARTS.len())],
                ENDS[roll(ENDS.len())],
                "\n",
            ]);
        }
        taken += usize::from(is_read_alike(&source[..source.len() - usize::from(roll(9) == 0)]));
    }
    assert!(taken > rounds / 10, "only {taken} were taken");
}

#[test]
#[ignore = "needs SAMEDIFF_CORPUS"]
fn corpus_files_are_read_quickly_and_alike() {
    let corpus = std::env::var("SAMEDIFF_CORPUS").unwrap();
    for name in ["twilio", "openai", "stripe"] {
        for side in ["base", "head"] {
            assert!(
                is_read_alike(&std::fs::read_to_string(format!("{corpus}/{name}/{side}.yaml")).unwrap()),
                "{name}"
            );
        }
    }
}
