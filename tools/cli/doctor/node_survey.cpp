#include "tools/cli/doctor/node_survey.hpp"

#include <netdb.h>
#include <unistd.h>

#include <random>

#include "actors/chain_tracker/tip_search.hpp"
#include "actors/scheduler/node_reach.hpp"
#include "actors/shell/run_plan.hpp"
#include "messages/rpc/replies.hpp"
#include "tools/cli/doctor/node_visit.hpp"

namespace dovetail::cli {
namespace {

constexpr duration answer_patience = 10s;
constexpr duration headers_patience = 2min;
constexpr std::int64_t sample_blocks = 200;

/// Connecting a datagram socket only looks up the route, and sends nothing.
std::string own_address_toward(const config::endpoint& node) {
  const addrinfo hints{.ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(node.host.c_str(), std::to_string(node.port).c_str(), &hints, &found) != 0)
    return {};
  const int route = ::socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  sockaddr_storage own{};
  auto* const address = reinterpret_cast<sockaddr*>(&own);
  socklen_t size = sizeof own;
  std::array<char, NI_MAXHOST> text{};
  if (::connect(route, found->ai_addr, found->ai_addrlen) == 0 &&
      ::getsockname(route, address, &size) == 0) {
    ::getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  }
  ::close(route);
  ::freeaddrinfo(found);
  return text.data();
}

/// The tip's place in `tree`, or none.
header_tree::position find_tip(node_visit& visit, header_tree& tree, const network& expected,
                               node_survey& seen) {
  using enum tip_search::finding;
  tip_search search{tree, expected, header_tree::genesis, visit.greeting().announced_height};
  for (const instant end = visit.now() + headers_patience; visit.now() < end;) {
    std::optional<tip_search::finding> result;
    const auto hear = [&](const message& said) {
      const auto* answer = said.as<msg::headers_received>();
      if (answer == nullptr) return;
      result = search.take(*answer);
      if (!answer->hashes.empty()) seen.tip_time = answer->last_time;
    };
    visit.tell(msg::get_headers{.locator = search.locator()});
    if (!visit.listen(answer_patience, hear, [&] { return result.has_value(); }))
      throw decode_error{"it does not answer a question for headers"};
    if (result == no_answer) break;
    seen.gives_headers = true;
    if (result == tip) return search.guess();
  }
  return header_tree::none;
}

/// Evenly spaced blocks come in a shuffled order, so that a sample that is cut short is still fair.
void weigh_blocks(node_visit& visit, const header_tree& tree, header_tree::position tip,
                  height_range wanted, node_survey& seen) {
  const std::int64_t count = std::min(wanted.size(), sample_blocks);
  msg::request_blocks sample;
  std::set<hash256> awaited;
  for (std::int64_t at = 0; at < count; ++at) {
    const auto height = wanted.first + (2 * at + 1) * wanted.size() / (2 * count);
    sample.requests.push_back({tree.block(tree.ancestor(tip, static_cast<block_height>(height)))});
    awaited.insert(sample.requests.back().block.hash);
  }
  std::ranges::shuffle(sample.requests, std::minstd_rand{});
  std::int64_t weighed = 0;
  std::int64_t total_bytes = 0;
  const auto weigh = [&](const hash256& hash, std::int64_t size) {
    if (awaited.erase(hash) == 0) return;
    total_bytes += size;
    seen.block_bytes = total_bytes * wanted.size() / ++weighed;
  };
  const auto hear = [&](const message& said) {
    if (const auto* small = said.as<msg::blocks_arrived>()) {
      for (const msg::arrived_block& each : small->blocks) weigh(each.block.hash, each.size);
    } else if (const auto* large = said.as<msg::block_offered>()) {
      weigh(large->hash, large->size);
      visit.tell(msg::block_verdict{.admitted = false});
    } else if (const auto* withheld = said.as<msg::blocks_withheld>()) {
      seen.block_problem = fmt::format("it withheld {} of the {} blocks that it was asked for",
                                       withheld->hashes.size(), count);
      awaited.clear();
    }
  };
  if (count == 0) return void(seen.block_bytes = 0);
  visit.tell(sample);
  if (!visit.listen(answer_patience, hear, [&] { return awaited.empty(); }) && weighed == 0)
    seen.block_problem = fmt::format("it sent no block within {} s", answer_patience / 1s);
}

void survey_chain(const node_spec& node, const config::scan_settings& scan, node_survey& seen) {
  // Each step names where its failure belongs.
  std::string* problem = &seen.connection_problem;
  try {
    node_visit visit{node};
    seen.user_agent = visit.greeting().greeting.user_agent;
    seen.pruned = visit.greeting().pruned;
    seen.takes_transactions = visit.session().takes_transactions();

    problem = &seen.header_problem;
    header_tree tree{node.network.genesis};
    const header_tree::position tip = find_tip(visit, tree, node.network, seen);
    if (tip == header_tree::none) return;
    const block_height height = tree.height(tip);
    seen.tip_height = height;

    problem = &seen.block_problem;
    if (seen.pruned) seen.first_served = std::max(0, height + 1 - pruned_depth);
    weigh_blocks(visit, tree, tip, {std::max(seen.first_served, scan.floor_under(height)), height},
                 seen);
  } catch (const dial_failure& failure) {
    seen.listens = false;
    *problem = failure.what();
  } catch (const std::runtime_error& failure) {
    *problem = failure.what();
  }
}

}  // namespace

node_survey survey_node(const config::node_settings& node, const config::scan_settings& scan) {
  node_spec spec = spec_of(node);
  node_survey seen{.own_address = own_address_toward(node.address)};
  survey_chain(spec, scan, seen);
  spec.proven = seen.gives_headers;
  // On a connection of its own, since the node may hang up on a listing and on old blocks alike.
  if (seen.connection_problem.empty()) seen.permissions = survey_permissions(spec, node.rpc);
  if (!node.rpc) return seen;
  seen.rpc_problem = call_rpc(spec, *node.rpc, rpc::storage_request(),
                              [&](std::string_view body) { seen.kept = rpc::read_storage(body); });
  if (seen.kept && seen.pruned && !node.pruned && seen.permissions.noban == true) {
    seen.first_served = seen.kept->first_kept;
    // About an eighth of what a node counts is undo data.
    if (scan.floor_under(seen.tip_height.value_or(0)) <= seen.first_served)
      seen.block_bytes = seen.kept->bytes / 8 * 7;
  }
  return seen;
}

}  // namespace dovetail::cli
