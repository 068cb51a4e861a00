import { Problem } from "./problem.js";

const MAX_BODY_BYTES = 64 * 1024;

export async function readJson(request) {
  const chunks = [];
  let size = 0;
  // The whole body is drained, so that the connection can serve another request.
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size === 0) return undefined;
  if (size > MAX_BODY_BYTES) throw new Problem(413, "too-large", "The body is too large.");
  if (!request.headers["content-type"]?.startsWith("application/json")) {
    throw new Problem(415, "not-json", "Send application/json.");
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new Problem(400, "malformed", "The body is not JSON.");
  }
}

export function send(response, { status = 200, headers, body }) {
  const type = body === undefined ? {} : { "Content-Type": "application/json" };
  response.writeHead(status, { ...type, ...headers });
  response.end(JSON.stringify(body));
}

export const ok = (data, headers) => ({ body: { data }, headers });
export const created = (location, data, headers) => ({ status: 201, location, body: { data }, headers });
