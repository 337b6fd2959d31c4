#include <array>
#include <string>
#include <utility>

#include "core/base/error.h"
#include "core/graph/body.h"
#include "core/graph/branch.h"
#include "core/graph/views.h"
#include "core/ops/families/tracer.h"
#include "core/ops/op_table.h"
#include "core/ops/structure.h"

namespace tensord::core {
namespace {

// Gives the structure of their results, with a tensor wherever one of them has one.
Argument TraceBranches(std::span<Argument> branches, FunctionRef<std::string(size_t)> name_of,
                       const std::vector<Argument>& operands, const OpContext& context) {
  for (size_t i = 0; i < branches.size(); ++i) {
    branches[i] = TraceSubgraph(branches[i], name_of(i), operands, context.resources, &AsStructure);
  }
  Argument common = TracedResult(branches.front());
  const auto check = [&](size_t i) {
    CheckAlike(TracedResult(branches[i]), "the result of " + name_of(i), common, "another branch");
  };
  for (size_t i = 1; i < branches.size(); ++i) {
    check(i);
    const std::vector<Argument> leaves = LeavesOf(TracedResult(branches[i]));
    auto next = leaves.begin();
    common = MapLeaves(common, [&](const Argument& leaf) {
      const Argument& other = *next++;
      return leaf.is<Symbol>() ? leaf : other;
    });
  }
  // A number may have come before the tensor that it has to fit.
  for (size_t i = 0; i < branches.size(); ++i) check(i);
  return common;
}

// Numbers take the dtype of a tensor in their place, or else the widest that any of them has.
std::vector<DType> ResultDTypes(std::span<const Arg> branches, DType floatx) {
  std::vector<DType> dtypes(LeavesOf(TracedResult(branches.front().argument())).size(), DType::kBool);
  std::vector<bool> is_settled(dtypes.size());
  for (const Arg& branch : branches) {
    for (size_t i = 0; const Argument& leaf : LeavesOf(TracedResult(branch.argument()))) {
      if (const auto* tensor = leaf.get<Symbol>()) {
        dtypes[i] = tensor->type().dtype;
        is_settled[i] = true;
      } else if (!is_settled[i]) {
        dtypes[i] = Higher(dtypes[i], leaf.get<Scalar>()->DefaultDType(floatx));
      }
      ++i;
    }
  }
  return dtypes;
}

// `index` is an int64 scalar in range.
std::vector<Value> TakeBranch(Value index, std::span<const Arg> branches, std::span<const Value> operands) {
  Graph& graph = index.graph();
  const std::vector<DType> dtypes = ResultDTypes(branches, graph.settings().floatx);
  if (dtypes.empty()) return {};
  const auto expand = [&](const Arg& branch) {
    std::vector<Value> results;
    Invoke(branch, MapValues(operands, &Identity), {}, [&](const Arg& result) {
      for (const Arg& leaf : LeavesOf(result)) results.push_back(leaf.AsTensorOf(dtypes[results.size()]));
    });
    return results;
  };

  if (graph.is_inferring() || index.node().origin != Origin::kConstants) {
    try {
      const int64_t first_id = graph.size();
      std::vector<std::vector<Value>> alternatives;
      for (const Arg& branch : branches) alternatives.push_back(expand(branch));
      return Branch(index, alternatives, first_id);
    } catch (const Error& error) {
      // With these sizes a branch fails, or differs from the others. That matters only if it is the one taken.
      const bool can_look = !graph.is_inferring() && index.node().origin != Origin::kBody;
      if (error.code() != Code::kInvalidArgument || !can_look) throw;
    }
  }
  return expand(branches[graph.ResolveDim(index).value()]);
}

Argument TraceCond(std::vector<Argument>& arguments, const OpContext& context) {
  const auto name_of = [](size_t i) -> std::string { return i == 0 ? "true_fn" : "false_fn"; };
  return TraceBranches(std::span(arguments).subspan(1), name_of, {}, context);
}

Results Cond(const Arg& pred, const Arg& true_fn, const Arg& false_fn) {
  return TakeBranch(Cast(~Cast(OneElement(pred), DType::kBool), DType::kInt64), std::array{true_fn, false_fn}, {});
}

Argument TraceCase(std::vector<Argument>& arguments, const OpContext& context) {
  if (!arguments[1].is<Argument::List>() || arguments[1].children().empty()) {
    throw InvalidArgument("branches must be a list of at least one function, but is {}", arguments[1].Describe());
  }
  std::vector<Argument> branches = arguments[1].children();
  arguments[2] = WithTensors(arguments[2], "operands", context);
  const auto name_of = [](size_t i) { return fmt::format("branches[{}]", i); };
  Argument results = TraceBranches(branches, name_of, arguments[2].children(), context);
  arguments[1] = Argument::List{std::move(branches)};
  return results;
}

Results Case(const Arg& index, const Arg& branches, const Arg& operands) {
  Value given = OneElement(index);
  if (!IsInteger(given.dtype()) && given.dtype() != DType::kBool) index.Refuse("an integer");
  const std::vector<Arg> closures = branches.children();
  const int64_t last = std::ssize(closures) - 1;
  if (given.dtype() == DType::kUInt64) given = Minimum(given, last);
  return TakeBranch(Minimum(Maximum(Cast(given, DType::kInt64), 0), last), closures, LeafValues(operands));
}

}  // namespace

void DefineBranchOps(OpTable& table) {
  table.Family("Control flow");
  table
      .Define("cond(pred, true_fn, false_fn)", "true_fn() if pred is true, or else false_fn(). Only that one runs.",
              Cond)
      .trace = TraceCond;
  table
      .Define("case(index, branches, *operands)",
              "Keras 3's `switch`: calls the branch at index, or the nearest one, on the operands. Only that one runs.",
              Case)
      .trace = TraceCase;
}

}  // namespace tensord::core
