"""OpenAI, and the servers that speak its Chat Completions."""

from typing import Any

from vmlbench.backends.chat_completions import read_completion, write_message, write_tool
from vmlbench.backends.remote import Json, RemoteBackend
from vmlbench.chat import Reply, Request


class OpenAIBackend(RemoteBackend):
    sdk_name = "openai"
    home = "https://api.openai.com/v1"

    def connect(self, sdk: Any, **common: Any) -> Any:
        return sdk.AsyncOpenAI(base_url=self.url, **common)

    async def send(self, request: Request, settings: Json) -> Reply:
        self.refused.add("prefill")
        body: Json = {
            "model": self.model.name,
            "messages": [write_message(message) for message in request.messages],
            "max_completion_tokens" if self.hosted else "max_tokens": self.cap(request),
            **{name: value for name, value in settings.items() if name != "prefill"},
        }
        if request.tools:
            body["tools"] = [write_tool(tool) for tool in request.tools]
        return (await self.call("/chat/completions", body, read_completion)).reply
