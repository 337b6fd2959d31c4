#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

// A sparse tensor stays sparse.
AnyValue Convert(const Arg& x, std::optional<DType> dtype) {
  if (!dtype) return x.As<AnyValue>();
  if (!x.argument().is<Symbol>()) return x.AsTensorOf(*dtype);
  auto value = x.As<AnyValue>();
  StoredElements(value) = Cast(StoredElements(value), *dtype);
  return value;
}

}  // namespace

void DefineConversionOps(OpTable& table) {
  table.Family("Conversion");
  table.Define("array(x, dtype=None)", "A tensor from a number, a nested list or another tensor.", Convert).meaning =
      Meaning::kLiteral;
  table.Define("copy(x)", "Another tensor with the same value.", [](AnyValue x) { return x; });
  table.Define("cast(x, dtype)",
               "Converts to a dtype, or to floatx for None. Floats truncate to integers and saturate; integers wrap.",
               [](const Arg& x, std::optional<DType> dtype) { return Convert(x, OrFloatx(x.graph(), dtype)); });
  table.Define("cast_to_floatx(x)", "Converts to the session's floatx.",
               [](const Arg& x) { return Convert(x, x.graph().settings().floatx); });
  table.Define("to_dense(x)", "The dense form of a sparse tensor; a dense one stays as it is.",
               [](Value x) { return x; });
}

}  // namespace tensord::core
