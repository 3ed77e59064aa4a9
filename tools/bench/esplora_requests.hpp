#pragma once

#include "tools/bench/electrum_model.hpp"

namespace dovetail::bench::wallets {

/// A GET below `/api`, ready to send, and what tells a right answer from a wrong one.
class esplora_request {
public:
  esplora_request(const std::string& path, std::function<bool(std::string_view)> is_right);

  const std::string& line() const { return line_; }
  /// As `prepared_request::check`.
  void check(std::string_view body);

private:
  std::string line_;
  std::function<bool(std::string_view)> is_right_;
  std::string right_body_;
};

/// The page of a script's history that leaves out its newest `skipped` entries.
esplora_request history_page(const chain_model& model, const hash256& script,
                             std::size_t skipped = 0);

/// What an Esplora client would ask in the place of one of `mixed_questions`.
esplora_request in_esplora(const chain_model& model, const electrum_question& question);

/// BDK's `stop_gap` and `parallel_requests`.
inline constexpr std::size_t stop_gap = 20;
inline constexpr std::size_t parallel_requests = 5;

/// The requests of bdk_esplora's `full_scan` for a new wallet, in rounds that are each sent at
/// once. Each of `chains` has the used scripts, with fewer than 25 entries each, and then
/// `stop_gap` more.
std::vector<std::vector<esplora_request>> full_scan_rounds(
    const chain_model& model, std::span<const std::vector<hash256>> chains);

}  // namespace dovetail::bench::wallets
