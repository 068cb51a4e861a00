import { createServer } from "node:http";
import { authorize } from "./lib/auth.js";
import { Problem } from "./lib/problem.js";
import { readJson, send } from "./lib/wire.js";
import { routes } from "./routes/index.js";
import { seed } from "./seed.js";

const BASE_PATH = "/api/v2";

const table = routes.map(([operation, access, handler]) => {
  const [method, template] = operation.split(" ");
  const pattern = new RegExp(`^${BASE_PATH}${template.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
  return { method, pattern, access, handler };
});

async function dispatch(request) {
  const [path, ...search] = request.url.split("?");
  const candidates = table.filter(({ pattern }) => pattern.test(path));
  if (candidates.length === 0) throw new Problem(404, "no-route", "Nothing is served at this path.");
  const route = candidates.find(({ method }) => method === request.method);
  if (!route) {
    const headers = { Allow: candidates.map(({ method }) => method).join(", ") };
    throw new Problem(405, "wrong-method", `${request.method} is not served here.`, { headers });
  }
  const reply = route.handler({
    user: authorize(request.headers.authorization, route.access),
    params: route.pattern.exec(path).groups,
    query: Object.fromEntries(new URLSearchParams(search.join("?"))),
    headers: request.headers,
    body: await readJson(request),
  });
  if (reply.location) reply.headers = { ...reply.headers, Location: BASE_PATH + reply.location };
  return reply;
}

function failure(error) {
  if (error instanceof Problem) return error.toReply();
  console.error(error);
  return new Problem(500, "internal", "The request could not be handled.").toReply();
}

seed();
createServer(async (request, response) => {
  send(response, await dispatch(request).catch(failure));
}).listen(Number(process.env.PORT ?? 3000), "127.0.0.1");
