#include "core/rsa/cpu/own_stack.h"

#ifdef __x86_64__

// The frame pointer keeps the caller's stack, and lets debuggers and profilers walk back to it.
asm(R"(
  .pushsection .text
  .globl convoy_call_on_stack
  .hidden convoy_call_on_stack
  .type convoy_call_on_stack, @function
convoy_call_on_stack:
  .cfi_startproc
  endbr64
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size convoy_call_on_stack, . - convoy_call_on_stack
  .popsection
)");

#endif
