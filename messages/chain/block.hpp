#pragma once

#include "messages/chain/transaction.hpp"

namespace dovetail {

inline constexpr std::size_t block_header_bytes = 80;

struct block_header {
  std::int32_t version = 0;
  hash256 previous;
  hash256 merkle_root;
  std::uint32_t timestamp = 0;
  std::uint32_t bits = 0;
  std::uint32_t nonce = 0;

  /// From the first 80 bytes of `raw`, which may be a whole block. Throws `decode_error`.
  static block_header parse(byte_view raw);
  static block_header read(byte_reader& reader);

  std::array<std::uint8_t, block_header_bytes> serialize() const;
  hash256 hash() const;
  friend bool operator==(const block_header&, const block_header&) = default;
};

/// The hash of the block or header that `raw` starts with. Throws `decode_error`.
hash256 block_hash(byte_view raw);

/// Walks once through a serialised block, which must outlive it. Throws `decode_error`.
///
///     block_view view{raw};
///     for (transaction_view tx; view.next(tx);) txids.push_back(tx.txid());
///     check_merkle_root(view.header().merkle_root, std::move(txids));
class block_view {
public:
  explicit block_view(byte_view raw);

  byte_view raw() const { return raw_; }
  const block_header& header() const { return header_; }
  hash256 hash() const { return block_hash(raw_); }
  /// At least 1, and no more than the block's size could hold.
  std::size_t transaction_count() const { return count_; }

  /// Reads the next transaction into `tx`, or returns false after the last.
  bool next(transaction_view& tx);
  /// Once all transactions are read: what follows them, which only Litecoin's MWEB may do.
  /// Header, count, transactions and this are the whole block, byte for byte.
  byte_view extension() const { return reader_.rest(); }

private:
  byte_view raw_;
  byte_reader reader_;
  block_header header_;
  std::size_t count_ = 0;
  std::size_t read_ = 0;
};

/// Parses all of `raw`, checks its merkle root and returns its txids. Throws `decode_error`.
std::vector<hash256> check_block(byte_view raw);

/// The owned form, for building blocks.
struct block {
  block_header header;
  std::vector<transaction> transactions;
  bytes extension;

  static block parse(byte_view raw);

  void update_merkle_root();
  bytes serialize() const;
  hash256 hash() const { return header.hash(); }
  friend bool operator==(const block&, const block&) = default;
};

}  // namespace dovetail
