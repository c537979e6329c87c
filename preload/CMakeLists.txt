# What the unit tests reach without CUDA.
add_library(preload_tables STATIC recorder/queues.c recorder/strings.c)
target_include_directories(preload_tables PUBLIC .)

add_library(preload SHARED
  entry.c libraries.c
  device/activity.c device/buffers.c device/callbacks.c device/cards.c device/cupti_library.c
  device/device_clock.c device/tracer.c
  hooks/driver.c hooks/hook.c hooks/runtime.c
  host/interrupts.c host/modules.c host/proc.c host/sampler.c host/snapshot.c host/symbols.c
  host/unwinder.c
  recorder/calls.c recorder/demangle.c recorder/identity.c recorder/notices.c recorder/scribe.c
  recorder/session.c recorder/trace_file.c)
target_link_libraries(preload PRIVATE
  preload_tables trace_writer cuda_headers ${IBERTY_ARCHIVE} Threads::Threads ${CMAKE_DL_LIBS} rt)
# nodelete: threads and a signal handler live in it. now: that handler must not enter the loader.
target_link_options(preload PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,nodelete,-z,now,--as-needed)
set_target_properties(preload PROPERTIES
  OUTPUT_NAME gpufed
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
