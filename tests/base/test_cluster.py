"""Work on a real cluster of processes gives what one machine gives."""

import functools
import os
import signal
import subprocess
import sys

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import zengo
from tests.support.commands import command, running
from tests.support.miniature import write_dictionary
from tests.support.paths import DATA
from tests.support.synthetic import column_text, entity_corpus, noisy_features
from zengo.hmm import GaussianHMM
from zengo.tasks.saving import contents_of

TOKENS, LABELS = entity_corpus(25_000)
SETTINGS = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, **SETTINGS) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("cluster") / "train.txt"
    path.write_text(column_text(TOKENS, LABELS), encoding="utf-8")
    return path


def assert_same_model(ours, theirs):
    for name, array in contents_of(theirs).arrays.items():
        assert_allclose(contents_of(ours).arrays[name], array, atol=1e-9, err_msg=name)


def test_a_tagger_trains_and_tags_from_a_file_that_only_workers_read(client, corpus, monkeypatch):
    alone = zengo.Tagger(max_iterations=8).fit(corpus)
    expected = alone.predict(TOKENS)
    monkeypatch.setattr("zengo.corpus.io.source.Source.__init__", None)
    tagger = zengo.Tagger(max_iterations=8).fit(corpus, client=client)
    assert_same_model(tagger, alone)
    assert tagger.predict(corpus, client=client) == expected
    assert tagger.spans(TOKENS[:50], client=client) == alone.spans(TOKENS[:50])


def test_workers_learn_the_same_cuts_from_spans_and_leave_out_the_same_tasks(client):
    cases = DATA / "cases"
    paths = [cases / "citations.jsonl", cases / "ls_skipped.jsonl"]
    with pytest.warns(UserWarning, match="20 skipped tasks"):
        tagger = zengo.Tagger(max_iterations=8).fit(paths, client=client)
    with pytest.warns(UserWarning, match="20 skipped tasks"):
        alone = zengo.Tagger(max_iterations=8).fit(paths)
    assert_same_model(tagger, alone)
    assert tagger.tokeniser.settings() == alone.tokeniser.settings()
    assert tagger.predict(paths, client=client) == alone.predict(paths)


def test_training_outlives_a_worker(client, corpus):
    victims = [*client.run(os.getpid).values()]
    calls = []

    def kill_one(progress):
        calls.append(progress)
        if len(calls) == 4:
            os.kill(victims[0], signal.SIGKILL)

    tagger = zengo.Tagger(max_iterations=8).fit(corpus, client=client, progress=kill_one)
    client.wait_for_workers(2, timeout=60)
    assert victims[0] not in client.run(os.getpid).values()
    assert_same_model(tagger, zengo.Tagger(max_iterations=8).fit(corpus))


def test_a_crf_trains_on_parts(client):
    X, y = noisy_features(300)
    parts = [lambda at=at: (X[at : at + 100], y[at : at + 100]) for at in (0, 100, 200)]
    alone = zengo.CRF(max_iterations=8).fit(X, y).state_features_
    for data in ((X, y), (parts,)):
        crf = zengo.CRF(max_iterations=8).fit(*data, client=client)
        assert crf.state_features_ == pytest.approx(alone, abs=1e-4)


def test_em_on_parts(client):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2)) + 4 * np.repeat(rng.integers(0, 2, 400), 10)[:, None]
    model = functools.partial(GaussianHMM, 2, n_iter=30, tol=1e-9, random_state=0)
    alone = model().fit(X, [100] * 40)
    assert_allclose(model().fit(X, [100] * 40, client=client).means_, alone.means_, atol=1e-9)
    parts = [lambda part=part: (part, [100] * 10) for part in np.split(X, 4)]
    found = model().fit(parts, client=client)
    assert_allclose(np.sort(found.means_, axis=0), np.sort(alone.means_, axis=0), atol=1e-4)


def test_analysis(client, tmp_path):
    analyzer = zengo.Analyzer(write_dictionary(tmp_path / "tiny"))
    texts = ["にわにわにわとり", "", "犬と猫 abc"] * 40_000
    assert analyzer.analyze(texts, client=client) == analyzer.analyze(texts)


def test_the_commands(client, corpus):
    folder = corpus.parent
    flag = f"--cluster {client.scheduler.address}"
    (folder / "ja.txt").write_text("にわには二羽\n\n犬と猫\n" * 9, encoding="utf-8")
    (folder / "features").write_text("A\tw=a\tp=x\nB\tw=b\tp=x\n\n" * 9)
    for data in ("features", "train.txt"):
        command(folder, f"train {data} -o near --max-iterations 5")
        command(folder, f"train {data} -o far --max-iterations 5 {flag}")
        assert command(folder, f"tag far {data}") == command(folder, f"tag near {data}")
    for line in ("tag near train.txt", "analyze ja.txt"):
        assert command(folder, f"{line} {flag}") == command(folder, line)
    (folder / "bad.txt").write_text("a O\nb O\nc\n")
    assert "bad.txt, line 3" in command(folder, f"train bad.txt -o far {flag}", status=1)


def test_an_adaptive_cluster_starts_with_no_workers(corpus):
    with LocalCluster(n_workers=0, **SETTINGS) as cluster, Client(cluster) as client:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        tagger = zengo.Tagger(max_iterations=3).fit(corpus, client=client)
    assert_same_model(tagger, zengo.Tagger(max_iterations=3).fit(corpus))


def test_losing_the_last_worker_is_waited_out_and_then_an_error(corpus, caplog):
    with (
        LocalCluster(n_workers=1, **SETTINGS) as cluster,
        Client(cluster) as client,
        dask.config.set({"zengo.timeout": "1s"}),
        pytest.raises(ConnectionError, match="no workers for 1 s"),
    ):
        zengo.Tagger().fit(corpus, client=client, progress=lambda _: cluster.scale(0))
    assert "waiting up to 1 s" in caplog.text


@pytest.mark.parametrize(
    ("ending", "cause"), [(signal.SIGKILL, "was lost"), (signal.SIGSTOP, "not answered for 2 s")]
)
def test_losing_the_scheduler_is_one_line(corpus, tmp_path, ending, cause):
    line = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--no-dashboard"]
    line += ["--host", "127.0.0.1", "--port", "0", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as scheduler:
        try:
            address = next(x for x in scheduler.stderr if "Scheduler at" in x).split()[-1]
            training = f"train {corpus} -o m --cluster {address}"
            with running(tmp_path, training, DASK_ZENGO__TIMEOUT="2s") as process:
                next(x for x in process.stderr if "waiting up to 2 s" in x)
                scheduler.send_signal(ending)
                [message] = process.stderr.read().splitlines()
                assert process.wait() == 1
        finally:
            scheduler.kill()
    assert message.startswith(f"zengo: the Dask scheduler at {address}")
    assert cause in message
