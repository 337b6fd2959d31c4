#include <gtest/gtest.h>

#include "core/models/files/archive.h"

int main(int argc, char** argv) {
  tensord::core::RunModelFileHelperIfAsked(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
