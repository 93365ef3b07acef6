#!/usr/bin/env bash
# Each example gets every verdict right, on the route that the environment names. Takes the build folder.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=test/examples/expect.sh
source "$here/expect.sh"
examples=$1/examples
route=${CONVOY_BACKEND/none/cpu}
[[ ! -v CONVOY_SERVICE ]] || route=service

answered() {
  printed "\"ecdsa_verify.$route\": ?$1[,}]"
  printed '"device_faults": ?0[,}]'
}

for name in threads async_jobs; do
  expect 0 env OPENSSL_CONF="$1/convoy.cnf" CONVOY_STATS=stderr "$examples/$name"
  printed '980 accepted, 20 rejected, 0 wrong'
  answered 1000
done

expect 0 env CONVOY_STATS=stderr "$examples/batch"
printed '980 accepted, 20 rejected, 0 wrong'
answered 1000

roadside() {
  expect 0 "$examples/roadside" --rate 1000 --seconds 0.3 --forged 10 "$@"
  printed 'verified +([1-9][0-9]*), of which ([1-9][0-9]*) forged'
  printed "route +$route ${BASH_REMATCH[1]} "
  printed 'latency +p50 [0-9.]+ ms, p99 [0-9.]+ ms'
}

roadside
printed '3200 messages from 320 signers'
roadside --warm-up 0.01 "$here/recording.json" # Its calls must stay out of the count for the route.
printed '3 messages from 2 signers'
printed 'warm-up +0.01 s'

recorded=${CONVOY_VECTORS:-$here/../../../shared/vectors}/v2x/signed_messages.json
if [[ -v CONVOY_VECTORS || -f $recorded ]]; then
  roadside "$recorded"
  printed '1917 messages from 14 signers'
else
  echo 'Skipped the replay of real messages, for lack of the outside vectors.'
fi
