// Products and orders.

import { randomUUID } from "node:crypto";

import { Router } from "express";

import { signedIn } from "./accounts.js";

const products = [
  { id: 1, name: "Kettle", cents: 3900, updatedAt: new Date() },
  { id: 2, name: "Teapot", cents: 2450, updatedAt: new Date() },
];
const orders = new Map();

export const shop = Router();

shop.get("/products", (request, response) => response.json(products));

shop.post("/orders", signedIn, (request, response) => {
  const product = products.find(({ id }) => id === request.body.product);
  if (!product) return response.status(422).json({ error: "no such product" });

  const order = {
    id: randomUUID(),
    reference: Math.random().toString(36).slice(2, 8).toUpperCase(),
    customer: request.user.id,
    cents: product.cents * request.body.quantity,
    placedAt: Date.now(),
  };
  orders.set(order.id, order);
  response.status(201).location(`/orders/${order.id}`).json(order);
});

shop.get("/orders/:id", signedIn, (request, response) => {
  const order = orders.get(request.params.id);
  if (order) response.json(order);
  else response.status(404).json({ error: `no order ${request.params.id}` });
});
