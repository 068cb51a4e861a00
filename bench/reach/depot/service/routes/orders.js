import { page } from "../lib/paging.js";
import { invalid } from "../lib/problem.js";
import { instant, list, matching, nullable, object, oneOf, parse, partial, text } from "../lib/rules.js";
import { requireMatch, tagged, touch } from "../lib/versions.js";
import { created, ok } from "../lib/wire.js";
import {
  allow,
  cancel,
  confirm,
  deliver,
  draft,
  findOrder,
  ordersOf,
  orderView,
  reopen,
  STATUSES,
} from "../orders.js";
import { isCoupon } from "../pricing.js";
import { db, referenced } from "../store.js";
import { addLine, LINE, MAX_LINES } from "./lines.js";

const shipTo = object({ name: text(1, 80), postalCode: text(3, 10), country: matching(/^[A-Z]{2}$/) });

const OPTIONS = partial({
  shippingMethod: oneOf("standard", "express", "pickup"),
  couponCode: nullable(text(1, 20)),
  note: nullable(text(0, 200)),
});

const NEW_ORDER = { warehouseId: text(1, 40), shipTo, lines: list(object(LINE), 1, MAX_LINES), ...OPTIONS };
const FILTERS = partial({ status: oneOf(...STATUSES), warehouseId: text(1, 40), createdAfter: instant });

const reply = (order) => ok(orderView(order), tagged(order));

function checkCoupon({ couponCode }) {
  if (couponCode && !isCoupon(couponCode)) {
    throw invalid([{ pointer: "/couponCode", message: "is not known" }]);
  }
}

export function index({ user, query }) {
  const { status, warehouseId, createdAfter } = parse(FILTERS, query);
  let rows = ordersOf(user).reverse();
  if (status) rows = rows.filter((order) => order.status === status);
  if (warehouseId) rows = rows.filter((order) => order.warehouseId === warehouseId);
  if (createdAfter) rows = rows.filter((order) => Date.parse(order.createdAt) > Date.parse(createdAfter));
  return page(rows, query, orderView);
}

export function create({ user, body }) {
  const fields = parse(NEW_ORDER, body);
  referenced(db.warehouses, fields.warehouseId, "/warehouseId");
  checkCoupon(fields);
  const lines = [];
  fields.lines.forEach((wanted, position) => addLine(lines, wanted, `/lines/${position}`));
  const order = draft(user.name, { ...fields, lines });
  return created(`/orders/${order.id}`, orderView(order), tagged(order));
}

export const show = (request) => reply(findOrder(request));

export function update(request) {
  const order = findOrder(request);
  requireMatch(request.headers, order);
  allow(order, "edit");
  const changes = parse({ ...partial({ shipTo }), ...OPTIONS }, request.body);
  checkCoupon(changes);
  Object.assign(order, changes);
  touch(order);
  return reply(order);
}

const action = (move) => (request) => {
  const order = findOrder(request);
  move(order, request.body);
  return reply(order);
};

export const confirmOrder = action(confirm);
export const reopenOrder = action(reopen);
export const deliverOrder = action(deliver);
export const cancelOrder = action((order, body = {}) => {
  const { reason = null } = parse(partial({ reason: text(1, 120) }), body);
  cancel(order, reason);
});
