#pragma once

#include <unordered_map>
#include <unordered_set>

#include "tools/simnode/build.hpp"

namespace dovetail::simnode {

/// Unconfirmed transactions, free of conflicts. Parents need not be present.
class mempool {
public:
  /// Removes whatever spends the same coins, with its descendants. False if already present.
  bool add(raw_transaction tx);
  /// Removes a transaction and its descendants.
  void evict(const hash256& txid);
  /// Removes a block's transactions, and those that conflict with them.
  void confirm(byte_view block);
  void clear();

  const raw_transaction* find(const hash256& txid) const;
  const raw_transaction* spender_of(const outpoint& coin) const;
  /// Whether it has ever left, for any reason.
  bool has_lost(const hash256& txid) const { return lost_.contains(txid); }
  std::size_t size() const { return members_.size(); }
  /// In order of arrival.
  std::vector<hash256> txids() const;
  std::vector<raw_transaction> transactions() const;

private:
  struct member {
    raw_transaction tx;
    std::vector<outpoint> spent;
    std::uint64_t arrival = 0;
  };

  void remove(const hash256& txid);
  void evict_spenders(const std::vector<outpoint>& coins);

  std::unordered_map<hash256, member> members_;
  std::unordered_map<outpoint, hash256> spenders_;
  std::unordered_set<hash256> lost_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace dovetail::simnode
