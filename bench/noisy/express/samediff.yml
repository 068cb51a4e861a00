version: 1
safety: {allowCommands: true}

# run.py installs the packages once, and names their folder.
setup: ln -s "$NOISY_PACKAGES/node_modules" node_modules

services:
  - name: express
    command: node server.js
    ready: /health
    routes:
      cookies: true
      routes:
        - {path: /health, expect: 200}
        - {path: /site.css, expect: 200}
        - {path: /products, expect: 200}
        - {method: POST, path: /users, body: &ada {email: ada@example.com, password: correct-horse}, expect: 201}
        - {name: wrong password, method: POST, path: /login, form: {email: ada@example.com, password: wrong-horse}, expect: 401}
        - {method: POST, path: /login, form: *ada, expect: 200}
        - {path: /me, expect: 200}
        - {method: POST, path: /tokens, expect: 201, extract: {token: $.access_token}}
        - {path: /claims, headers: {Authorization: "Bearer {{vars.token}}"}, expect: 200}
        - {method: POST, path: /orders, body: {product: 2, quantity: 3}, expect: 201, extract: {order: "header:Location"}}
        - {name: read the order, path: "{{vars.order}}", expect: 200}
        - {method: POST, path: /logout, expect: 204}
        - {name: logged out, path: /me, expect: 401}
