# What `samediff differential --base main --head HEAD` compares.
version: 1

safety:
  # Services and probes run only when this is true. The code of both refs then runs with your rights.
  allowCommands: false

# OpenAPI files are compared without running anything.
# CONTRACTS

# Runs once in each ref's temporary worktree.
# setup: npm ci

# A service is started at both refs, and its replies are compared.
# services:
#   - name: api
#     command: npm start        # must listen on $PORT
#     ready: /health            # asked until it answers
#     reset: ./scripts/seed-db  # before every start, for state outside the worktree
#     routes: behavior.json     # leave out to have them made from the contract

# A probe is a command whose exit code and output are compared.
# probes:
#   - name: help text
#     command: ./bin/tool --help

# Noise that samediff finds no evidence for, and changes that you accept.
# rules:
#   - {ignoreHeader: X-Served-By, reason: names the pod}
