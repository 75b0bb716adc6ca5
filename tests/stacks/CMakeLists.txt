add_executable(read_stacks read_stacks.c)
target_link_libraries(read_stacks PRIVATE warptop_core)

# It is preloaded into every program of a job, so it cannot be sanitized.
add_library(yama MODULE yama.c)
set_target_properties(yama PROPERTIES COMPILE_OPTIONS -Wall LINK_OPTIONS "")

# The tests compile these themselves. This only tells clang-tidy how.
add_library(compiled_by_tests OBJECT EXCLUDE_FROM_ALL job.c libdw_abi.c)
target_link_libraries(compiled_by_tests PRIVATE warptop_core)
