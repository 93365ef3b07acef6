# Installs into any prefix, and packs a .deb. Nothing here touches the system's openssl.cnf.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(templates ${CMAKE_CURRENT_LIST_DIR}/install)
set(made ${PROJECT_BINARY_DIR}/install)

# The command, pkg-config and CMake all find the rest by relative paths, so the tree can be moved.
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# To leave room for another run path, CMake would pad the build's with empty entries, and each of those means the current
# folder. So both files are linked with a final one, and the command's is made long enough to be replaced.
string(LENGTH ${lib_from_bin} room)
string(REPEAT /. ${room} room)
set_target_properties(convoy convoy_command PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(convoy_command PROPERTIES INSTALL_RPATH $ORIGIN${room})
file(RELATIVE_PATH snippet_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/convoy/convoy.cnf)
target_compile_definitions(convoy_command PRIVATE CONVOY_SNIPPET_FROM_COMMAND="${snippet_from_bin}")
install(TARGETS convoy_command)
install(CODE "
  get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}/\" ABSOLUTE)
  get_filename_component(command [[${CMAKE_INSTALL_BINDIR}/convoy]] ABSOLUTE BASE_DIR \"\${prefix}\")
  file(RPATH_CHANGE FILE \"\$ENV{DESTDIR}\${command}\" OLD_RPATH [[$ORIGIN${room}]] NEW_RPATH [[$ORIGIN/${lib_from_bin}]])")
install(TARGETS convoy EXPORT ConvoyTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/convoy TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/convoy RENAME copyright)
if(CONVOY_HAS_CRYPTO_MB)  # Intel's code is linked into the command.
  file(GLOB intel_licence ${CONVOY_DEPS}/venv/lib/python3*/site-packages/ipp_crypto_static-*/LICENSE.txt)
  install(FILES ${intel_licence} DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/convoy/crypto_mb)
endif()
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/convoy)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/convoy PATTERN CMakeLists.txt EXCLUDE
        PATTERN __pycache__ EXCLUDE)
configure_file(${templates}/manual.cmake.in ${made}/manual.cmake @ONLY)
install(SCRIPT ${made}/manual.cmake)
configure_file(${templates}/man_pages.cmake.in ${made}/man_pages.cmake @ONLY)
install(SCRIPT ${made}/man_pages.cmake)
install(FILES ${templates}/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME convoy)

configure_file(${templates}/convoy.pc.in ${made}/convoy.pc @ONLY)
install(FILES ${made}/convoy.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

write_basic_package_version_file(${made}/ConvoyConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(${templates}/ConvoyConfig.cmake.in ${made}/ConvoyConfig.cmake @ONLY)
install(EXPORT ConvoyTargets NAMESPACE Convoy:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Convoy)
install(FILES ${made}/ConvoyConfig.cmake ${made}/ConvoyConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Convoy)

# Nothing enables the service: that is the operator's choice.
install(FILES ${templates}/convoy.socket DESTINATION lib/systemd/system)
install(FILES ${templates}/sysusers.conf DESTINATION lib/sysusers.d RENAME convoy.conf)
configure_file(${templates}/service.cmake.in ${made}/service.cmake @ONLY)
install(SCRIPT ${made}/service.cmake)

configure_file(${templates}/module.cmake.in ${made}/module.cmake @ONLY)
install(SCRIPT ${made}/module.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME convoy)
set(CPACK_PACKAGE_CONTACT "The Convoy authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "Convoy computes ECDSA P-256, RSA and ESTATE with the processor's vector
instructions, or on a GPU through CUDA or OpenCL.
It stays off until OpenSSL's configuration names it: see `convoy doctor`.")
set(CPACK_SET_DESTDIR ON)  # So that the snippet names the module's final path.
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openssl, libssl-dev, ocl-icd-libopencl1")
include(CPack)
