"""What `scoring/parallel.py` gains: the same boards on two cores and on one."""

from unittest.mock import patch

from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.selection.season import Season
from baserate.files.formats.frames import frame_table
from baserate.files.upload import read_upload
from baserate.intake.offline import snapshot_of
from baserate.library.process import undisturbed
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import BoardParameters
from baserate.scoring import parallel
from benchmarks.harness import Result, best_of, main
from benchmarks.seasons import season


def compared(size, seed, **asked):
    options, parameters = ImportOptions(), BoardParameters(**asked)
    upload = read_upload(frame_table(season(size, seed)), options)
    snapshot, _ = snapshot_of(upload, size, options)

    def seconds():
        return best_of(lambda: board(Season.of(snapshot, parameters), parameters), 9)[0]

    with patch.object(parallel, "WORTH_SHARING", float("inf")):
        alone = seconds()
    return Result(f"a board, {size} {asked or ''}", seconds(), "on one core", alone, 1.25)


@undisturbed()
def run(seed):
    """Time boards from a snapshot, in this process. The machine must be otherwise idle."""
    return [
        compared("usual", seed),
        compared("usual", seed, ranking="pairwise"),
        compared("sparse", seed),
    ]


if __name__ == "__main__":
    main(run)
