import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.backends.support import KINDS, backend_for
from vmlbench.backends.prices import Price
from vmlbench.backends.spec import resolve_backends
from vmlbench.chat import Usage
from vmlbench.errors import UsageError


@pytest.fixture
def resolve(tmp_path):
    def resolve(spec, toml=None):
        path = tmp_path / "models.toml"
        if toml is not None:
            path.write_bytes(toml if isinstance(toml, bytes) else toml.encode())
        return resolve_backends([spec], KINDS, None if toml is None else path)[spec].model

    return resolve


@pytest.mark.parametrize(
    ("typed", "spec"),
    [
        (" OpenAI:gpt-6-luna ", "openai:gpt-6-luna"),
        ("openai:qwen3:8b@HTTP://Host:11434/v1/", "openai:qwen3:8b@http://host:11434/v1"),
        ("openai:@cf/meta/llama@https://host/v1", "openai:@cf/meta/llama@https://host/v1"),
        ("vllm:a/b@http://me:p@ss@[::1]:8000/v1?key=secret", "vllm:a/b@http://[::1]:8000/v1"),
    ],
)
def test_spec_is_tidy_and_holds_no_secret(resolve, typed, spec):
    assert resolve(typed).spec == spec


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("opnai:gpt-6-luna", "Did you mean 'openai'?"),
        ("claude-sonnet-5-6", "Did you mean 'anthropic:claude-sonnet-5-6'?"),
        ("meta/llama", "Did you mean 'hf:meta/llama'?"),
        ("openai:", "backend:NAME"),
        ("", "backend:NAME"),
        ("openai:m@localhost:8000", "@http://host:8000/v1"),
        ("openai:m@me:hunter2@localhost:8000", "@http://host:8000/v1"),
        ("openai:http://me:hunter2@localhost", "@http://host:8000/v1"),
        ("openai:m@http://me:hunter2/x@host/v1", "percent-encoded"),
        ("openai:m@http://me:12/hunter2@host/v1", "percent-encoded"),
        ("openai:m@http://me:/hunter2?@host/v1", "percent-encoded"),
        ("openai:m@http://host:port/v1", "should look like"),
    ],
)
def test_bad_spec_gets_one_line_with_the_remedy(resolve, spec, message):
    with pytest.raises(UsageError) as caught:
        resolve(spec)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)
    assert "hunter2" not in str(caught.value)


@settings(derandomize=True, deadline=None)
@given(st.text(":@/?#%[] a1", max_size=4), st.text(":@/?#%[] a1", max_size=4))
def test_no_password_is_ever_shown(before, after):
    spec = f"openai:m@http://me:{before}hunter2{after}@host/v1"
    try:
        model = resolve_backends([spec], KINDS, None)[spec].model
        shown = f"{model.spec} {model.identity} {model!r} {model.model_dump_json()}"
    except UsageError as error:
        shown = str(error)
    assert "hunter2" not in shown


def test_identity_holds_what_changes_a_reply_and_nothing_else():
    def identity(url="http://a/v1", **settings):
        return backend_for("openai", "m", url, **settings).model.identity

    billing = {"price": Price(input=1, output=1), "key_env": "KEY", "requests_per_minute": 5}
    assert identity("http://me:pw@a/v1/", display_name="M", retries=0, **billing) == identity()
    assert identity(deployment="lab") == identity("http://b/v1", deployment="lab")
    changes = [{}, {"effort": "low"}, {"max_tokens": 9}, {"options": {"top_p": 0.5}}]
    changes += [{"url": "http://b/v1"}, {"options": {"name": "m"}}]
    assert len({str(identity(**change)) for change in changes}) == len(changes)


def test_the_sdks_base_url_variable_is_another_deployment(monkeypatch):
    at_home = backend_for("openai", "gpt-6-luna").model.identity
    monkeypatch.setenv("OPENAI_BASE_URL", "https://api.openai.com/v1/")
    assert backend_for("openai", "gpt-6-luna").model.identity == at_home
    monkeypatch.setenv("OPENAI_BASE_URL", "http://me:pw@proxy/v1")
    assert backend_for("openai", "gpt-6-luna").model.identity["deployment"] == "http://proxy/v1"


def test_models_file_as_windows_saves_it(resolve):
    toml = """\ufeff["openai:m@http://host/v1/"]\r\nKey-Env = "KEY"\r
price = { input = 1, output = 2 }\r
[careful]\r\nspec = "openai:gpt-6-sol"\r\neffort = "high"\r\n"""
    model = resolve("openai:m@http://me:pw@host/v1", toml)
    assert (model.key_env, model.price.output, bool(model.basic_auth)) == ("KEY", 2, True)
    assert (resolve("careful", toml).spec, resolve("careful", toml).effort) == ("careful", "high")
    assert resolve("openai:gpt-6-sol", toml).effort is None
    with pytest.raises(UsageError, match="Did you mean 'careful'"):
        resolve("carful", toml)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('["openai:m"]\nefort = "low"', "Did you mean 'effort'"),
        ('["openai:m"]\neffort = "hihg"', "'high'"),
        ('["openai:m"]\nprice = {input = 1, ouput = 2}', "Did you mean 'price.output'"),
        ('["openai:m"]\nprice = {input = -1, output = nan}', "price.input"),
        ('["openai:m"]\napi_key = "sk-hunter2"', "key_env"),
        ('["openai:m"]\nkey_env = "sk-hunter2"', "not the key itself"),
        ('[models."openai:m"]\neffort = "low"', "Start each model with"),
        ("[openai:m]", "not valid TOML"),
        ('["openai:m@http://a/v1"]\n["openai:m@http://a/v1/"]', "twice"),
        ('["openai:m"]'.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_bad_models_file_names_the_cause(resolve, toml, message):
    with pytest.raises(UsageError, match=r"models\.toml") as caught:
        resolve("openai:m", toml)
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("backend", "name", "url", "rates"),
    [
        ("openai", "gpt-6-luna", None, (0.1, 0.5)),
        ("anthropic", "claude-sonnet-5-6", None, (2, 10)),
        ("openai", "deepseek-flash", "https://api.deepseek.com/v1", (0.3, 1.2)),
        ("openai", "no-such-model", None, None),
        ("openai", "gpt-6-luna", "http://localhost:8000/v1", None),
    ],
)
def test_list_price_is_the_peak_price_or_unknown(backend, name, url, rates):
    price = backend_for(backend, name, url).list_price()
    assert (price and (price.input, price.output)) == rates


def test_cost_agrees_with_genai_prices():
    import genai_prices

    theirs = genai_prices.Usage(
        input_tokens=9000, output_tokens=700, cache_read_tokens=5000, cache_write_tokens=3000
    )
    expected = genai_prices.calc_price(theirs, "claude-sonnet-5-6", provider_id="anthropic")
    price = backend_for("anthropic", "claude-sonnet-5-6").list_price()
    assert price.cost(Usage(9000, 700, 5000, 3000, 200)) == pytest.approx(
        float(expected.total_price)
    )


def test_resolving_imports_no_sdk():
    script = """import sys
from vmlbench.backends import COMPONENTS
assert "pydantic" not in sys.modules
from vmlbench.backends.spec import resolve_backends
specs = ["openai:a", "anthropic:b", "vllm:c@http://host/v1"]
for backend in resolve_backends(specs, {kind.name: kind for kind in COMPONENTS}, None).values():
    backend.profile()
assert not {"openai", "anthropic", "aiohttp", "genai_prices", "numpy"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
