#include "storage/wallet/placing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "messages/chain/text.hpp"
#include "messages/wallet/wallet.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::wallet {

std::optional<placed_wallet> place_wallet(std::string_view text,
                                          std::span<const network> networks) {
  std::optional<placed_wallet> placed;
  std::optional<wallet_error> refusal;
  for (auto net = networks.begin(); net != networks.end(); ++net) {
    if (std::ranges::count(networks.begin(), net, net->name, &network::name) > 0) continue;
    try {
      auto chains = read_wallet(text, *net);
      if (placed) return {};
      placed = {*net, std::move(chains)};
    } catch (const wallet_error& problem) {
      // What the wallet's own network has against it says more than that it is not the others'.
      if (!refusal || refusal->is_other_network()) refusal = problem;
    }
  }
  if (!placed && refusal) throw wallet_error{*refusal};
  return placed;
}

placed_wallet place_wallet(std::string_view text, query::reader& source,
                           const std::optional<std::string>& node, std::span<const network> known) {
  const query::reader::snapshot current{source};
  auto nodes = query::followed_nodes(source);
  if (node || nodes.empty()) nodes = {query::choose_node(source, node)};
  std::vector<network> networks;
  for (const query::stored_node& each : nodes) {
    if (auto net = source.network_named(each.network, known)) networks.push_back(std::move(*net));
  }
  if (networks.empty()) {
    throw query::bad_question{
        fmt::format("the addresses of network {} are unknown: its configuration is needed",
                    in_quotes(nodes.front().network))};
  }
  auto placed = place_wallet(text, networks);
  // Only the asker can tell which network is meant, so this throws the list of nodes.
  if (!placed) query::choose_node(source, {});
  return std::move(placed).value();
}

}  // namespace dovetail::wallet
