//! What a file of a repository is for, by its path.

/// The endings of each language's files. One runtime loads any of a row.
const LANGUAGES: [&str; 12] = [
    "py pyx",
    "js mjs cjs jsx ts mts cts tsx vue svelte",
    "go",
    "java kt scala groovy clj",
    "rb",
    "php",
    "rs",
    "cs fs vb",
    "c h cc cpp cxx hpp",
    "ex erl",
    "swift",
    "dart",
];
const TEST_FOLDERS: [&str; 8] =
    ["test", "tests", "__tests__", "__mocks__", "spec", "e2e", "testdata", "cypress"];
/// Before a file's ending.
const TEST_NAMES: [&str; 3] = ["test", "tests", "conftest"];
const TEST_SUFFIXES: [&str; 8] = ["_test", "_spec", ".test", ".spec", "-spec", ".cy", "Test", "Tests"];
const ASIDE_SUFFIXES: [&str; 10] =
    [".md", ".rst", ".txt", ".lock", "-lock.json", "-lock.yaml", ".sum", ".svg", ".env", ".d.ts"];
const CONFIG_STEMS: [&str; 2] = ["samediff", "codedecay.config"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Code that is no test.
    Source,
    Test,
    /// Anything else that a service may read: settings, tables, templates and contracts.
    Data,
    /// No service reads it: a document, a lock file, or samediff's own config.
    Aside,
}

impl FileKind {
    pub fn of(path: &str) -> Self {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let is_test = folders.split('/').any(|folder| TEST_FOLDERS.contains(&folder))
            || TEST_NAMES.contains(&stem)
            || stem.starts_with("test_")
            || TEST_SUFFIXES.iter().any(|suffix| stem.ends_with(suffix));

        if ASIDE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) {
            Self::Aside
        } else if is_test {
            Self::Test
        } else if language(path).is_some() {
            Self::Source
        } else if CONFIG_STEMS.contains(&stem) || folders.ends_with(".codedecay") {
            Self::Aside
        } else {
            Self::Data
        }
    }
}

/// Equal for the files of one language. For a language that is not known, it is the file's ending.
pub fn language_or_ending(path: &str) -> &str {
    language(path).unwrap_or(ending(path))
}

fn language(path: &str) -> Option<&'static str> {
    LANGUAGES.into_iter().find(|endings| endings.split(' ').any(|known| known == ending(path)))
}

/// A file without one is of no kind but its own.
fn ending(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(path, |(_, ending)| ending)
}

#[cfg(test)]
mod tests {
    use super::FileKind;

    #[test]
    fn tests_data_and_the_config_are_no_source() {
        for (kind, paths) in [
            (FileKind::Source, "app.py src/latest.ts lab/test-results/view.go specials.rb Contest.java"),
            (
                FileKind::Test,
                "tests/a.py test_a.py a_test.go a.spec.ts src/test/A.java CartTest.kt conftest.py",
            ),
            (FileKind::Data, "openapi.yaml prices.json templates/a.html Makefile"),
            (FileKind::Aside, "README.md package-lock.json api/samediff.yml .codedecay/config.yml a.d.ts"),
        ] {
            for path in paths.split(' ') {
                assert_eq!(FileKind::of(path), kind, "{path}");
            }
        }
    }
}
