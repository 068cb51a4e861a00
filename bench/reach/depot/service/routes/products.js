import { isManager } from "../lib/auth.js";
import { page } from "../lib/paging.js";
import { conflict } from "../lib/problem.js";
import { flag, integer, matching, numeral, oneOf, optional, parse, partial, text } from "../lib/rules.js";
import { requireMatch, tagged, touch } from "../lib/versions.js";
import { created, ok } from "../lib/wire.js";
import { available } from "../stock.js";
import { db, find, insertVersioned, sum } from "../store.js";

const category = oneOf("packaging", "tools", "safety", "labels");

const FIELDS = {
  name: text(1, 60),
  category,
  priceCents: integer(1, 1_000_000),
  costCents: integer(0, 1_000_000),
  weightGrams: integer(1, 50_000),
  reorderPoint: optional(integer(0, 10_000)),
};

const SORTS = {
  sku: (a, b) => a.sku.localeCompare(b.sku, "en"),
  price: (a, b) => a.priceCents - b.priceCents,
  "-price": (a, b) => b.priceCents - a.priceCents,
};

const FILTERS = partial({
  search: text(1, 60),
  category,
  maxPriceCents: numeral(0, 1_000_000),
  includeArchived: flag,
  sort: oneOf(...Object.keys(SORTS)),
});

const levelsOf = (product) => db.stock.filter((level) => level.productId === product.id);

function view(product, user) {
  const { costCents, ...shared } = product;
  const availableUnits = sum(levelsOf(product), available);
  return { ...shared, availableUnits, ...(isManager(user) && { costCents }) };
}

function mentions(product, search) {
  return [product.name, product.sku].some((field) => field.toLowerCase().includes(search.toLowerCase()));
}

export function index({ user, query }) {
  const filter = parse(FILTERS, query);
  let rows = db.products.filter((product) => filter.includeArchived || !product.archived);
  if (filter.category) rows = rows.filter((product) => product.category === filter.category);
  if (filter.search) rows = rows.filter((product) => mentions(product, filter.search));
  if (filter.maxPriceCents !== undefined) {
    rows = rows.filter((product) => product.priceCents <= filter.maxPriceCents);
  }
  if (filter.sort) rows.sort(SORTS[filter.sort]);
  return page(rows, query, (product) => view(product, user));
}

export function create({ user, body }) {
  const fields = parse({ sku: matching(/^[A-Z]{3}-[A-Z0-9]{3}$/), ...FIELDS }, body);
  if (db.products.some((product) => product.sku === fields.sku)) {
    throw conflict("duplicate-sku", `${fields.sku} is taken.`);
  }
  const product = insertVersioned(db.products, "prd", { reorderPoint: 0, ...fields, archived: false });
  return created(`/products/${product.id}`, view(product, user), tagged(product));
}

export function show({ user, params }) {
  const product = find(db.products, params.productId, "product");
  return ok(view(product, user), tagged(product));
}

export function update({ user, params, headers, body }) {
  const product = find(db.products, params.productId, "product");
  requireMatch(headers, product);
  Object.assign(product, parse(partial(FIELDS), body));
  touch(product);
  return ok(view(product, user), tagged(product));
}

export function archive({ user, params }) {
  const product = find(db.products, params.productId, "product");
  if (levelsOf(product).some((level) => level.reserved > 0)) {
    throw conflict("reserved", "Open orders still reserve this product.");
  }
  product.archived = true;
  touch(product);
  return ok(view(product, user), tagged(product));
}
