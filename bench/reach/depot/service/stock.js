import { conflict } from "./lib/problem.js";
import { db, newId } from "./store.js";

export const available = (level) => level.onHand - level.reserved;

export function levelOf(warehouseId, productId) {
  const level = db.stock.find((row) => row.warehouseId === warehouseId && row.productId === productId);
  return level ?? { id: null, warehouseId, productId, onHand: 0, reserved: 0 };
}

export function adjust(warehouseId, productId, delta) {
  const level = levelOf(warehouseId, productId);
  if (available(level) + delta < 0) throw conflict("insufficient-stock", "Too few units are free.");
  if (!level.id) db.stock.push(Object.assign(level, { id: newId("stk") }));
  level.onHand += delta;
  return level;
}

export function reserve(order) {
  // Every line is checked first, so that a refusal reserves nothing.
  for (const line of order.lines) {
    if (available(levelOf(order.warehouseId, line.productId)) < line.quantity) {
      throw conflict("insufficient-stock", `Too few units of ${line.sku} are free.`);
    }
  }
  for (const line of order.lines) levelOf(order.warehouseId, line.productId).reserved += line.quantity;
}

export function release(order) {
  for (const line of order.lines) levelOf(order.warehouseId, line.productId).reserved -= line.quantity;
}

export function takeOut(order, line, quantity) {
  const level = levelOf(order.warehouseId, line.productId);
  level.onHand -= quantity;
  level.reserved -= quantity;
  line.shippedQuantity += quantity;
}
