// Run from the project's root, so that the scripts inside the Rust crates are linted too.

import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["target", "**/dist", "web/node/report.ts"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  { files: ["cli/src/transport/browser/page/*.js"], languageOptions: { sourceType: "script" } },
  // Only `require` finds packages by NODE_PATH.
  { files: ["tests/fixtures/around/accounts.js"], rules: { "@typescript-eslint/no-require-imports": "off" } },
];
