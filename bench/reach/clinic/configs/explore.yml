version: 1
safety: {allowCommands: true}
setup: go build -o app .
services:
  - name: clinic
    command: ./app
    ready: /healthz
    openapi: openapi.yaml
    users:
      - {name: sana, headers: {Authorization: "Bearer {{env.API_TOKEN}}"}}
      - {name: piet, headers: {Authorization: "Bearer {{env.SECOND_TOKEN}}"}}
    explore: true
