#!/usr/bin/env bash
# A real PostgreSQL on loopback, kept in one folder: postgres.sh up|down DIR
# Down is a crash, and up goes on from it. It sorts text by English rules, as most sites' do.
# Its machine does not crash, so it need not wait for the disk.
set -euo pipefail
# shellcheck source=tests/testbed/common.sh
. "$(dirname "$0")/common.sh"

programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
as_owner=()
((EUID != 0)) || as_owner=(setpriv --reuid nobody --regid nogroup --clear-groups)

up() {
    ((EUID != 0)) || chown nobody "$dir"
    cd "$dir"
    [[ -d data ]] || "${as_owner[@]}" "$programs/initdb" -D data -U gpureap -A trust -E UTF8 --no-sync \
        --locale C.UTF-8 --locale-provider icu --icu-locale en >log
    start "${as_owner[@]}" "$programs/postgres" -D data -h "${2%:*}" -p "${2#*:}" -k "" -N 400 -F
    await "$programs/pg_isready" -h "${2%:*}" -p "${2#*:}"
    echo "export URL=postgresql://gpureap@$2/postgres" >"$dir/env"
}

down() {
    [[ -s $dir/pid ]] || return 0
    kill -QUIT "$(<"$dir/pid")" 2>/dev/null || true
    await test ! -e "$dir/data/postmaster.pid"
    rm "$dir/pid"
}

main
