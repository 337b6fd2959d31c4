#!/usr/bin/env bash
# Runs the trial's PostgreSQL, and first makes its data folder if there is none.
set -euo pipefail

if [[ ! -d $PGDATA ]]; then
  # Under another name until it is whole, since the pod may be killed meanwhile.
  rm -rf "$PGDATA.new"
  initdb --pgdata="$PGDATA.new" --username="$PGUSER" --pwfile=/etc/tensord/database/password \
    --auth=scram-sha-256 --encoding=UTF8 --no-locale --no-instructions
  echo 'host all all all scram-sha-256' >>"$PGDATA.new/pg_hba.conf"
  mv "$PGDATA.new" "$PGDATA"
fi
chmod 0700 "$PGDATA" # Mounting the volume may have opened it to the group, which PostgreSQL refuses.
exec postgres "$@"
