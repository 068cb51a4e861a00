import { page } from "../lib/paging.js";
import { invalid } from "../lib/problem.js";
import { flag, integer, oneOf, parse, partial, text } from "../lib/rules.js";
import { created, ok } from "../lib/wire.js";
import { adjust, available } from "../stock.js";
import { db, find, insert, referenced } from "../store.js";

const ADJUSTMENT = {
  productId: text(1, 40),
  delta: integer(-10_000, 10_000),
  reason: oneOf("receipt", "recount", "damage"),
};

const findWarehouse = (params) => find(db.warehouses, params.warehouseId, "warehouse");

function levelView(level) {
  const { sku, reorderPoint } = find(db.products, level.productId, "product");
  return { ...level, sku, available: available(level), low: available(level) < reorderPoint };
}

export const index = ({ query }) => page(db.warehouses, query);

export function stock({ params, query }) {
  const warehouse = findWarehouse(params);
  const filter = parse(partial({ low: flag, productId: text(1, 40) }), query);
  let rows = db.stock.filter((level) => level.warehouseId === warehouse.id).map(levelView);
  if (filter.productId) rows = rows.filter((level) => level.productId === filter.productId);
  if (filter.low !== undefined) rows = rows.filter((level) => level.low === filter.low);
  return page(rows, query);
}

export function createAdjustment({ user, params, body }) {
  const warehouse = findWarehouse(params);
  const fields = parse(ADJUSTMENT, body);
  const product = referenced(db.products, fields.productId, "/productId");
  if (fields.delta === 0) throw invalid([{ pointer: "/delta", message: "must not be 0" }]);
  const level = adjust(warehouse.id, product.id, fields.delta);
  const adjustment = insert(db.adjustments, "adj", {
    ...fields,
    warehouseId: warehouse.id,
    onHandAfter: level.onHand,
    madeBy: user.name,
  });
  return created(`/warehouses/${warehouse.id}/adjustments/${adjustment.id}`, adjustment);
}

export function showAdjustment({ params }) {
  const warehouse = findWarehouse(params);
  const rows = db.adjustments.filter((adjustment) => adjustment.warehouseId === warehouse.id);
  return ok(find(rows, params.adjustmentId, "adjustment"));
}
