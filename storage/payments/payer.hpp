#pragma once

#include "storage/payments/watch_list.hpp"
#include "storage/read/reader/records.hpp"

namespace dovetail::payments {

/// A transaction that pays a watched script or spends from one, and is not among the reported
/// blocks.
struct payer {
  /// Of its copy in the mempool.
  query::transaction_id id = 0;
  /// What it spends, which shows a rival even after the store has let go of its bytes.
  std::vector<outpoint> inputs;
  /// How much each watched script gets of satoshis and of each token, by a hash of the two.
  std::vector<std::pair<hash256, std::uint64_t>> amounts;
  /// The node whose mempool it was last seen in; 0 if that has been cleared since.
  node_id holder = 0;
  /// How far the chain had been reported when it was found to be void.
  std::optional<block_height> voided_at;
  /// The parts that have been reported, rising.
  std::vector<std::uint32_t> reported;
  /// The consumer holds some part of it as unconfirmed.
  bool is_announced = false;
  bool is_wholly_reported = false;
  bool proof_is_reported = false;
  /// An earlier stream told of it, and this one has not seen it in a mempool.
  bool is_restored = false;
  std::size_t counted_bytes = 0;

  void read(const transaction_view& parsed, const watch_list& watched);
  /// Whether it pays a watched script, and `other` gives each of them at least as much of
  /// everything.
  bool is_matched_by(const transaction_view& other, const watch_list& watched) const;

  /// What a later stream needs of it. Empty if the consumer is owed no word of it.
  bytes state() const;
  static payer of_state(byte_view state);

  std::size_t size_bytes() const;
};

}  // namespace dovetail::payments
