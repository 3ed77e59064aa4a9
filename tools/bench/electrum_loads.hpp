#pragma once

#include "tools/bench/electrum_servers.hpp"

namespace dovetail::bench::wallets {

/// What a measurement works on.
struct trial {
  chain_model& model;
  shared_node& node;
  contender& server;
};

/// What some work took.
struct expense {
  double seconds = 0;
  double server_cpu_seconds = 0;
  double node_cpu_seconds = 0;
  double client_cpu_seconds = 0;
};

/// Counts from its construction.
class expense_meter {
public:
  explicit expense_meter(const trial& on) : on_{on}, start_{so_far()} {}
  expense read() const;

private:
  expense so_far() const;

  trial on_;
  stopwatch clock_;
  expense start_;
};

/// Sends `requests` on a new connection, each when the one before is answered, and checks the
/// replies once the clock has stopped.
expense ask_in_turn(const trial& on, std::vector<prepared_request>& requests);

/// A wallet's restore: it subscribes to 2,000 scripts, of which one in ten was used, and then
/// fetches those histories, and their transactions with proofs.
std::vector<prepared_request> restore_requests(const chain_model& model);
/// The same for any scripts that the model follows.
std::vector<prepared_request> restore_requests(const chain_model& model,
                                               std::span<const hash256> scripts);

/// Goes round `requests` while `goes_on`, which is told how many were sent. Returns that number.
template <class Request>
std::int64_t keep_busy(wallet_crowd& crowd, std::vector<Request>& requests,
                       const std::function<bool(std::int64_t)>& goes_on) {
  std::vector<Request*> under_way(crowd.size());
  std::int64_t sent = 0;
  std::int64_t answered = 0;
  const auto send_next = [&](std::size_t member) {
    under_way[member] = &requests[sent++ % requests.size()];
    crowd.send(member, under_way[member]->line());
  };
  for (std::size_t member = 0; member < crowd.size(); ++member) send_next(member);
  crowd.listen(
      [&](std::size_t member, std::string_view reply) {
        under_way[member]->check(reply);
        ++answered;
        if (goes_on(sent)) send_next(member);
      },
      [&] { return answered == sent; });
  return sent;
}

inline constexpr std::size_t mixed_connections = 200;
/// Of the kinds that wallets send, and always the same.
std::vector<electrum_question> mixed_questions(const chain_model& model);

struct throughput {
  std::int64_t requests = 0;
  expense taken;
};

/// Each of `mixed_connections` keeps one of `mixed_questions` under way, for `span`.
throughput measure_mixed_requests(const trial& on, std::chrono::seconds span);

struct watching_figures {
  std::int64_t subscriptions = 0;
  expense subscribing;
  /// How much resident memory had grown after subscribing, and after the last block.
  std::int64_t subscribed_rss_bytes = 0;
  std::int64_t notified_rss_bytes = 0;
  /// From handing a payment to the node until its notification.
  std::vector<double> payment_seconds;
  /// From the node's accepting a block until each notification.
  std::vector<double> block_seconds;
  double cpu_seconds_per_block = 0;
  std::int64_t block_bytes = 0;
};

/// `clients` subscribe to 100 scripts each, and are then paid, singly and in blocks of 4 MB. This
/// extends the chain, so each call needs another `round`, counted from 0.
watching_figures measure_watching(const trial& on, std::size_t clients, int round);

}  // namespace dovetail::bench::wallets
