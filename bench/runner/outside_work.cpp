#include "runner/outside_work.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "model/masked_results.hpp"

namespace peakmark {
namespace {

/// Lists are words with a space on either side.
struct Client {
  std::string_view programs;
  std::string_view verbs;  ///< It hands work over with one of these; always, if there are none.
  std::string_view local_words;  ///< With one of these, the work that matters is its own.
  std::string_view remedy;
};

constexpr std::array kClients = {
    Client{" docker nerdctl docker-compose podman-remote ctr crictl ",
           " run exec start build bake up ", "",
           "Run peakmark inside the container: docker run IMAGE peakmark run -- JOB."},
    Client{" kubectl oc lxc incus ", " run exec ", "",
           "Run peakmark inside the container: kubectl exec POD -- peakmark run -- JOB."},
    Client{" systemd-run ", "", " --scope ", "Add --scope, or run peakmark inside the unit."},
    Client{" srun sbatch qsub bsub ", "", "",
           "Run peakmark on the node, as in srun peakmark run -- JOB, or use --slurm."},
    Client{" bazel bazelisk ", " build test ", " --batch ", "Use bazel --batch."},
    Client{" gradle gradlew ", "", " --no-daemon ", "Add --no-daemon."},
    Client{" podman ", " --remote ", "", "Leave out --remote, or run peakmark in the container."},
    Client{" ssh ", "", " git-upload-pack git-receive-pack rsync scp sftp -G ",
           "Run peakmark on the other machine: ssh HOST peakmark run -- JOB."},
};

bool is_listed(const std::string& word, std::string_view list) {
  return word.find(' ') == std::string::npos && list.find(fmt::format(" {} ", word)) != list.npos;
}

std::optional<std::string> warning_for(const std::vector<std::string>& command, bool is_top) {
  if (command.empty()) return std::nullopt;
  const std::string program = std::filesystem::path(program_and_script(command).back()).filename();
  for (const Client& client : kClients) {
    const auto is_verb = [&](const std::string& word) { return is_listed(word, client.verbs); };
    const auto is_local = [&](const std::string& word) {
      return is_listed(word.substr(0, word.find(' ')), client.local_words);
    };
    if (!is_listed(program, client.programs) || std::ranges::any_of(command, is_local) ||
        (!client.verbs.empty() && std::ranges::none_of(command, is_verb))) {
      continue;
    }
    return fmt::format(
        "The job's memory was not measured: {} has its work done outside the job, where it cannot "
        "be seen. {}{}",
        program, client.remedy, is_top ? "" : " If it only starts a service, move it to --setup.");
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> outside_work_of(const std::vector<std::string>& command,
                                           const Profile& profile) {
  std::optional<std::string> warning = warning_for(command, true);
  for (const Process& process : profile.processes) {
    if (!warning) warning = warning_for(process.command, false);
  }
  return warning;
}

}  // namespace peakmark
