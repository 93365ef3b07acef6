# Fails unless each carry in a PTX file is consumed in the basic block that made it. The compiler cannot see the carry
# flag that inline assembly sets (gpu/kernels/limb.h), so nothing else stops it from putting a branch inside a chain.
#
#   cmake -DPTX=FILE -P check_carries.cmake

# Statements become a list, so the characters that CMake's lists treat specially go first.
file(READ ${PTX} text)
string(REGEX REPLACE "//[^\n]*" "" text "${text}")
string(REGEX REPLACE "[][;{}\t]" " " text "${text}")
set(carrying "(add|sub|mad)(c\\.[.a-z0-9]+|[.a-z]*\\.cc\\.[a-z0-9]+)")
set(function "\\.(entry|func) +(\\([^)]*\\) *)?[A-Za-z0-9_$]+")
set(boundary "(bra|brx|call|ret|exit)[. ]|[A-Za-z0-9_$]+ *:[^:]")
string(REGEX MATCHALL "[ \n](${function}|(@!?[%A-Za-z0-9_]+ +)?${carrying}|${boundary})" steps "${text}")

set(flag none)  # What made the carry that the flag holds: add, sub or none.
foreach(step IN LISTS steps)
  if(step MATCHES "^.(add|sub|mad)(c?)\\.[.a-z0-9]+$")
    string(REPLACE mad add kind ${CMAKE_MATCH_1})
    if(CMAKE_MATCH_2 AND NOT flag STREQUAL kind)
      string(STRIP "${step}" step)
      message(FATAL_ERROR "${PTX}: ${step} in ${name} takes a carry that its chain did not make in the same basic block")
    endif()
    set(flag none)
    if(step MATCHES "\\.cc\\.")
      set(flag ${kind})
    endif()
  elseif(step MATCHES "^.@")
    message(FATAL_ERROR "${PTX}: a predicate can skip a step of a carry chain in ${name}")
  else()
    set(flag none)
    if(step MATCHES "^.\\.(entry|func).*[ )]([^ )]+)$")
      set(name ${CMAKE_MATCH_2})
    endif()
  endif()
endforeach()
