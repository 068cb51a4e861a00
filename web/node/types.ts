import type { Rule } from "./report.js";

/**
 * What to compare: a file's path or URL, its bytes, JSON or YAML `text`, or a JavaScript `value`.
 * Reports and errors call it by its `name`.
 */
export type Source =
  string | URL | Uint8Array | { text: string; name?: string } | { value: unknown; name?: string };

export type Format = "text" | "markdown" | "json" | "html" | "junit" | "sarif";

export interface Options {
  /** Set aside only what the protocol makes meaningless. */
  strict?: boolean;
  /** List every finding and all evidence, without caps. */
  all?: boolean;
  /** Noise rules, accepted changes and levels, or a file of them. */
  rules?: Rule[] | Source;
  /** The mildest change that makes the verdict `changed`. The default is `any`, and `breaking` for contracts. */
  failOn?: "failure" | "breaking" | "value" | "review" | "any";
}

export interface SnapshotOptions extends Options {
  /** Further captures of before. What varies between them is noise. */
  noise?: Source | Source[];
}

export type SpecOptions = Options;
