"""Methods with no language model, which show whether one has learned anything."""

from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from typing import Any, Literal

from pydantic import Field

from vmlbench.chat import Image
from vmlbench.context import Context
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Outcome
from vmlbench.methods.supervised import SupervisedMethod, trace_of
from vmlbench.methods.trace import Test
from vmlbench.parsing import UnreadableError


class Constant(SupervisedMethod, frozen=True):
    """The one answer that does best on the test set: no constant can beat this floor."""

    name = "constant"

    async def run(self, context: Context[Dataset]) -> Outcome:
        data = self.reduced(context.data)
        return _outcome(data, [data.best_constant()] * len(data.test))


class Echo(SupervisedMethod, frozen=True):
    """Each input as its own answer. Where that scores, a score may show no learning."""

    name = "echo"

    async def run(self, context: Context[Dataset]) -> Outcome:
        data = self.reduced(context.data)

        def echo(example: Example) -> Any:
            with suppress(UnreadableError):
                return data.answer.read(example.shown) if isinstance(example.shown, str) else None
            return None

        return _outcome(data, [*map(echo, data.test)])


class Sklearn(SupervisedMethod, frozen=True):
    """An untuned scikit-learn model on standardised numbers, pixels or character n-grams."""

    name = "sklearn"

    estimator: Literal["svm", "mlp"] = Field(default="svm", description="The kind of model.")

    async def run(self, context: Context[Dataset]) -> Outcome:
        from vmlbench.support.sync import in_turn

        data = self.reduced(context.data)
        predictions = await context.record(
            "fit/0",
            [self.estimator, data.digests],
            lambda: in_turn(self._predict, data, context.seed),
        )
        return _outcome(data, predictions)

    def _predict(self, data: Dataset, seed: int) -> list[Any]:
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.neural_network import MLPClassifier, MLPRegressor
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC, SVR

        train, test = _features(data)
        targets = [data.answer.reference(example.y) for example in data.train]
        net = {
            "hidden_layer_sizes": (64, 64),
            "learning_rate_init": 0.01,
            "max_iter": 5000,
            "random_state": seed,
        }
        if data.answer.is_numeric:
            regressor = SVR() if self.estimator == "svm" else MLPRegressor(**net)
            model = TransformedTargetRegressor(regressor, transformer=StandardScaler())
            outputs = model.fit(train, targets).predict(test).tolist()
            return [y if data.answer.is_continuous else round(y) for y in outputs]
        classes = {repr(target): target for target in targets}
        if len(classes) == 1:
            return targets[:1] * len(data.test)
        model = SVC() if self.estimator == "svm" else MLPClassifier(**net)
        return [classes[name] for name in model.fit(train, [*map(repr, targets)]).predict(test)]


def _features(data: Dataset) -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import StandardScaler

    first = data.train[0]
    numeric = bool(first.x) or isinstance(first.shown, Image)
    encoder = (
        StandardScaler() if numeric else TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3))
    )
    train, test = (
        [_numbers(example) if numeric else example.shown for example in examples]
        for examples in (data.train, data.test)
    )
    return encoder.fit_transform(train), encoder.transform(test)


def _numbers(example: Example) -> Sequence[float]:
    if example.x or not isinstance(example.shown, Image):
        return example.x
    import PIL.Image

    return list(PIL.Image.open(BytesIO(example.shown.png)).tobytes())


def _outcome(data: Dataset, predictions: list[Any]) -> Outcome:
    return Outcome(data.test_metrics(predictions), trace_of(data, [Test.of(0, data, predictions)]))
