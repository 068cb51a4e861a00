//! Bounds on what is read and kept. `docs/limits.md` states each of them.

pub const MIB: usize = 1 << 20;

/// The largest input file.
pub const FILE_BYTES: usize = 512 * MIB;
/// The largest that the viewer takes, since a tab has only 4 GiB for all its work.
pub const BROWSER_FILE_BYTES: usize = 256 * MIB;
/// The deepest nesting of arrays and objects.
pub const NESTING: usize = 512;
/// The most values that YAML aliases may add to one document.
pub const ALIAS_VALUES: usize = 5_000_000;
/// The most text that YAML aliases may add to one document.
pub const ALIAS_BYTES: usize = 128 * MIB;
/// The most files that one OpenAPI document may refer to.
pub const SPEC_FILES: usize = 20_000;
/// The most alternatives that the unions of one schema may multiply out to.
pub const SCHEMA_VARIANTS: usize = 10_000;
/// The most steps of work on the schemas of two OpenAPI documents.
pub const SCHEMA_STEPS: usize = 30_000_000;
/// The largest reply body, after decompression.
pub const BODY_BYTES: usize = 64 * MIB;
/// The largest mail, as it is encoded.
pub const MAIL_BYTES: usize = 64 * MIB;
/// The most values or lines in a body or an output that differs.
pub const BODY_VALUES: usize = 3_000_000;
/// The most content encodings on top of each other, as in Node and curl.
pub const ENCODINGS: usize = 5;
/// The largest non-JSON body whose text is stored. A larger one is compared by hash.
pub const TEXT_BYTES: usize = 4 * MIB;
/// The most pixels in a screenshot.
pub const IMAGE_PIXELS: usize = 32_000_000;
/// The most redirects that one request follows, as in browsers.
pub const REDIRECTS: usize = 20;
/// The largest block of reply headers.
pub const HEADER_BYTES: usize = MIB / 4;
/// The most header lines in a reply.
pub const HEADERS: usize = 2000;
/// The most requests that exploring may be given.
pub const EXPLORED_REQUESTS: usize = 100_000;
/// The most requests of a test suite that are recorded.
pub const RECORDED_REQUESTS: usize = 20_000;
/// The most rows, and bytes as JSON, that a table may have at start-up to be watched whole.
pub const WHOLE_TABLE_ROWS: usize = 10_000;
pub const WHOLE_TABLE_BYTES: usize = 16 * MIB;
/// The longest value in a row that is kept. A longer one is compared by its hash.
pub const CELL_BYTES: usize = 64 * 1024;
/// The most that a probe may print to each of its two streams.
pub const OUTPUT_BYTES: usize = 64 * MIB;
/// The most differences that are collected in one body, output or document.
pub const DIFFERENCES: usize = 500_000;
/// Each holds its whole path, and so counts once for every so many levels of that.
pub const LEVELS_OF_A_DIFFERENCE: usize = 8;
/// The largest body or output that a report carries whole, to show side by side.
pub const SIDE_BYTES: usize = 64 * 1024;
/// The largest of which a report carries the lines around the changes.
pub const EXCERPTED_BYTES: usize = MIB;
/// The most memory for the trees from which a report's items are shown side by side.
pub const KEPT_TREES_BYTES: usize = 32 * MIB;
/// The most text that one report shows side by side.
pub const ALL_SIDES_BYTES: usize = 2 * MIB;

/// Members of one archive. One with more, or that unpacks to more than a body may hold, is compared by its hash.
pub const ARCHIVE_MEMBERS: usize = 10_000;
