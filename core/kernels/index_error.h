#pragma once

#include "core/base/error.h"

namespace tensord::core {

// An index that is out of range. A kernel cannot tell whose it is, so those who can may catch this to say so.
class IndexError : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

}  // namespace tensord::core
