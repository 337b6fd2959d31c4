#include "core/models/files/upgrade_weights.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/models/files/upgrade.h"
#include "core/models/identifier.h"
#include "core/models/network/network.h"

namespace tensord::core {
namespace {

// The elements that CuDNN has in a gate's columns are, row by row, those of the gate's transposed matrix.
Tensor FromCuDnnKernel(const Tensor& stored, int64_t units, MemoryBudget& memory) {
  const int64_t rows = stored.sizes()[0];
  const int64_t width = stored.sizes()[1];
  const int64_t bytes = SizeOf(stored.dtype());
  Tensor kernel(memory, stored.dtype(), stored.sizes());
  for (int64_t place = 0; place < kernel.count(); ++place) {
    const int64_t unit = place % units;
    const int64_t in_gate = unit * rows + place / width;
    const int64_t source = in_gate / units * width + (place % width - unit) + in_gate % units;
    std::memcpy(kernel.mutable_data() + place * bytes, stored.data() + source * bytes, bytes);
  }
  return kernel;
}

Tensor SumOfHalves(const Tensor& both, MemoryBudget& memory) {
  Tensor sum(memory, both.dtype(), {both.count() / 2});
  for (int64_t i = 0; i < sum.count(); ++i) {
    Scalar(both.at(i).ToDouble() + both.at(i + sum.count()).ToDouble())
        .Store(sum.dtype(), sum.mutable_data() + i * SizeOf(sum.dtype()));
  }
  return sum;
}

// As in Keras, they are known by their bias, which is a vector with one half for each kernel.
void ConvertIfFromCuDnn(Tensor& kernel, Tensor& recurrent, Tensor& bias, MemoryBudget& memory) {
  if (kernel.sizes().size() != 2 || recurrent.sizes().size() != 2 || recurrent.count() == 0) return;
  const int64_t units = recurrent.sizes()[0];
  const int64_t width = recurrent.sizes()[1];
  const bool is_lstm = width == 4 * units;
  if ((!is_lstm && width != 3 * units) || kernel.sizes()[1] != width) return;
  if (bias.sizes() != Ints{2 * width} || !IsFloat(bias.dtype())) return;
  kernel = FromCuDnnKernel(kernel, units, memory);
  recurrent = FromCuDnnKernel(recurrent, units, memory);
  bias = is_lstm ? SumOfHalves(bias, memory) : bias.Reshaped({2, width});
}

void ConvertCuDnnWeights(Archive& archive, MemoryBudget& memory) {
  std::set<const Tensor*> seen;  // A file may list one any number of times.
  for (const auto& [group, names] : archive.listed_names) {
    for (size_t i = 1; i + 1 < names.size(); ++i) {
      if (names[i].find("recurrent_kernel") == std::string::npos) continue;
      std::vector<Tensor*> three;
      for (const size_t place : {i - 1, i, i + 1}) {
        const auto dataset = archive.datasets.find(fmt::format("{}/{}", group, names[place]));
        if (dataset != archive.datasets.end() && seen.insert(&dataset->second).second) {
          three.push_back(&dataset->second);
        }
      }
      if (three.size() == 3) ConvertIfFromCuDnn(*three[0], *three[1], *three[2], memory);
    }
  }
}

// A .keras file names a layer's group by its class, and by how many of that class come before it.
std::string NextGroup(std::map<std::string, int64_t>& counts, const std::string& parent, const std::string& stem) {
  const int64_t earlier = counts[stem]++;
  return fmt::format("{}layers/{}{}/", parent, stem, earlier == 0 ? "" : fmt::format("_{}", earlier));
}

template <class ByPath>
void RenamePipelines(const Json& model, const std::string& path, ByPath& datasets) {
  std::map<std::string, int64_t> saved_counts;
  std::map<std::string, int64_t> new_counts;
  ByPath moved;
  for (const Json& entry : MemberOf(MemberOf(model, "config"), "layers")) {
    const std::string stem = ToSnakeCase(TextOf(entry, "class_name"));
    if (stem != "pipeline" && stem != "sequential" && stem != "functional") continue;
    const std::string from = NextGroup(saved_counts, path, stem);
    const std::string to = NextGroup(new_counts, path, stem == "pipeline" ? "sequential" : stem);
    RenamePipelines(entry, from, datasets);
    for (auto next = datasets.lower_bound(from); next != datasets.end() && next->first.starts_with(from);) {
      auto dataset = datasets.extract(next++);
      dataset.key().replace(0, from.size(), to);
      moved.insert(std::move(dataset));
    }
  }
  datasets.merge(moved);
}

void UnlistDroppedLayers(Json description, Archive& archive) {
  UpgradeModel(description, archive.keras_version);
  std::set<std::string> kept;
  for (const Json& entry : MemberOf(MemberOf(description, "config"), "layers")) kept.emplace(NameOfEntry(entry));
  std::erase_if(archive.listed_names["model_weights"], [&](std::string name) {
    std::ranges::replace(name, '/', '_');
    return !kept.contains(name);
  });
}

}  // namespace

void UpgradeWeights(Archive& archive, MemoryBudget& memory) {
  const auto is_kernel = [](const auto& dataset) { return dataset.second.sizes().size() > 2; };
  if (archive.config.empty() && archive.keras_version.ends_with(kTheanoMark) &&
      std::ranges::any_of(archive.datasets, is_kernel)) {
    throw InvalidArgument(
        "the weights were saved with Theano, which flips convolution kernels; load them in Keras 2 with TensorFlow, "
        "and save them again");
  }
  ConvertCuDnnWeights(archive, memory);
  const auto mentions = [&](std::string_view word) { return archive.config.find(word) != std::string::npos; };
  Charge charge(memory);
  try {
    if (archive.format == Archive::Format::kKeras) {
      if (!mentions("\"Pipeline\"")) return;
      const Json description = ParseJson(archive.config, charge);
      RenamePipelines(description, "", archive.datasets);
      RenamePipelines(description, "", archive.vocabularies);
    } else if (mentions("\"AddLoss\"") || mentions("\"AddMetric\"")) {
      Json description = ParseJson(archive.config, charge);
      charge.Grow(charge.bytes());  // Upgraded calls are longer.
      UnlistDroppedLayers(std::move(description), archive);
    }
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
  } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): loading meets it too.
  }
}

}  // namespace tensord::core
