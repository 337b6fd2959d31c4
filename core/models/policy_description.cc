#include "core/models/policy_description.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/identifier.h"
#include "core/models/layer.h"

namespace tensord::core {
namespace {

// A layer's path in Keras starts with the outermost layer that was being built at the time. No file says which that
// was, so the longest key that `path` ends in counts.
const Json& PolicyInMap(const Json& map, std::string_view path) {
  constexpr std::string_view kAnyParent = ".*/";
  const Json* found = &MemberOf(map, "default_policy");
  size_t longest = 0;
  for (const auto& [pattern, policy] : MemberOf(map, "policy_map").items()) {
    std::string_view key = pattern;
    if (key.starts_with(kAnyParent)) key.remove_prefix(kAnyParent.size());
    if (key.find_first_of("*+?[](){}|^$\\") != std::string_view::npos) {
      throw InvalidArgument("the DTypePolicyMap has the pattern {}, but only layers' paths are supported as its keys",
                            Quoted(pattern));
    }
    if (key.size() <= longest || (path != key && !path.ends_with(fmt::format("/{}", key)))) continue;
    longest = key.size();
    found = &policy;
  }
  return *found;
}

PolicyDescription SplitPolicyName(std::string_view name) {
  constexpr std::string_view kJoint = "_from_";
  const size_t joint = name.find(kJoint);
  if (joint == std::string_view::npos) return {.source = std::string(name)};
  return {.source = std::string(name.substr(joint + kJoint.size())), .mode = std::string(name.substr(0, joint))};
}

PolicyDescription ReadOnePolicy(const Json& policy) {
  if (policy.is_null()) return {};
  const Identifier identifier(policy);
  const std::string_view name = identifier.name;
  if (policy.is_string() && !name.empty()) return SplitPolicyName(name);
  if (name == "DTypePolicy" || name == "Policy" || name == "FloatDTypePolicy") {
    return {.source = std::string(TextOf(identifier.config, "name"))};
  }
  const std::string_view mode = TextOf(identifier.config, "mode");
  if (identifier.is_foreign || mode.empty()) {
    throw InvalidArgument("the dtype policy {} is not supported", Quoted(name));
  }
  return {.source = std::string(TextOf(identifier.config, "source_name")), .mode = std::string(mode)};
}

}  // namespace

PolicyDescription PolicyDescription::Read(const Json& policy, std::string_view path, DType floatx) {
  const Identifier identifier(policy);
  const bool is_map = policy.is_object() && identifier.name == "DTypePolicyMap";
  PolicyDescription read = ReadOnePolicy(is_map ? PolicyInMap(identifier.config, path) : policy);
  const bool is_that_of_input = read.source == Name(DType::kString);
  if (read.source.empty() || is_that_of_input) read.source = ToString(floatx);
  DTypePolicy::Parse(read.source);
  return read;
}

}  // namespace tensord::core
