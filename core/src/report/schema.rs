//! The JSON Schema of a report: the keys that all commands share, and each command's own.

use schemars::generate::SchemaSettings;
use schemars::{Schema, json_schema};
use serde_json::json;

use super::Findings;
use super::behavior_diff::{CompareResult, JsonChanges};
use super::contract::OpenapiDetails;
use super::differential::DifferentialDetails;

pub fn report_schema() -> Schema {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let shared = generator.subschema_for::<Findings>();
    let commands = [
        ("CompareReport", "compare", generator.subschema_for::<CompareResult>()),
        ("OpenapiReport", "openapi", generator.subschema_for::<OpenapiDetails>()),
        ("JsonReport", "json", generator.subschema_for::<JsonChanges>()),
        ("DifferentialReport", "differential", generator.subschema_for::<DifferentialDetails>()),
    ];
    let reports = commands.map(|(title, command, own)| {
        let outcome = json!({
            "type": "object",
            "properties": {"command": {"const": command}, "exitCode": {"type": "integer"}},
            "required": ["command", "exitCode"],
        });
        json!({"title": title, "allOf": [shared, own, outcome]})
    });
    json_schema!({
        "$schema": generator.settings().meta_schema,
        "title": "Report",
        "description": "What a comparing command prints with `--format json`.",
        "oneOf": reports,
        "$defs": generator.take_definitions(true),
    })
}
