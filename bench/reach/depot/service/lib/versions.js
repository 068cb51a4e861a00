import { createHash } from "node:crypto";
import { Problem } from "./problem.js";

function etagOf(record) {
  return `"${createHash("sha256").update(`${record.id}:${record.version}`).digest("hex").slice(0, 20)}"`;
}

export const tagged = (record) => ({ ETag: etagOf(record) });

export function touch(record) {
  record.version += 1;
  record.updatedAt = new Date().toISOString();
}

export function requireMatch(headers, record) {
  const sent = headers["if-match"];
  if (!sent) throw new Problem(428, "if-match-required", "Send the ETag as If-Match.");
  if (sent !== "*" && sent !== etagOf(record)) {
    throw new Problem(412, "stale", "The resource has changed since it was read.");
  }
}
