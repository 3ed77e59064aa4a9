#pragma once

// How a broadcast ended.

#include "messages/describe.hpp"

namespace dovetail {

enum class verdict {
  /// The node may or may not come to hold it, so the same payment must not be made another way.
  unknown,
  /// Rule M3: the node holds it now, has mined it, or has just taken it by RPC.
  accepted,
  /// The node said so, an input is known to be missing or spent, or its fee passes the cap.
  refused,
};
BOOST_DESCRIBE_ENUM(verdict, unknown, accepted, refused)

/// The field names are the JSON keys.
struct broadcast_outcome {
  dovetail::verdict verdict = verdict::unknown;
  /// Printable, and empty only for an acceptance.
  std::string reason;
  /// False if it certainly did not leave Dovetail this time.
  bool sent = true;
  /// Set for an acceptance. Only the node knows it for a transaction that is wholly within MWEB.
  std::optional<hash256> txid;
};
DOVETAIL_FIELDS(broadcast_outcome, verdict, reason, sent, txid)

/// The most that Bitcoin Cash allows, and far above what other nodes relay.
inline constexpr std::size_t broadcast_bytes_max = 1'000'000;
/// Without the `noban` permission, a node announces after a random delay of 5 s on average.
inline constexpr std::chrono::seconds verdict_time{20};
/// An asker that has heard nothing by then knows that the broadcaster has failed.
inline constexpr std::chrono::seconds verdict_patience{22};

inline broadcast_outcome not_sent(std::string reason) {
  return {verdict::unknown, "not sent: " + std::move(reason), false};
}
/// Dovetail's own refusal, which the node never saw.
inline broadcast_outcome refused_unsent(std::string reason) {
  return {verdict::refused, "not sent: " + std::move(reason), false};
}
inline broadcast_outcome verdict_lost() {
  return {verdict::unknown, "Dovetail lost track of it: send it again"};
}

}  // namespace dovetail
