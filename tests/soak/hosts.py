"""Two machines on one cable and nothing else, made of namespaces that end with their holders."""

import os
import subprocess
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support.command import DEP
from support.graph import PATIENCE

ADDRESSES = ("192.0.2.1", "192.0.2.2")  # Reserved for examples.
# DDS must neither share memory across the two, nor take them for one machine.
_HOLD = """mount -t tmpfs none /dev/shm
if [ -e /etc/machine-id ]; then echo $0 > /dev/shm/id; mount --bind /dev/shm/id /etc/machine-id; fi
ip link set lo up; echo ready; read _"""


class NoHostsError(Exception):
    pass


class Host(ExitStack):
    def __init__(self, address, folder):
        super().__init__()
        self.address, self.log = address, folder / f"{address}.log"
        command = ["unshare", "--net", "--mount", "sh", "-ec", _HOLD, uuid.uuid4().hex]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        holder = self.enter_context(subprocess.Popen(command, text=True, **pipes))
        if (answer := holder.stdout.readline().strip()) != "ready":
            self.close()
            raise NoHostsError(answer)
        self.pid = holder.pid
        self._enter = ["nsenter", f"--target={self.pid}", "--net", "--mount", f"--wd={Path.cwd()}"]

    def run(self, *command, **environment):
        return subprocess.run(
            [*self._enter, *command],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=3 * PATIENCE,
            check=False,
        )

    def ip(self, words):
        if (result := self.run("ip", *words.split())).returncode:
            raise NoHostsError(result.stderr.strip())

    def dep(self, *arguments):
        result = self.run(*DEP, *arguments)
        return result.stdout + result.stderr

    def start(self, *arguments):
        """`dep run`, until the host is closed."""
        with self.log.open("a") as log:
            command = [*self._enter, *DEP, "run", *arguments]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.callback(process.wait, PATIENCE)
        self.callback(process.terminate)
        return process


@contextmanager
def two_hosts(folder):
    """Raises NoHostsError where the system does not allow them."""
    with Host(ADDRESSES[0], folder) as first, Host(ADDRESSES[1], folder) as second:
        first.ip(f"link add name cable type veth peer name cable netns {second.pid}")
        for host in (first, second):
            host.ip(f"address add {host.address}/24 dev cable")
            host.ip("link set dev cable up")
        yield first, second
