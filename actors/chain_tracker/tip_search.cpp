#include "actors/chain_tracker/tip_search.hpp"

#include <fmt/format.h>

#include "config/networks.hpp"

namespace dovetail {
namespace {

std::string wrong_genesis(const network& expected, const hash256& genesis) {
  const auto& known = config::builtin_networks();
  const auto match = std::ranges::find_if(known, [&](const network& candidate) {
    return candidate.genesis == genesis && candidate.magic == expected.magic;
  });
  if (match != known.end()) {
    return fmt::format("its genesis block is that of {0}, not {1}: set network = \"{0}\"",
                       match->name, expected.name);
  }
  return fmt::format(
      "its headers start from block {}, not from the genesis block of {}: check this node's "
      "network, or that network's genesis_hash",
      genesis.hex(), expected.name);
}

}  // namespace

tip_search::tip_search(header_tree& tree, const network& params, position known,
                       block_height announced)
    : tree_{&tree},
      network_{params},
      // A new node probably follows the chain that another has already given.
      guess_{tree.height(known) > 0 ? known
                                    : tree.ancestor(tree.highest(), std::max(announced, 0))},
      claimed_height_{std::max(announced, 0)} {}

block_height tip_search::start_height() const {
  return std::max(0, tree_->height(guess_) - step_back_);
}

std::vector<hash256> tip_search::locator() const {
  return tree_->locator(tree_->ancestor(guess_, start_height()));
}

tip_search::finding tip_search::take(const msg::headers_received& answer) {
  if (answer.hashes.empty()) return take_nothing(answer.answered);
  guess_ = connect(answer);
  gave_headers_ = true;
  step_back_ = 1;
  const block_height height = tree_->height(guess_);
  if (answer.hashes.size() < headers_per_answer) {
    run_height_ = -1;
    claimed_height_ = std::max(claimed_height_, height);
    return finding::tip;
  }
  if (height <= std::exchange(run_height_, height))
    throw refusal{"its headers go round in circles"};
  if (height - overrun_max > claimed_height_) {
    throw refusal{fmt::format("its headers run more than {} blocks past the height it announced",
                              overrun_max)};
  }
  return finding::more_above;
}

tip_search::finding tip_search::take_nothing(bool answered) {
  run_height_ = -1;
  if (answered && start_height() > 0) {
    step_back_ *= 4;
    return finding::ask_again;
  }
  step_back_ = 1;
  // Nodes in their initial sync stay silent or answer with nothing, whatever their height.
  const bool at_genesis = answered ? gave_headers_ || claimed_height_ == 0
                                   : claimed_height_ == 0 && guess_ == header_tree::genesis;
  if (!at_genesis) return finding::no_answer;
  guess_ = header_tree::genesis;
  return finding::tip;
}

tip_search::position tip_search::connect(const msg::headers_received& answer) {
  position at = tree_->find(answer.previous);
  if (at == header_tree::none) {
    throw refusal{gave_headers_ ? "its headers do not connect to its chain"
                                : wrong_genesis(network_, answer.previous)};
  }
  if (tree_->size() + answer.hashes.size() > header_tree::headers_max) {
    throw refusal{fmt::format("{} has passed the limit of {} headers", network_.name,
                              header_tree::headers_max)};
  }
  for (const hash256& hash : answer.hashes) at = tree_->add(at, hash);

  const block_ref landmark = tree_->block(tree_->ancestor(at, network_.landmark_height));
  if (landmark.height == network_.landmark_height &&
      !landmark.hash.hex().starts_with(network_.landmark_prefix)) {
    throw refusal{
        fmt::format("its block {} is not that of {}: set this node's network to the "
                    "other one with the same genesis block",
                    landmark.height, network_.name)};
  }
  return at;
}

}  // namespace dovetail
