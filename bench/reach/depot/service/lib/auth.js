import { Problem } from "./problem.js";

const USERS = new Map([
  ["Bearer depot-mira-5c1d8e", { name: "mira", role: "manager" }],
  ["Bearer depot-otto-9b4a2f", { name: "otto", role: "buyer" }],
]);

export const isManager = (user) => user.role === "manager";

export function authorize(authorization, access) {
  if (access === "public") return null;
  const user = USERS.get(authorization);
  if (!user) {
    const headers = { "WWW-Authenticate": "Bearer" };
    throw new Problem(401, "unauthenticated", "Send a valid bearer token.", { headers });
  }
  if (access === "manager" && !isManager(user)) {
    throw new Problem(403, "forbidden", "Only a manager may do this.");
  }
  return user;
}
