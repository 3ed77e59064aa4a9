#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

namespace dovetail::storage {

/// SQLite starts its log again only if no reader needs it, and queries that overlap never leave
/// such a moment. So this process's queries pass a gate, which the writer shuts to make one.
class reader_gate {
public:
  /// Long readers are stopped first, so that brief ones do not wait for them.
  enum class reader { lasting, brief };

  /// The right to hold a snapshot. Making one waits while the gate is shut to its kind.
  class pass {
  public:
    pass(reader_gate& gate, reader kind);
    pass(const pass&) = delete;
    pass& operator=(const pass&) = delete;
    ~pass();

  private:
    reader_gate& gate_;
    reader kind_;
  };

  /// Readers that are inside must give up, and may enter again.
  bool is_evicting() const { return evicting_; }

  /// Whether any reader is inside, or has been since the gate was last opened.
  bool is_used() const;
  /// Lets in no more of this kind, and returns once none is inside. While `is_urgent` holds, they
  /// are evicted.
  void shut(reader kind, const std::function<bool()>& is_urgent);
  void open();

private:
  struct side {
    int inside = 0;
    bool shut = false;
  };
  side& side_of(reader kind) { return kind == reader::brief ? brief_ : lasting_; }

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  side lasting_;
  side brief_;
  bool used_ = false;
  std::atomic<bool> evicting_ = false;
};

}  // namespace dovetail::storage
