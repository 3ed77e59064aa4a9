#pragma once

// The few JSON-RPC calls that Dovetail makes to a node, and their replies.

#include "messages/protocol/broadcasts.hpp"
#include "messages/protocol/fees.hpp"
#include "messages/store_records.hpp"

/// Every `read_` function throws `decode_error` for a reply that does not answer its question.
/// All text that comes out is printable.
namespace dovetail::rpc {

/// Above the hex of the largest transaction that can be broadcast.
inline constexpr std::size_t reply_bytes_max = 2 * broadcast_bytes_max + 10'000;

/// Whether the reply is error -28, which a node gives to every call until it has started.
bool is_warming_up(std::string_view body);

/// What a node may let through, in place of its defaults.
struct sending_limits {
  /// Satoshis per 1,000 virtual bytes. Not for Bitcoin Cash.
  std::optional<std::int64_t> max_fee_rate;
  /// For Bitcoin Cash, whose cap can only be lifted altogether.
  bool lifts_fee_cap = false;
  /// For Bitcoin Core 25 or later, which otherwise refuses value that is sent to `OP_RETURN`.
  bool allows_burning = false;
};

struct sending_reply {
  msg::node_word word = msg::node_word::rejected;
  std::string reason;
  /// Set if RPC has taken it.
  std::optional<hash256> txid;
  /// The node printed the call's usage, as it does when given an argument that it does not know.
  bool is_usage = false;
};

/// Nodes word "I have it already" as a rejection, over P2P and RPC alike.
sending_reply meaning_of_rejection(std::string_view reason);

std::string sending_request(byte_view transaction, const sending_limits& limits);
/// Rule M2: every error is an answer. One that does not judge the transaction is `unsent`.
sending_reply read_sending(std::string_view body);

std::string fetching_request(const hash256& txid);
/// Null if the node does not have it.
shared_bytes read_fetching(std::string_view body, const hash256& txid);

std::string estimate_request(chain_family family, std::int32_t blocks, msg::fee_mode mode);
/// Satoshis per 1,000 bytes. Nothing if the node has no estimate.
std::optional<std::int64_t> read_estimate(std::string_view body);

std::string policy_request();
/// All but `takes_packages`. What the node does not tell is unset.
msg::relay_policy read_policy(std::string_view body);

struct node_traits {
  /// Older versions than Bitcoin Core 28 may take a package, but do not relay it.
  bool takes_packages = false;
  std::optional<std::int64_t> incremental_rate;
};

/// For Bitcoin and Litecoin.
std::string traits_request();
node_traits read_traits(std::string_view body);

std::string peers_request();
/// Those of the newest peer with this user agent. Nothing if there is none, or the node lists none.
std::optional<std::vector<std::string>> read_permissions(std::string_view body,
                                                         std::string_view user_agent);

/// What a node keeps of its blocks.
struct node_storage {
  bool can_prune = false;
  bool prunes_by_itself = false;
  /// It has every block from this one up.
  block_height first_kept = 0;
  /// Of its blocks and their undo data.
  std::int64_t bytes = 0;
};

std::string storage_request();
node_storage read_storage(std::string_view body);

std::string block_hash_request(block_height height);
/// Nothing if the node's chain is shorter.
std::optional<hash256> read_block_hash(std::string_view body);

/// The node deletes those of its files that have no block above `height`.
std::string pruning_request(block_height height);
/// Why it refused, if it did. A chain that is still too short to prune is no refusal.
std::optional<std::string> read_pruning(std::string_view body);

struct package_reply {
  msg::package_result result;
  /// Those that the node's mempool now holds, with these very witnesses.
  std::vector<mempool_transaction> held;
};

std::string package_request(std::span<const mempool_transaction> members,
                            const sending_limits& limits);
package_reply read_package(std::string_view body, std::span<const mempool_transaction> members);

}  // namespace dovetail::rpc
