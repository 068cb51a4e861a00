//! samediff-core for JavaScript. The viewer and the Node package both call this.

use js_sys::{Error, Reflect, Uint8Array};
use samediff_core::contract::referenced_files;
use samediff_core::identify::identify;
use samediff_core::limits::{BROWSER_FILE_BYTES, FILE_BYTES, MIB, SPEC_FILES};
use samediff_core::{Format, Input, Options, Snapshots, Spec, compare_json, compare_openapi};
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use web_sys::{File, FileReaderSync};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Date)]
    fn now() -> f64;
}

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
export interface Settings { strict: boolean; all: boolean; failOn?: string }
export interface Identity {
  kind: "snapshot" | "config" | "spec" | "report" | "document";
  capturedAt?: string;
  commit?: string;
  side?: string;
  version?: string;
  hasOperations: boolean;
  command?: string;
}
export type Verdict = "skipped" | "same" | "compatible" | "changed" | "not-checked";
"#;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    strict: bool,
    all: bool,
    fail_on: Option<String>,
}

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

/// An `Error` that names its file in its message and under `file`, and has its `line` if one is to blame.
fn error_in(file: &str, line: Option<usize>, message: &str) -> Error {
    let error = Error::new(message);
    // Setting a property of a new object cannot fail.
    let _ = Reflect::set(&error, &"file".into(), &file.into());
    let _ = line.map(|line| Reflect::set(&error, &"line".into(), &(line as f64).into()));
    error
}

fn thrown(error: samediff_core::Error) -> Error {
    let (file, line) = error.place();
    error_in(file, line, &error.to_string())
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

    /// Only in a worker, where a file can be read at once.
    #[wasm_bindgen(js_name = fromFile)]
    pub fn from_file(file: &File, sha256: Option<String>) -> Result<Self, Error> {
        let name = file.name();
        let refuse = |why: &str| error_in(&name, None, &format!("{name}: {why}"));
        if file.size() > BROWSER_FILE_BYTES as f64 {
            let limit = BROWSER_FILE_BYTES / MIB;
            return Err(refuse(&format!(
                "it is too large for a browser, where the limit is {limit} MiB; use the samediff program"
            )));
        }
        let buffer = FileReaderSync::new().and_then(|reader| reader.read_as_array_buffer(file));
        let buffer = buffer
            .map_err(|_| refuse("it cannot be read; it is a folder, or has changed since it was dropped"))?;
        Ok(Self::new(name, Uint8Array::new(&buffer).to_vec(), sha256))
    }

    #[wasm_bindgen(unchecked_return_type = "Identity")]
    pub fn identify(&self) -> Result<JsValue, JsValue> {
        Ok(serde_wasm_bindgen::to_value(&identify(self.input()).map_err(thrown)?)?)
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
    pub fn new(
        #[wasm_bindgen(unchecked_param_type = "Settings")] settings: JsValue,
    ) -> Result<Self, JsValue> {
        let Settings { strict, all, fail_on } = serde_wasm_bindgen::from_value(settings)?;
        let mut options = Options::default().strict(strict).all(all).now(now() as i64);
        if let Some(name) = fail_on {
            options = options.fail_on(name.parse().map_err(|fault| Error::new(&format!("failOn: {fault}")))?);
        }
        Ok(Self(options))
    }

    #[wasm_bindgen(js_name = addRules)]
    pub fn add_rules(&mut self, file: &Loaded) -> Result<(), Error> {
        self.0 = self.0.clone().rules(file.input()).map_err(thrown)?;
        Ok(())
    }

    /// With both contracts, replies are held against them.
    pub fn snapshots(
        &self,
        before: &Loaded,
        after: &Loaded,
        noise: Vec<Loaded>,
        base_spec: Option<Loaded>,
        head_spec: Option<Loaded>,
    ) -> Result<Report, Error> {
        let mut pair = Snapshots::new(before.input(), after.input());
        if let (Some(base), Some(head)) = (&base_spec, &head_spec) {
            pair = pair.contracts(base.spec(), head.spec());
        }
        noise
            .iter()
            .fold(pair, |pair, file| pair.noise(file.input()))
            .compare(&self.0)
            .map(Report)
            .map_err(thrown)
    }

    pub fn specs(&self, base: &Loaded, head: &Loaded) -> Result<Report, Error> {
        let fail_on = self.0.fail_on_with(None).unwrap_or_default();
        compare_openapi(&base.spec(), &head.spec(), fail_on, &self.0).map(Report).map_err(thrown)
    }

    pub fn documents(&self, before: &Loaded, after: &Loaded) -> Result<Report, Error> {
        compare_json(before.input(), after.input(), &self.0).map(Report).map_err(thrown)
    }
}

#[wasm_bindgen]
pub struct Report(samediff_core::Report);

#[wasm_bindgen]
impl Report {
    pub fn open(file: &Loaded, all: bool) -> Result<Self, Error> {
        Ok(Self(samediff_core::Report::open(file.input()).map_err(thrown)?.showing_all(all)))
    }

    #[wasm_bindgen(unchecked_return_type = "Verdict")]
    pub fn verdict(&self) -> Result<JsValue, JsValue> {
        Ok(serde_wasm_bindgen::to_value(&self.0.verdict())?)
    }

    /// As text even for JSON, whose numbers JavaScript would round.
    pub fn render(&self, format: &str) -> Result<String, Error> {
        Ok(self.0.render(format.parse::<Format>().map_err(|fault| Error::new(&fault.to_string()))?))
    }
}
