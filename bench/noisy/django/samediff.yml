version: 1
safety: {allowCommands: true}

# run.py installs the packages once, and names their folder.
setup:
  - ln -s "$NOISY_PACKAGES" .venv
  - .venv/bin/python -m django migrate --run-syncdb --settings notes.settings
  - .venv/bin/python -m django shell --command "import notes.seed" --settings notes.settings

services:
  - name: django
    command: .venv/bin/python -m django runserver --noreload --settings notes.settings 127.0.0.1:$PORT
    ready: /health
    routes:
      cookies: true
      routes:
        - {path: /health, expect: 200}
        - {path: /api/notes, expect: 200}
        - {name: not logged in, path: /api/me, expect: 401}
        - {path: /admin/login/, expect: 200}
        - {path: /api/csrf, expect: 200, extract: {before_login: $.csrfToken}}
        - method: POST
          path: /admin/login/
          form: {username: ada, password: correct-horse, csrfmiddlewaretoken: "{{vars.before_login}}", next: /admin/}
          expect: 200
        - {path: /api/me, expect: 200}
        - {path: /admin/auth/user/1/change/, expect: 200}
        - {name: token after login, path: /api/csrf, expect: 200, extract: {csrf: $.csrfToken}}
        - method: POST
          path: /api/notes
          headers: &csrf {X-CSRFToken: "{{vars.csrf}}"}
          body: {title: Water the plants, colour: green}
          expect: 201
          extract: {note: $.id}
        - {name: wrong colour, method: POST, path: /api/notes, headers: *csrf, body: {title: Paint, colour: mauve}, expect: 400}
        - {name: read the note, path: "/api/notes/{{vars.note}}", expect: 200}
        - {name: notes after writing, path: /api/notes, expect: 200}
        - {method: POST, path: /admin/logout/, headers: *csrf, expect: 200}
