//! Reads both sides' source code for routes, keys, literals and the requests of tests. All are guesses.

pub mod computed;
mod conventions;
mod functions;
pub mod languages;
mod lower;
pub mod marks;
mod mounts;
mod paths;
mod requests;
mod roles;
mod routes;
mod syntax;
#[cfg(test)]
mod tests;
mod text;
mod words;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use samediff_core::observation::file_kind::FileKind;
use samediff_core::observation::source::{Function, Source, SourceFile, TestRequest};
use samediff_core::sides::Sides;

use crate::checkout::repository::Repository;
use crate::parallel;
use languages::Language;
use routes::Declarations;

const LARGEST_FILE: usize = 1 << 20;
/// Of one side. Tests are the first to be left out.
const MOST_BYTES: usize = 64 << 20;
/// A file whose lines are longer on average is minified, or is data.
const LONGEST_MEAN_LINE: usize = 250;
const VENDORED: &str =
    "node_modules bower_components vendor vendored _vendor third_party site-packages .venv venv .yarn .next";
const GENERATED_ENDINGS: [&str; 5] = [".min.js", ".bundle.js", ".pb.go", "_pb2.py", "_pb2_grpc.py"];
const GENERATED_MARKS: [&str; 2] = ["DO NOT EDIT", "@generated"];
/// Where those marks count.
const HEADING_LINES: usize = 5;

#[derive(PartialEq, Eq, Hash)]
struct Blob {
    path: String,
    id: String,
}

/// What one file says by itself.
#[derive(Default)]
struct Facts {
    functions: Arc<[Function]>,
    declarations: Declarations,
    requests: Vec<TestRequest>,
}

/// Only git can fail. A file that cannot be parsed gives less, or nothing.
pub fn read(
    repository: &Repository,
    commits: Sides<&str>,
    is_own: &dyn Fn(&str) -> bool,
) -> Result<Sides<Source>> {
    let blobs = commits.map(|commit| list(repository, commit, is_own)).both_ok()?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);

    let mut facts = HashMap::new();
    for (commit, blobs) in commits.zip(blobs.as_ref()) {
        let new = Vec::from_iter(blobs.iter().filter(|it| !facts.contains_key(it)));
        let contents = repository.files_at(commit, &Vec::from_iter(new.iter().map(|it| it.path.as_str())))?;
        let files = Vec::from_iter(new.iter().zip(contents));
        let read = parallel::map(&files, cores, |(blob, bytes)| {
            read_file(&blob.path, &String::from_utf8_lossy(bytes.as_ref()?))
        });
        facts.extend(new.into_iter().zip(read));
    }

    Ok(blobs.as_ref().map(|blobs| {
        link(&Vec::from_iter(
            blobs.iter().filter_map(|it| Some((it.path.as_str(), facts.get(it)?.as_ref()?))),
        ))
    }))
}

fn list(repository: &Repository, commit: &str, is_own: &dyn Fn(&str) -> bool) -> Result<Vec<Blob>> {
    let listed = repository.git.bytes(&["ls-tree", "-r", "-z", "--long", "--full-tree", commit])?;
    let mut blobs = Vec::new();
    for entry in String::from_utf8_lossy(&listed).split('\0') {
        let Some((about, path)) = entry.split_once('\t').filter(|(_, path)| is_wanted(path) && is_own(path))
        else {
            continue;
        };
        if let ["100644" | "100755", _, id, size] = Vec::from_iter(about.split_whitespace())[..]
            && let Ok(size @ ..=LARGEST_FILE) = size.parse()
        {
            blobs.push((Blob { path: path.to_owned(), id: id.to_owned() }, size));
        }
    }

    blobs.sort_by_cached_key(|(blob, _)| FileKind::of(&blob.path) == FileKind::Test);
    let mut total = 0;
    blobs.retain(|(_, size)| {
        total += size;
        total <= MOST_BYTES
    });
    Ok(blobs.into_iter().map(|(blob, _)| blob).collect())
}

fn is_wanted(path: &str) -> bool {
    Language::of(path).is_some()
        && FileKind::of(path) != FileKind::Aside
        && !path.split('/').any(|folder| words::is_among(folder, VENDORED))
        && !GENERATED_ENDINGS.iter().any(|it| path.ends_with(it))
}

fn read_file(path: &str, source: &str) -> Option<Facts> {
    let is_generated =
        source.lines().take(HEADING_LINES).any(|line| GENERATED_MARKS.iter().any(|it| line.contains(it)));
    if is_generated || source.len() > LONGEST_MEAN_LINE * (source.lines().count() + 1) {
        return None;
    }

    let language = Language::of(path)?;
    let root = lower::tree(language, source)?;
    if FileKind::of(path) == FileKind::Test {
        return Some(Facts { requests: requests::read(&root, language), ..Facts::default() });
    }
    let module = mounts::module_of(path).rsplit('/').next().unwrap_or_default();
    Some(Facts {
        functions: functions::read(&root, language, module).into(),
        declarations: routes::read(&root, language, path),
        requests: Vec::new(),
    })
}

fn link(files: &[(&str, &Facts)]) -> Source {
    let routes = mounts::resolve(&Vec::from_iter(files.iter().map(|(path, it)| (*path, &it.declarations))));
    let files = files.iter().zip(routes).map(|((path, facts), routes)| {
        let mut file = SourceFile {
            path: (*path).to_owned(),
            functions: Arc::clone(&facts.functions),
            requests: facts.requests.clone(),
            ..SourceFile::default()
        };
        for (computed_path, route) in routes {
            match computed_path {
                Some(path) => file.computed_routes.push((path, route)),
                None => file.routes.push(route),
            }
        }
        file
    });
    Source { files: files.collect() }
}
