import { cancel, confirm, deliver, draft, newLine, ship } from "./orders.js";
import { adjust } from "./stock.js";
import { db, insert, insertVersioned } from "./store.js";

// SKU, name, category, price, cost, grams, reorder point, and the units in each warehouse.
const CATALOGUE = [
  ["BOX-100", "Carton, small", "packaging", 95, 41, 120, 200, 1800, 640],
  ["BOX-300", "Carton, double wall", "packaging", 240, 130, 410, 100, 520, 80],
  ["TAP-048", "Packing tape", "packaging", 310, 120, 160, 50, 300, 210],
  ["WRP-500", "Stretch wrap", "packaging", 1290, 700, 2400, 20, 64, 0],
  ["CUT-018", "Safety cutter", "tools", 875, 390, 90, 15, 48, 30],
  ["DSP-050", "Tape dispenser", "tools", 1650, 910, 480, 10, 12, 9],
  ["SCL-030", "Parcel scale", "tools", 10400, 6900, 3100, 2, 7, 3],
  ["GLV-009", "Grip gloves", "safety", 420, 180, 60, 40, 260, 120],
  ["VST-001", "High-visibility vest", "safety", 690, 300, 150, 25, 18, 55],
  ["HLM-002", "Hard hat", "safety", 1875, 1010, 390, 10, 35, 0],
  ["LBL-102", "Thermal labels", "labels", 1140, 520, 700, 30, 140, 75],
  ["LBL-FRG", "Fragile stickers", "labels", 560, 190, 210, 20, 90, 44],
  ["LBL-076", "Dot-matrix labels", "labels", 980, 610, 650, 0, 5, 0],
];

const ADDRESSES = {
  mira: { name: "Nordkai Werkstatt", postalCode: "20457", country: "DE" },
  otto: { name: "Vermeer Fietsen", postalCode: "3011 AD", country: "NL" },
};

const bySku = (sku) => db.products.find((product) => product.sku === sku);

function order(placedBy, warehouse, quantities, fields) {
  const lines = Object.entries(quantities).map(([sku, quantity]) => newLine(bySku(sku), quantity));
  return draft(placedBy, { warehouseId: warehouse.id, shipTo: { ...ADDRESSES[placedBy] }, lines, ...fields });
}

function seedOrders(hamburg, venlo) {
  const delivered = order("otto", venlo, { "BOX-100": 50, "TAP-048": 6 });
  const shipped = order("mira", hamburg, { "SCL-030": 2 }, { shippingMethod: "express" });
  const started = order("mira", hamburg, { "GLV-009": 10, "HLM-002": 4 });
  const cancelled = order("otto", venlo, { "VST-001": 5 });
  const confirmed = order("otto", hamburg, { "DSP-050": 3, "CUT-018": 2 }, { couponCode: "WELCOME10" });
  order("otto", venlo, { "LBL-102": 2, "LBL-FRG": 1 }, { note: "Ring at the side door." });
  order("mira", hamburg, { "BOX-300": 12, "WRP-500": 1 }, { note: "For the spring fair." });

  [delivered, shipped, started, confirmed].forEach(confirm);
  for (const whole of [delivered, shipped]) {
    const picks = whole.lines.map((line) => ({ line, quantity: line.quantity }));
    ship(whole, "dhl", picks);
  }
  ship(started, "ups", [{ line: started.lines[0], quantity: 6 }]);
  deliver(delivered);
  cancel(cancelled, "Ordered twice.");
}

export function seed() {
  const hamburg = insert(db.warehouses, "wh", { code: "HAM", name: "Hamburg harbour", country: "DE" });
  const venlo = insert(db.warehouses, "wh", { code: "VNL", name: "Venlo trade port", country: "NL" });
  for (const [sku, name, category, priceCents, costCents, weightGrams, reorderPoint, ...units] of CATALOGUE) {
    const fields = { sku, name, category, priceCents, costCents, weightGrams, reorderPoint, archived: false };
    const product = insertVersioned(db.products, "prd", fields);
    [hamburg, venlo].forEach((warehouse, index) => {
      if (units[index] > 0) adjust(warehouse.id, product.id, units[index]);
    });
  }
  bySku("LBL-076").archived = true;
  seedOrders(hamburg, venlo);

  // One order a day up to the start, so that a filter by time has something to split.
  db.orders.forEach((row, index) => {
    row.createdAt = new Date(Date.now() - (db.orders.length - index) * 86_400_000).toISOString();
  });
}
