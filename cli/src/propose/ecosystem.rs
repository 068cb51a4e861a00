//! The package ecosystems, and the files that show each.

#[derive(Clone, Copy, PartialEq)]
pub enum Ecosystem {
    Python,
    Ruby,
    Maven,
    Gradle,
    Go,
    Rust,
    Node,
}

impl Ecosystem {
    /// Node comes last, since a project in any language may have a `package.json` for its assets.
    pub const ALL: [Self; 7] =
        [Self::Python, Self::Ruby, Self::Maven, Self::Gradle, Self::Go, Self::Rust, Self::Node];

    pub fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["pyproject.toml", "requirements.txt", "setup.py", "manage.py"],
            Self::Ruby => &["Gemfile"],
            Self::Maven => &["pom.xml"],
            Self::Gradle => &["build.gradle", "build.gradle.kts"],
            Self::Go => &["go.mod"],
            Self::Rust => &["Cargo.toml"],
            Self::Node => &["package.json"],
        }
    }

    /// Those of its source files.
    pub fn endings(self) -> &'static [&'static str] {
        match self {
            Self::Python => &[".py"],
            Self::Ruby => &[".rb", ".ru"],
            Self::Maven | Self::Gradle => &[".java", ".kt"],
            Self::Go => &[".go"],
            Self::Rust => &[".rs"],
            Self::Node => &[".js", ".mjs", ".cjs", ".ts", ".mts", ".tsx", ".prisma"],
        }
    }
}
