version: 1
safety: {allowCommands: true}
services:
  - name: depot
    command: node server.js
    ready: /api/v2/health
    openapi: openapi.json
    users:
      - {name: mira, headers: {Authorization: "Bearer {{env.API_TOKEN}}"}}
      - {name: otto, headers: {Authorization: "Bearer {{env.SECOND_TOKEN}}"}}
    explore: true
