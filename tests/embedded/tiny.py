"""Tiny models with random weights, made with no download, and transformers' answers on them."""

import asyncio
from concurrent.futures import Future

import pytest

from vmlbench.backends.embedded.checkpoint import locate
from vmlbench.backends.embedded.options import Options

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.mps.is_available()
TEMPLATE = (
    "<s>{% for m in messages %}{{ m.role }}\n{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}assistant\n{% endif %}"
)
SHAPE = {
    "vocab_size": 98,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "max_position_embeddings": 1024,
    "initializer_range": 0.2,  # Large enough for every token of the context to matter.
    "bos_token_id": 0,
    "eos_token_id": 1,
    "pad_token_id": None,
}


def make_tokenizer():
    """A token per ASCII character. Like Llama's, it adds a BOS that the template also writes."""
    from tokenizers import Tokenizer, decoders, models, processors

    vocabulary = ["<s>", "</s>", "\n", *map(chr, range(32, 127))]
    core = Tokenizer(models.BPE({token: i for i, token in enumerate(vocabulary)}, []))
    core.decoder = decoders.Fuse()
    core.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<s>", eos_token="</s>", chat_template=TEMPLATE
    )


def save_model(folder, architecture="llama", seed=0, **settings):
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(architecture, **SHAPE | settings)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    make_tokenizer().save_pretrained(folder)
    return folder


def load_engine(folder, **options):
    from vmlbench.backends.embedded.loading import load

    return load(locate(str(folder), "main"), Options(**{"dtype": "float32", **options}))


def submit(engine, request):
    future = Future()
    engine.add(request, future)
    return future


def drain(engine, requests):
    futures = [submit(engine, request) for request in requests]
    while engine.rows:
        engine.step()
    return [future.result(timeout=0) for future in futures]


def ask(backend, *requests):
    async def gather():
        return await asyncio.gather(*map(backend.complete, requests))

    return asyncio.run(gather())


class Reference:
    """One call at a time, by transformers alone, in float32."""

    def __init__(self, folder):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype="float32")

    def tokens(self, messages, start=""):
        turns = [{"role": message.role, "content": message.text} for message in messages]
        text = self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        return self.tokenizer.encode(text + start, add_special_tokens=False)

    def generate(self, request):
        prompt = self.tokens(request.messages, request.prefill)
        output = self.model.generate(
            torch.tensor([prompt]),
            attention_mask=torch.ones(1, len(prompt), dtype=torch.long),
            max_new_tokens=request.max_tokens,
            do_sample=False,
        )
        text = self.tokenizer.decode(output[0, len(prompt) :])
        return request.prefill + text.removesuffix(self.tokenizer.eos_token)

    @torch.no_grad()
    def logprobs(self, tokens):
        return self.model(torch.tensor([tokens])).logits[0].log_softmax(-1)

    def score(self, request):
        *context, answer = request.messages
        start, tokens = len(self.tokens(context)), self.tokens(context, answer.text)
        logprobs = self.logprobs(tokens)
        return sum(float(logprobs[i - 1, tokens[i]]) for i in range(start, len(tokens)))
