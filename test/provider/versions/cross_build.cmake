# Included by test/provider/versions/run just after project(), when it builds for Arm.

# The distribution has GoogleTest's libraries only for this machine, but it also installs their source.
include(FetchContent)
set(BUILD_GMOCK OFF)
FetchContent_Declare(GTest SOURCE_DIR /usr/src/googletest OVERRIDE_FIND_PACKAGE)
