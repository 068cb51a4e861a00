import { page } from "../lib/paging.js";
import { conflict, invalid } from "../lib/problem.js";
import { integer, list, object, oneOf, optional, parse, text } from "../lib/rules.js";
import { created, ok } from "../lib/wire.js";
import { allow, findOrder, outstanding, ship } from "../orders.js";
import { db, find, referenced } from "../store.js";
import { MAX_LINES } from "./lines.js";

const SHIPMENT = {
  carrier: oneOf("dhl", "ups", "postnl"),
  lines: optional(list(object({ lineId: text(1, 40), quantity: integer(1, 500) }), 1, MAX_LINES)),
};

const shipmentsOf = (order) => db.shipments.filter((shipment) => shipment.orderId === order.id);

function remainder(order) {
  const open = order.lines.filter((line) => outstanding(line) > 0);
  return open.map((line) => ({ line, quantity: outstanding(line) }));
}

function chosen(order, wanted) {
  if (new Set(wanted.map(({ lineId }) => lineId)).size < wanted.length) {
    throw invalid([{ pointer: "/lines", message: "names a line twice" }]);
  }
  return wanted.map(({ lineId, quantity }, position) => {
    const line = referenced(order.lines, lineId, `/lines/${position}/lineId`);
    if (quantity > outstanding(line)) throw conflict("over-shipped", `Too many units of ${line.sku}.`);
    return { line, quantity };
  });
}

export const index = (request) => page(shipmentsOf(findOrder(request)), request.query);

export function create(request) {
  const order = findOrder(request);
  allow(order, "ship");
  const { carrier, lines } = parse(SHIPMENT, request.body);
  const shipment = ship(order, carrier, lines ? chosen(order, lines) : remainder(order));
  return created(`/orders/${order.id}/shipments/${shipment.id}`, shipment);
}

export function show(request) {
  return ok(find(shipmentsOf(findOrder(request)), request.params.shipmentId, "shipment"));
}
