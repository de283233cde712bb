pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Optimising the whole library anew for each test program would take most of the build's time.
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  target_compile_options(gpureap_core PRIVATE -ffat-lto-objects)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
  add_link_options(-fno-lto)
endif()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE gpureap_core PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_sources(test_peers PRIVATE ../bench/accuracy_peers.c)
target_include_directories(test_peers PRIVATE ../bench)

foreach(name windows slurm_act kube_act list_settings)
  add_executable(${name} tools/${name}.c)
  target_link_libraries(${name} PRIVATE gpureap_core)
endforeach()
target_link_options(list_settings PRIVATE LINKER:--wrap=keys_read)
set_target_properties(kube_act PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Each is in a folder of its own, for LD_LIBRARY_PATH.
foreach(name nvml nvml_old)
  add_library(${name} MODULE tools/nvml_double.c)
  target_include_directories(${name} PRIVATE ../src)
  target_link_libraries(${name} PRIVATE Threads::Threads)
  target_compile_options(${name} PRIVATE -fPIC -fno-sanitize=all)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${name})
  get_target_property(options ${name} LINK_OPTIONS)
  if(options)
    list(FILTER options EXCLUDE REGEX "^-no-pie$|^-fsanitize")
    set_target_properties(${name} PROPERTIES LINK_OPTIONS "${options}")
  endif()
endforeach()
target_compile_definitions(nvml_old PRIVATE OLD_DRIVER)

add_test(NAME accuracy COMMAND accuracy --seeds 1-6 --misses --most-healthy-zombies 0
                               --least-found 93)

function(add_binary_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT GPUREAP=$<TARGET_FILE:gpureap>
                       SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.scenario)
foreach(file ${scenarios})
  get_filename_component(name ${file} NAME)
  add_binary_test(${name} scenario.py ${file})
endforeach()

file(GLOB binary_tests CONFIGURE_DEPENDS test_*.py)
foreach(file ${binary_tests})
  get_filename_component(name ${file} NAME)
  add_binary_test(${name} ${file})
endforeach()
set_property(TEST test_accuracy.py test_windows.py APPEND PROPERTY
             ENVIRONMENT ACCURACY=$<TARGET_FILE:accuracy>)

# The longest start first, so that no core waits for them at the end.
set_tests_properties(test_ladder test_serve_ladder.py test_serve_sources.py test_serve_writes.py
                     test_serve_kills.py test_serve_suspension.py test_windows.py test_agent.py
                     test_gpu_check.py test_serve_agents.py test_top_and_record.py PROPERTIES COST 100)
