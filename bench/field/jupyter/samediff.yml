version: 1
safety: {allowCommands: true}
setup: ln -s "$INSTALLED/$(cat side)/venv" .venv
services:
  - name: jupyter
    env: {JUPYTER_TOKEN: bench-t0ken-1, JUPYTER_CONFIG_DIR: state/config, JUPYTER_DATA_DIR: state/data}
    command: >-
      .venv/bin/python -m jupyter_server --port $PORT --allow-root --ServerApp.root_dir=files
      --FileContentsManager.delete_to_trash=False --ServerApp.terminals_enabled=False
    ready: /api
    openapi: /api/spec.yaml
    users:
      - {name: owner, headers: {Authorization: "token {{env.JUPYTER_TOKEN}}"}}
    explore:
      requests: 500
      # These start programs.
      exclude: [/api/kernels*, /api/sessions*, /api/terminals*]
