//! Marks both sides of a service for exploring, and finds out whether the marked copies work.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use samediff_core::observation::file_kind::language_or_ending;
use samediff_core::observation::nearness::Nearness;
use samediff_core::observation::patch::Patch;
use samediff_core::observation::source::{DeclaredRoute, Expression, Source};
use samediff_core::observation::trace::{Mark, MarkId, Trace};
use samediff_core::sides::{Side, Sides};

use super::workspace::Workspace;
use crate::instance::TraceReader;
use crate::parallel;
use crate::source::computed;
use crate::source::marks::{self, Marked};

/// A service never runs these from source.
const COMPILED: [&str; 2] = [".go", ".java"];
/// It may run these from source, and other files of the same language beside what was built from these.
const TRANSPILED: [&str; 4] = [".ts", ".tsx", ".mts", ".cts"];

type Ranges = Vec<RangeInclusive<usize>>;

pub struct Tracer<'t> {
    sources: Sides<&'t Source>,
    copies: Sides<MarkedCopy>,
    /// The paths of the files that are near the change, on either side.
    near_files: BTreeSet<&'t str>,
    /// Why exploring goes by replies alone.
    pub fault: Option<String>,
}

#[derive(Default)]
struct MarkedCopy {
    /// Each path with its marked text.
    files: Vec<(String, String)>,
    marks: Arc<[Mark]>,
    /// By the number that a file has in the trace.
    ids: Arc<BTreeMap<usize, std::ops::Range<usize>>>,
    needs_a_build: bool,
    has_reported: bool,
    /// Each with its file.
    computed_routes: Vec<(usize, DeclaredRoute)>,
}

impl<'t> Tracer<'t> {
    /// `roots` are the worktrees as `setup` left them. Only the languages that the change is near to are marked.
    pub fn new(sources: Sides<&'t Source>, patch: &Patch, roots: Sides<&Path>) -> Self {
        let near = Sides::BOTH.map(|side| near_lines(sources[side], side, patch));
        let near_files = BTreeSet::from_iter(near.iter().flat_map(BTreeMap::keys).copied());
        let languages = BTreeSet::from_iter(near_files.iter().map(|path| language_or_ending(path)));
        let all = sources.iter().flat_map(|source| &source.files).filter(|file| !file.functions.is_empty());
        let paths =
            all.map(|file| file.path.as_str()).filter(|it| languages.contains(language_or_ending(it)));
        let paths = Vec::from_iter(BTreeSet::from_iter(paths).into_iter().enumerate());

        let mut route_paths = BTreeMap::<&str, Vec<Expression>>::new();
        for file in sources.iter().flat_map(|source| &source.files) {
            route_paths
                .entry(&file.path)
                .or_default()
                .extend(file.computed_routes.iter().map(|it| it.0.clone()));
        }

        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let marked = parallel::map(&paths, cores, |(number, path)| {
            let near = near.as_ref().map(|own| own.get(path).cloned().unwrap_or_default());
            mark_both(path, *number, roots, near, &route_paths[path])
        });
        let needs_a_build = near_files.iter().any(|path| has_ending(path, &COMPILED));
        let copies = Sides::BOTH.map(|side| {
            let own = paths.iter().zip(&marked).filter_map(|(file, it)| Some((*file, it[side].as_deref()?)));
            MarkedCopy { needs_a_build, ..MarkedCopy::of(own, sources[side]) }
        });
        Self { sources, copies, near_files, fault: None }
    }

    /// False if the change has no line to aim at, or if the marks did not work.
    pub fn is_on(&self) -> bool {
        self.fault.is_none() && self.copies.any(|copy| !copy.marks.is_empty())
    }

    pub fn marks(&self) -> Option<Sides<Arc<[Mark]>>> {
        self.fault.is_none().then(|| self.copies.as_ref().map(|copy| Arc::clone(&copy.marks)))
    }

    pub fn computed_routes(&self, side: Side) -> &[(usize, DeclaredRoute)] {
        &self.copies[side].computed_routes
    }

    /// After the workspace was made ready for a fresh start.
    pub fn mark(&self, workspace: &mut Workspace<'_>) -> Result<TraceReader> {
        let copy = &self.copies[workspace.side];
        let path = workspace.mark(&copy.files, copy.needs_a_build && workspace.may_build_again())?;
        TraceReader::open(&path, Arc::clone(&copy.ids))
            .map_err(|error| anyhow!("{}: {error}", path.display()))
    }

    /// Takes in what a marked start reported until it was ready, or why it failed. Returns whether the side must
    /// start again, built anew or without marks.
    pub fn review(&mut self, workspace: &Workspace<'_>, start: Result<Vec<&Trace>, &str>) -> bool {
        let side = workspace.side;
        if self.copies[side].has_reported {
            return false;
        }
        let files = start.as_ref().into_iter().flatten().flat_map(|trace| &trace.marks);
        let files = files.map(|(id, _)| &*self.sources[side].files[self.copies[side].marks[id.0].file].path);
        let files = BTreeSet::from_iter(files);
        let is_transpiled = |path: &&str| has_ending(path, &TRANSPILED);
        let is_whole = files.iter().any(is_transpiled) || !self.near_files.iter().any(is_transpiled);

        let copy = &mut self.copies[side];
        let may_build = !copy.needs_a_build && workspace.may_build_again();
        match start {
            Err(fault) => self.fault = Some(format!("with marks in its source, {fault}")),
            Ok(traces) if !files.is_empty() && is_whole => {
                copy.has_reported = true;
                copy.computed_routes = computed::routes(self.sources[side], &copy.marks, &traces);
            }
            Ok(_) if may_build => copy.needs_a_build = true,
            Ok(_) => {
                let reason = match workspace.may_build_again() || !workspace.has_setup() {
                    true => "does not run the source files near the change, or not from its worktree",
                    false => {
                        "may run built output, and its `setup` cannot run again, as it reaches outside the worktree"
                    }
                };
                self.fault = Some(format!("{} {reason}", side.name()));
            }
        }
        !copy.has_reported
    }
}

impl MarkedCopy {
    fn of<'m>(marked: impl Iterator<Item = ((usize, &'m str), &'m Marked)>, source: &Source) -> Self {
        let places = BTreeMap::from_iter(source.files.iter().enumerate().map(|(at, it)| (&*it.path, at)));
        let (mut files, mut marks, mut ids) = (Vec::new(), Vec::new(), BTreeMap::new());
        for ((number, path), own) in marked {
            let Some(file) = places.get(path).copied() else { continue };
            let first = marks.len();
            marks.extend(own.marks.iter().map(|mark| Mark {
                file,
                after: mark.after.map(|id| MarkId(first + id.0)),
                ..mark.clone()
            }));
            ids.insert(number, first..marks.len());
            files.push((path.to_owned(), own.text.clone()));
        }
        Self { files, marks: marks.into(), ids: Arc::new(ids), ..Self::default() }
    }
}

/// By path.
fn near_lines<'s>(source: &'s Source, side: Side, patch: &Patch) -> BTreeMap<&'s str, Ranges> {
    let nearness = Nearness::new(source, side, patch);
    let functions = nearness.distances.keys().map(|id| (id.file, source[*id].lines.clone()));
    let mut near = BTreeMap::<_, Ranges>::new();
    for (file, lines) in functions.chain(nearness.lines.iter().map(|(file, line)| (*file, *line..=*line))) {
        if !source.files[file].functions.is_empty() {
            near.entry(source.files[file].path.as_str()).or_default().push(lines);
        }
    }
    near
}

/// A file that did not change gets the same marks on both sides, since the service may send it as a reply.
fn mark_both(
    path: &str,
    number: usize,
    roots: Sides<&Path>,
    near: Sides<Ranges>,
    route_paths: &[Expression],
) -> Sides<Option<Arc<Marked>>> {
    let texts = roots.map(|root| {
        let path = root.join(path);
        // A symlink that `setup` put there may lead out of the worktree.
        let is_inside = path.canonicalize().is_ok_and(|real| real == path);
        std::fs::read_to_string(path).ok().filter(|_| is_inside)
    });
    let mark = |text: &Option<String>, near: &[_]| {
        marks::mark(path, text.as_ref()?, number, near, route_paths).map(Arc::new)
    };
    if texts.base == texts.head {
        return Sides::twice(mark(&texts.base, &[near.base, near.head].concat()));
    }
    Sides::BOTH.map(|side| mark(&texts[side], &near[side]))
}

fn has_ending(path: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| path.ends_with(ending))
}
