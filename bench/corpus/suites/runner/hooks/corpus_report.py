"""Tell the runner what happens. The files in this folder run inside the suite, without our packages."""

import json
import os
import socket


def report(**message: object) -> None:
    with socket.socket(socket.AF_UNIX) as runner:
        runner.connect(os.environ["CORPUS_RUNNER"])
        runner.sendall(json.dumps(message).encode() + b"\n")
        runner.recv(1)
