#pragma once

#include <map>

#include "messages/electrum/limits.hpp"
#include "messages/protocol/common.hpp"

namespace dovetail::electrum {

/// What the connections from one IP address have used.
struct allowance {
  std::size_t connections = 0;
  std::size_t subscriptions = 0;
  std::size_t unread_bytes = 0;

  /// Returns what is left, which may be a debt.
  double spend(double cost, instant now) {
    const double earned = std::chrono::duration<double>{now - as_of_}.count();
    left_ = std::min(limits::cost_burst, left_ + earned * limits::cost_per_second) - cost;
    as_of_ = now;
    return left_;
  }

private:
  double left_ = limits::cost_burst;
  instant as_of_{};
};

class allowances {
public:
  /// Null for the empty key, which is for clients without limits.
  allowance* join(const std::string& address_key) {
    if (address_key.empty()) return nullptr;
    allowance& shared = by_address_[address_key];
    ++shared.connections;
    return &shared;
  }

  /// An address is remembered until it has earned back what it spent, so reconnecting gains
  /// nothing.
  void tidy(instant now) {
    for (auto each = by_address_.begin(); each != by_address_.end();) {
      allowance& shared = each->second;
      const bool is_idle = shared.connections == 0 && shared.spend(0, now) >= limits::cost_burst;
      each = is_idle ? by_address_.erase(each) : std::next(each);
    }
  }

private:
  std::map<std::string, allowance> by_address_;
};

}  // namespace dovetail::electrum
