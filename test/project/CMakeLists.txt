convoy_pytest(project FILES test_layout.py test_manual.py test_skips.py)
if(CMAKE_BUILD_TYPE MATCHES "Rel")
  convoy_pytest(hardening FILES test_hardening.py)
endif()
