#!/usr/bin/env bash
# The build's check of carries in PTX accepts whole chains, and refuses each way of breaking one.
#
#   test/gpu/carries/check_test.sh CMAKE CHECK_SCRIPT
set -euo pipefail
cmake=$1 script=$2
ptx=$(mktemp)
trap 'rm -f "$ptx"' EXIT

# Checks a kernel in which these lines come between the first and the last step of a chain.
check() {
  printf '\t%s\n' '.visible .entry planted(.param .u32 count)' '{' 'mad.lo.cc.u32 %r1, %r2, %r3, %r1; madc.hi.cc.u32 %r4, %r2, %r3, %r4;' \
    "$@" 'addc.u32 %r5, %r5, 0;' 'ret;' '}' >"$ptx"
  "$cmake" -DPTX="$ptx" -P "$script" 2>&1
}

refuses() {
  local output
  if output=$(check "$@"); then echo "accepted: $*" && exit 1; fi
  grep -qw planted <<<"$output" || { echo "did not name the kernel: $output" && exit 1; }
}

check
check 'ld.global.u32 %r6, [%rd1+4];' '@%p1 add.s32 %r6, %r6, 1;' '{ .reg .b32 t; }' 'addc.cc.u32 %r7, %r7, %r6;'
check '// bra done; note: only a comment' 'ld.global.L1::evict_last.u32 %r6, [%rd1];'
check 'again:' 'sub.cc.u32 %r1, %r1, 1;' 'subc.u32 %r2, 0, 0;' '@%p1 bra again;' 'add.cc.u32 %r1, %r1, 1;'

refuses "\$L__BB0_1:"
refuses '@%p1 bra done;'
refuses 'bra.uni done;'
refuses 'call.uni (retval0),' 'helper,' '(param0);'
refuses '@%p1 ret;'
refuses '}' '.func (.param .b32 result) planted()' '{'
refuses 'addc.u32 %r6, 0, 0;'
refuses 'sub.cc.u32 %r6, %r6, 1;'
refuses '@!%p1 addc.cc.u32 %r6, %r6, 1;'
refuses 'again:' 'madc.lo.cc.u32 %r1, %r2, %r3, %r1;'
