#pragma once

#include <stdexcept>
#include <string>

namespace dovetail {

/// Why a read has no answer. It belongs to no protocol: each one words it for its own clients.
class read_failure : public std::runtime_error {
public:
  enum class cause {
    /// The question cannot be answered as it was asked.
    bad_question,
    /// The store lacks blocks or the node, or the node is still syncing.
    unavailable,
    /// Blocks that could change the answer are expected at any moment. The desk keeps such a read
    /// and runs it again, so its asker never sees this.
    awaits_blocks,
    out_of_time,
    /// Its client has too many slow reads waiting.
    busy,
    /// The store could not be read. The text may name the server's files, so it is only logged.
    broken,
    /// It was withdrawn before it ran.
    withdrawn,
  };

  explicit read_failure(cause why, const std::string& text = {})
      : std::runtime_error{text}, why_{why} {}
  cause why() const { return why_; }

private:
  cause why_;
};

}  // namespace dovetail
