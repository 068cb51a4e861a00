version: 1
safety: {allowCommands: true}
setup: ln -s "$INSTALLED/$(cat side)/node_modules" node_modules
services:
  - name: json
    command: node_modules/.bin/json-server db.json --port $PORT
    ready: /profile
    routes:
      - {path: /}
      - {path: /posts}
      - {path: "/posts?views_gt=50&_sort=-views"}
      - {path: "/posts?_page=2&_per_page=2"}
      - {path: "/posts?_start=1&_limit=1"}
      - {path: "/posts/1?_embed=comments"}
      - {path: /posts/9, expect: 404}
      - {method: OPTIONS, path: /posts, headers: {Origin: "http://app.example", Access-Control-Request-Method: POST}}
      - {method: POST, path: /posts, body: {title: Oolong, views: 0}, extract: {id: $.id}}
      - {method: PATCH, path: "/posts/{{vars.id}}", body: {views: 1}}
      - {method: PUT, path: /profile, body: {name: tea shop}}
      - {method: DELETE, path: "/posts/1?_dependent=comments"}
      - {path: /comments}
      - {path: /posts, name: posts afterwards}
