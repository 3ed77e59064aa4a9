#pragma once

#include "actors/chain_tracker/header_tree.hpp"
#include "messages/protocol/chains.hpp"

namespace dovetail {

/// Finds where one node's chain ends, over one connection.
///
/// A node answers a locator with nothing both when it is at that block and when it has rewound
/// below it. So each question starts under the supposed tip, and steps back while the answer is
/// empty: the last header of an answer that is not full is then the tip, wherever it has gone.
class tip_search {
public:
  using position = header_tree::position;
  static constexpr std::size_t headers_per_answer = 2000;
  /// How far a run of full answers may pass the height that the node last claimed.
  static constexpr block_height overrun_max = 100'000;

  enum class finding {
    ask_again,   ///< The answer was empty.
    more_above,  ///< The node's chain includes `guess()` and goes on.
    tip,         ///< `guess()` is the node's tip.
    no_answer,   ///< The node gives no headers yet.
  };

  /// The answer cannot come from a sound node of this network; the text says why.
  class refusal : public std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  tip_search(header_tree& tree, const network& params, position known, block_height announced);

  std::vector<hash256> locator() const;
  finding take(const msg::headers_received& answer);
  position guess() const { return guess_; }

private:
  block_height start_height() const;
  finding take_nothing(bool answered);
  position connect(const msg::headers_received& answer);

  header_tree* tree_;
  network network_;
  position guess_;
  block_height claimed_height_;
  block_height step_back_ = 1;
  /// Where the last full answer of the current run ended.
  block_height run_height_ = -1;
  bool gave_headers_ = false;
};

}  // namespace dovetail
