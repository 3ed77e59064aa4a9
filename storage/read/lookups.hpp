#pragma once

// Questions about everything stored, whichever node accepts it.

#include <unordered_map>

#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

/// Every copy of a transaction, by rising id.
std::vector<transaction_copy> copies_of(reader& source, const hash256& txid);

/// The copy with the lowest id, which stands for the transaction: its id is `tx.internal_id`.
std::optional<transaction_copy> find_transaction(reader& source, const hash256& txid);
/// Nothing unless `id` is such a copy's.
std::optional<transaction_copy> find_transaction(reader& source, transaction_id id);
bool is_first_copy(reader& source, const transaction_copy& copy);
/// Faster, for what all copies agree on: everything but the id and the witnesses.
std::optional<transaction_copy> find_any_copy(reader& source, const hash256& txid,
                                              transaction_id near);

struct inclusion {
  block_place block;
  std::int64_t transaction_index = 0;
};
std::vector<inclusion> inclusions_of(reader& source, const hash256& txid);

/// Every stored input that names `point`, replaced and stale ones too, once for each txid.
std::vector<spend> spends_of(reader& source, const outpoint& point);

/// Finds the outputs that inputs spend. It remembers the sources that it has read, since inputs
/// often share one.
class source_finder {
public:
  explicit source_finder(reader& source) : source_{&source} {}

  /// Nothing if its transaction is not stored. Valid until the next call. The spender's id
  /// makes the search faster.
  std::optional<output_view> output(const outpoint& point, transaction_id near = first_mempool_id);
  /// Of the copy numbered `id`. Nothing for a coinbase, or when a source is not stored.
  std::optional<std::int64_t> fee(const shared_view& transaction, transaction_id id);

private:
  static constexpr std::size_t remembered_bytes_max = 8'000'000;

  std::optional<std::int64_t> add_up_fee(const shared_view& transaction, transaction_id id);

  reader* source_;
  std::unordered_map<hash256, transaction_copy> remembered_;
  std::size_t remembered_bytes_ = 0;
};

}  // namespace dovetail::query
