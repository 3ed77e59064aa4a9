// A whole wallet in one request, against the restore that a wallet does over the Electrum protocol.

#include <fmt/format.h>

#include <csignal>

#include "messages/wallet/wallet.hpp"
#include "tools/bench/disk_floor.hpp"
#include "tools/bench/electrum_client.hpp"
#include "tools/bench/wallet_store.hpp"
#include "tools/rig/http_exchange.hpp"

namespace dovetail::bench {
namespace {

/// `dovetail run` on the store, with its file out of memory once it has come to rest.
class wallet_server {
public:
  explicit wallet_server(const wallet_store& store) {
    evict(store.database);
    process_.emplace(
        rig::run_command(store.database, {store.node_argument()},
                         {"--http", fmt::format("127.0.0.1:{}", http_port()), "--electrum",
                          fmt::format("127.0.0.1:{}", electrum_port())}));
    const auto is_ready = [&] {
      const double before = process_->cpu_seconds();
      std::this_thread::sleep_for(std::chrono::milliseconds{300});
      try {
        return rig::http_exchange(http_port(), "GET /health?require=history HTTP/1.0\r\n\r\n")
                       .status == 200 &&
               process_->cpu_seconds() - before < 0.02;
      } catch (const std::exception&) {
        return false;
      }
    };
    if (!rig::wait_until(is_ready)) throw std::runtime_error{"it never rests:\n" + process_->err()};
    evict(store.database);
  }
  void stop() { process_->stop(SIGTERM); }

  std::uint16_t http_port() const { return simnode::local_port(http_port_); }
  std::uint16_t electrum_port() const { return simnode::local_port(electrum_port_); }

private:
  simnode::descriptor http_port_ = simnode::reserve_port();
  simnode::descriptor electrum_port_ = simnode::reserve_port();
  std::optional<rig::child_process> process_;
};

/// With every default but `limit`.
double time_wallet_request(const wallet_server& server, const planted_wallet& planted,
                           std::int64_t limit) {
  const std::string body =
      nlohmann::json{{"wallet", planted.descriptor()}, {"limit", limit}}.dump();
  const stopwatch clock;
  const auto reply = rig::http_exchange(
      server.http_port(),
      fmt::format("POST /v1/wallet HTTP/1.0\r\nContent-Length: {}\r\n\r\n{}", body.size(), body));
  const double seconds = clock.seconds();
  auto answer = nlohmann::json::parse(reply.body);
  if (answer["balance_satoshis"] != planted.balance_satoshis() ||
      answer["transaction_count"] != planted.transactions() ||
      std::ssize(answer["unspent_outputs"]) != planted.receiving ||
      std::ssize(answer["history"]) != std::min(limit, planted.transactions())) {
    throw std::runtime_error{fmt::format("the wallet was answered with {:.300}", reply.body)};
  }
  return seconds;
}

/// A wallet subscribes to its scripts up to a gap of 20, and then fetches their histories, and the
/// transactions with their proofs. Its own deriving and checking are not timed.
class electrum_restore {
public:
  explicit electrum_restore(const planted_wallet& planted) : planted_{planted} {
    constexpr std::int64_t electrum_gap = 20;
    const auto chains =
        wallet::read_wallet(planted.descriptor(), simnode::network_named("btc-regtest"));
    for (const wallet::script_chain& chain : chains) {
      const std::int64_t used = chain.is_change ? planted.change : planted.receiving;
      for (std::uint32_t index = 0; index < used + electrum_gap; ++index) {
        const auto script = nlohmann::json::array({sha256(chain.script_at(index)).hex()});
        statuses_.push_back({"blockchain.scripthash.subscribe", script,
                             [is_used = index < used](const nlohmann::json& status) {
                               return status.is_string() == is_used;
                             }});
        if (index < used) scripts_.push_back(script);
      }
    }
  }

  double time(const wallet_server& server) const {
    wallets::wallet_connection connection{server.electrum_port()};
    connection.await_agreement();
    std::map<std::string, int> heights;
    const auto note = [&](const nlohmann::json& history) {
      for (const auto& entry : history) heights[entry.at("tx_hash")] = entry.at("height");
      return !history.empty();
    };
    std::vector<wallets::electrum_question> histories;
    for (const auto& script : scripts_)
      histories.push_back({"blockchain.scripthash.get_history", script, note});
    double seconds = time_batches(connection, statuses_);
    seconds += time_batches(connection, histories);
    if (std::ssize(heights) != planted_.transactions())
      throw std::runtime_error{"the restore is incomplete"};
    std::vector<wallets::electrum_question> details;
    for (const auto& [txid, height] : heights) {
      details.push_back({"blockchain.transaction.get", nlohmann::json::array({txid}),
                         [](const nlohmann::json& raw) { return raw.is_string(); }});
      details.push_back({"blockchain.transaction.get_merkle", nlohmann::json::array({txid, height}),
                         [](const nlohmann::json& proof) { return proof.contains("merkle"); }});
    }
    return seconds + time_batches(connection, details);
  }

private:
  static double time_batches(wallets::wallet_connection& connection,
                             const std::vector<wallets::electrum_question>& questions) {
    double seconds = 0;
    for (wallets::prepared_request& batch : wallets::in_batches(questions)) {
      const stopwatch clock;
      const std::string reply = connection.exchange(batch.line());
      seconds += clock.seconds();
      batch.check(reply);
    }
    return seconds;
  }

  planted_wallet planted_;
  std::vector<wallets::electrum_question> statuses_;
  std::vector<nlohmann::json> scripts_;
};

struct cold_and_warm {
  double cold = 0;
  double warm = 0;
};

/// Each cold run has a server of its own, which then runs the work again.
cold_and_warm time_on_new_servers(const wallet_store& store, int repeats,
                                  const std::function<double(const wallet_server&)>& work) {
  std::vector<double> colds;
  std::vector<double> warms;
  for (int run = 0; run < repeats; ++run) {
    wallet_server server{store};
    colds.push_back(work(server));
    warms.push_back(work(server));
    server.stop();
  }
  return {median(colds), median(warms)};
}

row against_restore(std::string name, double seconds, double restore_seconds, bool has_target) {
  const double lead = restore_seconds / seconds;
  return {std::move(name),
          fmt::format("{:.0f} ms, against {:.0f} ms for its Electrum restore: {:.1f} times as fast",
                      seconds * 1000, restore_seconds * 1000, lead),
          has_target ? "at least 2 times" : "",
          !has_target || lead >= 2,
          {{"seconds", seconds}, {"restore_seconds", restore_seconds}}};
}

void measure_whole_wallets(context& bench) {
  constexpr std::int64_t usual_page = 100;
  const wallet_store store{bench};
  const int repeats = bench.settings().repeats;
  const auto time_requests = [&](const planted_wallet& planted, std::int64_t limit) {
    return time_on_new_servers(store, repeats, [&](const wallet_server& server) {
      return time_wallet_request(server, planted, limit);
    });
  };
  const electrum_restore restore{shop_wallet};
  const auto theirs = time_on_new_servers(
      store, repeats, [&](const wallet_server& server) { return restore.time(server); });
  const auto usual = time_requests(shop_wallet, usual_page);
  const auto whole = time_requests(shop_wallet, shop_wallet.transactions());
  bench.add(against_restore("A wallet of 2,000 used scripts, warm", usual.warm, theirs.warm, true));
  bench.add(against_restore("The same, cold", usual.cold, theirs.cold, true));
  bench.add(against_restore("With every entry and its fee on one page, warm", whole.warm,
                            theirs.warm, false));
  bench.add(against_restore("With every entry and its fee on one page, cold", whole.cold,
                            theirs.cold, false));

  const planted_wallet large = exchange_wallet(bench.settings());
  const auto taken = time_requests(large, usual_page);
  const double growth = taken.warm / usual.warm * static_cast<double>(shop_wallet.used_scripts()) /
                        static_cast<double>(large.used_scripts());
  bench.add({fmt::format("A wallet of {} used scripts", large.used_scripts()),
             fmt::format("{:.2f} s warm and {:.2f} s cold; each script costs {:.2f} times what one "
                         "of the 2,000 does",
                         taken.warm, taken.cold, growth),
             "at most 1.2 times",
             growth <= 1.2,
             {{"warm_seconds", taken.warm}, {"cold_seconds", taken.cold}, {"ratio", growth}}});
}

const group whole_wallets_group{"wallets", 76, measure_whole_wallets};

}  // namespace
}  // namespace dovetail::bench
