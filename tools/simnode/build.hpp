#pragma once

#include "messages/chain/block.hpp"
#include "messages/chain/network.hpp"

/// Transactions, scripts and blocks put together by hand.
namespace dovetail::simnode {

/// A serialised transaction and its id.
struct raw_transaction {
  bytes raw;
  hash256 txid;

  raw_transaction() = default;
  /// Implicit, so that hand-built transactions can be passed as they are.
  raw_transaction(const transaction& built);
  /// Throws `decode_error` unless `serialised` is one transaction.
  explicit raw_transaction(byte_view serialised);
};

/// Coinbases with the same height, tag and outputs have the same id.
transaction make_coinbase(block_height height, std::uint64_t tag,
                          std::vector<transaction_output> outputs);

/// The P2PKH, P2SH32 and P2WPKH scripts of the address numbered `number`.
bytes address_script(std::uint64_t number);
bytes p2sh32_address_script(std::uint64_t number);
bytes witness_address_script(std::uint64_t number);
/// OP_RETURN and a push for each of `pushes`.
bytes op_return_script(const std::vector<bytes>& pushes);

/// A block of exactly these transactions, without proof of work.
bytes make_block(const hash256& previous, std::uint32_t timestamp,
                 std::span<const raw_transaction> transactions);

/// The real genesis block of "bch-regtest", "btc-regtest" or "ltc-regtest".
bytes regtest_genesis(std::string_view network_name);
/// A genesis block that no real network has.
bytes make_genesis(std::uint64_t seed);

/// The built-in network of that name. Throws if there is none.
const network& network_named(std::string_view name);

}  // namespace dovetail::simnode
