#pragma once

#include "storage/payments/step.hpp"

namespace dovetail::storage {
class index_reader;
}

namespace dovetail::payments {

/// Which transactions to read in a range of saved blocks: all of them, or those that the index
/// names, whichever is cheaper. It lasts over many snapshots, so it holds only heights and indexes.
class search_plan {
public:
  /// It may cover only the lower part of `heights`.
  search_plan(step& now, height_range heights);

  block_height last_height() const { return last_.height; }
  /// False once a reorganisation has touched its blocks.
  bool still_holds(step& now) const { return now.headers.hash_at(last_.height) == last_.hash; }

  /// Goes on asking the index. Returns whether that is finished, after which `next` may be used.
  bool prepare(step& now);

  /// Neighbouring transactions of one block.
  struct stretch {
    block_height height = 0;
    std::uint32_t first = 0;
    std::uint32_t last = 0;
  };
  /// The first to read from this transaction on. It may reach past the block's end.
  std::optional<stretch> next(block_height height, std::uint32_t transaction) const;

  std::size_t size_bytes() const {
    return candidates_.capacity() * sizeof(candidate) +
           payers_.capacity() * sizeof(query::transaction_id);
  }

private:
  using candidate = std::pair<block_height, std::uint32_t>;
  static constexpr std::uint64_t keys_per_script = 1U << 24;

  void measure_blocks(step& now);
  std::int64_t index_cost(step& now) const;
  void probe(step& now, storage::index_reader& index, std::vector<query::transaction_id>& found);
  void find_spenders(step& now, storage::index_reader& index,
                     std::vector<query::transaction_id>& found);
  void keep(step& now, std::vector<query::transaction_id>& found);
  void sort_candidates();
  void end_at(step& now, block_height height);

  block_height first_height_;
  block_ref last_;
  /// The numbers of the blocks' transactions lie within it.
  query::transaction_range numbers_;
  /// Of reading every block, in transactions.
  std::int64_t reading_cost_ = 0;

  enum class method { asking_index, by_candidates, by_blocks };
  method method_ = method::by_blocks;
  /// The next look-up: a script, and the part of its keys. A busy script's are taken in parts.
  std::size_t script_ = 0;
  std::uint64_t first_key_ = 0;
  std::uint64_t key_count_ = keys_per_script;
  /// Of the look-ups so far, in the unit of `reading_cost_`, times `entries_per_cost`.
  std::int64_t entries_seen_ = 0;
  /// With spends: transactions at any height that may pay the scripts, and so may be spent here.
  std::vector<query::transaction_id> payers_;
  std::vector<candidate> candidates_;
};

}  // namespace dovetail::payments
