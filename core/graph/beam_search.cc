#include "core/graph/beam_search.h"

#include <vector>

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/primitive.h"
#include "core/graph/views.h"
#include "core/kernels/beam_search.h"

namespace tensord::core {
namespace {

// Its attributes are the width and the blank.
constexpr Primitive kBeamSearch{
    .name = "beam_search",
    .gradients = [](const Node& node, std::span<const Value>,
                    FunctionRef<bool(Value)>) { return std::vector{NoGradient(Value(node), Value(), 0)}; },
    .kernel =
        [](const KernelCall& call) {
          SearchBeams(call.context, call.inputs[0], call.inputs[1], call.attributes[0], call.attributes[1],
                      call.results[0], call.results[1]);
        },
};

}  // namespace

std::pair<Value, Value> BeamSearch(Value frames, Value lengths, int64_t width, int64_t paths, int64_t blank) {
  if (paths < 1 || paths > width) {
    throw InvalidArgument("top_paths must be from 1 to beam_width, but they are {} and {}", paths, width);
  }
  Graph& graph = frames.graph();
  const std::vector<ResultType> results{{DType::kInt32, {frames.size(0), paths, frames.size(1)}},
                                        {DType::kFloat64, {frames.size(0), paths}}};
  CheckSizes(results[0].shape);
  const Node& search = graph.Add(kBeamSearch, {Cast(frames, DType::kFloat64), lengths}, results, {width, blank});
  return {MoveAxis(graph.Project(search, 0), 1, 0), Cast(graph.Project(search, 1), frames.dtype())};
}

}  // namespace tensord::core
