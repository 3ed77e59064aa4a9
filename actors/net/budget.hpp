#pragma once

#include <atomic>
#include <memory>

namespace dovetail::net {

/// The bytes that clients have sent or are being sent, over all listeners.
struct budget {
  /// One connection may always hold this much, so that large transfers cannot shut out small ones.
  static constexpr std::size_t allowance_bytes = 64'000;

  explicit budget(std::size_t limit) : bytes_max{limit} {}

  const std::size_t bytes_max;
  std::atomic<std::size_t> bytes = 0;
};

/// One connection's part of a budget.
struct account {
  explicit account(std::shared_ptr<budget> of) : shared{std::move(of)} {}

  const std::shared_ptr<budget> shared;
  std::atomic<std::size_t> bytes = 0;
};

/// Bytes that count against an account until this is destroyed, which any thread may do.
class lease {
public:
  lease() = default;
  explicit lease(std::shared_ptr<account> from) : account_{std::move(from)} {}
  lease(lease&& other) noexcept;
  lease& operator=(lease&& other) noexcept;
  ~lease();

  /// Takes nothing and returns false if there is no room. For the network's thread only.
  [[nodiscard]] bool grow(std::size_t bytes);
  /// Moves some of its bytes into a lease of their own.
  lease split(std::size_t bytes);

private:
  std::shared_ptr<account> account_;
  std::size_t bytes_ = 0;
};

}  // namespace dovetail::net
