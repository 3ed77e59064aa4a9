#pragma once

#include "storage/payments/request.hpp"
#include "storage/read/reader/deadline.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::payments {

/// What a feed's caller knows of the nodes, and the file does not. Nodes go by their names.
struct node_advice {
  /// The one that answers for each network. Without one, the first followed node does.
  std::vector<std::string> chosen;
  /// Those that Dovetail has no connection to now.
  std::vector<std::string> down;
};

/// A network as a feed needs it.
struct stream_network {
  std::string name;
  /// Nothing if neither the store nor the settings describe it.
  std::optional<network> parameters;
  std::uint32_t tag = 0;
  /// The request's wallet, as it reads on this network.
  std::vector<wallet::script_chain> chains;
};

/// Finds the network that a request is about, and then the node that answers it at each step. Use
/// it within snapshots.
class node_picker {
public:
  /// The network is that of the named node, or else the one followed network that fits the cursors
  /// and takes the wallet and every address. Returns false if it needs more time. Throws
  /// `query::bad_question` and `wallet::wallet_error`.
  bool find_network(query::reader& source, const request& asked, std::span<const network> known,
                    const query::deadline& end);
  /// Once it is found.
  const stream_network& net() const { return networks_.front(); }

  std::vector<wallet::script_chain> take_chains() { return std::move(networks_.front().chains); }

  /// Throws `query::not_found` if the node has been forgotten, and no other may take its place.
  const query::stored_node& pick(query::reader& source, const node_advice& advice);
  /// The last that was picked.
  const query::stored_node& node() const { return node_; }

private:
  void list_networks(query::reader& source, const request& asked, std::span<const network> known);
  /// Rules out the networks on which `check` throws, and lets the last one's error through.
  void keep_networks(const std::function<void(stream_network&)>& check);
  void read_chains(std::string_view text);

  /// Those that the first `checked_` addresses have not ruled out.
  std::vector<stream_network> networks_;
  std::size_t checked_ = 0;
  bool is_named_ = false;
  query::stored_node node_;
};

}  // namespace dovetail::payments
