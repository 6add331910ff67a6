"""A one-node Slurm of our own, with its own key and folders, that listens only on loopback."""

import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

# scripts/setup unpacks the daemons here, since installing them would make them system services.
UNPACKED = Path(sys.prefix) / "slurm/usr/sbin"

CONFIGURATION = """\
ClusterName=peakmark
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4096
PartitionName=main Nodes=node Default=YES
PartitionName=other Nodes=node
"""


class CannotStart(Exception):
    pass


def wait_until(condition, seconds=120):
    """The limit only stops a hang."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.1)


def find(*names):
    folders = f"{UNPACKED}:/usr/sbin:{os.environ['PATH']}"
    for name in names:
        if path := shutil.which(name, path=folders):
            return path
    raise CannotStart(f"{names[-1]} is missing; run scripts/setup test")


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        for listener in (first, second):
            listener.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]


class Slurm:
    def __init__(self, folder, preload):
        self.folder = folder
        self.preload = preload
        self.ports = free_ports()
        self.daemons = []
        # Nothing may point a command at a real cluster.
        prefixes = ("SLURM", "SBATCH", "SQUEUE", "SCANCEL", "SINFO", "SCONTROL")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(prefixes)}
        self.env["SLURM_CONF"] = str(folder / "slurm.conf")

    def ask(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def queue(self, *flags):
        return self.ask("squeue", "--noheader", "--array", *flags).splitlines()

    def empty_queue(self):
        self.ask("scancel", "--me")
        wait_until(lambda: not self.queue())

    def listening_addresses(self):
        """Of the daemons' TCP sockets, as the kernel prints them."""
        links = [p for daemon in self.daemons for p in Path(f"/proc/{daemon.pid}/fd").iterdir()]
        sockets = {os.path.basename(os.path.realpath(link)) for link in links}
        tables = Path("/proc/net").glob("tcp*")
        rows = [line.split() for path in tables for line in path.read_text().splitlines()[1:]]
        return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]

    @contextmanager
    def daemon(self, *command):
        with (self.folder / "daemons.log").open("a") as log:
            process = subprocess.Popen(
                command,
                env=self.env | self.preload,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.daemons.append(process)
        try:
            yield
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def wait_for_start(self, is_ready):
        def has_died():
            return any(daemon.poll() is not None for daemon in self.daemons)

        try:
            wait_until(lambda: has_died() or is_ready(), seconds=60)
            if not has_died():
                return
        except TimeoutError:
            pass
        raise CannotStart(" ".join((self.folder / "daemons.log").read_text().splitlines()[-3:]))


@contextmanager
def running_slurm(build_dir):
    named_localhost = build_dir / "tests/cluster/libcluster_named_localhost.so"
    preload = {"LD_PRELOAD": str(named_localhost)}
    name = subprocess.run(["hostname"], env=os.environ | preload, capture_output=True, text=True)
    if name.stdout != "localhost\n" or socket.gethostbyname("localhost") != "127.0.0.1":
        raise CannotStart(f"it would listen beyond loopback, as {named_localhost} has no effect")
    munged, _ = find("munged"), find("sbatch")
    # Debian's files end in -wlm, and only its installer makes the usual names.
    controller, node, step = (find(f"{n}-wlm", n) for n in ("slurmctld", "slurmd", "slurmstepd"))
    with ExitStack() as stack:
        # Short, since it holds sockets.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm", dir="/tmp")))
        slurm = Slurm(folder, preload)
        user = pwd.getpwuid(os.getuid()).pw_name
        configuration = CONFIGURATION.format(folder=folder, ports=slurm.ports, user=user)
        (folder / "slurm.conf").write_text(configuration)
        for name in ("state", "spool"):
            (folder / name).mkdir()
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        folder.chmod(0o711)

        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(slurm.daemon(munged, "-F", f"--socket={folder}/munge.socket", *files))
        slurm.wait_for_start((folder / "munge.socket").exists)
        stack.enter_context(slurm.daemon(controller, "-D"))
        stack.enter_context(slurm.daemon(node, "-D", "-N", "node", "-d", step))
        slurm.wait_for_start(lambda: slurm.ask("sinfo", "-h", "-o", "%t").strip() == "idle")
        yield slurm
