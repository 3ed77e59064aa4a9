#pragma once

// What transactions should pay.

#include "messages/mempool_rates.hpp"
#include "messages/protocol/common.hpp"

namespace dovetail::msg {

/// Bitcoin Core's `estimate_mode`.
enum class fee_mode { unset, economical, conservative };
BOOST_DESCRIBE_ENUM(fee_mode, unset, economical, conservative)

/// Any actor that accepts `fee_estimated` may ask. It gives up after `verdict_patience`.
struct estimate_fee {
  actor_id asker;
  request_id request;
  node_id node = 0;
  /// Within how many blocks the transaction should be mined. It is clamped to 1 to 1,008.
  std::int32_t blocks = 1;
  fee_mode mode = fee_mode::unset;
};
DOVETAIL_FIELDS(estimate_fee, asker, request, node, blocks, mode)

/// In satoshis per 1,000 bytes.
struct fee_estimated {
  request_id request;
  std::optional<std::int64_t> estimate;
  /// The least that the node's mempool is sure to take.
  std::optional<std::int64_t> minimum;
};
DOVETAIL_FIELDS(fee_estimated, request, estimate, minimum)

/// What a node asks of the transactions that it takes. Rates are satoshis per 1,000 bytes.
struct relay_policy {
  /// Electrum's `relayfee` and `minrelaytxfee`. It and the next are unset while the node has told
  /// neither RPC nor its fee filter, or is still syncing.
  std::optional<std::int64_t> relay_minimum;
  /// `mempoolminfee`, which is higher while the mempool is full.
  std::optional<std::int64_t> mempool_minimum;
  // Only RPC tells these, and only some nodes.
  std::optional<std::int64_t> incremental_rate;
  std::optional<std::int64_t> unbroadcast_count;
  std::optional<bool> full_rbf;
  /// Whether a `package_request` can work.
  bool takes_packages = false;
};
DOVETAIL_FIELDS(relay_policy, relay_minimum, mempool_minimum, incremental_rate, unbroadcast_count,
                full_rbf, takes_packages)

/// Any actor that accepts `policy_described` may ask. It gives up after `verdict_patience`.
struct describe_policy {
  actor_id asker;
  request_id request;
  node_id node = 0;
};
DOVETAIL_FIELDS(describe_policy, asker, request, node)

struct policy_described {
  request_id request;
  relay_policy policy;
};
DOVETAIL_FIELDS(policy_described, request, policy)

/// Any actor that accepts `mempool_measured` may ask. It gives up after `verdict_patience`.
struct measure_mempool {
  actor_id asker;
  request_id request;
  node_id node = 0;
  /// The answer waits until every transaction has been looked up, and fails if that takes too long.
  bool whole = false;
};
DOVETAIL_FIELDS(measure_mempool, asker, request, node, whole)

struct mempool_measured {
  request_id request;
  /// Never null, and shared by all who ask at about the same time.
  opaque<const mempool_rates> rates;
  /// Why `rates` is empty. Printable.
  std::string failure;
};
DOVETAIL_FIELDS(mempool_measured, request, rates, failure)

}  // namespace dovetail::msg
