// What the page and its worker say to each other.

export type Kind = "snapshot" | "config" | "spec" | "report" | "document";

export interface Named {
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

export interface Opened extends Named {
  kind: Kind;
  capturedAt: string | null;
  /** Missing where the browser offers no hashing, as on plain HTTP. Core then hashes. */
  sha256?: string;
}

export type Subject = { saved: Opened } | { before: Opened; after: Opened; noise?: Opened };

export interface Jobs {
  open: { given: { files: File[] }; result: Opened[] };
  compare: {
    given: { subject: Subject; strict: boolean; all: boolean };
    result: { html: string; markdown: string };
  };
}

export type Request =
  { job: "load"; module: ArrayBuffer } | { [J in keyof Jobs]: { job: J } & Jobs[J]["given"] }[keyof Jobs];
export type Reply<J extends keyof Jobs> = { result: Jobs[J]["result"] } | { error: string };
