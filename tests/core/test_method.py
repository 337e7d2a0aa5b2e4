from vmlbench.method import Method
from vmlbench.support.hashing import digest


class Timed(Method):
    name = "timed"
    seconds: float = 900

    async def run(self, context): ...


def test_a_default_has_the_digest_of_its_stored_form():
    stored = Timed.with_settings(Timed().model_dump(mode="json"))
    assert digest(Timed().seconds) == digest(stored.seconds)
