#pragma once

#include "messages/wallet/script_chain.hpp"

namespace dovetail::wallet {

/// The parts of `text` between separators, without white space around them.
std::vector<std::string_view> split_at(std::string_view text, char separator);
/// Nothing unless it is all digits, and fits.
std::optional<std::uint32_t> whole_number(std::string_view digits);

/// What an extended key stands for when no path follows it.
enum class pathless { itself, both_chains };

/// A KEY of BIP380 and BIP389. What fails throws `wallet_error`.
class key_expression {
public:
  key_expression(std::string_view text, const network& net, pathless meaning);

  /// Nothing for a key in hex.
  const std::optional<extended_key>& extended() const { return extended_; }
  /// 32 for an x-only key, 33 for a compressed one, and 65 for an uncompressed one.
  std::size_t size_bytes() const { return extended_ ? 33 : hex_key_.size(); }
  bool is_ranged() const { return is_ranged_; }
  /// The entries of its `<0;1>`, or 1.
  std::size_t path_count() const { return std::max<std::size_t>(choices_.size(), 1); }

  // A key that has only one path gives it for any `path`.

  chain_key derive(std::size_t path) const;
  /// Such as "0/".
  std::string steps_text(std::size_t path) const;
  /// With one path, and the usual prefix.
  std::string text(std::size_t path) const;

private:
  void read_origin(std::string_view inside);
  void read_step(std::string_view step);
  std::vector<std::uint32_t> steps(std::size_t path) const;

  std::string origin_;
  std::optional<extended_key> extended_;
  bytes hex_key_;
  std::vector<std::uint32_t> steps_;
  /// What the step at `choice_step_` is on each path.
  std::vector<std::uint32_t> choices_;
  std::size_t choice_step_ = 0;
  bool is_ranged_ = false;
};

}  // namespace dovetail::wallet
