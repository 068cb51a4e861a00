version: 1
safety: {allowCommands: true}
setup: ln -s "$INSTALLED/$(cat side)/venv" .venv
services:
  - name: money
    env: {PGHOST: 127.0.0.1, PGUSER: postgres, PGPORT: "{{companions.db.port}}", DATABASE_URL: "postgresql:///postgres"}
    companions:
      - {name: db, command: ./postgres, ready: {command: pg_isready}}
    databases:
      - {name: main, postgres: "postgresql:///postgres"}
    command: IHATEMONEY_SETTINGS_FILE_PATH=$PWD/settings.cfg .venv/bin/flask --app ihatemoney.wsgi run --port $PORT
    ready: /healthcheck
    users:
      - {name: trip, headers: {Authorization: Basic dHJpcDpzM2NyZXRwYXNz}}
    routes:
      - {method: POST, path: /api/projects, form: {name: Trip, id: trip, password: s3cretpass, contact_email: a@example.com}, expect: 201}
      - {as: trip, method: POST, path: /api/projects/trip/members, form: {name: Ada}, expect: 201}
      - {as: trip, method: POST, path: /api/projects/trip/members, form: {name: Ben, weight: 2}, expect: 201}
      - {as: trip, method: POST, path: /api/projects/trip/bills, body: {date: "2024-03-09", what: Tea, payer: 1, payed_for: [1, 2], amount: 30}, expect: 201}
      - {as: trip, method: POST, path: /api/projects/trip/bills, body: {what: Nothing}}
      - {as: trip, path: /api/projects/trip}
      - {as: trip, path: /api/projects/trip/bills}
      - {as: trip, path: /api/projects/trip/statistics}
      - {as: trip, path: /api/projects/trip/token}
      - {as: trip, method: DELETE, path: /api/projects/trip/bills/1}
      - {path: /api/projects/trip, name: without a login, expect: 401}
      - {path: /create}
