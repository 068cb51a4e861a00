import { ok } from "../lib/wire.js";
import * as lines from "./lines.js";
import * as orders from "./orders.js";
import * as products from "./products.js";
import * as reports from "./reports.js";
import * as shipments from "./shipments.js";
import * as warehouses from "./warehouses.js";

export const routes = [
  ["GET /health", "public", () => ok({ status: "up" })],
  ["GET /products", "user", products.index],
  ["POST /products", "manager", products.create],
  ["GET /products/{productId}", "user", products.show],
  ["PATCH /products/{productId}", "manager", products.update],
  ["DELETE /products/{productId}", "manager", products.archive],
  ["GET /warehouses", "user", warehouses.index],
  ["GET /warehouses/{warehouseId}/stock", "user", warehouses.stock],
  ["POST /warehouses/{warehouseId}/adjustments", "manager", warehouses.createAdjustment],
  ["GET /warehouses/{warehouseId}/adjustments/{adjustmentId}", "manager", warehouses.showAdjustment],
  ["GET /orders", "user", orders.index],
  ["POST /orders", "user", orders.create],
  ["GET /orders/{orderId}", "user", orders.show],
  ["PATCH /orders/{orderId}", "user", orders.update],
  ["POST /orders/{orderId}/confirm", "user", orders.confirmOrder],
  ["POST /orders/{orderId}/reopen", "user", orders.reopenOrder],
  ["POST /orders/{orderId}/cancel", "user", orders.cancelOrder],
  ["POST /orders/{orderId}/deliver", "manager", orders.deliverOrder],
  ["POST /orders/{orderId}/lines", "user", lines.create],
  ["GET /orders/{orderId}/lines/{lineId}", "user", lines.show],
  ["DELETE /orders/{orderId}/lines/{lineId}", "user", lines.remove],
  ["GET /orders/{orderId}/shipments", "user", shipments.index],
  ["POST /orders/{orderId}/shipments", "manager", shipments.create],
  ["GET /orders/{orderId}/shipments/{shipmentId}", "user", shipments.show],
  ["GET /reports/sales", "manager", reports.sales],
];
