//! Files, git revisions, and specs that cannot be read in full.

use std::process::Command;

use super::kinds;
use crate::support::{Run, Sandbox};

const MAIN: &str = "openapi: 3.0.3
paths:
  /pets:
    $ref: paths/pets.yaml
components:
  schemas:
    Id: {type: integer}
";
const PETS: &str = "get:
  responses:
    200:
      content:
        application/json:
          schema: {$ref: '../../shared/my%20pet.yaml#/Pet'}
";
const PET: &str = "Pet:
  properties:
    id: {$ref: '../api/openapi.yaml#/components/schemas/Id'}
    parent: {$ref: '#/Pet'}
    name: {type: string}
";

fn git(sandbox: &Sandbox, folder: &str, args: &str) {
    let mut command = Command::new("git");
    command.args([
        "-c",
        "user.name=Example",
        "-c",
        "user.email=dev@example.com",
        "-c",
        "commit.gpgsign=false",
    ]);
    Run::of(command.args(args.split(' ')).current_dir(sandbox.path(folder))).exits(0);
}

fn commit_all(sandbox: &Sandbox, folder: &str) {
    ["init -q", "add -A", "commit -qm spec"].iter().for_each(|args| git(sandbox, folder, args));
}

fn with_schema(schema: &str, other_paths: &str) -> String {
    format!(
        "openapi: 3.0.3\npaths:\n  /a:\n    get:\n      responses:\n        200:\n          content:\n            application/json:\n              schema: {schema}\n{other_paths}"
    )
}

#[test]
fn a_revision_brings_its_own_referenced_files() {
    let sandbox = Sandbox::new();
    sandbox
        .write("api/openapi.yaml", MAIN)
        .write("api/paths/pets.yaml", PETS)
        .write("shared/my pet.yaml", PET);
    commit_all(&sandbox, ".");
    sandbox.run(&["openapi", "HEAD:api/openapi.yaml", "api/openapi.yaml"]).exits(0).says("No changes");
    sandbox.write("shared/my pet.yaml", PET.replace("string", "boolean"));
    let mut from_inside = sandbox.command(&["openapi", "HEAD:./openapi.yaml", "openapi.yaml", "--json"]);
    let report = Run::of(from_inside.current_dir(sandbox.path("api"))).exits(2).json();
    assert_eq!(kinds(&report), "response-type-changed");
    assert_eq!(report["breakingChanges"][0]["location"]["file"], "../shared/my pet.yaml");
    assert_eq!(report["breakingChanges"][0]["location"]["line"], 5);
    sandbox
        .run(&["openapi", "HEAD:nothing.yaml", "api/openapi.yaml"])
        .exits(1)
        .says("has no file `nothing.yaml`");
    sandbox
        .run(&["openapi", "nowhere:api/openapi.yaml", "api/openapi.yaml"])
        .exits(1)
        .says("names no commit");
}

#[test]
fn no_reference_or_symlink_leads_out_of_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("outside.yaml", "{const: private}").write("repo/plain.yaml", with_schema("{const: 1}", ""));
    std::os::unix::fs::symlink("../outside.yaml", sandbox.path("repo/link.yaml")).unwrap();
    let absolute = sandbox.path("outside.yaml").display().to_string();
    let targets =
        ["../outside.yaml", "%2e%2e/outside.yaml", "link.yaml", &absolute, &format!("file://{absolute}")];
    for (index, target) in targets.iter().enumerate() {
        sandbox.write(&format!("repo/{index}.yaml"), with_schema(&format!("{{$ref: '{target}'}}"), ""));
    }
    commit_all(&sandbox, "repo");
    let names = (0..targets.len()).flat_map(|index| [format!("{index}.yaml"), format!("HEAD:{index}.yaml")]);
    for name in names.chain(["HEAD:link.yaml".to_owned()]) {
        let run = Run::of(
            sandbox.command(&["openapi", "plain.yaml", &name, "--json"]).current_dir(sandbox.path("repo")),
        )
        .exits(1);
        let said = run.stdout + &run.stderr;
        assert!(said.contains("outside the repository") || said.contains("is never read"), "{name}: {said}");
        assert!(!said.contains("private"), "{name}: {said}");
    }
}

#[test]
fn a_reference_that_leads_nowhere_is_named_and_the_rest_is_compared() {
    for target in ["#/components/schemas/Gone", "gone.yaml", "broken.yaml", "#/x-loop"] {
        let schema = |kind| format!("{{properties: {{a: {{$ref: '{target}'}}, b: {{type: {kind}}}}}}}");
        let sandbox = Sandbox::new();
        sandbox.write("broken.yaml", "a: [");
        sandbox.write(
            "base.yaml",
            with_schema(&schema("string"), "  /b: {get: {}}\nx-loop: {$ref: '#/x-loop'}"),
        );
        sandbox.write("head.yaml", with_schema(&schema("integer"), "x-loop: {$ref: '#/x-loop'}"));
        let report =
            sandbox.run(&["openapi", "base.yaml", "head.yaml", "--json"]).exits(1).says(target).json();
        assert_eq!(kinds(&report), "response-type-changed removed-path");
        assert_eq!(report["status"], "failed");
        let same = sandbox.run(&["openapi", "base.yaml", "base.yaml"]).exits(1).says("GET /a").says(target);
        assert!(!same.stdout.contains("No changes"));
    }
}

#[test]
fn what_cannot_be_read_is_not_taken_for_removed() {
    let whole = "{parameters: [{name: q, in: query}], requestBody: {}, responses: {200: {headers: {A: {}}}}}";
    let broken =
        "{parameters: [{$ref: '#/no'}], requestBody: {$ref: '#/no'}, responses: {200: {$ref: '#/no'}}}";
    let sandbox = Sandbox::new();
    sandbox.write("base.yaml", format!("openapi: 3.0.3\npaths: {{/a: {{get: {whole}}}, /b: {{get: {{}}}}}}"));
    sandbox.write(
        "head.yaml",
        format!("openapi: 3.0.3\npaths: {{/a: {{get: {broken}}}, /b: {{$ref: '#/no'}}}}"),
    );
    assert_eq!(kinds(&sandbox.run(&["openapi", "base.yaml", "head.yaml", "--json"]).exits(1).json()), "");
}

#[test]
fn a_dangling_reference_that_no_operation_reaches_is_harmless() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.yaml",
        with_schema("{example: {$ref: nowhere}}", "components: {schemas: {Unused: {$ref: '#/no'}}}"),
    );
    sandbox.run(&["openapi", "a.yaml", "a.yaml"]).exits(0);
}

#[test]
fn a_file_that_is_no_contract_is_an_error() {
    let cases = [
        ("name: package", "not an OpenAPI document"),
        ("openapi: 4.0.0\npaths: {}", "bad.yaml:1: version \"4.0.0\" is not supported"),
        ("openapi: 3.0.0\npaths: {a: [}", "bad.yaml:2:12: invalid YAML"),
        ("openapi: 3.0.0\npaths: [a]", "bad.yaml:2: `paths` must be a map"),
        ("openapi: 3.0.0\nPaths: {}", "has no `paths`"),
        ("", "the file is empty"),
    ];
    for (text, message) in cases {
        Sandbox::new()
            .write("bad.yaml", text)
            .run(&["openapi", "bad.yaml", "bad.yaml"])
            .exits(1)
            .says(message);
    }
}

#[test]
fn a_media_type_that_is_listed_twice_is_held_against_its_own_entry() {
    for again in ["application/json", "Application/JSON", "application/json;"] {
        let spec = |kind| {
            with_schema("{type: boolean}", &format!("            {again}: {{schema: {{type: {kind}}}}}"))
        };
        let sandbox = Sandbox::new();
        sandbox.write("base.yaml", spec("string")).write("head.yaml", spec("integer"));
        sandbox.run(&["openapi", "base.yaml", "base.yaml"]).exits(0).says("No changes");
        let report = sandbox.run(&["openapi", "base.yaml", "head.yaml", "--json"]).exits(2).json();
        assert_eq!(kinds(&report), "response-type-changed");
    }
}

#[test]
fn a_security_scheme_in_another_file_is_read_or_else_not_checked() {
    let sandbox = Sandbox::new();
    let main = "openapi: 3.2.0\nsecurity: [{'access.yaml#/member': []}]\npaths: {/a: {get: {}}}";
    for side in ["base", "head"] {
        sandbox.write(&format!("{side}/api.yaml"), main);
    }
    let compare = || sandbox.run(&["openapi", "base/api.yaml", "head/api.yaml"]);
    compare().exits(1).says("cannot find the security scheme");
    sandbox.write("base/access.yaml", "member: {type: http, scheme: basic}");
    sandbox.write("head/access.yaml", "member: {type: http, scheme: digest}");
    compare().exits(2).says("HTTP digest");
}

#[test]
fn a_line_break_in_a_reference_starts_no_line_of_the_report() {
    let sandbox = Sandbox::new();
    sandbox.write("api.yaml", with_schema(r##"{$ref: "#/gone\n::warning::x"}"##, ""));
    for format in ["text", "markdown"] {
        let run = sandbox.run(&["openapi", "api.yaml", "api.yaml", "--format", format]).exits(1);
        assert!(run.stdout.contains(r"gone\n::warning::x"), "{}", run.stdout);
    }
}
