#include "tools/op_text.h"

#include <gmock/gmock.h>

#include "core/ops/op_table.h"
#include "tools/python_text.h"

namespace tensord::tools {
namespace {

using core::Value;
using ::testing::HasSubstr;

core::OpMap UnusualOps() {
  core::OpTable table;
  table.Family("Samples");
  table.Define("random.leaky_eye(N, alpha=1.0, mode='same', flag=False, seed=None)", "`a | b`.",
               [](Value x, Value, Value, Value, Value) { return x; });
  table.Define("slice(first, *rest, indexing='xy')", "Several.", [](Value x, Value, Value) { return std::vector{x}; });
  return std::move(table).Finish();
}

TEST(OpText, DeclaresNamespacesDefaultsAndLists) {
  const std::string header = ClientHeader(UnusualOps());
  EXPECT_THAT(header, HasSubstr(R"(namespace random {
// `a | b`.
Tensor LeakyEye(const Argument& n, const Argument& alpha = 1.0, const Argument& mode = "same",
                const Argument& flag = false, const Argument& seed = kNone);
})"));
  EXPECT_THAT(header, HasSubstr("TensorList SliceOp(const Argument& first, const std::vector<Argument>& rest, "));
}

TEST(OpText, SpreadsAVariadicParameterAndNamesThoseAfterIt) {
  EXPECT_THAT(ClientSource(UnusualOps()), HasSubstr(R"(
  std::vector<Argument> positional{first};
  positional.insert(positional.end(), rest.begin(), rest.end());
  return TensorList(Apply("slice", positional, {{"indexing", indexing}}));
)"));
}

TEST(OpText, GivesPythonAModuleForEachNamespace) {
  const auto modules = PythonModules(UnusualOps());
  EXPECT_THAT(modules.at("random.py"), HasSubstr(R"(
def leaky_eye(N: Argument, alpha: Argument = 1.0, mode: Argument = 'same', flag: bool = False,
              seed: Argument = None) -> Tensor:
    """`a | b`."""
    return Tensor(op_call('random.leaky_eye', N, alpha, mode, flag, seed))
)"));
  EXPECT_THAT(modules.at("__init__.py"), HasSubstr("__all__ = ['random', 'slice']\n"));
  EXPECT_THAT(modules.at("__init__.py"), HasSubstr("TensorList(op_call('slice', first, *rest, indexing=indexing))\n"));
}

TEST(OpText, KeepsTheReferenceTableWhole) {
  EXPECT_THAT(ReferencePage(UnusualOps()), HasSubstr("| `random::LeakyEye` | `a \\| b`. |\n"));
}

}  // namespace
}  // namespace tensord::tools
