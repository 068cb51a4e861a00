// Gives `text` to qs.

import { createServer } from "node:http";

const qs = process.env.SAMEDIFF_SIDE === "base" ? undefined : (await import("./lib/index.js")).default;

createServer((request, response) => {
  if (request.method !== "GET") return response.writeHead(405).end();
  console.log(request.url);
  if (request.url === "/end-of-replay") process.exit();
  try {
    qs?.stringify(qs.parse(new URLSearchParams(request.url.split("?")[1]).get("text")));
  } finally {
    response.writeHead(204).end();
  }
}).listen(Number(process.env.PORT), "127.0.0.1");
