add_executable(tensord_worker EXCLUDE_FROM_ALL loaded_model.cc worker.cc)
target_link_libraries(tensord_worker PRIVATE tensord_server tensord::client)

add_executable(tensord_peaks EXCLUDE_FROM_ALL peaks.cc)
target_compile_options(tensord_peaks PRIVATE -O3 -march=native -ffp-contract=fast)
target_link_libraries(tensord_peaks PRIVATE fmt::fmt)
