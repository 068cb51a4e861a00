//! Large bodies wait in a file that has no name, so that a capture does not hold them all in memory.

use std::fs::File;
use std::io::{Read, Result, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use samediff_core::limits::MIB;

use super::observed::Shelf;
use super::observed::{Attempt, Observed, Sample};
use crate::kept_error::KeptError;
use crate::parallel::lock;

/// Until bodies come to this much, all stay in memory.
const HELD: usize = 16 * MIB;
const SMALLEST: usize = 64 * 1024;

#[derive(Default)]
pub struct Spool(Mutex<Store>);

#[derive(Default)]
struct Store {
    held: usize,
    file: Option<File>,
}

impl Store {
    fn file(&mut self) -> Result<&mut File> {
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        Ok(self.file.insert(file))
    }

    /// Nothing for a body that stays in memory, as one does that the disk has no room for.
    fn put(&mut self, body: &[u8]) -> Option<Shelf> {
        if body.len() < SMALLEST || self.held + body.len() <= HELD {
            self.held += body.len();
            return None;
        }
        let file = self.file().ok()?;
        let start = file.seek(SeekFrom::End(0)).ok()?;
        file.write_all(body).ok().map(|()| Shelf { start, length: body.len() })
    }

    fn get(&mut self, Shelf { start, length }: Shelf) -> Result<Vec<u8>> {
        let (file, mut body) = (self.file()?, vec![0; length]);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut body).map(|()| body)
    }
}

impl Spool {
    pub fn take(&self, route: &mut Observed<'_>) {
        let mut first: Option<(Arc<Vec<u8>>, Option<Shelf>)> = None;
        for Sample { reply, shelf, .. } in samples(route) {
            let Ok(reply) = reply else { continue };
            *shelf = match &first {
                Some((body, shelf)) if Arc::ptr_eq(body, &reply.body) => *shelf,
                _ => lock(&self.0).put(&reply.body),
            };
            first.get_or_insert((reply.body.clone(), *shelf));
        }
        release(route);
    }

    /// Gives `route` its bodies back for as long as `work` takes.
    pub fn lend<T>(&self, route: &mut Observed<'_>, work: impl FnOnce(&Observed<'_>) -> T) -> T {
        let mut first: Option<(Shelf, Arc<Vec<u8>>)> = None;
        for sample in samples(route) {
            let (Ok(reply), Some(shelf)) = (&mut sample.reply, sample.shelf) else { continue };
            let known = first.clone().filter(|(first, _)| *first == shelf);
            match known.map_or_else(|| lock(&self.0).get(shelf).map(Arc::new), |(_, body)| Ok(body)) {
                Ok(body) => {
                    first.get_or_insert((shelf, body.clone()));
                    reply.body = body;
                }
                Err(error) => {
                    sample.reply = Err(KeptError::new(format_args!(
                        "cannot read the body back from a temporary file: {error}"
                    )))
                }
            }
        }
        let done = work(route);
        release(route);
        done
    }
}

fn release(route: &mut Observed<'_>) {
    for sample in samples(route).iter_mut().filter(|sample| sample.shelf.is_some()) {
        sample.reply.iter_mut().for_each(|reply| reply.body = Arc::default());
    }
}

fn samples<'o>(route: &'o mut Observed<'_>) -> &'o mut [Sample] {
    match &mut route.outcome {
        Attempt::Asked(asked) => &mut asked.samples,
        Attempt::Skipped | Attempt::Unsent(_) => &mut [],
    }
}
