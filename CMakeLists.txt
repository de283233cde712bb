cmake_minimum_required(VERSION 3.21)
project(gpureap VERSION 0.1.0 LANGUAGES C)

option(GPUREAP_WERROR "Treat warnings as errors" OFF)
option(GPUREAP_TESTS "Build the unit tests, which need cmocka" OFF)
set(GPUREAP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Invariants are asserted in every kind of build.
add_compile_options(-UNDEBUG -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -fstack-protector-strong -fno-math-errno)
add_compile_definitions(_GNU_SOURCE ZLIB_CONST GPUREAP_VERSION="${PROJECT_VERSION}")
if(GPUREAP_WERROR)
  add_compile_options(-Werror)
endif()
if(GPUREAP_SANITIZE)
  add_compile_options(-fsanitize=${GPUREAP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                      -O1 -g1 -fno-pie)
  # Relocating the sanitizers' tables would be a quarter of each start, and tests make thousands.
  add_link_options(-fsanitize=${GPUREAP_SANITIZE} -no-pie)
elseif(CMAKE_BUILD_TYPE STREQUAL "Release")
  # The judge's rules are small files, called for every slot.
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET expat libcurl>=7.77 libpcre2-8 libzstd snappy yajl yaml-0.1 zlib
                  gnutls libmicrohttpd libsodium libpq libxxhash sqlite3)

# Each becomes an array, named as the file is but with an underscore: report_css.
file(GLOB texts CONFIGURE_DEPENDS web/*.css src/*/*.sql src/*/*.lua src/*/*.sh docs/openapi.json)
foreach(file ${texts})
  get_filename_component(name ${file} NAME)
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${file} -DOUTPUT=${name}.c
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${file} cmake/embed.cmake)
  list(APPEND embedded ${PROJECT_BINARY_DIR}/${name}.c)
endforeach()

# The dashboard, with the distribution's chart library.
find_file(GPUREAP_DYGRAPHS dygraph.min.js PATHS /usr/share /usr/local/share
          PATH_SUFFIXES javascript/dygraphs javascript/dygraphs/dist DOC "dygraphs 2's dygraph.min.js")
if(NOT GPUREAP_DYGRAPHS)
  message(FATAL_ERROR "dygraphs 2 is needed: install libjs-dygraphs, or give "
                      "-DGPUREAP_DYGRAPHS=PATH/dygraph.min.js")
endif()
file(GLOB app CONFIGURE_DEPENDS web/app/*.css web/app/*.html web/app/*.js web/app/*.svg)
list(APPEND app ${GPUREAP_DYGRAPHS})
list(JOIN app "," app_inputs)
add_custom_command(
  OUTPUT app_files.c
  COMMAND ${CMAKE_COMMAND} -DINPUTS=${app_inputs} -DOUTPUT=app_files.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_app.cmake
  DEPENDS ${app} cmake/embed_app.cmake VERBATIM)
list(APPEND embedded ${PROJECT_BINARY_DIR}/app_files.c)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
list(FILTER sources EXCLUDE REGEX "/src/cli/main\\.c$")
add_library(gpureap_core STATIC ${sources} ${embedded})
target_include_directories(gpureap_core PUBLIC src)
target_link_libraries(gpureap_core PUBLIC PkgConfig::LIBS Threads::Threads m ${CMAKE_DL_LIBS})

add_executable(gpureap src/cli/main.c)
target_link_libraries(gpureap PRIVATE gpureap_core)

include(GNUInstallDirs)
install(TARGETS gpureap)
install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs)
install(DIRECTORY deploy/ DESTINATION ${CMAKE_INSTALL_DATADIR}/gpureap USE_SOURCE_PERMISSIONS)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(GPUREAP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_executable(make_csv bench/make_csv.c)
  target_include_directories(make_csv PRIVATE src)
endif()
add_subdirectory(tests/fuzz)
add_executable(simulated_server EXCLUDE_FROM_ALL bench/simulated_server.c)
target_link_libraries(simulated_server PRIVATE gpureap_core)
add_executable(sender EXCLUDE_FROM_ALL bench/sender.c)
target_link_libraries(sender PRIVATE gpureap_core)

file(GLOB accuracy_sources CONFIGURE_DEPENDS bench/accuracy*.c)
add_executable(accuracy ${accuracy_sources})
target_link_libraries(accuracy PRIVATE gpureap_core)
if(NOT GPUREAP_TESTS)
  set_target_properties(accuracy PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
