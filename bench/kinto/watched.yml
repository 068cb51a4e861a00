version: 1
safety: {allowCommands: true}
setup: ln -s "$INSTALLED/$(cat side)/venv" .venv
services:
  - name: kinto
    env: {PGHOST: 127.0.0.1, PGUSER: postgres, PGPORT: "{{companions.db.port}}"}
    companions:
      - {name: db, command: ./postgres, ready: {command: pg_isready}}
    databases:
      - {name: main, postgres: "postgresql:///kinto"}
    reset:
      - createdb kinto
      - .venv/bin/kinto migrate --ini kinto.ini
    command: .venv/bin/kinto start --ini kinto.ini --port $PORT
    ready: /v1/
    openapi: /v1/__api__
    routes: routes.yml
