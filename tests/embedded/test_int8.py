"""The 8-bit path on tiny models. `test_real_models.py` checks its quality on real weights."""

import weakref

import pytest

from tests.embedded.test_engine import WINDOWS, family, noise, scoring
from tests.embedded.tiny import Reference, ask, drain, load_engine, save_model, torch
from vmlbench.backends.embedded import int8
from vmlbench.backends.embedded.checkpoint import ARCHITECTURES
from vmlbench.backends.embedded.plain import PlainEngine
from vmlbench.chat import Request, user
from vmlbench.errors import UsageError


def test_layers_stay_near_exact_in_spite_of_outliers_and_ignore_their_batch(tmp_path):
    torch.manual_seed(0)
    layers = torch.nn.ModuleList(torch.nn.Linear(256, 100 + n) for n in range(5))
    states = torch.randn(1, 7, 256)
    states[0, :, 3], states[0, 0], states[0, 1] = 300, 0, states[0, 1] * 1e4
    with torch.no_grad():
        exact = [layer(states) for layer in layers]
    int8.quantize([layers], tmp_path)
    for layer, expected in zip(layers, exact, strict=True):
        result = layer(states)
        assert ((result - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < 0.02
        assert torch.equal(layer(states[:, 2:3]), result[:, 2:3])


def test_an_mlp_gives_the_same_bits_and_allocates_no_wide_tensor(tmp_path):
    mlp = load_engine(save_model(tmp_path), dtype="int8").model.get_decoder().layers[0].mlp
    states, wide = torch.randn(1, 50, 64), []
    expected = type(mlp).forward(mlp, states)
    mlp.gate_proj.register_forward_hook(lambda _, __, result: wide.append(result))
    mlp.down_proj.register_forward_pre_hook(lambda _, given: wide.extend(given))
    assert torch.equal(mlp(states), expected)
    assert wide[0].data_ptr() == wide[1].data_ptr()


def test_a_dropped_mlp_frees_its_weights_at_once(tmp_path):
    mlp = torch.nn.ModuleDict(
        {f"{n}_proj": torch.nn.Linear(64, 64) for n in ("gate", "up", "down")}
    )
    mlp.act_fn = torch.nn.SiLU()
    int8.quantize([mlp], tmp_path)
    layer = weakref.ref(mlp.gate_proj)
    del mlp
    assert layer() is None


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_scores_are_near_float32(tmp_path, architecture):
    folder = save_model(tmp_path, architecture, **WINDOWS.get(architecture, {}))
    requests = [scoring(noise(0, 300), noise(seed, 25)) for seed in range(4)]
    replies = drain(load_engine(folder, dtype="int8"), requests)
    expected = [*map(Reference(folder).score, requests)]
    assert [reply.logprob for reply in replies] == pytest.approx(expected, rel=0.025)
    assert [reply.logprob for reply in replies] != pytest.approx(expected, abs=0.001)


def test_a_score_is_the_same_to_the_last_bit_whatever_else_is_in_the_batch(tmp_path):
    folder = save_model(tmp_path)
    requests = [scoring(noise(seed % 2, 90 + 70 * seed), noise(seed, 25)) for seed in range(6)]
    together = drain(load_engine(folder, dtype="int8"), requests)
    alone = [drain(load_engine(folder, dtype="int8"), [request])[0] for request in requests]
    assert [reply.logprob for reply in together] == [reply.logprob for reply in alone]


def test_a_model_that_cannot_batch_runs_in_int8_from_bfloat16_weights(tmp_path):
    rotation = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 10_000.0}
    folder = save_model(tmp_path, rope_parameters=rotation, dtype="bfloat16")
    request = scoring(noise(0, 100), noise(1, 25))
    engine = load_engine(folder, dtype="int8")
    scored, written = drain(engine, [request, Request((user("Hi"),), 3)])
    assert isinstance(engine, PlainEngine)
    assert scored.logprob == pytest.approx(Reference(folder).score(request), rel=0.025)
    assert written.usage.output == 3


def test_weights_are_converted_once_and_again_when_they_change(tmp_path, monkeypatch):
    conversions, convert = [], int8._convert
    monkeypatch.setattr(int8, "_convert", lambda *given: conversions.append(convert(*given)))
    texts = []
    for seed in (11, 12, 11):
        engine = load_engine(save_model(tmp_path, seed=seed), dtype="int8")
        texts.append([reply.text for reply in drain(engine, family(1))])
    assert len(conversions) == 2
    assert texts[0] == texts[2] != texts[1]


def test_it_is_the_default_on_a_cpu(open_backend, tmp_path):
    backend = open_backend(save_model(tmp_path), device="cpu")
    (reply,) = ask(backend, Request((user("Hello"),), 4))
    assert (backend.profile().precision, reply.version.split()[-1]) == ("int8", "int8")


@pytest.mark.parametrize(("architecture", "device"), [("llama", "cuda"), ("gpt2", "cpu")])
def test_it_is_refused_where_it_cannot_run(open_backend, tmp_path, architecture, device):
    backend = open_backend(save_model(tmp_path, architecture), dtype="int8", device=device)
    with pytest.raises(UsageError, match="int8 runs on the CPU"):
        backend.profile()


def test_each_precision_has_its_own_runs_and_label(run, tmp_path):
    spec, models = f"hf:{save_model(tmp_path / 'tiny')}", tmp_path / "models.toml"
    options = 'spec = "{}"\ndisplay_name = "Tiny"\noptions = {{{}}}\n'
    models.write_text(
        "[fast]\n" + options.format(spec, 'device = "cpu"')
        + "[exact]\n" + options.format(spec, 'dtype = "float32"'),
        encoding="utf-8",
    )  # fmt: skip
    summary = run(
        "vagueness",
        model=["fast", "exact"],
        models_file=models,
        seeds=1,
        settings={"test_size": 1, "learner_tokens": 2},
    )
    identities = [run.manifest.models["learner"].identity for run in summary.runs]
    assert {identity["precision"] for identity in identities} == {"int8", "float32"}
    assert all(f"Tiny ({name})" in str(summary.tables) for name in ("int8", "float32"))
