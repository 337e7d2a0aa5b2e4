"""An objective that trial processes can import, and that misbehaves on request."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vmlbench.hpo.fits import Objective


@dataclass
class Toy(Objective):
    log: Path  # A line for each fit: the process that made it.
    version: int = 1
    library = "toy"

    @property
    def identity(self):
        return {"version": self.version}

    def fit(self, config):
        with self.log.open("a", encoding="utf-8") as file:
            print(os.getpid(), file=file)
        match config["act"]:
            case "raise":
                raise ValueError("bad luck\nand a long story")
            case "die":
                os._exit(3)
            case "hang":
                time.sleep(600)
            case "fill the disk":
                raise OSError(28, "No space left on device")
            case "be interrupted":
                signal.raise_signal(signal.SIGINT)
            case "print":
                print("chatter", flush=True)
        yield config, np.arange(4)

    @property
    def fits(self):
        return [int(pid) for pid in self.log.read_bytes().split()] if self.log.exists() else []
