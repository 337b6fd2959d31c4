#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/tensorctl/completion/candidate.h"

// What may come next on a command line, going by the table of commands and by what the server has.
namespace tensord::ctl {

struct Completion {
  std::string stem;                   // The end of the last word, with which every candidate starts.
  std::vector<Candidate> candidates;  // In order.
  bool files = false;                 // Whether the name of a local file would do too.
};

// The words of a `line` that ends at the cursor. The last is the one being typed, and may be empty.
std::vector<std::string> WordsSoFar(std::string_view line);

// `words` follow the program's name. A server that does not answer soon adds no candidates.
Completion Complete(const std::vector<std::string>& words);

// The commands and groups of commands.
std::vector<Candidate> FirstWords();

// Adds those of `candidates` that start with the stem.
void Offer(const std::vector<Candidate>& candidates, Completion& completion);

}  // namespace tensord::ctl
