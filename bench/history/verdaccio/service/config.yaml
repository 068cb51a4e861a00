# With no uplinks, no audit middleware and no notify hooks, the registry calls no other host.
storage: ./data/storage
uplinks: {}
auth:
  htpasswd: {file: ./data/htpasswd, algorithm: bcrypt, rounds: 4}
packages:
  "@team/*": {access: $authenticated, publish: ada, unpublish: ada}
  "**": {access: $all, publish: $authenticated, unpublish: $authenticated}
web: {gravatar: false}
log: {type: stdout, format: json, level: error}
