//! The members of a zip, a tar or a gzip file, whose own bytes also say when they were packed.

use std::io::{Cursor, Read};

use flate2::read::MultiGzDecoder;
use samediff_core::limits::{ARCHIVE_MEMBERS, BODY_BYTES};

/// Shows `visit` each member's name and bytes. Nothing if this is no archive, or is damaged or past a limit, or if
/// `visit` gives nothing.
pub fn read(archive: &[u8], mut visit: impl FnMut(&str, &[u8]) -> Option<()>) -> Option<()> {
    let (mut left, mut count) = (BODY_BYTES, 0);
    let mut member = |name: &str, content: &mut dyn Read| {
        let bytes = up_to(left, content)?;
        (left, count) = (left - bytes.len(), count + 1);
        (count <= ARCHIVE_MEMBERS).then(|| visit(name, &bytes))?
    };
    if archive.starts_with(b"PK") {
        let mut zip = zip::ZipArchive::new(Cursor::new(archive)).ok()?;
        return (0..zip.len()).try_for_each(|index| {
            let mut file = zip.by_index(index).ok()?;
            let name = String::from_utf8_lossy(file.name_raw()).into_owned();
            member(&name, &mut file)
        });
    }
    let unpacked = if infer::archive::is_gz(archive) {
        Some(up_to(BODY_BYTES, &mut MultiGzDecoder::new(archive))?)
    } else {
        None
    };
    let plain = unpacked.as_deref().unwrap_or(archive);
    if !infer::archive::is_tar(plain) {
        return member("(content)", &mut unpacked?.as_slice());
    }
    tar::Archive::new(plain).entries().ok()?.try_for_each(|entry| {
        let mut entry = entry.ok()?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        match entry.link_name_bytes() {
            Some(target) => member(&name, &mut &*target),
            None => member(&name, &mut entry),
        }
    })
}

fn up_to(most: usize, content: &mut dyn Read) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    content.take(most as u64 + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() <= most).then_some(bytes)
}
