import base64
import hashlib
import io
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import PIL.Image
import pytest

from tests.vml.support import trace_of
from vmlbench.errors import UsageError
from vmlbench_suites.vml.tasks import images
from vmlbench_suites.vml.tasks.images import MNIST, PNEUMONIA

both = pytest.mark.parametrize("task", [PNEUMONIA, MNIST], ids=lambda task: task.name)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VMLBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def serve():
    """Serve some bytes on loopback, and count the requests for them."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.hits += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(site.content)))
            self.end_headers()
            self.wfile.write(site.content)

    def serve(content):
        site.content, site.hits, site.url = content, 0, f"http://127.0.0.1:{site.server_port}/"
        return site

    with HTTPServer(("127.0.0.1", 0), Handler) as site:
        Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield serve
        site.shutdown()


def pixels(png):
    return np.asarray(PIL.Image.open(io.BytesIO(png)))


def sent_images(body):
    lists = [turn["content"] for turn in body["messages"] if isinstance(turn["content"], list)]
    urls = [part["image_url"]["url"] for parts in lists for part in parts if "image_url" in part]
    return [base64.b64decode(url.partition(",")[2]) for url in urls]


@both
def test_real_images_are_balanced_and_the_test_is_apart(shared, task):
    data, other = (task.load(seed, shared / "data") for seed in (0, 1))
    for examples in (data.train, data.test):
        assert Counter(example.y for example in examples) == {0: 50, 1: 50}
    assert not {e.shown for e in data.train} & {e.shown for e in data.test}
    assert data.digests["test"] == other.digests["test"]
    assert data.digests["train"] != other.digests["train"]


def test_an_image_is_the_files_pixels_with_its_class(noise_images):
    stored = np.load(noise_images / "mnist-4-9.npz")
    digits = {i.tobytes(): n for i, n in zip(stored["images"], stored["labels"], strict=True)}
    data = MNIST.load(0, noise_images)
    for example in [*data.train, *data.test]:
        assert digits[pixels(example.shown.png).tobytes()] == (4, 9)[example.y]


def test_the_learner_the_optimizer_and_icl_get_the_images(run, server, noise_images):
    options = {"task": "pneumonia", "seeds": 1, "data_dir": noise_images}
    options["settings"] = {"test_size": 1}
    train = [example.shown.png for example in PNEUMONIA.load(0, noise_images).train]
    run("vml-vs-icl", method="icl", **options)
    assert sent_images(server.requests.pop())[:-1] == train

    options["settings"]["steps"] = 2
    (stored,) = run("vml-vs-icl", method="vml", **options).runs
    sent = [sent_images(body) for body in server.requests]
    assert sorted(sent[:10]) == sorted([png] for png in train[:10])
    assert (sent[10], sent[21]) == (train[:10], train[:20])
    assert "under 100 words" in str(server.requests[10])
    assert stored.manifest.data == PNEUMONIA.load(0, noise_images).digests
    assert trace_of(stored).train[0].input.startswith("image ")


def test_too_low_an_image_limit_is_named_before_any_call(cli, server, noise_images, tmp_path):
    (tmp_path / "models.toml").write_text(
        f'[few]\nspec = "openai:player@{server.url}"\nmax_images = 8', encoding="utf-8"
    )
    options = ["--models", "models.toml", "--data-dir", noise_images, "--seeds", 1]
    done = cli("run", "patterns", "--task", "mnist", "--method", "vml", "--model", "few", *options)
    assert not server.requests
    assert all(word in done.err for word in ("20", "8", "batch_size"))


def test_pneumonia_is_downloaded_once_from_where_medmnist_says(serve, noise_images, monkeypatch):
    info = pytest.importorskip("medmnist").INFO["pneumoniamnist"]
    site = serve((noise_images / "pneumoniamnist.npz").read_bytes())
    monkeypatch.setitem(info, "url", site.url)
    with pytest.raises(UsageError, match="checksum"):
        PNEUMONIA.load(0, None)
    assert not PNEUMONIA.available(None)
    monkeypatch.setitem(info, "MD5", hashlib.md5(site.content).hexdigest())
    assert PNEUMONIA.load(0, None) == PNEUMONIA.load(0, None) == PNEUMONIA.load(0, noise_images)
    assert (site.hits, PNEUMONIA.available(None)) == (2, True)


def test_mnist_is_downloaded_once_and_read_by_datasets(serve, noise_images, monkeypatch):
    datasets = pytest.importorskip("datasets")
    stored = np.load(noise_images / "mnist-4-9.npz")
    columns = {
        "image": [PIL.Image.fromarray(image) for image in [stored["images"][7], *stored["images"]]],
        "label": [7, *stored["labels"].tolist()],
    }
    features = datasets.Features(image=datasets.Image(), label=datasets.ClassLabel(10))
    datasets.Dataset.from_dict(columns, features).to_parquet(parquet := io.BytesIO())
    site = serve(parquet.getvalue())
    checksum = f"sha256:{hashlib.sha256(site.content).hexdigest()}"
    monkeypatch.setattr(
        images, "MNIST_TRAIN", replace(images.MNIST_TRAIN, url=site.url, checksum=checksum)
    )
    assert MNIST.load(0, None) == MNIST.load(0, None) == MNIST.load(0, noise_images)
    assert site.hits == 1


@pytest.mark.parametrize(
    "arrays",
    [
        None,
        {"pixels": np.zeros(3)},
        {"images": np.zeros((4, 28, 28), np.uint8), "labels": np.array([4, 9, 4, 9])},
        {"images": np.zeros((400, 28, 28)), "labels": np.array([4, 9] * 200)},
    ],
    ids=["no archive", "other arrays", "too few", "floats"],
)
def test_a_wrong_file_is_named(tmp_path, arrays):
    path = tmp_path / "mnist-4-9.npz"
    np.savez(path, **arrays) if arrays else path.write_text("<html>", encoding="utf-8")
    with pytest.raises(UsageError, match=r"mnist-4-9\.npz.*arrays images and labels"):
        MNIST.load(0, tmp_path)
