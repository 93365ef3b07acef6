#!/usr/bin/env bash
# Checks that `openssl speed` times real seals and opens: the engine must have answered as many as it reports.
# Usage: speed_test.sh BUILD_FOLDER
set -euo pipefail

check() {
  local output reported answered
  output=$(OPENSSL_CONF=$build/convoy.cnf CONVOY_BACKEND=none CONVOY_STATS=stderr \
    openssl speed -mr -elapsed -seconds 1 -bytes 4096 -evp "$@" 2>&1)
  reported=$(sed -n 's/^+R:\([0-9]*\):.*/\1/p' <<<"$output")
  answered=$(sed -n 's/.*"estate.cpu": *\([0-9]*\).*/\1/p' <<<"$output")
  echo "$*: $reported reported, $answered answered"
  # Before it times opens, it may seal one message.
  ((reported > 0 && answered >= reported && answered <= reported + 1))
}

build=$1
check ESTATE-TWEAES-128
check SESTATE-TWEAES-128-6 -aead
check ESTATE-TWEGIFT-128 -decrypt
check ESTATE-TWEAES-128 -aead -decrypt
