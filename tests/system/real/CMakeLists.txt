add_executable(cupti_reader cupti_reader.c)
target_include_directories(cupti_reader PRIVATE ../jobs)
target_link_libraries(cupti_reader PRIVATE preload_core)

# The tests compile it against each release. Here it checks the structs that the recorder uses.
add_library(cupti_records OBJECT cupti_records.c)
target_link_libraries(cupti_records PRIVATE cuda_headers)
file(GENERATE OUTPUT cuda_includes CONTENT
  "-isystem$<JOIN:$<TARGET_PROPERTY:cuda_headers,INTERFACE_INCLUDE_DIRECTORIES>,\n-isystem>\n")
