#include "capture/launch/block_socket.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>

namespace peakmark {

BlockSocket::BlockSocket(const std::filesystem::path& folder)
    : waiter_(above_standard_streams(epoll_create1(0))),
      listener_(above_standard_streams(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0))) {
  // The folder's own path may be too long for an address.
  const Descriptor parent(open(folder.c_str(), O_PATH | O_CLOEXEC));
  sockaddr_un address{.sun_family = AF_UNIX};
  (parent.path() + "/blocks").copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
      listen(listener_.get(), SOMAXCONN) == 0) {
    wait_for(listener_);
  }
}

void BlockSocket::wait_for(const Descriptor& socket) const {
  epoll_event wanted{.events = EPOLLIN, .data = {.fd = socket.get()}};
  epoll_ctl(waiter_.get(), EPOLL_CTL_ADD, socket.get(), &wanted);
}

std::optional<BlockSocket::Event> BlockSocket::take() {
  epoll_event ready{};
  if (epoll_wait(waiter_.get(), &ready, 1, 0) != 1) return std::nullopt;
  if (ready.data.fd == listener_.get()) {
    Descriptor socket = above_standard_streams(accept(listener_.get(), nullptr, nullptr));
    if (!socket.is_open()) return std::nullopt;
    // A job that is stopped before it has read its answer must not stop peakmark.
    const timeval patience{.tv_sec = 10};
    setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    wait_for(socket);
    const int block = socket.get();
    connections_[block].socket = std::move(socket);
    return Event{Event::Kind::began, block};
  }

  constexpr std::size_t kMostRequestBytes = 64 << 20;
  const int block = ready.data.fd;
  std::string& request = connections_.at(block).request;
  std::array<char, 64 << 10> piece;
  const ssize_t length = recv(block, piece.data(), piece.size(), MSG_DONTWAIT);
  if (length < 0 && errno == EAGAIN) return std::nullopt;
  if (length <= 0 || request.size() > kMostRequestBytes) {
    connections_.erase(block);
    return Event{Event::Kind::abandoned, block};
  }
  if (!request.append(piece.data(), length).ends_with('\n')) return std::nullopt;
  return Event{Event::Kind::ended, block, std::move(request)};
}

void BlockSocket::let_begin(int block) const { send(block, "\n", 1, MSG_NOSIGNAL); }

void BlockSocket::answer(int block, std::string_view text) {
  send(block, text.data(), text.size(), MSG_NOSIGNAL);
  connections_.erase(block);
}

}  // namespace peakmark
