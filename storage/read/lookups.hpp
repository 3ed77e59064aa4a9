#pragma once

// Questions about everything stored, whichever node accepts it.

#include <unordered_map>

#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

/// Every copy of a transaction, by rising id.
std::vector<transaction_copy> copies_of(reader& source, const hash256& txid);

/// The copy with the lowest id, which is `tx.internal_id`. It may be a stale block's, so take the
/// witnesses from `node_view::find` or `scope::copy_in_view`.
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

/// Whether the copy numbered `id` has a part in Litecoin's MWEB. That part pays a fee of its own,
/// and is not stored with the transaction.
bool has_mweb_part(reader& source, const shared_view& transaction, transaction_id id);

/// Finds the outputs that inputs spend. It remembers the sources that it has read, since inputs
/// often share one.
class source_finder {
public:
  explicit source_finder(reader& source) : source_{&source} {}

  /// Nothing if its transaction is not stored. Valid until the next call. The spender's id
  /// makes the search faster.
  std::optional<output_view> output(const outpoint& point, transaction_id near = first_mempool_id);
  /// The inputs less the outputs of the copy numbered `id`. Nothing for a coinbase, or when a
  /// source is not stored. Over a block these add up to all its fees, since Litecoin's HogEx
  /// transaction pays those of MWEB.
  std::optional<std::int64_t> transparent_fee(const shared_view& transaction, transaction_id id);
  /// The same, but nothing for a transaction that pays some of its fee inside MWEB.
  std::optional<std::int64_t> fee(const shared_view& transaction, transaction_id id);

private:
  static constexpr std::size_t remembered_bytes_max = 8'000'000;

  std::optional<std::int64_t> add_up_fee(const shared_view& transaction, transaction_id id);

  reader* source_;
  std::unordered_map<hash256, transaction_copy> remembered_;
  std::size_t remembered_bytes_ = 0;
};

}  // namespace dovetail::query
