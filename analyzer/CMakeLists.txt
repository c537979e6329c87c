add_library(analyzer STATIC
  analysis/analyse.c analysis/call_index.c analysis/distribution.c analysis/explain.c
  analysis/findings.c analysis/host.c analysis/judge.c analysis/ledger.c analysis/spans.c
  analysis/statistics.c analysis/sweep.c analysis/window.c
  import/decimal.c import/import.c import/input.c import/kineto.c import/kineto_json.c
  import/pftrace.c import/vocabulary.c
  report/json.c report/sentences.c report/text.c report/units.c
  timeline/store.c timeline/timeline.c)
target_include_directories(analyzer PUBLIC .)
target_link_libraries(analyzer PUBLIC trace_reader PkgConfig::GLIB PRIVATE PkgConfig::YAJL m)

add_executable(gpufed
  cli/analyze.c cli/child.c cli/commands.c cli/doctor.c cli/launch.c cli/main.c cli/probe.c
  cli/run.c cli/sentinel.c cli/trial.c cli/witness.c)
target_compile_definitions(gpufed PRIVATE GPUFED_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpufed PRIVATE analyzer ${CMAKE_DL_LIBS})
set_target_properties(gpufed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
