version: 1
safety: {allowCommands: true}

setup: go build -trimpath -buildvcs=false -o warehouse .

services:
  - name: go
    command: ./warehouse
    ready: /health
    routes:
      cookies: true
      routes:
        - {path: /health, expect: 200}
        - {path: /stock, expect: 200}
        - {path: /stock/rivet, expect: 404}
        - {name: not logged in, path: /export.zip, expect: 401}
        - {method: POST, path: /login, form: {user: ada, password: correct-horse}, expect: 200}
        - {method: POST, path: /reservations, body: {sku: hinge, count: 4}, expect: 201, extract: {id: $.id}}
        - {name: read the reservation, path: "/reservations/{{vars.id}}", expect: 200}
        - {path: /stock/hinge, expect: 200}
        - {name: stock after reserving, path: /stock, expect: 200}
        - {path: /export.csv.gz, expect: 200}
        - {path: /export.zip, expect: 200}
        - {method: POST, path: /logout, expect: 204}
        - {path: /metrics, expect: 200}
