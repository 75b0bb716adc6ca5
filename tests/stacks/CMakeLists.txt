# The tests compile the other files here themselves, with several sets of flags.
add_executable(read_stacks read_stacks.c)
target_link_libraries(read_stacks PRIVATE warptop_core)

# It is preloaded into every program of a job, so it cannot be sanitized.
add_library(yama MODULE yama.c)
set_target_properties(yama PROPERTIES COMPILE_OPTIONS -Wall LINK_OPTIONS "")
