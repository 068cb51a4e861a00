version: 1

safety:
  allowCommands: true

services:
  - name: shop
    command: python3 shop.py
    ready: /health
    routes:
      - path: /
      - path: /health
      - path: /teas
      - path: /teas/1
      - path: /teas/2
      - {path: /teas/99, expect: 404}
      - method: POST
        path: /login
        body: {user: ada, password: correct-horse}
        extract: {token: $.access_token}
      - method: POST
        path: /orders
        headers: &signed-in {Authorization: "Bearer {{vars.token}}"}
        body: {tea: 1, quantity: 3}
        extract: {order: $.id}
      - {path: "/orders/{{vars.order}}", headers: *signed-in}

probes:
  - name: stock report
    command: python3 shop.py report

apiContracts:
  openapi: openapi.yaml
