// What the page and its worker say to each other.

import type { Identity } from "../dist/wasm-web/samediff_wasm.js";

export type Kind = Identity["kind"];

export interface Opened extends Identity {
  file: File;
  /** Missing where the browser offers no hashing, as on plain HTTP. Core then hashes. */
  sha256?: string;
  /** The zip that it came from, with all that a contract may refer to there. */
  zip?: { name: string; files: File[] };
}

/** Files that belong together: those of one drop, or of one run in a zip. */
export interface Offer {
  label: string;
  files: Opened[];
}

export type Subject =
  | { verb: "open"; saved: Opened }
  | { verb: "compare" | "openapi" | "json"; before: Opened; after: Opened; noise: Opened[] };

export interface Rendered {
  html: string;
  markdown: string;
}

export interface Jobs {
  open: { given: { files: File[] }; result: Offer[] };
  compare: { given: { subject: Subject; strict: boolean; all: boolean }; result: Rendered };
}

export type Request =
  { job: "load"; module: ArrayBuffer } | { [J in keyof Jobs]: { job: J } & Jobs[J]["given"] }[keyof Jobs];
export type Reply<J extends keyof Jobs> = { result: Jobs[J]["result"] } | { error: Error };
