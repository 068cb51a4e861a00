import { randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";

export class Problem extends Error {
  constructor(status, kind, detail, { headers, errors } = {}) {
    super(detail);
    Object.assign(this, { status, kind, headers, errors });
  }

  toReply() {
    return {
      status: this.status,
      headers: { "Content-Type": "application/problem+json", ...this.headers },
      body: {
        type: `urn:depot:problem:${this.kind}`,
        title: STATUS_CODES[this.status],
        status: this.status,
        detail: this.message,
        errors: this.errors,
        traceId: randomUUID().replaceAll("-", ""),
      },
    };
  }
}

export const notFound = (noun) => new Problem(404, "not-found", `No such ${noun}.`);
export const conflict = (kind, detail) => new Problem(409, kind, detail);
export const invalid = (errors) => new Problem(422, "invalid", "Some values are not valid.", { errors });
