#!/bin/sh
# Forwards to the cross-review binary, for callers that expect a script.

case $0 in
*/*) root=${0%/*}/.. ;;
*) root=.. ;;
esac

for binary in \
    "$root/bin/cross-review" \
    "$(command -v cross-review)" \
    "${CARGO_HOME:-$HOME/.cargo}/bin/cross-review" \
    "$root/target/release/cross-review" \
    "$root/target/debug/cross-review"; do
    # A link to this script may itself be named cross-review.
    # shellcheck disable=SC3013 # Every sh has -ef, and POSIX has had it since 2024.
    if [ -f "$binary" ] && [ -x "$binary" ] && ! [ "$binary" -ef "$0" ]; then
        exec "$binary" "$@"
    fi
done

echo "cross-review: not installed; run \`cargo install --locked --path .\` in gainsay's source folder" >&2
echo 'CROSS-REVIEW-DEGRADED: cross-review binary unavailable, using same-model reviewer'
exit 1
