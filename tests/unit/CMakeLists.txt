find_library(CMOCKA cmocka REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} SYSTEM PRIVATE ${WARPTOP_NVML_INCLUDE})
  target_compile_options(${name} PRIVATE -Wno-unused-parameter)
  target_link_libraries(${name} PRIVATE warptop_core ${CMOCKA})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

target_sources(test_findings PRIVATE job_scene.c)
