// The public Stream.
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "kiln/runtime.h"

namespace kiln {

struct detail::StreamState {
  using Task = std::packaged_task<Tensors()>;

  std::future<Tensors> Push(Task task) {
    const std::lock_guard lock(mutex);
    changed.notify_one();
    return tasks.emplace_back(std::move(task)).get_future();
  }

  // A stop ends it only once no task is left.
  void Serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    while (changed.wait(lock, stop, [&] { return !tasks.empty(); })) {
      Task task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::mutex mutex;
  std::condition_variable_any changed;
  std::deque<Task> tasks;
  std::jthread worker{[this](const std::stop_token& stop) { Serve(stop); }};
};

Stream::Stream() : Handle(std::make_shared<detail::StreamState>()) {}

std::future<Tensors> Stream::Run(const Session& session, Tensors inputs, Tensors into) const {
  return state_->Push(
      detail::StreamState::Task([session, inputs = std::move(inputs), into = std::move(into)] {
        return session.Run(inputs, into);
      }));
}

void Stream::Synchronize() const {
  state_->Push(detail::StreamState::Task([] { return Tensors(); })).wait();
}

}  // namespace kiln
