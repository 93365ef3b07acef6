# The usual defences against the abuse of a memory fault, for what is shipped.

function(convoy_harden)
  set(options -fstack-protector-strong)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    list(APPEND options -fcf-protection=full)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    list(APPEND options -mbranch-protection=standard)
  endif()
  # Fortifying needs the optimiser, and would hide calls from the sanitizers. A packager's own level stands.
  if(CMAKE_BUILD_TYPE MATCHES "Rel" AND NOT CONVOY_SANITIZE AND NOT CMAKE_CXX_FLAGS MATCHES "_FORTIFY_SOURCE")
    list(APPEND options -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
  endif()
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE ${options})
    target_link_options(${target} PRIVATE LINKER:-z,relro LINKER:-z,now LINKER:-z,noexecstack)
  endforeach()
endfunction()
