tensord_add_test(tensord_model_files_test SOURCES main.cc helper_test.cc read_archive_test.cc write_archive_test.cc
                 LIBRARIES tensord_core)
