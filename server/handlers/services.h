#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "server/base/rpc_catalog.h"

namespace tensord::server {

class Call;
class Exchange;

// kAlways lets a read-only caller be refused before its request is even read. The others are refused by Call, when
// they come to write.
enum class Writes : std::uint8_t { kNotAlways, kAlways };

// An RPC and its handler.
struct Method {
  RpcInfo rpc;
  Writes writes = Writes::kNotAlways;
  std::function<void(const Call&, Exchange&)> run;
};

// Every RPC of ListRpcs. Throws std::logic_error if the descriptors have one that no handler fits.
std::vector<Method> ListMethods();

}  // namespace tensord::server
