"""Runs piglit's programs, and reads their verdicts."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from client_case import ClientCase

PIGLIT = Path(os.environ["POLYGLAZE_TEST_PIGLIT"])
VERDICT = re.compile(r'^PIGLIT: \{"result": "(\w+)"', re.MULTILINE)


class Outcome(NamedTuple):
    verdict: str
    log: str


class PiglitCase(ClientCase):
    def outcome_of(self, *command, **variables):
        process = self.attempt(*command, **variables)
        log = process.stdout + process.stderr
        verdicts = VERDICT.findall(process.stdout)
        # A program can print "pass", and then die on its way out.
        status = process.returncode
        if status < 0 or not verdicts or (verdicts[-1] == "pass" and status != 0):
            return Outcome("crash", f"{log}\nThe exit status is {status}.")
        return Outcome(verdicts[-1], log)
