# For `make check-gpu`. They need nothing that the program itself does not.
add_executable(gpu_load load.c)
target_link_libraries(gpu_load PRIVATE ${CMAKE_DL_LIBS})

add_executable(gpu_latencies latencies.c)
target_link_libraries(gpu_latencies PRIVATE warptop_core)

if(NOT WARPTOP_NVML_INCLUDE)
  set_target_properties(gpu_load gpu_latencies PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
