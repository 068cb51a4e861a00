//! samediff-core for JavaScript. The viewer and the Node package both call this.

use samediff_core::contract::referenced_files;
use samediff_core::document::Json;
use samediff_core::identify::identify;
use samediff_core::limits::{FILE_BYTES, MIB, SPEC_FILES};
use samediff_core::{Input, Options, Snapshots, Spec, compare_json, compare_openapi};
use wasm_bindgen::prelude::*;

/// Smaller and quicker than the default.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}

/// The largest file that core reads, so that a host need not load a larger one.
#[wasm_bindgen(js_name = mostBytes)]
pub fn most_bytes() -> usize {
    FILE_BYTES
}

/// The most files that one spec may refer to.
#[wasm_bindgen(js_name = mostSpecFiles)]
pub fn most_spec_files() -> usize {
    SPEC_FILES
}

/// Each growth of the memory can set off JavaScript's garbage collector, so it grows once, by about what
/// the work on a file needs. Room that stays unused costs only addresses.
fn make_room(file_bytes: usize) {
    let mut room = Vec::<u8>::new();
    if room.try_reserve(file_bytes.saturating_mul(16).min(256 * MIB)).is_ok() {
        std::hint::black_box(room);
    }
}

/// A file in WebAssembly's memory.
#[wasm_bindgen]
pub struct Loaded {
    name: String,
    bytes: Vec<u8>,
    sha256: Option<String>,
    referenced: Vec<(String, Result<Loaded, String>)>,
}

#[wasm_bindgen]
impl Loaded {
    #[wasm_bindgen(constructor)]
    pub fn new(name: String, bytes: Vec<u8>, sha256: Option<String>) -> Self {
        make_room(bytes.len());
        Self { name, bytes, sha256, referenced: Vec::new() }
    }

    /// `{kind, capturedAt}` as JSON.
    pub fn identify(&self) -> Result<String, JsError> {
        Ok(Json::of(&identify(self.input())?).as_str().to_owned())
    }

    /// The files that this part of a spec refers to. All paths lead from the main file's folder.
    pub fn references(&self, path: &str) -> Vec<String> {
        referenced_files(path, self.input()).into_iter().collect()
    }

    pub fn attach(&mut self, path: String, file: Loaded) {
        self.referenced.push((path, Ok(file)));
    }

    pub fn lack(&mut self, path: String, reason: String) {
        self.referenced.push((path, Err(reason)));
    }

    fn input(&self) -> Input<'_> {
        let input = Input::new(&self.name, &self.bytes);
        self.sha256.as_ref().map_or(input, |hash| input.with_sha256(hash))
    }

    fn spec(&self) -> Spec<'_> {
        self.referenced.iter().fold(Spec::new(self.input()), |spec, (path, file)| match file {
            Ok(file) => spec.file(path, file.input()),
            Err(reason) => spec.unreadable_file(path, reason),
        })
    }
}

#[wasm_bindgen]
pub struct Comparer(Options);

#[wasm_bindgen]
impl Comparer {
    #[wasm_bindgen(constructor)]
    pub fn new(strict: bool, all: bool, rules: Option<Loaded>) -> Result<Self, JsError> {
        let options = Options::default().strict(strict).all(all);
        Ok(Self(rules.iter().try_fold(options, |options, file| options.rules(file.input()))?))
    }

    pub fn snapshots(&self, before: &Loaded, after: &Loaded, noise: Vec<Loaded>) -> Result<Report, JsError> {
        let pair = Snapshots::new(before.input(), after.input());
        Ok(Report(noise.iter().fold(pair, |pair, file| pair.noise(file.input())).compare(&self.0)?))
    }

    pub fn specs(&self, base: &Loaded, head: &Loaded, fail_on: &str) -> Result<Report, JsError> {
        let fail_on = fail_on.parse().map_err(|fault: String| JsError::new(&format!("failOn: {fault}")))?;
        Ok(Report(compare_openapi(&base.spec(), &head.spec(), fail_on, &self.0)?))
    }

    pub fn documents(&self, before: &Loaded, after: &Loaded) -> Result<Report, JsError> {
        Ok(Report(compare_json(before.input(), after.input(), &self.0)?))
    }
}

#[wasm_bindgen]
pub struct Report(samediff_core::Report);

#[wasm_bindgen]
impl Report {
    pub fn open(file: &Loaded, all: bool) -> Result<Self, JsError> {
        Ok(Self(samediff_core::Report::open(file.input())?.showing_all(all)))
    }

    pub fn render(&self, format: &str) -> Result<String, JsError> {
        Ok(self.0.render(format.parse().map_err(|fault: String| JsError::new(&fault))?))
    }
}
