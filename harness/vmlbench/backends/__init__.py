"""Ways of calling a model."""

from vmlbench.backends.base import BackendKind

COMPONENTS = (
    BackendKind("hf", "vmlbench.backends.embedded:EmbeddedBackend"),
    BackendKind("openai", "vmlbench.backends.openai:OpenAIBackend"),
    BackendKind("anthropic", "vmlbench.backends.anthropic:AnthropicBackend"),
    BackendKind("vllm", "vmlbench.backends.vllm:create"),
)
