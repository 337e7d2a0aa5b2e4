"""The 24 tasks, and the one learner that every method has on them."""

from functools import partial

from vmlbench.learning.dataset import Dataset
from vmlbench.methods.contestants import STEPS
from vmlbench.task import Task
from vmlbench_suites.induction import examples, files
from vmlbench_suites.induction.scoring import CONTAINS, EXACT, F1, SAME_WORDS

# Fixed before any method was developed. No claim rests on them.
DEVELOPMENT = (
    "antonyms",
    "first_word_letter",
    "negation",
    "orthography_starts_with",
    "sentiment",
    "sum",
)
REPORTED = (
    "active_to_passive",
    "cause_and_effect",
    "common_concept",
    "diff",
    "informal_to_formal",
    "larger_animal",
    "letters_list",
    "num_to_verbal",
    "rhymes",
    "second_word_letter",
    "sentence_similarity",
    "singular_to_plural",
    "synonyms",
    "taxonomy_animal",
    "translation_en-de",
    "translation_en-es",
    "translation_en-fr",
    "word_in_context",
)
METRICS = {
    "common_concept": F1,
    "informal_to_formal": F1,
    "orthography_starts_with": SAME_WORDS,
    "taxonomy_animal": SAME_WORDS,
    "synonyms": CONTAINS,
}
# On these, a copy of the input scores above 0.
ECHOING = (
    "cause_and_effect",
    "informal_to_formal",
    "rhymes",
    "translation_en-de",
    "translation_en-es",
    "translation_en-fr",
)
# As upstream's executor, the learner gets the instruction alone, and answers with no working.
LEARNER = {"prompt_set": "induction", "prefill": True, "learner_tokens": 64}
TERMS = {**LEARNER, "budget_tokens": 40_000}
SETTINGS = {**TERMS, "steps": STEPS}  # So that the budget ends a user's optimizer too.
PREFIX = "induction-"

TASKS: dict[str, Task[Dataset]] = {
    name: Task(
        PREFIX + name,
        METRICS.get(name, EXACT),
        partial(examples.load, name),
        SETTINGS,
        partial(files.is_at_hand, name),
    )
    for name in (*REPORTED, *DEVELOPMENT)
}
