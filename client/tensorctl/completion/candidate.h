#pragma once

#include <string>

namespace tensord::ctl {

// A word that may come next.
struct Candidate {
  std::string text;
  std::string summary;
  std::string suffix = " ";  // What follows once it is chosen.
};

}  // namespace tensord::ctl
