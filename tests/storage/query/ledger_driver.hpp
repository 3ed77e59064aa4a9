#pragma once

#include "storage/ledger_build/builder.hpp"
#include "storage/write/writer.hpp"

namespace dovetail::test {

/// Builds a store's ledger a step at a time, as the actors would.
class ledger_driver {
public:
  /// Every pass of more than a few transactions spills, and takes many steps.
  static inline const ledger::build_limits tiny{.step_records = 40,
                                                .sort_bytes = 2000,
                                                .small_pass_bytes = 1500,
                                                .unmined_batch = 1,
                                                .room_min = 0,
                                                .threads = 2};

  explicit ledger_driver(storage::writer& store, std::filesystem::path scratch = {},
                         const ledger::build_limits& limits = tiny)
      : store_{store}, scratch_{std::move(scratch)}, limits_{limits} {}

  /// Returns whether there is more to do.
  bool step() {
    const auto done = unsaved_step();
    store_.commit_ledger(done.made);
    return done.has_more;
  }
  /// Returns how many steps it took.
  int settle() {
    int steps = 0;
    while (step()) ++steps;
    return steps;
  }
  /// As if the process were killed, or a write failed, just before a step's change was saved.
  void crash() {
    unsaved_step();
    builder_.reset();
  }
  std::vector<ledger::segment> segments() { return ledger::read_segments(store_.connection()); }

  /// What the last step was doing.
  std::string doing;

private:
  ledger::builder::result unsaved_step() {
    if (!builder_) builder_.emplace(store_.connection(), scratch_, limits_);
    auto done = builder_->step({}, ledger::builder::pace::hurried);
    doing = done.status.work.doing;
    return done;
  }

  storage::writer& store_;
  std::filesystem::path scratch_;
  ledger::build_limits limits_;
  std::optional<ledger::builder> builder_;
};

}  // namespace dovetail::test
