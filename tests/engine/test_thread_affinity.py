"""Worker threads stay within the caller's CPU affinity and do not change it."""

import os
import sys
import threading
from types import SimpleNamespace

import pytest

import ndotl
from ndotl.backends.cpu import threads

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs Linux and two cores"
)


@pytest.fixture
def allowed_cores():
    allowed = os.sched_getaffinity(0)
    yield allowed
    os.sched_setaffinity(0, allowed)


def get_worker_affinity():
    renderer = ndotl.Renderer({"scene": {"objects": [{"mesh": "sphere"}]}, "output": {"size": [32, 32]}}, threads=2)
    renderer.render()
    workers = [thread for thread in threading.enumerate() if thread.name.startswith("ndotl-worker")]
    (affinity,) = {frozenset(os.sched_getaffinity(worker.native_id)) for worker in workers}
    return affinity


def test_workers_leave_one_core_to_caller(allowed_cores):
    worker_cores = get_worker_affinity()
    assert worker_cores < allowed_cores and len(worker_cores) == len(allowed_cores) - 1
    assert os.sched_getaffinity(0) == allowed_cores


def test_workers_follow_pinned_caller(allowed_cores):
    for core in min(allowed_cores), max(allowed_cores):
        os.sched_setaffinity(0, {core})
        assert get_worker_affinity() == {core}


def test_greenlet_worker_does_not_change_caller_affinity(allowed_cores, monkeypatch):
    """Under gevent every thread has the main one's native id."""
    greenlet = SimpleNamespace(name="ndotl-worker_0", native_id=threading.get_native_id())
    monkeypatch.setattr(threading, "enumerate", lambda: [greenlet])
    threads.set_worker_affinity()
    assert os.sched_getaffinity(0) == allowed_cores
