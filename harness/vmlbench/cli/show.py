from pathlib import Path

import vmlbench


def command(run: str, /, *, results: Path = Path("results"), rejected: bool = False) -> None:
    """Show one run step by step.

    Parameters
    ----------
    run
        The run's folder, its id or a part of its id, such as linear-vml-s0.
    results
        The folder in which runs are kept.
    rejected
        Show the replies that gave no value, each with the reason.
    """
    print(vmlbench.show(run, results, rejected=rejected))
