#include "tools/bench/electrum_servers.hpp"

#include <fmt/format.h>

#include <csignal>
#include <regex>

#include "tools/bench/disk_floor.hpp"
#include "tools/bench/floor_client.hpp"

namespace dovetail::bench::wallets {
namespace {

namespace fs = std::filesystem;

/// For a first sync of any size that the benchmark is run with.
constexpr std::chrono::minutes sync_patience{30};

rig::node_program bchn_program(const options& settings) {
  return {
      settings.bchn,
      "bch-regtest",
      {"-expire=0", "-natpmp=0", "-txindex", rig::real_node::whitelisted, "-acceptnonstdtxn=1",
       // The chain is dated long ago, and regtest checks itself at a cost that mainnet does not.
       "-maxtipage=2000000000", "-checkblockindex=0", "-checkmempool=0", "-checkblocks=1",
       "-checkblockreads=0", "-rpcworkqueue=1024"}};
}

void submit_to(const rig::real_node& node, byte_view block) {
  const auto refusal = node.call("submitblock", nlohmann::json::array({to_hex(block)}));
  if (!refusal.is_null()) throw std::runtime_error{"the node refused a block: " + refusal.dump()};
}

void await_transaction_index(const rig::real_node& node) {
  const auto is_synced = [&] {
    return node.call("getindexinfo").at("txindex").at("synced") == true;
  };
  if (!rig::wait_until(is_synced, sync_patience)) throw std::runtime_error{"txindex never synced"};
}

fs::path loaded_node_folder(const options& settings, const simnode::block_tree& tree) {
  auto folder = wallet_chain_file(settings).replace_extension(".bchn");
  if (fs::exists(folder)) return folder;
  fmt::print(stderr, "      loading {}\n", folder.string());
  const auto unfinished = folder.string() + ".part";
  fs::remove_all(unfinished);
  rig::real_node node{bchn_program(settings), unfinished, {"-dbcache=1000", "-txindex=0"}};
  for (auto id = simnode::genesis_id + 1; id <= tree.newest(); ++id) submit_to(node, tree[id].raw);
  node.stop();
  // An index that grew with the chain would be built anew at the next start.
  node.start({"-txindex=1"});
  await_transaction_index(node);
  node.stop();
  fs::rename(unfinished, folder);
  return folder;
}

std::vector<fs::path> files_under(const fs::path& directory) {
  std::vector<fs::path> files;
  for (const auto& each : fs::recursive_directory_iterator{directory}) {
    if (each.is_regular_file()) files.push_back(each);
  }
  return files;
}

void evict_all_under(const fs::path& directory) {
  for (const auto& file : files_under(directory)) {
    try {
      evict(file);
    } catch (const std::system_error& error) {
      // A running program may have deleted it since.
      if (error.code() != std::errc::no_such_file_or_directory) throw;
    }
  }
}

std::uint16_t loopback_port_of(const std::string& address) {
  const std::regex form{R"((?:127\.0\.0\.1|localhost):(\d{1,5}))"};
  std::smatch parts;
  if (!std::regex_match(address, parts, form) || std::stoi(parts[1]) > UINT16_MAX) {
    throw std::invalid_argument{
        "--rival-address must be 127.0.0.1:PORT, since the node listens only on this machine"};
  }
  return std::stoi(parts[1]);
}

}  // namespace

shared_node::shared_node(const options& settings, std::shared_ptr<simnode::block_tree> tree,
                         const fs::path& directory)
    : directory_{directory}, tree_{std::move(tree)} {
  if (settings.bchn.empty()) {
    simulated_.emplace(simnode::network_named("bch-regtest"), tree_, tree_->newest());
    return;
  }
  fs::copy(loaded_node_folder(settings, *tree_), directory_, fs::copy_options::recursive);
  // This also writes the copy out, which would otherwise happen during the first measurement.
  evict_all_under(directory_);
  // Without these, a rival would have to poll. It learns the address from getzmqnotifications.
  const auto zmq_address = fmt::format("tcp://127.0.0.1:{}", simnode::local_port(zmq_port_));
  real_.emplace(bchn_program(settings), directory_,
                rig::arguments{"-zmqpubhashblock=" + zmq_address, "-zmqpubhashtx=" + zmq_address});
  await_transaction_index(*real_);
}

rig::arguments shared_node::variables() const {
  return {"NODE_P2P=" + real_.value().address(),
          fmt::format("NODE_RPC=127.0.0.1:{}", real_->rpc_port()),
          "NODE_COOKIE=" + fs::absolute(real_->cookie_file()).string()};
}

void shared_node::submit(const bytes& block) {
  if (real_) return submit_to(*real_, block);
  simulated_->with([&](simnode::node& core) { core.set_tip(tree_->add(block)); });
}

void shared_node::evict_blocks() const {
  if (real_) evict_all_under(directory_);
}

void shared_node::warm_blocks() const {
  download_chain(port(), simnode::network_named("bch-regtest"));
}

contender::contender(fs::path directory) : directory_{std::move(directory)} {
  fs::create_directories(directory_);
}

contender contender::dovetail(const shared_node& node, const fs::path& directory) {
  contender made{directory};
  made.command_ = rig::run_command(directory / "dovetail.db",
                                   {fmt::format("bench:127.0.0.1:{}:bch-regtest", node.port())},
                                   {"--electrum", fmt::format("127.0.0.1:{}", made.port_)});
  made.settling_command_ = rig::joined(made.command_, {"--until-settled"});
  return made;
}

contender contender::rival(const options& settings, const shared_node& node,
                           const fs::path& directory) {
  contender made{directory};
  if (!settings.rival_address.empty()) made.port_ = loopback_port_of(settings.rival_address);
  if (settings.rival_command.empty()) {
    fmt::print(stderr, "      waiting for {} to follow the node: {}\n", settings.rival_address,
               fmt::join(node.variables(), " "));
    return made;
  }
  // With exec, the process whose CPU time and memory are read is the server's and not the shell's.
  made.command_ = {"sh", "-c", "exec " + settings.rival_command};
  made.launch_.environment = rig::joined(
      node.variables(),
      {"DATA=" + fs::absolute(directory).string(), fmt::format("LISTEN=127.0.0.1:{}", made.port_)});
  return made;
}

void contender::start() {
  if (is_ours_to_run()) process_ = std::make_unique<rig::child_process>(command_, launch_);
}

void contender::stop() {
  if (process_) process_->stop(SIGTERM);
  process_.reset();
}

simnode::time_point contender::await(std::vector<prepared_request> requests) {
  simnode::time_point answered_at;
  std::string problem;
  const auto answers_or_ended = [&] {
    try {
      wallet_connection wallet{port_};
      name_ = wallet.await_agreement();
      for (prepared_request& request : requests) {
        const auto reply = wallet.exchange(request.line());
        answered_at = std::chrono::steady_clock::now();
        request.check(reply);
      }
      problem.clear();
    } catch (const std::exception& error) {
      problem = error.what();
    }
    return problem.empty() || (process_ && !process_->running());
  };
  if (!rig::wait_until(answers_or_ended, sync_patience, std::chrono::milliseconds{50}) ||
      !problem.empty()) {
    throw std::runtime_error{fmt::format("the server never answered rightly: {}\n{}", problem,
                                         process_ ? process_->out() + process_->err() : "")};
  }
  return answered_at;
}

void contender::await_quiet(std::chrono::milliseconds span) const {
  constexpr double quiet_share = 0.05;
  const auto is_quiet = [&] {
    const double before = cpu_seconds();
    std::this_thread::sleep_for(span);
    return cpu_seconds() - before < quiet_share * std::chrono::duration<double>{span}.count();
  };
  if (!rig::wait_until(is_quiet, sync_patience)) throw std::runtime_error{name_ + " never rests"};
}

simnode::time_point contender::settle_and_stop() {
  if (settling_command_.empty()) {
    constexpr std::chrono::seconds rest{2};
    await_quiet(rest);
    const auto settled_at = std::chrono::steady_clock::now() - rest;
    stop();
    return settled_at;
  }
  // On a busy machine, work of low priority would pass for rest.
  stop();
  const auto ended = rig::run(settling_command_, {}, sync_patience);
  if (ended.status != 0) throw std::runtime_error{name_ + " did not settle:\n" + ended.err};
  return std::chrono::steady_clock::now();
}

void contender::evict_files() const { evict_all_under(directory_); }

std::int64_t contender::file_bytes() const {
  std::uintmax_t total = 0;
  for (const auto& file : files_under(directory_)) total += fs::file_size(file);
  return static_cast<std::int64_t>(total);
}

}  // namespace dovetail::bench::wallets
