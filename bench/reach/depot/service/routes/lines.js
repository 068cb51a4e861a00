import { conflict, invalid } from "../lib/problem.js";
import { integer, parse, text } from "../lib/rules.js";
import { tagged, touch } from "../lib/versions.js";
import { created, ok } from "../lib/wire.js";
import { allow, findOrder, lineView, newLine, orderView } from "../orders.js";
import { db, find, referenced } from "../store.js";

const MAX_QUANTITY = 500;

export const MAX_LINES = 8;
export const LINE = { productId: text(1, 40), quantity: integer(1, MAX_QUANTITY) };

// A product keeps to one line, so that the bulk price and the stock check see its whole quantity.
export function addLine(lines, { productId, quantity }, pointer) {
  const product = referenced(db.products, productId, `${pointer}/productId`);
  if (product.archived) throw conflict("archived", `${product.sku} is no longer sold.`);
  const existing = lines.find((line) => line.productId === productId);
  if (existing) {
    if (existing.quantity + quantity > MAX_QUANTITY) {
      throw invalid([{ pointer: `${pointer}/quantity`, message: `takes the line past ${MAX_QUANTITY}` }]);
    }
    existing.quantity += quantity;
    return existing;
  }
  if (lines.length >= MAX_LINES) throw conflict("order-full", `An order has at most ${MAX_LINES} lines.`);
  lines.push(newLine(product, quantity));
  return lines.at(-1);
}

export function create(request) {
  const order = findOrder(request);
  allow(order, "edit");
  const line = addLine(order.lines, parse(LINE, request.body), "");
  touch(order);
  return created(`/orders/${order.id}/lines/${line.id}`, lineView(line));
}

export function show(request) {
  return ok(lineView(find(findOrder(request).lines, request.params.lineId, "line")));
}

export function remove(request) {
  const order = findOrder(request);
  const line = find(order.lines, request.params.lineId, "line");
  allow(order, "edit");
  if (order.lines.length === 1) throw conflict("last-line", "An order needs a line. Cancel it instead.");
  order.lines = order.lines.filter((other) => other !== line);
  touch(order);
  return ok(orderView(order), tagged(order));
}
