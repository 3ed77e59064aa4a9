#pragma once

#include <bit>

#include "storage/ledger_build/chain_batch.hpp"
#include "storage/ledger_build/workspace.hpp"

namespace dovetail::ledger {

/// Tells most quiet keys from the busy ones.
class busy_filter {
public:
  /// At most 32 MB: a few bits for each output, which leaves most of them clear.
  explicit busy_filter(std::uint64_t outputs)
      : bits_{std::min(static_cast<int>(std::bit_width(outputs)) + 1, 28)},
        marks_((std::size_t{1} << bits_) / 8 + 1) {}

  void add(key busy) { marks_[bit_of(busy) / 8] |= 1U << bit_of(busy) % 8; }
  bool may_have(key listed) const {
    return (marks_[bit_of(listed) / 8] >> bit_of(listed) % 8 & 1) != 0;
  }
  /// The filter is larger than the processor's cache, so ask this for many keys before `may_have`.
  void prefetch(key listed) const { __builtin_prefetch(&marks_[bit_of(listed) / 8]); }

private:
  std::size_t bit_of(key listed) const { return listed >> (key_bits - bits_); }

  int bits_;
  bytes marks_;
};

/// Notes the outputs and inputs that a pass has to join. Use it within one snapshot.
///
/// A pass from genesis finds both halves of every spend in its own blocks. One that starts higher
/// also looks up what it needs from below: the coins that its inputs spend, and the earlier history
/// of each key that it makes busy. Noting a thing twice does no harm.
class gatherer {
public:
  gatherer(query::node_view& chain, const segment& target, workspace& space)
      : chain_{chain}, target_{target}, space_{space} {}

  /// For a batch that has just been filled. Returns the number of its inputs. Only a pass that
  /// starts above genesis reads the store here.
  std::int64_t add(chain_batch& batch, const busy_filter& busy);
  /// The transactions that may have outputs under a key.
  std::vector<query::transaction_id> payers_of(key busy);
  /// If it lies below the segment: its outputs under these keys, which are sorted, and their
  /// spends.
  void add_earlier_history(query::transaction_id id, std::span<const key> busy);
  /// Moves what has been noted to the workspace. Returns how many records that is.
  std::int64_t hand_over();

private:
  /// A transaction of the chain below the segment.
  struct earlier {
    query::transaction_copy copy;
    /// The two differ only for a repeated coinbase, whose coins are at the last.
    place first;
    place last;
  };

  std::optional<earlier> load_earlier(query::transaction_id id);
  std::optional<earlier> find_earlier(const hash256& txid);
  output_owners owners_of(const earlier& payer, std::uint32_t index) const;
  void add_input(const outpoint& point, const place& at);
  void add_output(const hash256& txid, const place& at, const output_view& output,
                  const subject& owner, bool is_settled);
  void add_settled(const earlier& payer, std::uint32_t index);
  /// For each of the outputs, its spender below the segment.
  std::vector<std::optional<query::node_view::spender>> earlier_spenders(
      std::span<const outpoint> points);
  /// Returns the outputs that were spent below the segment, which the repeat does not revive.
  std::vector<bool> take_over_from_earlier_copy(const chain_batch::item& coinbase);
  void add_sources(std::vector<outpoint> spent);

  query::node_view& chain_;
  const segment& target_;
  workspace& space_;
  std::vector<output_record> outputs_;
  std::vector<input_record> inputs_;
};

}  // namespace dovetail::ledger
