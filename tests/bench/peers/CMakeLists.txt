add_executable(tensord_worker EXCLUDE_FROM_ALL loaded_model.cc worker.cc)
target_link_libraries(tensord_worker PRIVATE tensord_server tensord::client)
