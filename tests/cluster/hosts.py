"""Hosts on this machine that Open MPI takes for separate nodes; see local-hosts.

They are host1 to hostN, and "login", where mpirun runs. Each has its own name, network, mounts,
/dev/shm and process numbers, and sees the same files unless a folder is made local.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TOOL = Path(__file__).resolve().with_name("local-hosts")
# What ranks need of a test's environment. Like ssh, a host does not pass on the rest.
PASSED_ON = ("OMP_", "ASAN_", "LSAN_", "UBSAN_", "LD_LIBRARY_PATH")


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(77)


def why_unavailable():
    """What keeps this machine from making hosts; empty if nothing does."""
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if not all(map(shutil.which, ["ip", "bridge", "unshare", "nsenter"])):
        return "needs the packages iproute2 and util-linux"
    namespaces = ["unshare", "--net", "--uts", "--mount", "--ipc", "--pid", "--fork"]
    trial = "mount -t proc none /proc && ip link add type bridge && ip link add type veth"
    done = subprocess.run([*namespaces, "sh", "-c", trial], capture_output=True, text=True)
    return f"cannot make namespaces: {done.stderr.strip()}" if done.returncode else ""


def skip_unless_available():
    """Ends the script as skipped where there can be no hosts, or no Open MPI to use them."""
    if reason := why_unavailable():
        skip(reason)
    if not any(
        name in subprocess.getoutput("mpirun --version") for name in ("Open MPI", "OpenRTE")
    ):
        skip("the hosts are started by Open MPI's mpirun")


class Hosts:
    """A context manager. Leaving it ends everything that runs on the hosts."""

    def __init__(self, count=3):
        self.names = [f"host{number}" for number in range(1, count + 1)]

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._tool = ["env", f"LOCAL_HOSTS_DIR={self._folder.name}/hosts", str(TOOL)]
        self._call("up", str(len(self.names)))
        return self

    def __exit__(self, *_):
        self._call("down")
        self._folder.cleanup()

    def _call(self, *arguments):
        subprocess.run([*self._tool, *arguments], check=True, timeout=120)

    def on(self, host):
        """The words that run a command on `host`, in the caller's folder."""
        return [*self._tool, "on", host]

    def mpirun(self, layout):
        """The words that run a command on the ranks of a layout, such as "host1:2,host3:1"."""
        passed = [
            word for name in os.environ if name.startswith(PASSED_ON) for word in ("-x", name)
        ]
        return [*self._tool, "run", "--host", layout, *passed]

    def make_local(self, host, folder):
        """From now on `host` has an empty disk of its own at `folder`, which must exist."""
        self._call("on", host, "mount", "-t", "tmpfs", "none", os.path.abspath(folder))

    def cut(self, host):
        """Drops all of its packets. It keeps running, and keeps its files."""
        self._call("cut", host)

    def mend(self, host):
        self._call("mend", host)

    def crash(self, host):
        """Cuts it off and ends its processes, as a power failure would. It does not come back."""
        self._call("crash", host)
