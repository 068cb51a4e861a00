import { isManager } from "./lib/auth.js";
import { conflict } from "./lib/problem.js";
import { touch } from "./lib/versions.js";
import { lineTotal, totals } from "./pricing.js";
import { release, reserve, takeOut } from "./stock.js";
import { db, find, insert, insertVersioned, newId } from "./store.js";

export const STATUSES = ["draft", "confirmed", "partiallyShipped", "shipped", "delivered", "cancelled"];

const ALLOWED_FROM = {
  edit: ["draft"],
  confirm: ["draft"],
  reopen: ["confirmed"],
  cancel: ["draft", "confirmed"],
  ship: ["confirmed", "partiallyShipped"],
  deliver: ["shipped"],
};

export const ordersOf = (user) =>
  db.orders.filter((order) => isManager(user) || order.placedBy === user.name);
export const findOrder = ({ user, params }) => find(ordersOf(user), params.orderId, "order");

export const lineView = (line) => ({ ...line, totalCents: lineTotal(line) });
export const orderView = (order) => ({ ...order, lines: order.lines.map(lineView), totals: totals(order) });

export const outstanding = (line) => line.quantity - line.shippedQuantity;

export function allow(order, action) {
  if (!ALLOWED_FROM[action].includes(order.status)) {
    throw conflict("wrong-status", `Cannot ${action} an order that is ${order.status}.`);
  }
}

function moveTo(order, status) {
  order.status = status;
  touch(order);
}

export function newLine(product, quantity) {
  return {
    id: newId("lin"),
    productId: product.id,
    sku: product.sku,
    quantity,
    shippedQuantity: 0,
    unitPriceCents: product.priceCents,
    unitWeightGrams: product.weightGrams,
  };
}

export function draft(placedBy, fields) {
  return insertVersioned(db.orders, "ord", {
    number: `SO-${1001 + db.orders.length}`,
    status: "draft",
    placedBy,
    shippingMethod: "standard",
    couponCode: null,
    note: null,
    confirmedAt: null,
    cancelReason: null,
    ...fields,
  });
}

export function confirm(order) {
  allow(order, "confirm");
  reserve(order);
  order.confirmedAt = new Date().toISOString();
  moveTo(order, "confirmed");
}

export function reopen(order) {
  allow(order, "reopen");
  release(order);
  order.confirmedAt = null;
  moveTo(order, "draft");
}

export function cancel(order, reason) {
  allow(order, "cancel");
  if (order.status === "confirmed") release(order);
  order.cancelReason = reason;
  moveTo(order, "cancelled");
}

export function ship(order, carrier, picks) {
  for (const { line, quantity } of picks) takeOut(order, line, quantity);
  moveTo(order, order.lines.every((line) => outstanding(line) === 0) ? "shipped" : "partiallyShipped");
  const lines = picks.map(({ line, quantity }) => ({ lineId: line.id, sku: line.sku, quantity }));
  return insert(db.shipments, "shp", { orderId: order.id, carrier, lines });
}

export function deliver(order) {
  allow(order, "deliver");
  moveTo(order, "delivered");
}
