#!/bin/sh
# A PostgreSQL server on $PORT with an empty database, as a companion. Its data goes when it is ended.
set -eu
for programs in /usr/lib/postgresql/*/bin; do PATH=$PATH:$programs; done
data=$(mktemp -d /tmp/postgres.XXXXXX)
trap 'SAMEDIFF_CLEANUP=1 rm -rf "$data"' EXIT
# The signal reaches the server too, and the folder must outlast it.
trap : TERM INT

# PostgreSQL refuses to run as root.
as_owner='env'
if [ "$(id -u)" = 0 ]; then
  chown postgres "$data"
  as_owner='setpriv --reuid=postgres --regid=postgres --clear-groups'
fi
cd "$data"
$as_owner initdb --pgdata . --username postgres --auth trust --encoding UTF8 --no-sync
$as_owner postgres -D . -h 127.0.0.1 -p "$PORT" -k '' -F
