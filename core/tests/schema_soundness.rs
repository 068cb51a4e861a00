//! Random pairs of schemas, with the `jsonschema` crate as the judge of what each accepts.
//!
//! A change that is called safe must refuse no value that the sender's schema accepts, and every
//! witness must be real. `SAMEDIFF_SEEDS` sets how many pairs are tried.

use samediff_core::{FailOn, Format, Input, Options, Spec, compare_openapi};
use serde_json::{Map, Value, json};

const NAMES: [&str; 3] = ["a", "b", "c"];

/// SplitMix64, so that a failing seed fails everywhere.
struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 33) as usize % sides
    }

    fn pick(&mut self, choices: &Value) -> Value {
        choices[self.roll(choices.as_array().unwrap().len())].clone()
    }

    fn scalar(&mut self) -> Value {
        self.pick(&json!([
            null, true, false, -1, 0, 1, 2, 3, 4, 6, 0.5, 1.5, 2.5, "", "a", "b", "ab", "abc", "1"
        ]))
    }

    fn several(&mut self, make: impl Fn(&mut Self) -> Value) -> Value {
        (0..=self.roll(3)).map(|_| make(self)).collect()
    }

    fn keyword(&mut self, kind: &str, depth: usize) -> (&'static str, Value) {
        let inner = |dice: &mut Self| dice.schema(depth + 1);
        let size = json!(self.roll(4));
        match (kind, self.roll(8)) {
            ("integer" | "number", roll @ 0..4) => (
                ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"][roll],
                self.pick(&json!([0, 1, 1.5, 2, 3, 4])),
            ),
            ("integer" | "number", 4 | 5) => ("multipleOf", self.pick(&json!([0.5, 1, 2, 3]))),
            ("string", roll @ 0..=3) => (["minLength", "maxLength"][roll % 2], size),
            ("string", 4) => ("pattern", self.pick(&json!(["^a", "b$", "^[a-z]*$"]))),
            ("array", roll @ 0..2) => (["minItems", "maxItems"][roll], size),
            ("array", 2) => ("uniqueItems", json!(true)),
            ("array", 3) => ("prefixItems", self.several(inner)),
            ("array", _) => ("items", inner(self)),
            ("object", 0..3) => {
                ("required", NAMES.iter().filter(|_| self.roll(3) == 0).map(|name| json!(name)).collect())
            }
            ("object", 3) => ("dependentRequired", json!({"a": [NAMES[1 + self.roll(2)]]})),
            ("object", roll @ (4 | 5)) => (["minProperties", "maxProperties"][roll % 2], size),
            ("object", _) => ("additionalProperties", json!(self.roll(2) == 0)),
            (_, 7) if depth < 3 => ("not", inner(self)),
            _ => ("enum", self.several(Self::scalar)),
        }
    }

    /// Every object declares the same three properties, so no verdict rests on the convention about unknown ones.
    fn schema(&mut self, depth: usize) -> Value {
        let kinds = [
            "integer", "number", "string", "boolean", "null", "any", "array", "object", "oneOf", "anyOf",
            "allOf",
        ];
        let kind = kinds[self.roll(if depth < 3 { kinds.len() } else { 6 })];
        let mut schema = Map::new();
        match kind {
            "oneOf" | "anyOf" | "allOf" => return json!({kind: self.several(|dice| dice.schema(depth + 1))}),
            "any" => {}
            _ => drop(schema.insert(
                "type".into(),
                if kind != "null" && self.roll(5) == 0 { json!([kind, "null"]) } else { json!(kind) },
            )),
        }
        if kind == "object" {
            schema.insert(
                "properties".into(),
                NAMES.iter().map(|name| (*name, self.schema(depth + 2))).collect(),
            );
        }
        for _ in 0..self.roll(3) {
            let (key, value) = self.keyword(kind, depth);
            // An enum of the wrong type is read as a slip of quoting, which a strict judge does not do.
            let is_slip = key == "enum"
                && kind != "any"
                && !value.as_array().unwrap().iter().any(|one| has_kind(one, kind));
            schema.extend((!is_slip).then(|| (key.to_owned(), value)));
        }
        schema.into()
    }

    /// One edit somewhere inside.
    fn edit(&mut self, schema: &mut Value, depth: usize) {
        let Some(members) = schema.as_object_mut() else { return };
        let kind = members.get("type").map(|kind| kind.get(0).unwrap_or(kind).as_str().unwrap().to_owned());
        let keys: Vec<_> = members.keys().cloned().collect();
        let key = keys.get(self.roll(keys.len() + 1)).cloned().unwrap_or_default();
        match (key.as_str(), self.roll(6)) {
            ("properties", roll) => self.edit(&mut members[&key][NAMES[roll % 3]], depth + 2),
            ("items" | "not", 1..) => self.edit(&mut members[&key], depth + 1),
            ("oneOf" | "anyOf" | "allOf" | "prefixItems", roll) => {
                let parts = members[&key].as_array_mut().unwrap();
                let index = self.roll(parts.len());
                match roll {
                    0 => parts.push(self.schema(depth + 1)),
                    1 if parts.len() > 1 => drop(parts.remove(index)),
                    2 => *schema = json!({["oneOf", "anyOf"][self.roll(2)]: parts}),
                    _ => self.edit(&mut parts[index], depth + 1),
                }
            }
            ("type", 0) => *schema = self.schema(depth),
            ("type", 1) => {
                *schema = json!({["oneOf", "anyOf", "allOf"][self.roll(3)]: [schema, self.schema(depth + 1)]})
            }
            ("type" | "", _) => {
                let (key, value) = self.keyword(kind.as_deref().unwrap_or("any"), depth);
                members.extend((key != "enum" || kind.is_none()).then(|| (key.to_owned(), value)));
            }
            _ => drop(members.remove(&key)),
        }
    }

    /// A value in the general form that `schema` asks for.
    fn value(&mut self, schema: &Value) -> Value {
        if let Some(parts) = ["oneOf", "anyOf", "allOf"].iter().find_map(|key| schema.get(key)) {
            let part = self.pick(parts);
            return self.value(&part);
        }
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str().filter(|_| self.roll(8) > 0) {
            Some("array") => (0..self.roll(5))
                .map(|at| self.value(schema["prefixItems"].get(at).unwrap_or(&schema["items"])))
                .collect(),
            Some("object") => NAMES
                .iter()
                .filter_map(|name| match self.roll(3) {
                    0 => None,
                    _ => Some((*name, self.value(&schema["properties"][name]))),
                })
                .collect(),
            Some(kind) => {
                (0..9).map(|_| self.scalar()).find(|value| has_kind(value, kind)).unwrap_or_default()
            }
            None if self.roll(6) == 0 => self.pick(&json!([[], [1], {}])),
            None => self.scalar(),
        }
    }
}

fn has_kind(value: &Value, kind: &str) -> bool {
    match kind {
        "integer" | "number" => value.is_number(),
        "string" => value.is_string(),
        _ => value.is_boolean() && kind == "boolean",
    }
}

fn report(schemas: &[Value; 2], in_request: bool) -> Value {
    let texts = schemas.each_ref().map(|schema| {
        let body = json!({"content": {"application/json": {"schema": schema}}});
        let operation =
            if in_request { json!({"requestBody": body}) } else { json!({"responses": {"200": body}}) };
        json!({"openapi": "3.1.0", "paths": {"/a": {"post": operation}}}).to_string()
    });
    let [base, head] = texts.each_ref().map(|text| Spec::new(Input::new("spec.json", text.as_bytes())));
    let report = compare_openapi(&base, &head, FailOn::Review, &Options::default()).unwrap();
    serde_json::from_str(&report.render(Format::Json)).unwrap()
}

#[test]
fn safe_changes_refuse_nothing_and_witnesses_are_real() {
    let seeds = std::env::var("SAMEDIFF_SEEDS").map_or(600, |count| count.parse().unwrap());
    let (mut safe, mut witnesses, mut faults) = (0, 0, Vec::new());
    for seed in 0..seeds {
        let mut dice = Dice(seed);
        let base = dice.schema(0);
        let mut schemas = [base.clone(), base];
        (0..=dice.roll(2)).for_each(|_| dice.edit(&mut schemas[1], 0));
        let judges = schemas.each_ref().map(|schema| jsonschema::draft202012::new(schema).unwrap());
        for (in_request, sender) in [(true, 0), (false, 1)] {
            let report = report(&schemas, in_request);
            let shows_a_break =
                |value: &Value| judges[sender].is_valid(value) && !judges[1 - sender].is_valid(value);
            let mut fault = |what: &str, value: &Value| {
                faults.push(format!(
                    "seed {seed}: {what} {value}\n  sender {}\n  receiver {}",
                    schemas[sender],
                    schemas[1 - sender]
                ));
            };
            for witness in report["causes"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|cause| cause["contract"].get("witness"))
            {
                witnesses += 1;
                if !shows_a_break(witness) {
                    fault("false witness", witness);
                }
            }
            if report["exitCode"] == 0 && schemas[0] != schemas[1] {
                safe += 1;
                let values = (0..60).map(|round| dice.value(&schemas[round % 2]));
                values
                    .filter(shows_a_break)
                    .take(1)
                    .for_each(|value| fault("called safe, but refuses", &value));
            }
        }
    }
    faults.sort_by_key(String::len);
    assert!(
        faults.is_empty(),
        "{} faults, the shortest:\n{}",
        faults.len(),
        faults[..faults.len().min(12)].join("\n")
    );
    assert!(safe > seeds / 4 && witnesses > seeds / 4, "only {safe} safe changes and {witnesses} witnesses");
}
