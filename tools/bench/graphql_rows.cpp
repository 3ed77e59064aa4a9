// The queries that Chaingraph's clients send, in process, and the server under load.

#include <fmt/format.h>

#include <csignal>
#include <fstream>

#include "storage/graphql/executor.hpp"
#include "storage/graphql/request.hpp"
#include "storage/read/reader/reader.hpp"
#include "storage/write/writer.hpp"
#include "tools/bench/live_run.hpp"
#include "tools/bench/settled_copy.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

struct client_shape {
  const char* name;
  /// Words in capitals stand for the keys of a sample.
  const char* text;
};

constexpr std::array<client_shape, 14> client_shapes{{
    {"Authhead and identity output",
     "transaction(where: {hash: {_eq: CATEGORY}}) { authchains { authchain_length"
     " authhead { hash identity_output { locking_bytecode fungible_token_amount } } } }"},
    {"The last migration with a pattern",
     R"(transaction(where: {hash: {_eq: CATEGORY}}) { authchains { migrations(limit: 1,
          order_by: {migration_index: desc}, where: {transaction: {outputs:
          {locking_bytecode_pattern: {_like: "76a9%"}}}}) { transaction { hash } } } })"},
    {"The transaction that spends category:0",
     "transaction(where: {inputs: {outpoint_transaction_hash: {_eq: CATEGORY},"
     " outpoint_index: {_eq: 0}}}) { hash block_inclusions { block { timestamp } } }"},
    {"Unspent by category",
     "output(limit: 5000, offset: 0, where: {token_category: {_eq: CATEGORY},"
     " _not: {spent_by: {}}}) { transaction_hash output_index fungible_token_amount }"},
    {"By commitment, on a node",
     "output(where: {token_category: {_eq: CATEGORY}, nonfungible_token_commitment:"
     " {_eq: COMMITMENT}, transaction: {ON_NODE}}) { transaction_hash spent_by { input_index } }"},
    {"Unspent by script",
     "output(where: {locking_bytecode: {_eq: SCRIPT}, _not: {spent_by: {}}})"
     " { transaction_hash output_index value_satoshis }"},
    {"search_output on a node, with spenders",
     "search_output(args: {locking_bytecode_hex: SCRIPTS}, where: {transaction: {ON_NODE}})"
     " { transaction_hash spent_by { transaction { block_inclusions { block { height } } } } }"},
    {"A transaction by hash, with its sources",
     "transaction(where: {hash: {_eq: TXID}, ON_NODE}) { encoded_hex fee_satoshis"
     " inputs { value_satoshis outpoint { locking_bytecode } } }"},
    {"The highest block on a node, raw",
     R"(block(limit: 1, order_by: {height: desc},
          where: {accepted_by: {node: {name: {_like: "%bench"}}}}) { height encoded_hex })"},
    {"A node's tip by block id",
     "node { accepted_blocks(limit: 1, order_by: {block_internal_id: desc}) { block { height } } "
     "}"},
    {"An OP_RETURN prefix of 6 bytes, distinct, paged",
     "search_output_prefix(args: {locking_bytecode_prefix_hex: SHORT_PREFIX}, limit: 25, offset: "
     "25,"
     " distinct_on: locking_bytecode, where: {transaction: {ON_NODE}}) { locking_bytecode }"},
    {"A prefix of 17 bytes",
     "search_output_prefix(args: {locking_bytecode_prefix_hex: LONG_PREFIX})"
     " { transaction { hash block_inclusions { block { height } } } }"},
    {"Transactions that spend a category, paged by id",
     "transaction(limit: 100, order_by: {internal_id: asc}, where: {internal_id: {_gt: 1000},"
     " inputs: {outpoint: {token_category: {_eq: CATEGORY}}}}) { internal_id hash }"},
    {"Transactions that spend from a script, paged by id",
     "transaction(limit: 100, order_by: {internal_id: asc}, where: {internal_id: {_gt: 1000},"
     " inputs: {outpoint: {locking_bytecode: {_eq: SCRIPT}}}}) { internal_id hash }"},
}};

/// Longer words first, where one begins another.
using sample_keys = std::vector<std::pair<std::string, std::string>>;

std::string response_to(query::reader& source, std::string fields, const sample_keys& keys = {}) {
  for (const auto& [word, value] : keys) {
    for (auto at = fields.find(word); at != fields.npos; at = fields.find(word)) {
      fields.replace(at, word.size(), value);
    }
  }
  auto asked = graphql::prepare({{"query", "{" + fields + "}"}});
  return graphql::execute(source, asked, {}).text;
}

graphql::json first_root(query::reader& source, const std::string& fields) {
  return graphql::json::parse(response_to(source, fields)).at("data").front();
}

/// The keys of the first NFT and data carrier after transaction `id`, unless their results are
/// large.
std::optional<sample_keys> sample_after(query::reader& source, std::int64_t id) {
  constexpr int small_result = 100;
  const auto first = [&](std::string_view filter) {
    return first_root(
        source,
        fmt::format(
            "transaction(limit: 1, order_by: {{internal_id: asc}}, where: "
            "{{internal_id: {{_gt: {0}}}, outputs: {{{1}}}}}) {{ hash outputs(where: "
            "{{{1}}}) {{ locking_bytecode token_category nonfungible_token_commitment }} }}",
            id, filter));
  };
  const auto minted = first(R"(nonfungible_token_commitment: {_gt: "\\x"})");
  const auto carrier = first(R"(locking_bytecode_pattern: {_like: "6a02%"})");
  if (minted.empty() || carrier.empty()) return {};
  const auto& nft = minted[0]["outputs"][0];
  for (const auto* key : {"locking_bytecode", "token_category"}) {
    const auto outputs = first_root(
        source, fmt::format("output(limit: {}, where: {{{}: {{_eq: {}}}}}) {{ output_index }}",
                            small_result + 1, key, nft[key].dump()));
    if (outputs.size() > small_result) return {};
  }
  const auto hex = [](const graphql::json& bytea) { return bytea.get<std::string>().substr(2); };
  const auto data = hex(carrier[0]["outputs"][0]["locking_bytecode"]);
  return sample_keys{{"ON_NODE", R"(_or: [{node_validations: {node: {name: {_regex: "bench"}}}},
          {block_inclusions: {block: {accepted_by: {node: {name: {_regex: "bench"}}}}}}])"},
                     {"TXID", minted[0]["hash"].dump()},
                     {"CATEGORY", nft["token_category"].dump()},
                     {"COMMITMENT", nft["nonfungible_token_commitment"].dump()},
                     {"SCRIPTS", fmt::format("\"{{{}}}\"", hex(nft["locking_bytecode"]))},
                     {"SCRIPT", nft["locking_bytecode"].dump()},
                     {"SHORT_PREFIX", fmt::format("\"{}\"", data.substr(0, 12))},
                     {"LONG_PREFIX", fmt::format("\"{}\"", data.substr(0, 34))}};
}

void time_shape(context& bench, query::reader& source, const client_shape& shape,
                const std::vector<sample_keys>& samples) {
  std::vector<double> times;
  std::vector<double> cpu_times;
  std::size_t with_rows = 0;
  for (const auto& keys : samples) {
    // Once to bring the pages into the system's cache, which the other samples then push out of
    // the connection's own.
    with_rows += response_to(source, shape.text, keys).find("[{") != std::string::npos ? 1 : 0;
  }
  for (const auto& keys : samples) {
    const auto cpu_before = std::clock();
    const stopwatch clock;
    response_to(source, shape.text, keys);
    times.push_back(clock.seconds() * 1e3);
    cpu_times.push_back(static_cast<double>(std::clock() - cpu_before) * 1e3 / CLOCKS_PER_SEC);
  }
  const auto slow = quantile(times, 0.95);
  bench.add({fmt::format("GraphQL: {}", shape.name),
             fmt::format("{:.1f} ms at the median, {:.1f} ms at p95 (CPU: {:.1f} ms)",
                         median(times), slow, quantile(cpu_times, 0.95)),
             "under 50 ms",
             slow < 50 && with_rows > 0,
             {{"median_ms", median(times)}, {"p95_ms", slow}, {"samples_with_rows", with_rows}}});
}

void measure_client_shapes(context& bench) {
  constexpr std::size_t sample_count = 40;
  const auto transactions = bench.settings().large;
  const auto synced = bench.synced_database(chain_recipe::mainnet_shape(transactions));
  query::reader source{settled_copy(synced, bench.fresh_database().parent_path())};
  simnode::random_source random{1};
  std::vector<sample_keys> samples;
  for (int tries = 0; samples.size() < sample_count; ++tries) {
    if (tries == 2000) throw std::runtime_error{"the chain has too few small categories"};
    auto keys = sample_after(source, static_cast<std::int64_t>(random.below(transactions)));
    if (keys) samples.push_back(std::move(*keys));
  }
  for (const auto& shape : client_shapes) time_shape(bench, source, shape, samples);
}

void measure_mempool_shape(context& bench) {
  const auto database = bench.fresh_database();
  storage::writer writer{database};
  mempool_change change{writer.register_node("bench", "bch-regtest")};
  simnode::miner chain{"bch-regtest"};
  const auto tip = chain.extend(simnode::genesis_id, 10, {.transactions = 1000});
  for (auto& each : chain.loose_payments(tip, 50'000)) {
    change.added.push_back({each.txid, std::make_shared<const bytes>(std::move(each.raw))});
  }
  writer.commit({.mempools = {std::move(change)}}, std::chrono::system_clock::now());
  query::reader source{database};
  time_shape(bench, source,
             {"The newest of a mempool of 50,000",
              "node { unconfirmed_transaction_count unconfirmed_transactions(limit: 5,"
              " order_by: {validated_at: desc}) { transaction { hash output_value_satoshis } } }"},
             std::vector<sample_keys>(20));
}

/// GraphQL's errors come with status 200, so wrk has to read the bodies.
constexpr const char* wrk_script = R"lua(
wrk.method = "POST"
wrk.body = [[{"query": "{ block(limit: 1, order_by: {height: desc}) { hash transactions(limit: 3) { transaction { hash fee_satoshis } } } }"}]]
refused = 0
function setup(thread) only = thread end
function response(status, headers, body)
  if status ~= 200 or not body:find('^{"data"') then refused = refused + 1 end
end
function done(summary, latency)
  local e = summary.errors
  io.stderr:write(string.format('{"requests": %d, "seconds": %f, "p99_ms": %f, "errors": %d}',
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3,
    e.connect + e.read + e.write + e.timeout + only:get("refused")))
end
)lua";

void measure_under_load(context& bench) {
  using namespace std::chrono_literals;
  constexpr int new_blocks = 20;
  const auto recipe = chain_recipe::mainnet_shape(bench.settings().small);
  simnode::miner chain{bench.chain(recipe), 2};
  // Slow enough for the sync to outlast the measurement.
  auto node = serve(chain.tree(), {.bytes_per_second = bench.settings().small * 40});
  const auto database = bench.fresh_database();
  const auto script = database.parent_path() / "load.lua";
  std::ofstream{script} << wrk_script;
  const auto port = simnode::unused_port();
  live_run run{database,
               {node.node_argument(context::node_name)},
               fmt::format("[http]\nlisten = \"127.0.0.1:{}\"", port)};
  run.await_saved(1, 1);
  rig::child_process wrk{{"wrk", "-t1", "-c64", "-d1m", "--timeout", "10s", "-s", script,
                          fmt::format("http://127.0.0.1:{}/v1/graphql", port)}};
  std::vector<double> delays;
  while (delays.size() < new_blocks && run.saved(1) <= recipe.blocks) {
    std::this_thread::sleep_for(200ms);
    const auto announced = run.clock.seconds();
    const auto tip = node.with([&](simnode::node& core) {
      core.set_tip(chain.extend(core.tip(), 1));
      return core.tip();
    });
    delays.push_back(run.await_block(chain[tip]) - announced);
  }
  auto figures = nlohmann::json::parse(wrk.stop(SIGINT).err);
  figures["block_seconds"] = delays;
  const auto rate = figures["requests"].get<double>() / figures["seconds"].get<double>();
  bench.add({"wrk with 64 connections during a sync",
             fmt::format("{:.0f} queries a second, {} errors; the slowest of {} new blocks saved "
                         "in {:.2f} s",
                         rate, figures["errors"].get<int>(), delays.size(), quantile(delays, 1)),
             "no errors; within 1 s", rate > 0 && figures["errors"] == 0 && quantile(delays, 1) < 1,
             figures});
}

void measure_graphql(context& bench) {
  bench.attempt("GraphQL", [&] { measure_client_shapes(bench); });
  bench.attempt("GraphQL on a mempool", [&] { measure_mempool_shape(bench); });
}

void measure_http(context& bench) {
  bench.attempt("wrk during a sync", [&] { measure_under_load(bench); });
}

const group graphql_group{"graphql", 70, measure_graphql};
const group http_group{"http", 71, measure_http};

}  // namespace
}  // namespace dovetail::bench
