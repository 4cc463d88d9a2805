"""Run at length, on a model of real mail, the trials that the tests run briefly."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import splits
from benchmarks.harness import NBCLI, arguments, heading, require, row, run, workplace
from tests import trials


def filtered(mails):
    def intact(path):
        message = path.read_bytes()
        done = subprocess.run([NBCLI, "filter", "--strict"], input=message, capture_output=True)
        is_stamped = done.returncode == 0 and b"X-Nbcli-Label: " in done.stdout
        return is_stamped and trials.unstamped(done.stdout) == trials.unstamped(message)

    with ThreadPoolExecutor(2) as pool:
        return f"{sum(pool.map(intact, mails)):,} of {len(mails):,} stamped and otherwise unchanged"


def learners(_):
    return f"exact counts from 16 at once; {trials.concurrent_learners(16)} answers read meanwhile"


def kills(_):
    old, new, writing = trials.killed_writers(200)
    return f"{old} left the old model and {new} the new; {writing} died while writing a file"


def crowd(mails):
    rate, p99, memory = trials.crowded_server([path.read_bytes() for path in mails], 50, 20_000)
    return (
        f"20,000 right answers to 50 clients, {rate:,.0f} a second, p99 {p99 * 1000:.0f} ms; "
        f"MB after each reload: {', '.join(map(str, memory))}"
    )


def main():
    given = arguments(__doc__)
    require(given.corpora, ["spamassassin/ham", "spamassassin/spam"])
    with workplace(given.keep):
        heading("Trial", "Result")
        for trial in (learners, kills, crowd, filtered):
            if given.only in trial.__name__:
                Path("model.json").unlink(missing_ok=True)
                run(NBCLI, "train", given.corpora / "spamassassin")
                row(trial.__name__, trial(splits.mails(given.corpora)))


if __name__ == "__main__":
    main()
