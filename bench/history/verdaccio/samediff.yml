version: 1
safety: {allowCommands: true}
services:
  - name: verdaccio
    command: ./start
    ready: /-/ping
    users:
      - name: ada
        login:
          - method: PUT
            path: /-/user/org.couchdb.user:ada
            body: {name: ada, password: ada-password}
            extract: {token: $.token}
        headers: {Authorization: "Bearer {{vars.token}}"}
      - name: ben
        login:
          - method: PUT
            path: /-/user/org.couchdb.user:ben
            body: {name: ben, password: ben-password}
            extract: {token: $.token}
        headers: {Authorization: "Bearer {{vars.token}}"}
    explore: true
