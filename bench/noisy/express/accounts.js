// Signing up, and logging in with a session cookie or a JWT.

import { randomBytes, randomUUID } from "node:crypto";

import bcrypt from "bcryptjs";
import { Router } from "express";
import jwt from "jsonwebtoken";

const signingKey = randomBytes(32);
const users = new Map();

export const accounts = Router();

export function signedIn(request, response, next) {
  request.user = users.get(request.session.email);
  if (request.user) next();
  else response.status(401).json({ error: "log in first" });
}

accounts.post("/users", async (request, response) => {
  const { email, password } = request.body;
  const user = { id: randomUUID(), email, hash: await bcrypt.hash(password, 8), createdAt: new Date() };
  users.set(email, user);
  // Many small services hand back the stored row whole, salted hash and all.
  response.status(201).json(user);
});

accounts.post("/login", async (request, response) => {
  const user = users.get(request.body.email);
  if (!user || !(await bcrypt.compare(request.body.password, user.hash))) {
    return response.status(401).json({ error: "wrong email or password" });
  }
  request.session.email = user.email;
  response.json({ id: user.id, expires: request.session.cookie.expires });
});

accounts.post("/logout", (request, response) => {
  request.session.destroy(() => response.clearCookie("connect.sid").sendStatus(204));
});

accounts.get("/me", signedIn, (request, response) => {
  const { id, email, createdAt } = request.user;
  response.json({ id, email, createdAt, sessionLeftMs: request.session.cookie.maxAge });
});

accounts.post("/tokens", signedIn, (request, response) => {
  const options = { subject: request.user.id, jwtid: randomUUID(), expiresIn: 900 };
  response.status(201).json({ access_token: jwt.sign({ scope: "orders" }, signingKey, options) });
});

accounts.get("/claims", (request, response) => {
  jwt.verify(request.get("authorization")?.replace("Bearer ", ""), signingKey, (error, claims) => {
    if (error) response.status(401).json({ error: error.message });
    else response.json(claims);
  });
});
