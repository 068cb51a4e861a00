import { oneOf, parse, partial } from "../lib/rules.js";
import { ok } from "../lib/wire.js";
import { totals } from "../pricing.js";
import { db, find, sum } from "../store.js";

const GROUPS = {
  warehouse: (order) => find(db.warehouses, order.warehouseId, "warehouse").code,
  country: (order) => order.shipTo.country,
  buyer: (order) => order.placedBy,
};

const isSale = (order) => !["draft", "cancelled"].includes(order.status);

export function sales({ query }) {
  const { groupBy = "warehouse" } = parse(partial({ groupBy: oneOf(...Object.keys(GROUPS)) }), query);
  const sold = db.orders.filter(isSale);
  const groups = [...new Set(sold.map(GROUPS[groupBy]))].sort().map((key) => {
    const orders = sold.filter((order) => GROUPS[groupBy](order) === key);
    return {
      key,
      orders: orders.length,
      units: sum(orders, (order) => sum(order.lines, (line) => line.quantity)),
      revenueCents: sum(orders, (order) => totals(order).totalCents),
    };
  });
  return ok({ groupBy, groups, generatedAt: new Date().toISOString() });
}
