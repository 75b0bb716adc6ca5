# Against an installed warptop: cmake -S examples/c -B out && cmake --build out
cmake_minimum_required(VERSION 3.18)
project(list_gpus LANGUAGES C)
find_package(warptop 0.1 REQUIRED)

add_executable(list_gpus list_gpus.c)
target_link_libraries(list_gpus PRIVATE warptop::warptop)

add_executable(list_gpus_static list_gpus.c)
target_link_libraries(list_gpus_static PRIVATE warptop::static)
