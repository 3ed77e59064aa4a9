#include "messages/status.hpp"

#include <fmt/format.h>

namespace dovetail {

std::string to_string(const gap& missing) {
  const char* why = "no node that could serve them is ready";
  if (missing.reason == gap_reason::pruned) why = "pruned by every node; add an archive node";
  if (missing.reason == gap_reason::withheld) why = "withheld by every node that was asked";
  if (missing.reason == gap_reason::upload_limit) {
    why = "too old for a node that has reached its maxuploadtarget; add Dovetail to its whitelist";
  }
  return fmt::format("{} {} ({})", missing.first == missing.last ? "block" : "blocks",
                     to_string(height_range{missing.first, missing.last}), why);
}

}  // namespace dovetail
