"""A real Ray cluster of two nodes on loopback."""

import asyncio
import os
import signal
import socket
from contextlib import aclosing, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from sklearn.datasets import make_classification

import vmlbench
from tests.hpo.toy import Toy
from vmlbench.errors import ServiceError, UsageError
from vmlbench.hpo.fits import Fitter
from vmlbench.hpo.problem import TrialError
from vmlbench.store.journal import Journal

KEY = "sk-that-no-node-may-log"


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VMLBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def features(tmp_path):
    x, y = make_classification(400, 12, n_informative=6, n_classes=4, flip_y=0.1, random_state=0)
    halves = {"train_x": x[:200], "train_y": y[:200], "test_x": x[200:], "test_y": y[200:]}
    np.savez(tmp_path / "20news-distiluse.npz", **halves)
    return tmp_path


def kill_worker(host):
    from ray._private.state import actors

    os.kill(actors(host.actor._actor_id.hex())["Pid"], signal.SIGKILL)


def errors(summary):
    return {run.id: [trial["error"] for trial in run.details()["trials"]] for run in summary.runs}


def test_trials_score_as_on_one_machine_when_a_node_is_killed(
    cluster, address, traffic, features, monkeypatch
):
    (victim,), killed = cluster.worker_nodes, asyncio.Event()

    async def kill(host, action):
        """The other node waits, so that the victim gets a second fit, and dies on it."""
        if action == "fit" and host.share.node != victim.node_id:
            await asyncio.wait_for(killed.wait(), 120)
        elif action == "fit" and traffic.nodes("fit") and not killed.is_set():
            kill_worker(host)
            cluster.remove_node(victim, allow_graceful=False)
            killed.set()

    traffic.before = kill
    search = {"method": "random", "seeds": 3, "data_dir": features}
    spread = vmlbench.run("hpo-svc", ray=address, **search)
    assert traffic.lost
    assert len(traffic.nodes("fit")) == 2
    assert not cluster.cache.exists()
    assert list(Path("cache/fits").glob("*.npz"))

    monkeypatch.setenv("VMLBENCH_CACHE", "other-cache")
    alone = vmlbench.run("hpo-svc", results="alone", **search)
    assert spread.complete
    assert errors(spread) == errors(alone)


def test_a_model_answers_as_on_one_machine_within_one_budget_when_a_worker_is_killed(
    address, traffic, monkeypatch
):
    from tests.embedded.tiny import save_model
    from vmlbench.runner.cluster import models as spreading

    monkeypatch.setattr(spreading, "IMBALANCE", 0)  # So the first batch goes to both nodes.
    save_model(Path("tiny"), max_position_embeddings=8192)
    models = Path("models.toml")
    models.write_text('["hf:./tiny"]\nmax_tokens = 4\noptions.dtype = "float32"', encoding="utf-8")
    settings = {"steps": 1, "batch_size": 2, "test_size": 3}
    matrix = {"model": "hf:./tiny", "models_file": models, "settings": settings, "seeds": 3}
    matrix |= {"task": "linear", "method": "vml"}
    alone = vmlbench.run("llms", results="alone", **matrix)
    killed = []

    async def kill(host, action):
        if action == "complete" and len(traffic.nodes(action)) == 2 and not killed:
            killed.append(host)
            kill_worker(host)

    traffic.before = kill
    cap = alone.calls - 2
    spread = vmlbench.run("llms", ray=address, max_calls=cap, **matrix)
    assert (spread.calls, spread.complete) == (cap, False)
    assert killed
    assert traffic.lost
    assert traffic.nodes("receive")  # A node that isn't the caller's was sent the folder.

    def replies(summary):
        return [{e.place: e.reply.text for e in Journal(run.folder)} for run in summary.runs]

    resumed = vmlbench.run("llms", **matrix)
    assert resumed.calls == 2
    assert replies(resumed) == replies(alone)
    assert [run.result.metrics for run in resumed.runs] == [r.result.metrics for r in alone.runs]


class Local(Toy):
    """Its fits depend on the process, as they would on a library's version."""

    @property
    def identity(self):
        return {"version": os.getpid()}


def test_a_trial_fails_as_on_one_machine_and_a_nodes_fault_is_no_failed_trial(
    address, tmp_path, monkeypatch
):
    from vmlbench.runner.cluster import hosts
    from vmlbench.runner.cluster.connection import connected
    from vmlbench.runner.cluster.spread import spread

    async def trials():
        async with aclosing(Fitter(Toy(tmp_path / "log"))) as fitter:
            for act, cause in {"raise": "bad luck", "die": "code 3", "hang": "time limit"}.items():
                with pytest.raises(TrialError, match=cause):
                    await fitter.fit({"act": act}, 0.5 if act == "hang" else 60)
            with pytest.raises(ServiceError, match="differ from this machine's in their version"):
                await Fitter(Local(tmp_path / "log")).fit({"act": "work"}, 60)
            for host in fitter.workers._hosts.ready:
                kill_worker(host)
            with pytest.raises(ServiceError, match=r"Every node .* is lost"):
                await fitter.fit({"act": "work"}, 60)

    monkeypatch.setattr(hosts, "RESTARTS", 0)
    with connected(address):
        asyncio.run(spread(trials, [], print))


def test_an_address_where_nothing_listens_is_refused_before_any_call(run, server, ray_folder):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        for address, cause in [
            (f"127.0.0.1:{port}", "Can't use Ray at"),
            (f"http://127.0.0.1:{port}", "--ray takes"),
            ("127.0.0.1", "--ray takes"),
            ("127.0.0.1:port", "--ray takes"),
            ("", "--ray takes"),
        ]:
            with pytest.raises(UsageError, match=cause):
                run("llms", task="linear", method="vml", ray=address)
    assert not server.requests


def test_a_local_ray_stays_on_loopback_and_logs_no_key(
    cli, server, features, traffic, ray_folder, monkeypatch
):
    monkeypatch.setenv("SERVICE_KEY", KEY)
    spec = f"openai:any@{server.url}"
    Path("models.toml").write_text(f'["{spec}"]\nkey_env = "SERVICE_KEY"', encoding="utf-8")
    server.respond = lambda body: '{"C": 2.0, "kernel": "rbf"}'
    older, started, listening = set(psutil.Process().children(recursive=True)), [], set()

    async def look(host, action):
        if action == "fit":
            for process in set(psutil.Process().children(recursive=True)) - older:
                with suppress(psutil.Error):
                    started.append(" ".join(process.cmdline()))
                    sockets = process.net_connections()
                    listening.update(s.laddr.ip for s in sockets if s.status == "LISTEN")

    traffic.before = look
    search = ["hpo-svc", "--method", "llm", "--seeds", 1, "--set", "trials=2"]
    search += ["--model", spec, "--models", "models.toml", "--data-dir", features]
    done = cli("run", *search, "--ray", "local")
    assert done.code == 0, done.err
    assert "Ray: 1 node" in done.err
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert {ip.removeprefix("::ffff:") for ip in listening} == {"127.0.0.1"}
    assert any("raylet" in command for command in started)
    assert not any("dashboard.py" in command or KEY in command for command in started)
    logs = [path.read_bytes() for path in ray_folder.rglob("*") if path.is_file()]
    assert any(logs)
    assert not any(KEY.encode() in log for log in logs)
