import numpy as np
import pytest


@pytest.fixture(scope="session")
def noise_images(tmp_path_factory):
    """A `--data-dir` of random images in the layouts of the two data sets."""
    folder = tmp_path_factory.mktemp("images")
    images = np.random.default_rng(0).integers(0, 256, (360, 28, 28), dtype=np.uint8)
    labels = np.arange(360, dtype=np.uint8) % 2
    np.savez(folder / "mnist-4-9.npz", images=images, labels=4 + 5 * labels)
    np.savez(
        folder / "pneumoniamnist.npz",
        train_images=images[:240],
        train_labels=labels[:240, None],
        test_images=images[240:],
        test_labels=labels[240:, None],
    )
    return folder


@pytest.fixture
def scorer(server):
    """A model that takes images and tools, and gives log-probabilities."""
    return f"vllm:player@{server.url}"
