//! Reads what the marks of a running copy append to their file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use samediff_core::observation::trace::{self, Trace};

/// Past this, the file is emptied once it has been read.
const LARGEST_FILE: u64 = 16 << 20;
/// Of one look. A loop that writes more has said all that it has to say by then.
const MOST_BYTES: u64 = 64 << 20;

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
        let trace = trace::parse(&String::from_utf8_lossy(&self.unread[..end]), &self.ids);
        self.unread.drain(..end);

        if self.file.stream_position().is_ok_and(|read| read > LARGEST_FILE) {
            _ = self.file.set_len(0).and_then(|()| self.file.rewind());
            self.unread.clear();
        }
        trace
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use samediff_core::document::Json;
    use samediff_core::observation::trace::{Comparison, MarkId};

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
