#!/usr/bin/env bash
# The Rapid Authentication example gets every verdict right, for all three schemes. Takes the build folder.
set -euo pipefail
# shellcheck source=test/examples/expect.sh
source "$(dirname "$0")/expect.sh"

expect 0 env CONVOY_STATS=stderr "$1/examples/rapid_auth" --ms 100
for scheme in 'Rapid Authentication' RSA-2048 'ECDSA P-256'; do
  printed "$scheme( +[0-9.]+){5} +0"$'\n'
done
printed 'empty for 0 commands'
printed '"rsa_private.(vector|cpu)":[0-9]{4},'
expect 2 "$1/examples/rapid_auth" --rate 0
