#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>

#include "tools/bench/bench.hpp"

namespace dovetail::bench {
namespace {

report measure_groups(const options& settings, const std::vector<std::string>& chosen) {
  report results;
  context shared{settings, results};
  for (const auto* each : group::all()) {
    const bool is_named = std::ranges::find(chosen, each->name) != chosen.end();
    if (chosen.empty() ? each->when == group::running::by_name : !is_named) continue;
    results.sections.push_back({each->name, {}});
    shared.attempt(each->name, [&] { each->measure(shared); });
  }
  return results;
}

void save_report(const report& results, const std::filesystem::path& directory) {
  std::filesystem::create_directories(directory);
  std::ofstream{directory / "results.md"} << results.markdown();
  std::ofstream{directory / "results.json"} << results.json().dump(2) << '\n';
  if (!results.rates.empty()) std::ofstream{directory / "rate.svg"} << plot(results.rates);
}

}  // namespace
}  // namespace dovetail::bench

int main(int argc, char** argv) {
  using namespace dovetail::bench;
  std::vector<std::string> names;
  for (const auto* each : group::all()) names.push_back(each->name);

  options settings;
  std::vector<std::string> chosen;
  std::filesystem::path output;
  bool as_json = false;
  CLI::App app{"Measures Dovetail against its targets. Exits 1 if one is missed."};
  app.option_defaults()->always_capture_default();
  app.add_option("groups", chosen, "Groups to run; by default all but past-memory")
      ->check(CLI::IsMember(names));
  app.add_option("--cache", settings.cache, "Where generated chains and databases are kept");
  app.add_option("--litecoin-chain", settings.litecoin_chain,
                 "A regtest chain for litecoind to load instead of a generated one")
      ->check(CLI::ExistingFile);
  app.add_option("--repeats", settings.repeats, "Runs of each timed sync")
      ->check(CLI::Range(1, 99));
  app.add_option("--small", settings.small, "Transactions in the small chain")
      ->check(CLI::Range(25'000, 1'000'000'000));
  app.add_option("--large", settings.large, "Transactions in the large chain")
      ->check(CLI::Range(25'000, 1'000'000'000));
  app.add_option("--vast", settings.vast, "Transactions in the largest chain of past-memory")
      ->check(CLI::Range(25'000, 2'000'000'000));
  auto* bchn = app.add_option("--bchn", settings.bchn,
                              "Bitcoin Cash Node's bitcoind, for Electrum servers to follow")
                   ->envname("DOVETAIL_BCHN")
                   ->check(CLI::ExistingFile);
  app.add_option("--rival-command", settings.rival_command,
                 "Runs another Electrum server. The shell is given $DATA, $LISTEN, $NODE_P2P, "
                 "$NODE_RPC and $NODE_COOKIE")
      ->needs(bchn);
  app.add_option("--rival-address", settings.rival_address,
                 "127.0.0.1:PORT of another Electrum server")
      ->needs(bchn);
  app.add_option("--compare-with", settings.other_binary,
                 "A dovetail binary that does not compress, for the group compression")
      ->check(CLI::ExistingFile);
  app.add_option("--real-blocks", settings.real_blocks,
                 "A folder of real blocks in .block files, for the group compression");
  app.add_option("--output", output, "Where to write results.md, results.json and rate.svg");
  app.add_flag("!--no-baseline", settings.baseline, "Leave out the slow plain baseline and FTS5");
  app.add_flag("--json", as_json, "Print JSON instead of a table");
  CLI11_PARSE(app, argc, argv);

  const auto results = measure_groups(settings, chosen);
  save_report(results, output.empty() ? settings.cache : output);
  fmt::print("{}\n", as_json ? results.json().dump(2) : results.markdown());
  return results.all_met() ? 0 : 1;
}
