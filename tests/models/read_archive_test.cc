#include <gmock/gmock.h>

#include <map>
#include <random>
#include <vector>

#include "tests/core/fails.h"
#include "tests/models/model_files.h"

namespace tensord::core {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using ReadingModelFiles = ModelFilesTest;

std::vector<double> NumbersOf(const Tensor& tensor) {
  std::vector<double> numbers;
  for (int64_t i = 0; i < tensor.count(); ++i) numbers.push_back(tensor.at(i).ToDouble());
  return numbers;
}

TEST_F(ReadingModelFiles, ReadsEveryModel) {
  int count = 0;
  for (const char* folder : {"tests/data/models", "../shared/models/public"}) {
    if (!std::filesystem::exists(folder)) continue;
    for (const std::filesystem::path& path : std::filesystem::recursive_directory_iterator(folder)) {
      if (path.extension() != ".keras" && path.extension() != ".h5") continue;
      SCOPED_TRACE(path);
      const Archive archive = ReadArchive(ModelFile::Open(path), resources_);
      EXPECT_EQ(archive.format == Archive::Format::kH5, path.extension() == ".h5");
      EXPECT_THAT(archive.keras_version, testing::MatchesRegex("[23]\\..*"));
      EXPECT_THAT(archive.config, HasSubstr("\"class_name\""));
      for (const auto& [group, names] : archive.listed_names) {
        for (const std::string& name : names) {
          const std::string listed = fmt::format("{}/{}", group, name);
          EXPECT_TRUE(archive.datasets.contains(listed) || archive.listed_names.contains(listed)) << listed;
        }
      }
      ++count;
    }
  }
  EXPECT_GE(count, 39);
}

TEST_F(ReadingModelFiles, FindsTheSameWeightsInBothFormats) {
  const Archive modern = Read(Model("trained_adam.keras"));
  const Archive legacy = Read(Model("trained_adam.h5"));
  EXPECT_THAT(legacy.training_config, HasSubstr("optimizer_config"));
  const std::string layer = "model_weights/" + legacy.listed_names.at("model_weights").back();
  const Tensor& kernel = legacy.datasets.at(layer + "/" + legacy.listed_names.at(layer).front());
  ASSERT_EQ(kernel.sizes().size(), 2);
  EXPECT_TRUE(std::ranges::any_of(modern.datasets, [&](const auto& dataset) {
    return dataset.second.sizes() == kernel.sizes() && NumbersOf(dataset.second) == NumbersOf(kernel);
  }));
}

TEST_F(ReadingModelFiles, ReadsEveryDTypeInEitherByteOrder) {
  const Archive archive = Read(OddFile("varied.h5"));
  for (const DType dtype : kAllDTypes) {
    for (const std::string order : {"little/", "big/"}) {
      const bool has_order = dtype != DType::kBool && dtype != DType::kBFloat16;
      const Tensor& tensor = archive.datasets.at((has_order ? order : "") + ToString(dtype));
      EXPECT_EQ(tensor.dtype(), dtype);
      EXPECT_THAT(NumbersOf(tensor), ElementsAre(1, 0, dtype == DType::kBool ? 1 : 100)) << order << Name(dtype);
    }
  }
}

TEST_F(ReadingModelFiles, ReadsUnusualDatasetsAndLists) {
  const Archive archive = Read(OddFile("varied.h5"));
  EXPECT_THAT(archive.datasets.at("scalar").sizes(), IsEmpty());
  EXPECT_THAT(NumbersOf(archive.datasets.at("scalar")), ElementsAre(7));
  EXPECT_THAT(archive.datasets.at("empty").sizes(), ElementsAre(0, 3));
  EXPECT_THAT(archive.datasets.at("null").sizes(), ElementsAre(0));
  EXPECT_THAT(NumbersOf(archive.datasets.at("chunked")), ElementsAre(1, 0, 100));
  EXPECT_FALSE(archive.datasets.contains("words"));
  EXPECT_THAT(archive.listed_names.at("fixed"), ElementsAre("a", "long"));
  EXPECT_THAT(archive.listed_names.at("variable"), ElementsAre("a", "long"));
  EXPECT_THAT(archive.listed_names.at("none"), IsEmpty());
  EXPECT_EQ(archive.listed_names.at("split").size(), 11);
  EXPECT_EQ(archive.listed_names.at("split").back(), "10");
  EXPECT_EQ(archive.keras_version, "");
}

TEST_F(ReadingModelFiles, AcceptsDeflateAFolderAndBackslashes) {
  const Archive archive = Read(OddFile("in_folder.keras"));
  EXPECT_EQ(archive.keras_version, "3.0.0");
  EXPECT_EQ(archive.config, "{}");
  EXPECT_THAT(NumbersOf(archive.datasets.at("layers/dense/vars/0")), ElementsAre(1, 0, 100));
}

TEST_F(ReadingModelFiles, RefusesWhatKerasNeverWrites) {
  const std::map<std::string, std::string_view> reasons{
      {"soft_link.h5", "link"},
      {"external_link.keras", "link"},
      {"external_storage.h5", "external storage"},
      {"virtual.h5", "virtual dataset"},
      {"filter.h5", "filter"},
      {"compound.h5", "unusual type"},
      {"unwritten.h5", "not the data"},
      {"numeric_names.h5", "no text"},
      {"weights_only.h5", "save_weights"},
      {"twins.keras", "two datasets"},
      {"bzip2.keras", "deflate"},
      {"not_hdf5.keras", "not in HDF5"},
      {"no_weights.keras", "no model.weights.h5"},
      {"saved_model.zip", "SavedModel"},
      {"other.zip", "no config.json"},
      {"lying_size.keras", "claims to inflate"},
  };
  for (const auto& refused : reasons) {
    EXPECT_TRUE(Fails([&] { Read(OddFile(refused.first)); }, Code::kInvalidArgument, {refused.second}))
        << refused.first;
  }
  EXPECT_TRUE(Fails([&] { Read(""); }, Code::kInvalidArgument, {"empty"}));
  EXPECT_TRUE(Fails([&] { Read(Model("mlp.json")); }, Code::kInvalidArgument, {"neither"}));
}

TEST_F(ReadingModelFiles, ChecksTheChecksums) {
  std::string bytes = Model("mlp.keras");
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_TRUE(Fails([&] { Read(bytes); }, Code::kInvalidArgument, {"model.weights.h5", "checksum"}));
}

TEST_F(ReadingModelFiles, RefusesTruncatedFiles) {
  for (const std::string& bytes : {Model("mlp.keras"), Model("mlp.h5")}) {
    for (size_t missing = 1; missing < bytes.size(); missing += 1500) {
      EXPECT_TRUE(Fails([&] { Read(bytes.substr(0, bytes.size() - missing)); }, Code::kInvalidArgument, {"truncated"}));
    }
  }
}

TEST_F(ReadingModelFiles, SurvivesFlippedBytes) {
  std::mt19937 random(1);
  for (const std::string& intact : {Model("mlp.h5"), OddFile("varied.h5"), OddFile("in_folder.keras")}) {
    int refused = 0;
    for (int round = 0; round < 100; ++round) {
      std::string bytes = intact;
      for (size_t flips = 0; flips <= bytes.size() / 2000; ++flips) {
        bytes[random() % bytes.size()] = static_cast<char>(random());
      }
      try {
        Read(bytes);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), Code::kInvalidArgument) << error.what();
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);
  }
}

TEST_F(ReadingModelFiles, ChargesForWhatASmallFileSwellsTo) {
  MemoryBudget small(8 << 20);
  for (const std::string& bytes : {OddFile("bomb.keras"), OddFile("aliases.keras")}) {
    EXPECT_TRUE(Fails([&] { Read(bytes, {small, never_}); }, Code::kResourceExhausted, {}));
    EXPECT_EQ(small.used(), 0);
    EXPECT_FALSE(Read(bytes).datasets.empty());
  }
}

TEST_F(ReadingModelFiles, ChargesForTheConfigWhileItIsHeld) {
  Archive archive = Read(Model("transformer.keras"));
  archive.datasets.clear();
  EXPECT_GT(memory_.used(), std::ssize(archive.config));
}

TEST_F(ReadingModelFiles, ChargesForAnUpload) {
  MemoryBudget small(10);
  ModelFile file(small);
  file.Append("12345678");
  EXPECT_TRUE(Fails([&] { file.Append("9ab"); }, Code::kResourceExhausted, {}));
  EXPECT_EQ(file.size(), 8);
}

TEST_F(ReadingModelFiles, OpensOnlyRegularFiles) {
  EXPECT_TRUE(Fails([] { ModelFile::Open("tests/data/none.keras"); }, Code::kNotFound, {"none.keras"}));
  EXPECT_TRUE(Fails([] { ModelFile::Open("tests/data"); }, Code::kFailedPrecondition, {"regular"}));
}

}  // namespace
}  // namespace tensord::core
