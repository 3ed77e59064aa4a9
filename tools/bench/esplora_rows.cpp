// The Esplora API beside the Electrum server of the same process. BDK's requests are replayed, in
// its order and as many at once, so that neither side's time includes a wallet's own work.

#include <fmt/format.h>

#include <csignal>

#include "messages/wallet/wallet.hpp"
#include "tools/bench/disk_floor.hpp"
#include "tools/bench/electrum_loads.hpp"
#include "tools/bench/esplora_requests.hpp"
#include "tools/bench/live_run.hpp"
#include "tools/bench/wallet_store.hpp"
#include "tools/rig/http_exchange.hpp"

namespace dovetail::bench::wallets {
namespace {

/// Dovetail on the cached store, with none of that in memory.
struct cold_server {
  explicit cold_server(const wallet_store& store)
      : run{store.database,
            {store.node_argument()},
            fmt::format("[http]\nlisten = \"127.0.0.1:{}\"\n[electrum]\ntcp = \"127.0.0.1:{}\"\n",
                        http_port, electrum_port)} {
    run.await([&] {
      try {
        return rig::http_exchange(http_port, "GET /health?require=history HTTP/1.0\r\n\r\n")
                   .status == 200;
      } catch (const std::exception&) {
        return false;
      }
    });
    evict(store.database);
  }
  ~cold_server() { run.process.stop(SIGTERM); }

  std::uint16_t http_port = simnode::unused_port();
  std::uint16_t electrum_port = simnode::unused_port();
  live_run run;
};

/// Sends each round when the one before is answered, and checks the replies once the clock has
/// stopped.
template <class Request>
double seconds_for(std::vector<std::vector<Request>>& rounds, std::uint16_t port, protocol spoken) {
  wallet_crowd crowd{port, spoken};
  crowd.grow_to(spoken == protocol::http ? parallel_requests : 1);
  std::vector<std::pair<Request*, std::string>> replies;
  const stopwatch clock;
  for (auto& round : rounds) {
    const std::size_t all = replies.size() + round.size();
    for (std::size_t member = 0; member < round.size(); ++member)
      crowd.send(member, round[member].line());
    crowd.listen([&](std::size_t member,
                     std::string_view reply) { replies.emplace_back(&round[member], reply); },
                 [&] { return replies.size() == all; });
  }
  const double seconds = clock.seconds();
  for (const auto& [request, reply] : replies) request->check(reply);
  return seconds;
}

template <class Request>
double mixed_rate(std::vector<Request>& requests, std::uint16_t port, protocol spoken) {
  constexpr double span_seconds = 10;
  wallet_crowd crowd{port, spoken};
  crowd.grow_to(mixed_connections);
  keep_busy(crowd, requests, [&](std::int64_t sent) { return sent < std::ssize(requests); });
  const stopwatch clock;
  const auto sent =
      keep_busy(crowd, requests, [&](std::int64_t) { return clock.seconds() < span_seconds; });
  return static_cast<double>(sent) / clock.seconds();
}

/// The shop's two chains, each to the end of its gap.
std::vector<std::vector<hash256>> shop_chains() {
  const auto chains =
      wallet::read_wallet(shop_wallet.descriptor(), simnode::network_named("btc-regtest"));
  std::vector<std::vector<hash256>> scripts;
  for (const std::int64_t used : {shop_wallet.receiving, shop_wallet.change}) {
    const auto& chain = chains.at(scripts.size());
    auto& hashes = scripts.emplace_back();
    for (std::uint32_t index = 0; index < used + std::int64_t{stop_gap}; ++index)
      hashes.push_back(sha256(chain.script_at(index)));
  }
  return scripts;
}

void compare_restores(context& bench, const wallet_store& store, const chain_model& model,
                      std::span<const std::vector<hash256>> chains) {
  auto scan = full_scan_rounds(model, chains);
  std::vector<hash256> scripts = chains[0];
  scripts.insert(scripts.end(), chains[1].begin(), chains[1].end());
  std::vector<std::vector<prepared_request>> restore;
  for (const prepared_request& batch : restore_requests(model, scripts)) restore.push_back({batch});

  std::map<std::string, std::vector<double>> scans;
  std::map<std::string, std::vector<double>> restores;
  for (int left = bench.settings().repeats; left > 0; --left) {
    for (const protocol spoken : {protocol::http, protocol::electrum}) {
      const cold_server server{store};
      for (const char* state : {"cold", "warm", "warm", "warm"}) {
        spoken == protocol::http
            ? scans[state].push_back(seconds_for(scan, server.http_port, spoken))
            : restores[state].push_back(seconds_for(restore, server.electrum_port, spoken));
      }
    }
  }
  for (const char* state : {"warm", "cold"}) {
    const double ours = median(scans[state]);
    const double theirs = median(restores[state]);
    bench.add({fmt::format("BDK's requests for a full scan of {} used scripts, {}",
                           shop_wallet.used_scripts(), state),
               fmt::format("{:.2f} s, {:.1f} times the Electrum restore's {:.2f} s", ours,
                           ours / theirs, theirs),
               "at most 3 times",
               ours <= 3 * theirs,
               {{"esplora_seconds", ours}, {"electrum_seconds", theirs}}});
  }
}

void compare_mixed_rates(context& bench, const cold_server& server, const chain_model& model) {
  std::vector<esplora_request> ours;
  std::vector<prepared_request> theirs;
  for (const electrum_question& question : mixed_questions(model)) {
    ours.push_back(in_esplora(model, question));
    theirs.emplace_back(question);
  }
  const double esplora = mixed_rate(ours, server.http_port, protocol::http);
  const double electrum = mixed_rate(theirs, server.electrum_port, protocol::electrum);
  bench.add(
      {fmt::format("Mixed requests a second, {} connections", mixed_connections),
       fmt::format("{:.0f}, {:.2f} of Electrum's {:.0f}", esplora, esplora / electrum, electrum),
       "at least half",
       2 * esplora >= electrum,
       {{"esplora_per_second", esplora}, {"electrum_per_second", electrum}}});
}

void compare_pages(context& bench, const cold_server& server, const chain_model& model,
                   const hash256& script) {
  constexpr std::size_t repeats = 500;
  const std::size_t entries = model.entries(script).size();
  const auto page_ms = [&](std::size_t skipped) {
    std::vector rounds(repeats, std::vector{history_page(model, script, skipped)});
    seconds_for(rounds, server.http_port, protocol::http);
    return 1'000 * seconds_for(rounds, server.http_port, protocol::http) / repeats;
  };
  const double first = page_ms(0);
  const double last = page_ms(entries - 25);
  bench.add({fmt::format("The first and the last page of a script with {} entries", entries),
             fmt::format("{:.2f} ms and {:.2f} ms", first, last),
             "within 2 times",
             std::max(first, last) <= 2 * std::min(first, last),
             {{"first_ms", first}, {"last_ms", last}, {"entries", entries}}});
}

void measure_esplora(context& bench) {
  constexpr std::size_t busy_entries = 100'000;
  const wallet_store store{bench};
  const auto chains = shop_chains();
  // Each is busier than the one before.
  std::vector<hash256> busy;
  for (const std::uint64_t number : {15, 7, 3, 0})
    busy.push_back(sha256(simnode::address_script(number)));
  std::vector<hash256> named = busy;
  for (const auto& scripts : chains) named.insert(named.end(), scripts.begin(), scripts.end());
  const chain_model model{store.tree, named};

  bench.attempt("BDK's full scan", [&] { compare_restores(bench, store, model, chains); });
  const cold_server server{store};
  bench.attempt("Mixed requests", [&] { compare_mixed_rates(bench, server, model); });
  const auto chosen = std::find_if(busy.begin(), busy.end() - 1, [&](const hash256& script) {
    return model.entries(script).size() >= busy_entries;
  });
  bench.attempt("Pages", [&] { compare_pages(bench, server, model, *chosen); });
}

const group esplora_group{"esplora", 77, measure_esplora};

}  // namespace
}  // namespace dovetail::bench::wallets
