"""Run the command line in a fork for each line of input, so that the imports are paid for once.

A line is JSON: the arguments, and a limit on the size of files. The fork's id is printed, and then
its exit code.
"""

import json
import os
import resource
import sys

import aiohttp  # noqa: F401
import openai  # noqa: F401

import vmlbench.api.run
from vmlbench.cli import main
from vmlbench.registry import Registry

assert vmlbench.run
assert Registry.installed().suites
for line in sys.stdin:
    arguments, file_size = json.loads(line)
    if pid := os.fork():
        print(pid, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
        continue
    for output in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), output)
    if file_size:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
    sys.argv[1:] = arguments
    main()
