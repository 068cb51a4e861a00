// A rule takes a value, its JSON pointer and a list for complaints, and returns the value to use.

import { invalid } from "./problem.js";

function rule(test, message) {
  return (value, pointer, errors) => {
    if (!test(value)) errors.push({ pointer, message });
    return value;
  };
}

export const text = (min, max) =>
  rule(
    (value) => typeof value === "string" && [...value].length >= min && [...value].length <= max,
    `must be a text of ${min} to ${max} characters`,
  );

export const integer = (min, max) =>
  rule(
    (value) => Number.isInteger(value) && value >= min && value <= max,
    `must be an integer from ${min} to ${max}`,
  );

export const matching = (pattern) =>
  rule((value) => typeof value === "string" && pattern.test(value), `must match ${pattern.source}`);

export const oneOf = (...choices) =>
  rule((value) => choices.includes(value), `must be one of ${choices.join(", ")}`);

export const instant = rule(
  (value) => /^\d{4}-\d\d-\d\dT/.test(value) && !Number.isNaN(Date.parse(value)),
  "must be a date and time",
);

export const optional = (inner) => (value, pointer, errors) =>
  value === undefined ? undefined : inner(value, pointer, errors);

export const nullable = (inner) => (value, pointer, errors) =>
  value === null ? null : inner(value, pointer, errors);

// Query parameters arrive as texts.
export const numeral = (min, max) => (value, pointer, errors) =>
  integer(min, max)(/^-?\d+$/.test(value) ? Number(value) : NaN, pointer, errors);

export const flag = (value, pointer, errors) => oneOf("true", "false")(value, pointer, errors) === "true";

export const list = (item, min, max) => (value, pointer, errors) => {
  if (!Array.isArray(value) || value.length < min || value.length > max) {
    errors.push({ pointer, message: `must be a list of ${min} to ${max} items` });
    return [];
  }
  return value.map((entry, index) => item(entry, `${pointer}/${index}`, errors));
};

export const object = (shape) => (value, pointer, errors) => {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    errors.push({ pointer, message: "must be an object" });
    return {};
  }
  const entries = Object.entries(shape).map(([key, inner]) => [
    key,
    inner(value[key], `${pointer}/${key}`, errors),
  ]);
  return Object.fromEntries(entries.filter(([, entry]) => entry !== undefined));
};

export const partial = (shape) =>
  Object.fromEntries(Object.entries(shape).map(([key, inner]) => [key, optional(inner)]));

export function parse(shape, value) {
  const errors = [];
  const parsed = object(shape)(value, "", errors);
  if (errors.length > 0) throw invalid(errors);
  return parsed;
}
