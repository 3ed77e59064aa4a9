#pragma once

#include <set>

#include "messages/protocol/broadcasts.hpp"
#include "storage/read/admission.hpp"

namespace dovetail {

/// What is known of one broadcast, and the verdict that follows from it.
///
/// 1. It is accepted once the store has it in the node's chain; or in its mempool, if it came there
///    since the broadcast or the node shows that it holds it now (M3). An older row may be of an
///    evicted transaction, and most nodes go on serving one, so a fresh listing must have it.
/// 2. It is refused if the node says so. A node says that once for each tip, so that is remembered.
///    But "missing inputs" needs a whole history or a mined rival, since it may itself be mined.
/// 3. If the node is silent, an input that is spent in its chain, or never existed, refuses it.
/// 4. An input whose transaction is not stored refuses it only if the history is whole and the node
///    has shown that it lacks that transaction too: the stored mempool may lag.
/// 5. A rival in the mempool refuses it only if a fresh listing lacks it: it may be a replacement.
/// 6. Anything else is unknown: at once if no more can be learnt, otherwise at the deadline.
struct broadcast_evidence {
  /// An earlier refusal of the same bytes by the same node.
  struct precedent {
    std::string reason;
    hash256 tip;
    /// It was by rule 4, and so ends when the missing transaction comes.
    bool lacked_parent = false;
  };

  /// What to do next: at most one is set.
  struct finding {
    std::optional<broadcast_outcome> outcome;
    /// The node's copy, which the store should be given.
    shared_bytes to_store;
    /// Whether to ask the node for the transaction again, after a listing.
    bool to_list = false;
    std::optional<hash256> parent_to_probe;
  };

  bool was_stored = false;
  bool listing_asked = false;
  /// It pays too much to be sent, so if the node has lost it, it has not been given it back.
  bool is_over_cap = false;
  /// Since it was broadcast.
  bool announced = false;
  msg::relay_terms terms;
  /// Satoshis per 1,000 virtual bytes, if known.
  std::optional<std::int64_t> fee_rate;
  std::optional<msg::node_word> word;
  std::string reason;
  std::optional<precedent> earlier;
  std::optional<msg::transaction_probed> probe;
  /// The node's copy, if any probe got it.
  shared_bytes served;
  std::optional<msg::transaction_probed> parent_probe;
  /// Those that the node has asked for.
  std::set<hash256> parents_lacking;

  /// Call it only once there is a `word`.
  finding weigh(const query::admission& stored) const;
  broadcast_outcome at_deadline() const;

private:
  bool is_shown_held() const;
  std::string cause_of_silence() const;
  std::optional<broadcast_outcome> by_precedent(const query::admission& stored) const;
  std::optional<broadcast_outcome> by_missing_parent(const query::admission& stored) const;
  finding by_probe(const query::admission& stored) const;
};

}  // namespace dovetail
