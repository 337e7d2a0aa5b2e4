from vmlbench import Backend, Model
from vmlbench.backends.openai import OpenAIBackend

DEFAULT_URL = "http://localhost:1234/v1"


def create(model: Model) -> Backend:
    """`lmstudio:NAME` is a model in LM Studio, whose server speaks OpenAI's format."""
    return OpenAIBackend(model.model_copy(update={"url": model.url or DEFAULT_URL}))
