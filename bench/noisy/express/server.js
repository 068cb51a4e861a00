// A small shop, with the middleware that an Express service usually has.

import { randomBytes } from "node:crypto";

import express from "express";
import session from "express-session";
import responseTime from "response-time";

import { accounts } from "./accounts.js";
import { shop } from "./shop.js";

const app = express();
app.use(responseTime());
app.use(express.json(), express.urlencoded());
app.use(express.static("public"));
app.use(
  session({
    secret: randomBytes(32).toString("hex"),
    resave: false,
    saveUninitialized: false,
    cookie: { maxAge: 3_600_000, sameSite: "lax" },
  }),
);

app.get("/health", (request, response) => {
  response.json({ status: "ok", uptime: process.uptime(), heapUsed: process.memoryUsage().heapUsed });
});
app.use(accounts, shop);

app.listen(Number(process.env.PORT), "127.0.0.1");
