//! Reads what the marks of a running copy append to their file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use samediff_core::document::Json;
use samediff_core::observation::trace::{Comparison, MarkId, Trace};

/// Past this, the file is emptied once it has been read.
const LARGEST_FILE: u64 = 16 << 20;
/// Of one look. A loop that writes more has said all that it has to say by then.
const MOST_BYTES: u64 = 64 << 20;
/// Of one mark in one look.
const MOST_COMPARISONS: usize = 24;

pub struct TraceReader {
    file: File,
    /// By the number that a file has in the trace.
    ids: Arc<BTreeMap<usize, Range<usize>>>,
    /// The start of a line that is still being written.
    unread: Vec<u8>,
}

impl TraceReader {
    /// It empties the file.
    pub fn open(path: &Path, ids: Arc<BTreeMap<usize, Range<usize>>>) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
        Ok(Self { file, ids, unread: Vec::new() })
    }

    /// What has run since the last look. A trace only guides, so one that cannot be read is empty.
    pub fn take(&mut self) -> Trace {
        _ = self.file.by_ref().take(MOST_BYTES).read_to_end(&mut self.unread);
        let end = memchr::memrchr(b'\n', &self.unread).map_or(0, |at| at + 1);
        let trace = parse(&String::from_utf8_lossy(&self.unread[..end]), &self.ids);
        self.unread.drain(..end);

        if self.file.stream_position().is_ok_and(|read| read > LARGEST_FILE) {
            _ = self.file.set_len(0).and_then(|()| self.file.rewind());
            self.unread.clear();
        }
        trace
    }
}

fn parse(text: &str, ids: &BTreeMap<usize, Range<usize>>) -> Trace {
    let (mut trace, mut places) = (Trace::default(), HashMap::new());
    let (mut open, mut seen) = (HashMap::<MarkId, ([Option<&str>; 2], usize)>::new(), HashSet::new());
    for (mark, operand) in text.lines().filter_map(|line| parse_line(line, ids)) {
        let Some((side, json)) = operand else {
            let place = *places.entry(mark).or_insert(trace.marks.len());
            if place == trace.marks.len() {
                trace.marks.push((mark, 0));
            }
            trace.marks[place].1 += 1;
            continue;
        };

        let (operands, count) = open.entry(mark).or_default();
        operands[side] = Some(json);
        if let [Some(first), Some(second)] = *operands {
            *operands = [None; 2];
            if *count < MOST_COMPARISONS
                && seen.insert((mark, first, second))
                && let [Some(first), Some(second)] = [first, second].map(Json::parse)
            {
                *count += 1;
                trace.comparisons.push(Comparison { mark, operands: [first, second] });
            }
        }
    }
    trace
}

/// `FILE INDEX`, or `FILE INDEX SIDE JSON` for an operand.
fn parse_line<'l>(
    line: &'l str,
    ids: &BTreeMap<usize, Range<usize>>,
) -> Option<(MarkId, Option<(usize, &'l str)>)> {
    let mut words = line.splitn(4, ' ');
    let of_file = ids.get(&words.next()?.parse().ok()?)?;
    let mark = MarkId(of_file.clone().nth(words.next()?.parse().ok()?)?);
    match words.next() {
        None => Some((mark, None)),
        Some(side) => Some((mark, Some((["0", "1"].iter().position(|it| *it == side)?, words.next()?)))),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_look_gives_whole_lines_once_and_skips_what_no_mark_wrote() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("trace");
        let mut reader = TraceReader::open(&path, Arc::new([(3, 10..13)].into())).unwrap();
        let mut file = File::options().append(true).open(&path).unwrap();

        file.write_all(b"3 0\n3 0\n3 7\n9 0\nnoise\n3 2 1 \"a b\"\n3 2 0 5\n3 2 5 1\n3 ").unwrap();
        let trace = reader.take();
        assert_eq!(trace.marks, [(MarkId(10), 2)]);
        assert_eq!(
            trace.comparisons,
            [Comparison { mark: MarkId(12), operands: [Json::of(&5), Json::of("a b")] }]
        );

        file.write_all(b"1\n").unwrap();
        assert_eq!(reader.take().marks, [(MarkId(11), 1)]);
    }
}
