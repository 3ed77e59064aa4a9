#pragma once

#include <atomic>
#include <memory>
#include <utility>

namespace dovetail::net {

/// Bytes that are held for clients: what they have sent, and the answers that are being read, wait
/// for their turn or are being sent. A connection's budget is part of its address's, if that has
/// limits, and all are part of one for the whole process.
struct budget {
  static constexpr std::size_t process_bytes = 400'000'000;
  /// For an address, or for one connection of an address that has no limits.
  static constexpr std::size_t client_bytes = 200'000'000;
  /// One connection may always hold this much, so that large transfers cannot shut out small ones.
  static constexpr std::size_t assured_bytes = 64'000;

  explicit budget(std::size_t limit, std::shared_ptr<budget> part_of = nullptr)
      : bytes_max{limit}, whole{std::move(part_of)} {}

  const std::size_t bytes_max;
  const std::shared_ptr<budget> whole;
  std::atomic<std::size_t> bytes = 0;
};

/// Bytes that count against a connection's budget until this is destroyed. Any thread may hold one.
class lease {
public:
  lease() = default;
  explicit lease(std::shared_ptr<budget> from) : from_{std::move(from)} {}
  lease(lease&& other) noexcept;
  lease& operator=(lease&& other) noexcept;
  ~lease() { count(-static_cast<std::ptrdiff_t>(bytes_)); }

  std::size_t size() const { return bytes_; }
  const std::shared_ptr<budget>& source() const { return from_; }

  /// Takes nothing and returns false if there is no room.
  [[nodiscard]] bool grow(std::size_t bytes);
  /// Grows or shrinks. Shrinking always succeeds.
  [[nodiscard]] bool resize(std::size_t bytes);
  /// Moves some of its bytes into a lease of their own.
  lease split(std::size_t bytes);
  /// Takes over the bytes of another lease on the same budget.
  void join(lease other) { bytes_ += std::exchange(other.bytes_, 0); }

private:
  void count(std::ptrdiff_t change);

  std::shared_ptr<budget> from_;
  std::size_t bytes_ = 0;
};

}  // namespace dovetail::net
