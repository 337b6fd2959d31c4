// The checkpoints that TensorFlow wrote, against what TensorFlow reads from them and says of restoring them.

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/object_api.h"

namespace tensord::testing {
namespace {

namespace fs = std::filesystem;
using OrderedJson = nlohmann::ordered_json;
using ::testing::UnorderedElementsAreArray;

OrderedJson ReadJson(const fs::path& file) { return OrderedJson::parse(ContentsOf(file)); }

bool IsSupported(const OrderedJson& tensor) {
  const std::string dtype = tensor["dtype"];
  return !dtype.starts_with("complex");
}

void ExpectElement(const v1::Tensor& value, int i, const OrderedJson& recorded) {
  if (!value.string_values().empty()) {
    EXPECT_EQ(value.string_values(i), recorded.get<std::string>());
  } else if (!value.values().empty()) {
    double expected = recorded.is_string() ? std::stod(recorded.get<std::string>()) : recorded.get<double>();
    if (value.dtype() != "float64") expected = static_cast<float>(expected);
    EXPECT_THAT(value.values(i), ::testing::NanSensitiveDoubleEq(expected));
    EXPECT_TRUE(std::isnan(expected) || std::signbit(value.values(i)) == std::signbit(expected));
  } else if (!value.uint_values().empty()) {
    EXPECT_EQ(value.uint_values(i), recorded.get<uint64_t>());
  } else {
    EXPECT_EQ(value.int_values(i), recorded.is_boolean() ? int64_t{recorded.get<bool>()} : recorded.get<int64_t>());
  }
}

void ExpectValue(const v1::Tensor& value, const OrderedJson& recorded) {
  EXPECT_EQ(value.dtype(), recorded["dtype"].get<std::string>());
  EXPECT_THAT(value.shape(), ::testing::ElementsAreArray(recorded["shape"].get<std::vector<int64_t>>()));
  const int count =
      value.values_size() + value.int_values_size() + value.uint_values_size() + value.string_values_size();
  ASSERT_EQ(count, recorded["values"].size());
  for (int i = 0; i < count; ++i) ExpectElement(value, i, recorded["values"][i]);
}

// An expression for the variable of each key, in what was built as `root`.
std::map<std::string, std::string> Expressions(const OrderedJson& recorded, const std::string& root) {
  std::map<std::string, std::string> by_key;
  const OrderedJson& objects = recorded["objects"];
  if (objects.is_null()) {
    for (const auto& [key, tensor] : recorded["tensors"].items()) {
      by_key[key] = root + "[" + OrderedJson(key).dump() + "]";
    }
    return by_key;
  }
  std::map<int, std::string> by_id;
  for (const OrderedJson& object : objects) {
    if (object["path"].is_null()) continue;
    std::string& expression = by_id[object["id"]] = root;
    for (const OrderedJson& name : object["path"]) expression += "[" + name.dump() + "]";
  }
  for (const OrderedJson& object : objects) {
    for (const OrderedJson& slot : object.value("slots", OrderedJson::array())) {
      by_id[slot["id"]] = by_id[object["id"]] + "[" + by_id[slot["variable"]] + ", " + slot["name"].dump() + "]";
    }
    for (const OrderedJson& attribute : object.value("attributes", OrderedJson::array())) {
      by_key[attribute["checkpoint_key"]] = by_id[object["id"]];
    }
  }
  return by_key;
}

class RecordedCheckpoints : public ObjectServerTest {
 protected:
  // Gives the number of keys that were skipped.
  int64_t RestoreAndCompare(const std::string& prefix, const OrderedJson& recorded) {
    const auto restored =
        objects_.restore_checkpoint("root: 'm' require: LOAD_ASSERTION_CONSUMED prefix: '" + prefix + "'");
    EXPECT_TRUE(restored.created());
    std::vector<std::string> supported;
    for (const auto& [key, expression] : Expressions(recorded, "m")) {
      SCOPED_TRACE(key);
      if (!IsSupported(recorded["tensors"][key])) continue;
      supported.push_back(key);
      ExpectValue(api_.Value(expression), recorded["tensors"][key]);
    }
    EXPECT_THAT(restored.status().restored(), ::testing::ElementsAreArray(supported));
    return restored.status().skipped_count();
  }

  std::string Description(const std::string& prefix) const {
    const std::string request = "prefix: '" + prefix + "'";
    v1::ObjectMetadataResponse metadata = objects_.object_metadata(request + " entries_only: true");
    if (!metadata.name_based()) metadata = objects_.object_metadata(request);
    metadata.clear_lines();
    return metadata.DebugString();
  }

  void RoundTrip(const fs::path& prefix) {
    SCOPED_TRACE(prefix);
    const OrderedJson recorded = ReadJson(fs::path(prefix) += ".json");
    objects_.PutCheckpoint(prefix, "theirs");
    const int64_t skipped = RestoreAndCompare("theirs", recorded);
    EXPECT_EQ(skipped, std::ranges::count_if(recorded["tensors"], std::not_fn(IsSupported)));

    const bool name_based = recorded["objects"].is_null();
    const std::string save = std::string("root: 'm' prefix: 'ours'") + (name_based ? " name_based: true" : "");
    if (skipped == 0) {
      objects_.save_checkpoint(save);
      EXPECT_EQ(Description("ours"), Description("theirs"));
    } else {
      EXPECT_THAT(objects_.save_checkpoint.Try(save), FailsWith(grpc::FAILED_PRECONDITION, {"drop_unsupported"}));
      objects_.save_checkpoint(save + " drop_unsupported: true");
    }
    api_.release("names: 'm'");
    EXPECT_EQ(RestoreAndCompare("ours", recorded), 0);
    ExpectNothingLeaks(server_);
  }

  int RoundTripAll(const fs::path& folder) {
    int count = 0;
    for (const auto& file : fs::recursive_directory_iterator(folder)) {
      if (file.path().extension() != ".index") continue;
      RoundTrip(fs::path(file.path()).replace_extension());
      ++count;
    }
    return count;
  }

  void CheckVerdict(const OrderedJson& verdict) {
    SCOPED_TRACE(verdict["case"].get<std::string>());
    objects_.Object("m");
    for (const auto& [path, shape] : verdict["live"].items()) {
      objects_.Variable("m/" + path, "variable_name: '" + path + "' initial { initializer: 'Constant(-7)' } shape: " +
                                         shape.dump() + (shape.empty() ? " dtype: 'int64'" : ""));
    }
    std::string request = "root: 'm' keep_status_as: 'status'";
    if (!verdict["checkpoint"].is_null()) {
      objects_.PutCheckpoint(kCheckpoints / verdict["checkpoint"].get<std::string>(), "ckpt");
      request += " prefix: 'ckpt'";
    }
    if (verdict.contains("restore_fails")) {
      EXPECT_THAT(objects_.restore_checkpoint.Try(request), FailsWith(grpc::INVALID_ARGUMENT, {"ckpt.index"}));
      return;
    }
    if (!verdict["checkpoint"].is_null() && !verdict["live"].empty() && verdict["restored"].empty()) {
      // TensorFlow lets this pass.
      EXPECT_THAT(objects_.restore_checkpoint.Try(request), FailsWith(grpc::FAILED_PRECONDITION, {"matches none"}));
      return;
    }
    const v1::LoadStatus status = objects_.restore_checkpoint(request).status();
    EXPECT_THAT(Changed(verdict["live"]),
                UnorderedElementsAreArray(verdict["restored"].get<std::vector<std::string>>()));
    const auto expect = [&](const char* name, bool reported, const std::string& assertion) {
      EXPECT_EQ(reported, verdict[name].get<bool>()) << name;
      EXPECT_EQ(objects_.assert_load.Try("status: 'status' assertion: LOAD_ASSERTION_" + assertion).code,
                verdict[name] ? grpc::OK : grpc::FAILED_PRECONDITION);
    };
    expect("assert_consumed", status.consumed(), "CONSUMED");
    expect("assert_existing_objects_matched", status.existing_objects_matched(), "EXISTING_OBJECTS_MATCHED");
    expect("assert_nontrivial_match", status.nontrivial_match(), "NONTRIVIAL_MATCH");
  }

  std::vector<std::string> Changed(const OrderedJson& live) const {
    std::vector<std::string> changed;
    for (const auto& [path, shape] : live.items()) {
      std::string expression = "m['";
      for (const char c : path) expression += c == '/' ? "']['" : std::string(1, c);
      if (api_.Value("any(" + expression + "'] != -7)").int_values(0) != 0) changed.push_back(path);
    }
    return changed;
  }
};

TEST_F(RecordedCheckpoints, RestoreToTheirValuesAndSaveToTheSameGraph) { EXPECT_EQ(RoundTripAll(kCheckpoints), 16); }

TEST_F(RecordedCheckpoints, SoDoThoseOfTensorFlowServing) {
  const fs::path folder = "../shared/checkpoints/public";
  if (!fs::exists(folder)) GTEST_SKIP() << folder << " is not there";
  EXPECT_EQ(RoundTripAll(folder), 5);
}

TEST_F(RecordedCheckpoints, EveryVerdictMatches) {
  const OrderedJson verdicts = ReadJson(kCheckpoints / "load_status.json");
  ASSERT_EQ(verdicts.size(), 13);
  for (const OrderedJson& verdict : verdicts) {
    CheckVerdict(verdict);
    ExpectNothingLeaks(server_);
  }
}

}  // namespace
}  // namespace tensord::testing
