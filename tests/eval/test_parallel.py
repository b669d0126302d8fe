import subprocess
import sys

import psutil


def test_workers_end_with_a_command_that_is_killed(wait_until):
    code = """
import os, time
from joblib import delayed
from rhexis.eval.parallel import in_parallel
list(in_parallel([delayed(lambda: (print(os.getpid(), flush=True), time.sleep(120)))() for _ in range(2)], 2))
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as command:
        busy = {int(command.stdout.readline()) for _ in range(2)}
        children = psutil.Process(command.pid).children(recursive=True)
        assert len(busy) == 2 and busy <= {child.pid for child in children}
        command.kill()
        wait_until(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in children), 10)
