#pragma once

// One read of the store, on its way from an actor's desk to a thread and back.

#include "actors/shell/ports.hpp"
#include "messages/read_failure.hpp"
#include "storage/read/reader/deadline.hpp"

namespace dovetail {
class served_chain;
struct serving_terms;
}  // namespace dovetail

namespace dovetail::serve {

enum class read_lane {
  requests,
  /// For what keeps subscribers up to date.
  subscriptions,
  /// Reads of the other two come here when they prove to be slow.
  slow,
};
inline constexpr std::array read_lanes{read_lane::requests, read_lane::subscriptions,
                                       read_lane::slow};

/// Stands for a client's address in every protocol. 0 is for those that have no limits by address,
/// and for Dovetail's own reads.
using address_id = std::uint64_t;

inline address_id address_of(const std::string& address_key) {
  // The top bit keeps it apart from the small numbers that stand for desks and protocols.
  return address_key.empty() ? 0 : std::hash<std::string>{}(address_key) | address_id{1} << 63U;
}

/// Whose turn a read takes.
struct read_owner {
  address_id address = 0;
  /// Any number that its desk chooses for one connection, subscription or job of its own.
  std::uint64_t connection = 0;
};

struct read_order {
  read_owner owner;
  read_lane lane = read_lane::requests;
  duration time{};
  /// Better late than never: it is never turned away, and its time runs only from when a slow
  /// thread takes it up. Otherwise its time runs from when it is submitted.
  bool is_patient = true;
};

/// One try at a read.
struct read_attempt {
  query::reader& source;
  const query::deadline& limit;
  /// Set if its desk has terms. Reads that run together share it, and its snapshot.
  served_chain* chain = nullptr;
  /// `limit` is the end of the read's whole time, and not just of a short turn.
  bool has_whole_time = false;

  /// Whether the read is run again if it gives up now.
  bool may_give_up() const { return !has_whole_time || !limit.is_time_up(); }
};

/// A read's question, its progress and its result. Only one thread has it at a time.
class read_work {
public:
  virtual ~read_work() = default;
  /// It gives up by throwing `storage::fault::interrupted`, and may then be called again.
  virtual void run(const read_attempt& attempt) = 0;
};

/// Where a desk's reads go back to.
struct desk_address {
  using events = poster<msg::list<msg::read_finished>>;

  const events post;
  /// From 1.
  const std::uint64_t number;
  /// Its reads are given up.
  std::atomic<bool> is_gone = false;
};

struct read_task {
  request_id id;
  read_order order;
  std::shared_ptr<desk_address> desk;
  std::shared_ptr<const serving_terms> terms;
  std::unique_ptr<read_work> work;

  enum class stage { waiting, needs_time, ended };
  stage reached = stage::waiting;
  /// When its whole time is up. Unset until that has begun to run.
  std::optional<query::deadline::time_point> end;
  /// How long its last attempt ran.
  duration took{};
  std::optional<read_failure> failure;
};

/// Of all desks together.
struct read_load {
  std::size_t waiting = 0;
  std::uint64_t finished = 0;
  std::uint64_t slowed = 0;
};

/// What desks see of the threads that read. Each task comes back once, in a `read_finished` or from
/// `withdraw`.
class read_port {
public:
  virtual ~read_port() = default;
  virtual void submit(std::vector<read_task> tasks) = 0;
  /// Takes back those that no thread has.
  virtual std::vector<read_task> withdraw(const desk_address& desk, read_owner owner) = 0;
  virtual read_load load() const = 0;

  std::uint64_t number_a_desk() { return ++desks_; }

private:
  std::atomic<std::uint64_t> desks_ = 0;
};

}  // namespace dovetail::serve
