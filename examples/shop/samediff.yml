version: 1

safety:
  allowCommands: true

services:
  - name: shop
    command: python3 shop.py
    ready: /health
    explore: true
    users:
      - name: ada
        login:
          - &login {method: POST, path: /login, body: {user: ada, password: correct-horse}, extract: {token: $.access_token}}
        headers: {Authorization: "Bearer {{vars.token}}"}
    routes:
      - path: /
      - path: /health
      - path: /teas
      - path: /teas/1
      - path: /teas/2
      - {path: /teas/99, expect: 404}
      - *login
      - {as: ada, method: POST, path: /orders, body: {tea: 1, quantity: 3}}

probes:
  - name: stock report
    command: python3 shop.py report

apiContracts:
  openapi: openapi.yaml
