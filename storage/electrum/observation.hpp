#pragma once

// What subscriptions are to, and their values.

#include "messages/electrum/methods.hpp"
#include "storage/electrum/script_history.hpp"

namespace dovetail::electrum {

struct subject {
  electrum::topic topic = topic::tip;
  hash256 hash;

  friend bool operator==(const subject&, const subject&) = default;
  /// By interest key first, so that a commit's keys find their subjects in a sorted map.
  friend bool operator<(const subject& left, const subject& right) {
    if (key_of_hash(left.hash) != key_of_hash(right.hash))
      return key_of_hash(left.hash) < key_of_hash(right.hash);
    return std::tie(left.hash, left.topic) < std::tie(right.hash, right.topic);
  }
};

/// What can change a value, besides a transaction that names its subject.
enum class dependence : std::uint8_t {
  nothing,
  /// An unmined entry's height depends on where its parents are.
  chain,
  /// That, or any change to the mempool.
  mempool,
};

struct observation {
  /// As JSON text.
  std::string value;
  std::shared_ptr<const status_memo> memo;
  dependence depends_on = dependence::nothing;
};

/// `memo` is that of the last observation.
observation observe(served_chain& chain, const subject& watched,
                    std::shared_ptr<const status_memo> memo);

}  // namespace dovetail::electrum
