import { randomInt } from "node:crypto";
import { invalid, notFound } from "./lib/problem.js";

const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

export const db = { warehouses: [], products: [], stock: [], adjustments: [], orders: [], shipments: [] };

export function newId(prefix) {
  return `${prefix}_${Array.from({ length: 16 }, () => ALPHABET[randomInt(ALPHABET.length)]).join("")}`;
}

export function insert(rows, prefix, fields) {
  const row = { id: newId(prefix), ...fields, createdAt: new Date().toISOString() };
  rows.push(row);
  return row;
}

export function insertVersioned(rows, prefix, fields) {
  const row = insert(rows, prefix, fields);
  return Object.assign(row, { updatedAt: row.createdAt, version: 1 });
}

export function find(rows, id, noun) {
  const row = rows.find((candidate) => candidate.id === id);
  if (!row) throw notFound(noun);
  return row;
}

// An unknown id in a body is the body's fault, so it is a 422.
export function referenced(rows, id, pointer) {
  const row = rows.find((candidate) => candidate.id === id);
  if (!row) throw invalid([{ pointer, message: "is not known" }]);
  return row;
}

export const sum = (rows, amount) => rows.reduce((total, row) => total + amount(row), 0);
