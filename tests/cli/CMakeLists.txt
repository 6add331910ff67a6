# Programs for the end-to-end tests to measure.
add_executable(cli_holder holder.c)
add_executable(cli_gbench_program gbench_program.cpp)
target_link_libraries(cli_gbench_program PRIVATE benchmark::benchmark)
target_compile_options(cli_holder PRIVATE -g)
