"""Follow-up questions to the optimizer about a step of a run (section K.1 of Xiao et al.)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vmlbench.chat import Capability, Message, Reply, Request, user
from vmlbench.context import Context
from vmlbench.errors import UsageError
from vmlbench.method import Calls, Method, Outcome
from vmlbench.methods.trace import Step, Trace
from vmlbench.methods.vml import VML
from vmlbench.own.stored import OwnFolder
from vmlbench.parsing.thinking import without_thinking
from vmlbench.prompts import render_file
from vmlbench.registry import Registry
from vmlbench.runner.items import all_items, complete_run, from_options
from vmlbench.runner.replay import replay_complete
from vmlbench.store.journal import Entry
from vmlbench.store.runs import StoredRun, find_run
from vmlbench.support.hashing import digest
from vmlbench.support.sync import wait_for
from vmlbench.task import ACCURACY, Task

ANSWER_TOKENS = 1024


def ask(
    run: str,
    *questions: str,
    step: int | None = None,
    results: str | Path = "results",
    model: str | None = None,
    data_dir: str | Path | None = None,
    **options: Any,
) -> list[str]:
    """Go on with the optimizer's chat at a step, by default the last. Return each answer.

    The questions are asked in turn, and each sees the answers before it. An answer is kept, so
    repeat the earlier questions to add one. `options` are those of `vmlbench.run`.
    """
    if not questions or not all(map(str.strip, questions)):
        raise UsageError('Give a question, such as "Why did you choose this form?".')
    stored = find_run(Path(results), run)
    chat = _Chat(_conversation(stored, step, Path(data_dir) if data_dir else None), questions)
    task = Task(stored.manifest.task, ACCURACY, lambda seed, data_dir: chat)
    options |= {
        "model": model or stored.manifest.models["optimizer"].spec,
        "results": OwnFolder(stored.folder.parent).unscored("questions"),
    }
    answers = complete_run(task, FollowUp(), chat.keys, *from_options(options)).details()
    return [answers[key] or "[The prompt was refused, or too long.]" for key in chat.keys]


@dataclass(frozen=True)
class _Chat:
    messages: tuple[Message, ...]
    questions: Sequence[str]

    @property
    def turns(self) -> list[Message]:
        template = Path(__file__).with_name("follow_up.j2")
        return [user(render_file(template, question=question)) for question in self.questions]

    @property
    def keys(self) -> list[str]:
        return [digest(self.turns[: n + 1]) for n in range(len(self.questions))]

    @property
    def digests(self) -> dict[str, str]:
        return {"chat": digest(self.messages)}


class FollowUp(Method, frozen=True):
    name = "follow-up"

    def calls(self, data: _Chat, tests: frozenset[str]) -> list[Calls]:
        images = sum(len(message.images) for message in data.messages)
        needs: frozenset[Capability] = frozenset({"text", "images"} if images else {"text"})
        tokens = sum(len(message.text) for message in data.messages) // 4
        return [Calls("optimizer", len(tests), tokens, ANSWER_TOKENS // 4, needs, images)]

    async def run(self, context: Context[_Chat]) -> Outcome:
        messages = context.data.messages
        for key, turn in zip(context.data.keys, context.data.turns, strict=True):
            if key not in context.tests:
                break
            request = Request((*messages, turn), ANSWER_TOKENS)
            entry = await context.ask("optimizer", f"question/{key}/0", request, _read)
            messages = (*request.messages, Message("assistant", (entry.value or "",)))
        return all_items(context)


def _read(reply: Reply) -> str:
    ending = {"length": "[Cut off at the token limit.]", "refusal": "[The model refused.]"}
    text = f"{without_thinking(reply.text)} {ending.get(reply.finish, '')}"
    return text.strip() or "[The reply was empty.]"


def _conversation(run: StoredRun, step: int | None, data_dir: Path | None) -> tuple[Message, ...]:
    """A journal holds no prompts, so the run is replayed to see what the optimizer saw."""
    manifest, registry = run.manifest, Registry.installed()
    kind = registry.methods.get(manifest.method)
    if not (kind and issubclass(kind, VML)):
        raise UsageError(f"{run.id} has no optimizer's steps. Name a run of the method vml.")
    if not run.complete:
        raise UsageError(f"{run.id} is not complete. Run its command again first.")
    split = OwnFolder(run.folder.parent).split(manifest.task)
    if not (task := split.task() if split else registry.tasks.get(manifest.task)):
        raise UsageError(f"The task {manifest.task} is unknown. Restore its plugin, or own/.")
    steps = Trace.read(run.details()).steps
    number = len(steps) if step is None else step
    if not 1 <= number <= len(steps):
        raise UsageError(f"{run.id} has the steps 1 to {len(steps)}, and no step {number}.")
    data = task.load(manifest.seed, data_dir, **task.options_in(manifest.settings))
    replay = wait_for(replay_complete(run, kind.restore(manifest.settings), data))
    if replay.failure:
        raise UsageError(f"{run.id} can't be replayed: {replay.failure} Check --data-dir.")
    updates = [pair for pair in replay.exchanges if pair[1].place.startswith(f"update/{number}/")]
    if not updates:
        raise UsageError(f"The optimizer was not asked for an update at step {number}.")
    request, entry = max(updates, key=lambda update: _is_taken(update[1], steps[number - 1]))
    return (*request.messages, Message("assistant", (replay.quote(entry, request),)))


def _is_taken(entry: Entry, step: Step) -> tuple[bool, bool, bool]:
    """Rank a step's replies, so that the one whose description was taken comes first."""
    assert entry.reply is not None
    readable = not entry.failure
    taken = readable and step.description.endswith(entry.value)
    return taken, taken and step.reasoning in entry.reply.text, readable
