#!/bin/sh
# A MariaDB server on $PORT with the empty database `app`, as a companion. Its data goes when it is ended.
set -eu
PATH=$PATH:/usr/sbin
data=$(mktemp -d /tmp/mariadb.XXXXXX)
trap 'SAMEDIFF_CLEANUP=1 rm -rf "$data"' EXIT
# The signal reaches the server too, and the folder must outlast it.
trap : TERM INT
mkdir -p "$data/db/app"
mariadbd --no-defaults --user="$(id -un)" --datadir="$data/db" --socket="$data/socket" --skip-grant-tables \
  --bind-address=127.0.0.1 --port="$PORT" --character-set-server=utf8mb4 --innodb-log-file-size=8M
