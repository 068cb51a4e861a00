import { sum } from "./store.js";

const COUPON_PERCENT = new Map([
  ["WELCOME10", 10],
  ["TRADE15", 15],
  ["RESTOCK5", 5],
]);
const VAT_PERCENT = { DE: 19, NL: 21, FR: 20, AT: 20, LU: 17 };
const BULK_QUANTITY = 24;
const FREE_SHIPPING_CENTS = 15000;

const percentOf = (cents, percent) => Math.round((cents * percent) / 100);

export const isCoupon = (code) => COUPON_PERCENT.has(code);

export function lineTotal(line) {
  const cents = line.unitPriceCents * line.quantity;
  return line.quantity >= BULK_QUANTITY ? cents - percentOf(cents, 8) : cents;
}

function shippingCost(order, goodsCents) {
  if (order.shippingMethod === "pickup") return 0;
  const kilos = Math.ceil(sum(order.lines, (line) => line.unitWeightGrams * line.quantity) / 1000);
  if (order.shippingMethod === "express") return 1490 + 120 * kilos;
  return goodsCents >= FREE_SHIPPING_CENTS ? 0 : 490 + 60 * kilos;
}

export function totals(order) {
  const subtotalCents = sum(order.lines, lineTotal);
  const discountCents = percentOf(subtotalCents, COUPON_PERCENT.get(order.couponCode) ?? 0);
  const goodsCents = subtotalCents - discountCents;
  const shippingCents = shippingCost(order, goodsCents);
  const taxCents = percentOf(goodsCents + shippingCents, VAT_PERCENT[order.shipTo.country] ?? 0);
  const totalCents = goodsCents + shippingCents + taxCents;
  return { subtotalCents, discountCents, shippingCents, taxCents, totalCents };
}
