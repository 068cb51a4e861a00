// What the page and its worker say to each other.

import type { Identity, Verdict } from "../dist/wasm/samediff_wasm.js";

/** Only a zip's entry can be `other`: it is no JSON or YAML, or it is damaged. */
export type Kind = Identity["kind"] | "other";

/** A file that was given, by itself or in a zip. */
export interface Opened extends Partial<Omit<Identity, "kind">> {
  kind: Kind;
  /** In a zip, its name is its path. */
  file: File;
  /** Missing where the browser offers no hashing, as on plain HTTP. Core then hashes. */
  sha256?: string;
  /** The zip that it came from, with all that a contract may refer to there. */
  zip?: { name: string; files: File[] };
  /** The size and checksum that the zip states. */
  checksum?: string;
  /** The paths in its zip that a contract refers to, directly or not. */
  references?: string[];
  /** Why an entry that is named as JSON, YAML or an archive is not read. */
  fault?: string;
}

export type Subject =
  | { verb: "open"; saved: Opened }
  | {
      verb: "compare" | "openapi" | "json";
      before: Opened;
      after: Opened;
      noise: Opened[];
      contracts?: [base: Opened, head: Opened];
    };

export interface Rendered {
  html: string;
  markdown: string;
}

export type Outcome = { verdict: Verdict; rendered?: Rendered } | { verdict: "error"; message: string };

export interface Jobs {
  open: { given: { files: File[] }; result: Opened[] };
  compare: {
    given: { subjects: Subject[]; strict: boolean; all: boolean; render: boolean };
    result: Outcome[];
  };
}

export type Request =
  { job: "load"; module: ArrayBuffer } | { [J in keyof Jobs]: { job: J } & Jobs[J]["given"] }[keyof Jobs];
export type Reply<J extends keyof Jobs> = { result: Jobs[J]["result"] } | { error: Error };
