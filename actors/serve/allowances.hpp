#pragma once

#include <map>
#include <mutex>

#include "actors/serve/read_task.hpp"

namespace dovetail::serve {

/// Whether a client that holds `own` of something that all share may take `more`. It may have three
/// times what it would leave free, so however many ask for all they can, some is left for the next.
constexpr bool leaves_enough(std::size_t own, std::size_t more, std::size_t used,
                             std::size_t total) {
  return used + more <= total && (own == 0 || own + more <= 3 * (total - used - more));
}

/// Something that one actor's clients hold a part of, such as subscriptions.
class quota {
public:
  explicit quota(std::size_t total, std::size_t each = SIZE_MAX) : total_{total}, each_{each} {}

  std::size_t total() const { return total_; }
  std::size_t used() const { return used_; }
  bool is_full() const { return used_ >= total_; }
  /// An address that has no limits may take all that is left.
  bool has_room(address_id address, std::size_t more = 1) const;
  void count(address_id address, std::ptrdiff_t change);

private:
  std::size_t total_;
  std::size_t each_;
  std::size_t used_ = 0;
  std::map<address_id, std::size_t> held_;
};

/// What each address may ask of all protocols together. Any actor may call it. The bytes that an
/// address holds are counted by its `net::budget`.
class allowances {
public:
  /// A request costs 1 point, and each kB in or out costs 1 more.
  static constexpr double points_per_byte = 0.001;
  static constexpr double points_per_broadcast = 1'000;
  static constexpr double points_burst = 500'000;
  static constexpr double points_per_second = 5'000;

  /// A broadcast keeps one of these places until its verdict, and for at least `place_time`. It
  /// takes one more for each `bytes_per_place`. That keeps all clients together within the
  /// broadcaster's own limits on number, bytes and rate.
  static constexpr std::size_t broadcast_places = 1'000;
  static constexpr std::size_t broadcast_bytes = 16'000'000;
  static constexpr std::size_t bytes_per_place = 10'000;
  static constexpr duration place_time = std::chrono::seconds{5};

  /// Returns what the address has left, which may be a debt.
  double spend(address_id address, double points, instant now);

  /// Destroy it when the verdict has come.
  using broadcast_place = std::shared_ptr<const void>;
  /// Null if the client has had its share. Clients that have no limits by address count as one for
  /// each `protocol`.
  broadcast_place place_broadcast(address_id address, actor_kind protocol, std::size_t transactions,
                                  std::size_t bytes, instant now);

private:
  struct token_bucket {
    double left = points_burst;
    instant as_of{};

    double spend(double points, instant now);
  };
  struct taken_place {
    address_id client = 0;
    std::size_t places = 0;
    std::size_t bytes = 0;
    instant free_from{};
    std::weak_ptr<const void> holder;
  };

  std::mutex mutex_;
  std::map<address_id, token_bucket> buckets_;
  instant next_tidying_{};
  std::vector<taken_place> places_;
};

}  // namespace dovetail::serve
