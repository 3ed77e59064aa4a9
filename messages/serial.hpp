#pragma once

#include <compare>
#include <cstdint>

namespace dovetail {

/// Tells one thing from every other of its kind; `Kind` keeps the kinds from being mixed up.
/// The default value names nothing.
template <class Kind>
struct serial {
  std::uint64_t value = 0;

  /// An actor counts up from here, so an answer meant for a dead incarnation matches nothing.
  static constexpr serial first(std::int32_t incarnation = 0) {
    return {(static_cast<std::uint64_t>(incarnation) << 40U) + 1};
  }
  /// Hands this one out, and moves on to the next.
  constexpr serial take() { return {value++}; }

  constexpr explicit operator bool() const { return value != 0; }
  friend constexpr auto operator<=>(const serial&, const serial&) = default;
};

/// One connection to a node, from dialling to hanging up.
using session_id = serial<struct session_kind>;
/// One connection from a client. A listener never uses one twice.
using client_id = serial<struct client_kind>;
/// A question, repeated in its answer.
using request_id = serial<struct request_kind>;
/// One claim on the block buffer.
using ticket_id = serial<struct ticket_kind>;
/// The life of one chunk token.
using epoch_id = serial<struct epoch_kind>;
/// A node's chain between two reorganisations.
using branch_id = serial<struct branch_kind>;
/// Blocks that were handed on together.
using batch_id = serial<struct batch_kind>;

}  // namespace dovetail
