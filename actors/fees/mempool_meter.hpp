#pragma once

#include "actors/serve/desk.hpp"
#include "storage/read/mempool_gauge.hpp"

namespace dovetail {

/// Keeps one node's mempool by fee rate, for as long as someone asks. It has one short read under
/// way at a time, so that nodes take turns. It must outlive the reads that it begins.
class mempool_meter {
public:
  /// How long a listing of the mempool serves.
  static constexpr duration fresh_time = 2s;
  /// After this, those who can do with a part are given what is known so far.
  static constexpr duration part_wait = 1s;
  /// After this, those who need the whole are told to ask again.
  static constexpr duration whole_wait = 20s;
  /// Look-ups that are left over go on for this long after the last question.
  static constexpr duration interest_time = 60s;
  static constexpr std::size_t waiting_max = 100'000;

  struct reading {
    std::shared_ptr<const mempool_rates> rates = std::make_shared<const mempool_rates>();
    /// Why `rates` is empty.
    std::string failure;
  };
  using taker = std::function<void(const reading&, turn&)>;
  enum class extent { part, whole };

  mempool_meter(node_id node, serve::desk& store) : node_{node}, store_{&store} {}

  void ask(extent needed, taker take, turn& current);

private:
  struct waiter {
    instant due{};
    taker take;
  };

  void begin_step();
  void finish_step(turn& current);
  const reading& latest();
  /// Answers those in `line` who are due by `until`.
  static void answer(std::deque<waiter>& line, instant until, const reading& with, turn& current);

  node_id node_;
  serve::desk* store_;
  query::mempool_gauge gauge_;
  /// Unset when the gauge has changed since it was made.
  std::optional<reading> latest_;
  std::deque<waiter> awaiting_part_;
  std::deque<waiter> awaiting_whole_;
  instant listed_at_ = instant::min();
  instant asked_at_{};
  bool wants_listing_ = false;
  bool is_stepping_ = false;
};

}  // namespace dovetail
