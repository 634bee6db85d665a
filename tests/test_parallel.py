"""A real local Dask cluster."""

import gc
import os
import signal
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from parity_pipeline import InputError, check, parallel, prove
from parity_pipeline.admission import PriceSets
from parity_pipeline.pairs.sources import find_sources
from parity_pipeline.parallel import ClusterRunner, Runner
from parity_pipeline.settings import load_settings
from parity_pipeline.tasks.check import check_pairs
from tests.support.build import PRICES, case, write_fleet
from tests.support.generate import random_pairs


@pytest.fixture
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1, "silence_logs": 50}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def test_work_runs_under_the_collector_as_it_was():
    assert Runner().map(lambda _, batch: [gc.get_threshold()], None, [1]) == [gc.get_threshold()]


def test_workers_write_the_same_bytes(parity):
    fleet = write_fleet("fleet.jsonl", [*random_pairs(120, 7, edited=0.4, bands=0.2), {"name": "pair-3"}, {}])
    runs = [
        parity("check", fleet, "--prices", PRICES, "--prove", "--mismatches", *more)
        for more in (["--out", "a"], ["--out", "b", "--workers", 2])
    ]
    assert runs[0].out == runs[1].out
    for path in filter(Path.is_file, Path("a").rglob("*")):
        assert path.read_bytes() == Path("b", path.relative_to("a")).read_bytes(), path


def test_a_killed_worker_loses_no_pair(client, prices):
    """The fleet file is gone before the run starts, so no worker can be reading our disk."""
    settings = load_settings(pairs=[write_fleet("fleet.jsonl", random_pairs(3000, 8, edited=0.3))])
    sources, victims, killed_at = find_sources(settings.pairs), list(client.run(os.getpid).values())[:1], []
    expected = check("fleet.jsonl", prices).to_json()
    os.remove("fleet.jsonl")

    def kill_one(done, total):
        if done and victims:
            os.kill(victims.pop(), signal.SIGKILL)
            killed_at.append(done)

    assert check_pairs(sources, PriceSets.of(prices), settings, ClusterRunner(client, kill_one)).to_json() == expected
    assert killed_at[0] < 3000


def test_proofs_on_a_running_cluster(client):
    pairs = [case(name) for name in ("canonical", "wrong-unreached-branch", "wrong-period-199")]
    assert prove(pairs, cluster=client.scheduler.address) == prove(pairs)


def test_a_failing_shard_or_an_empty_cluster_gives_no_verdict(client, monkeypatch):
    def divide(dividend, divisors):
        return [dividend / divisor for divisor in divisors]

    def time_out(_, batch):
        raise TimeoutError

    with pytest.raises(InputError, match="did not finish every pair: ZeroDivisionError"):
        ClusterRunner(client).map(divide, 1, [1, 0, 2])
    with pytest.raises(InputError, match="did not finish every pair: ValueError"):
        ClusterRunner(client).map(lambda _, batch: batch[:1], None, range(100))
    with pytest.raises(InputError, match="did not finish every pair: TimeoutError"):
        ClusterRunner(client).map(time_out, None, [1])
    client.cluster.scale(0)
    client.sync(client.cluster._correct_state)
    monkeypatch.setattr(parallel, "WAIT_FOR_WORKERS_SECONDS", 1)
    with pytest.raises(InputError, match="no workers"):
        ClusterRunner(client).map(divide, 1, [1])
