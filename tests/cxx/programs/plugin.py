"""The kernel that lets the C++ tests make their child process misbehave."""

import os
import signal
import time

import numpy as np

import ge


@ge.reg_op("Misbehave", ge.Input("x"), ge.Output("y"), ge.Attr("how", str), infer=ge.infer.like("x"))
def misbehave(x, *, how):
    match how:
        case "tell its pid":
            return np.full_like(x, os.getpid())
        case "exit":
            os._exit(7)
        case "kill the program and hang":
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)
            os._exit(1)
    raise ValueError(how)
