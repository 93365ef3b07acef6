#!/usr/bin/env bash
# roadside says what is wrong with its input, fails on a wrong verdict, and ends on time. Takes the build folder.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=test/examples/expect.sh
source "$here/expect.sh"
roadside=$1/examples/roadside
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# edited SED_SCRIPT STATUS PATTERN: replays the sample after that edit.
edited() {
  sed -E "$1" "$here/recording.json" >"$scratch/edited.json"
  expect "$2" "$roadside" --seconds 0.05 --forged 0 "$scratch/edited.json"
  printed "$3"
}

edited 's/"tbsData": "02/"tbsData": "ff/' 1 'wrong verdict was on message 2 of signer 1: the signature is not valid'
edited 's/"publicKey": "0./"publicKey": "09/' 1 'the key cannot be used'
edited 's/"r": "../"r": "/' 2 '"r" of message 1 of signer 1 must be 32 bytes, not 31'
edited 's/"s": "./"s": "x/' 2 '"s" of message 1 of signer 1 must be a string of hex digits'
edited 's/"certificate"/"cert"/' 2 'signer 1 has no "certificate"'
edited '4q' 2 'parse error at line 5'
edited '1!d; s/.*/{}/' 2 'the top level must be a list'
edited '1!d; s/.*/[]/' 2 'it has no messages'
edited '1s/.*/[[[[[[[[[[[[[[[[[[[[/' 2 'nested too deeply'

expect 2 "$roadside" "$scratch/absent.json"
printed 'absent.json: No such file'
truncate --size 65M "$scratch/huge.json"
expect 2 "$roadside" "$scratch/huge.json"
printed 'larger than 64 MiB'

for rate in 0 nan fast; do
  expect 2 "$roadside" --rate $rate
  printed '--rate'
done
expect 2 env CONVOY_BACKEND=quantum "$roadside" --vehicles 1
printed 'backend|BACKEND'

# No processor verifies five million a second, so what is a second old must be dropped for the run to end.
expect 0 "$roadside" --vehicles 1 --rate 5e6 --seconds 0.1
printed 'dropped +[1-9]'
