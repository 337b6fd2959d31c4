#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/objects/checkpoint/checkpoint_state.h"
#include "core/objects/checkpoint/encoding.h"
#include "core/objects/checkpoint/saved_graph.h"
#include "tests/core/checkpoint_files.h"
#include "tests/core/fails.h"

namespace tensord::core {
namespace {

using nlohmann::json;
using testing::EndsWith;
using testing::HasSubstr;

Scalar ToScalar(const json& value) {
  if (value.is_string()) return std::stod(value.get<std::string>());
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_unsigned()) return value.get<uint64_t>();
  return value.is_number_integer() ? Scalar(value.get<int64_t>()) : Scalar(value.get<double>());
}

// As the recordings describe a node.
json Describe(const SavedGraph& graph, const NodePaths& paths, int64_t id) {
  const SavedNode& node = graph.nodes[id];
  json result{{"id", id}, {"path", paths.IsReachable(id) ? json(paths.Names(id)) : json()}};
  for (const auto& child : node.children) result["children"].push_back({{"name", child.name}, {"id", child.node}});
  for (const auto& [name, full_name, key] : node.attributes) {
    result["attributes"].push_back({{"name", name}, {"full_name", full_name}, {"checkpoint_key", key}});
  }
  for (const auto& slot : node.slots) {
    result["slots"].push_back({{"variable", slot.variable}, {"name", slot.name}, {"id", slot.node}});
  }
  return result;
}

class CheckpointFormat : public CheckpointFiles {
 protected:
  // Gives how many checkpoints it checked.
  int ExpectAllAsRecorded() {
    int count = 0;
    for (const auto& [name, contents] : files_) {
      if (!name.ends_with(".index")) continue;
      const std::string prefix = name.substr(0, name.rfind('.'));
      SCOPED_TRACE(prefix);
      const json recorded = json::parse(files_.at(prefix + ".json"));
      const auto bundle = Bundle::Reopen(prefix, Open(prefix)->blobs(), resources_);
      EXPECT_EQ(bundle->shard_count(), recorded["num_shards"].get<int64_t>());
      ExpectTensors(*bundle, recorded["tensors"]);
      ExpectObjects(*bundle, recorded["objects"]);
      ++count;
    }
    return count;
  }

  void ExpectTensors(const Bundle& bundle, const json& tensors) {
    EXPECT_EQ(bundle.entries().size(), tensors.size() + (bundle.Find(kObjectGraphKey) == nullptr ? 0 : 1));
    BundleReader reader(bundle, resources_);
    for (const auto& [key, recorded] : tensors.items()) {
      SCOPED_TRACE(key);
      const BundleEntry* entry = bundle.Find(key);
      ASSERT_NE(entry, nullptr);
      EXPECT_EQ(entry->dtype_name, recorded["dtype"].get<std::string>());
      EXPECT_EQ(entry->sizes, recorded["shape"].get<Ints>());
      if (!entry->dtype) {
        EXPECT_THAT(entry->dtype_name, testing::AnyOf("complex64", "complex128"));
        continue;
      }
      if (IsString(*entry->dtype)) {
        const Tensor strings = reader.Read(*entry);
        for (int64_t i = 0; i < strings.count(); ++i) {
          EXPECT_EQ(strings.text(i), recorded["values"].at(i).get<std::string>());
        }
        continue;
      }
      Tensor expected(memory_, *entry->dtype, entry->sizes);
      for (int64_t i = 0; i < expected.count(); ++i) {
        ToScalar(recorded["values"].at(i))
            .Store(expected.dtype(), expected.mutable_data() + i * SizeOf(expected.dtype()));
      }
      EXPECT_EQ(AsText(reader.Read(*entry)), AsText(expected));
    }
  }

  void ExpectObjects(const Bundle& bundle, const json& objects) {
    const SavedGraph graph = ReadSavedGraph(bundle, resources_).value_or(SavedGraph());
    ASSERT_EQ(graph.nodes.size(), objects.size());
    if (objects.is_null()) return;
    const NodePaths paths(graph, resources_);
    for (int64_t id = 0; id < std::ssize(graph.nodes); ++id) {
      EXPECT_EQ(Describe(graph, paths, id), objects[id]);
      for (const auto& attribute : graph.nodes[id].attributes) {
        EXPECT_EQ(AttributeKey(paths.Path(id), attribute.name), attribute.key);
      }
    }
  }

  std::string Print(const std::string& prefix) {
    const auto bundle = Open(prefix);
    return PrintSavedGraph(ReadSavedGraph(*bundle, resources_).value_or(SavedGraph{{{}}}), *bundle, resources_);
  }

  std::string Print(const SavedGraph& graph) {
    Write("graph", [&](BundleWriter& writer) { WriteSavedGraph(graph, writer, resources_); });
    return Print("graph");
  }

  CheckpointState ReadState(std::string_view text) {
    return ReadCheckpointState(*ToBlob(text), "run/checkpoint", resources_);
  }
};

TEST_F(CheckpointFormat, ReadsWhatTensorFlowWrote) {
  Load(kCheckpointFolder);
  EXPECT_EQ(ExpectAllAsRecorded(), 16);
  EXPECT_EQ(memory_.used(), 0);
}

TEST_F(CheckpointFormat, ReadsPublishedModels) {
  const std::filesystem::path folder = "../shared/checkpoints/public";
  if (!exists(folder)) GTEST_SKIP() << folder << " is not there";
  Load(folder);
  EXPECT_EQ(ExpectAllAsRecorded(), 5);
}

TEST_F(CheckpointFormat, WritesTheSameBytesAsTensorFlow) {
  Load(kCheckpointFolder);
  for (const std::string prefix : {"nested", "containers", "escaping", "cycle", "shapes", "slots", "name_based",
                                   "many_variables", "multi_block"}) {
    const auto bundle = Open(prefix);
    std::vector<BundleEntry> entries(bundle->entries().begin(), bundle->entries().end());
    std::ranges::sort(entries, {},
                      [](const BundleEntry& entry) { return std::pair(entry.parts[0].offset, entry.parts[0].bytes); });
    const SavedGraph graph = ReadSavedGraph(*bundle, resources_).value_or(SavedGraph());
    Write("copy", [&](BundleWriter& writer) {
      for (const BundleEntry& entry : entries) {
        if (entry.key == kObjectGraphKey) {
          WriteSavedGraph(graph, writer, resources_);
        } else {
          writer.Add(entry.key, BundleReader(*bundle, resources_).Read(entry));
        }
      }
    });
    EXPECT_TRUE(files_["copy.index"] == files_[prefix + ".index"]) << prefix;
    EXPECT_TRUE(files_[DataFileName("copy", 0, 1)] == files_[DataFileName(prefix, 0, 1)]) << prefix;
  }
}

TEST_F(CheckpointFormat, EveryDTypeAndSizeComesBack) {
  std::map<std::string, Tensor> tensors;
  for (const DType dtype : kAllDTypes) {
    for (const Ints& sizes : {Ints{}, Ints{0, 3}, Ints{3, 100'001}}) {
      Tensor& tensor = tensors[ToString(dtype) + ToString(sizes)] = Tensor(memory_, dtype, sizes);
      for (int64_t i = 0; i < tensor.bytes(); ++i) {
        tensor.mutable_data()[i] = std::byte(i % (dtype == DType::kBool ? 2 : 251));
      }
    }
  }
  const std::string text(300'000, 'x');
  Write("all", [&](BundleWriter& writer) {
    writer.AddString("text", text);
    writer.AddString("nothing", "");
    for (const auto& [key, tensor] : tensors) writer.Add(key, tensor);
  });

  const auto bundle = Open("all");
  BundleReader reader(*bundle, resources_);
  for (const auto& [key, tensor] : tensors) {
    const Tensor read = reader.Read(*bundle->Find(key));
    EXPECT_TRUE(read.dtype() == tensor.dtype() && read.sizes() == tensor.sizes() && AsText(read) == AsText(tensor))
        << key;
  }
  EXPECT_TRUE(AsText(reader.ReadString(*bundle->Find("text"))) == text);
  EXPECT_EQ(reader.ReadString(*bundle->Find("nothing")).bytes(), 0);
  EXPECT_EQ(bundle->Find("tex"), nullptr);
  EXPECT_TRUE(reader.Read(*bundle->Find("text")).text(0) == text);
  EXPECT_TRUE(Fails([&] { reader.ReadString(*bundle->Find("int8()")); }, Code::kInvalidArgument, {"'int8()'"}));
}

TEST_F(CheckpointFormat, RefusesKeysThatCouldNotBeReadBack) {
  Write("keys", [&](BundleWriter& writer) {
    writer.AddString("a", "");
    for (const std::string& key : {std::string("a"), std::string(), std::string("\0a", 2), std::string("\xff")}) {
      EXPECT_TRUE(Fails([&] { writer.AddString(key, "x"); }, Code::kInvalidArgument, {"key"}));
    }
  });
  EXPECT_EQ(Open("keys")->entries().size(), 1);
}

TEST(CheckpointKeys, EscapeNames) {
  SavedGraph graph{.nodes = std::vector<SavedNode>(5)};
  graph.nodes[0].children = {{1, "a.b"}, {3, "opt"}};
  graph.nodes[1].children = {{2, "c/.d"}};
  graph.nodes[3].slots = {{2, "a/b", 4}};
  MemoryBudget memory(1 << 20);
  const Cancellation never;
  const NodePaths paths(graph, {memory, never});
  EXPECT_EQ(AttributeKey(paths.Path(2)), "a..b/c.S..d/.ATTRIBUTES/VARIABLE_VALUE");
  EXPECT_EQ(paths.Path(4), "a..b/c.S..d/.OPTIMIZER_SLOT/opt/a.Sb");
}

TEST(CheckpointKeys, SliceKeysSortAsTheirNumbersDo) {
  using namespace std::string_literals;
  EXPECT_EQ(SliceKey("k", {63, 64}, {-1, 8192}), "\0k\0\1\1\2\xbf\x7f\xc0\x40\xe0\x20\0"s);
  EXPECT_EQ(SliceKey("", {INT64_MAX}, {0}), "\0\0\1\1\1\xff\xc0\x7f\xff\xff\xff\xff\xff\xff\xff\x80"s);
  for (unsigned bit = 0; bit < 63; ++bit) {
    const int64_t number = int64_t{1} << bit;
    EXPECT_LT(SliceKey("k", {number - 1}, {1}), SliceKey("k", {number}, {1})) << number;
  }
}

TEST(CheckpointKeys, AreShownAsValidText) {
  EXPECT_EQ(QuotedName("größe\n"), "'größe\\x0a'");
  EXPECT_EQ(QuotedName("\xc3"), "'\\xc3'");
  EXPECT_EQ(QuotedName(std::string(399, 'a') + "ö"), "'" + std::string(399, 'a') + "...'");
  EXPECT_TRUE(IsUtf8("aö€😀"));
  for (const char* bad : {"\x80", "\xc0\x80", "\xe2\x82", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80"}) {
    EXPECT_FALSE(IsUtf8(bad));
  }
}

TEST_F(CheckpointFormat, PrintsEachObjectOnce) {
  Load(kCheckpointFolder);
  EXPECT_THAT(Print("slots"), HasSubstr("(root)\n  model\n    kernel: float32 ("));
  EXPECT_THAT(Print("slots"), HasSubstr("\n    slot v of model/bias: float32 ("));
  EXPECT_EQ(Print(SavedGraph{{{.children = {{1, "a"}, {2, "v\n"}}},
                              {.children = {{0, "up"}, {1, "self"}, {2, "v"}}, .attributes = {{"JSON", "", "k"}}},
                              {.attributes = {{"VARIABLE_VALUE", "v", "gone"}}}}}),
            "(root)\n"
            "  a\n"
            "    attribute JSON: no value\n"
            "    up -> (root)\n"
            "    self -> a\n"
            "    v -> v\\x0a\n"
            "  v\\x0a: no value\n");
}

TEST_F(CheckpointFormat, PrintsDeepAndWideGraphsInPart) {
  constexpr int64_t kNodes = 100'000;
  SavedGraph chain{std::vector<SavedNode>(kNodes)};
  SavedGraph star{std::vector<SavedNode>(kNodes)};
  for (int64_t id = 1; id < kNodes; ++id) {
    chain.nodes[id - 1].children.push_back({id, "next"});
    star.nodes[0].children.push_back({id, fmt::format("child_number_{}", id)});
  }
  EXPECT_THAT(Print(chain), EndsWith("... cut short; it goes deeper\n"));
  EXPECT_EQ(NodePaths(chain, resources_).Names(kNodes - 1).size(), kNodes - 1);
  EXPECT_THAT(Print(star), EndsWith("... cut short; there are 100000 objects in all\n"));
}

TEST_F(CheckpointFormat, StateFileComesBackAsTensorFlowWroteIt) {
  Load(kCheckpointFolder);
  const CheckpointState state = ReadState(files_["manager/checkpoint"]);
  EXPECT_EQ(state, (CheckpointState{
                       "ckpt-4", {{"ckpt-3", 1798172198.141696}, {"ckpt-4", 1798172198.1575408}}, 1798172197.1094372}));
  EXPECT_EQ(Written([&](BlobWriter& file) { WriteCheckpointState(state, file); }), files_["manager/checkpoint"]);

  const CheckpointState odd{"größe \"1\"", {{"größe \"1\"", 1}}};
  EXPECT_EQ(ReadState(Written([&](BlobWriter& file) { WriteCheckpointState(odd, file); })), odd);
}

TEST_F(CheckpointFormat, StateFileStaysInItsFolder) {
  EXPECT_EQ(ReadState(R"(model_checkpoint_path: "/runs/a/b-2" all_model_checkpoint_paths: ["../b-1", "C:\\a\\b-2"])"),
            (CheckpointState{"b-2", {{"b-1"}, {"b-2"}}}));
  EXPECT_EQ(ReadState(""), CheckpointState());
  EXPECT_TRUE(Fails([&] { ReadState("\n\nmodel: {"); }, Code::kDataLoss, {"'run/checkpoint'", "line 3"}));
  EXPECT_TRUE(Fails([&] { ReadState("model_checkpoint_path: 'a/'"); }, Code::kDataLoss, {"'a/'"}));
}

}  // namespace
}  // namespace tensord::core
