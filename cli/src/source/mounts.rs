//! Gives each route the prefixes that other files mount it under.

use std::collections::{HashMap, HashSet};

use samediff_core::observation::source::{DeclaredRoute, Expression};

use super::languages::Language;
use super::routes::{Declarations, Declared, Mount, Owner, Reference};
use super::{paths, words};

/// For one route. Each wrong one costs a request.
const MOST_PREFIXES: usize = 4;
/// Of routers under routers.
const DEEPEST: usize = 6;
/// A name that more files declare routes on, such as `router`, does not say which one is meant.
const MOST_NAMESAKES: usize = 3;

/// A name in a file. The empty name stands for the whole file.
type Place<'d> = (usize, &'d str);

/// The routes of each file, each with what computes the rest of its path.
pub fn resolve(files: &[(&str, &Declarations)]) -> Vec<Vec<(Option<Expression>, DeclaredRoute)>> {
    let mut links = Links::new(files);
    links.follow_mounts();

    let mut all = Vec::new();
    for (file, (path, declared)) in files.iter().enumerate() {
        let keeps_slash = Language::of(path).is_some_and(|it| it.keeps_slash);
        let (mut routes, mut seen) = (Vec::new(), HashSet::new());
        for Declared { owner, route, computed_path } in &declared.routes {
            for prefix in links.prefixes(file, owner, DEEPEST) {
                let path = paths::finish(&paths::join(&prefix, &route.path, keeps_slash));
                if seen.insert((route.method.clone(), path.clone(), route.line, computed_path)) {
                    routes.push((computed_path.clone(), DeclaredRoute { path, ..route.clone() }));
                }
            }
        }
        all.push(routes);
    }
    all
}

/// Without its ending, and without a last part that stands for its folder.
pub fn module_of(path: &str) -> &str {
    let stem = path.rsplit_once('.').filter(|_| Language::of(path).is_some()).map_or(path, |it| it.0);
    ["/index", "/__init__"].iter().find_map(|it| stem.strip_suffix(it)).unwrap_or(stem)
}

struct Links<'d> {
    files: &'d [(&'d str, &'d Declarations)],
    /// The files by each end of their module's path.
    modules: HashMap<&'d str, Vec<usize>>,
    /// The files that declare or mount something on each name.
    owners: HashMap<&'d str, Vec<usize>>,
    /// The mounts of each place, with their files.
    mounts: HashMap<Place<'d>, Vec<(usize, &'d Mount)>>,
    /// Mounts of something unknown, which may be any router of another file.
    loose: Vec<(usize, &'d Mount)>,
    known: HashMap<(usize, &'d Owner), Vec<String>>,
}

impl<'d> Links<'d> {
    fn new(files: &'d [(&'d str, &'d Declarations)]) -> Self {
        let (mut modules, mut owners) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (file, (path, declared)) in files.iter().enumerate() {
            let module = module_of(path);
            for start in std::iter::once(0).chain(module.match_indices('/').map(|(at, _)| at + 1)) {
                modules.entry(&module[start..]).or_default().push(file);
            }

            let own =
                declared.routes.iter().map(|it| &it.owner).chain(declared.mounts.iter().map(|it| &it.parent));
            let names = own.flat_map(|it| [&it.router, &it.holder]).chain(declared.prefixes.keys());
            for name in HashSet::<&String>::from_iter(names) {
                owners.entry(name.as_str()).or_default().push(file);
            }
        }
        Self { files, modules, owners, mounts: HashMap::new(), loose: Vec::new(), known: HashMap::new() }
    }

    fn follow_mounts(&mut self) {
        for (file, (_, declared)) in self.files.iter().enumerate() {
            for mount in &declared.mounts {
                let mut places = Vec::from_iter(mount.targets.iter().flat_map(|it| self.places(file, it)));
                places.sort_unstable();
                places.dedup();

                let is_imported = |it: &Reference| {
                    it.module.is_some()
                        || it.names.first().is_some_and(|it| declared.imports.contains_key(it))
                };
                if places.is_empty()
                    && mount.is_of_variable
                    && !matches!(mount.prefix.as_str(), "" | "/")
                    && !mount.targets.iter().any(is_imported)
                {
                    self.loose.push((file, mount));
                }
                for place in places {
                    self.mounts.entry(place).or_default().push((file, mount));
                }
            }
        }
    }

    fn owner_in(&self, file: usize, name: &str) -> Option<Place<'d>> {
        let (name, files) = self.owners.get_key_value(name)?;
        files.binary_search(&file).is_ok().then_some((file, *name))
    }

    fn places(&self, file: usize, reference: &'d Reference) -> Vec<Place<'d>> {
        let names = &reference.names[..];
        let imported = match (&reference.module, names) {
            (Some(module), _) => Some((module, names)),
            (None, [first, rest @ ..]) => self.files[file].1.imports.get(first).map(|it| (it, rest)),
            (None, []) => None,
        };
        if let Some((module, names)) = imported {
            return Vec::from_iter(self.imported(file, &format!("{module}/{}", names.join("/")), DEEPEST));
        }

        // Go and Java name what is in other files without a path. A package is a folder.
        let Some((name, files)) = names.last().and_then(|it| self.owners.get_key_value(it.as_str())) else {
            return Vec::from_iter(names.first().and_then(|it| self.owner_in(file, it)));
        };
        let is_in_package = |it: &&usize| self.files[**it].0.rsplit('/').nth(1) == Some(&names[0]);
        match (files.iter().find(is_in_package), self.owner_in(file, name)) {
            (Some(other), _) => vec![(*other, name)],
            (None, Some(own)) => vec![own],
            (None, None) if files.len() <= MOST_NAMESAKES => files.iter().map(|it| (*it, *name)).collect(),
            (None, None) => Vec::new(),
        }
    }

    /// `path` is a module's, and then has names in that module.
    fn imported(&self, file: usize, path: &str, depth: usize) -> Option<Place<'d>> {
        let own = self.files[file].0;
        let mut parts = Vec::new();
        if path.starts_with('.') {
            parts.extend(own.split('/'));
            parts.pop();
        }
        for part in path.split('/') {
            match part {
                "" | "." | "@" | "~" => {}
                ".." => _ = parts.pop(),
                _ => parts.push(part),
            }
        }

        let (found, names) = (1..=parts.len()).rev().find_map(|end| {
            let files = self.modules.get(module_of(&parts[..end].join("/")))?;
            let shared =
                |it: usize| self.files[it].0.bytes().zip(own.bytes()).take_while(|(a, b)| a == b).count();
            let nearest = files.iter().copied().filter(|it| *it != file).max_by_key(|it| shared(*it))?;
            Some((nearest, &parts[end..]))
        })?;
        let Some(name) = names.first() else { return Some((found, "")) };
        match self.files[found].1.imports.get(*name) {
            Some(further) if depth > 0 => {
                self.imported(found, &format!("{further}/{}", names[1..].join("/")), depth - 1)
            }
            _ => self.owner_in(found, name).or(Some((found, ""))),
        }
    }

    fn prefixes(&mut self, file: usize, owner: &'d Owner, depth: usize) -> Vec<String> {
        if let Some(known) = self.known.get(&(file, owner)) {
            return known.clone();
        }
        // Routers that mount each other end here.
        self.known.insert((file, owner), vec![String::new()]);

        let import = self.files[file].1.imports.get(&owner.router);
        let home = import.and_then(|it| self.imported(file, it, DEEPEST)).unwrap_or((file, &owner.router));
        let made_with = self.files[home.0].1.prefixes.get(home.1).map_or("", String::as_str);
        let named = [home, (file, &owner.holder)].into_iter().filter(|it| !it.1.is_empty());
        let mounts = named.chain([(file, "")]).find_map(|it| self.mounts.get(&it)).cloned();

        let mut prefixes = Vec::new();
        if mounts.is_none() || depth == 0 {
            prefixes.push(made_with.to_owned());
        }
        let is_router = words::is_among(words::last_word(&owner.router), words::ROUTERS);
        let loose = self.loose.iter().filter(|(at, it)| it.targets.is_empty() || (*at != file && is_router));
        let mounts = mounts.unwrap_or_else(|| loose.copied().take(MOST_PREFIXES).collect());
        for (at, mount) in mounts.into_iter().filter(|_| depth > 0) {
            let own = paths::join(&mount.prefix, if mount.replaces { "" } else { made_with }, true);
            let outer = if mount.targets.is_empty() {
                vec![String::new()]
            } else {
                self.prefixes(at, &mount.parent, depth - 1)
            };
            for prefix in outer.iter().map(|outer| paths::join(outer, &own, false)) {
                if !prefixes.contains(&prefix) && prefixes.len() < MOST_PREFIXES {
                    prefixes.push(prefix);
                }
            }
        }
        self.known.insert((file, owner), prefixes.clone());
        prefixes
    }
}
