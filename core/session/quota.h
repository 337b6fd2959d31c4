#pragma once

#include "core/session/session_info.h"

namespace tensord::core {

// Throws Error(kResourceExhausted) if a tenant would `need` more than `most` of something that has `growth`. What does
// not grow may stay above its limit, which the operator may have lowered.
void CheckRoom(const Holdings& need, const Holdings& growth, const Holdings& most);

}  // namespace tensord::core
