#pragma once

// The feed as its actor sees it, with no sign of libpq.

#include "messages/protocol/feed.hpp"

namespace dovetail::postgres {

/// Its text names the cause, and never holds the password.
class error : public std::runtime_error {
public:
  enum class cure { time, operator_action };

  explicit error(const std::string& text, cure needed = cure::time)
      : std::runtime_error{text}, needed_{needed} {}
  cure needed() const { return needed_; }

private:
  cure needed_;
};

struct step_request {
  instant now{};
  /// No more history is expected, so indexes can be built once all that is saved has been loaded.
  bool sync_is_over = false;
  /// Its nodes are giving it new blocks. If not, it gives way to a standby whose nodes are.
  bool follows_tips = true;
};

struct step_result {
  feed_state state = feed_state::following;
  /// "HOST:PORT/DATABASE".
  std::string server;
  /// Of building the indexes.
  background_work indexing;
  std::vector<fed_chain> chains;
  std::int64_t transactions_written = 0;
  /// The step only connected and read the position, which does not show that a problem is cured.
  bool has_just_begun = false;
  /// Another step would get further at once.
  bool has_more = false;
  /// PostgreSQL has all that the store had when the step began.
  bool is_level = false;
  /// What an operator should hear of, once.
  std::string news;
};

class feed_port {
public:
  virtual ~feed_port() = default;
  /// At most one transaction in PostgreSQL. It may block, and is called from one thread at a time.
  /// After it has thrown, the next step connects anew.
  virtual step_result step(const step_request& request) = 0;
  /// From any thread. Makes the running step, and every later one, throw at once.
  virtual void interrupt() = 0;
};

}  // namespace dovetail::postgres
