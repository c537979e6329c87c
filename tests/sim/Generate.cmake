# Source that the simulator derives from NVIDIA's headers when the build is configured.

function(preprocess out header headers flags)
  set(includes "")
  foreach(target ${headers})
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    list(APPEND includes ${folders})
  endforeach()
  list(TRANSFORM includes PREPEND -I)
  execute_process(
    COMMAND ${CMAKE_C_COMPILER} -E -P ${includes} ${flags} -include ${header} -x c /dev/null
    OUTPUT_VARIABLE text RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Cannot preprocess ${header}")
  endif()
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# Gives every function in the header a weak definition that aborts with its name.
function(generate_unmodelled file header headers pattern)
  preprocess(plain ${header} "${headers}" "")
  preprocess(per_thread ${header} "${headers}" -DCUDA_API_PER_THREAD_DEFAULT_STREAM)
  string(REGEX MATCHALL "[ *\n]${pattern}[A-Za-z0-9_]*[ \n]*\\([^*]" names "${plain}${per_thread}")
  list(TRANSFORM names REPLACE "^.([A-Za-z0-9_]+).*$" "\\1")
  list(APPEND names ${ARGN})
  list(REMOVE_DUPLICATES names)
  list(TRANSFORM names REPLACE "^.+$"
       "__attribute__((weak)) void \\0(void) { sim_unmodelled(__func__)@end@ }\n")
  list(JOIN names "" text)
  set(end ";")
  file(CONFIGURE OUTPUT ${file} CONTENT "#include \"core/api.h\"\n${text}" @ONLY)
endfunction()

function(generate_callback_names file domain)
  string(TOLOWER ${domain} lower)
  preprocess(text cupti_${lower}_cbid.h cuda_headers "")
  string(REGEX MATCHALL "_CBID__*cu[A-Za-z0-9_]+" names "${text}")
  list(TRANSFORM names REPLACE "^_CBID_(.+)$" "NAME(${domain}, \\1)\n")
  list(JOIN names "" text)
  file(CONFIGURE OUTPUT ${file} CONTENT "${text}" @ONLY)
endfunction()
