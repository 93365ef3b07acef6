# shellcheck shell=bash
# Runs an example and checks what it prints.

# expect STATUS COMMAND...: runs the command, and keeps all that it printed in $output.
expect() {
  local wanted=$1 status=0
  shift
  output=$("$@" 2>&1) || status=$?
  [[ $status == "$wanted" ]] || fail "$* exited with $status, not $wanted"
}

# printed PATTERN: leaves the groups of the match in BASH_REMATCH.
printed() {
  [[ $output =~ $1 ]] || fail "nothing matches $1"
}

fail() {
  printf '%s\n%s\n' "$output" "FAILED: $1" >&2
  exit 1
}
