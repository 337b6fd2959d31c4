#pragma once

#include <functional>
#include <string>

// The shell makes each call in a process of its own. Ctrl-C then ends that one just as it would end tensorctl, whatever
// it is doing, and the server cancels a call whose connection is gone. gRPC does not survive a fork, so the calling
// process must never have used it.
namespace tensord::ctl {

// Returns what `work` does, or 128 plus the signal that ended it.
int RunInChild(const std::function<int()>& work);

// What `work` returns, or less if it is interrupted.
std::string ComputeInChild(const std::function<std::string()>& work);

}  // namespace tensord::ctl
