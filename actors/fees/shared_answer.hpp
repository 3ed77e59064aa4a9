#pragma once

#include <functional>

#include "actors/shell/turn.hpp"

namespace dovetail {

/// Something that is costly to find out and that many ask for. All who ask while it is being found
/// out, or soon after, get the same value.
template <class Value>
class shared_answer {
public:
  using taker = std::function<void(const Value&, turn&)>;

  /// Any more are given the last value at once, however old.
  static constexpr std::size_t waiting_max = 100'000;

  /// Returns true to the first who has to wait, who must see that `settle` follows.
  bool ask(taker take, turn& current) {
    if (current.now() < fresh_until_ || waiting_.size() >= waiting_max) {
      take(value_, current);
      return false;
    }
    waiting_.push_back(std::move(take));
    return waiting_.size() == 1;
  }

  void settle(Value value, instant fresh_until, turn& current) {
    value_ = std::move(value);
    fresh_until_ = fresh_until;
    for (const taker& take : std::exchange(waiting_, {})) take(value_, current);
  }

  const Value& last() const { return value_; }

private:
  Value value_{};
  instant fresh_until_ = instant::min();
  std::vector<taker> waiting_;
};

}  // namespace dovetail
