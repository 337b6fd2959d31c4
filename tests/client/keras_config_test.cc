#include "tensord/keras_config.h"

#include <cmath>
#include <cstdint>
#include <limits>

#include "tests/client/matchers.h"
#include "tests/support/constants.h"

namespace tensord {
namespace {

std::string TextOf(const KerasConfig& config) { return config.json(); }

TEST(KerasConfig, BracesBecomeJson) {
  EXPECT_EQ(TextOf({}), "{}");
  EXPECT_EQ(TextOf({{"activation", "relu"}}), R"({"activation": "relu"})");
  EXPECT_EQ(TextOf({{"padding", "same"}, {"name", "c"}}), R"({"padding": "same", "name": "c"})");
  EXPECT_EQ(TextOf({{"axis", 0}, {"center", false}, {"seed", kNone}, {"dtype", DType::kFloat16}}),
            R"({"axis": 0, "center": false, "seed": null, "dtype": "float16"})");
  EXPECT_EQ(TextOf({{"a", {3}}, {"b", {{1, 2}, {0, kNone}}}, {"c", std::vector<std::int64_t>{-1, 4}}, {"d", {}}}),
            R"({"a": [3], "b": [[1, 2], [0, null]], "c": [-1, 4], "d": []})");
  EXPECT_EQ(TextOf({{"layer", KerasObject("GRU", {{"units", 4}})}, {"more", KerasConfig{{"x", 1}}}}),
            R"({"layer": {"class_name": "GRU", "config": {"units": 4}}, "more": {"x": 1}})");
  EXPECT_ERROR(TextOf({{"units", 1}, {"units", 2}}), INVALID_ARGUMENT, "'units' is in the config twice");
}

TEST(KerasConfig, TextIsKeptAsItIs) {
  EXPECT_EQ(TextOf(R"({"units":8})"), R"({"units":8})");
  EXPECT_EQ(TextOf(""), "{}");
}

TEST(KerasConfig, NumbersAndStringsAreWrittenAsPythonReadsThem) {
  EXPECT_EQ(ConfigValue({1.0, 0.1, 1e-7, 1e300, kInfinity, -kInfinity, std::nan("")}).json(),
            "[1.0, 0.1, 1e-07, 1e+300, Infinity, -Infinity, NaN]");
  EXPECT_EQ(ConfigValue(std::numeric_limits<std::uint64_t>::max()).json(), "18446744073709551615");
  EXPECT_EQ(ConfigValue("a\"b\\c\né").json(), R"("a\"b\\c\u000aé")");
}

}  // namespace
}  // namespace tensord
