"""A git repository with a C program whose heap is known at each commit."""

import os
import subprocess

MIB = 1 << 20
BUILD = "cc -g -O0 -o job job.c"
SUITE = """
repeats = 1
single_pass = true
stacks = true
[[benchmark]]
command = ["./job", "{rows}"]
params = { rows = 8 }
"""
SOURCE = """#include <stdlib.h>
%(padding)s
void* load_table(size_t rows) { return malloc(rows << 20); }
void* build_index(void) { return malloc(%(index)d); }
int main(int argc, char** argv) {
  void* table = load_table(atoi(argv[argc - 1]));
  void* index = build_index();
  free(index);
  free(table);
  return %(ending)s;
}
"""
GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@localhost" for who in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments):
    command = ["git", "-C", folder, *arguments]
    environment = os.environ | GIT_ENVIRONMENT
    return subprocess.check_output(command, env=environment, text=True).strip()


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.commits = []
        folder.mkdir(exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        (folder / "memory.toml").write_text(SUITE)
        (folder / ".git/info/exclude").write_text("job\n*.html\n")

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def commit(self, index=MIB, ending="0"):
        """Every commit moves every line. An `ending` that is not C breaks the build."""
        padding = "\n" * len(self.commits)
        text = SOURCE % {"padding": padding, "index": index, "ending": ending}
        (self.folder / "job.c").write_text(text)
        self.git("add", ".")
        self.git("commit", "--quiet", "-m", f"Change {len(self.commits)}")
        self.commits.append(self.git("rev-parse", "HEAD"))
        return self.commits[-1]

    def build(self):
        subprocess.run(BUILD, shell=True, cwd=self.folder, check=True)

    def snapshot(self):
        """Every file but git's objects, with its content and its time."""
        # Git writes packed-refs anew whenever any worktree deletes a ref.
        return {
            file: (file.read_bytes(), file.name == "packed-refs" or file.stat().st_mtime_ns)
            for file in self.folder.rglob("*")
            if file.is_file() and "objects" not in file.parts
        }
