# One program holds all the targets. In other builds it is only listed, for clang-tidy.
file(GLOB fuzz_sources CONFIGURE_DEPENDS *.c)
add_executable(fuzz EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(fuzz PRIVATE gpureap_core)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(GPUREAP_SANITIZE MATCHES fuzzer)
  # Optimising would take longer than the short run does.
  target_compile_options(gpureap_core PRIVATE -O0)
  # Some keys hold addresses, so a map's probes would make the coverage differ between checkouts.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/base/map.c TARGET_DIRECTORY gpureap_core
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()
