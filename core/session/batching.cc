#include "core/session/batching.h"

#include <algorithm>
#include <optional>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/kernels/context.h"
#include "core/models/network/history.h"
#include "core/ops/walk.h"
#include "core/session/batch_graph.h"
#include "core/tensor/rows.h"

namespace tensord::core {
namespace {

constexpr int64_t kFewestInBatch = 2;  // Ops take short cuts for a size of 1, which the proof cannot follow.
constexpr int64_t kFewestForSpeed = 32;

const Tensor* LargestFeed(const Bindings& bindings) {
  const Tensor* largest = nullptr;
  for (const auto& [symbol, value] : bindings.feeds) {
    const auto* dense = std::get_if<Tensor>(&value);
    if (dense == nullptr || dense->sizes().empty()) continue;
    if (largest == nullptr || dense->bytes() > largest->bytes()) largest = dense;
  }
  return largest;
}

// Goes by the outputs' first axes, and where such a size is unknown, by that of `feed`.
int64_t CountSamples(std::span<const Symbol> outputs, const Tensor* feed) {
  int64_t samples = 0;
  for (const Symbol& output : outputs) {
    const Shape& shape = output.type().shape;
    if (shape.empty()) continue;
    if (!shape.front().known() && feed != nullptr) return feed->sizes().front();
    samples = std::max(samples, shape.front().value_or(0));
  }
  return samples;
}

// Whether it is worth a walk through the graph, which small calls and training steps are spared.
bool MayBeLargePrediction(std::span<const Symbol> outputs, const Tensor* feed, int64_t samples) {
  constexpr int64_t kLargeFeed = int64_t{64} << 10;
  const auto is_scalar = [](const Symbol& output) { return output.type().shape.empty(); };
  const auto is_of_layer = [](const Symbol& output) { return LayerCall::Of(*output.source).has_value(); };
  return samples >= 2 * kFewestForSpeed && std::ranges::none_of(outputs, is_scalar) &&
         ((feed != nullptr && feed->bytes() >= kLargeFeed) || std::ranges::any_of(outputs, is_of_layer));
}

// Copies the part that belongs to one batch, in each run of all the samples.
void PlaceBatch(const Tensor& batch, int64_t first, int64_t size, int64_t samples, int64_t stride, Tensor& whole) {
  const int64_t sample_bytes = stride * SizeOf(batch.dtype());
  const int64_t run_bytes = size * sample_bytes;
  for (int64_t run = 0; run < batch.bytes() / run_bytes; ++run) {
    std::copy_n(batch.data() + run * run_bytes, run_bytes,
                whole.mutable_data() + (run * samples + first) * sample_bytes);
  }
}

// One evaluation, and the choice of its batches. Borrows its arguments.
class Batcher {
 public:
  Batcher(SampledCalls whole, Engine& engine, const Resources& resources, Evaluator evaluate)
      : whole_(std::move(whole)), engine_(engine), resources_(resources), evaluate_(evaluate) {
    Survey();
    Estimate();
  }

  // Whether batches would save much memory, and repeat little work.
  bool pays() const {
    return widest_bytes_ > std::max(4 * BytesForBatch(), 2 * unavoidable_bytes_) &&
           16 * widest_shared_bytes_ < BytesForBatch();
  }

  // Nothing if batches might change the answer, or if even the smallest do not fit.
  std::optional<std::vector<AnyTensor>> Run() const {
    const auto is_string = [](const Symbol& output) { return IsString(output.type().dtype); };
    if (std::ranges::any_of(whole_.outputs, is_string)) return std::nullopt;  // Their places are not known beforehand.
    const double share = std::min(BytesForBatch() / std::max(widest_bytes_, 1.0), 0.5);
    int64_t size = std::max(static_cast<int64_t>(share * static_cast<double>(whole_.samples)), kFewestForSpeed);
    for (size = std::min(size, DivideRoundingUp(whole_.samples, 2));; size = std::max(size / 4, kFewestInBatch)) {
      try {
        return RunWith(DivideRoundingUp(whole_.samples, DivideRoundingUp(whole_.samples, size)));
      } catch (const Error& error) {
        if (error.code() != Code::kResourceExhausted) throw;
        if (size == kFewestInBatch) return std::nullopt;
      }
    }
  }

 private:
  // What the widest tensor of a batch should take. More would only leave the caches.
  double BytesForBatch() const {
    return static_cast<double>(std::min(int64_t{16} << 20, resources_.memory.TightestLimit() / 32));
  }

  const AnyTensor* GivenFor(const Symbol& symbol) const {
    const Bindings& bindings = whole_.bindings;
    if (const auto feed = bindings.feeds.find(symbol); feed != bindings.feeds.end()) return &feed->second;
    if (symbol.source->kind == Source::Kind::kVariable) return &bindings.variable(*symbol.source);
    return symbol.source->value ? &*symbol.source->value : nullptr;
  }

  // A variable may have as many rows as there are samples by chance, so it counts only if nothing else has.
  void Survey() {
    std::unordered_set<SymbolKey> given;
    std::unordered_set<const Source*> visited;
    const auto settled = [&](const Symbol& symbol) {
      const AnyTensor* value = GivenFor(symbol);
      if (value == nullptr) return symbol.source->kind != Source::Kind::kCall || visited.contains(symbol.source.get());
      const auto* dense = std::get_if<Tensor>(value);
      if (dense != nullptr && !dense->sizes().empty() && dense->sizes().front() == whole_.samples &&
          given.insert(symbol).second) {
        whole_.columns.push_back({symbol, *dense});
      }
      return true;
    };
    const auto visit = [&](const Source& call) {
      resources_.cancellation.CheckAtTimes(visited.size());
      visited.insert(&call);
      whole_.calls.push_back(&call);
    };
    for (const Symbol& output : whole_.outputs) WalkCalls(output, settled, visit);
    const auto is_variable = [](const SampledCalls::Column& column) {
      return column.symbol.source->kind == Source::Kind::kVariable;
    };
    if (!std::ranges::all_of(whole_.columns, is_variable)) std::erase_if(whole_.columns, is_variable);
  }

  // An unknown size is taken to be that of the first column on the same axis.
  double GuessBytes(const TensorType& type) const {
    const Ints& like = whole_.columns.front().values.sizes();
    auto bytes = static_cast<double>(SizeOf(type.dtype));
    for (size_t axis = 0; axis < type.shape.size(); ++axis) {
      bytes *= static_cast<double>(type.shape[axis].value_or(axis < like.size() ? like[axis] : 1));
    }
    return bytes;
  }

  void Estimate() {
    if (whole_.columns.empty()) return;
    std::unordered_set<const Source*> sampled;
    for (const auto& [symbol, values] : whole_.columns) {
      sampled.insert(symbol.source.get());
      unavoidable_bytes_ += static_cast<double>(values.bytes());
    }
    for (const Symbol& output : whole_.outputs) unavoidable_bytes_ += GuessBytes(output.type());
    const auto is_sampled = [&](const Symbol* input) { return sampled.contains(input->source.get()); };
    for (const Source* call : whole_.calls) {
      if (std::ranges::any_of(call->inputs, is_sampled)) sampled.insert(call);
      double& widest = sampled.contains(call) ? widest_bytes_ : widest_shared_bytes_;
      for (const TensorType& type : call->types) widest = std::max(widest, GuessBytes(type));
    }
  }

  std::optional<std::vector<AnyTensor>> RunWith(int64_t size) const {
    std::optional<BatchGraph> batch = MakeBatchGraph(whole_, size, engine_, resources_);
    if (!batch) return std::nullopt;
    std::vector<AnyTensor> results(batch->results.size());
    for (int64_t done = 0; done < whole_.samples; done += size) {
      const int64_t first = std::min(done, whole_.samples - size);  // The last batch overlaps, so one plan serves all.
      for (size_t i = 0; i < whole_.columns.size(); ++i) {
        batch->bindings.feeds.at(batch->placeholders[i]) =
            TakeRows(whole_.columns[i].values, size, [&](int64_t row) { return first + row; }, resources_);
      }
      const std::vector<AnyTensor> parts = evaluate_(batch->outputs, batch->bindings);
      for (size_t i = 0; i < parts.size(); ++i) {
        const auto& part = std::get<Tensor>(parts[i]);
        const auto& [sizes, stride] = batch->results[i];
        if (done == 0) results[i] = stride == 0 ? part : Tensor::WhenItFits(resources_.memory, part.dtype(), sizes);
        if (stride > 0) PlaceBatch(part, first, size, whole_.samples, stride, std::get<Tensor>(results[i]));
      }
    }
    return results;
  }

  SampledCalls whole_;
  Engine& engine_;
  const Resources& resources_;
  Evaluator evaluate_;
  double widest_bytes_ = 0;         // Of the results of the calls that the samples reach.
  double widest_shared_bytes_ = 0;  // Of the others, which each batch computes again.
  double unavoidable_bytes_ = 0;    // Of the columns and the outputs.
};

}  // namespace

std::vector<AnyTensor> EvaluateInBatches(std::span<const Symbol> outputs, const Bindings& bindings, Engine& engine,
                                         const Resources& resources, Evaluator evaluate) {
  const Tensor* feed = LargestFeed(bindings);
  const int64_t samples = CountSamples(outputs, feed);
  const auto make_batcher = [&] { return Batcher({outputs, bindings, samples}, engine, resources, evaluate); };
  if (MayBeLargePrediction(outputs, feed, samples)) {
    if (const Batcher batcher = make_batcher(); batcher.pays()) {
      std::optional<std::vector<AnyTensor>> results = batcher.Run();
      return results ? *std::move(results) : evaluate(outputs, bindings);
    }
  }
  try {
    return evaluate(outputs, bindings);
  } catch (const Error& error) {
    if (error.code() != Code::kResourceExhausted || samples <= kFewestInBatch) throw;
    std::optional<std::vector<AnyTensor>> results = make_batcher().Run();
    if (!results) throw;
    return *std::move(results);
  }
}

}  // namespace tensord::core
